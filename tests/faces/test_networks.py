"""The folder, the graphs and the sessions, on networks that the tests build."""

import multiprocessing
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from benchmarks.faces.sface_shape import sface_shaped
from nearspan import Recognizer
from nearspan.errors import NoNetworks
from nearspan.faces import NOMINAL_LANDMARKS, BadNetworks, FaceFinder, Networks
from nearspan.faces.face import NOMINAL_POINTS
from nearspan.faces.networks.bank import sharp_regions, spoiled_regions
from nearspan.faces.networks.encoder import Encoder
from nearspan.networks.devices import Device
from nearspan.networks.network_file import NetworkFile
from tests.support.networks import derived_networks, tiny_detector, tiny_encoder, tiny_networks, with_figures

REGIONS = np.random.default_rng(0).integers(0, 256, (8, 160, 160, 3), np.uint8)


@pytest.fixture
def folder(tmp_path):
    return tiny_networks(tmp_path / "networks")


def embedding(networks, region=REGIONS[0]):
    return networks.encoder.embed(region, NOMINAL_LANDMARKS)


def test_a_missing_or_empty_folder_has_no_networks_and_the_cascades_serve(tmp_path):
    assert Networks.open(tmp_path) is Networks.open(tmp_path / "absent") is None
    finder = FaceFinder(None)
    analysis = finder.analyse(REGIONS[0])
    assert (finder.name, analysis.finder, analysis.embedding) == ("cascades", "cascades", None)
    assert (analysis.landmarks == NOMINAL_LANDMARKS).all()
    with pytest.raises(NoNetworks, match="networks fetch"):
        finder.embed(REGIONS[0], NOMINAL_LANDMARKS)


