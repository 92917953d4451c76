import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearspan.scoring.calibration import Calibration
from nearspan.scoring.normalisation import Normalisation, Similarities
from nearspan.training.trainer import train
from tests.support.galleries import enroll, labels_of, named, pictures, rank1, recipe_for, stored, trained_on, vectors

STRANGERS = np.arange(10_000, 12_000)


@pytest.fixture(scope="module")
def strangers():
    return vectors(STRANGERS, seed=9)


@pytest.mark.parametrize("method", ["auto", "mnsmc"])
def test_a_requested_rate_is_neither_doubled_nor_wasted(method, strangers):
    galleries = [labels_of(100 * seed + np.arange(60), 4) for seed in range(5)]
    indexes = [trained_on(vectors(labels), labels, method=method).index for labels in galleries]
    rates = {rate: np.mean([named(index, strangers, rate) for index in indexes]) for rate in (0.1, 0.01, 0.001)}
    claims = np.mean([index.verify(strangers, index.labels[0]) >= index.threshold(verify=True) for index in indexes])
    assert 0.05 < rates[0.1] < 0.2
    assert 0.01 / 3 < rates[0.01] < 0.02  # Beyond what sixty subjects can show, the tail is cautious on purpose.
    assert rates[0.001] < 0.002
    assert 0.005 < claims < 0.02
    members = [named(index, vectors(labels, seed=1)) for index, labels in zip(indexes, galleries, strict=True)]
    assert min(members) > 0.9


@pytest.mark.parametrize("trained_at", [1, 3, 12])
def test_the_rate_holds_while_a_gallery_grows_without_training(trained_at, strangers):
    labels = labels_of(range(trained_at), 5)
    index = trained_on(vectors(labels), labels).index
    for subjects in (15, 50, 300):
        labels = labels_of(range(index.subjects, subjects), 5)
        enroll(index, vectors(labels, seed=subjects), labels, 1000 * subjects)
        assert named(index, strangers) <= 0.02
    assert rank1(index, vectors(np.arange(300), seed=1), np.arange(300)) == 1


@pytest.mark.parametrize(("subjects", "takes"), [(1, 5), (2, 1), (3, 1), (3, 5), (10, 1)])
def test_a_small_gallery_of_embeddings_knows_its_own(subjects, takes):
    labels, members = labels_of(range(subjects), takes), labels_of(range(subjects), 40)
    index = trained_on(vectors(labels, noise=0.6, length=512), labels).index
    assert named(index, vectors(members, 1, noise=0.6, length=512)) > 0.9
    assert named(index, vectors(STRANGERS[:300], 2, noise=0.6, length=512)) == 0


def test_five_frames_name_more_members_and_no_more_strangers():
    labels = labels_of(range(40), 3)
    index = trained_on(vectors(labels, noise=1), labels).index

    def shares(subjects):
        frames = vectors(labels_of(subjects, 5), 1, noise=1)
        scores = [index.search(five, 1, combine=True).scores[0, 0] for five in frames.reshape(-1, 5, 64)]
        return named(index, frames), np.mean(np.array(scores) >= index.threshold(frames=5))

    members, strangers = shares(range(40)), shares(STRANGERS[:400])
    assert members[1] > members[0]
    assert strangers[1] <= strangers[0]


def test_one_person_under_two_names_does_not_lock_everyone_out():
    labels = labels_of(range(20), 5)
    twins = np.where(labels == 1, 0, labels)
    clean, spoiled = (trained_on(vectors(people, noise=0.3, length=256), labels).index for people in (labels, twins))
    assert spoiled.threshold() < clean.threshold() + 1


@given(st.floats(1e-300, 1), st.floats(1e-300, 1), st.integers(0, 10**7), st.integers(1, 256))
def test_a_threshold_is_finite_and_rises_with_caution_subjects_and_frames(one, other, subjects, frames):
    calibration, (strict, loose) = Calibration(), sorted([one, other])
    threshold = calibration.threshold(loose, subjects, frames)
    assert np.isfinite(threshold)
    assert calibration.threshold(strict, subjects, frames) >= threshold
    assert calibration.threshold(loose, subjects + 1, frames + 1) >= threshold


@given(st.lists(st.floats(-10, 10, width=32), min_size=1, max_size=30))
def test_scores_keep_the_order_of_similarities_and_all_pass_at_a_rate_of_one(values):
    similarities, calibration = np.array([sorted(values)], np.float32), Calibration()
    scores = Normalisation(5.0, 1e-3).scores(Similarities(similarities, similarities))[0]
    assert (np.diff(scores) >= 0).all()
    assert (scores >= calibration.threshold(1, len(values))).all()


def test_subjects_enrolled_after_training_attract_no_more_strangers_than_the_rest():
    first, later = labels_of(range(10), 4), labels_of(range(10, 20), 4)
    recipe = recipe_for(first, "face_crop")
    index = train(recipe, pictures(first, recipe.size), first).index
    enroll(index, pictures(later, recipe.size, 1), later, 100)
    answers = stored(index).search(pictures(STRANGERS[:100], recipe.size, 2), 1).labels
    assert np.mean(answers >= 10) < 0.7
