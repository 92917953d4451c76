import io

import numpy as np
import pytest

from app.errors import status_of
from nearspan.core.domain import Limits
from nearspan.errors import InvalidRequest, NearspanError, TooLarge, UnsupportedFormat
from nearspan.files.npy import read_vectors
from tests.files.pictures import mutated

ROWS = np.arange(12).reshape(3, 4)


def npy(array, save=np.save):
    file = io.BytesIO()
    save(file, array)
    return file.getvalue()


@pytest.mark.parametrize("array", [ROWS, ROWS.astype(">f8"), ROWS.astype("f2"), np.asfortranarray(ROWS), ROWS[0]])
def test_any_real_array_is_read_as_rows_of_float32(array):
    vectors = read_vectors(npy(array), Limits())
    assert vectors.dtype == np.float32
    assert np.array_equal(vectors, np.atleast_2d(array))


@pytest.mark.parametrize(
    ("data", "error", "words"),
    [
        (npy(np.array([{"pickled": 1}])), InvalidRequest, "object"),
        (npy(np.array(["a"])), InvalidRequest, "real numbers"),
        (npy(ROWS * 1j), InvalidRequest, "complex"),
        (npy(np.zeros((2, 2, 2))), InvalidRequest, "shape"),
        (npy(np.zeros((0, 4))), InvalidRequest, "shape"),
        (npy(np.float32(1)), InvalidRequest, "shape"),
        (npy(np.array([[1], [np.nan]])), InvalidRequest, "Row 1"),
        (npy(np.array([1e300])), InvalidRequest, "Row 0"),
        (npy(ROWS)[:-1], InvalidRequest, "truncated"),
        (npy(ROWS).replace(b"(3, 4), }" + b" " * 12, b"(3000000000000, 4), }"), InvalidRequest, "truncated"),
        (npy(ROWS)[:20], InvalidRequest, "header"),
        (npy(np.zeros(16_385, "u1")), TooLarge, "16,384"),
        (npy(ROWS, np.savez), UnsupportedFormat, "numpy.save"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_told_why(data, error, words):
    with pytest.raises(error, match=words):
        read_vectors(data, Limits())


@pytest.mark.filterwarnings("ignore")
def test_a_mutated_file_gives_finite_vectors_or_a_problem():
    chance = np.random.default_rng(0)
    for _ in range(1000):
        try:
            assert np.isfinite(read_vectors(mutated(npy(ROWS / 2), chance), Limits())).all()
        except NearspanError as error:
            assert status_of(error) in (413, 415, 422)
