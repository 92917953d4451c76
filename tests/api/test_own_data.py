"""One zip holds all that is kept on a person, and nothing of anybody else."""

import csv
import io
import json
import zipfile

import pytest

from tests.support.pictures import picture
from tests.support.server import ok, problem
from tests.support.sightings import YESTERDAY, at, keep, listed, see

HOSTILE = "<img src=x onerror=alert(1)>"


def export(gallery, name, **query):
    answer = gallery.api.get(f"{gallery.path}/subjects/{name}/export", params=query)
    with zipfile.ZipFile(io.BytesIO(answer.raise_for_status().content)) as archive:
        return {path: archive.read(path) for path in archive.namelist()}


def rows(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


@pytest.mark.parametrize("kind", ["vector", "face_crop"])
def test_a_subjects_zip_has_their_samples_sightings_attendance_and_refusals(api, kind):
    gallery = api.gallery(kind, 3, takes=2, train={})
    ok(keep(gallery))
    ok(api.patch(f"{gallery.path}/subjects/s0", json={"name": "Zoë", "display_name": HOSTILE}))
    ok(api.patch(f"{gallery.path}/subjects/s1", json={"name": "Quenby"}))
    ok(api.put(f"{gallery.path}/subjects/Zoë", json={"metadata": {HOSTILE: [1, 3]}}))
    for subject, seconds in ((0, 0), (0, 3600), (1, 60), (0, 7200)):
        see(gallery, subject, "=door", first_seen=at(seconds), false_match_rate=1)
    ok(api.patch(f"{gallery.path}/sightings/{listed(gallery)[0]['id']}", json={"subject": "Quenby"}))
    assert not ok(gallery.verify("Zoë", 1, source="gate", false_match_rate=1e-6))["match"]

    files = export(gallery, "Zoë", timezone="Asia/Tokyo")
    record = json.loads(files["subject.json"])
    assert (record["display_name"], record["metadata"], len(record["samples"])) == (HOSTILE, {HOSTILE: [1, 3]}, 2)
    if kind == "vector":
        assert record["samples"][1]["vector"] == pytest.approx(picture(kind, 0, 1))
    else:
        first = ok(api.get(f"{gallery.path}/subjects/Zoë"))["samples"][0]["id"]
        assert files[record["samples"][0]["file"]] == api.get(f"{gallery.path}/samples/{first}/image").content
    day = YESTERDAY.date()
    seen = [(row["source"], row["first_seen"]) for row in rows(files["sightings.csv"])]
    assert seen == [("'=door", f"{day}T{hour}:00:00+09:00") for hour in (21, 22)]
    assert [row["first_seen"] for row in rows(files["corrected-sightings.csv"])] == [f"{day}T23:00:00+09:00"]
    assert [(row["date"], row["sightings"]) for row in rows(files["attendance.csv"])] == [(str(day), "2")]
    assert [(row["cause"], row["your_name_claimed"]) for row in rows(files["refused-attempts.csv"])] == [
        ("no_match", "True")
    ]
    assert rows(files["changes.csv"])[-1]["action"] == "export_subject"
    assert b"&lt;img" in files["index.html"] and HOSTILE.encode() not in files["index.html"]
    assert not any(b"Quenby" in data for data in files.values())

    ok(api.delete(f"{gallery.path}/subjects/Zoë/samples"), 204)
    later = export(gallery, "Zoë")
    assert json.loads(later["subject.json"])["samples"] == [] and len(rows(later["sightings.csv"])) == 2
    problem(api.get(f"{gallery.path}/subjects/nobody/export"), 404, "subject_not_found")
