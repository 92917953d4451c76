import numpy as np
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import helper
from PIL import Image, ImageFilter, ImageOps

from nearspan import Recognizer, detect
from nearspan.errors import InvalidRequest
from nearspan.faces import BadNetworks, Face
from nearspan.faces.liveness.network import DOUBT, LivenessNetwork
from nearspan.faces.liveness.verdicts import LIVE, PICTURE, Verdict, pooled
from tests.support.networks import serialised, tensor, tiny_encoder

BLURRED = Verdict(None, "blurred")
passages = st.lists(st.sampled_from([LIVE, PICTURE, BLURRED]), min_size=1, max_size=50)


@given(passages, st.integers(2, 5))
def test_a_passage_goes_by_the_shares_of_its_frames_and_not_by_their_number_or_order(frames, times):
    assert pooled(frames * times) == pooled(frames[::-1]) == pooled(frames)
    assert pooled(frames) in frames


@pytest.mark.parametrize("others", [PICTURE, BLURRED])
def test_one_lucky_frame_in_fifty_is_not_live(others):
    assert pooled([LIVE, *[others] * 49]) == others


def pruned_network(batch):
    """With a bottleneck of 13 channels, as MiniFASNet has."""
    random = np.random.default_rng(0)
    shapes = {"wide": (13, 3, 8, 8), "bias": (13,), "slopes": (13, 1, 1), "own": (13, 1, 3, 3), "mix": (3, 13, 8, 8)}
    weights = {name: random.normal(0, 0.05, shape).astype(np.float32) for name, shape in shapes.items()}
    nodes = [
        helper.make_node("Conv", ["scene", "wide", "bias"], ["a"], strides=[8, 8]),
        helper.make_node("PRelu", ["a", "slopes"], ["b"]),
        helper.make_node("Conv", ["b", "own"], ["c"], group=13),
        helper.make_node("Conv", ["c", "mix"], ["d"]),
        helper.make_node("Flatten", ["d"], ["logits"]),
    ]
    return serialised(nodes, [tensor("scene", batch, 3, 80, 80)], [tensor("logits", batch, 3)], weights)


@pytest.mark.parametrize("batch", [1, 4, "any"])
def test_any_export_gives_the_odds_of_its_graph_as_it_was_saved(tmp_path, batch):
    (tmp_path / "liveness.onnx").write_bytes(pruned_network(batch))
    pixels = np.random.default_rng(1).integers(0, 256, (80, 80, 3), np.uint8)
    blue_first = pixels[None, :, :, ::-1].transpose(0, 3, 1, 2).astype(np.float32)
    saved = onnxruntime.InferenceSession(pruned_network(1))
    logits = np.concatenate([saved.run(None, {"scene": one})[0] for one in (blue_first, blue_first[..., ::-1].copy())])
    looks = logits[:, 1] - np.logaddexp(logits[:, 0], logits[:, 2])
    odds = LivenessNetwork.open(tmp_path).log_odds(Image.fromarray(pixels), Face(10, 70, 50))
    assert odds == pytest.approx(looks.mean() if DOUBT[0] < looks[0] < DOUBT[1] else looks[0], abs=1e-3)


@pytest.mark.parametrize("data", [b"no network", tiny_encoder()], ids=["damaged", "another"])
def test_a_wrong_file_is_refused_when_it_is_opened(tmp_path, data):
    (tmp_path / "liveness.onnx").write_bytes(data)
    with pytest.raises(BadNetworks, match=r"liveness\.onnx"):
        LivenessNetwork.open(tmp_path)


def test_a_misspelt_mode_does_not_pass_for_off():
    with pytest.raises(InvalidRequest, match="off, check, require"):
        detect(Image.new("RGB", (64, 64)), liveness="required")


SPOILED = [
    ("grey", lambda frame: frame.convert("L")),
    ("grey", lambda frame: ImageOps.colorize(frame.convert("L"), "#100020", "#ffe8ff")),
    ("small", lambda frame: frame.reduce(5)),
    ("close", lambda frame: frame.crop((214, 92, 469, 347))),
    ("blurred", lambda frame: frame.filter(ImageFilter.GaussianBlur(5))),
]


@pytest.mark.parametrize(("cause", "spoil"), SPOILED)
def test_what_cannot_be_told_is_null_and_only_require_refuses_it(liveness_networks, shared_data, cause, spoil):
    frame = spoil(Image.open(shared_data / "webcam/w01/visit1-4.jpg"))
    checked, required = (detect(frame, liveness=mode, networks=liveness_networks)[0] for mode in ("check", "require"))
    assert (checked.live, checked.refusal, required.live, required.refusal.cause) == (None, None, None, cause)


def test_the_library_refuses_a_print_and_a_copy_and_names_the_same_sitting(liveness_networks, shared_data):
    enrolled = [shared_data / f"webcam/{name}/visit1-1.jpg" for name in ("w01", "w02", "w04")]
    recognizer = Recognizer("face", networks=liveness_networks).fit(enrolled, ["a", "b", "c"])
    sitting = [shared_data / f"webcam/w02/visit1-{frame}.jpg" for frame in range(2, 9)]
    pictures = [shared_data / "prints/w02/visit1-3.jpg", enrolled[1]]
    assert recognizer.predict(pictures) == ["b", "b"]
    assert recognizer.predict(pictures + sitting, liveness="require") == [None, None, *"b" * 7]
    assert recognizer.verify(pictures[1], "b", liveness="check").reason.cause == "enrolled_photo"
    recognizer.sample_pixels = lambda sample: recognizer.modality.sample(enrolled[sample]).values
    altered = Image.open(enrolled[1]).reduce(2).point(lambda level: 0.8 * level + 10)
    assert recognizer.predict([altered, *sitting], liveness="check") == [None, *"b" * 7]
