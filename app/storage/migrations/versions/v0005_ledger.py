"""The ledger of the catalogue's own blobs. It starts with those that rows name."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    ledger = op.create_table(
        "ledger",
        sa.Column("gallery_id", sa.BigInteger(), nullable=False),
        sa.Column("blob", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("gallery_id", "blob"),
        sqlite_with_rowid=False,
    )
    op.execute("INSERT INTO ledger SELECT gallery_id, name FROM packs UNION SELECT gallery_id, file FROM models")
    jobs = op.get_bind().execute(sa.text("SELECT gallery_id, files FROM jobs")).all()
    op.bulk_insert(
        ledger, [{"gallery_id": own, "blob": key} for own, files in jobs for key in json.loads(files).values()]
    )
