"""Nobody becomes somebody else in silence."""

import io
from functools import partial

import pytest
from PIL import Image

from nearspan import datasets
from tests.files.packing import tarred
from tests.support.pictures import encoded, picture, zipped
from tests.support.server import ok, problem


def codes(result):
    return {(warning["path"], warning["code"]) for warning in result["warnings"]}


def enroll(gallery, name, *pictures):
    files = [("files", data) for data in pictures]
    return ok(gallery.api.post(f"{gallery.path}/enroll", data={"subject": name}, files=files), 201)["samples"]


def test_an_album_of_everybodys_pictures_is_warned_of_in_a_dry_run_and_an_import(api):
    gallery = api.gallery()
    files = {f"{name}/{s}.png": picture("face_crop", s, 0) for s in range(3) for name in (f"s{s}", "album")}
    for dry_run in (True, False):
        result = ok(gallery.load(zipped({**files, "logo.png": b"", "notes.txt": b""}), dry_run=dry_run))["result"]
        assert codes(result) == {(f"album/{s}.png", "same_sample") for s in range(3)} | {("logo.png", "layout")}
        assert "'s2'" in result["warnings"][-1]["detail"] and result["warnings"][-1]["subject"] == "album"
        assert (result["subjects"], {file["path"] for file in result["skipped_files"]}) == (
            4,
            {"logo.png", "notes.txt"},
        )


def test_an_import_warns_of_a_sample_that_the_model_takes_for_another_subject(api):
    gallery = api.gallery("face_crop", 4, train={})
    result = ok(gallery.load(zipped({"new/1.png": picture("face_crop", 2, 7)})))["result"]
    assert codes(result) == {("new/1.png", "matches_other")} and "'s2'" in result["warnings"][0]["detail"]


def test_a_nearly_identical_name_is_warned_of_once(api):
    gallery = api.gallery("vector")
    ok(gallery.enroll("Ann O’Brien", 0), 201)
    first, *rest = ok(gallery.enroll("ann  o'brien", 1), 201)["samples"]
    assert first["warning_codes"] == ["similar_name"] and "Ann O’Brien" in first["warnings"][0]
    assert not any(sample["warnings"] for sample in rest + ok(gallery.enroll("ann  o'brien", 1, [5]), 201)["samples"])
    crops = api.gallery()
    archive = zipped({f"{name}/1.png": picture("face_crop", s, 0) for s, name in enumerate(["Bo", "BO", "Cy"])})
    assert codes(ok(crops.load(archive))["result"]) == {("Bo/1.png", "similar_name"), ("BO/1.png", "similar_name")}


def test_a_first_picture_of_an_unusual_shape_is_warned_of(api):
    [sample] = enroll(api.gallery("knuckle"), "a", encoded(datasets.knuckle(9, 0).resize((120, 120))))
    assert sample["warning_codes"] == ["unusual_shape"]


def test_knuckles_tell_one_subjects_folder_from_a_list_of_subjects(api, shared_data):
    fingers = [sorted(folder.iterdir()) for folder in sorted((shared_data / "knuckles").iterdir())[:9]]
    gallery = api.gallery("knuckle")
    listed = zipped({f"new/{n}.jpg": files[0].read_bytes() for n, files in enumerate(fingers)})
    assert "several subjects" in problem(gallery.load(listed), 422, "ambiguous_layout")
    own = {f"ann/{n}.jpg": file.read_bytes() for n, file in enumerate([fingers[8][0], *fingers[0][:6]])}
    assert codes(ok(gallery.load(zipped(own)))["result"]) == {("ann/0.jpg", "unlike_subject")}


@pytest.fixture(scope="module")
def seeing(unstarted, networks):
    with unstarted(env={"NEARSPAN_NETWORKS_DIR": str(networks)}) as server:
        yield server


@pytest.fixture(scope="module")
def photos(shared_data):
    return lambda person, take: (shared_data / f"photos/p{person:03}/{take:02}.jpg").read_bytes()


@pytest.fixture(scope="module")
def people(shared_data):
    return [int(folder.name[1:]) for folder in sorted((shared_data / "photos").iterdir())[:8]]


def beside(large, small):
    scene = Image.new("RGB", (500, 340))
    scene.paste(Image.open(io.BytesIO(large)).crop((50, 40, 200, 210)).resize((300, 340)))
    scene.paste(Image.open(io.BytesIO(small)).crop((50, 40, 200, 210)), (330, 80))
    return encoded(scene, "JPEG")


