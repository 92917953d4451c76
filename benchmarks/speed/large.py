"""One vector against a very large gallery, beside faiss."""

import statistics
from functools import partial
from typing import Any

import faiss
import numpy as np

from benchmarks.harness import synthetic, timing
from benchmarks.harness.data import Split
from benchmarks.harness.gallery import Gallery, percent, rank1
from benchmarks.harness.parts import Run
from benchmarks.harness.report import GOAL_COLUMNS, Goal, at_most, duration, row, table
from benchmarks.harness.server import serving
from benchmarks.speed.ratios import Timed, compare, ratio_table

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
        while self.inverted.nprobe < lists and percent(self.answers(self.inverted) == self.exact) < AGREEMENT:
            self.inverted.nprobe *= 2

    def answers(self, index: Any) -> Any:
        return self._subjects[index.search(self.probes, 1)[1][:, 0]]

    def median_seconds(self, index: Any) -> float:
        return timing.median(lambda probe: index.search(probe[None], 5), self.probes[:TIMED_PROBES])


def large(run: Run) -> None:
    """100,000 subjects of vectors: one probe beside faiss, a probe straight after an enrolment, and memory."""
    subjects, rounds = run.scaled(SUBJECTS, 20), run.repeats(ROUNDS)
    split = synthetic.vectors(subjects)
    peer, truths = Faiss(split), np.array([probe.subject for probe in split.probes])
    note = (
        f"{subjects:,} synthetic subjects × 5 samples × {synthetic.VECTOR_LENGTH} values. nearspan's times are over "
        f"HTTP, and faiss's in process. Medians of {len(rounds)} rounds. Rank-1 is on {len(truths):,} probes."
    )
    ratio_table("A large gallery", note)
    with serving() as server:
        gallery = server.trained(split)
        answers, bodies = gallery.classify(split.probes), [gallery.body([p]) for p in split.probes[:TIMED_PROBES]]
        memory, index_size = sum(server.memory()), server.index_megabytes()
        one, flat, inverted = timing.interleaved(
            rounds,
            partial(timing.median, partial(gallery.post, "classify"), bodies),
            *(partial(peer.median_seconds, index) for index in (peer.flat, peer.inverted)),
        )
        ours = Timed("One vector, `auto`", one, rank1(answers))
        compare(ours, Timed("faiss `IndexFlatIP`", flat, percent(peer.exact == truths)), Goal(2, 10))
        title = f"faiss `IndexIVFFlat`, {peer.inverted.nprobe} of {peer.inverted.nlist} lists"
        compare(ours, Timed(title, inverted, percent(peer.answers(peer.inverted) == truths)), Goal())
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
    row("First answers that are the exact search's", *Goal(AGREEMENT).cells(agreement, "%"))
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
            enrolling.append(timing.seconds(partial(gallery.enrol, [sample])))
            straight, later = timing.each(send, [gallery.body([probe])] * 2)
            after.append(straight)
            ordinary.append(later)
        usual = Timed("An ordinary classification", statistics.median(ordinary))
        compare(Timed(f"One vector, after enrolling {whose} sample", statistics.median(after)), usual, at_most(3, 1.2))
        if samples is newcomers:
            compare(Timed("The same, the slowest", max(after)), usual, at_most(None))
    return statistics.median(enrolling)
