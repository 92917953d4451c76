"""Subjects' metadata, subjects without samples, names folded again, and when each sample was enrolled."""

import sqlalchemy as sa
from alembic import op

from app.storage.subjects import name_keys

revision = "0002"
down_revision = "0001"

NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
ROWS_AT_A_TIME = 10_000


def upgrade() -> None:
    op.add_column("galleries", sa.Column("unenrolled", sa.BigInteger(), nullable=False, server_default="0"))
    op.add_column("samples", sa.Column("created", sa.Double()))
    op.add_column("subjects", sa.Column("sort_key", NAME))
    op.add_column("subjects", sa.Column("skeleton", NAME))
    op.add_column("subjects", sa.Column("metadata", sa.Text()))
    _fold_names_again()
    op.create_index("subjects_in_order", "subjects", ["gallery_id", "sort_key", "name"])
    op.create_index("subjects_by_skeleton", "subjects", ["gallery_id", "skeleton"])


def _fold_names_again() -> None:
    connection = op.get_bind()
    rows = connection.execute(sa.text("SELECT gallery_id, id, name FROM subjects WHERE name IS NOT NULL")).all()
    change = sa.text(
        "UPDATE subjects SET folded = :folded, sort_key = :sort_key, skeleton = :skeleton "
        "WHERE gallery_id = :gallery AND id = :subject"
    )
    for start in range(0, len(rows), ROWS_AT_A_TIME):
        part = rows[start : start + ROWS_AT_A_TIME]
        connection.execute(
            change, [{"gallery": gallery, "subject": own, **name_keys(name)._asdict()} for gallery, own, name in part]
        )