@pytest.mark.slow
def test_faces_tell_one_subjects_folder_from_a_list_of_subjects(seeing, photos, people, tmp_path):
    gallery, badges = seeing.api.gallery("face"), {f"new/{n}.jpg": photos(p, 1) for n, p in enumerate(people)}
    assert list(gallery.load(zipped(badges)).json()["options"]) == ["filename", "top"]
    numbered = {f"John Smith {n + 1}.jpg": photos(p, 1) for n, p in enumerate(people[:2])}
    problem(gallery.load(zipped(numbered), subject_from="filename"), 422, "ambiguous_layout")
    (tmp_path / "new").mkdir()
    for path, data in badges.items():
        (tmp_path / path).write_bytes(data)
    refused = seeing.command("enroll", gallery.name, tmp_path / "new")
    assert refused.returncode == 2 and "--subject-from" in refused.stderr
    ok(gallery.load(zipped({f"ann/{take}.jpg": photos(people[0], take) for take in range(1, 6)})))
    assert gallery.subjects() == {"ann": 5}


@pytest.mark.slow
def test_the_face_that_matches_the_subject_is_enrolled_and_the_other_reported(seeing, photos, people):
    gallery, (member, visitor) = seeing.api.gallery("face"), people[:2]
    both = beside(photos(visitor, 1), photos(member, 3))
    [alone] = enroll(gallery, "first", both)
    assert alone["warning_codes"] == ["several_faces"] and alone["boxes"][0][0] < 300
    ok(seeing.api.delete(f"{gallery.path}/subjects/first"), 204)

    result = ok(gallery.load(zipped({"ann/1.jpg": both, "ann/2.jpg": photos(member, 2)}), readmit=True))["result"]
    [warning] = [warning for warning in result["warnings"] if warning["path"] == "ann/1.jpg"]
    assert warning["code"] == "several_faces" and warning["boxes"][0][0] > 300 and warning["sample_id"]
    [later] = enroll(gallery, "ann", beside(photos(visitor, 2), photos(member, 4)))
    assert later["boxes"][0][0] > 300 and "matches" in later["warnings"][0]
    [wrong] = enroll(gallery, "ann", photos(visitor, 5))
    assert "unlike_subject" in wrong["warning_codes"]


@pytest.mark.slow
@pytest.mark.parametrize("pack", [zipped, partial(tarred, mode="w:gz")], ids=["zip", "tar.gz"])
def test_a_larger_stranger_is_passed_over_wherever_the_subjects_other_photos_lie(seeing, photos, people, pack):
    gallery, (ann, bob, stranger) = seeing.api.gallery("face"), people[:3]
    files = {"party/ann/1.jpg": beside(photos(stranger, 1), photos(ann, 4))}
    for take in (1, 2, 3):
        files |= {f"day{take}/bob/1.jpg": photos(bob, take), f"day{take}/ann/1.jpg": photos(ann, take)}
    files["trip/ann/1.jpg"] = beside(photos(stranger, 2), photos(people[3], 1))
    result = ok(gallery.load(pack(files), subject_from="leaf"))["result"]
    assert [(file["path"], file["code"]) for file in result["failed"]] == [("trip/ann/1.jpg", "several_faces")]
    assert gallery.subjects() == {"ann": 4, "bob": 3}
    named = ok(gallery.api.post(f"{gallery.path}/classify", files={"files": files["party/ann/1.jpg"]}))["results"]
    assert [face["subject"] for face in named] == [None, "ann"]


@pytest.mark.slow
def test_without_networks_an_import_asks_and_does_not_take_the_larger_face(api, photos, people):
    files = {f"{p}/{take}.jpg": photos(p, take) for p in people[:4] for take in (1, 2, 3)}
    files |= {f"{p}/4.jpg": beside(photos(people[7], 1), photos(p, 4)) for p in people[:4]}
    result = ok(api.gallery("face").load(zipped(files), dry_run=True))["result"]
    taken = [each["boxes"][0] for each in result["warnings"] if each["path"][-5:] == "4.jpg" and "boxes" in each]
    asked = [each for each in result["failed"] if each["path"][-5:] == "4.jpg" and len(each["boxes"]) == 2]
    # In the fourth photo the cascades find only one face, so there is no choice to make.
    assert len(taken) + len(asked) == 3 and all(box[0] > 300 for box in taken)


@pytest.mark.slow
def test_a_face_that_classify_boxed_is_named_once_enrolled_or_is_refused_for_its_quality(seeing, photos, people):
    gallery = seeing.api.gallery("face")
    enroll(gallery, "first", photos(people[1], 1))

    def second_face(photo):
        return ok(gallery.api.post(f"{gallery.path}/classify", files={"files": photo}))["results"][1]

    def enroll_second_face(name, photo):
        fields = {"subject": name, "box": ",".join(map(str, second_face(photo)["box"]))}
        return gallery.api.post(f"{gallery.path}/enroll", data=fields, files={"files": photo})

    # A search of their boxes alone misses these half-hidden faces, or places them otherwise.
    for person, take in [(144, 5), (156, 7), (14, 7), (96, 4)]:
        ok(enroll_second_face(f"behind {person}", photos(person, take)), 201)
        assert second_face(photos(person, take))["subject"] == f"behind {person}"
    assert "pixels across" in problem(enroll_second_face("far", photos(66, 1)), 422, "poor_quality")
