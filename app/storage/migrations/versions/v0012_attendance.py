"""Which way somebody went, and an admin's corrections."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    for table in ("sightings", "inbox"):
        op.add_column(table, sa.Column("direction", sa.Text()))
    for column in ("correction", "note"):
        op.add_column("sightings", sa.Column(column, sa.Text()))
    marked = sa.text("direction IS NOT NULL OR correction IS NOT NULL")
    columns = ["gallery_id", "first_seen"]
    op.create_index("sightings_not_plain", "sightings", columns, sqlite_where=marked, postgresql_where=marked)
