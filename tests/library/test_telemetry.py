"""Nothing reports home: no dependency calls out, or leaves a file in the user's home folder.

This file runs itself in a network namespace that has only loopback, so that what does call out reaches nobody.
"""

import os
import shutil
import socketserver
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from PIL import Image

from benchmarks.harness.videos import Walk, write_video
from tests.support.server import Server, ok

CUT_OFF = ("unshare", "--net", "--map-root-user", "sh", "-c", 'ip link set lo up && exec "$@"', "sh")
LINGER_SECONDS = 10  # Reports are sent in batches, a few seconds after the work.
PROGRAM = """
import sys, nearspan, onnxruntime
assert nearspan.compare(sys.argv[1], sys.argv[1]).match
sys.stdin.read()
"""


@pytest.mark.slow
def test_the_server_its_jobs_watch_and_the_library_send_and_write_nothing(networks, shared_data, tmp_path):
    if not shutil.which("unshare") or subprocess.run([*CUT_OFF, "true"], capture_output=True).returncode:
        pytest.skip("it needs Linux's network namespaces, and the programs unshare and ip")
    (home := tmp_path / "home").mkdir()
    photo = min((shared_data / "photos" / "p000").iterdir())
    line = [*CUT_OFF, sys.executable, __file__, tmp_path, networks, photo]
    env = {"PATH": os.environ["PATH"], "PYTHONPATH": str(Path(__file__).parents[2]), "HOME": str(home)}
    ran = subprocess.run(line, env=env, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    assert (ran.stdout, list(home.rglob("*"))) == ("", [])


class Proxy(socketserver.StreamRequestHandler):
    """It prints what it is asked for, and passes nothing on."""

    def handle(self):
        print(self.rfile.readline(), flush=True)


def use_everything(folder, networks, photo):
    proxy = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Proxy)
    threading.Thread(target=proxy.serve_forever, daemon=True).start()
    for name in ("http_proxy", "https_proxy", "all_proxy"):
        os.environ[name] = os.environ[name.upper()] = f"http://127.0.0.1:{proxy.server_address[1]}"
    os.environ.pop("ORT_DISABLE_TELEMETRY", None)  # This process imported nearspan, and the others must do their own.
    walk = Walk("", Image.open(photo), 0, 1, (0.5, 0.5), (0.5, 0.5), 0.9)
    write_video(folder / "door.mp4", Image.new("RGB", (480, 320)), [walk], 1)
    with (
        Server(folder / "server", env={"NEARSPAN_NETWORKS_DIR": str(networks)}) as server,
        subprocess.Popen([sys.executable, "-c", PROGRAM, photo], env=server.env, stdin=subprocess.PIPE) as program,
    ):
        gallery = server.api.gallery("face")
        shutil.copytree(photo.parent, folder / "people" / "Ada")
        archive = Path(shutil.make_archive(folder / "people", "zip", folder / "people"))
        ok(gallery.load(archive.read_bytes()))
        ok(gallery.train())
        assert "Ada" in server.command("watch", gallery.name, folder / "door.mp4").stdout
        time.sleep(LINGER_SECONDS)
    assert program.returncode == 0


if __name__ == "__main__":
    use_everything(*map(Path, sys.argv[1:]))
