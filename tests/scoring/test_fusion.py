import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from nearspan.scoring.calibration import Calibration
from nearspan.scoring.fusion import CORRELATION, Fusion, rarities

weights = st.floats(0.05, 4).map(lambda weight: round(weight, 1) + 0.05)


@given(st.floats(1e-9, 0.5), st.integers(1, 10**5))
def test_a_thresholds_rarity_is_that_of_its_rate(rate, subjects):
    calibration = Calibration()
    rarity = rarities(calibration, np.array(calibration.threshold(rate, subjects)))
    assert -np.expm1(-subjects * np.exp(-rarity)) == pytest.approx(rate, rel=1e-3)


@pytest.mark.parametrize("weight", [0.1, 0.7, 2.5])
def test_the_fused_threshold_keeps_the_rate_of_matchers_that_err_together(weight):
    deviates = np.random.default_rng(0).multivariate_normal([0, 0], [[1, CORRELATION], [CORRELATION, 1]], 400_000)
    fusion = Fusion(weight)
    scores = fusion.scores(*-norm.logsf(deviates.T))
    for rate in (0.01, 0.001):
        assert np.mean(scores >= fusion.calibration.threshold(rate, 1)) == pytest.approx(rate, rel=0.2)


@given(weights, st.floats(-50, 50), st.floats(-50, 50))
def test_the_second_matcher_never_lowers_a_score_so_a_sure_first_needs_none(weight, first, second):
    own, other = rarities(Calibration(), np.array([first, second]))
    assert Fusion(weight).scores(own, other) >= own
