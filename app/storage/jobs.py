"""Jobs' rows."""

import time
from collections.abc import Collection
from dataclasses import asdict, replace
from typing import Any

import orjson
from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    Text,
    bindparam,
    delete,
    exists,
    func,
    insert,
    or_,
    select,
    type_coerce,
    update,
)

from app.errors import JobNotFound
from app.storage.records import UNFINISHED, Job, Key, new_id
from app.storage.tables import galleries, jobs
from nearspan.schemas.jobs import JobStatus, JobType

FINISHED_KEPT = 500  # For each gallery.
LONGEST_WAIT_SECONDS = 60  # No job is put off for longer, so one that seems to be shows that a clock was set back.
STATUS = select(jobs.c.status).where(jobs.c.id == bindparam("job"))


def next_id(connection: Connection) -> str:
    """Jobs run in the order of their ids, so a new one comes last even if the clock was set back."""
    return new_id(after=connection.scalar(select(func.max(jobs.c.id))))


def add(connection: Connection, job: Job) -> None:
    connection.execute(insert(jobs), asdict(job))
    own = jobs.c.gallery_id == job.gallery_id
    oldest = select(jobs.c.id).where(own).order_by(jobs.c.id.desc()).offset(FINISHED_KEPT).limit(1).scalar_subquery()
    connection.execute(delete(jobs).where(own, jobs.c.id <= oldest, jobs.c.status.not_in(UNFINISHED), ~jobs.c.tainted))


def _visible_to(key: Key | None) -> list[ColumnElement[bool]]:
    if key is None or key.galleries is None:
        return []
    reached = select(galleries.c.id).where(galleries.c.name.in_(key.galleries))
    return [jobs.c.gallery_id.in_(reached), func.coalesce(jobs.c.probe_gallery_id, jobs.c.gallery_id).in_(reached)]


def find(connection: Connection, job_id: str, *, key: Key | None = None, lock: bool = False) -> Job | None:
    query = select(jobs).where(jobs.c.id == job_id, *_visible_to(key))
    row = connection.execute(query.with_for_update() if lock else query).first()
    return Job(*row) if row else None


def get(connection: Connection, job_id: str, key: Key | None, *, lock: bool = False) -> Job:
    """A job that this key may see. It cannot tell another gallery's job from none."""
    job = find(connection, job_id, key=key, lock=lock) if job_id.isalnum() else None
    if job is None:
        raise JobNotFound("There is no job with that id. Only the latest jobs of each gallery are kept.")
    return job


def page(connection: Connection, key: Key, gallery_id: int | None, before: str, limit: int) -> list[Job]:
    query = select(jobs).where(*_visible_to(key)).order_by(jobs.c.id.desc()).limit(limit)
    if gallery_id is not None:
        query = query.where(jobs.c.gallery_id == gallery_id)
    if before:
        query = query.where(jobs.c.id < before)
    return [Job(*row) for row in connection.execute(query)]


def _where(connection: Connection, *conditions: ColumnElement[bool]) -> list[Job]:
    return [Job(*row) for row in connection.execute(select(jobs).where(*conditions).order_by(jobs.c.id))]


def _reading(gallery_id: int | ColumnElement[int], table: Any = jobs) -> ColumnElement[bool]:
    return or_(table.c.gallery_id == gallery_id, table.c.probe_gallery_id == gallery_id)


def running(connection: Connection) -> list[Job]:
    return _where(connection, jobs.c.status == "running")


def unfinished(connection: Connection, gallery_id: int, kind: JobType | None = None) -> list[Job]:
    found = _where(connection, jobs.c.status.in_(UNFINISHED), _reading(gallery_id))
    return [job for job in found if kind in (None, job.type)]


def latest(connection: Connection, gallery_id: int, kind: JobType) -> Job | None:
    query = select(jobs).where(jobs.c.gallery_id == gallery_id, jobs.c.type == kind).order_by(jobs.c.id.desc())
    row = connection.execute(query.limit(1)).first()
    return Job(*row) if row else None


