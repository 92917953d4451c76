"""The public sets as the files that a user would upload, and the ways in which they are split."""

import io
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from benchmarks.papers_data import yale_subsets
from nearspan.core.domain import Kind

FIRST_VISIT = 6
FIRST_HALF = 5


class Sample(NamedTuple):
    """`data` is a picture's file, or a vector's float32 values."""

    subject: str
    name: str
    data: bytes

    def picture(self) -> Image.Image:
        return Image.open(io.BytesIO(self.data))

    def vector(self) -> NDArray[np.float32]:
        return np.frombuffer(self.data, np.float32)

    def showing(self, picture: Image.Image, suffix: str = ".png") -> "Sample":
        return Sample(self.subject, str(Path(self.name).with_suffix(suffix)), encode(picture, suffix))


@dataclass(frozen=True)
class Split:
    title: str
    kind: Kind
    enrolled: list[Sample]
    probes: list[Sample]

    @property
    def everything(self) -> list[Sample]:
        return self.enrolled + self.probes

    def only(self, subjects: Collection[str]) -> Self:
        return replace(self, enrolled=of(self.enrolled, subjects), probes=of(self.probes, subjects))


def encode(picture: Image.Image, suffix: str) -> bytes:
    file = io.BytesIO()
    picture.save(file, {".png": "PNG", ".jpg": "JPEG"}[suffix], quality=90, compress_level=1)
    return file.getvalue()


def read(folder: Path, pattern: str = "*/*") -> list[Sample]:
    paths = sorted(folder.glob(pattern))
    if not paths:
        raise SystemExit(f"{folder} holds no {pattern}. It needs one folder of pictures for each subject.")
    return [Sample(path.parent.name, path.name, path.read_bytes()) for path in paths]


def by_subject(samples: Iterable[Sample]) -> dict[str, list[Sample]]:
    groups = defaultdict(list)
    for sample in samples:
        groups[sample.subject].append(sample)
    return dict(groups)


def of(samples: Iterable[Sample], subjects: Collection[str]) -> list[Sample]:
    wanted = set(subjects)
    return [sample for sample in samples if sample.subject in wanted]


def first(samples: Iterable[Sample], count: int) -> list[Sample]:
    """Each subject's first samples."""
    return [sample for group in by_subject(samples).values() for sample in group[:count]]


def shuffled(samples: Sequence[Sample], seed: int = 0) -> list[Sample]:
    return [samples[place] for place in np.random.default_rng(seed).permutation(len(samples))]


def split(title: str, kind: Kind, samples: Iterable[Sample], count: int) -> Split:
    """Enrol each subject's first `count` samples, and probe with the rest."""
    groups = by_subject(samples).values()
    return Split(
        title, kind, [s for group in groups for s in group[:count]], [s for group in groups for s in group[count:]]
    )


def archive(kind: Kind, samples: Iterable[Sample]) -> bytes:
    """A zip with one folder for each subject."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as packed:
        for subject, group in by_subject(samples).items():
            if kind == "vector":
                with packed.open(f"{subject}/vectors.npy", "w") as entry:
                    np.save(entry, np.stack([sample.vector() for sample in group]))
            else:
                for sample in group:
                    packed.writestr(f"{subject}/{sample.name}", sample.data)
    return file.getvalue()


@dataclass(frozen=True)
class Sets:
    """The sets in a data folder, each with its usual split."""

    folder: Path

    def knuckles(self) -> Split:
        return split("Knuckles", "knuckle", read(self.folder / "knuckles"), FIRST_VISIT)

    def index_knuckles(self) -> Split:
        return split("Right index knuckles", "knuckle", read(self.folder / "knuckles", "*index/*"), FIRST_VISIT)

    def orl(self) -> Split:
        return split("ORL", "face_crop", read(self.folder / "orl"), FIRST_HALF)

    def photos(self) -> Split:
        return split("News photos", "face", read(self.folder / "photos"), FIRST_HALF)

    def sketches(self) -> Split:
        return split("Sketches", "face_crop", read(self.folder / "sketches"), 1)

    def yale(self, count: int = 7, seed: int = 0) -> Split:
        """`count` random pictures of each person."""
        return split("Yale B", "face_crop", shuffled(read(self.folder / "yaleb"), seed), count)

    def yale_lit(self, *probed: int) -> Split:
        """Subset 1, which is lit from the front, and the given subsets as probes."""
        samples = read(self.folder / "yaleb")
        placed = list(zip(samples, yale_subsets([sample.name for sample in samples]), strict=True))
        return Split("Yale B", "face_crop", [s for s, n in placed if n == 1], [s for s, n in placed if n in probed])

    def usps(self, count: int, seed: int = 0) -> Split:
        with np.load(self.folder / "usps.npz") as arrays:
            rows = zip(arrays["labels"], arrays["vectors"].astype(np.float32), strict=True)
        samples = [Sample(str(label), "", vector.tobytes()) for label, vector in rows]
        return split("USPS", "vector", shuffled(samples, seed), count)

    def landscape(self) -> Image.Image:
        with Image.open(self.folder / "formats" / "exif" / "Landscape_1.jpg") as picture:
            return picture.convert("RGB")
