"""Naming probes and checking claims."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

import orjson

from app.services.models.indexes import Indexes
from app.services.models.served_model import Serving
from app.services.recognition.explanation import MOST_EXPLAINED, explain
from app.services.recognition.limits import FACES_AT_A_TIME, check_candidates, check_metadata
from app.services.recognition.probes import Probe, Sources, probes_of
from app.services.recognition.questions import Question, Refusal, Seen, result_error
from app.storage.records import GalleryRow, Key
from app.storage.store import Store
from nearspan.core.answers import Answer, Decision, Identification
from nearspan.core.domain import subject_name
from nearspan.errors import InvalidRequest, NotLive
from nearspan.recognizer import Recognizer
from nearspan.samples.regions import Region
from nearspan.schemas.recognition import Candidate, Classified, Result, Verified


@dataclass(slots=True)
class Inquiry:
    """One request to classify or verify, and what the work on it leaves for the sightings and the metrics."""

    key: Key
    gallery: GalleryRow
    sent: Sources
    question: Question
    seen: list[Seen] = field(default_factory=list)  # Each answer that has candidates.
    refusals: list[Refusal] = field(default_factory=list)
    laps: dict[str, float] = field(default_factory=dict)  # Seconds in each stage.
    _last: float = field(default_factory=time.perf_counter)

    def lap(self, stage: str) -> None:
        now = time.perf_counter()
        self.laps[stage], self._last = now - self._last, now


@dataclass(frozen=True)
class Recognition:
    """Pass each gallery through `Readiness.ready` first."""

    store: Store
    indexes: Indexes

    def classify(self, inquiry: Inquiry) -> Classified:
        question = inquiry.question
        serving, probes = self._prepare(inquiry, question)
        usable, regions = _usable(probes)
        if question.explain and len(inquiry.sent) > MOST_EXPLAINED:
            raise InvalidRequest(f"explain takes at most {MOST_EXPLAINED} probes. Send fewer at a time.")
        shown = [*usable, *probes][:1] if question.combine else probes
        check_candidates(len(shown) * min(question.top_k, inquiry.gallery.subjects))
        with serving.lock:
            found = _identify(serving.recognizer, regions, question)
            check_metadata(sum(len(_metadata(answer, serving) or "") for answer in found.answers))
            answers = iter(found.answers)
            results = [
                probe.unanswered() if probe.error else _result(probe, next(answers), serving, inquiry.key)
                for probe in shown
            ]
            frames = [regions] if question.combine else [[region] for region in regions]
            inquiry.seen += [_seen(one, own) for one, own in zip(found.answers, frames, strict=False) if one.matches]
            inquiry.refusals += [
                Refusal(one.reason.cause, one.pictured) for one in found.answers if isinstance(one.reason, NotLive)
            ]
            if question.explain:
                reasons = iter(explain(self.store, serving, regions[:MOST_EXPLAINED], question))
                results = [replace(one, explanation=next(reasons, None)) if one.candidates else one for one in results]
        inquiry.lap("match")
        rate = question.false_match_rate or serving.recognizer.recipe.false_match_rate
        return Classified(serving.model.version, found.threshold, results, rate)

    def verify(self, inquiry: Inquiry, name: str) -> Verified:
        subject, question = subject_name(name), inquiry.question
        if len(inquiry.sent) > 1 and not question.combine:
            raise InvalidRequest("verify takes one probe. Add ?combine=true if these are frames of one subject.")
        serving, probes = self._prepare(inquiry, replace(question, max_faces=1))
        usable, regions = _usable(probes)
        if not usable:
            raise next(probe.error for probe in probes if probe.error)
        with serving.lock:
            decision = serving.recognizer.verify_frames(
                regions, subject, question.false_match_rate, liveness=question.liveness
            )
            label = serving.recognizer.names.label_of(subject) if decision.match else None
            greeting = None if label is None else serving.display_names.get(label)
            if not decision.reason:
                inquiry.seen.append(Seen(label, decision.score, live=decision.live))
            if not decision.match:
                inquiry.refusals.append(_failed_claim(serving.recognizer, regions, subject, decision))
        inquiry.lap("match")
        return Verified(
            decision.match,
            decision.score,
            decision.threshold,
            serving.model.version,
            usable[0].box,
            live=decision.live,
            display_name=greeting,
            error=result_error(decision.reason) if decision.reason else None,
        )

    def _prepare(self, inquiry: Inquiry, question: Question) -> tuple[Serving, list[Probe]]:
        """Decode what was sent, once it is clear that the question may be asked and can be answered."""
        inquiry.lap("queue")
        serving = self.indexes.of(inquiry.gallery)
        question.check_allowed(inquiry.key, serving.recognizer.recipe.false_match_rate)
        inquiry.lap("index")
        probes = probes_of(inquiry.sent, serving.recognizer.modality, inquiry.gallery.shape, question)
        inquiry.lap("decode")
        return serving, probes


def _identify(recognizer: Recognizer, regions: Sequence[Region], question: Question) -> Identification:
    """A crowd is matched a few faces at a time, since their features take several times as much as their pixels."""
    step = FACES_AT_A_TIME if recognizer.modality.searches_photos and not question.combine else len(regions)
    batches = [regions[start : start + step] for start in range(0, len(regions), step or 1)] or [regions]
    asked = question.top_k, question.false_match_rate, question.combine
    found = [recognizer.identify(one, *asked, liveness=question.liveness) for one in batches]
    return Identification(found[0].threshold, [answer for one in found for answer in one.answers])


def _failed_claim(recognizer: Recognizer, frames: Sequence[Region], subject: str, decision: Decision) -> Refusal:
    claimed = recognizer.names.label_of(subject)
    if decision.reason is None:
        return Refusal("no_match", None, claimed)
    (shown,) = recognizer.identify(frames, 1, combine=True).answers
    return Refusal(decision.reason.cause, None if shown.subject is None else shown.matches[0].label, claimed)


def _usable(probes: Sequence[Probe]) -> tuple[list[Probe], list[Region]]:
    usable = [probe for probe in probes if not probe.error]
    return usable, [probe.region for probe in usable if probe.region]


def _seen(answer: Answer, frames: Sequence[Region]) -> Seen:
    best = answer.matches[0]
    if answer.subject is not None:
        return Seen(best.label, best.score, live=answer.live)
    return Seen(None, best.score, () if answer.reason else frames, answer.live)


def _metadata(answer: Answer, serving: Serving) -> str | None:
    """The named subject's, as JSON."""
    return None if answer.subject is None else serving.metadata.get(answer.matches[0].label, "{}")


def _result(probe: Probe, answer: Answer, serving: Serving, key: Key) -> Result:
    """Any probe has candidates, so a `recognize` key gets only the display name of the one who is named."""
    sample_id, metadata = serving.gallery.sample_id, _metadata(answer, serving)
    disclosed = answer.matches if key.holds("enroll") else answer.matches[: 0 if answer.subject is None else 1]
    display_names = {m.label: serving.display_names.get(m.label) for m in disclosed}
    candidates = [
        Candidate(str(m.subject), m.score, m.distance, sample_id(m.sample_id), display_names.get(m.label))
        for m in answer.matches
    ]
    return Result(
        probe.index,
        probe.filename,
        probe.box,
        subject=None if answer.subject is None else str(answer.subject),
        display_name=None if answer.subject is None else candidates[0].display_name,
        candidates=candidates,
        error=result_error(answer.reason) if answer.reason else None,
        live=answer.live,
        # It goes into the answer as it is stored. Parsed, nested metadata takes thirty times the memory.
        metadata=cast(Any, orjson.Fragment(metadata)) if metadata else None,
    )
