"""A `.mat` or `.npz` file of samples and labels (`fea` and `gnd`), read as an archive with a folder for each label."""

import io
import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
from PIL import Image

from nearspan.core.arrays import Inputs
from nearspan.core.domain import Kind, subject_name
from nearspan.errors import InvalidRequest, NearspanError, UnsupportedFormat
from nearspan.files import matlab
from nearspan.files.entries import Archive, Bounds, Entry

# The names that public sets give to their samples and their labels.
NAMES = (("fea", "gnd"), ("vectors", "labels"), ("images", "labels"), ("X", "y"), ("X", "Y"))
SHAPE = "shape"  # [height, width], where each row is a picture that is not square
WHITE = 255


@dataclass(frozen=True)
class LabelledSet:
    """The arrays as the file has them."""

    samples: Inputs
    labels: Inputs
    shape: Inputs | None
    from_matlab: bool  # which lays a picture out column by column, and counts rows from 1


def is_set(paths: Collection[str]) -> bool:
    """Whether a zip of these files is a `.npz` with samples and labels."""
    return bool(_wanted({path.removesuffix(".npy") for path in paths}))


def read_set(file: BinaryIO, bounds: Bounds) -> LabelledSet:
    """The set in an open, seekable `.mat` file, or in a `.npz` that has been listed within the bounds."""
    file.seek(0)
    is_matlab = file.read(len(matlab.SIGNATURE)) == matlab.SIGNATURE
    file.seek(0)
    try:
        return _read_mat(file, bounds) if is_matlab else _read_npz(file)
    except NearspanError:
        raise
    except Exception as error:  # Damage shows as almost any error of numpy, zipfile or zlib, or as a failed process.
        raise InvalidRequest("The file is truncated or damaged. Save it again, and send all of it.") from error


class SetArchive(Archive):
    """Each sample is a file named after its row, in a folder named after its label."""

    def __init__(self, found: LabelledSet, kind: Kind, bounds: Bounds) -> None:
        bounds.check_listing(found.labels.size, 0)
        names = _names(found.labels)
        samples = _by_row(found.samples, len(names))
        self._is_vectors = kind == "vector"
        order: Any = "F" if found.from_matlab else "C"
        if self._is_vectors:
            self._samples = samples.reshape(len(samples), -1, order=order)
        else:
            self._samples = _grey_levels(samples.reshape(len(samples), *_shape(samples, found.shape), order=order))
        suffix, digits, size = "npy" if self._is_vectors else "pnm", len(str(len(names))), self._samples[0].nbytes
        self.entries = [
            Entry(
                f"{names[row]}/{row + found.from_matlab:0{digits}}.{suffix}",
                size,
                "vectors" if self._is_vectors else "picture",
                row,
            )
            for row in sorted(range(len(names)), key=names.__getitem__)
        ]

    def _read(self, entry: Entry) -> bytes:
        file, sample = io.BytesIO(), self._samples[entry.position]
        if self._is_vectors:
            np.save(file, sample)
        else:
            Image.fromarray(sample).save(file, "PPM")
        return file.getvalue()


def _wanted(present: Collection[str]) -> tuple[str, ...]:
    """The names of the samples, the labels and any shape; none if this is no set."""
    pair = next((pair for pair in NAMES if all(name in present for name in pair)), ())
    return (*pair, SHAPE) if pair and SHAPE in present else pair


def _read_npz(file: BinaryIO) -> LabelledSet:
    with np.load(file, allow_pickle=False) as arrays:
        wanted = _wanted(arrays.files)
        try:
            return LabelledSet(arrays[wanted[0]], arrays[wanted[1]], arrays.get(SHAPE), from_matlab=False)
        except ValueError as error:
            if "allow_pickle" not in str(error):
                raise
    raise InvalidRequest("An array holds Python objects, which are never unpickled. Save labels with .astype(str).")


def _read_mat(file: BinaryIO, bounds: Bounds) -> LabelledSet:
    data = file.read()
    if data.startswith(matlab.HDF5_SIGNATURE):
        raise UnsupportedFormat("This .mat file is of version 7.3, which is HDF5. Save it again with save(..., '-v7').")
    names, size, arrays = matlab.read_variables(data, {SHAPE}.union(*NAMES), bounds.most_expanded_bytes)
    if not (wanted := _wanted(names)):
        raise InvalidRequest(
            f"The file needs the samples in 'fea' and their labels in 'gnd', and it has {names[:10]}. "
            "Save them under those names."
        )
    bounds.check_expansion(size)
    return LabelledSet(arrays[wanted[0]], arrays[wanted[1]], arrays.get(SHAPE), from_matlab=True)


def _names(labels: Inputs) -> list[str]:
    if not labels.size or labels.size != max(labels.shape, default=0):
        raise InvalidRequest(f"The labels have the shape {labels.shape}. Save one label for each sample, as a vector.")
    names = []
    for value in labels.ravel().tolist():
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        try:
            if not isinstance(value, str | bytes | int):
                raise InvalidRequest("It is neither text nor a whole number. Give each sample its subject.")
            names.append(subject_name(value.decode(errors="replace") if isinstance(value, bytes) else str(value)))
        except InvalidRequest as error:
            raise error.about(f"Label {len(names) + 1:,} of {labels.size:,}") from None
    return names


def _by_row(samples: Inputs, count: int) -> Inputs:
    """With the samples along the first axis. Many sets have them along the last."""
    if samples.dtype.kind not in "fiub" or not samples.size:
        raise InvalidRequest("The samples are no array of real numbers. Save them as one matrix, a sample to a row.")
    if samples.ndim < 2 or count not in (samples.shape[0], samples.shape[-1]):
        raise InvalidRequest(
            f"There are {count:,} labels, and the samples have the shape {samples.shape}. Save a row for each label."
        )
    return samples if len(samples) == count else np.moveaxis(samples, -1, 0)


def _shape(samples: Inputs, given: Inputs | None) -> tuple[int, ...]:
    """That of one picture, grey or colour."""
    own = samples.shape[1:]
    if len(own) > 1:
        if own[2:] not in ((), (1,), (3,)):
            raise InvalidRequest(
                f"Each sample has the shape {own}. Save pictures as (height, width), or with 3 colours."
            )
        return own[:2] if own[2:] == (1,) else own
    shape: tuple[int, ...] = (math.isqrt(own[0]),) * 2
    if given is not None and given.dtype.kind in "fiu" and np.isfinite(given).all():
        shape = tuple(map(int, given.ravel()))
    if len(shape) != 2 or min(shape) < 1 or math.prod(shape) != own[0]:
        raise InvalidRequest(
            f"Each sample has {own[0]:,} values, which is no picture of {' × '.join(map(str, shape[:4]))}. "
            f"Add the array '{SHAPE}' with its height and width, or import into a vector gallery."
        )
    return shape


def _grey_levels(pictures: Inputs) -> Inputs:
    """uint8. Any other range than 0 to 255, such as 0 to 1 or −1 to 1, is stretched to it, alike for the whole set."""
    low, high = min(float(pictures.min()), 0), float(pictures.max())
    if not math.isfinite(high - low):
        raise InvalidRequest("The pictures hold NaN or infinity. Remove those samples.")
    gain = 1 if low == 0 and 1 < high <= WHITE else WHITE / ((high - low) or 1)
    levels = np.empty(pictures.shape, np.uint8)
    for picture, target in zip(pictures, levels, strict=True):
        target[:] = np.rint((picture.astype(np.float64) - low) * gain)
    return levels
