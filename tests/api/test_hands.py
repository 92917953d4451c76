"""The kind `hand`, over HTTP and on the command line, on drawn hands."""

import base64
import io

import numpy as np
import pytest
from PIL import Image, ImageFilter, ImageOps

from nearspan import datasets
from tests.support.pictures import encoded, picture, zipped
from tests.support.server import ok, problem
from tests.support.sightings import keep

pytestmark = pytest.mark.slow
NO_HAND = picture("face", 0, 0)


@pytest.fixture(scope="module")
def with_hands(unstarted, hand_networks):
    with unstarted(env={"NEARSPAN_NETWORKS_DIR": str(hand_networks)}) as running:
        yield running


@pytest.fixture(scope="module")
def gallery(with_hands):
    return with_hands.api.gallery("hand", 4, takes=2)


def post(gallery, action, photo, data=None, **params):
    return gallery.api.post(f"{gallery.path}/{action}", files={"files": encoded(photo)}, data=data, params=params)


def side_by_side(left, right):
    return Image.fromarray(np.hstack([left, right]))


def test_without_the_networks_a_gallery_is_refused_with_the_way_to_add_them(api):
    made = api.post("/v1/galleries", json={"name": "no-hands", "kind": "hand"})
    for answer in made, api.post("/v1/detect?kind=hand", content=NO_HAND):
        assert "hand" in problem(answer, 409, "no_networks")
    assert ok(api.get("/v1/networks"))["hands"] is None


def test_members_are_named_and_verified_and_strangers_are_not(gallery):
    assert [ok(gallery.classify(subject))["results"][0]["subject"] for subject in (0, 3, 7)] == ["s0", "s3", None]
    assert [ok(gallery.verify(name, 1))["match"] for name in ("s1", "s2")] == [True, False]
    (combined,) = ok(gallery.classify(2, (8, 9), combine=True))["results"]
    assert combined["subject"] == "s2"


def test_two_hands_in_a_photo_give_two_results_and_are_enrolled_by_their_boxes(gallery):
    photo = side_by_side(ImageOps.mirror(datasets.hand(20, 0)), datasets.hand(1, 5))
    left, right = sorted(ok(post(gallery, "classify", photo))["results"], key=lambda result: result["box"])
    assert (left["subject"], right["subject"]) == (None, "s1")
    refused = post(gallery, "enroll", photo, {"subject": "new"})
    assert "2 hands" in problem(refused, 422, "several_faces") and left["box"] in refused.json()["boxes"]
    # The other hand joins the same name, and nobody is told that it is unlike the first.
    added = ok(post(gallery, "enroll", photo, {"subject": "s1", "box": ",".join(map(str, left["box"]))}), 201)
    assert added["samples"][0]["warnings"] == []
    assert [result["subject"] for result in ok(post(gallery, "classify", photo))["results"]] == ["s1", "s1"]


def test_no_hand_and_a_poor_one_are_answers_to_a_probe_and_refusals_of_a_sample(gallery):
    hand = datasets.hand(0, 5)
    for photo, code, advice in (
        (Image.open(io.BytesIO(NO_HAND)), "no_hand_found", "back of a hand"),
        (hand.reduce(4), "poor_quality", "closer"),
        (hand.filter(ImageFilter.GaussianBlur(4)), "poor_quality", "focus"),
    ):
        (result,) = ok(post(gallery, "classify", photo))["results"]
        assert (result["error"]["code"], result["candidates"]) == (code, [])
        assert (result["box"] is None) == (code == "no_hand_found")
        assert advice in problem(post(gallery, "enroll", photo, {"subject": "s0"}), 422, code)


def test_an_explanation_shows_each_knuckle_and_how_it_matched(gallery):
    own, other = (ok(gallery.classify(one, explain=True))["results"][0]["explanation"]["knuckles"] for one in (0, 7))
    assert len({(knuckle["finger"], knuckle["joint"]) for knuckle in own}) == 8
    assert np.median([one["similarity"] for one in own]) > 0.5 > np.median([one["similarity"] for one in other])


