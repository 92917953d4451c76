"""The audit trail keeps each gallery's name, and can be filtered."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("audit", sa.Column("gallery_name", sa.Text()))
    op.execute("UPDATE audit SET gallery_name = (SELECT name FROM galleries WHERE galleries.id = audit.gallery_id)")
    op.create_index("audit_by_gallery", "audit", ["gallery_name", "id"])
    op.create_index("audit_by_action", "audit", ["action", "id"])
