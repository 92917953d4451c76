"""Whether a server's memory grows as it works."""

import itertools
import statistics

from benchmarks.harness import synthetic, timing
from benchmarks.harness.connection import Body
from benchmarks.harness.data import by_subject
from benchmarks.harness.gallery import Gallery
from benchmarks.harness.parts import Run, run_parts
from benchmarks.harness.report import GOAL_COLUMNS, at_most, row, table
from benchmarks.harness.server import serving

CLASSIFICATIONS = 100_000
RETRAININGS = 50
# The rounds of the warm-up, and those that the last figure is the median of: freed memory is given back in steps.
STRETCH = 5
CLIENTS = 4
VECTOR_SUBJECTS = 1000
PHOTO_SUBJECTS = 15
# Each kind's share of the requests: fewer of those that cost more.
SHARES = {"knuckle": 0.55, "vector": 0.4, "face_crop": 0.04, "face": 0.01}


def memory(run: Run) -> None:
    """100,000 classifications and 50 retrainings, over four kinds of gallery."""
    rounds, photos = run.scaled(RETRAININGS), run.sets.photos()
    requests, stretch = run.scaled(CLASSIFICATIONS) // rounds, min(STRETCH, rounds // 2)
    splits = (
        run.sets.index_knuckles(),
        synthetic.vectors(run.scaled(VECTOR_SUBJECTS, 12)),
        run.sets.orl(),
        photos.only(list(by_subject(photos.enrolled))[:PHOTO_SUBJECTS]),
    )
    note = (
        f"Each round retrains one gallery in turn, then {CLIENTS} clients send {requests:,} probes, one to a request. "
        f"{stretch} rounds of warm-up come first. Memory is the sum of the resident sizes of all processes."
    )
    table("Memory under long use", note, "Retrainings", "Classifications", "Memory")
    with serving() as server:
        galleries = [server.trained(split) for split in splits]
        probes = [itertools.cycle(run.some(split.probes)) for split in splits]
        sent, totals = 0, []
        for done in range(1 - stretch, rounds + 1):
            galleries[done % len(galleries)].train()
            work = [
                (gallery, gallery.body([probe]))
                for gallery, own in zip(galleries, probes, strict=True)
                for probe in itertools.islice(own, max(round(requests * SHARES[gallery.kind]), 1))
            ]
            timing.together(_classify, work, CLIENTS)
            totals.append(sum(server.memory()))
            sent += len(work) * (done > 0)
            if done % stretch == 0:
                row(done, f"{sent:,}", f"{totals[-1]:.1f} MB")
    warm, last = totals[stretch - 1], statistics.median(totals[-stretch:])
    table("Growth", f"From the end of the warm-up to the median of the last {stretch} rounds.", "Growth", *GOAL_COLUMNS)
    row(*at_most(10).cells(100 * (last / warm - 1), "%"))


def _classify(request: tuple[Gallery, Body]) -> None:
    gallery, body = request
    gallery.post("classify", body)


if __name__ == "__main__":
    run_parts(__doc__, (memory,))
