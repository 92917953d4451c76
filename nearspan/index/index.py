"""A trained model with the gallery's present samples: what answers a probe."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from typing import NamedTuple, Self

import numpy as np

from nearspan.arrays import Floats, Inputs, Ints, chunks, unit
from nearspan.errors import SubjectNotFound
from nearspan.features.representations import DESCRIBED_AT_ONCE, descriptor_for
from nearspan.index.matcher import Fits, Matcher
from nearspan.index.model import Cohort, Model, Novelty
from nearspan.index.rows import Rows
from nearspan.projections.space import Space
from nearspan.recipes import Recipe
from nearspan.scoring.calibration import Calibration

FORMAT = 1
SCORES_AT_ONCE = 2**20


class Matches(NamedTuple):
    """The best subjects for each probe, best first: each (probes, k)."""

    labels: Ints
    scores: Floats
    distances: Floats
    sample_ids: Ints


class Comparison(NamedTuple):
    """Every probe against every subject, in the order of `Index.labels`: each (probes, subjects)."""

    scores: Floats
    distances: Floats


class Index:
    """Many threads may search at once; `update` is called alone."""

    def __init__(self, matcher: Matcher, calibration: Calibration) -> None:
        self.matcher, self.calibration = matcher, calibration
        self.model, self.recipe = matcher.model, matcher.model.recipe

    @property
    def labels(self) -> Ints:
        """The present subjects, sorted."""
        return self.matcher.rows.labels

    @property
    def subjects(self) -> int:
        return len(self.labels)

    @property
    def nbytes(self) -> int:
        cohort = self.model.cohort
        return self.matcher.rows.nbytes + self.model.space.nbytes + (cohort.samples.nbytes if cohort else 0)

    def to_arrays(self) -> dict[str, Inputs]:
        """All that `from_arrays` needs. The large arrays are the index's own, not copies."""
        rows, space, cohort, novelty = self.matcher.rows, self.model.space, self.model.cohort, self.model.novelty
        header = {
            "format": FORMAT,
            "recipe": asdict(self.recipe),
            "calibration": asdict(self.calibration),
            "crowding": self.model.crowding,
            "usual_size": self.model.usual_size,
        }
        arrays = {
            "header": np.frombuffer(json.dumps(header).encode(), np.uint8),
            "subjects": np.stack([rows.labels, rows.starts, rows.counts]),
            "mean": space.mean,
            "weights": space.weights,
            "standards": space.standards,
            "seen": novelty.seen if novelty else None,
            "advantage": np.array(novelty.advantage) if novelty else None,
            "planes": self.model.planes,
            "cohort_samples": cohort.samples if cohort else None,
            "cohort_labels": cohort.labels if cohort else None,
            **{f"row_{name}": column for name, column in rows.columns.items()},
        }
        return {name: array for name, array in arrays.items() if array is not None}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Inputs]) -> Self:
        """The index that `to_arrays` described. It takes the arrays over, and `update` writes to them."""
        header = json.loads(arrays["header"].tobytes())
        if header["format"] != FORMAT:
            raise ValueError(f"The model has format {header['format']}, and this version reads {FORMAT}. Train again.")
        size = header["recipe"]["size"]
        recipe = Recipe(**{**header["recipe"], "size": size and tuple(size)})
        cohort = Cohort(arrays["cohort_samples"], arrays["cohort_labels"]) if "cohort_labels" in arrays else None
        space = Space(arrays.get("mean"), arrays.get("weights"), arrays.get("standards"))
        novelty = Novelty(arrays["seen"], float(arrays["advantage"])) if "seen" in arrays else None
        learned = (space, cohort, header["crowding"], arrays.get("planes"), novelty, header["usual_size"])
        model = Model(recipe, descriptor_for(recipe), *learned)
        columns = {name[4:]: np.require(arrays[name], requirements="W") for name in arrays if name.startswith("row_")}
        return cls(Matcher(model, Rows(columns, *arrays["subjects"])), Calibration(**header["calibration"]))

    def samples_of(self, label: int) -> Ints:
        """The ids of a subject's samples; none for an unknown label."""
        rows = self.matcher.rows
        return np.unique(rows["ids"][rows.of(rows.find(np.array([label])))])

    def embed(self, inputs: Inputs) -> Floats:
        """Samples in the form that `update` takes, one row to an input."""
        return self.model.embed(inputs)

    def update(self, removed_ids: Ints, ids: Ints, labels: Ints, embedded: Floats) -> None:
        """Remove samples, then add others. The cost follows the subjects touched."""
        removed_ids, ids, labels = (np.asarray(values, np.int64) for values in (removed_ids, ids, labels))
        self.matcher.update(removed_ids, ids, labels, np.asarray(embedded, np.float32))

    def search(self, inputs: Inputs, top_k: int = 5, combine: bool = False) -> Matches:
        """The `top_k` best subjects for each input, or for all of them as frames of one subject."""
        groups, k = self._groups(inputs, combine), min(top_k, self.subjects)
        shape = (len(groups), k)
        matches = Matches(np.empty(shape, np.int64), np.empty(shape), np.empty(shape), np.empty(shape, np.int64))
        for part, places, fits in self._contenders(groups, k):
            scores, probe = self.calibration.scores(fits), np.arange(len(fits.best))[:, None]
            best = np.argpartition(-scores, k - 1, axis=1)[:, :k]
            best = best[probe, np.lexsort((best, -scores[probe, best]))]
            chosen = best if places is None else places[best]
            matches.labels[part], matches.scores[part] = self.labels[chosen], scores[probe, best]
            matches.distances[part] = self._distances(fits.best[probe, best], chosen)
            matches.sample_ids[part] = self.matcher.nearest_samples(groups[part, :, 0].sum(1), chosen)
        return matches

    def verify(self, inputs: Inputs, label: int, combine: bool = False) -> Floats:
        """The score of each input against one subject, or one score for all of them as frames."""
        found = self.matcher.rows.find(np.array([label]))
        if not len(found):
            raise SubjectNotFound("The subject has no samples in this gallery. Enrol one first.")
        groups = self._groups(inputs, combine)
        if self.matcher.is_sketched:
            return self.calibration.scores(self.matcher.against(groups, found))[:, 0]
        return self.calibration.scores(self.matcher.compare(groups))[:, found[0]]

    def threshold(self, rate: float | None = None, frames: int = 1, verify: bool = False) -> float:
        """The score that the share `rate` of strangers reach in the present gallery, or of false claims."""
        rate = self.recipe.false_match_rate if rate is None else rate
        return self.calibration.threshold(rate, 1 if verify else self.subjects, frames)

    def project(self, inputs: Inputs) -> Floats:
        """Probes in the form that `compare` takes: (n, views, blocks, dims)."""
        space, descriptor = self.model.space, self.model.descriptor
        parts = [space.project(descriptor.probes(inputs[part])) for part in chunks(len(inputs), DESCRIBED_AT_ONCE)]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def compare(self, probes: Floats) -> Comparison:
        """Projected probes against every subject. They may come from the index that this one was truncated from."""
        fits = self.matcher.compare(unit(probes[:, None, ..., : self.matcher.table.templates.shape[2]]))
        return Comparison(self.calibration.scores(fits), self._distances(fits.best, np.arange(self.subjects)))

    def truncated(self, dims: int) -> "Index":
        """This index with only the leading dimensions of its projection, as if fitted so. The calibration stays."""
        if self.recipe.dims is None or dims >= self.recipe.dims:
            return self
        rows, cohort = self.matcher.rows, self.model.cohort
        model = replace(
            self.model,
            recipe=replace(self.recipe, dims=dims),
            space=self.model.space.truncated(dims),
            cohort=cohort and Cohort(unit(cohort.samples[..., :dims]), cohort.labels),
            planes=None,
        )
        live = rows.of(np.arange(self.subjects))
        copies = len(live) // len(np.unique(rows["ids"][live]))
        samples, first = unit(rows["samples"][live, :, :dims]), live[::copies]
        return Index(
            Matcher.of_sorted(model, samples, rows["labels"][first], rows["ids"][first], copies), self.calibration
        )

    def _groups(self, inputs: Inputs, combine: bool) -> Floats:
        if not len(inputs):
            return np.empty((0, 1, 1, *self.matcher.table.templates.shape[1:]), np.float32)
        probes = self.project(inputs)
        return probes[None] if combine else probes[:, None]

    def _contenders(self, groups: Floats, k: int) -> Iterator[tuple[slice, Ints | None, Fits]]:
        """Some of the groups, the places of the subjects that may be their best k (None for all), and their fits."""
        if self.matcher.is_sketched and k < self.subjects // 100:
            for place, frames in enumerate(groups):
                yield slice(place, place + 1), *self.matcher.shortlisted(frames, k)
        elif k:
            for part in chunks(len(groups), SCORES_AT_ONCE // self.subjects):
                yield part, None, self.matcher.compare(groups[part])

    def _distances(self, fits: Floats, places: Ints) -> Floats:
        return self.model.classifier.distances(fits + self.matcher.attractions[places])
