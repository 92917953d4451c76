"""The clock by which sightings expire. It starts at the last sighting, whose number is its microsecond."""

import time

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    start = dict.fromkeys(("seen", "doubted", "on_trial", "trial_time"), 0.0)
    clock = op.create_table("clock", *(sa.Column(name, sa.Double(), nullable=False) for name in start))
    last = op.get_bind().scalar(sa.text("SELECT max(last_sighting) FROM galleries"))
    op.bulk_insert(clock, [start | {"seen": last / 1e6 if last else time.time()}])
