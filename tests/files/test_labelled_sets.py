import io

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat
from scipy.sparse import csc_matrix

from nearspan.core.domain import Limits
from nearspan.errors import InvalidRequest, NearspanError, TooLarge, UnsupportedFormat
from nearspan.files.archives import open_archive
from tests.support.server import ok, problem

PICTURES = np.random.default_rng(0).integers(256, size=(6, 20, 20), dtype=np.uint8)
PICTURES[0, 0, :2] = 0, 255
ROWS, COLUMNS = PICTURES.reshape(6, -1), PICTURES.mT.reshape(6, -1)  # as numpy and as MATLAB flatten them
LABELS = np.array([1, 1, 2, 2, 3, 3])


def mat(**arrays):
    savemat(file := io.BytesIO(), arrays, do_compression=True)
    return file.getvalue()


def npz(**arrays):
    np.savez_compressed(file := io.BytesIO(), **arrays)
    return file.getvalue()


def unpacked(data, kind="image"):
    with open_archive(io.BytesIO(data), Limits(), kind) as archive:
        files = {entry.path: io.BytesIO(archive.read(entry, 10**6)) for entry in archive.entries}
    return {path: np.load(file) if kind == "vector" else np.array(Image.open(file)) for path, file in files.items()}


SAME_PICTURES = {
    "columns of doubles": mat(fea=COLUMNS.astype(float), gnd=LABELS[:, None].astype(float)),
    "from 0 to 1": mat(fea=COLUMNS / 255, gnd=LABELS),
    "sparse": mat(X=csc_matrix(COLUMNS.astype(float)), Y=LABELS),
    "a sample to a column": mat(fea=COLUMNS.T, gnd=LABELS),
    "a stack, samples last": mat(fea=PICTURES.transpose(1, 2, 0), gnd=LABELS),
    "a cell array of names": mat(fea=COLUMNS, gnd=LABELS.astype(str).astype(object)),
    "rows": npz(fea=ROWS, gnd=LABELS),
    "from -1 to 1": npz(vectors=ROWS / 127.5 - 1, labels=LABELS.astype("S")),
    "a stack with one channel": npz(images=PICTURES[..., None], labels=LABELS.astype(str), other=np.ones(3)),
}


@pytest.mark.parametrize("how", SAME_PICTURES)
def test_a_set_gives_the_same_upright_pictures_however_it_was_saved(how):
    found = unpacked(SAME_PICTURES[how])
    assert [path.partition("/")[0] for path in found] == list("112233")
    assert np.array_equal(list(found.values()), PICTURES)


def test_a_file_is_named_after_its_row_as_its_own_language_counts():
    assert list(unpacked(mat(fea=np.eye(2), gnd=["Zoë", "Al"]), "vector")) == ["Al/2.npy", "Zoë/1.npy"]
    assert list(unpacked(npz(fea=np.eye(2), gnd=["Zoë", "Al"]), "vector")) == ["Al/1.npy", "Zoë/0.npy"]


def test_rows_that_are_not_square_take_their_shape_from_the_file():
    wide = PICTURES[:, :10]
    assert np.array_equal([*unpacked(mat(fea=wide.mT.reshape(6, -1), gnd=LABELS, shape=[10, 20])).values()], wide)


REFUSED = {
    "'shape'": (npz(fea=ROWS[:, :200], gnd=LABELS), InvalidRequest),
    "5 labels": (npz(fea=ROWS, gnd=LABELS[:5]), InvalidRequest),
    "one label for each": (npz(fea=ROWS, gnd=np.eye(6)), InvalidRequest),
    "Label 3 of 6": (npz(fea=ROWS, gnd=[1, 1, np.nan, 2, 3, 3]), InvalidRequest),
    "Label 1 of 6": (npz(fea=ROWS, gnd=["a/b", *"bbbbb"]), InvalidRequest),
    "never unpickled": (npz(fea=ROWS, gnd=LABELS.astype(object)), InvalidRequest),
    "real numbers": (mat(fea=ROWS * 1j, gnd=LABELS), InvalidRequest),
    "NaN": (mat(fea=ROWS * np.nan, gnd=LABELS), InvalidRequest),
    "'faces'": (mat(faces=ROWS), InvalidRequest),
    "-v7": (b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + bytes(400), UnsupportedFormat),
    "expands": (mat(fea=csc_matrix((10**5, 10**4)), gnd=LABELS), TooLarge),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_set_that_cannot_be_read_is_refused_with_its_cause(cause):
    data, error = REFUSED[cause]
    with pytest.raises(error, match=cause):
        unpacked(data)


@pytest.mark.parametrize("share", [0.01, 0.5, 0.99])
@pytest.mark.parametrize("saved", [mat, npz])
def test_a_truncated_set_is_refused(saved, share):
    data = saved(fea=ROWS, gnd=LABELS)
    with pytest.raises(NearspanError):
        unpacked(data[: int(share * len(data))])


def test_damage_that_would_crash_the_parser_is_an_ordinary_error():
    outside = csc_matrix(COLUMNS.astype(float))
    outside.indices[-1] = 2**30
    savemat(file := io.BytesIO(), {"fea": ROWS, "gnd": LABELS})
    unknown_type = file.getvalue().replace(b"fea\0\2\0", b"fea\0\xf0\x7f")
    assert unknown_type != file.getvalue()
    for data in (mat(fea=outside, gnd=LABELS), unknown_type):
        with pytest.raises(InvalidRequest, match="damaged"):
            unpacked(data)


def test_a_set_is_imported_as_pictures_or_as_vectors(api):
    pictures, vectors = api.gallery("image"), api.gallery("vector")
    assert ok(pictures.load(mat(fea=COLUMNS, gnd=LABELS)))["result"]["enrolled"] == 6
    first = ok(api.get(f"{pictures.path}/subjects/1"))["samples"][0]
    stored = Image.open(io.BytesIO(api.get(f"{pictures.path}/samples/{first['id']}/image").content))
    assert np.array_equal(stored, PICTURES[0])
    spoilt = np.where(np.arange(6)[:, None] == 4, np.nan, ROWS)
    assert [failed["path"] for failed in ok(vectors.load(npz(fea=spoilt, gnd=LABELS)))["result"]["failed"]] == [
        "3/4.npy"
    ]
    assert vectors.subjects() == {"1": 2, "2": 2, "3": 1}
    assert "'fea'" in problem(vectors.load(mat(faces=ROWS)), 422, "invalid_request")
