"""Which way somebody went."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    for table in ("sightings", "inbox"):
        op.add_column(table, sa.Column("direction", sa.Text()))
