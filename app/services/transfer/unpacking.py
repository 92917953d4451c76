"""An archive's files as samples: from folders of subjects, or from an export."""

from collections.abc import Sequence
from dataclasses import dataclass

from app.services.galleries.intake import DIGEST_BYTES, Arrival, digest
from app.services.galleries.uploads import clean_filename
from app.services.transfer.manifest import FORMAT, MANIFEST, ExportedSample, Manifest
from app.storage.packs import Values
from nearspan.domain import MIB, Kind, Limits, SubjectFrom, subject_name
from nearspan.errors import InvalidRequest, NearspanError
from nearspan.files.archives import Archive, Entry
from nearspan.files.layouts import plan
from nearspan.files.npy import read_vectors
from nearspan.modalities import Modality
from nearspan.regions import as_vector

LARGEST_MANIFEST = 256 * MIB
LARGEST_NPY = 256 * MIB


@dataclass(frozen=True, slots=True)
class Item:
    """A file to enrol, with its subject or the samples that an export lists for it."""

    entry: Entry
    owner: str | Sequence[ExportedSample]


@dataclass(frozen=True)
class Contents:
    items: list[Item]
    skipped: int
    failed: list[tuple[str, NearspanError]]
    shape: tuple[int, ...] = ()


def survey(archive: Archive, kind: Kind, subject_from: SubjectFrom | None) -> Contents:
    for entry in archive.entries:
        # An export that was unpacked and zipped again has a folder around it.
        if entry.path.rpartition("/")[2] == MANIFEST and entry.size <= LARGEST_MANIFEST:
            data = archive.read(entry, LARGEST_MANIFEST)
            if FORMAT.encode() in data[:256]:
                return _exported(archive, entry.path.removesuffix(MANIFEST), _manifest(data, kind))
    found = plan(archive.entries, kind, subject_from)
    return Contents([Item(entry, subject) for entry, subject in found.items], found.skipped, found.failed)


def _manifest(data: bytes, kind: Kind) -> Manifest:
    from pydantic import TypeAdapter, ValidationError

    try:
        manifest = TypeAdapter(Manifest).validate_json(data)
    except ValidationError:
        raise InvalidRequest(f"The export's {MANIFEST} is damaged, or from a newer nearspan. Export again.") from None
    if manifest.kind != kind:
        raise InvalidRequest(f"This is an export of a {manifest.kind} gallery. Import it into one of that kind.")
    if len(manifest.shape) not in (0, 1 if kind == "vector" else 2) or not all(0 < n < 2**31 for n in manifest.shape):
        raise InvalidRequest(f"The shape in the export's {MANIFEST} is damaged. Export again.")
    return manifest


def _exported(archive: Archive, folder: str, manifest: Manifest) -> Contents:
    listed = {folder + file.path: file.samples for file in manifest.files}
    items = [Item(entry, listed.pop(entry.path)) for entry in archive.entries if entry.path in listed]
    lost = InvalidRequest("The manifest lists this file, and the archive lacks it. Export again.")
    return Contents(items, len(archive.entries) - len(items) - 1, [(path, lost) for path in listed], manifest.shape)


def read(archive: Archive, item: Item, kind: Kind, limits: Limits) -> bytes:
    return archive.read(item.entry, LARGEST_NPY if kind == "vector" else limits.picture_bytes)


def arrivals(item: Item, data: bytes, modality: Modality) -> list[Arrival]:
    """A file's samples: all of them, or an error."""
    found: list[Values]
    if not modality.takes_pictures:
        found = [as_vector(row) for row in read_vectors(data, modality.limits)]
    elif isinstance(item.owner, str):
        found = [modality.sample(data).values]
    else:
        found = [modality.exported(data).values]
    if isinstance(item.owner, str):
        filename, upload = clean_filename(item.entry.path), digest(data) if modality.takes_pictures else None
        return [Arrival.of(item.owner, filename, values, upload) for values in found]
    if len(found) != len(item.owner):
        raise InvalidRequest("The file does not hold the samples that the manifest lists. Export again.")
    return [
        Arrival.of(
            subject_name(listed.subject), listed.filename and clean_filename(listed.filename), values, _digest(listed)
        )
        for listed, values in zip(item.owner, found, strict=True)
    ]


def _digest(listed: ExportedSample) -> bytes:
    try:
        return bytes.fromhex(listed.digest)[:DIGEST_BYTES]
    except ValueError:
        raise InvalidRequest("The manifest's digest for this file is damaged. Export again.") from None
