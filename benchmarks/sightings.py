"""Sightings: what recording adds to a classification, lists at a million, and the grouping of visitors.

Photos and visitors need the face networks, in NEARSPAN_NETWORKS_DIR. The cluster's parts start a PostgreSQL and a
SeaweedFS of their own.
"""

import random
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from typing import Any

import numpy as np

from app.storage import galleries, sightings
from app.storage.database import Database
from app.storage.folder import Folder
from app.storage.records import DAY_SECONDS, SightingRow
from app.storage.sqlite import Sqlite
from benchmarks.fit.spoilers import HEAD, mask
from benchmarks.harness import synthetic
from benchmarks.harness.connection import Body, as_json
from benchmarks.harness.data import Sample, Split, by_subject, of
from benchmarks.harness.gallery import Gallery
from benchmarks.harness.parts import Run, run_parts
from benchmarks.harness.report import GOAL_COLUMNS, at_most, duration, row, table
from benchmarks.harness.server import Server, serving, usual_networks
from benchmarks.harness.timing import each, interleaved, median, seconds
from nearspan.faces.spoilers import blur, night

ROUNDS, ROUND_SECONDS = 7, 0.6
ADDED = at_most(10)
MANY, DAYS, STAFF, SOURCES = 1_000_000, 90, 1000, 10
MEMBERS, STRANGERS, PHOTOS_EACH, DRAWS = 10, 20, 4, 10


def _keep(gallery: Gallery, days: int = 30, faces: bool = False) -> Gallery:
    gallery.http.send("PATCH", gallery.path, as_json({"keep_sightings_days": days, "keep_unknown_faces": faces}))
    return gallery


def _mean_time(gallery: Gallery, bodies: Sequence[Body], **query: Any) -> float:
    """The mean, so that it holds the merging behind the answers. What is left of that is then waited for."""
    times = each(partial(gallery.http.send, "POST", f"{gallery.path}/classify", **query), bodies)
    gallery.http.get(f"{gallery.path}/sightings", limit=1)
    return sum(times) / len(times)


def _overhead(run: Run, server: Server, title: str) -> None:
    table(
        title,
        f"One client. The median of {len(run.repeats(ROUNDS))} alternating rounds, each the mean of all its answers.",
        *("Gallery", "Without `source`", "With", "Added", *GOAL_COLUMNS),
    )
    photos, knuckles = run.sets.photos(), run.sets.index_knuckles()
    members = list(by_subject(photos.enrolled))[:MEMBERS]
    staff = Split("News photos, members", "face", of(photos.enrolled, members), of(photos.probes, members))
    cases = [(synthetic.vectors(40), False), (knuckles, False), (staff, False)]
    if usual_networks():
        cases.append((Split("News photos, visitors kept", "face", staff.enrolled, photos.probes), True))
    for split, faces in cases:
        gallery = _keep(server.trained(split), faces=faces)
        bodies = [gallery.body([probe]) for probe in run.some(split.probes)]
        count = max(round(run.scale * ROUND_SECONDS / _mean_time(gallery, bodies[:10])), 2)
        bodies = (bodies * count)[:count]
        plain = partial(_mean_time, gallery, bodies)
        without, recorded = interleaved(run.repeats(ROUNDS), plain, partial(plain, source="door", liveness="off"))
        row(split.title, duration(without), duration(recorded), *ADDED.cells(100 * (recorded / without - 1), "%"))


def recording(run: Run) -> None:
    """What `?source=` adds to one classification."""
    with serving(networks=usual_networks()) as server:
        _overhead(run, server, "Recording")


