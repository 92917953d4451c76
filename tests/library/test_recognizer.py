import io
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

from nearspan import NearspanError, Recognizer, datasets, detect
from nearspan.faces import NOMINAL_LANDMARKS, Analysis
from nearspan.files.model_files import FORMAT_ARRAY
from nearspan.networks.compiled import Compiled
from nearspan.networks.sessions import Session
from nearspan.samples.regions import Region
from tests.support.galleries import labels_of, vectors
from tests.support.networks import tiny_networks
from tests.support.pictures import encoded

LABELS = labels_of(range(12), 4)
NAMES = [f"finger {label}" for label in LABELS]


@pytest.fixture(scope="module")
def hands():
    return Recognizer("knuckle").fit([datasets.knuckle(label, take % 4) for take, label in enumerate(LABELS)], NAMES)


def refusal(call, *arguments, **options):
    with pytest.raises(NearspanError) as raised:
        call(*arguments, **options)
    return raised.value.code, raised.value.detail


def test_a_path_bytes_an_image_and_an_array_get_the_same_answer(hands, tmp_path):
    probe = datasets.knuckle(5, 9)
    probe.save(tmp_path / "probe.png")
    forms = [tmp_path / "probe.png", str(tmp_path / "probe.png"), encoded(probe), probe, np.asarray(probe)]
    answers = hands.identify(forms, top_k=3).answers
    assert [answer.subject for answer in answers] == ["finger 5"] * 5
    assert [answer.matches[0].score for answer in answers] == pytest.approx([answers[0].matches[0].score] * 5, rel=1e-4)


def test_a_stranger_is_unknown_unless_everybody_is_to_be_named(hands):
    stranger = datasets.knuckle(99, 0)
    assert hands.predict([stranger]) == [None]
    assert hands.predict([stranger], false_match_rate=1)[0] in NAMES
    assert not hands.verify(stranger, "finger 5")
    assert hands.verify(datasets.knuckle(5, 9), "finger 5")


def test_a_picture_of_another_shape_is_unknown_with_the_reason_and_the_others_are_answered(hands):
    odd, good = hands.identify([datasets.face(0, 0), datasets.knuckle(2, 9)]).answers
    assert (odd.subject, odd.matches, good.subject) == (None, [], "finger 2")
    assert "shape" in odd.reason.detail


def test_a_photo_with_no_face_is_unknown_and_so_is_a_black_frame():
    door = Recognizer("face", networks=None).fit([datasets.photo(0, take) for take in range(3)], ["Ada"] * 3)
    answers = door.identify([Image.new("L", (320, 240)), Image.linear_gradient("L")]).answers
    assert [(answer.subject, answer.reason.code) for answer in answers] == [(None, "no_face_found")] * 2


