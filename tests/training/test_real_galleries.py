"""The core on small parts of the public sets. benchmarks/accuracy measures them whole."""

import numpy as np
import pytest

from benchmarks.papers_data import Samples
from nearspan.core.arrays import places
from nearspan.core.recipe import Choices
from tests.support.galleries import enroll, named, rank1, trained_on

pytestmark = pytest.mark.slow


def test_knuckles_are_known_on_a_later_visit_and_strangers_are_not(shared_data):
    first, later = (
        Samples.of_pictures(shared_data / "knuckles", "knuckle", Choices(), f) for f in ("*/0[1-6]*", "*/07*")
    )
    rates = []
    # The rate is a mean over galleries: in any one, a single look-alike finger moves it by a point.
    for part in range(4):
        gallery, is_member = first.only(first.labels // 40 == part), later.labels // 40 == part
        index, members = trained_on(gallery.inputs, gallery.labels, "knuckle").index, later.only(is_member)
        right = rank1(index, members.inputs, members.labels)
        rates.append([right, named(index, members.inputs), named(index, later.inputs[~is_member])])
    right, members_named, strangers_named = np.mean(rates, axis=0)
    assert right >= 0.99
    assert members_named >= 0.95
    assert strangers_named <= 0.02


def test_faces_enrolled_after_training_do_not_draw_strangers(shared_data):
    faces = Samples.of_pictures(shared_data / "orl", "face_crop", Choices())
    early = faces.named("^01$")
    first, later = faces.only(early & (faces.labels < 10)), faces.only(early & (faces.labels // 2 == 5))
    index = trained_on(first.inputs, first.labels, "face_crop").index
    enroll(index, later.inputs, later.labels, 100)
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


@pytest.mark.parametrize("choices", [{"classifier": "src"}, {"classifier": "crc"}, {"projection": "pca"}])
@pytest.mark.parametrize("subjects", [1, 3])
def test_any_recipe_keeps_the_rate_on_a_tiny_gallery(shared_data, choices, subjects):
    faces = Samples.of_pictures(shared_data / "orl", "face_crop", Choices(method="mnsmc"), "*/0[1-5]*")
    galleries = [faces.only(faces.labels // subjects == part) for part in range(6)]
    indexes = [trained_on(g.inputs, g.labels, "face_crop", method="mnsmc", **choices).index for g in galleries]
    for rate in (0.1, 0.01):
        assert np.mean([named(index, faces.inputs[faces.labels >= 20], rate) for index in indexes]) <= 2 * rate
