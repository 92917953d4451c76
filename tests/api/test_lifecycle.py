import io

import pytest
from PIL import Image

from tests.support.pictures import archive_of, encoded, picture
from tests.support.server import ok, problem

CASES = [
    ("face_crop", "auto"),
    ("face_crop", "mnsmc"),
    ("face_crop", "nomr"),
    ("knuckle", "auto"),
    ("knuckle", "mnsmc"),
    ("image", "auto"),
    ("vector", "auto"),
    ("vector", "mnsmc"),
]


@pytest.mark.parametrize(("kind", "method"), CASES)
def test_a_gallery_is_imported_trained_and_follows_later_changes(api, kind, method):
    gallery = api.gallery(kind)
    assert ok(gallery.load(archive_of(kind, range(12))))["result"]["enrolled"] == 48
    model = ok(gallery.train({"method": method}))["result"]
    assert (model["version"], model["subjects"], model["samples"], model["active"]) == (1, 12, 48, True)
    assert model["recipe"]["method"] == method

    answer = ok(gallery.classify(3, takes=(0, 1), top_k=3))
    assert answer["model"] == 1
    own = {sample["id"] for sample in ok(api.get(f"{gallery.path}/subjects/s3"))["samples"]}
    for index, result in enumerate(answer["results"]):
        scores = [candidate["score"] for candidate in result["candidates"]]
        assert (result["index"], result["subject"], result["error"]) == (index, "s3", None)
        assert len({candidate["subject"] for candidate in result["candidates"]}) == 3
        assert scores == sorted(scores, reverse=True) and scores[0] >= answer["threshold"]
        assert result["candidates"][0]["sample_id"] in own

    ok(gallery.enroll("late", 40), 201)
    assert ok(gallery.classify(40, [0]))["results"][0]["subject"] == "late"
    ok(api.delete(f"{gallery.path}/subjects/s3"), 204)
    candidates = ok(gallery.classify(3, top_k=50))["results"][0]["candidates"]
    assert {candidate["subject"] for candidate in candidates} == set(gallery.subjects())
    assert "s3" not in gallery.subjects()
    ok(api.delete(gallery.path), 204)


def test_a_raw_body_is_a_probe_whatever_its_content_type(api):
    gallery = api.gallery("knuckle", 3, train={})
    for kind in ("image/png", "application/octet-stream", "application/x-www-form-urlencoded"):
        sent = api.post(f"{gallery.path}/classify", content=picture("knuckle", 1, 0), headers={"Content-Type": kind})
        assert ok(sent)["results"][0]["subject"] == "s1"


def test_a_small_file_of_many_pixels_is_answered_like_any_other(api):
    gallery = api.gallery("knuckle", 3, train={})
    coarse = Image.open(io.BytesIO(picture("knuckle", 1, 0))).resize((110, 55)).resize((1760, 880), Image.NEAREST)
    data = encoded(coarse, "WEBP")
    assert gallery.best(1) == "s1" and len(data) < 2**16
    assert ok(api.post(f"{gallery.path}/classify", content=data))["results"][0]["subject"] == "s1"


def test_enrolling_again_is_a_duplicate_with_the_first_id(api):
    gallery = api.gallery()
    first = ok(gallery.enroll(" Zoe\u0308 ", 0, [0, 1]), 201)
    again = ok(gallery.enroll("Zoë", 0, [1, 2]), 201)
    assert first["subject"] == again["subject"] == "Zoë"
    assert [sample["status"] for sample in again["samples"]] == ["duplicate", "enrolled"]
    assert again["samples"][0]["id"] == first["samples"][1]["id"]
    assert gallery.subjects() == {"Zoë": 3}


def test_a_sample_that_equals_or_matches_another_subject_is_enrolled_with_a_warning(api):
    gallery = api.gallery("vector", 12)
    assert "'s2'" in ok(gallery.enroll("copy", 2, [0]), 201)["samples"][0]["warnings"][0]
    ok(gallery.train())
    assert "'s5'" in ok(gallery.enroll("alike", 5, [8]), 201)["samples"][0]["warnings"][0]
    assert ok(gallery.enroll("s7", 7, [8]), 201)["samples"][0]["warnings"] == []


def test_a_box_chooses_the_part_that_is_kept(api):
    gallery, data = api.gallery("image"), picture("image", 0, 0)
    sent = api.post(f"{gallery.path}/enroll", data={"subject": "a", "box": "10,20,50,60"}, files={"files": data})
    kept = api.get(f"{gallery.path}/samples/{ok(sent, 201)['samples'][0]['id']}/image")
    assert (
        Image.open(io.BytesIO(kept.content)).tobytes() == Image.open(io.BytesIO(data)).crop((10, 20, 60, 80)).tobytes()
    )


