"""Measuring recipes on a gallery, as a job that changes no model."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from app.jobs.queue import Order, Queue
from app.jobs.run import Run
from app.services.evaluation.plan import Cast, Design, Plan
from app.services.evaluation.report import SCORE, SCORES_FILE
from app.services.models.loading import Snapshot, stored_regions
from app.storage import audit, galleries
from app.storage.records import Gallery, Job, Key
from app.storage.store import Store
from nearspan.arrays import Inputs
from nearspan.domain import Confusion
from nearspan.errors import NotEnoughSamples
from nearspan.evaluation.experiments import Experiment, evaluate
from nearspan.evaluation.protocols import salt_and_pepper
from nearspan.evaluation.tally import Evaluation
from nearspan.modalities import Modalities
from nearspan.pipeline import Pipeline
from nearspan.recipes import Recipe

LOADING_SHARE = 0.2
MOST_LEFT_OUT_LISTED = 1000


@dataclass(frozen=True)
class Evaluations:
    store: Store
    queue: Queue
    modalities: Modalities

    def submit(self, key: Key, seen: Gallery, probes: Gallery | None, plan: Plan) -> Job:
        """What cannot work is refused before any job starts."""
        self.store.blobs.check()
        probe_id = probes.id if probes else None
        with self.store.reading(seen.id) as (connection, gallery):
            probes = None if probe_id is None else galleries.live(galleries.by_id(connection, probe_id))
            Design.of(connection, plan, gallery, probes).recipes(self.modalities[gallery.kind], gallery.shape)
        with self.store.changing(gallery.id) as (connection, _):
            job = self.queue.submit(connection, Order("evaluate", gallery.id, asdict(plan), probe_gallery_id=probe_id))
            audit.record(connection, key, "evaluate", gallery.id, job=job.id)
        return job

    def run(self, run: Run) -> None:
        plan, probe_id = Plan.from_stored(run.job.params), run.job.probe_gallery_id
        with self.store.reading(run.job.gallery_id) as (connection, gallery):
            probes = None if probe_id is None else galleries.live(galleries.by_id(connection, probe_id))
            design = Design.of(connection, plan, gallery, probes)
            cast = Cast.of(connection, design)
        recipes = design.recipes(self.modalities[gallery.kind], Snapshot(gallery, cast.samples[: cast.known]).shape)
        results: list[dict[str, Any]] = []
        scores, experiment = np.empty((len(recipes), design.splits * design.probes), SCORE), None
        for place, recipe in enumerate(recipes):
            start, end = place / len(recipes), (place + 1) / len(recipes)
            if experiment is None or Pipeline(recipe).feature is not Pipeline(recipes[place - 1]).feature:
                experiment, loaded = None, start + LOADING_SHARE * (end - start)  # Let go of the old pictures first.
                experiment, start = self._load(design, cast, recipe, run.stage(start, loaded)), loaded
            evaluation, trials = evaluate(recipe, experiment, plan.dims, run.stage(start, end))
            results.append(asdict(_by_subject_id(evaluation, cast)))
            _fill(scores[place], place, trials, cast)
        result = {
            "results": results,
            "subjects": len(design.known.subjects),
            "train_per_subject": design.train_per_subject,
            "splits": design.splits,
            "probes": design.probes,
            "strangers": design.strangers,
            "copied_probes": cast.copied_probes,
            "left_out": [subject.id for subject in design.left_out[:MOST_LEFT_OUT_LISTED]],
            "left_out_count": len(design.left_out),
        }
        run.succeed(result, {SCORES_FILE: scores.tobytes()})

    def _load(self, design: Design, cast: Cast, recipe: Recipe, progress: Callable[[float], None]) -> Experiment:
        """Frame the samples in the order that they are stored, into the rows that the cast gives them."""
        density, total, done = design.plan.salt_and_pepper, len(cast.samples), 0
        modality, prepare = self.modalities[recipe.kind], Pipeline(recipe).feature.prepare
        inputs: Inputs = np.empty(0)
        noisy = None
        for side, span in ((design.known, range(cast.known)), (design.probing, range(cast.known, total))):
            if side is None:
                continue
            rows, wanted = {cast.samples[row].id: row for row in span}, sorted(cast.samples[row] for row in span)
            for sample_id, _, region in stored_regions(self.store, side.gallery.id, wanted, modality):
                row, prepared = rows[sample_id], prepare(region)
                if not done:
                    inputs = np.empty((total, *prepared.shape), prepared.dtype)
                    noisy = np.zeros_like(inputs) if density else None
                inputs[row], done = prepared, done + 1
                if noisy is not None and side is (design.probing or design.known):
                    spoiled = salt_and_pepper(region.values, density, design.plan.seed, row)
                    noisy[row] = prepare(modality.restored(spoiled))
                progress(done / total)
        if done < total:
            raise NotEnoughSamples("Samples were erased during the evaluation. Submit it again.")
        return Experiment(inputs, cast.labels, cast.splits, noisy)


def _by_subject_id(evaluation: Evaluation, cast: Cast) -> Evaluation:
    ids = cast.subject_ids
    pairs = [Confusion(int(ids[c.subject]), int(ids[c.confused_with]), c.count) for c in evaluation.confusions]
    return replace(evaluation, confusions=pairs)


def _fill(scores: Inputs, recipe: int, trials: Inputs, cast: Cast) -> None:
    ids = np.array([(sample.id, sample.subject_id) for sample in cast.samples], np.int64)
    scores["recipe"], scores["answer"] = recipe, cast.subject_ids[trials["answer"]]
    scores["sample"], scores["truth"] = ids[trials["row"]].T
    for name in ("split", "score", "rank"):
        scores[name] = trials[name]
