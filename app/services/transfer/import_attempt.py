"""One attempt at an import: in durable batches, going on after a crash from where it was."""

import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from functools import partial

from sqlalchemy import Connection

from app.jobs.run import Run
from app.services.galleries import review
from app.services.galleries.amendments import Amendment, amendments_in, present_name
from app.services.galleries.intake import Admitted, Arrival, Intake
from app.services.galleries.metadata import MetadataChange
from app.services.models.indexes import Indexes
from app.services.models.trainer import Trainer
from app.services.transfer.contents import Contents
from app.services.transfer.leavers import ERASED_SAMPLE, leave_out
from app.services.transfer.report import Report
from app.services.transfer.unpacker import Unpacked
from app.storage import erasure_marks, galleries
from app.storage.records import GalleryRow, Subject
from nearspan.core.domain import MIB, Caution
from nearspan.core.names import similar_name_caution
from nearspan.errors import NearspanError
from nearspan.samples.regions import Region

# A batch is one pack and one commit. It ends at whichever comes first.
BATCH_BYTES, BATCH_SAMPLES, BATCH_SECONDS = 32 * MIB, 32_768, 1.0
# Asking the model whom each new sample matches costs as much as classifying it, so a vast import is spared that.
MOST_MATCHED, LARGEST_MATCHED_GALLERY = 10_000, 100_000
DELETED = "It was deleted from the gallery after the archive was uploaded."


def batches(files: Iterable[Unpacked]) -> Iterator[list[Unpacked]]:
    remaining = iter(files)
    while batch := list(_until_full(remaining)):
        yield batch


def _until_full(files: Iterator[Unpacked]) -> Iterator[Unpacked]:
    samples, size, deadline = 0, 0, time.monotonic() + BATCH_SECONDS
    for file in files:
        yield file
        if file.arrivals:
            samples += len(file.arrivals)
            size += len(file.arrivals) * file.arrivals[0].values.nbytes
        if size >= BATCH_BYTES or samples >= BATCH_SAMPLES or time.monotonic() >= deadline:
            return


