"""The analyses that grouping visitors needs again and again, so that each is read from its file once."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from app.storage import ledger, packs, visitors
from app.storage.blobs import BlobMissing
from app.storage.records import Sample
from app.storage.store import Store
from nearspan.faces import Analysis

Place = tuple[str, int]  # A blob, and where a face starts in it. Blobs never change, so no entry goes stale.


class AnalysisCache:
    """It is in this process's memory alone. A face whose file is damaged has no analysis."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._known: dict[Place, Analysis | None] = {}

    def of_pictures(self, files: Iterable[str]) -> dict[str, Analysis]:
        found = self._fetch({(file, 0): partial(self._of_picture, file) for file in files})
        return {file: analysis for (file, _), analysis in found.items()}

    def of_samples(self, rows: Sequence[Sample]) -> list[Analysis]:
        return list(self._fetch({(row.pack, row.start): partial(self._of_sample, row) for row in rows}).values())

    def add_picture(self, file: str, analysis: Analysis) -> None:
        self._known[file, 0] = analysis

    def forget_erased(self) -> None:
        if not (places := list(self._known)):
            return
        with self._store.database.read() as connection:
            owners = {ledger.gallery_of(blob) for blob, _ in places}
            named = {blob for gallery_id in owners for blob in ledger.named_blobs(connection, gallery_id)}
        for place in places:
            if place[0] not in named:
                del self._known[place]

    def _fetch(self, readers: Mapping[Place, Callable[[], Analysis | None]]) -> dict[Place, Analysis]:
        known = self._known.copy()  # Another thread may be forgetting.
        with ThreadPoolExecutor(packs.FETCHES_AT_ONCE) as pool:
            reading = {place: pool.submit(reader) for place, reader in readers.items() if place not in known}
        for place, future in reading.items():
            with suppress(BlobMissing):
                known[place] = self._known[place] = future.result()
        return {place: analysis for place in readers if (analysis := known.get(place))}

    def _of_picture(self, file: str) -> Analysis | None:
        return visitors.read_face(self._store.blobs, file).analysis

    def _of_sample(self, row: Sample) -> Analysis | None:
        return next((stored.analysis for stored in packs.read(self._store, ledger.gallery_of(row.pack), [row])), None)
