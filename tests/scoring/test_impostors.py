"""Each part of the impostor model, on similarities that are drawn from a known one."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearspan.core.prior import Prior
from nearspan.scoring.estimate import Evidence, estimate
from nearspan.scoring.impostors import ImpostorModel, Similarities, threshold

PRIOR = Prior(mean=0.2, spread=0.1, lift=1)


def evidence(subjects, mean=0.2, spread=0.1, tail=0.0, own=None):
    z = np.triu(np.random.default_rng(subjects).standard_normal((subjects, subjects)), 1)
    z += z.T
    similarities = mean + spread * (z + tail * np.maximum(z, 0) ** 2)
    np.fill_diagonal(similarities, np.nan)
    return Evidence(similarities, np.zeros_like(z), np.arange(subjects), own)


def scores(model, similarities, shared=0.0):
    similarities = np.array(similarities, np.float32, ndmin=2)
    shared = np.broadcast_to(shared, similarities.shape)
    return model.scores(Similarities(similarities, similarities, shared, shared))


@pytest.mark.parametrize(("mean", "spread"), [(0.2, 0.1), (0.7, 0.1), (-0.3, 0.1), (0.2, 0.04), (0.2, 0.25)])
def test_a_large_gallery_overrules_its_prior_either_way(mean, spread):
    model, twins = estimate(PRIOR, evidence(80, mean, spread))
    assert model.mean == pytest.approx(mean, abs=0.1 * spread)
    assert model.spread == pytest.approx(spread, rel=0.06)
    assert twins == 0


def test_a_small_gallery_moves_its_prior_part_of_the_way():
    alone, few, many = (estimate(PRIOR, evidence(n, 0.12, 0.075))[0] for n in (1, 4, 80))
    assert alone.mean > few.mean > many.mean
    assert alone.spread > few.spread > many.spread
    assert alone.doubt > few.doubt > many.doubt


@pytest.mark.parametrize("seen", [0.03, 0.02, 0.01])
def test_six_pairs_that_happen_to_lie_close_do_not_narrow_the_spread_much(seen):
    assert estimate(PRIOR, evidence(4, spread=seen))[0].spread > 0.75 * PRIOR.spread


def test_what_a_gallery_leaves_in_doubt_counts_against_a_probe():
    model = estimate(PRIOR)[0]
    assert model.mean > PRIOR.mean and model.spread > PRIOR.spread
    assert ImpostorModel(0, 0.1, 0, doubt=0.1).pair_scores(0.4) < ImpostorModel(0, 0.1, 0).pair_scores(0.4) - 0.4


@pytest.mark.parametrize("tail", [0.0, 0.2])
def test_the_rate_holds_whatever_the_tail(tail):
    model = estimate(PRIOR, evidence(300, tail=tail, own=3))[0]
    z = np.random.default_rng(0).standard_normal((2000, 300))
    found = scores(model, 0.2 + 0.1 * (z + tail * np.maximum(z, 0) ** 2))
    assert 0.5e-3 < np.mean(found >= threshold(1e-3)) < 2e-3


def test_a_subjects_own_samples_tell_how_alike_the_camera_makes_people():
    prior = PRIOR._replace(rise=0.3, lead=0.5)
    means = [estimate(prior, evidence(1, own=own))[0].mean for own in (0.1, 0.7, 0.85, 1.0, 3.0, None)]
    assert np.subtract(means, means[0]) == pytest.approx([0, 0, 0.15, 0.3, 0.3, 0.3])


def test_twins_are_left_out_unless_own_samples_are_far_closer_still():
    seen = evidence(20, own=1.5)
    clean = estimate(PRIOR, seen)[0]
    seen.similarities[[0, 1], [1, 0]] = 1.4
    model, twins = estimate(PRIOR, seen)
    assert (twins, model.spread) == (1, pytest.approx(clean.spread, rel=0.02))
    assert estimate(PRIOR, seen._replace(own=4))[1] == 0


def test_a_probe_that_is_like_everybody_or_erratic_needs_more():
    model, others = ImpostorModel(0, 0.1, 0), np.random.default_rng(0).normal(0, 0.1, 100)
    usual, ordinary, erratic = (scores(model, [0.5, *rest])[0, 0] for rest in (others, others + 0.3, 1.7 * others))
    assert usual > 4.5
    assert ordinary < 2.5
    assert erratic < 3.5


def test_shared_flaws_lift_and_widen_the_impostors():
    model = ImpostorModel(0, 0.1, 0, lift=1, widening=2)
    assert model.pair_scores(0.5 + 2 * 0.3, 0.5) == pytest.approx(model.pair_scores(0.3))


def test_a_long_lead_may_owe_a_little_to_flaws():
    model = ImpostorModel(0, 0.1, 0, lift=4, allowance=0.2)
    assert model.pair_scores(0.5, 0.1) == pytest.approx(model.pair_scores(0.5))
    assert model.pair_scores(0.25, 0.1) == pytest.approx(model.pair_scores(0.05))


def test_caution_about_one_subjects_flaws_does_not_raise_the_score_of_another():
    model, similarities = ImpostorModel(0, 0.1, 0, lift=8), [0.2, 0.1]
    assert scores(model, similarities, [0, 0.1])[0, 0] == pytest.approx(scores(model, [0.2, 0])[0, 0])


@given(st.floats(-5, 12), st.floats(0, 0.3), st.integers(3, 50))
def test_the_similarity_at_a_score_gets_that_score(score, tail, subjects):
    model, cohort = ImpostorModel(0.1, 0.1, tail), np.random.default_rng(subjects).normal(0.1, 0.1, (1, subjects))
    needed = np.array([[model.similarity_at(score, cohort, 0 * cohort)]])
    assert model.scores(Similarities(cohort, needed, 0 * needed, 0 * cohort)).item() == pytest.approx(score, abs=1e-6)


@given(st.floats(1e-300, 1), st.floats(1e-300, 1), st.integers(0, 10**7), st.integers(1, 256))
def test_a_threshold_is_finite_and_rises_with_caution_subjects_and_frames(one, other, subjects, frames):
    strict, loose = sorted([one, other])
    assert np.isfinite(bar := threshold(loose, subjects, frames))
    assert threshold(strict, subjects, frames) >= bar
    assert threshold(loose, subjects + 1, frames + 1) >= bar


def test_a_threshold_shares_the_rate_among_subjects_and_frames():
    assert threshold(0.01) == pytest.approx(2.326, abs=1e-3)
    assert threshold(0.01, 10) == pytest.approx(3.09, abs=1e-2)
    assert threshold(0.01, 10) + 0.02 < threshold(0.01, 10, frames=5) < threshold(0.01, 50)


@given(st.lists(st.floats(-10, 10, width=32), min_size=1, max_size=30))
def test_scores_keep_the_order_of_similarities_and_all_pass_at_a_rate_of_one(values):
    found = scores(ImpostorModel(5, 1e-3, 0.1), sorted(values))[0]
    assert (np.diff(found) >= 0).all()
    assert (found >= threshold(1, len(values))).all()


def test_it_takes_many_pairs_to_show_that_the_tail_is_short():
    usual, few, many = (estimate(PRIOR, evidence(subjects))[0].tail for subjects in (1, 12, 200))
    assert few > 0.8 * usual
    assert many < 0.3 * usual
