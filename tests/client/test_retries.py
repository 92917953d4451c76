"""Against a stand-in server that fails as it is told to."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from nearspan import Client, NearspanError, Unreachable
from tests.support.server import free_port

ANSWER = {"subject": "ann", "samples": [], "a_field_of_a_newer_server": 1}
CALLS = {
    "enroll": lambda client: client.enroll("g", "ann", b"picture"),
    "train": lambda client: client.start_train("g"),
    "import": lambda client: client.start_import("g", b"archive"),
    "delete": lambda client: client.delete_subject("g", "ann"),
}


class Scripted(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.bodies.append(self.rfile.read(int(self.headers.get("Content-Length", 0))))
        step = self.server.script.pop(0)
        if step == "hang up":
            return
        status, body = {"ok": (200, json.dumps(ANSWER)), "proxy": (502, "<html>"), "cut": (200, "PK")}.get(
            step, (503 if step in ("busy", "storage_unavailable") else 422, None)
        )
        body = body or json.dumps({"status": status, "code": step, "detail": "No."})
        self.send_response(status)
        self.send_header("Content-Length", str(len(body) + (step == "cut")))
        self.end_headers()
        self.wfile.write(body.encode())

    do_GET = do_DELETE = do_POST

    def log_message(self, *_):
        pass


@pytest.fixture
def flaky():
    with HTTPServer(("127.0.0.1", 0), Scripted) as server:
        server.bodies = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        with Client(f"http://127.0.0.1:{server.server_port}", "key", retries=1) as server.client:
            yield server
        server.shutdown()


@pytest.mark.parametrize("failure", ["busy", "storage_unavailable", "proxy", "hang up"])
def test_an_enrollment_is_sent_again_whole(flaky, failure):
    flaky.script = [failure, "ok"]
    assert CALLS["enroll"](flaky.client).subject == "ann"
    assert flaky.bodies[0] == flaky.bodies[1] and b"picture" in flaky.bodies[1]


@pytest.mark.parametrize("call", ["train", "import", "delete"])
@pytest.mark.parametrize(
    ("failure", "code"),
    [("storage_unavailable", "storage_unavailable"), ("proxy", "unexpected_answer"), ("hang up", "no_answer")],
)
def test_what_may_have_been_done_is_not_done_twice(flaky, call, failure, code):
    flaky.script = [failure, "ok"]
    with pytest.raises(NearspanError) as raised:
        CALLS[call](flaky.client)
    assert (raised.value.code, len(flaky.bodies)) == (code, 1)


def test_anything_is_sent_again_to_a_busy_server_but_not_for_ever(flaky, tmp_path):
    flaky.script = ["busy"] * 3
    (tmp_path / "a.zip").write_bytes(b"the archive")
    with pytest.raises(NearspanError, match="busy"):
        flaky.client.start_import("g", tmp_path / "a.zip")
    assert [b"the archive" in body for body in flaky.bodies] == [True, True]


def test_a_refusal_is_final(flaky):
    flaky.script = ["blank_image", "ok"]
    with pytest.raises(NearspanError, match="blank_image"):
        CALLS["enroll"](flaky.client)


def test_a_download_that_is_cut_short_leaves_no_file(flaky, tmp_path):
    flaky.script = ["cut"]
    with pytest.raises(Unreachable):
        flaky.client.export("g", tmp_path / "g.zip")
    assert list(tmp_path.iterdir()) == []


def test_this_machines_server_is_not_reached_through_a_proxy(flaky, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("no_proxy", "")
    flaky.script = ["ok"]
    with Client(flaky.client.url, "key") as client:
        assert client.alive()


def test_a_server_that_is_down_is_unreachable():
    with Client(f"http://127.0.0.1:{free_port()}", "key", retries=0) as client:
        assert not client.ready()
        with pytest.raises(Unreachable, match="Connection refused"):
            client.gallery("g")
