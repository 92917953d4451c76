"""Detecting and embedding with no gallery, and what a server says of its networks."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

from app.cli.main import build
from nearspan import Client
from nearspan.faces import Networks
from tests.support.networks import tiny_networks, with_figures
from tests.support.pictures import picture
from tests.support.server import Api, ok, problem

FACE, KNUCKLE, DAMAGED = picture("face", 0, 0), picture("knuckle", 1, 0), b"\xff\xd8\xff"


def test_without_networks_the_cascades_detect_and_embed_says_what_is_missing(server, api):
    assert ok(api.get("/v1/networks")) == dict.fromkeys(("detector", "encoder", "fingerprint", "liveness", "hands"))
    assert "networks fetch" in server.log.read_text()
    (face,) = ok(api.post("/v1/detect", content=FACE))["results"]
    x, y, width, height = face["box"]
    assert all(x < across < x + width and y < down < y + height for across, down in face["landmarks"])
    assert (face["error"], face["warnings"], face["confidence"]) == (None, [], 1)
    assert "networks fetch" in problem(api.post("/v1/embed", content=FACE), 409, "no_networks")


def test_any_key_may_detect_and_each_upload_is_answered(server, api):
    key = ok(api.post("/v1/keys", json={"name": "kiosk", "role": "recognize", "galleries": [api.gallery().name]}), 201)
    files = [("files", (f"{number}.jpg", data)) for number, data in enumerate((DAMAGED, FACE, KNUCKLE))]
    with Api(server.url, key["key"]) as kiosk:
        results = ok(kiosk.post("/v1/detect", files=files))["results"]
    codes = [(result["index"], result["filename"], result["error"] and result["error"]["code"]) for result in results]
    assert codes == [(0, "0.jpg", "unreadable_image"), (1, "1.jpg", None), (2, "2.jpg", "no_face_found")]
    assert "0.jpg" in problem(api.post("/v1/detect", files=files[:1]), 422, "unreadable_image")
    (result,) = ok(api.post("/v1/detect", content=FACE, params={"min_face": 900}))["results"]
    assert (result["box"], result["error"]["code"]) == (None, "no_face_found")


@pytest.mark.slow
def test_embeddings_tell_people_apart_in_the_client_and_on_the_command_line(
    new_server, networks, shared_data, tmp_path
):
    photos = [shared_data / "photos" / name for name in ("p000/01.jpg", "p000/02.jpg", "p002/01.jpg")]
    networks = shutil.copytree(networks, tmp_path / "networks", copy_function=shutil.copyfile)
    networks.chmod(0o700)
    with_figures(networks)  # An encoder with none is run at the start, to find the form of its input.
    with new_server(env={"NEARSPAN_NETWORKS_DIR": str(networks)}) as server, Client(server.url, server.key) as client:
        assert not any("onnxruntime" in part.path for part in server.family()[0].memory_maps())
        in_use, answer = client.networks(), client.embed(photos, max_faces=1)
        assert in_use.fingerprint == answer.fingerprint == Networks.open(networks).fingerprint
        assert in_use.fingerprint in server.log.read_text() and in_use.detector.licence == "MIT"
        assert [face.box for face in client.detect(photos, max_faces=1).results] == [f.box for f in answer.results]
        line = ["embed", *map(str, photos), "--max-faces", "1", "-o", str(tmp_path / "faces.npy")]
        assert CliRunner().invoke(build(), line, env=server.env).exit_code == 0
    vectors = np.load(tmp_path / "faces.npy")
    assert vectors == pytest.approx(np.array([face.vector for face in answer.results]))
    itself, same, other = vectors @ vectors[0]
    assert itself == pytest.approx(1) and same > other + 0.3


@pytest.mark.slow
def test_a_damaged_network_stops_the_server_at_its_start(new_server, tmp_path):
    (tiny_networks(tmp_path) / "encoder.onnx").write_bytes(b"half a file")
    server = new_server(env={"NEARSPAN_NETWORKS_DIR": str(tmp_path)})
    command = [sys.executable, "-m", "app.cli", "serve", "--port", str(server.port)]
    run = subprocess.run(command, env=server.env, capture_output=True, text=True, timeout=120)
    assert run.returncode == 2 and "Traceback" not in run.stderr
    assert f"{tmp_path / 'encoder.onnx'} is damaged" in run.stderr


@pytest.mark.slow
@pytest.mark.parametrize("left", ["", "warpAffine = None", "import libGL"], ids=["gutted", "no cascades", "no libGL"])
def test_another_opencv_wheel_gets_the_commands_that_mend_it(new_server, tmp_path, left):
    (tmp_path / "cv2.py").write_text(left)
    with new_server(env={"PYTHONPATH": str(tmp_path)}) as server:
        assert "pip uninstall" in problem(server.api.post("/v1/detect", content=FACE), 500, "broken_opencv")
        assert "pip uninstall" in server.log.read_text()
