import numpy as np
import pytest
from scipy.stats import binomtest

from nearspan.evaluation.uncertainty import interval, paired_p_value


def test_with_one_probe_each_the_interval_is_clopper_and_pearsons():
    found, exact = interval(np.arange(200) < 170, np.arange(200), 200), binomtest(170, 200).proportion_ci()
    assert (found.low, found.high) == pytest.approx(exact, abs=1e-3)


def test_repeating_the_same_probes_does_not_narrow_the_interval():
    hits, subjects = np.random.default_rng(0).random(200) < 0.8, np.arange(200) // 5
    once, repeated = interval(hits, subjects, 200), interval(np.tile(hits, 10), np.tile(subjects, 10), 200)
    assert (repeated.low, repeated.high) == pytest.approx((once.low, once.high))


def test_no_errors_among_forty_subjects_is_no_certainty():
    found = interval(np.ones(400, bool), np.arange(400) // 10, 400)
    assert (found.low, found.high) == pytest.approx((0.025 ** (1 / 40), 1))


def test_the_interval_covers_the_true_rate_where_some_subjects_are_harder():
    random, subjects = np.random.default_rng(1), np.arange(1200) // 20
    spans = [interval(random.random(1200) < random.beta(1.6, 0.4, 60)[subjects], subjects, 1200) for _ in range(500)]
    assert 0.93 <= np.mean([span.low <= 0.8 <= span.high for span in spans]) <= 0.985


def test_with_one_probe_each_the_paired_test_is_mcnemars():
    first, second = np.arange(100) >= 3, (np.arange(100) < 3) | (np.arange(100) >= 15)
    assert paired_p_value(first, second, np.arange(100)) == pytest.approx(binomtest(3, 15).pvalue, abs=0.003)
    assert paired_p_value(first, first, np.arange(100)) == 1


def test_a_lead_on_one_subject_alone_shows_nothing():
    assert paired_p_value(np.ones(500, bool), np.arange(500) >= 50, np.arange(500) // 50) == 1
