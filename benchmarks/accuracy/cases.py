"""Members and strangers named in small galleries of your own, measured over HTTP.

FOLDER holds one folder for each case, named NAME-KIND, with enrol/SUBJECT/, members/SUBJECT/ and strangers/. Members
should get their own name, and strangers none. Files are enrolled in the order of their numbers, and the subject of the
last ones is the one whom the strangers claim to be, and whose last samples also join a model that has not seen them.
"""

import argparse
import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field
from http import HTTPStatus
from pathlib import Path
from typing import Self, cast

from benchmarks.harness.connection import NO_BODY, Refused
from benchmarks.harness.data import Sample
from benchmarks.harness.gallery import Answer, Gallery, named, named_rightly
from benchmarks.harness.report import hardware, row, table
from benchmarks.harness.server import Server, serving
from nearspan.core.domain import Kind

COLUMNS = (
    "Case",
    "Samples refused",
    "Members named",
    "Strangers named",
    "False claims accepted",
    "Named before retraining",
    "Accepted before retraining",
)


@dataclass(frozen=True)
class Case:
    name: str
    kind: Kind
    enrolled: list[Sample]
    members: list[Sample] = field(default_factory=list)
    strangers: list[Sample] = field(default_factory=list)

    @classmethod
    def read(cls, folder: Path) -> Self:
        name, _, kind = folder.name.rpartition("-")
        parts = (_numbered(folder.glob(pattern)) for pattern in ("enrol/*/*", "members/*/*", "strangers/*"))
        return cls(name, cast("Kind", kind), *parts)

    @property
    def latest(self) -> list[Sample]:
        """The last subject's last run of samples."""
        subject = self.enrolled[-1].subject
        return list(itertools.takewhile(lambda sample: sample.subject == subject, reversed(self.enrolled)))


def _numbered(paths: Iterable[Path]) -> list[Sample]:
    ordered = sorted(paths, key=lambda path: (len(path.stem), path.stem))
    return [Sample(path.parent.name, path.name, path.read_bytes()) for path in ordered]


def measure(server: Server, case: Case) -> tuple[str, ...]:
    """The case's `COLUMNS`."""
    gallery, latest = server.gallery(case.kind), case.latest
    earlier, before = case.enrolled[: -len(latest)], ("", "")
    refused = gallery.load(earlier)["failed_count"] if earlier else 0
    if earlier and case.strangers:
        # Activating a model by hand keeps the gallery from retraining itself.
        gallery.post(f"models/{gallery.train()['version']}/activate", NO_BODY)
    refused += gallery.load(latest)["failed_count"]
    if earlier and case.strangers:
        before = _strangers(gallery, case)
    gallery.train()
    members = f"{named_rightly(gallery.classify(case.members)):.1f}%" if case.members else ""
    return case.name, str(refused), members, *(_strangers(gallery, case) if case.strangers else before), *before


def _strangers(gallery: Gallery, case: Case) -> tuple[str, str]:
    claims = [_claim(gallery, case.enrolled[-1].subject, probe) for probe in case.strangers]
    return f"{named(gallery.classify(case.strangers)):.1f}%", f"{named(claims):.1f}%"


def _claim(gallery: Gallery, subject: str, probe: Sample) -> Answer:
    """A claim is also turned down where the probe has no face, or all of the subject's samples were refused."""
    try:
        return gallery.verify([(subject, probe)])[0]
    except Refused as refusal:
        if refusal.status not in (HTTPStatus.UNPROCESSABLE_ENTITY, HTTPStatus.NOT_FOUND):
            raise
        return Answer(probe.subject, None, -float("inf"), None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--networks", type=Path, help="a folder of face networks; without it, none is used")
    parser.add_argument("--only", nargs="+", metavar="WORD", help="run just the cases whose names hold one of these")
    arguments = parser.parse_args()
    folders = [path.parent for path in sorted(arguments.folder.glob("*-*/enrol"))]
    folders = [folder for folder in folders if any(word in folder.name for word in arguments.only or [""])]
    folders = [folder for folder in folders if arguments.networks or not folder.name.endswith("-hand")]
    if not folders:
        parser.error(f"{arguments.folder} holds no such case. Each is a folder NAME-KIND with enrol/ in it.")
    print(hardware())
    table("Cases", f"`auto` at the default 1%, {'with' if arguments.networks else 'without'} networks.", *COLUMNS)
    with serving(networks=arguments.networks) as server:
        for folder in folders:
            row(*measure(server, Case.read(folder)))


if __name__ == "__main__":
    main()
