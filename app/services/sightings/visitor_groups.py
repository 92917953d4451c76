"""Giving each unknown face to a visitor, and keeping a few pictures of each."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import methodcaller

import numpy as np
from sqlalchemy import Connection

from app.storage import sightings, visitors
from app.storage.analysis_cache import AnalysisCache
from app.storage.records import GalleryRow, InboxEntry, PictureRow
from app.storage.store import Store, new_key
from nearspan.comparison.groups import Groups
from nearspan.faces import Analysis, FaceFinder, Networks

MOST_VISITORS = 1000  # In a gallery. Beyond it, whoever has the oldest last picture is forgotten.
MOST_PICTURES = 5  # Of a visitor.
REFRESH_SECONDS = 3600  # A visitor who has all their pictures gets a new one, for the oldest, this often at most.
REPEAT_COSINE = 0.95  # A face this like a kept one, as the next frame of a video is, is not worth keeping.


def forget_pictures(
    connection: Connection, gallery_id: int, kept: Sequence[PictureRow], gone: Sequence[PictureRow]
) -> None:
    """A visitor goes with their last picture, and their sightings become plain unknown ones."""
    visitors.remove(connection, gallery_id, gone)
    for visitor_id in {picture.visitor_id for picture in gone} - {picture.visitor_id for picture in kept}:
        sightings.hand_over(connection, gallery_id, "visitor_id", visitor_id)


@dataclass(frozen=True)
class VisitorGroups:
    store: Store
    finder: FaceFinder
    analyses: AnalysisCache

    def place(
        self, connection: Connection, gallery: GalleryRow, entries: Sequence[InboxEntry], numbers: Iterator[int]
    ) -> list[int | None]:
        """The visitor of each entry that has a face from the networks in use. The gallery is locked."""
        if self.finder.networks is None:
            return [None] * len(entries)
        crowd = _Crowd(self.store, self.analyses, connection, gallery.id, self.finder.networks, numbers)
        placed: list[int | None] = []
        for entry in entries:
            analysis = visitors.unpack_face(entry.face).analysis if entry.face else None
            if entry.face and analysis and analysis.finder == self.finder.name and analysis.embedding is not None:
                placed.append(crowd.admit(entry.face, analysis, min(entry.last_seen, time.time())))
            else:
                placed.append(None)
        return [crowd.present_id(visitor_id) for visitor_id in placed]


class _Crowd:
    """A locked gallery's visitors, changed in memory and in the catalogue alike."""

    def __init__(
        self,
        store: Store,
        cache: AnalysisCache,
        connection: Connection,
        gallery_id: int,
        networks: Networks,
        numbers: Iterator[int],
    ) -> None:
        self._store, self._connection, self._gallery_id = store, connection, gallery_id
        self._cache, self._finder, self._numbers = cache, networks.fingerprint, numbers
        self._pictures: dict[int, list[PictureRow]] = defaultdict(list)
        self._joined: dict[int, int] = {}
        self.groups = Groups(networks)
        for picture in visitors.pictures(connection, gallery_id):
            self._pictures[picture.visitor_id].append(picture)
        self._analyses = cache.of_pictures(picture.file for own in self._pictures.values() for picture in own)
        for visitor_id in self._pictures:
            self.groups.set(visitor_id, self._faces_of(visitor_id))

    def admit(self, face: bytes, analysis: Analysis, taken: float) -> int:
        visitor_id = self.groups.nearest(analysis)
        if visitor_id is None:
            self._make_room()
            visitor_id = next(self._numbers)
        elif not self._is_wanted(visitor_id, analysis, taken):
            return visitor_id
        file = new_key(self._gallery_id, "face")
        picture = PictureRow(next(self._numbers), visitor_id, file, taken)
        self._analyses[file] = analysis
        self._cache.add_picture(file, analysis)
        self._store.put(self._connection, file, methodcaller("write", face))
        visitors.add(self._connection, self._gallery_id, picture)
        self._keep(visitor_id, [*self._pictures[visitor_id], picture])
        while (twin := self.groups.twin(visitor_id)) is not None:
            visitor_id = self._join(min(visitor_id, twin), max(visitor_id, twin))
        return visitor_id

    def present_id(self, visitor_id: int | None) -> int | None:
        """What has become of a visitor since they were admitted."""
        while visitor_id in self._joined:
            visitor_id = self._joined[visitor_id]
        return visitor_id if visitor_id in self._pictures else None

    def _is_wanted(self, visitor_id: int, face: Analysis, taken: float) -> bool:
        own = self._pictures[visitor_id]
        if taken - max(picture.taken for picture in own) >= REFRESH_SECONDS:
            return True
        cosines = np.array([kept.embedding for kept in self._faces_of(visitor_id)]) @ np.array(face.embedding)
        return len(own) < MOST_PICTURES and bool(cosines.max() < REPEAT_COSINE)

    def _join(self, older: int, newer: int) -> int:
        visitors.hand_over(self._connection, self._gallery_id, newer, older)
        sightings.hand_over(self._connection, self._gallery_id, "visitor_id", newer, visitor=older)
        moved = [picture._replace(visitor_id=older) for picture in self._pictures.pop(newer)]
        self.groups.set(newer, [])
        self._keep(older, sorted([*self._pictures[older], *moved]))
        self._joined[newer] = older
        return older

    def _keep(self, visitor_id: int, pictures: list[PictureRow]) -> None:
        visitors.remove(self._connection, self._gallery_id, pictures[:-MOST_PICTURES])
        self._pictures[visitor_id] = pictures[-MOST_PICTURES:]
        self.groups.set(visitor_id, self._faces_of(visitor_id))

    def _make_room(self) -> None:
        if len(self._pictures) >= MOST_VISITORS:
            oldest = min(self._pictures, key=lambda visitor_id: self._pictures[visitor_id][-1].id)
            forget_pictures(self._connection, self._gallery_id, [], self._pictures.pop(oldest))
            self.groups.set(oldest, [])

    def _faces_of(self, visitor_id: int) -> list[Analysis]:
        found = (self._analyses.get(picture.file) for picture in self._pictures[visitor_id])
        return [one for one in found if one and one.finder == self._finder and one.embedding is not None]
