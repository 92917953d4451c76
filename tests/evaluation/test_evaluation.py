from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearspan.core.recipe import Choices
from nearspan.errors import NotEnoughSamples
from nearspan.evaluation import experiments as evaluation
from nearspan.evaluation import summary, sweep
from nearspan.evaluation.experiments import Experiment, evaluate
from nearspan.evaluation.protocols import random_splits, salt_and_pepper
from nearspan.training.trainer import train
from tests.support.galleries import resolve_for

SUBJECTS, EACH, ENROLLED = 12, 10, 4


@pytest.fixture(scope="module")
def experiment():
    """Noisy enough that every method errs, with labels that are not places."""
    rng, labels = np.random.default_rng(0), np.repeat(np.arange(SUBJECTS), EACH)
    vectors = rng.normal(size=(SUBJECTS, 40))[labels] + 1.7 * rng.normal(size=(len(labels), 40))
    return Experiment(vectors.astype(np.float32), 7 * labels + 3, random_splits(labels, ENROLLED, 3))


def recipe_of(**choices):
    return resolve_for(Choices(**choices), "vector", (40,), np.full(SUBJECTS, ENROLLED))


def served_rate(recipe, experiment, enrolled):
    inputs, labels = experiment.inputs, experiment.labels
    index = train(recipe, inputs[enrolled], labels[enrolled]).index
    return np.mean(index.search(inputs[~enrolled], 1).labels[:, 0] == labels[~enrolled])


@given(st.lists(st.integers(3, 9), min_size=1, max_size=6), st.integers(0, 2**63 - 1))
def test_a_split_enrolls_so_many_of_each_subject_and_more_repeats_keep_the_earlier(counts, seed):
    labels = np.repeat(np.arange(len(counts)), counts)
    splits = random_splits(labels, 2, 3, seed)
    assert all((np.bincount(labels[split]) == 2).all() for split in splits)
    assert (random_splits(labels, 2, 5, seed)[:3] == splits).all()


def test_every_sample_is_enrolled_equally_often():
    assert random_splits(np.repeat([0, 1], 4), 1, 4000).mean(0) == pytest.approx(0.25, abs=0.03)


@pytest.mark.parametrize("shape", [(200, 100), (200, 100, 3)])
def test_salt_and_pepper_turns_its_share_of_whole_pixels_black_or_white(shape):
    noisy = salt_and_pepper(np.full(shape, 100, np.uint8), 0.4)
    assert [np.mean(noisy == level) for level in (0, 100, 255)] == pytest.approx([0.2, 0.6, 0.2], abs=0.02)
    assert not np.ptp(noisy.reshape(200, 100, -1), axis=2).any()
    assert (noisy != salt_and_pepper(np.full(shape, 100, np.uint8), 0.4, number=1)).any()


@pytest.mark.parametrize(
    "choices", [{}, {"method": "mnsmc"}, {"projection": "lda", "pca_dims": 15, "classifier": "src"}]
)
def test_rank1_is_what_a_trained_model_would_answer(experiment, choices):
    result, trials = evaluate(recipe_of(**choices), experiment)
    expected = [served_rate(recipe_of(**choices), experiment, split) for split in experiment.splits]
    assert result.rank1_by_split == pytest.approx(expected)
    assert 0.3 < result.rank1 < 1
    assert result.rank1_sd == pytest.approx(np.std(expected, ddof=1))
    assert result.rank1 == result.rank1_peak == pytest.approx(result.cmc[0])
    assert result.cmc[-1] == 1 and result.by_dims == [] and result.open_set is None
    assert np.mean(trials["answer"] == experiment.labels[trials["row"]]) == pytest.approx(result.rank1)


@pytest.mark.parametrize("projection", ["pca", "mmc", "mnsmc", "mnsmc_ratio"])
def test_a_sweep_equals_a_fit_at_each_dimension_and_leaves_rank1_alone(experiment, projection):
    recipe = recipe_of(projection=projection, classifier="lrc", dims=16)
    result = evaluate(recipe, experiment, (30, 10))[0]
    apart = {size: evaluate(replace(recipe, dims=size), experiment)[0].rank1 for size in (10, 16, 30)}
    assert {point.dims: point.rank1 for point in result.by_dims} == pytest.approx({10: apart[10], 30: apart[30]})
    assert (result.rank1, result.recipe.dims) == (apart[16], 16)
    assert result.rank1_peak == pytest.approx(max(apart.values())) == apart[result.peak_dims]


def test_a_sweep_stops_at_the_most_that_a_projection_has(experiment):
    swept = {p: evaluate(recipe_of(projection=p), experiment, (5, 100, 200))[0].by_dims for p in ("lda", "pca", "none")}
    assert {p: [point.dims for point in points] for p, points in swept.items()} == {
        "lda": [5, SUBJECTS - 1],
        "pca": [5, 40],
        "none": [],
    }


def test_strangers_meet_the_trained_threshold_and_stay_out_of_rank1(experiment):
    inputs, labels = experiment.inputs, experiment.labels
    recipe, stranger = recipe_of(method="mnsmc", dims=16, false_match_rate=0.2), labels == labels[-1]
    enrolled = experiment.splits[0] & ~stranger
    result = evaluate(recipe, experiment._replace(splits=enrolled[None]), (30,))[0]
    index = train(recipe, inputs[enrolled], labels[enrolled]).index
    matches = index.search(inputs, 1)
    named, right = matches.scores[:, 0] >= index.threshold(), matches.labels[:, 0] == labels
    assert result.rank1 == pytest.approx(right[~enrolled & ~stranger].mean())
    assert result.open_set.threshold == index.threshold()
    assert result.open_set.strangers_named == pytest.approx(named[stranger].mean())
    assert result.open_set.named_right == pytest.approx((named & right)[~enrolled & ~stranger].mean())


def test_nothing_is_learned_from_what_stands_for_the_probes(experiment):
    one = experiment._replace(splits=experiment.splits[:1])
    hidden = np.where(one.splits[0][:, None], one.inputs, np.nan)
    recipe = recipe_of(method="mnsmc")
    assert evaluate(recipe, one._replace(inputs=hidden, probes=one.inputs))[0] == evaluate(recipe, one)[0]


def test_small_batches_and_sampled_impostors_give_the_same_rates(experiment, monkeypatch):
    whole = evaluate(recipe_of(method="mnsmc"), experiment)[0]
    monkeypatch.setattr(evaluation, "SCORES_AT_ONCE", 100)
    monkeypatch.setattr(summary, "MOST_IMPOSTOR_SCORES", 1000)
    monkeypatch.setattr(sweep, "MOST_FEATURE_BYTES", 1000)
    bounded = evaluate(recipe_of(method="mnsmc"), experiment)[0]
    assert (bounded.cmc, bounded.confusions) == (whole.cmc, whole.confusions)
    assert bounded.eer == pytest.approx(whole.eer, abs=0.02)


def test_progress_rises_to_one(experiment):
    heard = []
    evaluate(recipe_of(), experiment, progress=heard.append)
    assert heard == sorted(heard) and heard[-1] == pytest.approx(1)


@pytest.mark.parametrize(("labels", "enrolled"), [([0, 0], [1, 0]), ([0, 1], [1, 1]), ([0, 1, 2], [1, 1, 0])])
def test_a_split_without_both_kinds_of_score_is_refused(labels, enrolled):
    experiment = Experiment(np.ones((len(labels), 40), np.float32), np.array(labels), np.array([enrolled], bool))
    with pytest.raises(NotEnoughSamples):
        evaluate(recipe_of(), experiment)