def _fill(database: Database, name: str, count: int, subjects: int) -> None:
    """Straight into the catalogue. A tenth are of nobody."""
    draw, now = np.random.default_rng(0), time.time()
    times = np.sort(draw.uniform(now - DAYS * DAY_SECONDS, now, count)).round(3).tolist()
    who, where = draw.integers(-subjects // 9, subjects, count).tolist(), draw.integers(0, SOURCES, count).tolist()
    first = int(now * 1e6) - count
    rows = [
        SightingRow(first + place, own + 1 if own >= 0 else None, None, f"door {door}", start, start + 2, 5.0)
        for place, (start, own, door) in enumerate(zip(times, who, where, strict=True))
    ]
    with closing(database), database.write() as connection:
        gallery = galleries.by_name(connection, name)
        sightings.add(connection, gallery.id, rows)
        galleries.count_sightings(connection, gallery, first + count)


def _lists(run: Run, server: Server, database: Database, title: str) -> None:
    count, split = run.scaled(MANY), synthetic.vectors(run.scaled(STAFF), takes=2)
    gallery, names = _keep(server.trained(split), DAYS + 1), list(by_subject(split.enrolled))
    _fill(database, gallery.name, count, len(names))
    table(title, f"{count:,} sightings of {len(names):,} subjects in {DAYS} days. A page has 100.", "Request", "Time")
    day = datetime.fromtimestamp(time.time() - DAYS / 2 * DAY_SECONDS, UTC).date().isoformat()
    middle = gallery.http.get(f"{gallery.path}/sightings", until=day, limit=1)["next"] or ""
    asked: dict[str, tuple[str, dict[str, Any]]] = {
        "The newest page": ("sightings", {}),
        "A page half way down": ("sightings", {"cursor": middle}),
        "One subject's": ("sightings", {"subject": names[0]}),
        "One subject's at one source": ("sightings", {"subject": names[0], "source": "door 3"}),
        "A source that has none": ("sightings", {"source": "cellar"}),
        "One minute's": ("sightings", {"since": f"{day}T12:00Z", "until": f"{day}T12:01Z"}),
    }
    for label, (path, query) in asked.items():
        send = partial(gallery.http.send, "GET", f"{gallery.path}/{path}", **query)
        row(label, duration(median(lambda _: send(), run.repeats(ROUNDS))))  # noqa: B023
    probe = gallery.body(split.probes[:1])
    answered = seconds(partial(_mean_time, gallery, [probe], source="door 1"))
    row("A classification, and a list that shows it", duration(answered))
    row(
        "Erasing a subject, until answered",
        duration(seconds(partial(gallery.http.send, "DELETE", f"{gallery.path}/subjects/{names[0]}"))),
    )
    row("… and until its traces have gone", duration(seconds(gallery.settle)))


def million(run: Run) -> None:
    """Lists among a million sightings."""
    with serving() as server:
        _lists(run, server, Sqlite(Folder(server.home / "data")), "A million sightings")


def _groups(gallery: Gallery, shown: Sequence[Sample]) -> list[set[str]]:
    """The people in each visitor. Each photo is its own source, which says who is in it."""
    for number, photo in enumerate(shown):
        gallery.post("classify", gallery.body([photo]), source=f"{photo.subject} {number}", liveness="off", max_faces=1)
    groups = defaultdict(set)
    for one in gallery.http.get(f"{gallery.path}/sightings", limit=len(shown))["items"]:
        if one["visitor"]:
            groups[one["visitor"]].add(one["source"].rpartition(" ")[0])
    return list(groups.values())


def visitors(run: Run) -> None:
    """The groups that twenty strangers make, from four news photos each."""
    if not usual_networks():
        print("\nVisitors need the face networks.")
        return
    photos = run.sets.photos()
    people = by_subject([*photos.enrolled, *photos.probes])
    members, others = list(people)[:MEMBERS], list(people)[MEMBERS:]
    table(
        "Visitors",
        f"{STRANGERS} random strangers a draw, in random order. Each row sums {DRAWS} draws.",
        *("Faces", "People", "Groups", "Groups that mix people"),
    )
    with serving(networks=usual_networks()) as server:
        gallery = server.trained(Split("", "face", of(photos.enrolled, members), []))
        for spoil in (None, night, mask, blur):
            groups, seeds = [], list(run.repeats(DRAWS))
            for seed in seeds:
                draw, chance = random.Random(seed), np.random.default_rng(seed)
                shown = [one for who in draw.sample(others, STRANGERS) for one in draw.sample(people[who], PHOTOS_EACH)]
                if spoil:
                    shown = [one.showing(spoil(one.picture().convert("RGB").crop(HEAD), chance)) for one in shown]
                groups += _groups(_keep(_keep(gallery, 0), faces=True), draw.sample(shown, len(shown)))
            mixed = sum(len(group) > 1 for group in groups)
            row(spoil.__name__ if spoil else "As they are", STRANGERS * len(seeds), len(groups), mixed)


def cluster(run: Run) -> None:
    """Recording and the million again, on a replica."""
    from app.cluster.postgres import Postgres
    from benchmarks.cluster import clustered

    with clustered(usual_networks()) as (running, replica):
        _overhead(run, replica, "Recording in a cluster")
        _lists(run, replica, Postgres(running.settings["NEARSPAN_DATABASE_URL"]), "A million sightings in a cluster")


if __name__ == "__main__":
    run_parts(__doc__, [recording, million, visitors], [cluster])
