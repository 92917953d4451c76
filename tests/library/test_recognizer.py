import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from app.cli import synthetic
from nearspan import NearspanError, Recognizer
from nearspan.model_files import FORMAT_ARRAY
from tests.support.galleries import labels_of, vectors
from tests.support.pictures import encoded

LABELS = labels_of(range(12), 4)
NAMES = [f"finger {label}" for label in LABELS]


@pytest.fixture(scope="module")
def hands():
    return Recognizer("knuckle").fit([synthetic.knuckle(label, take % 4) for take, label in enumerate(LABELS)], NAMES)


def refusal(call, *arguments, **options):
    with pytest.raises(NearspanError) as raised:
        call(*arguments, **options)
    return raised.value.code, raised.value.detail


def test_a_path_bytes_an_image_and_an_array_get_the_same_answer(hands, tmp_path):
    probe = synthetic.knuckle(5, 9)
    probe.save(tmp_path / "probe.png")
    forms = [tmp_path / "probe.png", str(tmp_path / "probe.png"), encoded(probe), probe, np.asarray(probe)]
    answers = hands.identify(forms, top_k=3).answers
    assert [answer.subject for answer in answers] == ["finger 5"] * 5
    assert [answer.matches[0].score for answer in answers] == pytest.approx([answers[0].matches[0].score] * 5, rel=1e-4)


def test_a_stranger_is_unknown_unless_everybody_is_to_be_named(hands):
    stranger = synthetic.knuckle(99, 0)
    assert hands.predict([stranger]) == [None]
    assert hands.predict([stranger], false_match_rate=1)[0] in NAMES
    assert not hands.verify(stranger, "finger 5")
    assert hands.verify(synthetic.knuckle(5, 9), "finger 5")


def test_a_picture_of_another_shape_is_unknown_with_the_reason_and_the_others_are_answered(hands):
    odd, good = hands.identify([synthetic.face(0, 0), synthetic.knuckle(2, 9)]).answers
    assert (odd.subject, odd.matches, good.subject) == (None, [], "finger 2")
    assert "shape" in odd.reason.detail


def test_a_photo_with_no_face_is_unknown_and_so_is_a_black_frame():
    door = Recognizer("face", networks=None).fit([synthetic.photo(0, take) for take in range(3)], ["Ada"] * 3)
    answers = door.identify([Image.new("L", (320, 240)), Image.linear_gradient("L")]).answers
    assert [(answer.subject, answer.reason.code) for answer in answers] == [(None, "no_face_found")] * 2


def test_a_saved_recognizer_keeps_its_names_and_later_changes(tmp_path):
    recognizer = Recognizer("vector").fit(vectors(LABELS, noise=0.2), LABELS + 100)
    assert recognizer.enrol(vectors([50, 50], noise=0.2), ["Zoë"] * 2) == [48, 49]
    recognizer.remove(103)
    recognizer.save(tmp_path / "model")
    loaded, probes = Recognizer.load(tmp_path / "model"), vectors([0, 3, 50], 1, noise=0.2)
    assert loaded.predict(probes) == recognizer.predict(probes) == [100, None, "Zoë"]
    assert (loaded.recipe, loaded.subjects) == (recognizer.recipe, recognizer.subjects)
    assert refusal(loaded.verify, probes[1], 103)[0] == "subject_not_found"


def test_a_model_of_another_format_is_refused(hands, tmp_path):
    hands.save(tmp_path / "model.npz")
    np.savez(tmp_path / "newer.npz", **{**np.load(tmp_path / "model.npz"), FORMAT_ARRAY: np.array(3)})
    assert "format 3" in refusal(Recognizer.load, tmp_path / "newer.npz")[1]


def test_mistakes_are_named(hands, tmp_path):
    (tmp_path / "notes.jpg").write_text("no picture")
    assert "notes.jpg" in refusal(hands.predict, [tmp_path / "notes.jpg"])[1]
    assert "list" in refusal(hands.predict, "probe.png")[1]
    assert "48 names" in refusal(Recognizer("vector").fit, vectors(LABELS), NAMES[1:])[1]
    assert "Item 1" in refusal(Recognizer("vector").fit, [[1, 2], [1, 2, 3], [2, 1]], ["a", "b", "c"])[1]
    assert "face_crop" in refusal(Recognizer, "iris")[1]
    assert "lrc" in refusal(Recognizer, "image", classifier="svm")[1]
    assert refusal(Recognizer("image").predict, [])[0] == "not_trained"
    assert refusal(Recognizer("image").fit, [], [])[0] == "not_enough_samples"


def test_the_client_loads_no_numerics_and_the_library_no_service():
    script = """
import sys
from nearspan import Client
assert not {"numpy", "PIL"} & set(sys.modules)
from nearspan import Recognizer
assert not {"app", "fastapi", "sqlalchemy", "sklearn", "onnxruntime"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
