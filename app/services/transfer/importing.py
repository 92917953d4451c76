"""Enrolling an archive, as a job: in durable batches, going on after a crash from where it was."""

import shutil
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import IO, Any, BinaryIO

from app.jobs.queue import Order, Queue
from app.jobs.run import Run
from app.services.galleries.amendments import Amendments
from app.services.galleries.intake import Admitted, Arrival, Intake
from app.services.models.training import Training
from app.services.transfer import unpacking
from app.services.transfer.unpacking import Contents, Item
from app.storage import audit
from app.storage.records import Gallery, Job, Key
from app.storage.store import Store, new_key
from nearspan.domain import MIB, Kind, Limits, SubjectFrom
from nearspan.errors import NearspanError
from nearspan.files.archives import Archive, open_archive

# A batch is one pack and one commit. It ends at whichever comes first.
BATCH_BYTES, BATCH_SAMPLES, BATCH_SECONDS = 8 * MIB, 4096, 1.0
MOST_LISTED = 1000


@dataclass
class Tally:
    enrolled: int = 0
    duplicates: int = 0
    skipped: int = 0
    failed: list[dict[str, Any]] = field(default_factory=list)
    failed_count: int = 0

    def fail(self, path: str, error: NearspanError) -> None:
        self.failed_count += 1
        if len(self.failed) < MOST_LISTED:
            self.failed.append({"path": path, "code": error.code, "detail": error.detail})

    def count(self, batch: "Batch", outcomes: Sequence[Admitted | NearspanError]) -> None:
        misfits = {}
        for path, outcome in zip(batch.paths, outcomes, strict=True):
            if isinstance(outcome, NearspanError):
                misfits[path] = outcome
            elif outcome.duplicate:
                self.duplicates += 1
            else:
                self.enrolled += 1
        for path, error in [*batch.failed, *misfits.items()]:
            self.fail(path, error)


@dataclass
class Batch:
    done: int  # Items of the archive that are dealt with once this batch is.
    arrivals: list[Arrival] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    failed: list[tuple[str, NearspanError]] = field(default_factory=list)
    size: int = 0
    started: float = field(default_factory=time.monotonic)

    def amend(self, amendments: Amendments) -> int:
        """Follow renames, leave out what has been deleted, and say how many samples that is."""
        kept = [
            (path, arrival if name == arrival.subject else arrival._replace(subject=name))
            for path, arrival in zip(self.paths, self.arrivals, strict=True)
            if (name := amendments.present_name(arrival.subject, arrival.upload_digest))
        ]
        dropped = len(self.paths) - len(kept)
        self.paths, self.arrivals = [path for path, _ in kept], [arrival for _, arrival in kept]
        return dropped

    @property
    def full(self) -> bool:
        large = self.size >= BATCH_BYTES or len(self.arrivals) >= BATCH_SAMPLES
        return large or time.monotonic() - self.started >= BATCH_SECONDS


@dataclass(frozen=True)
class Importing:
    store: Store
    queue: Queue
    training: Training
    limits: Limits

    def submit(
        self, key: Key, gallery: Gallery, upload: IO[bytes], subject_from: SubjectFrom | None, dry_run: bool
    ) -> Job:
        def keep(file: BinaryIO) -> None:
            upload.seek(0)
            shutil.copyfileobj(upload, file, MIB)

        archive = new_key(gallery.id, "upload")
        with self.store.changing(gallery.id, {archive: keep}) as (connection, _):
            params = {"subject_from": subject_from, "dry_run": dry_run}
            job = self.queue.submit(connection, Order("import", gallery.id, params, {"archive": archive}))
            if not dry_run:
                audit.record(connection, key, "import", gallery.id, job=job.id)
        return job

    def run(self, run: Run) -> None:
        with self.store.reading(run.job.gallery_id) as (_, gallery):
            kind = gallery.kind
        with (
            self.store.blobs.on_disk(run.job.files["archive"]) as file,
            open_archive(file, self.limits, kind) as archive,
        ):
            contents = unpacking.survey(archive, kind, run.job.params["subject_from"])
            if run.job.checkpoint:
                tally, done = Tally(**run.job.checkpoint["result"]), run.job.checkpoint["done"]
            else:
                tally, done = Tally(skipped=contents.skipped), 0
                for path, error in contents.failed:
                    tally.fail(path, error)
            batches = self._batches(archive, contents.items, done, kind)
            extras = (self._rehearse if run.job.params["dry_run"] else self._enrol)(run, batches, tally, contents)
        with self.store.changing(gallery.id) as (connection, _):
            run.finish(connection, asdict(tally) | extras)

    def _enrol(self, run: Run, batches: Iterator[Batch], tally: Tally, contents: Contents) -> dict[str, Any]:
        for batch in batches:
            with self.store.changing(run.job.gallery_id) as (connection, gallery):
                tally.skipped += batch.amend(Amendments.of(run.fence(connection).params))
                intake = Intake(connection, gallery, batch.arrivals, contents.shape)
                tally.count(batch, intake.outcomes)
                run.save(connection, {"result": asdict(tally), "done": batch.done}, batch.done / len(contents.items))
                self.training.retrain_if_due(connection, intake.commit(self.store))
        return {}

    def _rehearse(self, run: Run, batches: Iterator[Batch], tally: Tally, contents: Contents) -> dict[str, Any]:
        """Count what `_enrol` would, remembering between batches what the gallery would hold."""
        seen: set[tuple[str, bytes]] = set()
        shape = contents.shape
        for batch in batches:
            with self.store.reading(run.job.gallery_id) as (connection, gallery):
                intake = Intake(connection, gallery, batch.arrivals, shape)
            shape, outcomes = intake.shapes.held, list(intake.outcomes)
            for place, (arrival, outcome) in enumerate(zip(batch.arrivals, intake.outcomes, strict=True)):
                if isinstance(outcome, Admitted):
                    if (arrival.subject, arrival.upload_digest) in seen:
                        outcomes[place] = Admitted(outcome.sample_id, outcome.subject_id, duplicate=True)
                    seen.add((arrival.subject, arrival.upload_digest))
            tally.count(batch, outcomes)
            run.progress(batch.done / len(contents.items))
        names = Counter(subject for subject, _ in seen)
        listed = [{"name": name, "sample_count": names[name]} for name in sorted(names)[:MOST_LISTED]]
        return {"dry_run": True, "subject_count": len(names), "subjects": listed}

    def _batches(self, archive: Archive, items: Sequence[Item], done: int, kind: Kind) -> Iterator[Batch]:
        batch = Batch(done)
        for item in items[done:]:
            try:
                found = unpacking.arrivals(
                    item, unpacking.read(archive, item, kind, self.limits), self.training.modalities[kind]
                )
            except NearspanError as error:
                batch.failed.append((item.entry.path, error.with_traceback(None)))
            else:
                batch.arrivals += found
                batch.paths += [item.entry.path] * len(found)
                batch.size += sum(arrival.values.nbytes for arrival in found)
            batch.done += 1
            if batch.full or batch.done == len(items):
                yield batch
                batch = Batch(batch.done)
