"""The catalogue's tables. Change one only together with a migration."""

from typing import Any

import orjson
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Dialect,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    false,
    text,
)


class Json(TypeDecorator[Any]):
    """JSON kept as text, so that both databases hand back the same thing."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode()

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else orjson.loads(value)


# Lists page by name, so both databases must order names alike.
Name = Text().with_variant(Text(collation="C"), "postgresql")

metadata = MetaData()

galleries = Table(
    "galleries",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("name", Name),  # Null from its deletion until its erasure.
    Column("kind", Text, nullable=False),
    Column("revision", BigInteger, nullable=False),
    Column("subjects", BigInteger, nullable=False),
    Column("samples", BigInteger, nullable=False),
    Column("height", Integer),
    Column("width", Integer),
    Column("model", Integer),
    Column("pinned", Boolean, nullable=False),
    Column("erasure_pending", Boolean, nullable=False),
    Column("last_subject", BigInteger, nullable=False),
    Column("last_sample", BigInteger, nullable=False),
    Column("last_model", Integer, nullable=False),
    # Subjects who have no samples. `subjects` counts only those who have some.
    Column("unenrolled", BigInteger, nullable=False, server_default="0"),
    Column("keep_sightings_days", Double),
    Column("keep_unknown_faces", Boolean, nullable=False, server_default=false()),
    Column("last_sighting", BigInteger, nullable=False, server_default="0"),  # It numbers visitors and pictures too.
    # These two outlive the active model. The first is plain text, because the key's lookup reads the driver's row.
    Column("choices_json", Text),
    Column("networks", Text),
    Index("galleries_by_name", "name", unique=True),
)

# This is also the log of changes: a row carries the gallery's revision at its last change, and a deleted subject
# leaves a row with no name.
subjects = Table(
    "subjects",
    metadata,
    Column("gallery_id", BigInteger, primary_key=True),
    Column("id", BigInteger, primary_key=True),
    Column("name", Name),
    Column("folded", Text),  # What a search looks in: the name and the metadata's values.
    Column("samples", BigInteger, nullable=False),
    Column("revision", BigInteger, nullable=False),
    Column("sort_key", Name),
    Column("skeleton", Name),  # The same for names that are nearly identical.
    Column("metadata", Json),
    Index("subjects_in_order", "gallery_id", "sort_key", "name"),
    Index("subjects_by_skeleton", "gallery_id", "skeleton"),
    Index("subjects_by_name", "gallery_id", "name", unique=True),
    Index("subjects_by_revision", "gallery_id", "revision"),
    sqlite_with_rowid=False,
)

samples = Table(
    "samples",
    metadata,
    Column("gallery_id", BigInteger, primary_key=True),
    Column("id", BigInteger, primary_key=True),
    Column("subject_id", BigInteger, nullable=False),
    Column("filename", Text),
    Column("upload_digest", LargeBinary, nullable=False),
    Column("content_digest", LargeBinary, nullable=False),
    Column("pack", Text, nullable=False),
    Column("start", BigInteger, nullable=False),
    Column("height", Integer, nullable=False),  # 0 for a vector.
    Column("width", Integer, nullable=False),
    Column("channels", Integer, nullable=False),
    Column("created", Double),  # Null for a sample from catalogue 0001.
    Column("analysis_size", Integer, nullable=False, server_default="0"),  # In bytes. It follows the pixels.
    Index("samples_by_subject", "gallery_id", "subject_id", "upload_digest"),
    Index("samples_by_content", "gallery_id", "content_digest"),
    sqlite_with_rowid=False,
)

packs = Table(
    "packs",
    metadata,
    Column("gallery_id", BigInteger, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("first_sample", BigInteger, nullable=False),
    Column("last_sample", BigInteger, nullable=False),
    Column("tainted", Boolean, nullable=False),  # Here and below: it holds something of a deleted sample.
    sqlite_with_rowid=False,
)

ledger = Table(
    "ledger",
    metadata,
    Column("gallery_id", BigInteger, primary_key=True),
    Column("blob", Text, primary_key=True),
    sqlite_with_rowid=False,
)

models = Table(
    "models",
    metadata,
    Column("gallery_id", BigInteger, primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("file", Text, nullable=False),
    Column("choices", Json, nullable=False),
    Column("recipe", Json, nullable=False),
    Column("quality", Json, nullable=False),
    Column("threshold", Double, nullable=False),
    Column("subjects", BigInteger, nullable=False),
    Column("samples", BigInteger, nullable=False),
    Column("revision", BigInteger, nullable=False),
    Column("last_sample", BigInteger, nullable=False),
    Column("automatic", Boolean, nullable=False),
    Column("tainted", Boolean, nullable=False),
    Column("damaged", Boolean, nullable=False),
    Column("created", Double, nullable=False),
    Column("format", Integer, nullable=False, server_default="1"),  # Of its file.
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", Name, primary_key=True),
    Column("type", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("gallery_id", BigInteger, nullable=False),
    Column("probe_gallery_id", BigInteger),
    Column("lane", Text, nullable=False),
    Column("automatic", Boolean, nullable=False),
    Column("params", Json, nullable=False),
    Column("files", Json, nullable=False),
    Column("checkpoint", Json),
    Column("progress", Double, nullable=False),
    Column("result", Json),
    Column("error", Json),
    Column("attempt", Integer, nullable=False),
    Column("crashes", Integer, nullable=False),
    Column("tainted", Boolean, nullable=False),
    Column("not_before", Double, nullable=False),
    Column("created", Double, nullable=False),
    Column("finished", Double),
    Index("jobs_by_status", "status"),
    Index("jobs_by_gallery", "gallery_id", "id"),
)

keys = Table(
    "keys",
    metadata,
    Column("id", Name, primary_key=True),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("galleries", Json),
    Column("created", Double, nullable=False),
    Column("digest", LargeBinary, nullable=False),
    Index("keys_by_digest", "digest", unique=True),
)

audit = Table(
    "audit",
    metadata,
    Column("id", Name, primary_key=True),
    Column("time", Double, nullable=False),
    Column("key_id", Text, nullable=False),
    Column("key_name", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("gallery_id", BigInteger),
    Column("subject_id", BigInteger),
    Column("details", Json, nullable=False),
    Column("gallery_name", Text),  # It outlasts the gallery, which a subject's name never does.
    Index("audit_by_gallery", "gallery_name", "id"),
    Index("audit_by_action", "action", "id"),
)

sightings = Table(
    "sightings",
    metadata,
    Column("gallery_id", BigInteger, primary_key=True),
    Column("id", BigInteger, primary_key=True),
    Column("subject_id", BigInteger),
    Column("visitor_id", BigInteger),
    Column("source", Name, nullable=False),
    Column("first_seen", Double, nullable=False),
    Column("last_seen", Double, nullable=False),
    Column("score", Double),
    Index("sightings_by_time", "gallery_id", "first_seen", "id", "last_seen"),
    Index("sightings_by_source", "gallery_id", "source", "first_seen", "id"),
    *(
        Index(
            f"sightings_by_{person}",
            *("gallery_id", f"{person}_id", "first_seen", "id"),
            sqlite_where=text(f"{person}_id IS NOT NULL"),
            postgresql_where=text(f"{person}_id IS NOT NULL"),
        )
        for person in ("subject", "visitor")
    ),
)

visitor_pictures = Table(
    "visitor_pictures",
    metadata,
    Column("gallery_id", BigInteger, primary_key=True),
    Column("id", BigInteger, primary_key=True),
    Column("visitor_id", BigInteger, nullable=False),
    Column("file", Text, nullable=False),
    Column("taken", Double, nullable=False),
    Index("pictures_by_visitor", "gallery_id", "visitor_id"),
)

# One row: see `clock.Clock`.
clock = Table(
    "clock",
    metadata,
    *(Column(name, Double, nullable=False) for name in ("seen", "doubted", "on_trial", "trial_time")),
)

# Answers that are not yet among the sightings. Only a cluster fills it: one machine has a journal.
inbox = Table(
    "inbox",
    metadata,
    Column("id", BigInteger, primary_key=True),
    Column("gallery_id", BigInteger, nullable=False),
    Column("subject_id", BigInteger),
    Column("source", Text, nullable=False),
    Column("first_seen", Double, nullable=False),
    Column("last_seen", Double, nullable=False),
    Column("score", Double),
    Column("face", Text),
)

# What goes with its gallery: the rows that name its files, and the others.
FILES, CONTENTS = (packs, models, visitor_pictures), (samples, subjects, sightings)
