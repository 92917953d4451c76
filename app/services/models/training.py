"""Training a gallery's model: when asked, when it is outgrown, and when an erasure needs a successor."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from sqlalchemy import Connection

from app.jobs.queue import Order, Queue
from app.jobs.run import Run
from app.services.models.loading import load, snapshot
from app.storage import audit, galleries, jobs, models, samples, subjects
from app.storage.records import Gallery, Job, Key, Model
from app.storage.store import Store, new_key
from nearspan.errors import InvalidRequest, NotEnoughSamples
from nearspan.recipes import Choices, outgrown, resolve
from nearspan.training.training import train

SETTLE_SECONDS = 1.0  # Enrolments come in bursts, and one retraining serves a whole burst.
LOADING_SHARE = 0.2


def choices_from(stored: dict[str, Any]) -> Choices:
    return Choices(**{**stored, "size": stored["size"] and tuple(stored["size"])})


def outcome(model: Model, gallery: Gallery) -> dict[str, Any]:
    """What callers see of a model, with subjects and samples still by number."""
    shown = ("version", "recipe", "threshold", "subjects", "samples", "quality", "automatic", "damaged", "created")
    return {**{name: getattr(model, name) for name in shown}, "active": model.version == gallery.model}


@dataclass(frozen=True)
class Training:
    store: Store
    queue: Queue

    def submit(self, key: Key, seen: Gallery, choices: Choices, activate: bool) -> Job:
        self.store.blobs.check()
        with self.store.reading(seen.id) as (connection, gallery):
            counts = np.array(subjects.sample_counts(connection, gallery.id), np.int64)
        resolve(choices, gallery.kind, gallery.shape, counts)  # What cannot work is refused before any job starts.
        with self.store.changing(gallery.id) as (connection, _):
            order = Order("train", gallery.id, {"choices": asdict(choices), "activate": activate})
            job = self.queue.submit(connection, order)
            audit.record(connection, key, "train", gallery.id, job=job.id)
        return job

    def retrain_if_outgrown(self, connection: Connection, gallery: Gallery) -> None:
        """Call it in the transaction that has made the gallery grow."""
        if _outgrown(gallery, models.active(connection, gallery)) and not any(
            job.type == "train" and job.automatic and job.status == "queued"
            for job in jobs.unfinished(connection, gallery.id)
        ):
            order = Order("train", gallery.id, {"reason": "outgrown"}, automatic=True, delay=SETTLE_SECONDS)
            self.queue.submit(connection, order)

    def run(self, run: Run) -> None:
        if run.job.automatic:
            self._retrain(run)
            return
        with self._trained(run, choices_from(run.job.params["choices"])) as (connection, gallery, model):
            if run.job.params["activate"]:
                gallery = galleries.change(connection, gallery, model=model.version, pinned=False)
            self._finish(run, connection, gallery, model)

    def _retrain(self, run: Run) -> None:
        with self.store.changing(run.job.gallery_id) as (connection, gallery):
            old = models.active(connection, gallery)
            if old is None or not _outgrown(gallery, old):  # Another job has seen to it meanwhile.
                run.finish(connection, outcome(old, gallery) if old else {})
                return
        with self.succeeding(run, old) as (connection, gallery, model):
            self._finish(run, connection, gallery, model)

    def _finish(self, run: Run, connection: Connection, gallery: Gallery, model: Model) -> None:
        run.finish(connection, outcome(model, gallery))
        self.retrain_if_outgrown(connection, gallery)

    @contextmanager
    def succeeding(self, run: Run, old: Model) -> Iterator[tuple[Connection, Gallery, Model]]:
        """Train by an active model's choices, and serve the result unless somebody has activated another meanwhile."""
        with self._trained(run, choices_from(old.choices), automatic=True) as (connection, gallery, model):
            if gallery.model == old.version:
                gallery = galleries.change(connection, gallery, model=model.version)
            models.prune(connection, gallery)
            yield connection, gallery, model

    @contextmanager
    def _trained(
        self, run: Run, choices: Choices, *, automatic: bool = False
    ) -> Iterator[tuple[Connection, Gallery, Model]]:
        """Train on the gallery as it is now, and open the transaction that records the model."""
        seen = snapshot(self.store, run.job.gallery_id)
        gallery, shape = seen.gallery, seen.shape
        counts = np.unique([sample.subject_id for sample in seen.samples], return_counts=True)[1]
        try:
            recipe = resolve(choices, gallery.kind, shape, counts)
        except (InvalidRequest, NotEnoughSamples):
            if not automatic:
                raise
            recipe = resolve(Choices(false_match_rate=choices.false_match_rate), gallery.kind, shape, counts)
        loaded = load(self.store, gallery.id, seen.samples, recipe, run.stage(0, LOADING_SHARE))
        del seen
        trained = train(recipe, loaded.inputs, loaded.labels, loaded.ids, run.stage(LOADING_SHARE, 1))
        del loaded
        index = trained.index
        model = Model(
            gallery_id=gallery.id,
            version=0,
            file=new_key(gallery.id, "npz"),
            choices=asdict(choices),
            recipe=asdict(index.recipe),
            quality=asdict(trained.quality),
            threshold=float(index.threshold()),
            subjects=gallery.subjects,
            samples=gallery.samples,
            revision=gallery.revision,
            last_sample=gallery.last_sample,
            automatic=automatic,
            tainted=False,
            damaged=False,
            created=time.time(),
        )
        arrays = index.to_arrays()
        with self.store.changing(gallery.id, {model.file: lambda f: models.write_file(f, arrays)}) as (connection, now):
            run.fence(connection)
            left = samples.count_up_to(connection, now.id, model.last_sample)
            if not left:
                raise NotEnoughSamples("Every sample was deleted during the training. Enrol some, then train.")
            # Refusing a model that saw a deleted sample would starve training while deletions go on. It serves without
            # that sample instead, until the erasure that waits behind this job replaces it.
            model = replace(model, version=now.last_model + 1, tainted=left < model.samples)
            models.add(connection, model)
            yield connection, galleries.change(connection, now, last_model=model.version), model


def _outgrown(gallery: Gallery, model: Model | None) -> bool:
    if model is None or gallery.pinned:
        return False
    return outgrown(model.subjects, model.samples, gallery.subjects, gallery.samples)
