"""A gallery's models: listing them, going back to one, and deleting one."""

from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Connection

from app.services.models.served_model import read_recognizer
from app.services.models.trainer import Trainer, outcome
from app.storage import audit, galleries, models, subjects
from app.storage.records import GalleryRow, Job, Key, ModelRow
from app.storage.store import Store
from nearspan.files.model_files import FORMAT
from nearspan.schemas.fields import parse
from nearspan.schemas.models import Model

SUBJECT_FIELDS = ("subject", "confused_with", "looks_like")


def with_names(connection: Connection, gallery: GalleryRow, shown: dict[str, Any]) -> dict[str, Any]:
    """Put names and sample ids into a model's `quality`, which stores numbers so that renaming and erasing reach it."""
    quality = shown.get("quality", {})
    lists = {name: quality.get(name, []) for name in ("confusions", "suspects")}
    ids = {row[field] for rows in lists.values() for row in rows for field in SUBJECT_FIELDS if field in row}
    known = subjects.by_ids(connection, gallery.id, list(ids))

    def named(row: dict[str, Any]) -> dict[str, Any]:
        sample = {"sample": gallery.sample_id(row["sample"])} if "sample" in row else {}
        return row | {field: known[row[field]].name for field in SUBJECT_FIELDS if field in row} | sample

    for name, rows in lists.items():
        lists[name] = [named(row) for row in rows if all(row[f] in known for f in SUBJECT_FIELDS if f in row)]
    return {**shown, "quality": {**quality, **lists}}


def _show(connection: Connection, gallery: GalleryRow, model: ModelRow) -> Model:
    return parse(Model, with_names(connection, gallery, outcome(model, gallery)))


@dataclass(frozen=True)
class Versions:
    store: Store
    training: Trainer

    def page(self, seen: GalleryRow, after: int, limit: int) -> list[Model]:
        with self.store.reading(seen.id) as (connection, gallery):
            return [_show(connection, gallery, model) for model in models.page(connection, gallery, after, limit)]

    def get(self, seen: GalleryRow, version: int) -> Model:
        with self.store.reading(seen.id) as (connection, gallery):
            return _show(connection, gallery, models.get(connection, gallery, version))

    def activate(self, key: Key, seen: GalleryRow, version: int) -> Model:
        with self.store.reading(seen.id) as (connection, gallery):
            model = models.get(connection, gallery, version)
        self.training.gives_up_networks(key, gallery)
        if model.format == FORMAT:  # A damaged file must not replace a model that works.
            read_recognizer(self.store, model, self.training.modalities[gallery.kind])
        with self.store.changing(seen.id) as (connection, gallery):
            model = models.get(connection, gallery, version)
            models.set_damaged(connection, model, False)
            older = bool(models.page(connection, gallery, version, 1))
            gallery = galleries.activate(connection, gallery, model, pinned=older)
            self.training.retrain_if_due(connection, gallery)
            audit.record(connection, key, "activate_model", gallery.id, version=version)
            return _show(connection, gallery, replace(model, damaged=False))

    def delete(self, key: Key, seen: GalleryRow, version: int) -> None:
        """Deleting the active model leaves the gallery untrained, and with the choices that it will train by."""
        with self.store.changing(seen.id, urgent=True) as (connection, gallery):
            models.remove(connection, models.get(connection, gallery, version))
            if gallery.model == version:
                galleries.change(connection, gallery, model=None, pinned=False)
            audit.record(connection, key, "delete_model", gallery.id, version=version)
        self.store.sweep(seen.id)


def present_trained(connection: Connection, job: Job) -> dict[str, Any]:
    return with_names(connection, galleries.live(galleries.by_id(connection, job.gallery_id)), job.result or {})
