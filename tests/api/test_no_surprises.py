"""A change undoes nobody else's, an erasure takes only what is the erased's, and a near miss can be answered."""

import json

import pytest

from tests.console.driving import photo
from tests.support.pictures import picture, zipped
from tests.support.server import ok, problem


def put(api, gallery, name, metadata, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return api.put(f"{gallery.path}/subjects/{name}", json={"metadata": metadata}, headers=headers)


def load(api, gallery, files, same_as=None, **query):
    parts = {"archive": ("people.zip", zipped(files))}
    if same_as is not None:
        parts["same_as"] = ("answers.json", json.dumps(same_as))
    return api.post(f"{gallery.path}/import", params={"wait": True, **query}, files=parts)


def result_of(api, job):
    return ok(api.get(f"/v1/jobs/{job['id']}"))["result"]


@pytest.mark.parametrize("meanwhile", ["edited", "renamed", "erased", "replaced"])
def test_a_write_with_a_stale_tag_changes_nothing(api, meanwhile):
    gallery = api.gallery("vector", subjects=1)
    address = f"{gallery.path}/subjects/s0"
    read = api.get(address)
    assert read.headers["ETag"] == read.json()["etag"]
    tag = ok(put(api, gallery, "s0", {"team": "IT"}, if_match=read.headers["ETag"]))["etag"]
    if meanwhile == "renamed":
        ok(api.patch(address, json={"name": "Ann"}))
    elif meanwhile != "edited":
        ok(api.delete(address), 204)
    if meanwhile in ("edited", "replaced"):
        ok(put(api, gallery, "s0", {"team": "HR"}))
    before = ok(api.get(f"{gallery.path}/subjects"))
    problem(put(api, gallery, "s0", {"floor": 3}, if_match=tag), 412, "subject_changed")
    problem(api.patch(address, json={"name": "Bo"}, headers={"If-Match": tag}), 412, "subject_changed")
    assert ok(api.get(f"{gallery.path}/subjects")) == before


def test_a_subject_is_made_only_if_there_is_none_where_that_is_asked(api):
    gallery = api.gallery("vector")
    ok(put(api, gallery, "Ann", {"team": "IT"}, if_none_match="*"))
    problem(put(api, gallery, "Ann", {}, if_none_match="*"), 412, "subject_changed")


def test_a_merge_keeps_the_preferred_details_and_the_trail_counts_the_others(api):
    gallery = api.gallery("vector", subjects=2)
    ok(put(api, gallery, "s0", {"team": "IT", "floor": 1, "phone": "12", "desk": ""}))
    ok(put(api, gallery, "s1", {"team": "HR", "floor": 2, "phone": "", "desk": "A"}))
    merged = ok(api.patch(f"{gallery.path}/subjects/s0", json={"name": "s1", "merge": True, "prefer": ["team"]}))
    assert merged["metadata"] == {"team": "IT", "floor": 2, "phone": "12", "desk": "A"}
    trail = ok(api.get("/v1/audit", params={"gallery": gallery.name, "search": "S1 it"}))["items"]
    assert trail[0]["details"]["values_dropped"] == 2 and {entry["subject_id"] for entry in trail} == {1, 2}
    own = ok(api.get("/v1/audit", params={"gallery": gallery.name, "subject_id": 1}))["items"]
    assert {entry["subject_id"] for entry in own} == {1}


def test_a_comparison_goes_only_with_a_sample_that_it_could_have_used(api):
    gallery = api.gallery("vector", subjects=3)
    job = ok(api.post(f"{gallery.path}/evaluate?wait=true"))
    ok(gallery.enroll("late", 7), 201)
    ok(api.delete(f"{gallery.path}/subjects/late"), 204)
    gallery.settle()
    assert result_of(api, job) == job["result"] and api.get(job["result"]["scores"]).status_code == 200
    ok(api.delete(f"{gallery.path}/subjects/s0"), 204)
    gallery.settle()
    assert result_of(api, job)["erased"]


def test_a_report_loses_the_entries_of_the_erased_and_keeps_the_others(api):
    gallery, names = api.gallery(), ["Ann Lee", "Ann Leeds", "Bo"]
    files = {f"{name}/1.png": picture("face_crop", subject, 0) for subject, name in enumerate(names)}
    files |= {f"{name}/2.png": b"torn" for name in names} | {"Bo/about ann_lee.txt": b"-"}
    job = ok(load(api, gallery, files))
    ok(api.delete(f"{gallery.path}/subjects/Ann Lee"), 204)
    gallery.settle()
    report = result_of(api, job)
    assert [entry["path"] for entry in report["failed"]] == ["Ann Leeds/2.png", "Bo/2.png"]
    assert [entry["name"] for entry in report["by_subject"]] == names[1:]
    assert report["skipped_files"] == [] and report["failed_count"] == 3
    ok(api.patch(f"{gallery.path}/subjects/Bo", json={"name": "Bob"}))
    ok(api.delete(f"{gallery.path}/subjects/Bob"), 204)
    gallery.settle()
    assert result_of(api, job)["erased"] and "Bo" not in json.dumps(result_of(api, job))


def test_a_display_name_is_found_however_it_is_typed(api):
    gallery = api.gallery("vector", subjects=4, takes=1)
    for place, name in enumerate(["Łukasz O'Neil-Wałęsa", "李 明", "Desk 007", "50% \\ off"]):
        ok(api.patch(f"{gallery.path}/subjects/s{place}", json={"display_name": name}))
    typed = {"lukasz oneil walesa": ["s0"], "李明": ["s1"], "desk_7": ["s2"], "50%\\OFF": ["s3"], "lukasz": [], "-": []}
    for like, names in typed.items():
        assert [one["name"] for one in api.everything(f"{gallery.path}/subjects", like=like)] == names


def test_an_import_asks_about_near_misses_and_takes_the_answers(api):
    gallery = api.gallery()
    ok(gallery.enroll("Ann Lee", 0, [0]), 201)
    ok(gallery.enroll("0042", 1, [0]), 201)
    ok(api.patch(f"{gallery.path}/subjects/0042", json={"display_name": "Ada Lovelace"}))
    assert [one["name"] for one in ok(api.get(f"{gallery.path}/subjects?like=ada lovelace"))["items"]] == ["0042"]
    names = ["ann lee", "Ada_Lovelace", "Li Na", "Lina"]
    files = {f"{name}/1.png": picture("face_crop", subject, 1) for subject, name in enumerate(names)}
    asked = load(api, gallery, files, ask_similar=True)
    problem(asked, 422, "ambiguous_layout")
    assert asked.json()["similar"] == {"Ada_Lovelace": ["0042"], "Lina": ["Li Na"], "ann lee": ["Ann Lee"]}
    assert gallery.subjects() == {"0042": 1, "Ann Lee": 1}
    problem(load(api, gallery, files, ["Ann Lee"]), 422, "invalid_request")
    ok(load(api, gallery, files, {"ann lee": "Ann Lee", "Ada_Lovelace": "0042", "Lina": "Lina"}, ask_similar=True))
    assert gallery.subjects() == {"0042": 2, "Ann Lee": 2, "Li Na": 1, "Lina": 1}


def test_a_report_counts_the_face_that_is_chosen_from_it_and_no_other(api):
    gallery, pair = api.gallery("face"), photo(0, 1)
    files = {"Bo/pair.png": pair, "Cy/pair.png": pair}
    rehearsal, job = ok(load(api, gallery, files, dry_run=True)), ok(load(api, gallery, files))
    first, second = job["result"]["failed"][0]["boxes"]

    def choose(box, filename="pair.png"):
        fields = {"subject": "Bo", "box": ",".join(map(str, box))}
        sent = api.post(f"{gallery.path}/enroll", data=fields, files={"files": (filename, pair)})
        return ok(sent, 201)["samples"][0]["id"]

    def state():
        now = result_of(api, job)
        chosen = [(one["sample_id"], one["boxes"]) for one in now["chosen"]]
        return now["enrolled"], now["subjects"], now["failed_count"], [one["path"] for one in now["failed"]], chosen

    wrong = choose(second)
    assert state() == (1, 1, 1, ["Cy/pair.png"], [(wrong, [second, first])])
    assert result_of(api, job)["by_subject"] == [{"name": "Bo", "sample_count": 1}]
    assert result_of(api, rehearsal) == rehearsal["result"]
    right = choose(first)
    ok(api.delete(f"{gallery.path}/samples/{wrong}"), 204)
    choose(second, "another.png")
    assert state() == (1, 1, 1, ["Cy/pair.png"], [(right, [first, second])])
    ok(api.delete(f"{gallery.path}/subjects/Bo"), 204)
    assert "Bo" not in json.dumps(result_of(api, job))


def test_a_chosen_face_is_not_doubled_when_its_photo_comes_again_and_can_be_compared(api):
    gallery, pair = api.gallery("face"), photo(0, 1)
    boxes = sorted(ok(load(api, gallery, {"Bo/pair.png": pair}))["result"]["failed"][0]["boxes"])
    box = ",".join(map(str, boxes[1]))
    ok(api.post(f"{gallery.path}/enroll", data={"subject": "Bo", "box": box}, files={"files": pair}), 201)
    again = ok(load(api, gallery, {"Bo/pair.png": pair}))["result"]
    assert (again["duplicates"], again["failed_count"]) == (1, 0)
    sent = api.post(f"{gallery.path}/enroll", data={"subject": "Bo"}, files={"files": pair})
    assert sent.json()["samples"][0]["status"] == "duplicate" and gallery.subjects() == {"Bo": 1}
    files = [("files", photo(1)), ("files", pair)]
    chosen = [api.post("/v1/compare", params={"second_box": ",".join(map(str, box))}, files=files) for box in boxes]
    assert ok(chosen[1])["score"] > ok(chosen[0])["score"]
