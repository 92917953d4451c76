"""Poor samples beside clear ones, on embeddings that the tests make: a person, a camera and noise."""

import numpy as np
import pytest

from nearspan import Recognizer
from nearspan.core.arrays import unit
from nearspan.faces import NOMINAL_LANDMARKS, Analysis
from nearspan.samples.regions import Region
from tests.support.networks import tiny_networks, with_figures

LENGTH, MEMBERS = 128, list(range(20))
STRANGERS = range(100, 2100)


@pytest.fixture
def recognizer(tmp_path):
    with_figures(tiny_networks(tmp_path), impostor_mean=0.0, impostor_deviation=LENGTH**-0.5)
    return Recognizer("face", networks=tmp_path, representation="network")


def faces(recognizer, people, take, poor, flaw=None):
    """The poor camera makes strangers more alike than its flaws say."""

    def face(person):
        parts = (unit(np.random.default_rng(seed).normal(size=LENGTH)) for seed in ([0, person], [1, person, take], 2))
        values = unit(np.dot((0.4, 0.75, 0.5) if poor else (0.9, 0.4, 0), list(parts))).astype(np.float32)
        flaws = (0.2 * poor if flaw is None else flaw, 0)
        analysis = Analysis(recognizer.modality.finder.name, NOMINAL_LANDMARKS, values, flaws=flaws)
        return Region(np.zeros((160, 160, 3), np.uint8), analysis=analysis, has_margin=True)

    return [face(person) for person in people]


@pytest.mark.parametrize("retrained", [False, True])
def test_poor_samples_let_in_no_more_strangers_and_leave_clear_faces_named(recognizer, retrained):
    def strangers():
        return sum(name is not None for name in recognizer.predict(faces(recognizer, STRANGERS, 9, poor=True)))

    clear, seen = faces(recognizer, MEMBERS, 0, poor=False), MEMBERS[:8]
    views = [face for take in (1, 2, 3) for face in faces(recognizer, seen, take, poor=True)]
    recognizer.fit(clear, MEMBERS)
    before, impostors = strangers(), recognizer.index.impostors
    if retrained:
        recognizer.fit(clear + views, MEMBERS + 3 * seen)
    else:
        recognizer.enroll(views, 3 * seen)
    assert strangers() <= before + 0.002 * len(STRANGERS)
    assert vars(recognizer.index.impostors) == pytest.approx(vars(impostors), abs=1e-3)
    assert recognizer.predict(faces(recognizer, MEMBERS, 9, poor=False)) == MEMBERS
    assert recognizer.predict(views) == 3 * seen


def test_poor_samples_get_more_of_their_subjects_other_poor_faces_named(recognizer):
    probes = [face for take in range(10, 30) for face in faces(recognizer, MEMBERS[:8], take, poor=True)]
    recognizer.fit(faces(recognizer, MEMBERS, 0, poor=False), MEMBERS)
    named = [recognizer.score(probes, 20 * MEMBERS[:8])]
    for take in (1, 2, 3):
        recognizer.enroll(faces(recognizer, MEMBERS[:8], take, poor=True), MEMBERS[:8])
        named.append(recognizer.score(probes, 20 * MEMBERS[:8]))
    assert named == sorted(set(named))


def test_however_many_poor_samples_a_subject_has_their_camera_lets_in_few_strangers(recognizer):
    recognizer.fit(faces(recognizer, MEMBERS, 0, poor=False), MEMBERS)
    for take in range(10, 40):
        recognizer.enroll(faces(recognizer, MEMBERS[:8], take, poor=True), MEMBERS[:8])
    assert recognizer.score(faces(recognizer, STRANGERS, 9, poor=True), [None] * len(STRANGERS)) >= 0.99


def test_poor_samples_leave_a_clear_face_as_near_to_its_subject_as_it_was(recognizer):
    def distances():
        answers = recognizer.identify(faces(recognizer, MEMBERS[:2], 9, poor=False)).answers
        return [answer.matches[0].distance for answer in answers]

    recognizer.fit(faces(recognizer, MEMBERS, 0, poor=False), MEMBERS)
    before = distances()
    for take in range(1, 9):
        recognizer.enroll(faces(recognizer, MEMBERS[:2], take, poor=True), MEMBERS[:2])
    assert distances() == pytest.approx(before, abs=1e-5)


def test_a_poor_view_that_seems_flawless_does_not_displace_the_first_photo(recognizer):
    recognizer.fit(faces(recognizer, MEMBERS, 0, poor=False, flaw=0.2), MEMBERS)
    for take, flaw in enumerate((0.4, 0.0, 0.4, 0.4, 0.4, 0.4), 1):
        recognizer.enroll(faces(recognizer, MEMBERS[:3], take, poor=True, flaw=flaw), MEMBERS[:3])
    answers = recognizer.identify(faces(recognizer, MEMBERS[:3], 9, poor=False)).answers
    assert min(answer.matches[0].score for answer in answers) > 5
