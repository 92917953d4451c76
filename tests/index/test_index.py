import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearspan.errors import SubjectNotFound
from nearspan.index.index import Index
from nearspan.training.trainer import Training
from tests.support.galleries import NONE, enroll, labels_of, recipe_for, stored, trained_on, vectors

LABELS = labels_of(range(12), 4)
SAMPLES = vectors(LABELS)
PROBES = vectors(np.arange(15), seed=1)
Steps = st.lists(
    st.tuples(st.sets(st.integers(0, 60), max_size=20), st.lists(st.integers(0, 14), max_size=6)), max_size=6
)


@pytest.fixture(scope="module", params=["nn", "lrc", "crc"])
def arrays(request):
    return trained_on(SAMPLES, LABELS, method="mnsmc", dims=20, classifier=request.param).index.to_arrays()


def copy_of(arrays):
    return Index.from_arrays({name: array.copy() for name, array in arrays.items()})


@given(Steps)
def test_answers_depend_on_the_present_samples_and_not_on_how_they_came(arrays, steps):
    stepwise, at_once = copy_of(arrays), copy_of(arrays)
    present, next_id = {i: (LABELS[i], SAMPLES[i]) for i in range(len(LABELS))}, len(LABELS)
    for removed, added in steps:
        x = vectors(added, seed=next_id) if added else SAMPLES[:0]
        stepwise.update(
            np.array(list(removed), int), next_id + np.arange(len(x)), np.array(added, int), stepwise.project_samples(x)
        )
        present = {i: sample for i, sample in present.items() if i not in removed}
        present |= {next_id + i: sample for i, sample in enumerate(zip(added, x, strict=True))}
        next_id += len(added)
    labels, x = (np.array(column) for column in zip(*present.values(), strict=True))
    at_once.update(np.arange(len(LABELS)), np.array(list(present)), labels, at_once.project_samples(x))

    ours, theirs = stored(stepwise).search(PROBES, 99), at_once.search(PROBES, 99)
    assert np.array_equal(ours.labels[:, 0], theirs.labels[:, 0])
    assert ours.scores == pytest.approx(theirs.scores, abs=0.01)
    assert stepwise.threshold() == at_once.threshold()


def test_an_index_can_be_emptied_and_filled_again(arrays):
    index = copy_of(arrays)
    index.update(np.arange(len(LABELS)), NONE, NONE, index.project_samples(SAMPLES[:0]))
    index = stored(index)
    assert index.search(PROBES).labels.shape == (len(PROBES), 0)
    assert np.isfinite(index.threshold())
    with pytest.raises(SubjectNotFound):
        index.verify(PROBES, 3)
    enroll(index, SAMPLES[:4], LABELS[:4], 100)
    assert index.search(PROBES[:1]).labels.tolist() == [[0]]


def test_a_deleted_sample_leaves_nothing_in_the_rows(arrays):
    index = copy_of(arrays)
    traces = [column[0].tobytes() for name, column in arrays.items() if name in ("row_samples", "row_templates")]
    assert all(any(trace in array.tobytes() for array in index.to_arrays().values()) for trace in traces)
    index.update([0], NONE, NONE, index.project_samples(SAMPLES[:0]))
    assert not any(trace in array.tobytes() for trace in traces for array in index.to_arrays().values())
    assert index.samples_of(0).tolist() == [1, 2, 3]


def test_a_sample_that_comes_again_moves_and_is_not_doubled(arrays):
    index = copy_of(arrays)
    index.update(NONE, [0], [1], index.project_samples(SAMPLES[:1]))
    assert index.samples_of(0).tolist() == [1, 2, 3]
    assert index.samples_of(1).tolist() == [0, 4, 5, 6, 7]
    assert index.samples_of(99).size == 0


def test_enrolling_into_a_loaded_index_copies_none_of_it():
    labels = labels_of(range(300), 3)
    arrays = trained_on(vectors(labels), labels).index.to_arrays()
    index = Index.from_arrays(arrays)
    enroll(index, PROBES[:2], [7, 900], 1000)
    assert index.to_arrays()["row_samples"] is arrays["row_samples"]


def test_a_truncated_matcher_ranks_as_one_fitted_with_fewer_dimensions():
    wide, narrow = (recipe_for(LABELS, method="mnsmc", dims=dims) for dims in (40, 16))
    wide, narrow = (Training(recipe, SAMPLES, LABELS).matcher() for recipe in (wide, narrow))
    sliced, fitted = (
        m.compare(m.pipeline.project_probes(PROBES)[:, None]).best + m.offsets for m in (wide.truncated(16), narrow)
    )
    assert sliced == pytest.approx(fitted, abs=1e-4)


def test_the_distance_is_the_methods_own_error():
    probe = PROBES[0] / np.linalg.norm(PROBES[0])
    own = SAMPLES[:4] / np.linalg.norm(SAMPLES[:4], axis=1, keepdims=True)
    ridged = np.linalg.solve(own @ own.T + 0.3 * np.eye(4), own @ probe)
    errors = {
        "nn": np.linalg.norm(own - probe, axis=1).min(),
        "lrc": np.linalg.lstsq(own.T, probe)[1][0] ** 0.5,
        "rrc": np.linalg.norm(probe - ridged @ own),
    }
    for classifier, error in errors.items():
        index = trained_on(SAMPLES, LABELS, classifier=classifier).index
        assert index.search(PROBES[:1], 1).distances[0, 0] == pytest.approx(error, abs=1e-5)
