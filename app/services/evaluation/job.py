"""Measuring recipes on a gallery, as a job that changes no model."""

import shutil
import tempfile
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import combinations
from typing import IO, Any, BinaryIO

import numpy as np

from app.jobs.queue import Queue
from app.jobs.run import Run
from app.services.evaluation import report
from app.services.evaluation.plan import CheckedPlan, EvaluationPlan
from app.services.evaluation.report import COMPARISONS_FILE, SCORE, SCORES_FILE, SUBJECT_ID
from app.services.evaluation.samples import EvaluationSamples
from app.storage import audit
from app.storage.folder import disk_errors
from app.storage.records import GalleryRow, Job, Key
from app.storage.store import Store, new_key
from nearspan.core.arrays import Floats, Inputs, Ints
from nearspan.core.domain import MIB, Confusion
from nearspan.core.recipe import Recipe
from nearspan.evaluation.experiments import evaluate
from nearspan.evaluation.summary import Evaluation
from nearspan.evaluation.uncertainty import paired_p_value
from nearspan.recipes.kinds import Modalities
from nearspan.recipes.pipeline import Pipeline
from nearspan.schemas.evaluation import MOST_COMPARISONS, MOST_LEFT_OUT_LISTED, PairedTest

LOADING_SHARE = 0.2


@dataclass(frozen=True)
class Evaluations:
    store: Store
    queue: Queue
    modalities: Modalities

    def submit(self, key: Key, seen: GalleryRow, probes: GalleryRow | None, plan: EvaluationPlan) -> Job:
        """What cannot work is refused before any job starts."""
        self.store.blobs.check()
        probe_id = probes.id if probes else None
        with self.store.reading(seen.id) as (connection, gallery):
            CheckedPlan.of(connection, plan, gallery, probe_id).recipes(self.modalities[gallery.kind], gallery.shape)
        with self.store.changing(gallery.id) as (connection, _):
            job = self.queue.submit(connection, Job("evaluate", gallery.id, asdict(plan), probe_gallery_id=probe_id))
            audit.record(connection, key, "evaluate", gallery.id, job=job.id)
        return job

    def run(self, run: Run) -> None:
        with self.store.reading(run.job.gallery_id) as (connection, gallery):
            plan = EvaluationPlan.from_stored(run.job.params)
            checked = CheckedPlan.of(connection, plan, gallery, run.job.probe_gallery_id)
            chosen = EvaluationSamples.of(connection, checked)
        keeps_all = checked.trials * len(checked.known.subjects) <= MOST_COMPARISONS
        scratch = self.store.folder.scratch if self.store.folder else None
        with disk_errors(), tempfile.TemporaryFile(dir=scratch) as spool:
            results, scores = self._measure(run, chosen, spool if keeps_all else None)

            def write_comparisons(file: BinaryIO) -> None:
                file.write(chosen.subject_ids.astype(SUBJECT_ID).tobytes())
                spool.seek(0)
                shutil.copyfileobj(spool, file, MIB)

            result = {"results": results, "paired_tests": [*map(asdict, _paired_tests(scores))], **_conditions(chosen)}
            files = {SCORES_FILE: lambda file: file.write(scores.data), COMPARISONS_FILE: write_comparisons}
            keys = {name: new_key(gallery.id, "result") for name in files if keeps_all or name == SCORES_FILE}
            with self.store.changing(gallery.id, {keys[name]: files[name] for name in keys}) as (connection, _):
                run.finish(connection, result, keys)

    def _measure(
        self, run: Run, chosen: EvaluationSamples, spool: IO[bytes] | None
    ) -> tuple[list[dict[str, Any]], Inputs]:
        """Each recipe's rates, and each of its probes' outcomes. Every score goes to the spool, if there is one."""
        checked, modality = chosen.checked, self.modalities[chosen.checked.known.gallery.kind]
        recipes, results = checked.recipes(modality, chosen.shape), []
        scores = np.empty((len(recipes), checked.splits * checked.probes), SCORE)
        keep = partial(_spool_comparisons, spool, chosen.labels) if spool else None
        experiment = None
        for place, recipe in enumerate(recipes):
            start, end = place / len(recipes), (place + 1) / len(recipes)
            if experiment is None or _preparation(recipe) != _preparation(recipes[place - 1]):
                experiment, loaded = None, start + LOADING_SHARE * (end - start)  # Let go of the old pictures first.
                experiment = chosen.experiment(self.store, modality, recipe, run.stage(start, loaded))
                start = loaded
            evaluation, trials = evaluate(recipe, experiment, checked.plan.dims, run.stage(start, end), keep)
            results.append(asdict(_by_subject_id(evaluation, chosen.subject_ids)))
            _fill(scores[place], place, trials, chosen)
        return results, scores


def _preparation(recipe: Recipe) -> tuple[object, ...]:
    """All that a recipe's inputs depend on. Equal features are one object."""
    return Pipeline(recipe).feature, recipe.networks, recipe.fused_with and _preparation(recipe.fused_with)


def _paired_tests(scores: Inputs) -> list[PairedTest]:
    """Each row of `scores` is one recipe's outcomes, on the same probes in the same order."""
    members = scores[:, scores[0]["rank"] > 0]
    hits, subjects = members["rank"] == 1, members[0]["truth"]
    return [
        PairedTest(a, b, float(hits[a].mean() - hits[b].mean()), paired_p_value(hits[a], hits[b], subjects))
        for a, b in combinations(range(len(scores)), 2)
    ]


def _conditions(chosen: EvaluationSamples) -> dict[str, Any]:
    checked = chosen.checked
    return {
        "subjects": len(checked.known.subjects),
        "train_per_subject": checked.train_per_subject,
        "splits": checked.splits,
        "probes": checked.probes,
        "strangers": checked.strangers,
        "copied_probes": chosen.copied_probes,
        "learned_from": checked.teaching
        and {
            "subjects": len(checked.teaching.subjects),
            "samples": len(chosen.teaching),
            "shared_subjects": len(
                checked.teaching.subjects.keys() & (checked.probing or checked.known).subjects.keys()
            ),
        },
        "left_out": [subject.id for subject in checked.left_out[:MOST_LEFT_OUT_LISTED]],
        "left_out_count": len(checked.left_out),
    }


def _spool_comparisons(spool: IO[bytes], labels: Ints, rows: Ints, scores: Floats) -> None:
    stored = np.empty(len(rows), report.comparison_row(scores.shape[1]))
    stored["genuine"], stored["scores"] = labels[rows], scores
    spool.write(stored.data)


def _by_subject_id(evaluation: Evaluation, ids: Ints) -> Evaluation:
    pairs = [Confusion(int(ids[c.subject]), int(ids[c.confused_with]), c.count) for c in evaluation.confusions]
    return replace(evaluation, confusions=pairs)


def _fill(scores: Inputs, recipe: int, trials: Inputs, chosen: EvaluationSamples) -> None:
    ids = np.array([(sample.id, sample.subject_id) for sample in chosen.samples], np.int64)
    scores["recipe"], scores["answer"] = recipe, chosen.subject_ids[trials["answer"]]
    scores["sample"], scores["truth"] = ids[trials["row"]].T
    for name in ("split", "score", "rank"):
        scores[name] = trials[name]
