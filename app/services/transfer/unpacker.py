"""An archive's files as samples that are ready to be stored."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np

from app.services.galleries.intake import DIGEST_BYTES, Arrival, digest
from app.services.galleries.review import COMPARED_SAMPLES, Held
from app.services.galleries.uploads import clean_filename
from app.services.transfer.contents import Item
from app.services.transfer.manifest import ExportedFace, ExportedFile, ExportedSample
from nearspan.comparison.consistency import Choice, choose
from nearspan.core.cpu import usable_cores
from nearspan.core.domain import MIB, Box, subject_name
from nearspan.errors import InvalidRequest, NearspanError
from nearspan.faces import Analysis
from nearspan.files.archives import Archive
from nearspan.files.npy import read_vectors
from nearspan.recipes.kinds import Candidates, Modality
from nearspan.samples.regions import LARGEST_PEAK, LARGEST_SIDE, SMALLEST_PEAK, Region, as_vector

LARGEST_NPY = 256 * MIB
FILES_COMPARED = 32  # Of one subject, with each other.
MOST_THREADS = 8  # More would only queue for the interpreter.
MOST_AHEAD, BYTES_AHEAD = 32, 16 * MIB  # Small files, to keep the threads busy while a batch is stored.
LAST_TIME = 2.0**33


class Unpacked(NamedTuple):
    """One file: all of its samples or an error, and for a picture how its region was chosen."""

    item: Item
    arrivals: Sequence[Arrival] = ()
    choice: Choice | None = None
    error: NearspanError | None = None


class _Decoded(NamedTuple):
    item: Item
    upload_digest: bytes
    found: Candidates | NearspanError


@dataclass(frozen=True)
class Unpacker:
    archive: Archive
    modality: Modality
    held: Callable[[str], Held | None]  # What a subject has in the gallery already.
    find_odd_ones: bool
    box: Box | None = None  # The part of each picture to use.

    def unpack(self, items: Sequence[Item]) -> Iterator[Unpacked]:
        """One for each item, in order."""
        if not self.modality.takes_pictures:
            yield from map(self._vectors, items)
            return
        self.archive.expect([item.entry for item in items])
        held = lru_cache(2 * MOST_AHEAD)(self.held)
        for owner, files in groupby(self._decoded(items, held), lambda file: file.item.owner):
            if isinstance(owner, str):
                yield from self._of_subject(owner, files, held(owner))
            else:
                yield from (_exported_picture(file, owner) for file in files)

    def _decoded(self, items: Iterable[Item], held: Callable[[str], Held | None]) -> Iterator[_Decoded]:
        """Photos are searched on every core, a few files ahead. Crops take less time than handing them over would."""
        threads = min(usable_cores(), MOST_THREADS) if self.modality.searches_photos else 1
        if threads == 1:
            yield from (self._read(item, held)() for item in items)
            return
        with ThreadPoolExecutor(threads, "unpacking") as pool:
            ahead: deque[tuple[int, Future[_Decoded]]] = deque()
            for item in items:
                ahead.append((item.entry.size, pool.submit(self._read(item, held))))
                is_full = len(ahead) > MOST_AHEAD or sum(size for size, _ in ahead) > BYTES_AHEAD
                if is_full and len(ahead) > 3 * threads:
                    yield ahead.popleft()[1].result()
            yield from (decoded.result() for _, decoded in ahead)

    def _read(self, item: Item, held: Callable[[str], Held | None]) -> Callable[[], _Decoded]:
        """Read a file now, and return the rest of the work on it, which any thread may do."""
        try:
            data = self.archive.read(item.entry, self.modality.limits.picture_bytes)
        except NearspanError as error:
            return partial(_Decoded, item, b"", error.with_traceback(None))
        upload = digest(data, self.box)
        has = held(item.owner) if isinstance(item.owner, str) and self.modality.searches_photos else None
        if has and (kept := has.region_of(upload)):
            return partial(_Decoded, item, upload, Candidates([kept]))

        def decode() -> _Decoded:
            found = self._candidates(item, data)
            if has and isinstance(found, Candidates):
                return _Decoded(item, *has.as_chosen(data, upload, found))
            return _Decoded(item, upload, found)

        return decode

    def _candidates(self, item: Item, data: bytes) -> Candidates | NearspanError:
        try:
            if isinstance(item.owner, str):
                return self.modality.candidates(data, self.box)
            return Candidates([self.modality.exported(data, _analysis(item.owner.face))])
        except NearspanError as error:
            return error.with_traceback(None)

    def _of_subject(self, subject: str, files: Iterator[_Decoded], held: Held | None) -> Iterator[Unpacked]:
        """Each run of their files is compared with what the gallery holds, and with the last ones before it."""
        earlier: list[Region] = []
        while some := list(islice(files, FILES_COMPARED)):
            unpacked = list(self._chosen(subject, some, held, earlier))
            earlier = [file.choice.region for file in unpacked if file.choice][-COMPARED_SAMPLES:]
            yield from unpacked

    def _chosen(
        self, subject: str, files: Sequence[_Decoded], held: Held | None, earlier: list[Region]
    ) -> Iterator[Unpacked]:
        def others() -> list[Region]:
            return earlier + (held.others({file.upload_digest for file in files}) if held else [])

        uploads = [file.found for file in files if isinstance(file.found, Candidates)]
        choices = iter(choose(self.modality, uploads, others, self.find_odd_ones, unattended=True))
        for item, upload, found in files:
            choice = next(choices) if isinstance(found, Candidates) else found
            if isinstance(choice, NearspanError):
                yield Unpacked(item, error=choice)
            else:
                yield Unpacked(
                    item, [Arrival.of(subject, clean_filename(item.entry.path), choice.region, upload)], choice
                )

    def _vectors(self, item: Item) -> Unpacked:
        try:
            rows = read_vectors(self.archive.read(item.entry, LARGEST_NPY), self.modality.limits)
            for place, peak in enumerate(np.abs(rows).max(1).tolist()):
                if not SMALLEST_PEAK <= peak <= LARGEST_PEAK:
                    as_vector(rows[place])  # It says what is wrong.
            if isinstance(item.owner, ExportedFile):
                return Unpacked(item, _as_listed(item.owner, list(map(Region, rows))))
        except NearspanError as error:
            return Unpacked(item, error=error.with_traceback(None))
        return Unpacked(item, Arrival.of_rows(item.owner, clean_filename(item.entry.path), rows))


def _analysis(face: ExportedFace | None) -> Analysis | None:
    """None where the manifest's landmarks are none that a finder could have seen. The face is then found again."""
    if face is None or len(face.landmarks) != 5 or not face.finder.isalnum() or len(face.finder) > 64:
        return None
    points = np.array(face.landmarks)
    plausible = ((points >= 0) & (points <= LARGEST_SIDE)).all() and math.dist(points[0], points[1]) >= 1
    return Analysis(face.finder, points.astype(np.float32)) if plausible else None


def _exported_picture(file: _Decoded, listed: ExportedFile) -> Unpacked:
    if isinstance(file.found, NearspanError):
        return Unpacked(file.item, error=file.found)
    try:
        return Unpacked(file.item, _as_listed(listed, file.found.regions))
    except NearspanError as error:
        return Unpacked(file.item, error=error.with_traceback(None))


def _as_listed(listed: ExportedFile, regions: Sequence[Region]) -> list[Arrival]:
    if len(regions) != len(listed.samples):
        raise InvalidRequest("The file does not hold the samples that the manifest lists. Export again.")
    return [_listed_arrival(sample, region) for sample, region in zip(listed.samples, regions, strict=True)]


def _listed_arrival(sample: ExportedSample, region: Region) -> Arrival:
    try:
        upload = bytes.fromhex(sample.digest)[:DIGEST_BYTES]
    except ValueError:
        raise InvalidRequest("The manifest's digest for this file is damaged. Export again.") from None
    created = sample.created if sample.created and 0 < sample.created < LAST_TIME else None
    filename = sample.filename and clean_filename(sample.filename)
    return Arrival.of(subject_name(sample.subject), filename, region, upload, created)
