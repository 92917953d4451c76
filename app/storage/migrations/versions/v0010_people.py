"""Subjects' display names, filled in from their metadata, and their leaving. Visitors who were confirmed as members."""

import json

import sqlalchemy as sa
from alembic import op

from nearspan.core.display_names import name_in

revision = "0010"
down_revision = "0009"

DESCRIBED = "SELECT gallery_id, id, metadata FROM subjects WHERE metadata IS NOT NULL"
FILL = "UPDATE subjects SET display_name = :name WHERE gallery_id = :gallery AND id = :subject"


def upgrade() -> None:
    op.add_column("galleries", sa.Column("name_columns_json", sa.Text()))
    op.add_column("subjects", sa.Column("display_name", sa.Text()))
    op.add_column("subjects", sa.Column("expires", sa.Text()))
    op.add_column("subjects", sa.Column("lapsed", sa.Double()))
    op.add_column("subjects", sa.Column("retired", sa.Double()))
    for name, columns, condition in (
        ("subjects_by_expiry", ["expires"], sa.text("expires IS NOT NULL AND retired IS NULL")),
        ("subjects_lapsed", ["gallery_id", "lapsed"], sa.text("lapsed IS NOT NULL")),
    ):
        op.create_index(name, "subjects", columns, sqlite_where=condition, postgresql_where=condition)
    op.create_table(
        "erasure_marks",
        sa.Column("gallery_id", sa.BigInteger(), primary_key=True),
        sa.Column("mark", sa.LargeBinary(), primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "confirmations",
        sa.Column("gallery_id", sa.BigInteger(), primary_key=True),
        sa.Column("visitor_id", sa.BigInteger(), primary_key=True),
        sa.Column("subject_id", sa.BigInteger(), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.Column("samples", sa.Text(), nullable=False),
        sa.Column("sightings", sa.Text(), nullable=False),
    )
    connection = op.get_bind()
    described = connection.execute(sa.text(DESCRIBED)).all()
    named = ((gallery, own, name_in(json.loads(metadata))) for gallery, own, metadata in described)
    if rows := [{"gallery": gallery, "subject": own, "name": name} for gallery, own, name in named if name]:
        connection.execute(sa.text(FILL), rows)
