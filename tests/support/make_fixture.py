"""Write a new stored-format fixture: `python -m tests.support.make_fixture tests/fixtures/format-NNNN`."""

import gzip
import json
import sys
import tempfile
from pathlib import Path

from nearspan import datasets
from tests.support.pictures import archive_of, encoded, picture, zipped
from tests.support.server import Server, ok

SMALL = {"size": [24, 24], "pca_dims": 24, "dims": 16}


def keep_people(api):
    """A gallery with a record of each sort: details, a last day, a leaver, an erased name, punches and corrections."""
    gallery = api.gallery("vector", name="staff")
    ok(gallery.load(archive_of("vector", range(4))))
    ok(gallery.train())
    ok(api.patch(gallery.path, json={"keep_sightings_days": 36_500}))
    subjects, sightings = f"{gallery.path}/subjects", f"{gallery.path}/sightings"
    ok(api.put(f"{subjects}/s0", json={"metadata": {"team": "Research"}}))
    ok(api.patch(f"{subjects}/s0", json={"display_name": "Zoë Adler", "expires": "2999-03-31"}))
    for subject, hour, direction in [(0, 8, "in"), (1, 9, "in"), (2, 17, "out"), (2, 19, "in")]:
        ok(gallery.classify(subject, source="door", first_seen=f"2026-10-01T{hour:02}:00:00Z", direction=direction))
    stray, wrong, *_ = api.everything(sightings)
    ok(api.delete(f"{sightings}/{stray['id']}"), 204)
    ok(api.patch(f"{sightings}/{wrong['id']}", json={"subject": "s1"}))
    missed = {"subject": "s0", "first_seen": "2026-10-01T16:30:00Z", "direction": "out", "note": "Forgot"}
    ok(api.post(sightings, json=missed), 201)
    ok(api.delete(f"{subjects}/s1/samples"), 204)
    ok(api.delete(f"{subjects}/s3"), 204)
    gallery.settle()
    return {part: api.everything(f"{gallery.path}/{part}") for part in ("subjects", "sightings", "attendance")}


def make(folder, server):
    api, answers = server.api, {}
    folder.mkdir()  # A fixture is never replaced.
    photos = {f"s{s}/{t}.jpg": encoded(datasets.photo(s, t), "JPEG") for s in range(2) for t in range(2)}

    def small(kind, subject, take):
        image = (datasets.knuckle if kind == "knuckle" else datasets.face)(subject, take)
        return encoded(image.reduce(3))

    plans = [
        ("vector", archive_of("vector", range(12)), [{"method": "mnsmc"}, {}]),
        ("face", zipped(photos), [{}]),
        ("face_crop", None, [{"method": "mnsmc", **SMALL}, {"method": "nomr", "size": [16, 20]}]),
        ("knuckle", None, [{"projection": "mnsmc_ratio", "pca_dims": 24, "dims": 16}]),
    ]
    for kind, archive, recipes in plans:
        gallery = api.gallery(kind, name=kind)
        ok(gallery.load(archive or zipped({f"s{s}/{t}.png": small(kind, s, t) for s in range(10) for t in range(4)})))
        probe = json.dumps({"vectors": [picture(kind, 1, 9)]}).encode() if kind == "vector" else small(kind, 1, 9)
        probe = encoded(datasets.photo(1, 9), "JPEG") if kind == "face" else probe
        (folder / f"{kind}.probe").write_bytes(probe)
        for recipe in recipes:
            ok(gallery.train(recipe))
        if kind == "vector":
            ok(gallery.enroll("Zoë, enrolled after training", 50, [0]), 201)
            ok(api.post(f"{gallery.path}/evaluate?wait=true", json={}))
        answers[kind] = {"subjects": gallery.subjects(), "models": {}}
        for version in range(1, len(recipes) + 1):
            ok(api.post(f"{gallery.path}/models/{version}/activate"))
            answers[kind]["models"][version] = ok(api.post(f"{gallery.path}/classify", content=probe))
    key = ok(api.post("/v1/keys", json={"name": "a fixture's", "role": "recognize", "galleries": ["vector"]}), 201)
    stored = {"key": key["key"], "galleries": answers, "staff": keep_people(api)}
    (folder / "answers.json").write_text(json.dumps(stored, indent=1) + "\n")
    (folder / "backup.tar.gz").write_bytes(gzip.compress(server.command("backup", "-", text=False).stdout, mtime=0))
    for name in ("face", "vector", "staff"):
        (folder / f"{name}-export.zip").write_bytes(api.get(f"/v1/galleries/{name}/export").content)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, Server(home) as running:
        make(Path(sys.argv[1]), running)