def test_only_knuckles_are_kept_and_an_export_makes_an_equal_gallery(with_hands, gallery):
    api, copy = with_hands.api, with_hands.api.gallery("hand")
    sample = ok(api.get(f"{gallery.path}/subjects/s0"))["samples"][0]["id"]
    kept = Image.open(io.BytesIO(api.get(f"{gallery.path}/samples/{sample}/image").content))
    (found,) = ok(api.post("/v1/detect?kind=hand&knuckles=true", content=picture("hand", 0, 0)))["results"]
    cuts = [np.asarray(Image.open(io.BytesIO(base64.b64decode(one["picture"][22:])))) for one in found["knuckles"]]
    assert np.array_equal(kept, np.vstack([np.hstack(cuts[row : row + 2]) for row in range(0, 8, 2)]))
    assert (found["side"], len(found["landmarks"])) == ("right", 21)
    ok(copy.load(api.get(f"{gallery.path}/export").content))
    assert copy.best(2) == "s2"
    assert api.delete(f"{copy.path}/subjects/s2").status_code == 204
    assert ok(copy.classify(2))["results"][0]["subject"] is None


def test_a_roster_sightings_and_an_evaluation_work_as_for_faces(with_hands):
    api, gallery = with_hands.api, with_hands.api.gallery("hand")
    archive = zipped({f"{subject}/{take}.png": picture("hand", subject, take) for subject in (0, 1) for take in (0, 1)})
    files = {"archive": archive, "roster": ("staff.csv", b"id,team\n0,red\n1,blue\n")}
    ok(api.post(f"{gallery.path}/import?wait=true", files=files, data={"subject_column": "id"}))
    ok(keep(gallery))
    member, stranger = (ok(gallery.classify(subject, source="door"))["results"][0] for subject in (1, 7))
    assert (member["metadata"], stranger["recorded"]) == ({"team": "blue"}, True)
    assert {one["subject"] for one in api.everything(f"{gallery.path}/sightings")} == {"1", None}
    plan = {"protocol": {"type": "random", "train_per_subject": 1, "repeats": 1}}
    assert ok(api.post(f"{gallery.path}/evaluate?wait=true", json=plan))["status"] == "succeeded"


@pytest.mark.parametrize("method", ["mnsmc", "nomr", "auto"])
def test_every_method_trains(gallery, method):
    ok(gallery.train({"method": method}))
    assert gallery.best(3) == "s3"


def test_two_hands_are_compared(with_hands):
    def matches(first, second):
        files = [("files", picture("hand", *one)) for one in (first, second)]
        return ok(with_hands.api.post("/v1/compare?kind=hand", files=files))["match"]

    assert matches((0, 0), (0, 1)) and not matches((0, 0), (1, 1))


def test_saved_knuckles_are_ready_for_a_knuckle_gallery(with_hands, tmp_path):
    for name, subject in ("ann", 0), ("bob", 1):
        (tmp_path / "in" / name).mkdir(parents=True)
        (tmp_path / "in" / name / "a.png").write_bytes(picture("hand", subject, 0))
    with_hands.command("detect", str(tmp_path / "in"), "--kind", "hand", "--save", str(tmp_path / "out"))
    saved = {str(path.relative_to(tmp_path / "out")): path.read_bytes() for path in tmp_path.glob("out/*/*")}
    assert len(saved) == 8 and "bob right ring/a.png" in saved
    report = ok(with_hands.api.gallery("knuckle").load(zipped(saved)))["result"]
    assert (report["subjects"], report["failed"]) == (8, [])


def test_the_demo_includes_hands(with_hands):
    played = with_hands.command("demo", "--no-keep")
    assert played.returncode == 0 and "Synthetic hands" in played.stdout