@pytest.mark.parametrize(
    ("name", "content", "finding"),
    [
        ("encoder.onnx", None, "no encoder.onnx"),
        ("detector.onnx", None, "no detector.onnx"),
        ("encoder.onnx", b"", "encoder.onnx is damaged"),
        ("encoder.onnx", tiny_encoder()[:5000], "encoder.onnx is damaged"),
        ("detector.onnx", b"version https://git-lfs.github.com/spec/v1\n", "detector.onnx is damaged"),
        ("encoder.onnx", tiny_detector(), "encoder.onnx is not an ArcFace-style"),
        ("encoder.onnx", tiny_encoder(side=224), "encoder.onnx is not an ArcFace-style"),
        ("detector.onnx", tiny_encoder(), "detector.onnx is not a YuNet"),
        ("encoder.onnx", tiny_encoder().replace(b"centred", b"centrex", 1), "loose ends"),
        ("encoder.onnx", tiny_encoder().replace(np.float32(127.5).tobytes(), b"\xff" * 4, 1), "not numbers"),
        ("encoder.json", b"{", "encoder.json is damaged"),
        ("encoder.json", b"[1]", "encoder.json is damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_wrong_or_missing_file_is_named_when_the_folder_is_opened(folder, name, content, finding):
    (folder / name).unlink() if content is None else (folder / name).write_bytes(content)
    with pytest.raises(BadNetworks, match=finding):
        Networks.open(folder)


def test_an_encoder_in_the_shape_of_sface_runs_unmeasured_and_in_silence(folder, capfd):
    networks = Networks.open(folder)
    assert networks.figures is None and not networks.encoder.session.loaded and not networks.detector.session.loaded
    vector = embedding(networks)
    assert (vector.shape, vector.dtype) == ((128,), np.float32)
    assert np.linalg.norm(vector) == pytest.approx(1)
    assert capfd.readouterr().err == ""


def test_embeddings_in_the_processors_own_precision_are_those_of_the_file(networks, tmp_path):
    (tiny_networks(tmp_path) / "encoder.onnx").write_bytes(sface_shaped())
    for folder in networks, tmp_path:
        file = NetworkFile.at(folder / "encoder.onnx")
        quick, exact = Encoder(file, device=Device.chosen("cpu")), Encoder(file)
        for region in [*sharp_regions(3), *spoiled_regions()[::8]]:
            assert quick.embed(region, NOMINAL_LANDMARKS) @ exact.embed(region, NOMINAL_LANDMARKS) > 0.999


@pytest.mark.parametrize("name", ["gpu.7", "tpu"])
def test_a_device_that_is_not_there_is_refused_with_those_that_are(folder, monkeypatch, name):
    monkeypatch.setenv("NEARSPAN_DEVICE", name)
    with pytest.raises(BadNetworks, match=f"is '{name}', and this machine has only cpu"):
        Recognizer("face", networks=folder)


def test_figures_belong_to_one_encoder(folder):
    figures = with_figures(folder, mean_embedding=(0.25, -0.5), people=9)
    assert Networks.open(folder).figures == figures
    (folder / "encoder.onnx").write_bytes(tiny_encoder(seed=1))
    assert Networks.open(folder).figures is None


def test_the_fingerprint_changes_with_the_embeddings_and_with_nothing_else(folder, tmp_path):
    first = Networks.open(folder)
    with_figures(folder)
    assert Networks.open(folder).fingerprint == first.fingerprint
    assert Networks.open(tiny_networks(tmp_path / "copy")).fingerprint == first.fingerprint
    with_figures(folder, scaling="-1..1")
    for other in Networks.open(folder), Networks.open(tiny_networks(tmp_path / "other", seed=1)):
        assert other.fingerprint != first.fingerprint
        assert embedding(other) @ embedding(first) < 0.9


def test_a_file_that_is_swapped_after_opening_is_never_run_under_the_old_fingerprint(folder):
    networks = Networks.open(folder)
    (folder / "encoder.onnx").write_bytes(tiny_encoder(seed=1))
    with pytest.raises(BadNetworks, match="has changed"):
        embedding(networks)


def test_threads_that_all_start_the_engine_at_once_do_not_deadlock(folder):
    program = f"""
import sys, numpy as np
from concurrent.futures import ThreadPoolExecutor
from nearspan.faces import Networks
encoder = Networks.open({str(folder)!r}).encoder
sys.setswitchinterval(1e-6)
list(ThreadPoolExecutor(8).map(encoder.encode, np.full((8, 112, 112), 99, np.uint8)))
assert not [name for name in sys.modules if "openvino_telemetry" in name or "openvino.tools.ovc" in name]
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=60)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_threads_copies_and_forked_children_give_the_same_embeddings(folder):
    networks = Networks.open(folder)
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda region: embedding(networks, region), REGIONS))
    copy = pickle.loads(pickle.dumps(networks))
    assert np.array_equal(together, [embedding(copy, region) for region in REGIONS])
    forking = multiprocessing.get_context("fork")
    answers = forking.SimpleQueue()
    child = forking.Process(target=lambda: answers.put((networks.encoder.session.loaded, embedding(networks))))
    child.start()
    inherited, vector = answers.get()
    child.join()
    assert not inherited and np.array_equal(vector, together[0])


def test_a_detectors_outputs_are_decoded_at_any_picture_size(folder):
    pixels = np.zeros((150, 333, 3), np.uint8)
    pixels[64:96, 224:256, 0] = 255
    (face,) = Networks.open(folder).detector.detect(pixels, 0.5)
    assert face.box(333, 150) == (208, 48, 64, 64)
    assert face.landmarks == pytest.approx(64 * np.array(NOMINAL_POINTS) + (240, 80), abs=1e-3)


def test_a_region_with_no_face_is_analysed_with_the_nominal_landmarks(folder):
    finder = FaceFinder(Networks.open(folder))
    analysis = finder.analyse(REGIONS[0, :, :, 0])
    assert analysis.finder == finder.networks.fingerprint and (analysis.landmarks == NOMINAL_LANDMARKS).all()
    assert np.array_equal(analysis.embedding, finder.embed(REGIONS[0, :, :, 0], NOMINAL_LANDMARKS))
    assert finder.crop_landmarks(REGIONS[0, :, :, 0]) is None


def test_an_encoder_that_tells_no_faces_apart_is_refused_with_the_reason(folder):
    centre = np.float32(127.5).tobytes()
    (folder / "encoder.onnx").write_bytes(tiny_encoder().replace(centre, np.float32(1e6).tobytes(), 1))
    with pytest.raises(BadNetworks, match="does not tell faces apart"):
        Networks.open(folder)


@pytest.mark.parametrize("bgr", [False, True])
@pytest.mark.parametrize(("levels", "scaling"), [((1, 0), "0..255"), ((127.5, 127.5), "-1..1"), ((255, 0), "0..1")])
def test_an_encoders_input_is_found_when_the_folder_is_opened(networks, tmp_path, levels, scaling, bgr):
    derived = Networks.open(derived_networks(networks, tmp_path / "derived", levels, bgr))
    assert derived.encoder.scaling == scaling + " BGR" * bgr
    plain = Networks.open(networks)
    exact = (Encoder(one.encoder.file, one.encoder.scaling) for one in (derived, plain))
    ours, theirs = (np.array([one.embed(region, NOMINAL_LANDMARKS) for region in REGIONS]) for one in exact)
    assert ours @ ours.T == pytest.approx(theirs @ theirs.T, abs=1e-3)


def test_the_bank_shows_a_direction_that_all_embeddings_share(networks, tmp_path):
    mean, deviation = Networks.open(networks).strangers
    shifted = Networks.open(derived_networks(networks, tmp_path / "derived", shared=0.4))
    assert shifted.strangers == pytest.approx((0.4 + 0.6 * mean, 0.6**0.5 * deviation), abs=0.02)
