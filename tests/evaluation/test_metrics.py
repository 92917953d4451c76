import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm
from sklearn.metrics import roc_curve, top_k_accuracy_score

from nearspan.evaluation import metrics

tied_scores = st.lists(st.integers(0, 8), min_size=1, max_size=30).map(lambda v: np.array(v, np.float32))


def test_the_cmc_is_top_k_accuracy():
    rng = np.random.default_rng(0)
    scores, truths = rng.normal(size=(200, 7)), rng.integers(7, size=200)
    expected = [top_k_accuracy_score(truths, scores, k=k) for k in range(1, 5)]
    assert metrics.cumulative_match(metrics.ranks_of(scores, truths), 4) == pytest.approx(expected)


def test_equal_scores_do_not_all_count_as_first():
    assert metrics.ranks_of(np.zeros((3, 3)), np.arange(3)).tolist() == [1, 2, 3]


def test_the_eer_of_two_normal_distributions_is_the_tail_at_their_midpoint():
    rng = np.random.default_rng(0)
    eer = metrics.equal_error_rate(rng.normal(3, 1, 50_000), rng.normal(0, 1, 200_000))
    assert eer == pytest.approx(norm.sf(1.5), abs=0.002)


@pytest.mark.parametrize(("genuine", "impostor", "eer"), [([2, 3], [0, 1], 0), ([0], [1], 1), ([1, 1], [1], 0.5)])
def test_the_eer_of_separate_reversed_and_equal_scores(genuine, impostor, eer):
    assert metrics.equal_error_rate(np.float32(genuine), np.float32(impostor)) == eer


def roc(genuine, impostor):
    truth = np.r_[np.ones(len(genuine)), np.zeros(len(impostor))]
    matches, hits, _ = roc_curve(truth, np.r_[genuine, impostor], drop_intermediate=False)
    return matches, 1 - hits


@given(tied_scores, tied_scores)
def test_the_eer_is_where_scikit_learns_roc_crosses_the_diagonal(genuine, impostor):
    matches, misses = roc(genuine, impostor)
    assert metrics.equal_error_rate(genuine, impostor) == pytest.approx(np.interp(0, matches - misses, matches))


@given(tied_scores, tied_scores)
def test_every_det_point_lies_on_scikit_learns_roc(genuine, impostor):
    curve = np.column_stack(roc(genuine, impostor))
    points = metrics.detection_error_tradeoff(genuine, impostor)
    assert points[-1].false_match_rate == 1
    for point in points:
        assert np.isclose(curve, (point.false_match_rate, point.false_non_match_rate)).all(axis=1).any()


@given(tied_scores, tied_scores)
def test_a_histogram_counts_every_score(genuine, impostor):
    histogram = metrics.histogram(genuine, impostor)
    assert sum(histogram.genuine) == pytest.approx(1)
    assert sum(histogram.impostor) == pytest.approx(1)


def test_confusions_come_commonest_first():
    truths, answers = np.array([0, 5, 5, 5, 9]), np.array([9, 2, 2, 5, 9])
    assert metrics.commonest_confusions(truths, answers, 5) == [metrics.Confusion(5, 2, 2), metrics.Confusion(0, 9, 1)]


def test_open_set_rates_keep_strangers_apart_from_enrolled_subjects():
    named, ranks = np.array([1, 1, 1, 0, 0, 1], bool), np.array([1, 1, 3, 1, 0, 0])
    rates = metrics.open_set(named, ranks, threshold=2, asked=0.01)
    assert (rates.strangers_named, rates.named_right, rates.named_wrong, rates.rejected) == (0.5, 0.5, 0.25, 0.25)