def test_every_face_of_a_photo_is_identified_with_its_box():
    door = Recognizer("face", networks=None).fit([datasets.photo(n % 3, n // 3) for n in range(9)], [0, 1, 2] * 3)
    left, right = datasets.photo(0, 1), datasets.photo(2, 1)
    group, empty = np.hstack([left, right]), Image.linear_gradient("L")
    nobody, *faces = door.identify([empty, group]).answers
    assert (nobody.probe, nobody.box) == (0, None)
    assert {(face.probe, face.subject, face.box.x < left.width) for face in faces} == {(1, 0, True), (1, 2, False)}
    assert [face.box for face in faces] == [face.box for face in detect(group, networks=None)]
    assert door.predict([empty, group]) == [None, faces[0].subject]
    assert detect(empty, networks=None) == []


def test_a_gallery_that_starts_from_enroll_trains_itself_and_forgets_who_was_removed():
    grown = Recognizer("vector")
    ids = [grown.enroll(vectors([label] * 4, noise=0.2), [label] * 4) for label in range(6)]
    assert np.ravel(ids).tolist() == list(range(24))
    grown.remove(2)
    grown.enroll(vectors(LABELS[24:], noise=0.2), LABELS[24:])
    assert sorted(grown.learned_from.tolist()) == [*range(8), *range(12, 48)]
    assert grown.predict(vectors([0, 2, 11], 1, noise=0.2)) == [0, None, 11]


def test_scikit_learn_clones_it_and_searches_its_choices():
    x = vectors(LABELS, noise=0.2)
    fitted = Recognizer("vector", "mnsmc", dims=np.int64(8)).fit(x, LABELS)
    assert refusal(clone(fitted).predict, x)[0] == "not_trained"
    assert clone(fitted).fit(x, LABELS).recipe == fitted.recipe
    search = GridSearchCV(Recognizer("vector"), {"classifier": ["nn", "lrc"]}, cv=2, error_score="raise").fit(x, LABELS)
    assert search.best_estimator_.recipe.classifier == search.best_params_["classifier"]
    assert search.best_score_ > 0.9


def test_a_saved_recognizer_keeps_its_names_and_later_changes(tmp_path):
    recognizer = Recognizer("vector").fit(vectors(LABELS, noise=0.2), LABELS + 100)
    assert recognizer.enroll(vectors([50, 50], noise=0.2), ["Zoë"] * 2) == [48, 49]
    recognizer.remove(103)
    recognizer.save(tmp_path / "model")
    loaded, probes = Recognizer.load(tmp_path / "model"), vectors([0, 3, 50], 1, noise=0.2)
    assert loaded.predict(probes) == recognizer.predict(probes) == [100, None, "Zoë"]
    assert (loaded.recipe, loaded.subjects) == (recognizer.recipe, recognizer.subjects)
    assert refusal(loaded.verify, probes[1], 103)[0] == "subject_not_found"


def test_a_model_of_another_format_is_refused(hands, tmp_path):
    hands.save(tmp_path / "model.npz")
    np.savez(tmp_path / "newer.npz", **{**np.load(tmp_path / "model.npz"), FORMAT_ARRAY: np.array(99)})
    assert "format 99" in refusal(Recognizer.load, tmp_path / "newer.npz")[1]


def test_mistakes_are_named(hands, tmp_path):
    (tmp_path / "notes.jpg").write_text("no picture")
    assert "notes.jpg" in refusal(hands.predict, [tmp_path / "notes.jpg"])[1]
    assert "list" in refusal(hands.predict, "probe.png")[1]
    assert "48 names" in refusal(Recognizer("vector").fit, vectors(LABELS), NAMES[1:])[1]
    assert "Item 1" in refusal(Recognizer("vector").fit, [[1, 2], [1, 2, 3], [2, 1]], ["a", "b", "c"])[1]
    assert refusal(Recognizer, "face", networks=tmp_path / "mistyped")[0] == "no_networks"
    assert "face_crop" in refusal(Recognizer, "iris")[1]
    assert "lrc" in refusal(Recognizer, "image", classifier="svm")[1]
    assert refusal(Recognizer("image").predict, [])[0] == "not_trained"
    assert refusal(Recognizer("image").fit, [], [])[0] == "not_enough_samples"


def test_a_rate_or_a_count_out_of_range_is_refused_and_names_nobody(hands):
    probe = datasets.knuckle(99, 0)
    for rate in (0, -1, 5, float("nan")):
        assert "false_match_rate" in refusal(hands.predict, [probe], rate)[1]
        assert "false_match_rate" in refusal(hands.verify, probe, "finger 5", rate)[1]
    assert "top_k" in refusal(hands.identify, [probe], 0)[1]


def test_a_lone_frame_is_not_taken_for_a_list_of_its_rows(hands):
    frame = np.asarray(datasets.knuckle(5, 9).convert("RGB"))
    assert "list" in refusal(hands.predict, frame)[1]
    assert hands.predict(frame[None]) == hands.predict(frame[None, ..., 0]) == ["finger 5"]


def test_a_table_with_numbers_for_names_is_fitted_and_saved():
    class Table:  # Like a data frame, it iterates over its headings.
        def __array__(self, *_, **__):
            return np.asarray(vectors(LABELS, noise=0.2))

        def __iter__(self):
            return iter(["width", "height"])

    recognizer, file = Recognizer("vector", "mnsmc", dims=np.int64(8)).fit(Table(), LABELS * 1.0), io.BytesIO()
    recognizer.save(file)
    assert Recognizer.load(file).predict(Table(), 1) == LABELS.tolist()
    assert "whole number" in refusal(recognizer.fit, Table(), LABELS / 2)[1]


def test_a_file_that_is_no_model_is_refused():
    assert "no saved model" in refusal(Recognizer.load, io.BytesIO(encoded(datasets.face(0, 0))))[1]


def test_an_id_is_never_given_twice(tmp_path):
    recognizer = Recognizer("vector").fit(vectors(LABELS), NAMES)
    recognizer.remove(NAMES[-1])
    recognizer.save(tmp_path / "model")
    assert Recognizer.load(tmp_path / "model").enroll(vectors([50]), ["late"]) == [48]


@pytest.fixture
def door(tmp_path, monkeypatch):
    """A recognizer of photos whose networks fail if they are run, once the encoder has seen its bank."""
    recognizer = Recognizer("face", networks=tiny_networks(tmp_path))
    assert recognizer.modality.finder.networks.strangers
    for engine in Session, Compiled:
        monkeypatch.setattr(engine, "run", lambda *_: pytest.fail("a network was run"))
    return recognizer


def kept_faces(recognizer, subjects):
    """One region of each subject, as the service stores it: with its analysis."""

    def kept(subject):
        embedding = np.random.default_rng(subject).normal(size=128).astype(np.float32)
        analysis = Analysis(
            recognizer.modality.finder.name, NOMINAL_LANDMARKS, embedding / np.linalg.norm(embedding), flaws=(0, 0)
        )
        return Region(np.asarray(datasets.face(subject, 0).resize((160, 160))), analysis=analysis, has_margin=True)

    return [kept(subject) for subject in subjects]


def test_training_on_kept_faces_runs_no_network(door):
    assert door.fit(kept_faces(door, range(3)), ["a", "b", "c"]).predict(kept_faces(door, [1])) == ["b"]


def test_a_failed_enrollment_leaves_no_name(door):
    door.fit(kept_faces(door, range(2)), ["a", "b"])
    with pytest.raises(pytest.fail.Exception):
        door.enroll([Region(kept_faces(door, [2])[0].values, has_margin=True)], ["c"])
    assert [name for _, name in door.names.items()] == ["a", "b"]


def test_a_size_for_the_texture_does_not_cost_a_gallery_its_network(door):
    sized = Recognizer(door.modality, size=(56, 68)).fit(kept_faces(door, range(3)), range(3))
    assert sized.recipe.fused_with.representation == "network"


def test_samples_that_were_all_deleted_before_they_were_read_are_not_enough(door):
    assert refusal(door.train, [], np.ones(2, np.int64), (160, 160))[0] == "not_enough_samples"


def test_the_client_loads_no_numerics_and_the_library_no_service():
    script = """
import sys
from nearspan import Client
assert not {"numpy", "PIL"} & set(sys.modules)
from nearspan import Recognizer
assert not {"app", "fastapi", "sqlalchemy", "sklearn", "onnxruntime", "openvino"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
