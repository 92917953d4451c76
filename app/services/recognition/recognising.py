"""Naming probes and checking claims."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from app.errors import Forbidden
from app.services.galleries.uploads import Upload, as_vector, check_fits, label
from app.services.models.indexes import Indexes
from app.services.models.loading import as_inputs
from app.services.models.serving import Serving
from app.services.recognition.explanation import Explanation, explain
from app.storage import subjects
from app.storage.packs import Values
from app.storage.records import Gallery, Key
from app.storage.store import Store
from nearspan.domain import Limits, subject_name
from nearspan.errors import FaceTooSmall, InvalidRequest, NearspanError, NoFaceFound, WrongShape
from nearspan.regions import probe_regions

KIOSK_CANDIDATES = 5
MOST_EXPLAINED = 32
LIGHT_BYTES, LIGHT_PIXELS, LIGHT_SECONDS = 64 * 1024, 2**20, 0.01
# A camera sends these in its ordinary work. Their answer is unknown, with the reason.
NO_BAD_FILE = (NoFaceFound, FaceTooSmall, WrongShape)
Sent = Sequence[Upload | Sequence[float]]


@dataclass(frozen=True, slots=True)
class Question:
    top_k: int = 5
    false_match_rate: float | None = None
    combine: bool = False
    explain: bool = False
    min_face: int | None = None
    max_faces: int | None = None


@dataclass(frozen=True, slots=True)
class Candidate:
    subject: str
    score: float
    distance: float
    sample_id: str


@dataclass(slots=True)
class Result:
    index: int
    filename: str | None
    box: list[int] | None
    subject: str | None
    candidates: list[Candidate]
    error: dict[str, Any] | None
    explanation: Explanation | None = None


@dataclass(frozen=True, slots=True)
class Classified:
    model: int
    threshold: float
    results: list[Result]


@dataclass(frozen=True, slots=True)
class Verified:
    match: bool
    score: float
    threshold: float
    model: int
    box: list[int] | None


@dataclass(slots=True)
class Stopwatch:
    """Seconds spent in each stage of one request."""

    laps: dict[str, float] = field(default_factory=dict)
    _last: float = field(default_factory=time.perf_counter)

    def lap(self, stage: str) -> None:
        now = time.perf_counter()
        self.laps[stage], self._last = now - self._last, now

    def stop(self, serving: Serving, probes: int) -> None:
        self.lap("match")
        if probes:
            serving.seconds = (self.laps["decode"] + self.laps["match"]) / probes


@dataclass(frozen=True, slots=True)
class Probe:
    """One region or vector of a request, or the reason why there is none."""

    index: int
    filename: str | None
    found: Values | NearspanError
    box: list[int] | None = None

    def unanswered(self) -> Result:
        error = self.found.problem if isinstance(self.found, NearspanError) else None
        return Result(self.index, self.filename, self.box, None, [], error)


@dataclass(frozen=True)
class Recognition:
    store: Store
    indexes: Indexes
    limits: Limits

    @cached_property
    def light(self) -> Self:
        """The same, but it raises `TooLarge` rather than decode the many pixels that a small file can hold."""
        return replace(self, limits=replace(self.limits, picture_pixels=min(self.limits.picture_pixels, LIGHT_PIXELS)))

    def is_light(self, gallery: Gallery, sent: Sent, question: Question) -> bool:
        """Whether an answer will take so little time that handing it to a thread would be a large part of it."""
        if len(sent) > 1 or question.explain or gallery.kind == "face":
            return False
        serving, small = self.indexes.current(gallery), not isinstance(sent[0], Upload) or sent[0].size <= LIGHT_BYTES
        return small and serving is not None and serving.seconds <= LIGHT_SECONDS

    def classify(self, key: Key, gallery: Gallery, sent: Sent, question: Question, watch: Stopwatch) -> Classified:
        probes = self._probes(key, gallery, sent, question, watch)
        first = probes[0].found
        if len(sent) == 1 and isinstance(first, NearspanError) and not isinstance(first, NO_BAD_FILE):
            raise first
        results = [probe.unanswered() for probe in probes]
        usable = [(p.found, r) for p, r in zip(probes, results, strict=True) if not isinstance(p.found, NearspanError)]
        if question.explain and len(usable) > MOST_EXPLAINED:
            raise InvalidRequest(f"explain takes at most {MOST_EXPLAINED} probes. Send fewer at a time.")
        if question.combine:
            results = [usable[0][1]] if usable else results[:1]
        with self.indexes.of(gallery) as serving:
            watch.lap("index")
            index = serving.index
            threshold = index.threshold(question.false_match_rate, max(len(usable), 1) if question.combine else 1)
            if usable and index.subjects:
                inputs = as_inputs([_fitting(values, serving) for values, _ in usable], index.recipe)
                matches = index.search(inputs, question.top_k, question.combine)
                columns = (matches.labels, matches.scores, matches.distances, matches.sample_ids)
                for (_, result), *row in zip(usable, *(column.tolist() for column in columns), strict=False):
                    result.candidates = [
                        Candidate(serving.names[subject], score, distance, gallery.sample_id(sample))
                        for subject, score, distance, sample in zip(*row, strict=True)
                    ]
                    if result.candidates[0].score >= threshold:
                        result.subject = result.candidates[0].subject
                if question.explain:
                    for (_, result), why in zip(
                        usable, explain(self.store, serving, inputs, question.combine), strict=False
                    ):
                        result.explanation = why
            watch.stop(serving, len(usable))
            return Classified(serving.version, float(threshold), results)

    def verify(
        self, key: Key, gallery: Gallery, sent: Sent, question: Question, watch: Stopwatch, name: str
    ) -> Verified:
        subject = subject_name(name)
        if len(sent) > 1 and not question.combine:
            raise InvalidRequest("verify takes one probe. Add ?combine=true if these are frames of one subject.")
        probes = self._probes(key, gallery, sent, replace(question, max_faces=1), watch)
        usable = [(probe.found, probe.box) for probe in probes if not isinstance(probe.found, NearspanError)]
        if not usable:
            raise next(probe.found for probe in probes if isinstance(probe.found, NearspanError))
        with self.indexes.of(gallery) as serving:
            watch.lap("index")
            index, claimed = serving.index, serving.labels.get(subject)
            if claimed is None or not len(index.samples_of(claimed)):
                raise subjects.missing()
            inputs = as_inputs([_fitting(values, serving) for values, _ in usable], index.recipe)
            score = float(index.verify(inputs, claimed, question.combine)[0])
            threshold = float(index.threshold(question.false_match_rate, len(usable), verify=True))
            watch.stop(serving, len(usable))
            return Verified(score >= threshold, score, threshold, serving.version, usable[0][1])

    def _probes(self, key: Key, gallery: Gallery, sent: Sent, question: Question, watch: Stopwatch) -> list[Probe]:
        """Decode what was sent, once it is clear that the question may be asked and can be answered."""
        watch.lap("queue")
        if not key.holds("enroll") and (question.top_k > KIOSK_CANDIDATES or question.explain):
            raise Forbidden(f"A recognize key gets at most {KIOSK_CANDIDATES} candidates, and no explanation.")
        loosest = self.indexes.of(gallery).index.recipe.false_match_rate
        if not key.holds("enroll") and (question.false_match_rate or 0) > loosest:
            raise Forbidden(f"A recognize key may not ask for a false_match_rate above the model's, {loosest}.")
        if question.combine:
            question = replace(question, max_faces=1)
        probes = [probe for index, one in enumerate(sent) for probe in self._decode(gallery, index, one, question)]
        watch.lap("decode")
        return probes

    def _decode(self, gallery: Gallery, index: int, sent: Upload | Sequence[float], question: Question) -> list[Probe]:
        filename = sent.filename if isinstance(sent, Upload) else None
        try:
            if not isinstance(sent, Upload):
                vector = as_vector(sent)
                check_fits(vector.shape, gallery.shape)
                return [Probe(index, None, vector)]
            regions = probe_regions(sent.read(), gallery.kind, self.limits, question.min_face, question.max_faces)
            check_fits(regions[0].pixels.shape, gallery.shape)
        except NearspanError as error:
            return [Probe(index, filename, error.about(label(filename, index)))]
        too_small = FaceTooSmall(f"{label(filename, index)}: This face has too few pixels to judge. Move closer.")
        return [
            Probe(index, filename, region.pixels if region.judgeable else too_small, region.box and list(region.box))
            for region in regions
        ]


def _fitting(values: Values, serving: Serving) -> np.ndarray:
    """While the probe was decoded, its gallery may have been emptied and filled with another length of vector."""
    check_fits(values.shape, serving.gallery.shape)
    return values
