"""What confirming visitors as members gains, on the networks in NEARSPAN_NETWORKS_DIR.

Members and strangers pass a camera. A suggestion is confirmed if it is right, as by somebody who knows the members.
Other pictures of everybody are classified before and after. Then it is all undone, and members are erased.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from benchmarks.fit import spoilers
from benchmarks.harness.connection import KEY
from benchmarks.harness.data import Sample, by_subject, of, read
from benchmarks.harness.parts import Run, run_parts
from benchmarks.harness.report import row, table
from benchmarks.harness.server import Server, serving, usual_networks
from nearspan import Client
from nearspan.core.domain import Limits
from nearspan.faces import FaceFinder, Networks
from nearspan.faces.spoilers import night

SPOILERS = night, spoilers.mask, spoilers.tiny, spoilers.mosaic, spoilers.scarf
MEMBERS, ERASED = 40, 10
COLUMNS = (
    *("Case", "Members named, before → after", "Strangers named, before → after", "Members misnamed, before → after"),
    *("Members' visitors: suggested rightly, wrongly", "Strangers' visitors with a suggestion"),
    *("Erased members' visitors that went", "Other visitors that went"),
)


class Case(NamedTuple):
    title: str
    enrolled: list[Sample]
    passing: list[Sample]
    probes: list[Sample]


def measure(server: Server, client: Client, case: Case) -> None:
    gallery, members = server.gallery("face", case.enrolled), list(by_subject(case.enrolled))
    gallery.train()
    client.update_gallery(gallery.name, keep_sightings_days=1, keep_unknown_faces=True)
    before = gallery.classify(case.probes)
    for frame in case.passing:
        client.classify(gallery.name, frame.data, source=frame.subject, max_faces=1, liveness="off")
    truth = {one.visitor: one.source for one in client.sightings(gallery.name) if one.visitor}
    seen = [(truth[one.id], one) for one in client.visitors(gallery.name)]
    right = [(who, one) for who, one in seen if one.suggestion and one.suggestion.subject == who]
    for who, one in right:
        client.enroll_visitor(gallery.name, one.id, who, pictures=one.pictures)
    gallery.settle()
    after = gallery.classify(case.probes)
    for _, one in right:
        client.unenroll_visitor(gallery.name, one.id)
    erased = list(dict.fromkeys(who for who, _ in seen if who in members))[:ERASED]
    for who in erased:
        client.delete_subject(gallery.name, who)
    left = {one.id for one in client.visitors(gallery.name)}
    client.delete_gallery(gallery.name)

    def change(is_member: bool, rightly: bool) -> str:
        own = [[one for one in answers if (one.truth in members) == is_member] for answers in (before, after)]
        counts = (sum(bool(one.named) and (one.named == one.truth) == rightly for one in some) for some in own)
        return f"{' → '.join(map(str, counts))} of {len(own[0])}"

    missed = [bool(one.suggestion) for who, one in seen if who in members]
    row(
        case.title,
        *(change(True, True), change(False, False), change(True, False)),
        f"{len(right)}, {sum(missed) - len(right)} of {len(missed)}",
        _share([bool(one.suggestion) for who, one in seen if who not in members]),
        _share([one.id not in left for who, one in seen if who in erased]),
        _share([one.id not in left for who, one in seen if who not in erased]),
    )


def _share(outcomes: Sequence[bool]) -> str:
    return f"{sum(outcomes)} of {len(outcomes)}"


def _report(title: str, note: str, cases: Iterable[Case]) -> None:
    table(title, note, *COLUMNS)
    with serving(networks=usual_networks()) as server, Client(server.url, KEY) as client:
        for case in cases:
            measure(server, client, case)


def _spoiled(regions: Sequence[Sample], spoil: spoilers.Spoiler) -> list[Sample]:
    chance = np.random.default_rng(0)
    return [one.showing(spoil(one.picture().convert("RGB"), chance).convert("RGB")) for one in regions]


def _regions(photos: Sequence[Sample]) -> list[Sample]:
    finder = FaceFinder(Networks.open())
    opened = ((one, finder.open(one.data, Limits())) for one in photos)
    return [one.showing(Image.fromarray(photo.register(photo.find()[0]))) for one, photo in opened]


def webcam(run: Run) -> None:
    """Those who came back are enrolled from their first frame. The others, from the same camera, are strangers."""
    frames = read(run.sets.folder / "webcam")
    members = {one.subject for one in frames if not one.name.startswith("visit1")}
    enrolled = [one for one in of(frames, members) if one.name == "visit1-1.jpg"]
    later = [one for one in frames if one.subject not in members or not one.name.startswith("visit1")]

    def case(title: str, samples: Sequence[Sample]) -> Case:
        early = [one for one in samples if int(Path(one.name).stem[-1]) <= 4]
        return Case(title, enrolled, early, [one for one in samples if one not in early])

    regions = _regions(later)
    cases = [case("As recorded", later), *(case(s.__name__, _spoiled(regions, s)) for s in SPOILERS)]
    _report("Confirming at a webcam", "Each later visit's first four frames pass, and its last four are probes.", cases)


def photos(run: Run) -> None:
    """News photos: one good one of each member is enrolled, and all the others are spoiled."""
    people = list(by_subject(read(run.sets.folder / "photos")).values())
    enrolled = [own[0] for own in people[: run.scaled(MEMBERS)]]
    people = people[: 2 * len(enrolled)]
    passing, probes = (_regions([one for own in people for one in own[part]]) for part in (slice(1, 4), slice(6, 10)))
    cases = (Case(s.__name__, enrolled, _spoiled(passing, s), _spoiled(probes, s)) for s in SPOILERS)
    _report("Confirming in spoiled photos", "Three photos of each person pass, and four others are probes.", cases)


if __name__ == "__main__":
    run_parts(__doc__, (webcam, photos))
