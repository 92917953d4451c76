"""Grouping by person, on embeddings that the tests make."""

import numpy as np
import pytest

from nearspan.comparison.groups import Groups, pair_margin
from nearspan.core.arrays import unit
from nearspan.faces import NOMINAL_LANDMARKS, Analysis, Networks
from tests.support.networks import tiny_networks, with_figures


@pytest.fixture
def encoder(tmp_path):
    with_figures(tiny_networks(tmp_path), impostor_mean=0.0, impostor_deviation=128**-0.5)
    return Networks.open(tmp_path)


def faces(count, shared=0.0, flaws=(0.0, 0.0)):
    """Of different people, whose mean cosine is `shared`."""
    own = unit(np.random.default_rng(0).standard_normal((count, 128)))
    embeddings = unit((1 - shared) ** 0.5 * own + shared**0.5 * np.eye(128)[0]).astype(np.float32)
    return [Analysis("", NOMINAL_LANDMARKS, embedding, flaws=flaws) for embedding in embeddings]


@pytest.mark.parametrize(("shared", "flaws"), [(0, (0, 0)), (0.15, (0, 0)), (0.6, (0.9, 0)), (0.25, (0, 0.5))])
def test_people_stay_apart_however_alike_their_camera_or_their_flaws_make_them(encoder, shared, flaws):
    groups, mixed = Groups(encoder), 0
    for number, face in enumerate(faces(200, shared, flaws)):
        mixed += groups.nearest(face) is not None
        groups.set(number, [face])
        assert groups.nearest(face) == number
    assert mixed <= 2


def test_two_groups_of_one_person_are_twins_until_one_is_gone(encoder):
    groups, (face, other) = Groups(encoder), faces(2)
    for number, member in enumerate((face, other, face)):
        groups.set(number, [member])
    assert groups.twin(0) == 2
    groups.set(2, [])
    assert groups.twin(0) is groups.twin(2) is None


def test_a_flaw_counts_against_a_pair_only_where_both_have_it(encoder):
    good, degraded, covered = (faces(2, 0.6, flaws) for flaws in ((0, 0), (0.9, 0), (0, 0.5)))
    usual = pair_margin(*good, encoder)
    assert pair_margin(good[0], degraded[1], encoder) == pair_margin(covered[0], degraded[1], encoder) == usual
    assert pair_margin(*degraded, encoder) < 0 < usual


def test_a_face_that_was_stored_without_flaws_is_still_grouped(encoder):
    groups, (stored, _) = Groups(encoder), faces(2, flaws=None)
    groups.set(7, [stored])
    assert groups.nearest(faces(2)[0]) == 7


def test_a_person_is_told_from_strangers_whose_poor_camera_happens_to_resemble_them(encoder):
    person = faces(1, shared=0.2)
    groups, seen = Groups(encoder), faces(100, shared=0.7)
    for number, face in enumerate(seen):
        groups.set(number, [face])
    scores = groups.likeness(person)
    assert scores.pop(0) > 5 and sum(score > 2.33 for score in scores.values()) <= 2


def test_groups_that_are_all_one_person_do_not_hide_each_other(encoder):
    person, *seen = faces(9, shared=0.6)
    groups = Groups(encoder)
    for number, face in enumerate(seen):
        groups.set(number, [face])
    assert min(groups.likeness([person]).values()) > 2.5 and not Groups(encoder).likeness([person])
