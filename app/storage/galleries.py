"""Galleries' rows."""

import json
import secrets
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from sqlalchemy import Connection, Table, delete, insert, select, update
from sqlalchemy.exc import IntegrityError

from app.errors import GalleryExists, GalleryNotFound
from app.storage import tables
from app.storage.database import execute_for
from app.storage.records import GalleryRow, ModelRow
from app.storage.tables import galleries
from nearspan.core.domain import Kind
from nearspan.core.recipe import Choices

ID_BITS = 48


def create(connection: Connection, name: str, kind: Kind) -> GalleryRow:
    # The id is random, so that a gallery made again under the same name shares no index, file or sample id.
    gallery = GalleryRow(secrets.randbits(ID_BITS), name, kind)
    try:
        connection.execute(insert(galleries), asdict(gallery))
    except IntegrityError:
        raise GalleryExists(f"There is a gallery named '{name}' already. Use it, or choose another name.") from None
    return gallery


def by_id(connection: Connection, gallery_id: int, *, lock: bool = False) -> GalleryRow | None:
    query = select(galleries).where(galleries.c.id == gallery_id)
    row = connection.execute(query.with_for_update() if lock else query).first()
    return GalleryRow(*row) if row else None


def by_ids(connection: Connection, ids: Sequence[int]) -> dict[int, GalleryRow]:
    return {row.id: GalleryRow(*row) for row in execute_for(connection, select(galleries), galleries.c.id, ids)}


def by_name(connection: Connection, name: str) -> GalleryRow:
    row = connection.execute(select(galleries).where(galleries.c.name == name)).first()
    if row is None:
        raise missing(name)
    return GalleryRow(*row)


def missing(name: str) -> GalleryNotFound:
    return GalleryNotFound(f"There is no gallery named {name!r}. Check the name, or make that gallery first.")


def live(gallery: GalleryRow | None) -> GalleryRow:
    if gallery is None or gallery.name is None:
        raise GalleryNotFound("The gallery has been deleted.")
    return gallery


def page(connection: Connection, only: list[str] | None, after: str, limit: int) -> list[GalleryRow]:
    query = select(galleries).where(galleries.c.name > after).order_by(galleries.c.name).limit(limit)
    if only is not None:
        query = query.where(galleries.c.name.in_(only))
    return [GalleryRow(*row) for row in connection.execute(query)]


def last_trained(connection: Connection, limit: int) -> list[GalleryRow]:
    active = (tables.models.c.gallery_id == galleries.c.id) & (tables.models.c.version == galleries.c.model)
    query = select(galleries).join(tables.models, active).order_by(tables.models.c.created.desc()).limit(limit)
    return [GalleryRow(*row) for row in connection.execute(query)]


def change(connection: Connection, gallery: GalleryRow, **values: Any) -> GalleryRow:
    """Set fields of a locked gallery, and raise its revision so that every index notices."""
    values["revision"] = gallery.revision + 1
    connection.execute(update(galleries).where(galleries.c.id == gallery.id), values)
    return replace(gallery, **values)


def activate(connection: Connection, gallery: GalleryRow, model: ModelRow, pinned: bool = False) -> GalleryRow:
    """Serve a model. The gallery takes over its choices and its need of networks, and keeps them when it goes."""
    kept = {"choices_json": json.dumps(model.choices), "networks": model.recipe.get("networks")}
    return change(connection, gallery, model=model.version, pinned=pinned, **kept)


def adopt_choices(connection: Connection, gallery: GalleryRow, choices: Choices) -> None:
    """Take an export's choices, unless the gallery has samples or choices of its own."""
    if not gallery.samples and gallery.choices == Choices():
        change(connection, gallery, choices_json=json.dumps(asdict(choices)))


def remember_name_columns(connection: Connection, gallery: GalleryRow, columns: list[str]) -> None:
    if columns != gallery.name_columns:
        change(connection, gallery, name_columns_json=json.dumps(columns))


def with_other_networks(connection: Connection, fingerprint: str) -> list[GalleryRow]:
    """Those with samples that were trained with networks, and not with these."""
    other = galleries.c.networks != fingerprint
    query = select(galleries).where(other, galleries.c.name.is_not(None), galleries.c.samples > 0)
    return [GalleryRow(*row) for row in connection.execute(query)]


def count_sightings(connection: Connection, gallery: GalleryRow, last: int) -> None:
    """Record the last number given out. The revision stays, since no index is concerned."""
    if last != gallery.last_sighting:
        connection.execute(update(galleries).where(galleries.c.id == gallery.id), {"last_sighting": last})


def with_sightings(connection: Connection) -> list[GalleryRow]:
    """Those that have ever recorded one."""
    query = select(galleries).where(galleries.c.name.is_not(None), galleries.c.last_sighting > 0)
    return [GalleryRow(*row) for row in connection.execute(query)]


def purge(connection: Connection, gallery_id: int, parts: Sequence[Table]) -> None:
    """Remove a deleted gallery's rows from these tables."""
    for table in parts:
        connection.execute(delete(table).where(table.c.gallery_id == gallery_id))


def forget(connection: Connection, gallery_id: int) -> None:
    connection.execute(delete(galleries).where(galleries.c.id == gallery_id))
