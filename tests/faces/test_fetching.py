"""Downloading, from a stand-in hub on loopback."""

import hashlib
import threading
from contextlib import nullcontext
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from typer.testing import CliRunner

from app.cli.main import build
from nearspan.faces import BadNetworks, Networks
from nearspan.faces.networks.download import CannotFetch, fetch
from nearspan.faces.networks.published import SFACE, SFACE_FIGURES, YUNET
from tests.support.networks import tiny_detector, tiny_encoder, tiny_networks

FILES = {YUNET.filename: tiny_detector(), SFACE.filename: tiny_encoder()}
DETECTOR_SUM, ENCODER_SUM = (hashlib.sha256(data).hexdigest() for data in FILES.values())
FIGURES = replace(SFACE_FIGURES, encoder_sha256=ENCODER_SUM)
TINY = {
    "detector.onnx": replace(YUNET, sha256=DETECTOR_SUM),
    "encoder.onnx": replace(SFACE, sha256=ENCODER_SUM, figures=FIGURES),
}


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
    return fetch(folder, lambda *_: nullcontext(([] if reported is None else reported).append), force, TINY)


def test_fetching_fills_the_folder_once_with_progress(hub, tmp_path):
    assert fetched(tmp_path / "new", reported=(reported := [])).figures == FIGURES
    assert {path.name for path in (tmp_path / "new").iterdir()} == {"detector.onnx", "encoder.onnx", "encoder.json"}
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
    hub.files[SFACE.filename] = sent
    with pytest.raises(CannotFetch, match=reason):
        fetched(tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_a_users_own_encoder_stays_unless_forced(hub, tmp_path):
    own = Networks.open(tiny_networks(tmp_path, seed=1))
    (tmp_path / "detector.onnx").unlink()
    kept = fetched(tmp_path)
    assert (kept.fingerprint, kept.figures) == (own.fingerprint, None)
    assert fetched(tmp_path, force=True).encoder.file.sha256 == ENCODER_SUM


@pytest.mark.parametrize("name", ["detector.onnx", "encoder.onnx", "encoder.json"])
def test_forcing_mends_a_damaged_file(hub, tmp_path, name):
    fetched(tmp_path)
    (tmp_path / name).write_bytes(b"damaged")
    with pytest.raises(BadNetworks, match=name):
        fetched(tmp_path)
    assert fetched(tmp_path, force=True).figures == FIGURES


def test_the_command_says_in_one_line_what_is_lost_and_how_to_add_it(hub, tmp_path):
    hub.files.clear()
    result = CliRunner().invoke(build(), ["networks", "fetch"], env={"NEARSPAN_NETWORKS_DIR": str(tmp_path)})
    (line,) = result.output.splitlines()
    assert result.exit_code == 2 and "from one photo" in line and "networks fetch" in line and str(tmp_path) in line