def _due() -> Select[*tuple[Any, ...]]:
    """A lane runs one job at a time, in order, and an erasure waits for the jobs that may hold what it removes."""
    other = jobs.alias()
    unfinished = or_(other.c.status == "queued", other.c.status == "running")
    ahead = (other.c.status == "running") | (~other.c.automatic & (other.c.id < jobs.c.id))
    lane_busy = exists().where(unfinished, other.c.lane == jobs.c.lane, ahead)
    holding = exists().where(unfinished, other.c.tainted, other.c.type != "erase", _reading(jobs.c.gallery_id, other))
    put_off = (jobs.c.not_before > bindparam("now")) & (jobs.c.not_before <= bindparam("horizon"))
    waiting = (jobs.c.status == "queued") & ~put_off
    return select(jobs).where(waiting, ~lane_busy, (jobs.c.type != "erase") | ~holding).order_by(jobs.c.id)


DUE = _due()  # Built once, since an idle runner asks ten times a second.


def due(connection: Connection, job_id: str | None = None) -> list[Job]:
    """The queued jobs that may start now, oldest first."""
    query = DUE if job_id is None else DUE.where(jobs.c.id == job_id)
    now = time.time()
    return [Job(*row) for row in connection.execute(query, {"now": now, "horizon": now + LONGEST_WAIT_SECONDS})]


def count_waiting(connection: Connection) -> int:
    return connection.execute(select(func.count()).where(jobs.c.status == "queued", ~jobs.c.automatic)).scalar_one()


def counts(connection: Connection) -> dict[tuple[JobType, JobStatus], int]:
    query = select(jobs.c.type, jobs.c.status, func.count()).group_by(jobs.c.type, jobs.c.status)
    return {(kind, status): count for kind, status, count in connection.execute(query)}


def change(connection: Connection, job: Job, **values: Any) -> Job:
    connection.execute(update(jobs).where(jobs.c.id == job.id).values(**values))
    return replace(job, **values)


def end(connection: Connection, job: Job, status: JobStatus, **values: Any) -> Job:
    """Finish a job, and let go of what it needed only to run. Its checkpoint then says which samples it cannot know."""
    read = galleries.c.id.in_([job.gallery_id, job.probe_gallery_id or job.gallery_id])
    newest = {str(own): last for own, last in connection.execute(select(*galleries.c["id", "last_sample"]).where(read))}
    values = {"files": {}, "checkpoint": {"last_sample": newest}, **values}
    return change(connection, job, status=status, finished=time.time(), **values)


def ended_before(connection: Connection, gallery_id: int, sample: int | None) -> list[str]:
    """The trainings and evaluations that had ended when this sample was enrolled. With no sample, all that have."""
    ended = jobs.c.type.in_(("train", "evaluate")) & jobs.c.status.not_in(UNFINISHED)
    found = connection.execute(select(jobs.c.id, jobs.c.checkpoint).where(_reading(gallery_id), ended))
    newest = {job: (checkpoint or {}).get("last_sample", {}).get(str(gallery_id)) for job, checkpoint in found}
    return [job for job, last in newest.items() if last is not None and (sample is None or last < sample)]


def latest_reports(connection: Connection, gallery_id: int, limit: int, holding: Any = None) -> list[Job]:
    """The imports that have ended with no error, and have not been blanked. `holding` is a value in their results."""
    whole = (jobs.c.type == "import") & jobs.c.status.in_(("succeeded", "cancelled")) & ~jobs.c.tainted
    query = select(jobs).where(jobs.c.gallery_id == gallery_id, whole, jobs.c.params != {})
    if holding is not None:
        query = query.where(type_coerce(jobs.c.result, Text).contains(orjson.dumps(holding).decode(), autoescape=True))
    return [Job(*row) for row in connection.execute(query.order_by(jobs.c.id.desc()).limit(limit))]


def taint(connection: Connection, gallery_id: int, spared: Collection[str] = ()) -> None:
    """Mark the jobs that may hold something of a sample that is being deleted: an import does from its upload on."""
    holding = (jobs.c.type == "import") | ((jobs.c.attempt > 0) & (jobs.c.type != "erase"))
    unmarked = ~jobs.c.tainted & (jobs.c.params != {}) & jobs.c.id.not_in(spared)
    connection.execute(update(jobs).where(_reading(gallery_id), holding, unmarked).values(tainted=True))


def tainted(connection: Connection, gallery_id: int) -> list[Job]:
    return _where(connection, _reading(gallery_id), jobs.c.tainted, jobs.c.status.not_in(UNFINISHED))


def probed_with(connection: Connection, gallery_id: int) -> list[int]:
    """The galleries that have been evaluated with this one's samples as probes."""
    return list(connection.scalars(select(jobs.c.gallery_id).where(jobs.c.probe_gallery_id == gallery_id).distinct()))
