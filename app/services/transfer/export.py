"""A gallery as a zip of its regions or vectors and a manifest, streamed."""

import io
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import chain, count, islice

import numpy as np
import orjson

from app.services.galleries.intake import digest
from app.services.transfer.manifest import (
    FORMAT,
    MANIFEST,
    VERSION,
    ExportedFace,
    ExportedFile,
    ExportedSample,
    ExportedSubject,
    Manifest,
)
from app.storage import audit, damage, packs, samples, subjects
from app.storage.records import GalleryRow, Key, Sample, Subject
from app.storage.store import Store
from nearspan.core.domain import MIB
from nearspan.faces import Analysis
from nearspan.files.png import encode_png

VECTOR_FILE_BYTES = 4 * MIB
CHUNK_BYTES = MIB


class Outlet(io.RawIOBase):
    """Where the zip is written. It cannot seek, which makes zipfile stream."""

    def __init__(self) -> None:
        self.waiting = bytearray()

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self.waiting += data
        return len(data)

    def drain(self) -> bytes:
        data, self.waiting = bytes(self.waiting), bytearray()
        return data


@dataclass(frozen=True)
class Exporting:
    store: Store

    def export(self, key: Key, seen: GalleryRow) -> Iterator[bytes]:
        """Whatever can fail at the start does so before the first byte is sent."""
        with self.store.changing(seen.id, urgent=True) as (connection, gallery):
            audit.record(connection, key, "export", gallery.id, samples=gallery.samples)
        with self.store.reading(seen.id) as (connection, gallery):
            everyone = subjects.everyone(connection, gallery.id)
            rows = samples.between(connection, gallery.id, 0, gallery.last_sample)
            damage.require_whole(self.store.blobs, connection, gallery.id, rows)
        chunks = self._zipped(gallery, everyone, _told_apart(rows))
        return chain([next(chunks)], chunks)

    def _zipped(self, gallery: GalleryRow, everyone: list[Subject], rows: list[Sample]) -> Iterator[bytes]:
        names = {subject.id: subject.name for subject in everyone}
        outlet, files = Outlet(), []
        with zipfile.ZipFile(outlet, "w") as archive:
            for path, data, held, seen in self._files(gallery, rows):
                archive.writestr(path, data)
                listed = [
                    ExportedSample(names[row.subject_id], row.filename, row.upload_digest.hex(), row.created)
                    for row in held
                ]
                face = ExportedFace(seen.finder, seen.landmarks.tolist()) if seen else None
                files.append(ExportedFile(path, listed, face))
                if len(outlet.waiting) >= CHUNK_BYTES:
                    yield outlet.drain()
            described = list(map(_exported, everyone))
            manifest = Manifest(FORMAT, VERSION, gallery.kind, gallery.shape, files, described, gallery.choices)
            archive.writestr(MANIFEST, orjson.dumps(manifest))
        yield outlet.drain()

    def _files(
        self, gallery: GalleryRow, rows: list[Sample]
    ) -> Iterator[tuple[str, bytes, list[Sample], Analysis | None]]:
        stored = packs.read(self.store, gallery.id, rows)
        if gallery.kind != "vector":
            for row, pixels, analysis in stored:
                yield f"regions/{row.subject_id:06d}/{row.id:07d}.png", encode_png(pixels), [row], analysis
            return
        per_file = max(1, VECTOR_FILE_BYTES // (packs.VECTOR_TYPE.itemsize * (gallery.width or 1)))
        for number in count(1):
            if not (batch := list(islice(stored, per_file))):
                return
            file = io.BytesIO()
            np.save(file, np.stack([one.values for one in batch]), allow_pickle=False)
            yield f"vectors/{number:05d}.npy", file.getvalue(), [one.sample for one in batch], None


def _exported(subject: Subject) -> ExportedSubject:
    expires = date.fromisoformat(subject.expires) if subject.expires else None
    return ExportedSubject(subject.name, subject.metadata or {}, subject.display_name, expires, subject.retired)


def _told_apart(rows: list[Sample]) -> list[Sample]:
    """A merge can leave a subject with one upload twice, and an import would take the second for a retry."""
    seen: set[tuple[int, bytes]] = set()
    for place, row in enumerate(rows):
        while (row.subject_id, row.upload_digest) in seen:
            rows[place] = row = row._replace(upload_digest=digest(row.upload_digest))
        seen.add((row.subject_id, row.upload_digest))
    return rows
