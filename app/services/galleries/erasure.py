"""Deleting at once, then erasing every trace.

A deletion removes rows and marks as tainted whatever else may hold something of them: packs, models and jobs. One job
for each burst of deletions then replaces all that is marked, and cleans the database's files.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from app.jobs.queue import Queue
from app.jobs.run import Run
from app.services.galleries.amendments import Amendment, tell_imports
from app.services.galleries.job_traces import blank, erase_from_jobs
from app.services.models.trainer import Trainer
from app.services.models.trim import trim
from app.services.sightings.resemblance import Resemblance
from app.services.sightings.visitor_groups import forget_pictures
from app.storage import (
    audit,
    confirmations,
    erasure_marks,
    galleries,
    jobs,
    keys,
    models,
    packs,
    samples,
    sightings,
    subjects,
    tables,
    visitors,
)
from app.storage.records import GalleryRow, Job, Key, Sample, Subject
from app.storage.store import ROWS_IN_RESERVE, Store

QUIET_SECONDS = 1.5  # A burst of deletions has ended when none comes for this long.
LONGEST_DELAY_SECONDS = 30.0


@dataclass(frozen=True)
class Erasure:
    """Each deletion returns its reference: the id of its entry in the audit trail, which names the job to wait for."""

    store: Store
    queue: Queue
    training: Trainer
    resemblance: Resemblance

    def delete_sample(self, key: Key, seen: GalleryRow, sample_id: str, keep_subject: bool = False) -> str:
        """A subject goes with their last sample only if nothing else of theirs could go with them."""
        with self.store.changing(seen.id, urgent=True) as (connection, gallery):
            sample = samples.by_id(connection, gallery.id, gallery.sample_number(sample_id))
            subject = subjects.by_ids(connection, gallery.id, [sample.subject_id])[sample.subject_id]
            left = subject.samples - 1
            stays = keep_subject or any((left, subject.metadata, subject.display_name, gallery.keep_sightings_days))
            job_id = self._remove(connection, gallery, subject, [sample], stays)
            one_of_several = sample.upload_digest.hex() if left else None
            tell_imports(connection, gallery.id, Amendment(subject.name, upload_digest=one_of_several))
            details = {"sample": sample_id, "erase_job": job_id}
            return audit.record(connection, key, "delete_sample", gallery.id, subject.id, **details)

    def delete_samples_of(self, key: Key, seen: GalleryRow, name: str) -> int:
        """Delete all of a subject's samples, and keep the subject. Return how many there were."""
        with self.store.changing(seen.id, urgent=True) as (connection, gallery):
            subject = subjects.by_name(connection, gallery.id, name)
            if own := samples.of_subjects(connection, gallery.id, [subject.id]):
                details = {"samples": len(own), "erase_job": self._remove(connection, gallery, subject, own, True)}
                tell_imports(connection, gallery.id, Amendment(name))
                audit.record(connection, key, "delete_sample", gallery.id, subject.id, **details)
        return len(own)

    def delete_subject(self, key: Key, seen: GalleryRow, name: str) -> str:
        alike = self.resemblance.visitors_like(seen, name)
        while self.store.is_full() and self._remove_some_sightings(seen, name):
            pass
        with self.store.changing(seen.id, urgent=True) as (connection, gallery):
            subject = subjects.by_name(connection, gallery.id, name)
            own = samples.of_subjects(connection, gallery.id, [subject.id])
            seen_as = self._forget_face(connection, gallery, own, alike)
            erasure_marks.add(connection, gallery.id, [name])
            job_id = self._remove(connection, gallery, subject, own, stays=False)
            tell_imports(connection, gallery.id, Amendment(name))
            details = {"samples": subject.samples, **seen_as, "erase_job": job_id}
            return audit.record(connection, key, "delete_subject", gallery.id, subject.id, **details)

    def retire(self, key: Key, seen: GalleryRow, name: str) -> str:
        """Erase a subject's biometric data. They stay, with their details and their sightings."""
        alike = self.resemblance.visitors_like(seen, name)
        with self.store.changing(seen.id, urgent=True) as (connection, gallery):
            return self.retire_locked(connection, key, gallery, subjects.by_name(connection, gallery.id, name), alike)

    def retire_locked(
        self, connection: Connection, key: Key, gallery: GalleryRow, subject: Subject, alike: Sequence[int]
    ) -> str:
        """`alike` are the visitors who are that person."""
        own = samples.of_subjects(connection, gallery.id, [subject.id])
        details: dict[str, Any] = {"samples": len(own), **self._forget_face(connection, gallery, own, alike)}
        if own:
            details["erase_job"] = self._remove(connection, gallery, subject, own, stays=True)
            gallery = galleries.live(galleries.by_id(connection, gallery.id))
        confirmations.erase(connection, gallery.id, subject.id)
        retired = subject._replace(retired=subject.retired or time.time())
        subjects.describe(connection, galleries.change(connection, gallery), [retired])
        tell_imports(connection, gallery.id, Amendment(subject.name))
        return audit.record(connection, key, "retire_subject", gallery.id, subject.id, **details)

    def take_back(self, connection: Connection, gallery: GalleryRow, subject: Subject, gone: Sequence[Sample]) -> str:
        """Delete samples that were never theirs. The subject goes too if that leaves nothing but their name."""
        has_sightings = sightings.of_subject(connection, gallery.id, subject.id, 1)
        stays = any((subject.samples > len(gone), subject.metadata, subject.display_name, has_sightings))
        return self._remove(connection, gallery, subject, gone, stays)

    def _forget_face(
        self, connection: Connection, gallery: GalleryRow, own: Sequence[Sample], alike: Sequence[int]
    ) -> dict[str, Any]:
        """Remove the visitors who are this person, and mark their files. Return what the audit trail says of it."""
        if not self.store.is_full():  # Its reserve is for deleting.
            erasure_marks.add(connection, gallery.id, [sample.upload_digest for sample in own])
        pictures = visitors.pictures(connection, gallery.id, alike) if alike else []
        forget_pictures(connection, gallery.id, [], pictures)
        gone = sorted({gallery.public_id(picture.visitor_id) for picture in pictures})
        return {"visitors": gone} if gone else {}

    def _remove_some_sightings(self, gallery: GalleryRow, name: str) -> bool:
        """A full disk cannot delete a long history in one transaction. False once none is left."""
        with self.store.changing(gallery.id, urgent=True) as (connection, _):
            subject = subjects.by_name(connection, gallery.id, name)
            some = sightings.of_subject(connection, gallery.id, subject.id, ROWS_IN_RESERVE)
            sightings.remove(connection, gallery.id, some)
            return bool(some)

    def delete_gallery(self, key: Key, seen: GalleryRow) -> str:
        with self.store.changing(seen.id, urgent=True) as (connection, gallery):
            keys.withdraw_gallery(connection, gallery.name or "")
            jobs.taint(connection, gallery.id)
            details = {"samples": gallery.samples, "erase_job": self._queue(connection, gallery, delay=0)}
            reference = audit.record(connection, key, "delete_gallery", gallery.id, **details)  # While it has a name.
            galleries.change(connection, gallery, name=None, model=None, erasure_pending=True)
            for job in jobs.unfinished(connection, gallery.id):
                if job.type != "erase" and (locked := jobs.find(connection, job.id, lock=True)):
                    self.queue.cancel(connection, locked)
            return reference

    def clear_traces(self, connection: Connection, gallery: GalleryRow) -> str:
        """For rows that no model or job has seen, and that the caller has deleted. Return the erasing job's id."""
        return self._queue(connection, galleries.change(connection, gallery, erasure_pending=True), QUIET_SECONDS)

    def _remove(
        self, connection: Connection, gallery: GalleryRow, subject: Subject, gone: Sequence[Sample], stays: bool
    ) -> str:
        """Delete samples of one subject and, unless the subject `stays`, their row too."""
        left = subject.samples - len(gone)
        values: dict[str, Any] = {
            "samples": gallery.samples - len(gone),
            "subjects": gallery.subjects - bool(gone and not left),
            "unenrolled": gallery.unenrolled + (stays and not left) - (not gone),
        }
        if not values["samples"]:
            values |= {"model": None, "pinned": False, "height": None, "width": None}
        gallery = galleries.change(connection, gallery, erasure_pending=True, **values)
        if stays:
            subjects.set_counts(connection, gallery, {subject.id: left})
        else:
            subjects.remove(connection, gallery, subject.id)
        if gone:
            samples.remove(connection, gallery.id, [sample.id for sample in gone])
            packs.taint(connection, gallery.id, gone)
            models.taint(connection, gallery.id, min(sample.id for sample in gone))
        if self.store.is_full():  # Its reserve is too small for editing reports.
            jobs.taint(connection, gallery.id)
        else:
            erase_from_jobs(connection, gallery, subject, gone, stays)
        return self._queue(connection, gallery, QUIET_SECONDS)

    def _queue(self, connection: Connection, gallery: GalleryRow, delay: float) -> str:
        """Return the id of the job that will remove the traces of what has just been deleted."""
        for job in jobs.unfinished(connection, gallery.id, "erase"):
            # Locked, so that it cannot start before this deletion is committed.
            if (locked := jobs.find(connection, job.id, lock=True)) and locked.status == "queued":
                jobs.change(
                    connection, locked, not_before=min(time.time() + delay, job.created + LONGEST_DELAY_SECONDS)
                )
                return job.id
        return self.queue.submit(connection, Job("erase", gallery.id, {}, automatic=True), delay).id

    def run(self, run: Run) -> None:
        """Each step can be repeated. A deletion that comes meanwhile queues another erasure, which ends the state."""
        gallery_id = run.job.gallery_id
        with self.store.database.write() as connection:
            gallery = galleries.by_id(connection, gallery_id, lock=True)
            for job in jobs.tainted(connection, gallery_id):
                blank(connection, job)
            neighbours = jobs.probed_with(connection, gallery_id)
        try:
            if gallery and gallery.name:
                self._replace_tainted(run)
            else:
                self._purge(gallery_id)
        finally:  # Even while no successor can be trained, the pixels and the names go.
            # An evaluation keeps its files with the gallery that it trained on, which may be another.
            for owner in {gallery_id, *neighbours}:
                self.store.sweep(owner, wait=True)
            self.store.database.scrub()
        with self.store.database.write() as connection:
            gallery = galleries.by_id(connection, gallery_id, lock=True)
            run.finish(connection, {})
            if gallery and not jobs.unfinished(connection, gallery_id, "erase"):
                if gallery.name is None:
                    galleries.forget(connection, gallery_id)
                else:
                    galleries.change(connection, gallery, erasure_pending=False)

    def _purge(self, gallery_id: int) -> None:
        """Files go first, since a full disk needs their room to delete the other rows."""
        for parts in (tables.FILES, tables.CONTENTS):
            with self.store.database.write() as connection:
                galleries.purge(connection, gallery_id, parts)
            self.store.sweep(gallery_id, wait=True)
        self.store.blobs.delete(self.store.unaccounted(gallery_id))  # What an older catalogue has lost track of.

    def _replace_tainted(self, run: Run) -> None:
        gallery_id = run.job.gallery_id
        with self.store.changing(gallery_id, urgent=True) as (connection, gallery):
            models.remove_tainted(connection, gallery)
            active = models.active(connection, gallery)
        packs.rewrite_all(self.store, gallery_id, packs.first_tainted, urgent=True)
        if active and active.tainted and not trim(run, active, self.training.modalities):
            self.training.replace_tainted(run, gallery)
