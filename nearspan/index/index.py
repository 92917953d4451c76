"""A matcher with its impostor model: what answers a probe."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from nearspan.core.arrays import Floats, Inputs, Ints, chunks
from nearspan.core.recipe import Recipe
from nearspan.errors import SubjectNotFound
from nearspan.features import Embedding, PictureFeature
from nearspan.features.appearance import UsualAppearance
from nearspan.files.model_files import json_array, json_of
from nearspan.index.matcher import Learned, Matcher
from nearspan.index.offsets import Cohort, LateOffset, Offsets
from nearspan.index.rows import Rows
from nearspan.projections.space import Space
from nearspan.recipes.pipeline import Pipeline
from nearspan.samples.regions import Region
from nearspan.scoring import impostors
from nearspan.scoring.impostors import LOWEST_SCORE, ImpostorModel, Similarities

SCORES_AT_ONCE = 2**20


class Probes(NamedTuple):
    """Described and projected, so that any number of questions can be asked about them."""

    projected: Inputs

    def groups(self, combine: bool) -> Inputs:
        """(groups, frames): each alone, or all as frames of one subject."""
        return self.projected[None] if combine and len(self.projected) else self.projected[:, None]


class Matches(NamedTuple):
    """The best subjects for each probe, best first: each (probes, k)."""

    labels: Ints
    scores: Floats
    distances: Floats
    sample_ids: Ints

    @classmethod
    def empty(cls, probes: int, k: int) -> Self:
        return cls(*(np.empty((probes, k), sort) for sort in (np.int64, float, float, np.int64)))

    def fill(self, part: slice, found: "Matches") -> None:
        for column, values in zip(self, found, strict=True):
            column[part] = values


class Comparison(NamedTuple):
    """Every probe against every subject, in the order of `Index.labels`: each (probes, subjects)."""

    scores: Floats
    distances: Floats


class Index:
    """Many threads may search at once; `update` is called alone. Probes are `Probes`, or a feature's inputs."""

    def __init__(self, matcher: Matcher, impostors: ImpostorModel) -> None:
        self.matcher, self.impostors = matcher, impostors
        self.pipeline, self.recipe = matcher.pipeline, matcher.pipeline.recipe

    @property
    def labels(self) -> Ints:
        """The present subjects, sorted."""
        return self.matcher.rows.labels

    @property
    def subjects(self) -> int:
        return len(self.labels)

    @property
    def nbytes(self) -> int:
        return self.matcher.nbytes + self.pipeline.space.nbytes + self.matcher.learned.offsets.nbytes

    @property
    def largest_id(self) -> int:
        return self.matcher.largest_id

    @property
    def pictured(self) -> PictureFeature | None:
        """The feature that sees a picture, for showing what was matched."""
        return self.pipeline.feature if isinstance(self.pipeline.feature, PictureFeature) else None

    def probes(self, regions: Sequence[Region], analysed: Callable[[Region], Region]) -> Probes:
        feature = self.pipeline.feature
        encodes = isinstance(feature, Embedding)
        inputs = [feature.prepare(analysed(one) if encodes or one.has_margin else one) for one in regions]
        return self.prepared(np.array(inputs))

    def prepared(self, probes: Probes | Inputs) -> Probes:
        return probes if isinstance(probes, Probes) else Probes(self.pipeline.project_probes(probes))

    def warm(self) -> None:
        """Build now what a search would build, so that no probe waits for it."""
        if self.matcher.large:
            self.matcher.large.shortlister()

    def to_arrays(self) -> dict[str, Inputs]:
        """All that `from_arrays` needs. The large arrays are the index's own, not copies."""
        rows, space, offsets = self.matcher.rows, self.pipeline.space, self.matcher.learned.offsets
        header = {
            "recipe": asdict(self.recipe),
            "impostors": asdict(self.impostors),
            "size_offset": offsets.size_offset,
            "usual_size": offsets.usual_size,
        }
        arrays = {
            "header": json_array(header),
            "subjects": np.stack([rows.labels, rows.starts, rows.counts]),
            "mean": space.mean,
            "weights": space.weights,
            "standards": space.standards,
            "ignored": space.ignored,
            "usual_appearance": self.pipeline.usual.values if self.pipeline.usual else None,
            "seen": offsets.late.seen if offsets.late else None,
            "advantage": np.array(offsets.late.advantage) if offsets.late else None,
            "cohort_samples": offsets.cohort.samples if offsets.cohort else None,
            "cohort_labels": offsets.cohort.labels if offsets.cohort else None,
            **{f"row_{name}": column for name, column in rows.columns.items()},
        }
        return {name: array for name, array in arrays.items() if array is not None}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Inputs]) -> Self:
        """The index that `to_arrays` described. It takes the arrays over, and `update` writes to them."""
        header = json_of(arrays["header"])
        space = Space(arrays.get("mean"), arrays.get("weights"), arrays.get("standards"), arrays.get("ignored"))
        usual = UsualAppearance(arrays["usual_appearance"]) if "usual_appearance" in arrays else None
        offsets = Offsets(
            Cohort(arrays["cohort_samples"], arrays["cohort_labels"]) if "cohort_labels" in arrays else None,
            header["size_offset"],
            header["usual_size"],
            LateOffset(arrays["seen"], float(arrays["advantage"])) if "seen" in arrays else None,
        )
        learned = Learned(Pipeline(Recipe.from_json(header["recipe"]), space, usual), offsets)
        columns = {name[4:]: np.require(arrays[name], requirements="W") for name in arrays if name.startswith("row_")}
        matcher = Matcher(learned, Rows(columns, *arrays["subjects"]))
        return cls(matcher, ImpostorModel(**header["impostors"]))

    def samples_of(self, label: int) -> Ints:
        """The ids of a subject's samples; none for an unknown label."""
        rows = self.matcher.rows
        return np.unique(rows["ids"][rows.of(rows.find(np.array([label])))])

    def project_samples(self, inputs: Inputs) -> Inputs:
        """Samples in the form that `update` takes, one row to an input."""
        return self.pipeline.project_samples(inputs)

    def update(self, removed_ids: Ints, ids: Ints, labels: Ints, projected: Inputs) -> None:
        """Remove samples, then add others. The cost follows the subjects touched."""
        removed_ids, ids, labels = (np.asarray(values, np.int64) for values in (removed_ids, ids, labels))
        self.matcher.update(removed_ids, ids, labels, projected)

    def search(self, probes: Any, top_k: int = 5, combine: bool = False, threshold: float = LOWEST_SCORE) -> Matches:
        """The `top_k` best subjects for each probe, or for all of them as frames of one subject.

        A very large gallery makes sure of the first alone, and only if its score reaches `threshold`.
        """
        groups, k = self.prepared(probes).groups(combine), min(top_k, self.subjects)
        found = [
            self.best_of(groups[part], similarities, self.impostors.scores(similarities), k, places)
            for part, places, similarities in self._contenders(groups, k, threshold)
        ] or [Matches.empty(len(groups), k)]
        return found[0] if len(found) == 1 else Matches(*map(np.concatenate, zip(*found, strict=True)))

    def best_of(
        self, groups: Inputs, similarities: Similarities, scores: Floats, k: int, places: Ints | None = None
    ) -> Matches:
        """The k highest of each group's scores, against all subjects or those at `places`."""
        probe, best = np.arange(len(groups))[:, None], (-scores).argpartition(k - 1, axis=1)[:, :k]
        best = best[probe, np.lexsort((best, -scores[probe, best]))]
        chosen = best if places is None else places[best]
        distances = self._distances(similarities.best[probe, best], chosen)
        nearest = self.matcher.nearest_samples(groups["blocks"][:, :, 0].sum(1), chosen)
        return Matches(self.labels[chosen], scores[probe, best], distances, nearest)

    def verify(self, probes: Any, label: int, combine: bool = False, threshold: float = LOWEST_SCORE) -> Floats:
        """The score of each probe against one subject, or one score for all of them as frames, at any `threshold`."""
        found = self.matcher.rows.find(np.array([label]))
        if not len(found):
            raise SubjectNotFound("The subject has no samples in this gallery. Enrol one first.")
        groups = self.prepared(probes).groups(combine)
        if self.matcher.large:
            return self.impostors.scores(self.matcher.large.against(groups, found))[:, 0]
        return self.impostors.scores(self.matcher.compare(groups))[:, found[0]]

    def threshold(self, rate: float | None = None, frames: int = 1, verify: bool = False) -> float:
        """The score that the share `rate` of strangers reach in the present gallery, or of false claims."""
        rate = self.recipe.false_match_rate if rate is None else rate
        return impostors.threshold(rate, 1 if verify else self.subjects, frames)

    def compare(self, probes: Any, combine: bool = False) -> Comparison:
        """Each probe against every subject."""
        similarities = self.matcher.compare(self.prepared(probes).groups(combine))
        distances = self._distances(similarities.best, np.arange(self.subjects))
        return Comparison(self.impostors.scores(similarities), distances)

    def _contenders(
        self, groups: Inputs, k: int, threshold: float
    ) -> Iterator[tuple[slice, Ints | None, Similarities]]:
        """Some groups, the places of the subjects that may be their best k (None for all), and the similarities."""
        if (large := self.matcher.large) and 0 < k < self.subjects // 100:
            for part in chunks(len(groups), 1):
                found = large.shortlisted(groups[part], k, partial(self.impostors.similarity_at, threshold))
                yield (part, *found) if found else (part, None, self.matcher.compare(groups[part]))
        elif k:
            for part in chunks(len(groups), SCORES_AT_ONCE // self.subjects):
                yield part, None, self.matcher.compare(groups[part])

    def _distances(self, similarities: Floats, places: Ints) -> Floats:
        return self.pipeline.classifier.distances(similarities + self.matcher.offsets[places])
