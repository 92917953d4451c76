"""Each classifier on one gallery, and very many galleries on one server."""

from functools import partial
from typing import get_args

from benchmarks.harness import timing
from benchmarks.harness.data import by_subject
from benchmarks.harness.gallery import Gallery, rank1
from benchmarks.harness.parts import Run
from benchmarks.harness.report import duration, row, table
from benchmarks.harness.server import serving
from benchmarks.operations.ways import Operation, client_of, every_page, heading, measure, once
from nearspan.core.recipe import ClassifierName

PROBES = 64
GALLERIES = 1000
SUBJECTS_EACH = 3
CLIENTS = 4


def classifiers(run: Run) -> None:
    """Each method, and each classifier after MNSMC, on faces and on knuckles."""
    recipes = [{"method": "auto"}, {"method": "nomr"}]
    recipes += [{"method": "mnsmc", "classifier": classifier} for classifier in get_args(ClassifierName)]
    note = f"Over HTTP. Rank-1 is on the {run.scaled(PROBES)} probes that are timed, so it is only a rough guide."
    table("Methods and classifiers", note, "Gallery", "Recipe", "Training", "One probe", "Each in a batch", "Rank-1")
    with serving() as server:
        for split in (run.sets.yale(10), run.sets.knuckles()):
            gallery, probes = server.gallery(split.kind, split.enrolled), run.some(split.probes, PROBES)
            send, title = partial(gallery.post, "classify"), f"{split.title}, {len(split.enrolled):,} samples"
            for recipe in recipes:
                trained = timing.seconds(partial(gallery.train, **recipe))
                rate = rank1(gallery.classify(probes))
                one = timing.median(send, [gallery.body([probe]) for probe in probes])
                batched = timing.median(send, [gallery.body(probes) for _ in run.repeats(3)]) / len(probes)
                row(title, f"`{' + '.join(recipe.values())}`", *map(duration, (trained, one, batched)), f"{rate:.0f}%")


def galleries(run: Run) -> None:
    """1,000 galleries of three subjects each."""
    count, everyone = run.scaled(GALLERIES), run.sets.knuckles()
    split = everyone.only(list(by_subject(everyone.enrolled))[:SUBJECTS_EACH])
    heading(f"{count:,} galleries of {SUBJECTS_EACH} subjects' knuckles")
    with serving() as server, client_of(server) as client:
        made: list[Gallery] = []
        once("Make one", timing.median(lambda _: made.append(server.gallery(split.kind)), range(count)))
        enrollments = [(gallery, group) for gallery in made for group in by_subject(split.enrolled).values()]
        once("Enrol a subject", timing.median(lambda pair: pair[0].enroll(pair[1]), enrollments))
        once(f"Train them all, {CLIENTS} at a time", count * timing.together(lambda g: g.train(), made, CLIENTS))
        once("Restart: until ready", server.restart())
        body = made[0].body(split.probes[:1])
        for title in ("Classify, the first time in each", "Classify, in each in turn"):
            once(title, timing.median(lambda gallery: gallery.post("classify", body), made))
        listing = Operation(
            "List all galleries",
            partial(every_page, server.http, "/v1/galleries"),
            lambda: list(client.galleries()),
            lambda: ["gallery", "list"],
        )
        measure(run, server, listing)
        once("Read `/metrics`", timing.seconds(server.index_megabytes))
        print(f"\nWith all of them loaded, the indexes hold {server.index_megabytes():,.0f} MB", end=" ")
        print(f"and the server's processes {sum(server.memory()):,.0f} MB.")