def test_renaming_and_merging_show_in_the_next_answer(api):
    gallery = api.gallery("vector", 4, train={})
    assert gallery.best(0) == "s0"
    ok(api.patch(f"{gallery.path}/subjects/s0", json={"name": "Ann 100%"}))
    assert gallery.best(0) == "Ann 100%"
    problem(api.patch(f"{gallery.path}/subjects/s1", json={"name": "s2"}), 409, "subject_exists")
    assert len(ok(api.patch(f"{gallery.path}/subjects/s1", json={"name": "s2", "merge": True}))["samples"]) == 8
    ok(api.patch(f"{gallery.path}/subjects/s3", json={"name": "s1"}))
    assert [gallery.best(subject) for subject in (1, 2, 3)] == ["s2", "s2", "s1"]
    assert gallery.subjects() == {"Ann 100%": 4, "s1": 4, "s2": 8}
    assert (gallery.read()["subjects"], gallery.read()["samples"]) == (3, 16)


def test_subjects_are_paged_and_searched(api):
    gallery = api.gallery("vector")
    names = ["a b", "Émile", "Zoë", "zoe_b", "zoeXb", "王伟"]
    for subject, name in enumerate(names):
        ok(gallery.enroll(name, subject, [0]), 201)
    assert [item["name"] for item in api.everything(f"{gallery.path}/subjects", limit=2)] == names
    for search, found in {"ZOE": ["Zoë", "zoe_b", "zoeXb"], "e_b": ["zoe_b"], "%": []}.items():
        assert [item["name"] for item in api.everything(f"{gallery.path}/subjects", search=search)] == found


def test_an_earlier_model_can_be_gone_back_to_and_serves_later_subjects(api):
    gallery = api.gallery("face_crop", 3, train={"method": "nomr"})
    assert ok(gallery.train({"method": "mnsmc", "activate": False}))["result"]["active"] is False
    assert ok(gallery.classify(0))["model"] == 1
    ok(gallery.train({"method": "mnsmc"}))
    assert ok(gallery.classify(0))["model"] == 3
    assert ok(api.post(f"{gallery.path}/models/1/activate"))["active"] is True

    ok(gallery.load(archive_of("face_crop", range(3, 12))))
    ok(gallery.train({"method": "nomr", "activate": False}))
    gallery.settle()
    answer = ok(gallery.classify(11, [0]))
    assert (answer["model"], answer["results"][0]["subject"]) == (1, "s11")

    ok(api.delete(f"{gallery.path}/models/2"), 204)
    assert [(model["version"], model["active"]) for model in gallery.models()] == [(1, True), (3, False), (4, False)]
    ok(api.delete(f"{gallery.path}/models/1"), 204)
    assert gallery.read()["model"] is None
    assert ok(gallery.classify(0))["model"] == 5


def test_a_gallery_trained_on_one_subject_retrains_itself_as_it_grows(api):
    gallery = api.gallery("face_crop", 1, train={"method": "mnsmc", "false_match_rate": 0.05})
    for subject in range(1, 41):
        ok(gallery.enroll(f"s{subject}", subject), 201)
    assert sum(gallery.best(subject) == f"s{subject}" for subject in range(41)) >= 37
    gallery.settle()
    [active] = [model for model in gallery.models() if model["active"]]
    assert active["automatic"] and active["subjects"] > 32
    assert (active["recipe"]["projection"], active["recipe"]["false_match_rate"]) == ("mnsmc", 0.05)
    assert sum(gallery.best(subject) == f"s{subject}" for subject in range(41)) >= 37


def test_strangers_are_unknown_and_false_claims_fail(api):
    gallery = api.gallery("knuckle", 15, train={})
    assert ok(gallery.classify(4))["results"][0]["subject"] == "s4"
    assert ok(gallery.classify(99))["results"][0]["subject"] is None
    assert gallery.best(99) in gallery.subjects()
    assert ok(gallery.verify("s4", 4))["match"] is True
    assert ok(gallery.verify("s4", 5))["match"] is False
    problem(gallery.verify("nobody", 4), 404, "subject_not_found")
    problem(gallery.verify("s4", 4, takes=(8, 9)), 422, "invalid_request")
    assert ok(gallery.verify("s4", 4, takes=(8, 9), combine=True))["match"] is True
    assert [result["subject"] for result in ok(gallery.classify(4, (7, 8, 9), combine=True))["results"]] == ["s4"]


def test_quality_names_the_sample_that_is_mislabelled(api):
    gallery = api.gallery("vector", 14, takes=6)
    wrong = ok(gallery.enroll("s1", 2, [7]), 201)["samples"][0]["id"]
    quality = ok(gallery.train())["result"]["quality"]
    assert quality["measured"] and quality["rank1"] > 0.9
    assert {"sample": wrong, "subject": "s1", "looks_like": "s2"}.items() <= quality["suspects"][0].items()


def test_everything_survives_a_restart(new_server):
    with new_server() as server:
        gallery = server.api.gallery("knuckle", 4, train={})
        ok(gallery.enroll("late", 7, [0]), 201)
        before = ok(gallery.classify(7)), gallery.read(), gallery.models()
        server.stop()
        server.start()
        assert (ok(gallery.classify(7)), gallery.read(), gallery.models()) == before
