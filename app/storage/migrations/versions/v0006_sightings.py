"""Sightings, visitors' pictures, and each gallery's settings for them."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.add_column("galleries", sa.Column("keep_sightings_days", sa.Double()))
    op.add_column("galleries", sa.Column("keep_unknown_faces", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("galleries", sa.Column("last_sighting", sa.BigInteger(), nullable=False, server_default="0"))
    op.create_table(
        "sightings",
        sa.Column("gallery_id", sa.BigInteger(), primary_key=True),
        sa.Column("id", sa.BigInteger(), primary_key=True),
        sa.Column("subject_id", sa.BigInteger()),
        sa.Column("visitor_id", sa.BigInteger()),
        sa.Column("source", NAME, nullable=False),
        sa.Column("first_seen", sa.Double(), nullable=False),
        sa.Column("last_seen", sa.Double(), nullable=False),
        sa.Column("score", sa.Double()),
    )
    op.create_index("sightings_by_time", "sightings", ["gallery_id", "first_seen", "id", "last_seen"])
    op.create_index("sightings_by_source", "sightings", ["gallery_id", "source", "first_seen", "id"])
    for person in ("subject", "visitor"):
        columns, known = ["gallery_id", f"{person}_id", "first_seen", "id"], sa.text(f"{person}_id IS NOT NULL")
        op.create_index(f"sightings_by_{person}", "sightings", columns, sqlite_where=known, postgresql_where=known)
    op.create_table(
        "visitor_pictures",
        sa.Column("gallery_id", sa.BigInteger(), primary_key=True),
        sa.Column("id", sa.BigInteger(), primary_key=True),
        sa.Column("visitor_id", sa.BigInteger(), nullable=False),
        sa.Column("file", sa.Text(), nullable=False),
        sa.Column("taken", sa.Double(), nullable=False),
        sa.Column("finder", sa.Text(), nullable=False),
        sa.Column("embedding", sa.LargeBinary(), nullable=False),
    )
    op.create_index("pictures_by_visitor", "visitor_pictures", ["gallery_id", "visitor_id"])
    op.create_table(
        "inbox",
        sa.Column("id", sa.BigInteger(), primary_key=True),
        sa.Column("gallery_id", sa.BigInteger(), nullable=False),
        sa.Column("subject_id", sa.BigInteger()),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("first_seen", sa.Double(), nullable=False),
        sa.Column("last_seen", sa.Double(), nullable=False),
        sa.Column("score", sa.Double()),
        sa.Column("face", sa.Text()),
    )
