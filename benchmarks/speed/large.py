"""One vector against a very large gallery, beside faiss."""

import bisect
import statistics
from collections.abc import Sequence
from functools import partial
from typing import Any

import faiss
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness import synthetic, timing
from benchmarks.harness.data import Sample, Split
from benchmarks.harness.gallery import BATCH, Gallery, percent, rank1
from benchmarks.harness.parts import Run
from benchmarks.harness.report import GOAL_COLUMNS, Goal, at_most, duration, row, table
from benchmarks.harness.server import serving
from benchmarks.speed.ratios import Timed, compare, ratio_table
from nearspan.core.arrays import chunks

SUBJECTS = 100_000
ROUNDS = 7
TIMED_PROBES = 30
AGREEMENT = 99.9
SAMPLES_A_LIST = 1000
TEACHERS_A_LIST = 40
IDLE_MEGABYTES = 250


class Faiss:
    """The exact search, and an inverted file that visits as few of its lists as keep the exact search's answers."""

    def __init__(self, split: Split) -> None:
        samples, self.probes = (np.stack([s.vector() for s in part]) for part in (split.enrolled, split.probes))
        self._subjects, length = np.array([sample.subject for sample in split.enrolled]), samples.shape[1]
        self.flat = faiss.IndexFlatIP(length)
        self.flat.add(samples)
        self.exact = self.answers(self.flat)
        lists = max(len(samples) // SAMPLES_A_LIST, 1)
        self.inverted = faiss.IndexIVFFlat(faiss.IndexFlatIP(length), length, lists, faiss.METRIC_INNER_PRODUCT)
        self.inverted.train(np.random.default_rng(0).permutation(samples)[: lists * TEACHERS_A_LIST])
        self.inverted.add(samples)
        self.inverted.nprobe = 1 + bisect.bisect_left(range(1, lists), True, key=self._is_enough)

    def _is_enough(self, lists: int) -> bool:
        self.inverted.nprobe = lists
        return percent(self.answers(self.inverted) == self.exact) >= AGREEMENT

    def answers(self, index: Any) -> Any:
        return self._subjects[index.search(self.probes, 1)[1][:, 0]]


def _search_seconds(index: Any, probes: Sequence[Sample]) -> float:
    return timing.median(lambda probe: index.search(probe, 5), [probe.vector()[None] for probe in probes])


def _classify_seconds(gallery: Gallery, probes: Sequence[Sample]) -> float:
    return timing.median(partial(gallery.post, "classify"), [gallery.body([probe]) for probe in probes])


def _same_decisions(gallery: Gallery, probes: Sequence[Sample], subjects: int) -> float:
    """The percentage that get the name, or the "unknown", of a full scan: a list of a hundredth of the subjects."""
    scanned = [
        result["subject"]
        for part in chunks(len(probes), BATCH)
        for result in gallery.post("classify", gallery.body(probes[part]), top_k=max(subjects // 100, 1))["results"]
    ]
    return percent(answer.named == name for answer, name in zip(gallery.classify(probes), scanned, strict=True))


def large(run: Run) -> None:
    """100,000 subjects of vectors: a member and a stranger beside faiss, a probe after an enrolment, and memory."""
    subjects, rounds = run.scaled(SUBJECTS, 20), run.repeats(ROUNDS)
    split = synthetic.vectors(subjects)
    strangers = synthetic.vectors(len(split.probes), 1, seed=2).enrolled
    peer, truths = Faiss(split), np.array([probe.subject for probe in split.probes])
    note = (
        f"{subjects:,} synthetic subjects × 5 samples × {synthetic.VECTOR_LENGTH} values. nearspan's times are over "
        f"HTTP, and faiss's in process, on one core each. Medians of {len(rounds)} rounds. "
        f"Rank-1 is on {len(truths):,} probes."
    )
    ratio_table("A large gallery", note)
    with timing.one_core(), serving() as server:
        gallery = server.trained(split)
        gallery.settle()
        answers = gallery.classify(split.probes)
        memory, index_size = sum(server.memory()), server.index_megabytes()
        members, others = split.probes[:TIMED_PROBES], strangers[:TIMED_PROBES]
        with threadpool_limits(1):
            member, stranger, flat, inverted, inverted_stranger = timing.interleaved(
                rounds,
                *(partial(_classify_seconds, gallery, probes) for probes in (members, others)),
                partial(_search_seconds, peer.flat, members),
                *(partial(_search_seconds, peer.inverted, probes) for probes in (members, others)),
            )
        ours = Timed("A member's vector, `auto`", member, rank1(answers))
        compare(ours, Timed("faiss `IndexFlatIP`", flat, percent(peer.exact == truths)), Goal(2, 10))
        title = f"faiss `IndexIVFFlat`, {peer.inverted.nprobe} of {peer.inverted.nlist} lists"
        compare(ours, Timed(title, inverted, percent(peer.answers(peer.inverted) == truths)), Goal(2, 5))
        compare(Timed("A stranger's vector, `auto`", stranger), Timed(title, inverted_stranger), Goal(2, 4))
        doubtful = {"strangers": strangers, "probes near the threshold": synthetic.blends(split.probes, strangers)}
        decisions = {whose: _same_decisions(gallery, run.some(p), subjects) for whose, p in doubtful.items()}
        enrolling = _after_enrolling(run, gallery, split)
        grown = sum(server.memory())
    table(
        "The large gallery's answers and memory",
        f"Its index holds {index_size:,.0f} MB.",
        "Measure",
        "Figure",
        *GOAL_COLUMNS,
    )
    agreement = percent(answer.best == exact for answer, exact in zip(answers, peer.exact, strict=True))
    row("Members' first answers that are the exact search's", *Goal(AGREEMENT).cells(agreement, "%"))
    for whose, same in decisions.items():
        row(f"Decisions on {whose} that are the exact search's", *Goal(AGREEMENT).cells(same, "%"))
    allowed = at_most(round(IDLE_MEGABYTES + 2 * index_size))
    row("All processes, after training and classifying", *allowed.cells(memory, " MB", 0))
    row("All processes, after enrolling more", *allowed.cells(grown, " MB", 0))
    row("Enrolling one sample", duration(enrolling), "", "", "")


def _after_enrolling(run: Run, gallery: Gallery, split: Split) -> float:
    """Print the rows for a probe that follows an enrolment, and return the seconds that an enrolment takes."""
    probes, enrolling = split.probes[: run.scaled(TIMED_PROBES)], []
    send, strangers = partial(gallery.post, "classify"), synthetic.vectors(len(probes), 1, seed=1).enrolled
    newcomers = [sample._replace(subject=f"new-{sample.subject}") for sample in strangers]
    for whose, samples in (("a new subject's", newcomers), ("an enrolled subject's", split.probes[-len(probes) :])):
        after, ordinary = [], []
        for sample, probe in zip(samples, probes, strict=True):
            enrolling.append(timing.seconds(partial(gallery.enroll, [sample])))
            straight, later = timing.each(send, [gallery.body([probe])] * 2)
            after.append(straight)
            ordinary.append(later)
        usual = Timed("An ordinary classification", statistics.median(ordinary))
        compare(Timed(f"One vector, after enrolling {whose} sample", statistics.median(after)), usual, at_most(3, 1.2))
        if samples is newcomers:
            compare(Timed("The same, the slowest", max(after)), usual, at_most(None))
    return statistics.median(enrolling)
