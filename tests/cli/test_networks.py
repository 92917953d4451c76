"""`networks show` and `calibrate`, `detect` and `embed`."""

import json
import shutil

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from nearspan.faces import Networks
from nearspan.networks.compiled import engine
from tests.support.networks import tiny_encoder, tiny_networks
from tests.support.pictures import picture


@pytest.fixture
def people(shared_data, tmp_path):
    for person in sorted((shared_data / "photos").iterdir())[:12]:
        (tmp_path / "people" / person.name).mkdir(parents=True)
        for photo in sorted(person.iterdir())[:3]:
            shutil.copyfile(photo, tmp_path / "people" / person.name / photo.name)
    (tmp_path / "people" / "p000" / "damaged.jpg").write_bytes(b"\xff\xd8\xff")


@pytest.fixture
def folder(networks, tmp_path):
    (tmp_path / "networks").mkdir()
    for name in ("detector.onnx", "encoder.onnx"):
        shutil.copyfile(networks / name, tmp_path / "networks" / name)
    return tmp_path / "networks"


def test_show_says_what_the_folder_and_the_server_have(run, tmp_path):
    assert "networks fetch" in run("networks show").output
    folder = str(tiny_networks(tmp_path / "tiny"))
    assert "Nobody has measured" in run("networks show", NEARSPAN_NETWORKS_DIR=folder).output
    shown = json.loads(run("networks show --json", NEARSPAN_NETWORKS_DIR=folder).stdout)
    assert shown["fingerprint"] == Networks.open(folder).fingerprint
    assert json.loads(run("networks show --server --json", NEARSPAN_NETWORKS_DIR=folder).stdout)["encoder"] is None


@pytest.mark.slow
def test_calibrating_finds_the_scaling_and_writes_the_figures(run, people, folder):
    """The same encoder, behind a step that undoes InsightFace's scaling, must come out with the same figures."""
    assert "Left out" in run("networks calibrate people", NEARSPAN_NETWORKS_DIR=str(folder)).stderr
    plain = Networks.open(folder).figures
    assert plain.people == 12 and plain.impostor_mean < plain.cosines[0.01] < plain.cosines[0.0001]
    assert plain.cosines[0.01] < plain.genuine_mean and 0 < np.linalg.norm(plain.mean_embedding) < 1
    model = onnx.load(folder / "encoder.onnx")
    graph, levels = model.graph, model.graph.input[0].name
    graph.input[0].name = "scaled"
    graph.initializer.append(numpy_helper.from_array(np.float32([127.5]), "half"))
    graph.node.insert(0, helper.make_node("Add", ["stretched", "half"], [levels]))
    graph.node.insert(0, helper.make_node("Mul", ["scaled", "half"], ["stretched"]))
    onnx.save(model, folder / "encoder.onnx")
    run("networks calibrate people", NEARSPAN_NETWORKS_DIR=str(folder))
    scaled = Networks.open(folder)
    assert (plain.scaling, scaled.encoder.scaling) == ("0..255", "-1..1")
    has_bfloat16 = "BF16" in engine().get_property("CPU", "OPTIMIZATION_CAPABILITIES")  # It rounds the two apart.
    assert scaled.figures.cosines == pytest.approx(plain.cosines, abs=1e-2 if has_bfloat16 else 1e-3)


def test_calibrating_refuses_an_encoder_that_tells_nobody_apart_and_too_few_people(run, people, folder):
    (folder / "encoder.onnx").write_bytes(tiny_encoder())
    assert (
        "does not tell these people apart"
        in run("networks calibrate people", 2, NEARSPAN_NETWORKS_DIR=str(folder)).stderr
    )
    assert "10 or more people" in run("networks calibrate people/p000", 2, NEARSPAN_NETWORKS_DIR=str(folder)).stderr
    assert not (folder / "encoder.json").exists()


def test_detect_lists_faces_and_its_exit_code_tells_of_the_worst_photo(run, write):
    write({"face.jpg": picture("face", 0, 0), "hand.png": picture("knuckle", 1, 0), "bad.jpg": b"\xff\xd8\xff"})
    assert len(json.loads(run("detect face.jpg --json").stdout)["results"][0]["landmarks"]) == 5
    assert "(no_face_found)" in run("detect face.jpg hand.png", 1).stdout
    assert "bad.jpg" in run("detect face.jpg bad.jpg", 2).stderr
    assert "networks fetch" in run("embed face.jpg", 2).stderr
