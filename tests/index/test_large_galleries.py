import numpy as np
import pytest

from nearspan import Recognizer
from nearspan.core.arrays import unit
from nearspan.index.large import FEWEST_SHORTLISTED
from nearspan.index.sign_codes import SignCodes, encode, hyperplanes
from tests.support.galleries import NONE, enroll, labels_of, stored, trained_on, vectors

LABELS = labels_of(range(FEWEST_SHORTLISTED // 4 + 10), 4)
LENGTH = 128
SHAPES = {
    "round": lambda x: x,
    "all positive": lambda x: x + 3,
    "a few strong directions": lambda x: x * np.arange(4, LENGTH + 4, dtype=np.float32) ** -0.5,
}


def gallery(shape):
    """Every seventh subject has one sample that is nothing like their others."""
    x = vectors(LABELS, length=LENGTH)
    x[::28] = vectors(10**6 + np.arange(len(x[::28])), length=LENGTH)
    index = trained_on(shape(x), LABELS, classifier="nn").index
    assert index.matcher.large
    return index


@pytest.fixture(scope="module")
def large():
    return gallery(SHAPES["round"])


@pytest.mark.parametrize("shape", SHAPES)
def test_the_decision_and_its_score_are_the_exact_searchs_for_good_probes_poor_ones_and_strangers(shape):
    index, members = gallery(SHAPES[shape]), np.arange(0, 5000, 125)
    parts = [vectors(members, 1, noise, LENGTH) for noise in (0.2, 1, 1.6, 2.2, 100)]
    probes = SHAPES[shape](np.concatenate([*parts, vectors(10**6 + np.arange(40), 1, length=LENGTH)]))
    exact, threshold = index.compare(probes), index.threshold()
    named = exact.scores.max(1) >= threshold
    assert 40 < named.sum() < len(named) - 30
    matches = index.search(probes, threshold=threshold)
    assert np.array_equal(matches.scores[:, 0] >= threshold, named)
    assert np.array_equal(matches.labels[named, 0], exact.scores.argmax(1)[named])
    assert matches.scores[named] == pytest.approx(np.take_along_axis(exact.scores, matches.labels, 1)[named], abs=1e-3)
    assert matches.distances == pytest.approx(np.take_along_axis(exact.distances, matches.labels, 1), abs=1e-5)
    assert all(len(set(row)) == 5 for row in matches.labels)


def one_hot(x):
    return (x == x.max(1, keepdims=True)).astype(np.float32)


ODD = {
    "two values": lambda x: x[:, :2],
    "one value": lambda x: x[:, :1],
    "all the same": np.ones_like,
    "few distinct": one_hot,
    "some zero": lambda x: x * (x[:, :1] > -1),
    "tight clusters": lambda x: x + 100 * one_hot(x[:, :10]) @ np.eye(10, x.shape[1], dtype=np.float32),
}


@pytest.mark.slow
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("shape", ODD)
def test_data_that_codes_cannot_tell_apart_still_gets_the_nearest_subject(shape):
    index = trained_on(ODD[shape](vectors(LABELS, noise=0.3)), LABELS, classifier="nn").index
    probes = ODD[shape](vectors(np.arange(4980, 5040), 1, 0.3))
    assert index.search(probes).distances[:, 0] == pytest.approx(index.compare(probes).distances.min(1), abs=2e-3)


def test_with_no_threshold_even_a_strangers_first_answer_is_the_exact_searchs(large):
    probes = vectors(2 * 10**6 + np.arange(100), length=LENGTH)
    exact, matches = large.compare(probes).scores, large.search(probes)
    assert np.array_equal(matches.labels[:, 0], exact.argmax(1))
    assert matches.scores[:, 0] == pytest.approx(exact.max(1), abs=1e-3)


def test_the_shortlist_follows_enrollments_and_deletions_without_being_made_again(large):
    index, newcomer = stored(large), labels_of([77_777], 30)
    shortlister = index.matcher.large.shortlister()
    enroll(index, vectors(newcomer, length=LENGTH), newcomer, 10**6)
    index.update(index.samples_of(9), NONE, NONE, np.empty(0))
    probes = vectors([77_777, 9], 1, length=LENGTH)
    for matches in (index.search(probes), stored(index).search(probes)):
        assert matches.labels[0, 0] == 77_777 and 9 not in matches.labels
        assert (matches.scores[:, 0] >= index.threshold()).tolist() == [True, False]
        assert index.verify(probes[:1], 77_777) == pytest.approx(matches.scores[0, 0], abs=1e-3)
    assert index.matcher.large.shortlister() is shortlister


def test_a_gallery_that_shrinks_is_scanned_again(large):
    index = stored(large)
    index.matcher.large.shortlister()
    index.update(np.arange(400, len(LABELS)), NONE, NONE, np.empty(0))
    assert index.matcher.large is None
    assert index.search(vectors([50], 1, length=LENGTH)).labels[0, 0] == 50


def test_frames_long_lists_and_copies_of_a_sample_are_served_too(large):
    frames = vectors(labels_of([4321], 3), 1, length=LENGTH)
    assert large.search(frames, combine=True).labels[0, 0] == 4321
    assert [len(set(large.search(frames[:1], k).labels[0])) for k in (49, 1000)] == [49, 1000]
    assert large.search(vectors(LABELS, length=LENGTH)[[1, 9001]]).labels[:, 0].tolist() == [0, 2250]


def test_vectors_that_come_in_any_order_become_the_index_where_they_lie():
    labels = np.tile(np.arange(700), 4)
    x = vectors(labels)
    recognizer = Recognizer("vector", classifier="nn").fit(x, labels)
    rows = recognizer.index.matcher.rows
    assert rows["samples"][:, 0] == pytest.approx(unit(x)[rows["ids"]], abs=1e-6)
    assert np.array_equal(rows["labels"], labels[rows["ids"]]) and not rows.columns["samples"][len(x) :].any()


@pytest.mark.parametrize("dims", [8, 128, 256, 1024])
@pytest.mark.parametrize("cosine", [0, 0.5, 0.95])
def test_a_codes_estimate_is_unbiased_and_errs_as_much_as_it_says(dims, cosine):
    probes, others = unit(np.random.default_rng(0).standard_normal((2, 300, dims), np.float32))
    across = unit(others - np.vecdot(others, probes)[:, None] * probes)
    planes, codes = hyperplanes(dims, 160), SignCodes(dims, 160)
    codes.add(encode((cosine * probes + (1 - cosine**2) ** 0.5 * across) @ planes))
    found = [codes.nearest(probe @ planes, 300) for probe in probes]
    errors = np.concatenate([cosines[numbers == own] for own, (numbers, cosines) in enumerate(found)]) - cosine
    assert 0.5 < np.mean(errors**2) / codes.variance(cosine) < 1.5


@pytest.mark.parametrize("cosine", [0.01, 0.2, 0.9, 3])
def test_the_codes_above_a_bound_are_those_whose_estimates_are(cosine):
    x, planes, codes = unit(vectors(np.arange(1000))), hyperplanes(64, 512), SignCodes(64, 512)
    for part in (x[:700], x[700:]):
        codes.add(encode(part @ planes))
    (numbers, estimates), above = codes.nearest(x[800] @ planes, 1000), set(codes.above(x[800] @ planes, cosine))
    assert set(numbers[estimates > cosine + 1e-3]) <= above <= set(numbers[estimates > cosine - 1e-3])
    assert (800 in above) == (cosine < 1)


def test_a_subject_with_very_many_unlike_samples_leaves_room_for_other_candidates(large):
    index, probe = stored(large), vectors([88_888], 1, length=LENGTH)
    near, apart = probe + 0.01 * vectors(np.arange(300), length=LENGTH), vectors(10**7 + np.arange(9000), length=LENGTH)
    enroll(index, np.concatenate([near, apart - probe / 8]), labels_of([88_888], 9300), 10**6)
    labels = index.search(probe).labels[0]
    assert labels[0] == 88_888 and len(set(labels)) == 5


def test_a_wiped_code_is_gone_and_the_others_stay():
    x, planes, codes = unit(vectors(np.arange(100))), hyperplanes(64, 512), SignCodes(64, 512)
    codes.add(encode(x[:70] @ planes))
    codes.add(np.zeros((70_000, 64), np.uint8))
    codes.add(encode(x[70:] @ planes))
    codes.wipe(np.array([3, 70_080]))
    assert [number for number in range(100) if codes.nearest(x[number] @ planes, 1)[1][0] < 0.8] == [3, 80]
