import numpy as np
import pytest

from nearspan.index.binary_codes import FEWEST_CODED
from tests.support.galleries import NONE, enrol, labels_of, stored, trained_on, vectors

LABELS = labels_of(range(FEWEST_CODED // 4), 4)


@pytest.fixture(scope="module")
def large():
    index = trained_on(vectors(LABELS, length=128), LABELS).index
    assert index.matcher.has_codes
    return index


@pytest.mark.parametrize("noise", [0.2, 1, 2, 100])
def test_the_first_answer_is_the_exact_searchs_for_good_probes_poor_ones_and_strangers(large, noise):
    probes = vectors(np.arange(0, 5000, 25), 1, noise, length=128)
    exact, matches = large.compare(probes), large.search(probes)
    assert np.array_equal(matches.labels[:, 0], exact.scores.argmax(1))
    assert matches.distances[:, 0] == pytest.approx(exact.distances.min(1), abs=1e-5)
    assert matches.scores[:, 0] == pytest.approx(exact.scores.max(1), rel=0.15)
    assert all(len(set(row)) == 5 for row in matches.labels)


def test_sketches_follow_enrolments_and_deletions(large):
    index, newcomer = stored(large), labels_of([77_777], 30)
    enrol(index, vectors(newcomer, length=128), newcomer, 10**6)
    index.update(index.samples_of(9), NONE, NONE, np.empty(0))
    probes = vectors([77_777, 9], 1, length=128)
    matches = stored(index).search(probes)
    assert matches.labels[0, 0] == 77_777
    assert 9 not in matches.labels
    assert (matches.scores[:, 0] >= index.threshold()).tolist() == [True, False]
    assert index.verify(probes[:1], 77_777) == pytest.approx(matches.scores[0, 0], rel=0.01)


def test_frames_and_long_lists_are_served_too(large):
    frames = vectors(labels_of([4321], 3), 1, length=128)
    assert large.search(frames, combine=True).labels[0, 0] == 4321
    assert len(set(large.search(frames[:1], 1000).labels[0])) == 1000
