"""The catalogue's tables. Change one, or the record that gives it its columns, only together with a migration."""

from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import orjson
from sqlalchemy import Column, Dialect, Index, MetaData, PrimaryKeyConstraint, Table, text
from sqlalchemy.types import BigInteger, Boolean, Double, Integer, LargeBinary, Text, TypeDecorator

from app.storage.records import (
    AttemptRow,
    AuditRow,
    Confirmation,
    GalleryRow,
    InboxEntry,
    Job,
    Key,
    ModelRow,
    Pack,
    PictureRow,
    Sample,
    SightingRow,
    SourceRow,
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

SQL_TYPES = {int: BigInteger, float: Double, bool: Boolean, bytes: LargeBinary, str: Text, Literal: Text}


def columns_of(record: type, **types: Any) -> list[Column[Any]]:
    """A column for each of a record's fields, in order. Its annotation gives its type, unless `types` does."""
    columns: list[Column[Any]] = []
    for name, hint in get_type_hints(record).items():
        held, *others = get_args(hint) if get_origin(hint) in (Union, UnionType) else [hint]
        usual = SQL_TYPES.get(get_origin(held) or held, Json)
        columns.append(Column(name, types.get(name, usual), nullable=NoneType in others))
    return columns


def _partial_index(name: str, *columns: str, where: str) -> Index:
    return Index(name, *columns, sqlite_where=text(where), postgresql_where=text(where))


metadata = MetaData()

galleries = Table(
    "galleries",
    metadata,
    *columns_of(GalleryRow, name=Name, height=Integer, width=Integer, model=Integer, last_model=Integer),
    PrimaryKeyConstraint("id"),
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
    Column("folded", Text),  # What a search looks in: the names and the metadata's values.
    Column("samples", BigInteger, nullable=False),
    Column("revision", BigInteger, nullable=False),
    Column("sort_key", Name),
    Column("skeleton", Name),  # The same for names that are nearly identical.
    Column("metadata", Json),
    Column("display_name", Text),
    Column("expires", Text),
    Column("lapsed", Double),  # Since when `expires` has passed by the machine's clock, while the samples still wait.
    Column("retired", Double),
    _partial_index("subjects_by_expiry", "expires", where="expires IS NOT NULL AND retired IS NULL"),
    _partial_index("subjects_lapsed", "gallery_id", "lapsed", where="lapsed IS NOT NULL"),
    Index("subjects_in_order", "gallery_id", "sort_key", "name"),
    Index("subjects_by_skeleton", "gallery_id", "skeleton"),
    Index("subjects_by_name", "gallery_id", "name", unique=True),
    Index("subjects_by_revision", "gallery_id", "revision"),
    sqlite_with_rowid=False,
)

samples = Table(
    "samples",
    metadata,
    Column("gallery_id", BigInteger),
    *columns_of(Sample, height=Integer, width=Integer, channels=Integer, analysis_size=Integer),
    Column("content_digest", LargeBinary, nullable=False),
    PrimaryKeyConstraint("gallery_id", "id"),
    Index("samples_by_subject", "gallery_id", "subject_id", "upload_digest"),
    Index("samples_by_content", "gallery_id", "content_digest"),
    sqlite_with_rowid=False,
)

packs = Table(
    "packs",
    metadata,
    Column("gallery_id", BigInteger),
    *columns_of(Pack),
    Column("tainted", Boolean, nullable=False),  # Here, in a model and in a job: it holds some of a deleted sample.
    PrimaryKeyConstraint("gallery_id", "name"),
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
    *columns_of(ModelRow, version=Integer, format=Integer),
    PrimaryKeyConstraint("gallery_id", "version"),
)

jobs = Table(
    "jobs",
    metadata,
    *columns_of(Job, id=Name, attempt=Integer, crashes=Integer),
    PrimaryKeyConstraint("id"),
    Index("jobs_by_status", "status"),
    Index("jobs_by_gallery", "gallery_id", "id"),
)

keys = Table(
    "keys",
    metadata,
    *columns_of(Key, id=Name),
    Column("digest", LargeBinary, nullable=False),
    PrimaryKeyConstraint("id"),
    Index("keys_by_digest", "digest", unique=True),
)

audit = Table(
    "audit",
    metadata,
    *columns_of(AuditRow, id=Name),
    PrimaryKeyConstraint("id"),
    Index("audit_by_gallery", "gallery_name", "id"),
    Index("audit_by_action", "action", "id"),
)

sightings = Table(
    "sightings",
    metadata,
    Column("gallery_id", BigInteger),
    *columns_of(SightingRow, source=Name),
    PrimaryKeyConstraint("gallery_id", "id"),
    Index("sightings_by_time", "gallery_id", "first_seen", "id", "last_seen"),
    _partial_index(
        "sightings_not_plain", "gallery_id", "first_seen", where="direction IS NOT NULL OR correction IS NOT NULL"
    ),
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

attempts = Table(
    "attempts",
    metadata,
    Column("gallery_id", BigInteger),
    *columns_of(AttemptRow),
    PrimaryKeyConstraint("gallery_id", "id"),
    Index("attempts_by_time", "gallery_id", "last_seen"),
)

sources = Table(
    "sources",
    metadata,
    Column("gallery_id", BigInteger),
    *columns_of(SourceRow, name=Name),
    PrimaryKeyConstraint("gallery_id", "name"),
)

visitor_pictures = Table(
    "visitor_pictures",
    metadata,
    Column("gallery_id", BigInteger),
    *columns_of(PictureRow),
    PrimaryKeyConstraint("gallery_id", "id"),
    Index("pictures_by_visitor", "gallery_id", "visitor_id"),
)

confirmations = Table(
    "confirmations",
    metadata,
    Column("gallery_id", BigInteger),
    *columns_of(Confirmation),
    PrimaryKeyConstraint("gallery_id", "visitor_id"),
)

erasure_marks = Table(
    "erasure_marks",
    metadata,
    Column("gallery_id", BigInteger, primary_key=True),
    Column("mark", LargeBinary, primary_key=True),
    sqlite_with_rowid=False,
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
    *columns_of(InboxEntry, face=Text),  # The key of the face's blob.
)

# What goes with its gallery: the rows that name its files, and the others.
FILES, CONTENTS = (
    (packs, models, visitor_pictures),
    (samples, subjects, attempts, sightings, sources, confirmations, erasure_marks),
)
