"""Models' rows."""

from dataclasses import asdict

from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from app.errors import ModelNotFound
from app.storage.records import GalleryRow, ModelRow
from app.storage.tables import galleries, models

AUTOMATIC_KEPT = 3


def _usable(gallery: GalleryRow) -> ColumnElement[bool]:
    """A model that learned from a deleted sample is as good as gone, unless it serves until its successor is ready."""
    return (models.c.gallery_id == gallery.id) & (~models.c.tainted | (models.c.version == (gallery.model or 0)))


def get(connection: Connection, gallery: GalleryRow, version: int) -> ModelRow:
    row = connection.execute(select(models).where(_usable(gallery), models.c.version == version)).first()
    if row is None:
        raise ModelNotFound(
            f"This gallery has no model {version}. Deleting a sample also removes the models that learned from it."
        )
    return ModelRow(*row)


def active(connection: Connection, gallery: GalleryRow) -> ModelRow | None:
    return None if gallery.model is None else get(connection, gallery, gallery.model)


def all_active(connection: Connection) -> list[ModelRow]:
    serves = (galleries.c.id == models.c.gallery_id) & (galleries.c.model == models.c.version)
    return [ModelRow(*row) for row in connection.execute(select(models).join(galleries, serves))]


def page(connection: Connection, gallery: GalleryRow, after: int, limit: int) -> list[ModelRow]:
    query = select(models).where(_usable(gallery), models.c.version > after).order_by(models.c.version).limit(limit)
    return [ModelRow(*row) for row in connection.execute(query)]


def add(connection: Connection, model: ModelRow) -> None:
    connection.execute(insert(models), asdict(model))


def prune(connection: Connection, gallery: GalleryRow) -> None:
    """Drop all but the active one and the last few of the models that the service trained by itself."""
    automatic = (models.c.gallery_id == gallery.id) & models.c.automatic & (models.c.version != (gallery.model or 0))
    kept = select(models.c.version).where(automatic).order_by(models.c.version.desc()).limit(AUTOMATIC_KEPT)
    connection.execute(delete(models).where(automatic, models.c.version.not_in(kept)))


def _just(model: ModelRow) -> ColumnElement[bool]:
    return (models.c.gallery_id == model.gallery_id) & (models.c.version == model.version)


def set_damaged(connection: Connection, model: ModelRow, damaged: bool) -> None:
    connection.execute(update(models).where(_just(model)).values(damaged=damaged))


def remove(connection: Connection, model: ModelRow) -> bool:
    """False if it had gone already."""
    return bool(connection.execute(delete(models).where(_just(model))).rowcount)


def taint(connection: Connection, gallery_id: int, oldest_deleted: int) -> None:
    """Samples are numbered in the order of enrolment, so a model has seen every one up to its last."""
    which = (models.c.gallery_id == gallery_id) & (models.c.last_sample >= oldest_deleted)
    connection.execute(update(models).where(which).values(tainted=True))


def remove_tainted(connection: Connection, gallery: GalleryRow) -> None:
    connection.execute(delete(models).where(models.c.gallery_id == gallery.id, ~_usable(gallery)))
