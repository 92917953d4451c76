"""Training a gallery's model: when asked, when it has none or an outdated one, and after an erasure."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from sqlalchemy import Connection

from app.jobs.queue import Queue
from app.jobs.run import Run
from app.services.models.served_model import lacks_networks, needs_other_networks, networks_missing
from app.services.models.stored_regions import Snapshot, keeping_analyses, snapshot
from app.storage import audit, galleries, jobs, models, samples, subjects
from app.storage.records import GalleryRow, Job, Key, ModelRow
from app.storage.store import Store, new_key
from nearspan.core.recipe import Choices
from nearspan.errors import InvalidRequest, NoNetworks, NotEnoughSamples
from nearspan.files.model_files import FORMAT
from nearspan.recipes.kinds import Modalities
from nearspan.recipes.resolution import resolve
from nearspan.recognizer import Recognizer
from nearspan.training.trainer import outgrown

SETTLE_SECONDS = 1.0  # Enrolments come in bursts, and one retraining serves a whole burst.
REST_SECONDS = 30.0  # After a training that the service asked for has failed. It may have taken all the memory.
Trained = tuple[Connection, GalleryRow, ModelRow]


def outcome(model: ModelRow, gallery: GalleryRow) -> dict[str, Any]:
    """What callers see of a model, with subjects and samples still by number."""
    shown = ("version", "recipe", "threshold", "subjects", "samples", "quality", "automatic", "damaged", "created")
    return {**{name: getattr(model, name) for name in shown}, "active": model.version == gallery.model}


@dataclass(frozen=True)
class Trainer:
    store: Store
    queue: Queue
    modalities: Modalities

    def submit(self, key: Key, seen: GalleryRow, choices: Choices, activate: bool) -> Job:
        self.store.blobs.check()
        with self.store.reading(seen.id) as (connection, gallery):
            counts = np.array(subjects.sample_counts(connection, gallery.id), np.int64)
        # What cannot work is refused before any job starts.
        resolve(choices, self.modalities[gallery.kind], gallery.shape, counts)
        without_networks = activate and self.gives_up_networks(key, gallery)
        with self.store.changing(gallery.id) as (connection, _):
            params = {"choices": asdict(choices), "activate": activate, "without_networks": without_networks}
            job = self.queue.submit(connection, Job("train", gallery.id, params))
            audit.record(connection, key, "train", gallery.id, job=job.id)
        return job

    def gives_up_networks(self, key: Key, gallery: GalleryRow) -> bool:
        """Whether serving a model from here would cost the gallery its networks, which only an admin may decide."""
        if (lacking := self._lacks_networks(gallery)) and not key.holds("admin"):
            raise networks_missing(gallery)
        return lacking

    def retrain_if_due(self, connection: Connection, gallery: GalleryRow) -> None:
        """Call it in the transaction that has made the gallery grow, or has given it another model."""
        model = models.active(connection, gallery)
        if not (model and (reason := self._reason(gallery, model))):
            return
        trainings = jobs.unfinished(connection, gallery.id, "train")
        if not any(job.automatic and job.status == "queued" for job in trainings):
            settle = REST_SECONDS if recent_failure(connection, gallery) else SETTLE_SECONDS
            self._order(connection, gallery, reason, settle if reason == "outgrown" else 0)

    def train_soon(self, connection: Connection, gallery: GalleryRow) -> Job | None:
        """The job that will give a locked gallery a model that can be served, unless it has one."""
        reason = self._reason(gallery, models.active(connection, gallery))
        if reason in (None, "outgrown"):
            return None
        trainings = jobs.unfinished(connection, gallery.id, "train")
        coming = (job for job in trainings if job.automatic or job.params["activate"])
        return next(coming, None) or self._order(connection, gallery, reason)

    def catch_up_all(self) -> None:
        """At start: queue a training for each gallery whose model an upgrade, or other networks, have outdated."""
        with self.store.database.read() as connection:
            active = {model.gallery_id: model for model in models.all_active(connection)}
            trained = galleries.by_ids(connection, list(active)).values()
        outdated = [one.id for one in trained if self._reason(one, active[one.id]) not in (None, "outgrown")]
        for gallery_id in outdated:
            with self.store.changing(gallery_id) as (connection, gallery):
                self.train_soon(connection, gallery)

    def run(self, run: Run) -> None:
        if run.job.automatic:
            self._retrain(run)
            return
        params = run.job.params
        with self._trained(run, Choices.from_json(params["choices"])) as (connection, gallery, model):
            if params["activate"]:
                # The server that took the request had networks, or this gallery needed none then.
                if self._lacks_networks(gallery) and not params.get("without_networks"):
                    raise networks_missing(gallery)
                gallery = galleries.activate(connection, gallery, model)
            self._finish(run, connection, gallery, model)

    def replace_tainted(self, run: Run, seen: GalleryRow) -> None:
        """For an erasure. It cannot wait for missing networks, so the gallery then has no model until they are back."""
        if not self._lacks_networks(seen):
            with self._succeeding(run, seen) as (connection, gallery, _):
                models.remove_tainted(connection, gallery)
            return
        with self.store.changing(seen.id, urgent=True) as (connection, gallery):
            run.fence(connection)
            if gallery.model == seen.model:
                gallery = galleries.change(connection, gallery, model=None, pinned=False)
            models.remove_tainted(connection, gallery)

    @contextmanager
    def _succeeding(self, run: Run, seen: GalleryRow) -> Iterator[Trained]:
        """Train by the gallery's choices, and serve the result unless somebody has chosen otherwise meanwhile."""
        with self._trained(run, seen.choices, automatic=True) as (connection, gallery, model):
            if (gallery.model, gallery.choices) == (seen.model, seen.choices):
                # A suspension protects the model that somebody chose, so it ends with that model.
                gallery = galleries.activate(connection, gallery, model)
            models.prune(connection, gallery)
            yield connection, gallery, model

    def _lacks_networks(self, gallery: GalleryRow) -> bool:
        return lacks_networks(gallery, self.modalities[gallery.kind])

    def _order(self, connection: Connection, gallery: GalleryRow, reason: str, delay: float = 0) -> Job:
        params = {"reason": reason, "revision": gallery.revision, "finder": self.modalities[gallery.kind].finder.name}
        return self.queue.submit(connection, Job("train", gallery.id, params, automatic=True), delay)

    def _check_same_networks(self, job: Job, gallery: GalleryRow) -> None:
        if self._lacks_networks(gallery):
            raise networks_missing(gallery)
        own = self.modalities[gallery.kind].finder.name
        if job.params.get("reason") == "networks" and (asked := job.params["finder"]) != own:
            raise NoNetworks(
                f"A server that finds faces with {asked} asked for this training, and the worker has {own}. "
                "Give every replica and worker the same NEARSPAN_NETWORKS_DIR."
            )

    def _reason(self, gallery: GalleryRow, model: ModelRow | None) -> str | None:
        """Why the service should train by itself, if it should."""
        if self._lacks_networks(gallery):  # A model without them would name far fewer people, and nobody would know.
            return None
        if model is None:
            return "untrained" if gallery.samples else None
        if model.format != FORMAT:
            return "upgraded"
        modality = self.modalities[gallery.kind]
        could_gain = not model.recipe["networks"] and modality.networks_for(gallery.choices)
        if needs_other_networks(model, modality) or (could_gain and not gallery.pinned):
            return "networks"
        grown = outgrown(model.subjects, model.samples, gallery.subjects, gallery.samples)
        return "outgrown" if grown and not gallery.pinned else None

    def _retrain(self, run: Run) -> None:
        with self.store.changing(run.job.gallery_id) as (connection, gallery):
            old = models.active(connection, gallery)
            if not self._reason(gallery, old):  # Another job has seen to it meanwhile, or this worker cannot.
                self._check_same_networks(run.job, gallery)
                run.finish(connection, outcome(old, gallery) if old else {})
                return
        if old and old.format != FORMAT:  # An upgrade keeps the model's version, which callers may have noted.
            training = self._trained(run, gallery.choices, automatic=True, replacing=old)
        else:
            training = self._succeeding(run, gallery)
        with training as (connection, gallery, model):
            self._finish(run, connection, gallery, model)
        if old and old.version == model.version:
            self.store.sweep(gallery.id)

    def _finish(self, run: Run, connection: Connection, gallery: GalleryRow, model: ModelRow) -> None:
        run.finish(connection, outcome(model, gallery))
        self.retrain_if_due(connection, gallery)

    def _recognizer(self, run: Run, seen: Snapshot, choices: Choices, automatic: bool) -> Recognizer:
        modality, counts, shape = self.modalities[seen.gallery.kind], seen.counts, seen.shape
        try:
            resolve(choices, modality, shape, counts)
        except (InvalidRequest, NoNetworks, NotEnoughSamples):
            if not automatic:
                raise
            choices = Choices(false_match_rate=choices.false_match_rate)
        recognizer = Recognizer(modality, **vars(choices))
        with keeping_analyses(self.store, seen.gallery.id) as keep:
            recognizer.train(seen.regions(self.store, modality), counts, shape, run.progress, keep)
        return recognizer

    @contextmanager
    def _trained(
        self, run: Run, choices: Choices, *, automatic: bool = False, replacing: ModelRow | None = None
    ) -> Iterator[Trained]:
        """Train on the gallery as it is now, and open the transaction that records the model."""
        seen = snapshot(self.store, run.job.gallery_id)
        gallery, recognizer = seen.gallery, self._recognizer(run, seen, choices, automatic)
        model = _model_of(recognizer, gallery, choices, automatic)
        with self.store.changing(gallery.id, {model.file: recognizer.save}) as (connection, now):
            run.fence(connection)
            left = samples.count_up_to(connection, now.id, model.last_sample)
            if not left:
                raise NotEnoughSamples("Every sample was deleted during the training. Enrol some, then train.")
            # Refusing a model that saw a deleted sample would starve training while deletions go on. It serves without
            # that sample instead, until the erasure that waits behind this job replaces it.
            model = replace(model, version=now.last_model + 1, tainted=left < model.samples)
            if replacing and models.remove(connection, replacing):
                model = replace(model, version=replacing.version, automatic=replacing.automatic)
                if now.model == model.version:
                    now = galleries.activate(connection, now, model, now.pinned)
            models.add(connection, model)
            yield connection, galleries.change(connection, now, last_model=max(model.version, now.last_model)), model


def recent_failure(connection: Connection, gallery: GalleryRow) -> Job | None:
    """The gallery's last training, if the service asked for it and it has just failed."""
    job = jobs.latest(connection, gallery.id, "train")
    has_failed = job and job.automatic and job.status == "failed"
    return job if job and has_failed and abs(time.time() - (job.finished or 0)) < REST_SECONDS else None


def _model_of(recognizer: Recognizer, gallery: GalleryRow, choices: Choices, automatic: bool) -> ModelRow:
    """The row of a model that was trained on the gallery as it is given, yet without a version."""
    assert recognizer.quality
    return ModelRow(
        gallery_id=gallery.id,
        version=0,
        file=new_key(gallery.id, "npz"),
        choices=asdict(choices),
        recipe=asdict(recognizer.recipe),
        quality=asdict(recognizer.quality),
        threshold=recognizer.index.threshold(),
        subjects=gallery.subjects,
        samples=gallery.samples,
        revision=gallery.revision,
        last_sample=gallery.last_sample,
        automatic=automatic,
        tainted=False,
        damaged=False,
        created=time.time(),
        format=FORMAT,
    )
