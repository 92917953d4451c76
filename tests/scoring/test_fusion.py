import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearspan.core import fitted
from nearspan.scoring.fusion import fused
from nearspan.scoring.impostors import threshold

weights, scores = st.sampled_from([0.05, 0.1, 0.7, 2.5]), st.floats(-50, 50)


@pytest.mark.parametrize("weight", [0.1, 0.7, 2.5])
def test_fused_scores_keep_the_rate_of_matchers_that_err_together(weight):
    together = [[1, fitted.CORRELATION], [fitted.CORRELATION, 1]]
    both = fused(*np.random.default_rng(0).multivariate_normal([0, 0], together, 400_000).T, weight)
    for rate in (0.1, 0.01, 0.001):
        assert np.mean(both >= threshold(rate)) == pytest.approx(rate, rel=0.15)


@given(weights, scores, scores)
def test_the_second_matcher_never_lowers_a_score_so_a_sure_first_needs_none(weight, first, second):
    assert fused(np.array(first), second, weight) >= fused(np.array(first), -np.inf, weight)


@given(weights, st.floats(-3, 50), st.floats(0.01, 5))
def test_a_better_first_score_is_a_better_fused_one(weight, first, more):
    assert fused(np.array(first + more), 0, weight) > fused(np.array(first), 0, weight)


def test_two_matchers_that_are_half_sure_make_a_match_and_a_blind_one_spoils_none():
    bar = threshold(0.01, 20)
    assert fused(np.array(bar - 0.4), bar - 0.4, 1) > bar
    assert fused(np.array(bar + 1.5), -3, 1) > bar
