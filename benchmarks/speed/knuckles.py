"""Everyday work on a gallery of knuckles."""

import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness import timing
from benchmarks.harness.compcode import COMPCODE
from benchmarks.harness.connection import Body
from benchmarks.harness.data import Split, archive
from benchmarks.harness.gallery import percent, rank1
from benchmarks.harness.opencv import FISHERFACES, LBPH, TUNED_FISHERFACES, TUNED_LBPH, Contest
from benchmarks.harness.parts import Run
from benchmarks.harness.report import GOAL_COLUMNS, Goal, at_most, row, table
from benchmarks.harness.server import Listener, serving
from benchmarks.speed.ratios import Timed, a_second, compare, ratio_table
from nearspan import Recognizer

ROUNDS = 7
LONG_ROUNDS = 3
RATED_PROBES = 660
TIMED_PROBES = 200
PEER_PROBES = 20
BATCH = 64
CLIENTS = 8
TAIL_PROBES = 1000
IDLE_SECONDS = 3
PLAIN_ROUTE = (sys.executable, "-m", "benchmarks.speed.plain_route")


def _rated(run: Run, split: Split) -> Split:
    """LBPH would take most of a minute over all the probes, so each contender is rated on the same few hundred."""
    return replace(split, probes=run.some(split.probes, RATED_PROBES))


def _about(split: Split, rounds: range) -> str:
    return (
        f"{len(split.enrolled):,} knuckles of the first visit enrolled. Medians of {len(rounds)} rounds. "
        f"Rank-1 is on {len(split.probes)} probes of the second visit."
    )


def classifying(run: Run) -> None:
    """One knuckle and a batch, beside CompCode and OpenCV's LBPH."""
    split, rounds = _rated(run, run.sets.knuckles()), run.repeats(ROUNDS)
    note = "nearspan's times include the decoding, and over HTTP the key. A peer's are of `predict`, at 110×55."
    ratio_table("Classifying", f"{_about(split, rounds)} One core each. {note}")
    peers = [Contest(peer, split) for peer in (LBPH, TUNED_LBPH, COMPCODE)]
    for peer in peers:
        peer.train()
    library = Recognizer(split.kind).fit([one.data for one in split.enrolled], [one.subject for one in split.enrolled])
    best = library.predict([probe.data for probe in split.probes], false_match_rate=1)
    library_rate = percent(name == probe.subject for name, probe in zip(best, split.probes, strict=True))
    with timing.one_core(), threadpool_limits(1), serving() as server:
        gallery = server.trained(split)
        rate, send = rank1(gallery.classify(split.probes)), partial(gallery.post, "classify")
        singles = [gallery.body([probe]) for probe in split.probes[:TIMED_PROBES]]
        batch = gallery.body((split.probes * BATCH)[:BATCH])
        direct, one, many, *theirs = timing.interleaved(
            rounds,
            partial(timing.median, lambda probe: library.identify([probe.data]), split.probes[:TIMED_PROBES]),
            partial(timing.median, send, singles),
            lambda: timing.median(send, [batch] * 5) / BATCH,
            *(partial(timing.median, peer.predict, peer.probes[:PEER_PROBES]) for peer in peers),
        )
    default, tuned, code = (Timed(peer.title, taken, peer.rank1()) for peer, taken in zip(peers, theirs, strict=True))
    compare(ours := Timed("One knuckle through the library, `auto`", direct, library_rate), tuned, Goal(3, 5))
    compare(ours, code, Goal())
    compare(ours := Timed("One knuckle over HTTP, `auto`", one, rate), default, Goal(10, 15))
    compare(ours, tuned, Goal(1.8, 3))
    compare(ours, code, Goal())
    compare(ours := Timed(f"Pictures in batches of {BATCH}, `auto`", many, rate), default, Goal(12, 25), a_second)
    compare(ours, tuned, Goal(), a_second)
    compare(ours, code, Goal(), a_second)


def clients(run: Run) -> None:
    """Requests a second from eight clients, beside scikit-learn behind a plain FastAPI route."""
    split, rounds = _rated(run, run.sets.knuckles()), run.repeats(ROUNDS)
    ratio_table("Many clients", f"{_about(split, rounds)} One worker each. The clients share the servers' cores.")
    bodies = [Body(probe.data) for probe in split.probes]
    variants = {"defaults": ([], Goal(1.3, 2)), "tuned": (["--tuned"], Goal())}
    with serving() as server, ExitStack() as running:
        gallery = server.trained(split, "mnsmc")
        (enrolled := server.home / "enrolled.zip").write_bytes(archive(split.kind, split.enrolled))
        senders, rates = [partial(gallery.post, "classify")], [rank1(gallery.classify(split.probes))]
        for flags, _ in variants.values():
            running.enter_context(peer := Listener([*PLAIN_ROUTE, str(enrolled), *flags], server.home, {}))
            senders.append(send := partial(peer.http.post, "/classify"))
            rates.append(percent(send(Body(probe.data))["subject"] == probe.subject for probe in split.probes))
        times = timing.interleaved(rounds, *(partial(timing.together, send, bodies, CLIENTS) for send in senders))
    ours = Timed(f"Requests from {CLIENTS} clients, `mnsmc`", times[0], rates[0])
    for (variant, (_, goal)), taken, rate in zip(variants.items(), times[1:], rates[1:], strict=True):
        compare(ours, Timed(f"scikit-learn PCA+LDA+1-NN, {variant}", taken, rate), goal, a_second)


