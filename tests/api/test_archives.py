import io
import zipfile

import pytest

from nearspan import datasets
from tests.support.pictures import archive_of, encoded, picture, zipped
from tests.support.server import ok, problem, wait_until


def face(subject, take=0):
    return picture("face_crop", subject, take)


MESSY = zipped(
    {
        "team/ann/1.PNG": face(0),
        "team/ann/copy.png": face(0),
        "team/ann/3.jpg": face(0, 1)[:300],
        "team/bob/1.png": face(1),
        "team/bob/knuckle.png": picture("knuckle", 0, 0),
        "team/.DS_Store": b"x",
        "__MACOSX/team/ann/._1.PNG": b"x",
    }
)


def test_one_bad_file_does_not_stop_the_rest_and_a_dry_run_foretells_it(api):
    gallery = api.gallery()
    rehearsed = ok(gallery.load(MESSY, dry_run=True))["result"]
    assert gallery.subjects() == {}
    result = ok(gallery.load(MESSY))["result"]
    assert (result["enrolled"], result["duplicates"], result["skipped"]) == (2, 1, 2)
    failures = {failure["path"]: failure["code"] for failure in result["failed"]}
    assert failures == {"team/ann/3.jpg": "unreadable_image", "team/bob/knuckle.png": "invalid_request"}
    assert result == rehearsed | {"dry_run": False}
    assert {item["name"]: item["sample_count"] for item in rehearsed["by_subject"]} == gallery.subjects()
    assert ok(gallery.load(MESSY))["result"]["duplicates"] == 3


def test_another_layout_is_never_guessed(api):
    gallery, archive = (
        api.gallery(),
        zipped({f"visit{v}/{n}/1.png": face(s, v) for v in (1, 2) for s, n in enumerate("ab")}),
    )
    assert "leaf" in problem(gallery.load(archive), 422, "ambiguous_layout")
    sent = api.post(f"{gallery.path}/import", files={"archive": archive}, data={"subject_from": "leaf"})
    assert api.wait_for(ok(api.get(sent.headers["Location"])))["status"] == "succeeded"
    assert (sent.status_code, gallery.subjects()) == (202, {"a": 2, "b": 2})
    problem(gallery.load(b"no archive"), 415, "unsupported_format")


@pytest.mark.parametrize("kind", ["face", "knuckle", "vector"])
def test_an_export_imports_as_an_equal_gallery_with_the_same_answers(api, kind):
    first, second = api.gallery(kind), api.gallery(kind)
    if kind == "face":
        photos = {f"s{s}/{t}.png": encoded(datasets.photo(s, t).convert("RGB")) for s in range(3) for t in range(3)}
        ok(first.load(zipped(photos)))
    else:
        ok(first.load(archive_of(kind, range(12))))
    ok(api.patch(f"{first.path}/subjects/s1", json={"name": "..\\CON: <王> é"}))
    export = api.get(f"{first.path}/export").content
    assert all(name.isascii() and ".." not in name for name in zipfile.ZipFile(io.BytesIO(export)).namelist())
    result = ok(second.load(export))["result"]
    assert (result["enrolled"], result["skipped"], result["failed"]) == (first.read()["samples"], 0, [])
    assert second.subjects() == first.subjects()

    answers = []
    for gallery in (first, second):
        ok(gallery.train())
        probe = {"files": encoded(datasets.photo(1, 9))}
        sent = api.post(f"{gallery.path}/classify", files=probe) if kind == "face" else gallery.classify(1)
        answers.append([(one["subject"], one["score"]) for one in ok(sent)["results"][0]["candidates"]])
    assert answers[0] == answers[1]
    assert "export of a" in problem(api.gallery("image").load(export), 422, "invalid_request")


def test_a_cancelled_import_keeps_what_it_enrolled(api):
    gallery = api.gallery("face")
    photo = encoded(datasets.photo(0, 0))
    job = ok(gallery.load(zipped({f"s{s}/1.png": photo for s in range(1500)}), wait=False), 202)
    wait_until(lambda: gallery.read()["samples"])
    cancelled = ok(api.post(f"/v1/jobs/{job['id']}/cancel"))
    assert cancelled["status"] == "cancelled"
    assert 0 < cancelled["result"]["enrolled"] == gallery.read()["samples"] < 1500
    ok(api.delete(gallery.path), 204)


def test_an_export_is_equal_after_a_merge_of_twins_and_with_samples_of_mixed_shapes(api):
    first, second = api.gallery("image"), api.gallery("image")
    for name, sizes in (("a", [(40, 40)]), ("b", [(40, 40)] + [(52, 40)] * 3 + [(40, 52)])):
        for take, size in enumerate(sizes):
            file = encoded(datasets.face(0, take).resize(size))
            ok(api.post(f"{first.path}/enroll", data={"subject": name}, files={"files": file}), 201)
    ok(api.patch(f"{first.path}/subjects/a", json={"name": "b", "merge": True}))
    export = api.get(f"{first.path}/export").content
    ok(second.load(export))
    assert second.subjects() == first.subjects() == {"b": 5}
    assert ok(second.load(export))["result"]["duplicates"] == 5
