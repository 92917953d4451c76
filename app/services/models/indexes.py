"""The serving indexes that one process holds, kept current and within a budget of memory."""

import logging
import threading
from collections import OrderedDict
from contextlib import suppress
from weakref import WeakValueDictionary

from app.errors import GalleryNotFound
from app.services.models.served_model import Changes, ModelDamaged, Serving, read_recognizer, untrained
from app.storage import galleries, models
from app.storage.records import GalleryRow, ModelRow
from app.storage.store import Store
from nearspan.errors import NearspanError, NotTrained
from nearspan.files.model_files import FORMAT
from nearspan.recipes.kinds import Modalities

POLL_SECONDS = 0.5
PRELOADED = 8
log = logging.getLogger("nearspan.indexes")


class Indexes:
    def __init__(self, store: Store, modalities: Modalities, budget_bytes: int) -> None:
        self._modalities = modalities
        self._store = store
        self._budget = budget_bytes
        self._held: OrderedDict[int, Serving] = OrderedDict()  # Least recently used first.
        self._builders: WeakValueDictionary[int, threading.Lock] = WeakValueDictionary()
        self._guard = threading.Lock()

    @property
    def nbytes(self) -> int:
        with self._guard:
            return sum(serving.nbytes for serving in self._held.values())

    def of(self, gallery: GalleryRow) -> Serving:
        """The gallery's index, at its given revision or a later one. Hold its `lock` to search it."""
        if gallery.model is None:
            raise untrained(gallery)
        return self.current(gallery) or self._refresh(gallery)

    def current(self, gallery: GalleryRow) -> Serving | None:
        """The gallery's index, if it is held and has nothing to catch up on."""
        with self._guard:
            serving = self._held.get(gallery.id)
            if serving is None or serving.gallery.revision < gallery.revision:
                return None
            self._held.move_to_end(gallery.id)
            return serving

    def holds_model_of(self, gallery: GalleryRow) -> bool:
        serving = self._held.get(gallery.id)
        return serving is not None and serving.model.version == gallery.model

    def catch_up(self, gallery: GalleryRow) -> None:
        """Apply a change now, if the index is held, so that the next probe need not. That probe reports any error."""
        serving = self._held.get(gallery.id)
        if serving and serving.gallery.revision < gallery.revision:
            with suppress(NearspanError):
                self._refresh(gallery)

    def follow(self, stopping: threading.Event) -> None:
        """Load the galleries trained last. Then poll, so that even an idle process forgets what is deleted."""
        with suppress(NearspanError):
            with self._store.database.read() as connection:
                recent = galleries.last_trained(connection, PRELOADED)
            for gallery in recent:
                if self.nbytes < self._budget / 2 and not stopping.is_set():
                    with suppress(NearspanError):
                        self._refresh(gallery)
        while not stopping.wait(POLL_SECONDS):
            try:
                self._poll()
            except NearspanError:
                pass  # Storage is down, which requests and /readyz report.
            except Exception:
                log.exception("an index could not follow its gallery")

    def _poll(self) -> None:
        with self._guard:
            held = list(self._held)
        if held:
            with self._store.database.read() as connection:
                present = galleries.by_ids(connection, held)
            for gallery_id in held:
                if gallery_id in present:
                    self.catch_up(present[gallery_id])
                else:
                    self._drop(gallery_id)

    def _refresh(self, wanted: GalleryRow) -> Serving:
        with self._guard:
            builder = self._builders.setdefault(wanted.id, threading.Lock())
        with builder:
            serving = self._held.get(wanted.id)
            if serving and serving.gallery.revision >= wanted.revision:
                return serving
            try:
                while (fresh := self._advance(wanted.id, serving)) is None:
                    pass
            except (GalleryNotFound, NotTrained):
                self._drop(wanted.id)
                raise
            self._hold(fresh)
            return fresh

    def _advance(self, gallery_id: int, serving: Serving | None) -> Serving | None:
        """Bring an index up to date, or build the active model's aside. None means: look again."""
        with self._store.reading(gallery_id) as (connection, gallery):
            model = models.active(connection, gallery)
            if model is None or model.format != FORMAT:
                raise untrained(gallery)
            # An erasure may have cut samples out of its file, and those go from the index as any deleted ones do.
            if serving and (serving.model.version, serving.model.created) == (model.version, model.created):
                changes = Changes.read(connection, gallery, serving.gallery.revision, serving.gallery.revision)
            else:
                serving, changes = None, Changes.read(connection, gallery, -1, model.revision)
        if serving is None:
            try:
                serving = Serving(gallery, model, read_recognizer(self._store, model, self._modalities[gallery.kind]))
            except ModelDamaged as error:
                if model.damaged or self._mark(model, error):
                    raise
                return None
            if model.damaged:  # Somebody has put the file back.
                self._mark(model, None)
        serving.advance(self._store, gallery, changes)
        serving.recognizer.index.warm()
        return serving

    def _mark(self, model: ModelRow, damage: ModelDamaged | None) -> bool:
        """Record whether a model is damaged. False if it has just been replaced, which is why its file has gone."""
        with self._store.changing(model.gallery_id) as (connection, gallery):
            active = models.active(connection, gallery)
            if active is None or active.file != model.file:
                return False
            models.set_damaged(connection, model, damage is not None)
        if damage:
            log.error("a model's file is damaged", exc_info=damage.__cause__, extra={"file": model.file})
        return True

    def _hold(self, serving: Serving) -> None:
        with self._guard:
            self._held[serving.gallery.id] = serving
            excess = sum(held.nbytes for held in self._held.values()) - self._budget
            for gallery_id in list(self._held):
                if excess > 0 and gallery_id != serving.gallery.id:
                    excess -= self._held.pop(gallery_id).nbytes

    def _drop(self, gallery_id: int) -> None:
        with self._guard:
            self._held.pop(gallery_id, None)
