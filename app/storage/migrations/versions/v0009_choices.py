"""A gallery keeps its training choices and the fingerprint of its networks. Both start as its active model's."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

ACTIVE = (
    "SELECT g.id, m.choices, m.recipe FROM galleries g JOIN models m ON m.gallery_id = g.id AND m.version = g.model"
)
FILL = "UPDATE galleries SET choices_json = :choices, networks = :networks WHERE id = :id"


def upgrade() -> None:
    op.add_column("galleries", sa.Column("choices_json", sa.Text()))
    op.add_column("galleries", sa.Column("networks", sa.Text()))
    connection = op.get_bind()
    for gallery_id, choices, recipe in connection.execute(sa.text(ACTIVE)).all():
        values = {"id": gallery_id, "choices": choices, "networks": json.loads(recipe).get("networks")}
        connection.execute(sa.text(FILL), values)
