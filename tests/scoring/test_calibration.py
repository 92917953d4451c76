import numpy as np
import pytest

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
    index = trained_on(vectors(twins, noise=0.3, length=256), labels).index
    assert named(index, vectors(np.arange(2, 20), 1, noise=1, length=256)) == 1
    assert named(index, vectors(STRANGERS[:500], 2, length=256)) <= 0.02


@pytest.mark.slow
def test_subjects_enrolled_after_training_attract_as_many_strangers_as_the_rest():
    first, later = labels_of(range(10), 4), labels_of(range(10, 20), 4)
    recipe = recipe_for(first, "face_crop")
    index = train(recipe, pictures(first, recipe.size), first).index
    enroll(index, pictures(later, recipe.size, 1), later, 100)
    answers = stored(index).search(pictures(STRANGERS[:100], recipe.size, 2), 1).labels
    assert 0.3 < np.mean(answers >= 10) < 0.7  # Half is fair.