class Loading:
    """A dry run takes the same steps, and remembers between batches what the gallery would hold."""

    def __init__(
        self,
        run: Run,
        gallery: GalleryRow,
        contents: Contents,
        known: Mapping[str, Subject],
        indexes: Indexes,
        training: Trainer,
    ) -> None:
        self._run, self._gallery, self._contents, self._known = run, gallery, contents, known
        self._indexes, self._training = indexes, training
        self._dry_run: bool = run.job.params["dry_run"]
        self._shape, self._matched = contents.shape, 0
        self._unstored_contents: dict[bytes, str] = {}
        self._unstored_uploads: set[tuple[str, bytes]] = set()
        self._readmit: bool = run.job.params.get("readmit", False)
        with run.store.database.read() as connection:
            self._left_out = leave_out(connection, gallery.id, contents.plan, contents.items, self._readmit)
        self.done = 0  # Items of the archive that have been dealt with.
        if checkpoint := run.job.checkpoint:
            self.report, self.done = Report(**checkpoint["result"]), checkpoint["done"]
            earlier = {item.owner for item in contents.items[: self.done] if isinstance(item.owner, str)}
            self.report.counted |= earlier - {entry.get("subject") for entry in self.report.failed}
        else:
            self.report = Report.of(contents.plan, known, self._left_out, self._dry_run)
            self._begin()

    def load(self, files: Iterable[Unpacked]) -> None:
        for batch in batches(files):
            self._load(batch)
            if self._dry_run:
                self._run.progress(self._progress)
        self.report.conclude(self._contents.plan, self._known)
        with self._run.store.changing(self._gallery.id) as (connection, _):
            self._run.finish(connection, self.report.as_json())

    @property
    def _progress(self) -> float:
        return self.done / max(len(self._contents.items), 1)

    def _transaction(self) -> AbstractContextManager[tuple[Connection, GalleryRow]]:
        store = self._run.store
        return store.reading(self._gallery.id) if self._dry_run else store.changing(self._gallery.id)

    def _amendments(self, connection: Connection) -> list[Amendment]:
        return amendments_in({} if self._dry_run else self._run.fence(connection).params)

    def _save(self, connection: Connection) -> None:
        self._run.save(connection, {"result": self.report.as_json(), "done": self.done}, self._progress)

    def _begin(self) -> None:
        """Warn of nearly identical names, and store the metadata, so that nobody is ever named without theirs."""
        plan = self._contents.plan
        places = plan.first_paths()
        with self._run.store.reading(self._gallery.id) as (connection, gallery):
            for name, others in review.similar_names(
                connection, gallery, [n for n in places if n not in self._left_out]
            ).items():
                self.report.warn(places[name], name, similar_name_caution(others))
        if self._contents.choices and not self._dry_run:
            with self._transaction() as (connection, gallery):
                galleries.adopt_choices(connection, gallery, self._contents.choices)
        if plan.metadata:
            with self._transaction() as (connection, gallery):
                present = partial(present_name, self._amendments(connection))
                given = {now: fields for name, fields in plan.metadata.items() if (now := present(name))}
                own = {now: fields for name, fields in plan.fields.items() if (now := present(name))}
                change = MetadataChange.of(connection, gallery, given, own, keep_other_fields=True)
                if not self._dry_run:
                    gallery = change.commit(connection, gallery)
                    if plan.roster and self._run.job.params.get("name_column") is not None:
                        galleries.remember_name_columns(connection, gallery, plan.roster.name_columns)
                    self._save(connection)

    def _load(self, batch: list[Unpacked]) -> None:
        self.done += len(batch)
        for file in batch:
            if file.error:
                owner = file.item.owner
                self.report.fail(file.item.entry.path, file.error, owner if isinstance(owner, str) else None)
        files = [file for file in batch for _ in file.arrivals]
        arrivals = [arrival for file in batch for arrival in file.arrivals]
        lookalikes = self._lookalikes(files, arrivals)
        with self._transaction() as (connection, gallery):
            kept, arrivals = self._amended(files, arrivals, self._amendments(connection))
            intake = Intake(connection, gallery, arrivals, self._shape)
            cautions = review.twins(connection, gallery, arrivals, self._unstored_contents if self._dry_run else {})
            for place, before in enumerate(kept) if lookalikes else ():
                if before in lookalikes:
                    cautions.setdefault(place, [lookalikes[before]])
            if not self._readmit:
                erased = erasure_marks.among(connection, gallery.id, (arrival.upload_digest for arrival in arrivals))
                for place in (place for place, arrival in enumerate(arrivals) if arrival.upload_digest in erased):
                    cautions.setdefault(place, []).append(ERASED_SAMPLE)
            if not self._shape:
                review.add_odd_shape(cautions, gallery, intake, arrivals)
            self._count(gallery, [files[before] for before in kept], arrivals, intake, cautions)
            if self._dry_run:
                self._shape = intake.shapes.held
            else:
                self._save(connection)
                self._training.retrain_if_due(connection, intake.commit(self._run.store))

    def _lookalikes(self, files: list[Unpacked], arrivals: list[Arrival]) -> dict[int, Caution]:
        gallery = self._gallery
        if gallery.model is None or self._contents.is_export or gallery.samples > LARGEST_MATCHED_GALLERY:
            return {}
        some = list(zip(files, arrivals[: MOST_MATCHED - self._matched], strict=False))
        self._matched += len(some)
        regions = [file.choice.region if file.choice else Region(arrival.values) for file, arrival in some]
        return review.lookalikes(self._indexes, gallery, regions, [arrival.subject for _, arrival in some])

    def _amended(
        self, files: list[Unpacked], arrivals: list[Arrival], amendments: list[Amendment]
    ) -> tuple[Iterable[int], list[Arrival]]:
        """The places of the arrivals that are to be enrolled, and those under their present names."""
        if not amendments and not self._left_out:
            return range(len(arrivals)), arrivals
        kept = {}
        for place, arrival in enumerate(arrivals):
            if not (name := present_name(amendments, arrival.subject, arrival.upload_digest)):
                self.report.skip(files[place].item.entry.path, DELETED)
            elif reason := self._left_out.get(arrival.subject):
                self.report.skip(files[place].item.entry.path, reason.detail)
            else:
                kept[place] = arrival._replace(subject=name)
        return list(kept), list(kept.values())

    def _count(
        self,
        gallery: GalleryRow,
        files: list[Unpacked],
        arrivals: list[Arrival],
        intake: Intake,
        cautions: Mapping[int, list[Caution]],
    ) -> None:
        counts: dict[str, list[int]] = {}
        misfit = None
        for place, (file, arrival, outcome) in enumerate(zip(files, arrivals, intake.outcomes, strict=True)):
            if isinstance(outcome, NearspanError):
                if file is not misfit:
                    self.report.fail(file.item.entry.path, outcome, arrival.subject)
                misfit = file
                continue
            duplicate = outcome.duplicate or (self._dry_run and self._would_repeat(arrival))
            counts.setdefault(arrival.subject, [0, 0])[duplicate] += 1
            if not duplicate and (file.choice or place in cautions):
                self._warn(gallery, file, arrival, outcome, cautions.get(place, []))
        for subject, (enrolled, duplicates) in counts.items():
            self.report.count(subject, enrolled, duplicates)

    def _would_repeat(self, arrival: Arrival) -> bool:
        upload = arrival.subject, arrival.upload_digest
        repeated = upload in self._unstored_uploads
        self._unstored_uploads.add(upload)
        return repeated

    def _warn(
        self, gallery: GalleryRow, file: Unpacked, arrival: Arrival, admitted: Admitted, more: list[Caution]
    ) -> None:
        sample_id = None if self._dry_run else gallery.sample_id(admitted.sample_id)
        own, boxes = (file.choice.cautions, file.choice.boxes) if file.choice else ([], [])
        for caution in own + more:
            self.report.warn(file.item.entry.path, arrival.subject, caution, sample_id, boxes)
