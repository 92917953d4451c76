"""Each face's landmarks and embedding, and each model's format. Models of format 1 are trained again at start."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("samples", sa.Column("analysis", sa.LargeBinary()))
    op.add_column("models", sa.Column("format", sa.Integer(), nullable=False, server_default="1"))
