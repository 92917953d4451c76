"""The cameras and kiosks that have been heard from, and a key's source."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.create_table(
        "sources",
        sa.Column("gallery_id", sa.BigInteger(), primary_key=True),
        sa.Column("name", sa.Text().with_variant(sa.Text(collation="C"), "postgresql"), primary_key=True),
        sa.Column("last_heard", sa.Double(), nullable=False),
        sa.Column("working", sa.Boolean(), nullable=False),
        sa.Column("heartbeats", sa.Boolean(), nullable=False),
    )
    op.add_column("keys", sa.Column("source", sa.Text()))
