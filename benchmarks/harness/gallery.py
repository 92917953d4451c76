"""A gallery on a benchmark's server, and what its answers add up to."""

import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple

from benchmarks.harness.connection import Body, Connection, as_form, as_json
from benchmarks.harness.data import Sample, archive
from nearspan.core.domain import Kind

BATCH = 32
CLIENTS = 2
POLL_SECONDS = 0.02


class Answer(NamedTuple):
    """A probe's subject, the best candidate and the name given. A probe with no face in it has no candidate."""

    truth: str
    best: str | None
    score: float
    named: str | None


def percent(outcomes: Iterable[bool]) -> float:
    counted = list(outcomes)
    return 100 * sum(counted) / len(counted)


def rank1(answers: Iterable[Answer]) -> float:
    return percent(answer.best == answer.truth for answer in answers)


def named(answers: Iterable[Answer]) -> float:
    return percent(answer.named is not None for answer in answers)


def named_rightly(answers: Iterable[Answer]) -> float:
    return percent(answer.named == answer.truth for answer in answers)


@dataclass(frozen=True)
class Gallery:
    http: Connection
    name: str
    kind: Kind

    @property
    def path(self) -> str:
        return f"/v1/galleries/{self.name}"

    def body(self, samples: Sequence[Sample], **texts: str) -> Body:
        if self.kind == "vector":
            return as_json({**texts, "vectors": [sample.vector() for sample in samples]})
        return Body(samples[0].data) if len(samples) == 1 and not texts else as_form("files", samples, **texts)

    def packed(self, samples: Iterable[Sample]) -> Body:
        # Unless the layout is named, a lone subject's folder could be taken for a wrapper.
        return as_form("archive", [Sample("", "gallery.zip", archive(self.kind, samples))], subject_from="leaf")

    def post(self, action: str, body: Body, **query: object) -> Any:
        return self.http.post(f"{self.path}/{action}", body, **query)

    def job(self, action: str, body: Body) -> Any:
        """Start a job and wait for its result."""
        return self.post(action, body, wait=True)["result"]

    def load(self, samples: Iterable[Sample]) -> Any:
        return self.job("import", self.packed(samples))

    def enroll(self, samples: Sequence[Sample]) -> Any:
        return self.post("enroll", self.body(samples, subject=samples[0].subject))

    def train(self, method: str = "auto", **choices: object) -> Any:
        return self.job("train", as_json({"method": method, **choices}))

    def settle(self) -> None:
        """Wait for the retraining and erasure that the server has started by itself."""
        while any(job["finished"] is None for job in self.http.get("/v1/jobs", gallery=self.name)["items"]):
            time.sleep(POLL_SECONDS)

    def classify(self, probes: Sequence[Sample]) -> list[Answer]:
        """One answer for each probe: in a photo, that for the most prominent face."""
        batches = [probes[start : start + BATCH] for start in range(0, len(probes), BATCH)]
        with ThreadPoolExecutor(CLIENTS) as clients:
            return [answer for answers in clients.map(self._classify, batches) for answer in answers]

    def _classify(self, probes: Sequence[Sample]) -> list[Answer]:
        results = self.post("classify", self.body(probes), top_k=1)["results"]
        prominent = {result["index"]: result for result in reversed(results)}
        return [_answer(probe, prominent[place]) for place, probe in enumerate(probes)]

    def combine(self, frames: Sequence[Sample]) -> Answer:
        return _answer(frames[0], self.post("classify", self.body(frames), top_k=1, combine=True)["results"][0])

    def verify(self, claims: Iterable[tuple[str, Sample]]) -> list[Answer]:
        """Each probe against the subject that it claims to be."""

        def check(claim: tuple[str, Sample]) -> Answer:
            subject, probe = claim
            verified = self.post("verify", self.body([probe], subject=subject))
            return Answer(probe.subject, subject, verified["score"], subject if verified["match"] else None)

        with ThreadPoolExecutor(CLIENTS) as clients:
            return list(clients.map(check, claims))

    def threshold(self, rate: float, probe: Sample) -> float:
        """It is the same for every probe, so one request shows what another rate would do to scores in hand."""
        return self.post("classify", self.body([probe]), false_match_rate=rate)["threshold"]


def _answer(probe: Sample, result: Any) -> Answer:
    best: Any = result["candidates"][0] if result["candidates"] else {"subject": None, "score": -float("inf")}
    return Answer(probe.subject, best["subject"], best["score"], result["subject"])
