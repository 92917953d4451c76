"""The member whom a visitor is likely to be. It is a question for a person, and never enrols anybody."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from app.services.models.indexes import Indexes
from app.storage import packs, subjects, visitors
from app.storage.blobs import BlobMissing
from app.storage.records import GalleryRow, PictureRow
from app.storage.store import Store
from nearspan.errors import NoNetworks, NotTrained
from nearspan.schemas.sightings import Suggestion

# The share of strangers who may get a suggestion. A missed member has failed the gallery's own rate already.
SUGGESTION_RATE = 0.2
REMEMBERED = 4096  # The console asks again every two seconds.


class _Likely(NamedTuple):
    subject_id: int
    score: float
    sample_id: int


class Suggestions:
    def __init__(self, store: Store, indexes: Indexes) -> None:
        self._store, self._indexes = store, indexes
        self._likely = lru_cache(REMEMBERED)(self._match)

    def of(self, gallery: GalleryRow, pictures: Sequence[PictureRow]) -> dict[int, Suggestion]:
        """For those of these pictures' visitors who have one. With no model to serve, nobody has."""
        try:
            if not (pictures and self._indexes.of(gallery)):
                return {}
        except (NotTrained, NoNetworks, BlobMissing):
            return {}
        files = defaultdict(list)
        for picture in pictures:
            files[picture.visitor_id].append(picture.file)
        state = replace(gallery, last_sighting=0)  # Which changes with every sighting, and changes no answer.
        with ThreadPoolExecutor(1 if self._store.folder else packs.FETCHES_AT_ONCE) as pool:
            matches = pool.map(lambda own: self._likely(state, tuple(own)), files.values())
            found = {visitor_id: one for visitor_id, one in zip(files, matches, strict=True) if one}
        with self._store.database.read() as connection:
            known = subjects.by_ids(connection, gallery.id, list({one.subject_id for one in found.values()}))
        return {
            visitor_id: Suggestion(subject.name, subject.display_name, one.score, gallery.sample_id(one.sample_id))
            for visitor_id, one in found.items()
            if (subject := known.get(one.subject_id))
        }

    def _match(self, gallery: GalleryRow, files: tuple[str, ...]) -> _Likely | None:
        """A visitor's pictures are taken together, as frames of one person."""
        serving, faces = self._indexes.of(gallery), []
        for file in files:
            with suppress(BlobMissing):  # It has just been replaced.
                if face := serving.recognizer.modality.analysed(visitors.read_face(self._store.blobs, file)):
                    faces.append(face)
        if not faces:
            return None
        with serving.lock:
            [answer] = serving.recognizer.identify(faces, 1, SUGGESTION_RATE, combine=True).answers
        if answer.subject is None:
            return None
        return _Likely(answer.matches[0].label, answer.matches[0].score, answer.matches[0].sample_id)
