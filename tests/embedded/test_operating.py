"""Starting, the admin key, TLS, CORS, logs and backups."""

import json
import shutil
import ssl
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.folders import contents, query, strays
from tests.support.server import KEY, Api, Server, ok, problem


def test_the_first_key_is_private_shown_on_request_and_replaceable(tmp_path):
    with Server(tmp_path, key=None) as server:
        first = server.command("key", "show").stdout.strip()
        gallery = Api(server.url, first).gallery("knuckle", 2, train={})
        assert server.url in server.log.read_text() and "key show" in server.log.read_text()
        assert first not in server.log.read_text()
        assert not any(path.stat().st_mode & 0o077 for path in (server.folder, *server.folder.rglob("*")))

        assert server.command("key", "reset").returncode == 0
        second = server.command("key", "show").stdout.strip()
        problem(gallery.classify(0), 401, "unauthorized")
        server.stop()
        server.start()
        assert gallery.via(Api(server.url, second)).best(0) == "s0"


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("NEARSPAN_API_KEY", "short"),
        ("NEARSPAN_QUEUE_SIZE", "many"),
        ("NEARSPAN_MAX_REQUEST_FILES", "0"),
        ("NEARSPAN_DEVICE", "gpu.7"),
    ],
)
def test_a_bad_setting_is_one_line_that_names_it(tmp_path, setting, value):
    refused = Server(tmp_path, env={setting: value}).command("serve", timeout=60)
    assert refused.returncode == 2 and setting in refused.stderr and "Traceback" not in refused.stderr


def test_a_folder_from_a_newer_version_is_refused_untouched(tmp_path):
    with Server(tmp_path) as server:
        server.api.gallery("vector", 2)
    query(server.folder, "UPDATE alembic_version SET version_num = '9999'")
    before = contents(server.folder)
    refused = server.command("serve", "--port", str(server.port), timeout=60)
    assert refused.returncode == 2 and "newer" in refused.stderr
    assert contents(server.folder) == before


def test_under_plain_uvicorn_logs_are_json_with_a_request_id_and_no_names(tmp_path):
    server = Server(tmp_path)
    server.program = (sys.executable, "-m", "uvicorn", "app.main:app")
    with server:
        gallery = server.api.gallery("vector")
        ok(gallery.enroll("Quenby", 0), 201)
        ok(gallery.train())
        answer = server.api.get(f"{gallery.path}/subjects/Quenby", headers={"X-Request-Id": "mine-1"})
        server.api.get("/v1/Quenby")
    text = server.log.read_text()
    [logged] = [json.loads(line) for line in text.splitlines() if "mine-1" in line]
    assert (logged["route"], logged["status"]) == ("/v1/galleries/{gallery}/subjects/{subject}", 200)
    assert answer.headers["X-Request-Id"] == "mine-1" and "Quenby" not in text and KEY not in text


@pytest.mark.skipif(not shutil.which("openssl"), reason="making a certificate needs openssl")
def test_tls_and_cors(tmp_path):
    cert, key = str(tmp_path / "cert.pem"), str(tmp_path / "key.pem")
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", cert], check=True, capture_output=True)
    server = Server(tmp_path, "--tls-cert", cert, "--tls-key", key, env={"NEARSPAN_CORS_ORIGINS": "https://a.test/"})
    server.api = Api(server.url.replace("http", "https"), verify=ssl.create_default_context(cafile=cert))
    with server:
        asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}
        allowed = server.api.options(
            "/v1/galleries", headers={**asking, "Origin": "https://a.test", "Authorization": ""}
        )
        assert (allowed.status_code, allowed.headers["Access-Control-Allow-Origin"]) == (200, "https://a.test")
        problem(server.api.options("/v1/galleries", headers={**asking, "Origin": "https://b.test"}), 403, "forbidden")
        assert "Access-Control-Allow-Origin" in server.api.get("/v1/none", headers={"Origin": "https://a.test"}).headers


def test_no_origin_is_allowed_by_default(api):
    assert "Access-Control-Allow-Origin" not in api.get("/v1/galleries", headers={"Origin": "https://a.test"}).headers


@pytest.mark.slow
def test_a_backup_of_a_busy_server_restores(tmp_path):
    with Server(tmp_path / "live") as live:
        quiet, busy = live.api.gallery("knuckle", 3, train={}), live.api.gallery("vector", 12, train={})
        done = threading.Event()

        def churn():
            subject = 99
            while not done.wait(0.01):
                subject += 1
                ok(busy.enroll(f"s{subject}", subject), 201)
                if subject % 2:
                    ok(live.api.delete(f"{busy.path}/subjects/s{subject - 1}"), 204)
                if subject % 20 == 0:
                    ok(busy.train(wait=False), 202)
            return subject - 99

        with ThreadPoolExecutor(1) as pool:
            churning = pool.submit(churn)
            piped = live.command("backup", "-", text=False)
            done.set()
        assert churning.result() >= 2
        assert live.command("backup", "whole.tar").returncode == 0
        assert (live.home / "whole.tar").stat().st_mode & 0o777 == 0o600
        expected = ok(quiet.classify(1))
        assert "holds data" in live.command("restore", "whole.tar").stderr

    restored = Server(tmp_path)
    cut_short = restored.command("restore", "-", input=piped.stdout[: len(piped.stdout) // 2], text=False)
    assert cut_short.returncode == 2 and b"not a whole nearspan backup" in cut_short.stderr
    assert restored.command("restore", "-", input=piped.stdout, text=False).returncode == 0
    assert strays(restored.folder) == set()
    with restored:
        assert ok(quiet.via(restored.api).classify(1)) == expected
        busy = busy.via(restored.api)
        busy.settle()
        assert set(busy.subjects().values()) == {4} and busy.best(3) == "s3"
