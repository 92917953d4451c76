"""Faces' analyses leave the catalogue for their packs. A visitor's picture has always held its own.

The new packs are drafts until the commit, so a migration that is cut off changes nothing. A sweep removes the old ones.
"""

from operator import methodcaller
from typing import Any

import sqlalchemy as sa
from alembic import context, op

from app.storage import ledger
from app.storage.blobs import BlobMissing

revision = "0007"
down_revision = "0006"

PACKS = sa.text(
    "SELECT gallery_id, pack, min(first_sample) AS first, min(last_sample) AS last FROM samples "
    "JOIN (SELECT name AS pack, first_sample, last_sample FROM packs) AS ranges USING (pack) "
    "WHERE analysis IS NOT NULL GROUP BY gallery_id, pack"
)
SAMPLES = sa.text(
    "SELECT id, start, height * width * channels, analysis FROM samples "
    "WHERE gallery_id = :gallery AND id BETWEEN :first AND :last ORDER BY id"
)
RENAME = sa.text("UPDATE packs SET name = :new WHERE gallery_id = :gallery AND name = :old")
RELOCATE = sa.text(
    "UPDATE samples SET pack = :pack, start = :start, analysis_size = :size WHERE gallery_id = :gallery AND id = :id"
)


def upgrade() -> None:
    connection = op.get_bind()
    places = [place for pack in connection.execute(PACKS).all() for place in _rewrite(connection, *pack)]
    op.drop_column("samples", "analysis")
    op.drop_column("visitor_pictures", "embedding")
    op.drop_column("visitor_pictures", "finder")
    if connection.dialect.name == "postgresql":
        # A dropped column is only hidden. This writes the tables anew, before an update can copy it into the WAL.
        for table in ("samples", "visitor_pictures"):
            op.execute(f"CLUSTER {table} USING {table}_pkey")
    op.add_column("samples", sa.Column("analysis_size", sa.Integer(), nullable=False, server_default="0"))
    if places:
        connection.execute(RELOCATE, places)


def _rewrite(connection: sa.Connection, gallery: int, old: str, first: int, last: int) -> list[dict[str, Any]]:
    """Return where each sample now lies. One whose pixels are lost stays lost, and has no analysis."""
    store = context.config.attributes["store"]
    try:
        pixels = store.blobs.read(old)
    except BlobMissing:
        return []
    new, data, places, end = ledger.new_key(gallery, "pack"), bytearray(), [], 0
    for sample, start, size, stored in connection.execute(SAMPLES, {"gallery": gallery, "first": first, "last": last}):
        analysis = stored if stored and start + size <= len(pixels) else b""
        places.append({"gallery": gallery, "id": sample, "pack": new, "start": end, "size": len(analysis)})
        data += pixels[start : start + size] + analysis
        end += size + len(analysis)
    store.put_draft(new, methodcaller("write", data))
    ledger.enter(connection, new)
    connection.execute(RENAME, {"gallery": gallery, "old": old, "new": new})
    return places
