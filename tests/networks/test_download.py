"""Downloading, from a stand-in hub on loopback."""

import hashlib
import socket
import socketserver
import threading
from contextlib import nullcontext
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from typer.testing import CliRunner

from app.cli.main import build
from nearspan.faces import BadNetworks, Networks
from nearspan.networks.download import CannotFetch, fetch
from nearspan.networks.folder import files_of
from nearspan.networks.published import FACES, SETS, SFACE, YUNET, NetworkSet
from tests.support.networks import tiny_detector, tiny_encoder, tiny_networks

YUNET_FILE, SFACE_FILE = (one.address.rpartition("/")[2] for one in (YUNET, SFACE))
FILES = {YUNET_FILE: tiny_detector(), SFACE_FILE: tiny_encoder()}
DETECTOR_SUM, ENCODER_SUM = (hashlib.sha256(data).hexdigest() for data in FILES.values())
TINY = replace(
    FACES,
    files={"detector.onnx": replace(YUNET, sha256=DETECTOR_SUM), "encoder.onnx": replace(SFACE, sha256=ENCODER_SUM)},
)


class Hub(BaseHTTPRequestHandler):
    """As the real one does, it redirects to where the file is kept."""

    def do_GET(self):
        self.server.asked.append(self.path)
        name = self.path.rpartition("/")[2]
        data, redirected = self.server.files.get(name), self.path.startswith("/store/")
        self.send_response(403 if data is None else 200 if redirected else 302)
        self.send_header("Location", f"/store/{name}")
        self.send_header("Content-Length", len(FILES[name]) if redirected else 0)
        self.end_headers()
        self.wfile.write(data if redirected else b"")

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files, server.asked = dict(FILES), []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        yield server
        server.shutdown()


def fetched(folder, force=False, reported=None):
    fetch(TINY, folder, lambda *_: nullcontext(([] if reported is None else reported).append), force)
    return Networks.open(folder)


def test_fetching_fills_the_folder_once_with_progress(hub, tmp_path):
    assert fetched(tmp_path / "new", reported=(reported := [])).encoder.file.sha256 == ENCODER_SUM
    assert {path.name for path in (tmp_path / "new").iterdir()} == {"detector.onnx", "encoder.onnx"}
    assert hub.asked[0] == "/opencv/face_detection_yunet/resolve/main/face_detection_yunet_2023mar.onnx"
    assert reported[-1] == len(tiny_encoder())
    fetched(tmp_path / "new")
    assert len(hub.asked) == 4


@pytest.mark.parametrize(
    ("sent", "reason"),
    [(None, "answered 403"), (tiny_encoder(seed=1), "wrong checksum"), (tiny_encoder()[:999], "cannot be downloaded")],
    ids=["refused", "another file", "cut short"],
)
def test_a_failed_download_leaves_the_folder_empty(hub, tmp_path, sent, reason):
    hub.files[SFACE_FILE] = sent
    with pytest.raises(CannotFetch, match=reason):
        fetched(tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_a_users_own_encoder_stays_unless_forced(hub, tmp_path):
    own = Networks.open(tiny_networks(tmp_path, seed=1))
    (tmp_path / "detector.onnx").unlink()
    kept = fetched(tmp_path)
    assert (kept.fingerprint, kept.figures) == (own.fingerprint, None)
    assert fetched(tmp_path, force=True).encoder.file.sha256 == ENCODER_SUM


@pytest.mark.parametrize("name", ["detector.onnx", "encoder.onnx"])
def test_forcing_mends_a_damaged_file(hub, tmp_path, name):
    fetched(tmp_path)
    (tmp_path / name).write_bytes(b"damaged")
    with pytest.raises(BadNetworks, match=name):
        fetched(tmp_path)
    assert fetched(tmp_path, force=True).encoder.file.sha256 == ENCODER_SUM


def test_the_command_says_in_one_line_what_is_lost_and_how_to_add_it(hub, tmp_path):
    hub.files.clear()
    result = CliRunner().invoke(build(), ["networks", "fetch", "faces"], env={"NEARSPAN_NETWORKS_DIR": str(tmp_path)})
    (line,) = result.output.splitlines()
    assert result.exit_code == 2 and "from one photo" in line and "networks fetch" in line and str(tmp_path) in line


def test_a_set_that_fails_leaves_the_others_and_one_that_is_added_changes_no_other(hub, tmp_path, monkeypatch):
    elsewhere = replace(YUNET, address=f"http://127.0.0.1:{hub.server_port}/store/{YUNET_FILE}", sha256=DETECTOR_SUM)
    monkeypatch.setitem(SETS, "faces", TINY)
    monkeypatch.setitem(SETS, "ears", ears := NetworkSet("ears", {"ears.onnx": elsewhere}, "ears are not found"))
    monkeypatch.setenv("NEARSPAN_NETWORKS_DIR", str(folder := tmp_path / "both"))
    encoder = hub.files.pop(SFACE_FILE)
    assert CliRunner().invoke(build(), ["networks", "fetch", "faces", "ears"]).exit_code == 2
    assert (Networks.open(), files_of(ears, folder)[0].sha256) == (None, DETECTOR_SUM)
    hub.files[SFACE_FILE] = encoder
    assert fetched(folder).fingerprint == fetched(tmp_path / "faces").fingerprint
    assert files_of(ears, tmp_path / "faces") == []


def test_a_folder_that_cannot_be_written_is_refused_before_any_download(hub, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(BadNetworks, match="cannot be written"):
        fetched(tmp_path / "file" / "networks")
    assert hub.asked == []


class Socks(socketserver.StreamRequestHandler):
    """A SOCKS5 proxy that leads to the stand-in hub, whatever is asked for. Without one it hangs up."""

    def handle(self):
        self.rfile.read(3)
        if not self.server.hub:
            return
        self.wfile.write(b"\5\0")
        self.rfile.read(10)
        self.wfile.write(b"\5\0\0\1" + bytes(6))
        with socket.create_connection(self.server.hub) as hub:
            hub.sendall(self.request.recv(65536))
            while data := hub.recv(65536):
                self.wfile.write(data)


def test_a_socks_proxy_is_used_and_a_broken_one_is_a_failed_download(hub, tmp_path, monkeypatch):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Socks) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("no_proxy", "")
        proxy.hub = None
        for scheme in ("socks4", "socks5"):
            monkeypatch.setenv("http_proxy", f"{scheme}://127.0.0.1:{proxy.server_address[1]}")
            with pytest.raises(CannotFetch):
                fetched(tmp_path)
        proxy.hub = hub.server_address
        assert fetched(tmp_path).encoder.file.sha256 == ENCODER_SUM
        proxy.shutdown()