def training(run: Run) -> None:
    """Training, beside OpenCV's Fisherfaces."""
    split, rounds = _rated(run, run.sets.index_knuckles()), run.repeats(LONG_ROUNDS)
    note = "nearspan's time runs from the request to the first answer of the new model, and includes its calibration."
    ratio_table("Training", f"{_about(split, rounds)} {note} Fisherfaces' is of `train` alone, at 110×55.")
    peers, goals = (
        [Contest(peer, split) for peer in (FISHERFACES, TUNED_FISHERFACES)],
        {"mnsmc": Goal(10, 20), "auto": Goal(5, 10)},
    )
    with serving() as server:
        galleries = {method: server.gallery(split.kind, split.enrolled) for method in goals}

        def make_ready(method: str) -> None:
            galleries[method].train(method)
            galleries[method].classify(split.probes[:1])

        works: list[Callable[[], None]] = [partial(make_ready, method) for method in goals]
        works += [peer.train for peer in peers]
        *times, plain, equalised = timing.interleaved(rounds, *(partial(timing.seconds, work) for work in works))
        default, tuned = (Timed(p.title, t, p.rank1()) for p, t in zip(peers, (plain, equalised), strict=True))
        for (method, goal), taken in zip(goals.items(), times, strict=True):
            ours = Timed(f"Training `{method}`", taken, rank1(galleries[method].classify(split.probes)))
            compare(ours, default, goal)
            compare(ours, tuned, Goal())


def importing(run: Run) -> None:
    """Importing a zip, beside decoding its pictures."""
    samples, rounds = run.sets.knuckles().everything, run.repeats(ROUNDS)
    ratio_table(
        "Importing", f"From the request until all is on disk, upload included. Medians of {len(rounds)} rounds."
    )
    with serving() as server:
        body = server.gallery("knuckle").packed(samples)
        ours, pillows = timing.interleaved(
            rounds,
            lambda: timing.seconds(partial(server.gallery("knuckle").job, "import", body)),
            lambda: sum(timing.each(lambda sample: sample.picture().load(), samples)),
        )
    compare(
        Timed(f"Importing {len(samples):,} knuckles", ours), Timed("Decoding them with Pillow", pillows), at_most(10, 4)
    )


def busy(run: Run) -> None:
    """Classifying while another gallery trains."""
    split, rounds = run.sets.knuckles(), run.repeats(ROUNDS)
    probes = run.some(split.probes, TAIL_PROBES)
    note = f"The 99th percentile of {len(probes):,} requests from one client. Medians of {len(rounds)} rounds."
    ratio_table("While another gallery trains", note)
    with serving() as server:
        gallery, other = server.trained(split), server.gallery(split.kind, split.everything)
        rate, bodies = rank1(gallery.classify(probes)), [gallery.body([probe]) for probe in probes]

        def tail() -> float:
            return float(np.percentile(timing.each(partial(gallery.post, "classify"), bodies), 99))

        def tail_beside_training() -> float:
            with timing.repeating(other.train):
                return tail()

        idle, loaded = timing.interleaved(rounds, tail, tail_beside_training)
    compare(Timed("One knuckle, `auto`", loaded, rate), Timed("The same when idle", idle, rate), at_most(3, 1.5))


def footprint(run: Run) -> None:
    """Idle memory, and the time from starting to ready."""
    split, rounds = run.sets.knuckles(), run.repeats(LONG_ROUNDS)
    note = "One worker, with the knuckle gallery loaded. Memory is the sum of the resident sizes of all its processes."
    table("Footprint", note, "Measure", "Figure", *GOAL_COLUMNS)
    with serving() as server:
        gallery = server.trained(split)

        def idle_memory(when: str) -> None:
            gallery.classify(run.some(split.probes, TIMED_PROBES))
            time.sleep(IDLE_SECONDS * min(run.scale, 1))
            sizes = server.memory()
            row(
                f"Idle {when} ({' + '.join(f'{size:.0f}' for size in sizes)})",
                *at_most(250).cells(sum(sizes), " MB", 0),
            )

        idle_memory("after importing, training and classifying")
        ready, answered = timing.interleaved(
            rounds, server.restart, lambda: timing.seconds(partial(gallery.classify, split.probes[:1]))
        )
        idle_memory("after a restart and classifying")
        row("From starting to ready", *at_most(2).cells(ready, " s", 2))
        row("From ready to the first answer", *Goal().cells(answered, " s", 2))
