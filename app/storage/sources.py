"""When each camera and kiosk was last heard from."""

from sqlalchemy import Connection, delete, func, select, update
from sqlalchemy.dialects import postgresql, sqlite

from app.storage.records import SourceRow
from app.storage.tables import galleries, sources

c = sources.c
COLUMNS = [c[name] for name in SourceRow._fields]


def has_room(connection: Connection, gallery_id: int, name: str, most: int) -> bool:
    others = select(func.count()).where(c.gallery_id == gallery_id, c.name != name)
    return (connection.scalar(others) or 0) < most


def hear(connection: Connection, gallery_id: int, heard: SourceRow, delay: float) -> None:
    """Workers write up to `delay` seconds late, so news that is that little older than the row changes nothing."""
    dialect = sqlite if connection.dialect.name == "sqlite" else postgresql
    new = dialect.insert(sources).values(gallery_id=gallery_id, **heard._asdict())
    if heard.heartbeats:
        own = c.gallery_id == gallery_id, c.name == heard.name
        connection.execute(update(sources).where(*own, ~c.heartbeats).values(heartbeats=True))
    changes = {"last_heard": heard.last_heard, "working": heard.working}
    newer = (c.last_heard <= heard.last_heard) | (c.last_heard > heard.last_heard + delay)
    connection.execute(new.on_conflict_do_update(index_elements=[c.gallery_id, c.name], set_=changes, where=newer))


def page(connection: Connection, gallery_id: int, after: str, limit: int) -> list[SourceRow]:
    query = select(*COLUMNS).where(c.gallery_id == gallery_id, c.name > after).order_by(c.name).limit(limit)
    return list(map(SourceRow._make, connection.execute(query)))


def of_every_gallery(connection: Connection) -> list[tuple[str, SourceRow]]:
    """Each with its gallery's name."""
    query = select(galleries.c.name, *COLUMNS).join(galleries, galleries.c.id == c.gallery_id)
    return [(name, SourceRow(*row)) for name, *row in connection.execute(query) if name]


def remove(connection: Connection, gallery_id: int, name: str) -> bool:
    return bool(connection.execute(delete(sources).where(c.gallery_id == gallery_id, c.name == name)).rowcount)
