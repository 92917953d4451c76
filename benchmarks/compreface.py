"""CompreFace's routes beside the same work under /v1, on the networks in NEARSPAN_NETWORKS_DIR."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import orjson

from app.cli.compreface import KEY_VARIABLE
from benchmarks.faces.setting import networks
from benchmarks.harness import timing
from benchmarks.harness.connection import Body, Connection, Refused, as_form, as_json
from benchmarks.harness.data import Sample, by_subject
from benchmarks.harness.gallery import Gallery, percent
from benchmarks.harness.parts import Run, run_parts
from benchmarks.harness.report import GOAL_COLUMNS, Goal, at_most, duration, row, table
from benchmarks.harness.server import Server, serving

ROUNDS, PROBES = 3, 30
HOUSEHOLDS, MEMBERS, STRANGERS = 10, 4, 50
SHOWN, MATCHED = 0.4, 0.6  # Double Take's limits.
DOUBLE_TAKE = {"face_plugins": "undefined", "det_prob_threshold": 0.8}


@dataclass(frozen=True)
class Service:
    """One gallery, through CompreFace's API."""

    key: str
    http: Connection

    @classmethod
    def of(cls, server: Server, gallery: Gallery) -> "Service":
        key = server.http.post("/v1/keys", as_json({"name": "peer", "role": "admin", "galleries": [gallery.name]}))
        return cls(key["key"], Connection(server.port, {"x-api-key": key["key"]}))

    def post(self, path: str, body: Body, **query: object) -> Any:
        """None where the picture is refused, for having no face or several."""
        try:
            return self.http.post(f"/api/v1/{path}", body, **query)
        except Refused as refusal:
            if orjson.loads(str(refusal).partition(" ")[2])["code"] not in (28, 31):
                raise
            return None

    def add(self, sample: Sample) -> Any:
        return self.post("recognition/faces", as_form("file", [sample]), subject=sample.subject)

    def names(self, sample: Sample, least: float) -> set[str]:
        answer = self.post("recognition/recognize", as_form("file", [sample]), **DOUBLE_TAKE) or {"result": []}
        return {one["subject"] for face in answer["result"] for one in face["subjects"] if one["similarity"] >= least}


def households(run: Run) -> None:
    """Households of four, enrolled and asked by Double Take's requests."""
    split = run.sets.photos()
    people, rounds = list(by_subject(split.enrolled)), run.repeats(HOUSEHOLDS)
    refused: list[bool] = []
    matched: list[bool] = []
    shown: list[bool] = []
    with serving(networks=networks().folder) as server:
        for number in rounds:
            family = people[number * MEMBERS : (number + 1) * MEMBERS]
            service, own = Service.of(server, server.gallery("face")), split.only(family)
            refused += [service.add(sample) is None for sample in own.enrolled]
            matched += [probe.subject in service.names(probe, MATCHED) for probe in own.probes]
            others = run.some([probe for probe in split.probes if probe.subject not in family], STRANGERS, number)
            shown += [bool(service.names(probe, SHOWN)) for probe in others]
    note = f"{len(rounds)} households of {MEMBERS}, with five news photos each. Strangers' photos include bystanders."
    table("Households", note, "Measure", "Figure", *GOAL_COLUMNS)
    row(f"Of {len(refused)} examples, refused", *Goal().cells(percent(refused)))
    row(f"Of {len(matched)} members' photos, matched at {MATCHED}", *Goal(90).cells(percent(matched)))
    row(f"Of {len(shown)} strangers' photos, reaching {SHOWN}", *at_most(2).cells(percent(shown)))


def routes(run: Run) -> None:
    """The time of each route, and of copying a service."""
    split, rounds = run.sets.photos(), run.repeats(ROUNDS)
    probes = run.some(split.probes, PROBES)
    table("Routes", "News photos, with 79 people enrolled. Medians.", "Work", "Under /api/v1", "Under /v1")
    with serving(networks=networks().folder) as server:
        gallery = server.trained(split)
        service, ours = Service.of(server, gallery), server.http.post
        files, raw = [as_form("file", [probe]) for probe in probes], [Body(probe.data) for probe in probes]
        texts = [base64.b64encode(probe.data).decode() for probe in probes]
        [example] = service.http.get("/api/v1/recognition/faces", size=1)["faces"]

        def timed(title: str, path: str, bodies: Sequence[Body], own_path: str, own_bodies: Sequence[Body]) -> None:
            times = timing.interleaved(
                rounds,
                partial(timing.median, partial(service.post, path), bodies),
                partial(timing.median, partial(ours, own_path), own_bodies),
            )
            row(title, *map(duration, times))

        classify = f"{gallery.path}/classify"
        timed("Recognise", "recognition/recognize", files, classify, raw)
        images = [as_json({"images": [text]}) for text in texts]
        timed("Recognise, base64", "recognition/recognize", [as_json({"file": t}) for t in texts], classify, images)
        timed("Detect", "detection/detect", files, "/v1/detect", raw)
        claims = [as_form("files", [probe], subject=example["subject"]) for probe in probes]
        timed("Verify", f"recognition/faces/{example['image_id']}/verify", files, f"{gallery.path}/verify", claims)
        pairs = [as_json({"source_image": text, "target_image": text}) for text in texts]
        timed("Compare two", "verification/verify", pairs, "/v1/compare", [as_json({"images": [t, t]}) for t in texts])
        adding, enrolling = Service.of(server, server.gallery("face")), server.gallery("face")
        added, enrolled = timing.median(adding.add, probes), timing.median(lambda one: enrolling.enroll([one]), probes)
        row("Add an example", duration(added), duration(enrolled))
        server.environment[KEY_VARIABLE] = service.key
        copying = timing.seconds(partial(server.command, "import", "copy", "--from-compreface", server.url))
        row(f"Copy {server.http.get('/v1/galleries/copy')['samples']} examples", duration(copying), "")


if __name__ == "__main__":
    run_parts(__doc__, (households, routes))
