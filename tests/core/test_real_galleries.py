"""The core on small parts of the public sets. benchmarks/accuracy measures them whole."""

import numpy as np

from app.core.arrays import places
from app.core.recipes import Choices
from benchmarks.papers_data import Samples
from tests.core.galleries import enrol, named, rank1, trained_on


def test_knuckles_are_known_on_a_later_visit_and_strangers_are_not(shared_data):
    fingers = sorted(path.name for path in (shared_data / "knuckles").iterdir())[:60]
    sets = [Samples.of_pictures(shared_data / "knuckles", "knuckle", Choices(), f"{name}/*") for name in fingers]
    first, second = np.split(np.stack([finger.inputs for finger in sets]), 2, axis=1)
    labels = np.repeat(np.arange(40), 6)
    index = trained_on(np.concatenate(first[:40]), labels, "knuckle").index
    assert rank1(index, np.concatenate(second[:40]), labels) >= 0.99
    assert named(index, np.concatenate(second[:40])) >= 0.95
    assert named(index, np.concatenate(second[40:])) <= 0.02


def test_faces_enrolled_after_training_do_not_draw_strangers(shared_data):
    faces = Samples.of_pictures(shared_data / "orl", "face_crop", Choices())
    early = faces.named("^01$")
    first, later = faces.only(early & (faces.labels < 10)), faces.only(early & (faces.labels // 2 == 5))
    index = trained_on(first.inputs, first.labels, "face_crop").index
    enrol(index, later.inputs, later.labels, 100)
    assert named(index, faces.inputs[faces.labels >= 20]) <= 0.02


def test_one_or_two_studio_photos_name_no_strangers(shared_data):
    photos = Samples.of_pictures(shared_data / "sketches", "face_crop", Choices(), "*/photo*")
    for subjects in (1, 2):
        galleries = photos.inputs[:12].reshape(-1, subjects, *photos.inputs.shape[1:])
        indexes = [trained_on(gallery, np.arange(subjects), "face_crop").index for gallery in galleries]
        assert np.mean([named(index, photos.inputs[48:]) for index in indexes]) <= 0.02


def test_auto_reads_digits_given_as_vectors(shared_data):
    digits = Samples.of_vectors(shared_data / "usps.npz", Choices())
    x, labels, enrolled = digits.inputs, digits.labels, places(digits.labels) < 200
    assert rank1(trained_on(x[enrolled], labels[enrolled]).index, x[~enrolled], labels[~enrolled]) >= 0.955
