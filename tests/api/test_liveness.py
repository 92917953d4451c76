"""Prints and people before a real webcam, through a server that has the liveness network."""

import io
import json

import pytest
from PIL import Image

from tests.support.server import ok
from tests.support.sightings import keep, listed


@pytest.fixture(scope="module")
def server(unstarted, liveness_networks):
    with unstarted(env={"NEARSPAN_NETWORKS_DIR": str(liveness_networks)}) as running:
        yield running


@pytest.fixture
def gallery(api, shared_data):
    made = api.gallery("face")
    for name in ("w01", "w02", "w04", "w07"):
        photo = (shared_data / "webcam" / name / "visit1-1.jpg").read_bytes()
        ok(api.post(f"{made.path}/enroll", params={"subject": name}, content=photo), 201)
    ok(keep(made, keep_unknown_faces=True))
    return made


@pytest.fixture
def ask(gallery, shared_data):
    def post(action, *frames, **query):
        files = [("files", (shared_data / f"{frame}.jpg").read_bytes()) for frame in frames]
        answer = ok(gallery.api.post(f"{gallery.path}/{action}", files=files, params=query))
        return answer["results"][0] if action == "classify" else answer

    return post


LIVE, PRINT, STRANGERS_PRINT = "webcam/w02/visit1-5", "prints/w02/visit1-3", "prints/w14/visit3-3"


def attempts(gallery):
    found = gallery.api.everything(f"{gallery.path}/attempts")
    return [(one["cause"], one["subject"], one["claimed"]) for one in reversed(found)]


def test_a_print_at_a_source_is_an_attempt_and_never_a_sighting_or_a_visitor(api, gallery, ask):
    upload = ask("classify", PRINT)
    assert (upload["subject"], upload["live"]) == ("w02", None)
    for frame in (PRINT, STRANGERS_PRINT):
        result = ask("classify", frame, source="door", explain=True, max_faces=1)
        assert (result["subject"], result["candidates"], result["live"], result["recorded"]) == (None, [], False, False)
        assert result["error"]["code"] == "not_live" and result["box"] and "w02" not in json.dumps(result)
    claim = ask("verify", PRINT, subject="w01", source="door")
    assert (claim["match"], claim["live"], claim["error"]["code"]) == (False, False, "not_live")
    assert claim["score"] < claim["threshold"]
    assert listed(gallery) == [] and api.everything(f"{gallery.path}/visitors") == []
    assert attempts(gallery) == [("picture", "w02", None), ("picture", None, None), ("picture", "w02", "w01")]
    assert 'nearspan_refusals_total{cause="picture"} 3' in api.get("/metrics").text
    result = ask("classify", LIVE, source="door", liveness="require", max_faces=1)
    assert (result["subject"], result["live"], result["recorded"]) == ("w02", True, True)
    assert ask("verify", LIVE, subject="w02", liveness="require")["match"]


def test_a_passage_is_judged_over_its_frames_and_an_enrolled_photo_is_not_a_visit(gallery, ask):
    assert ask("classify", PRINT, PRINT, LIVE, combine=True, source="door")["live"] is False
    assert ask("classify", PRINT, *[LIVE] * 4, combine=True, liveness="require")["subject"] == "w02"
    lent = ask("verify", PRINT, *["webcam/w14/visit3-2"] * 3, subject="w02", combine=True, liveness="check")
    assert (lent["match"], lent["live"]) == (False, True)
    again = ask("classify", "webcam/w02/visit1-1", source="door", max_faces=1)
    assert (again["live"], again["error"]["cause"]) == (False, "enrolled_photo")
    assert attempts(gallery) == [("picture", "w02", None), ("enrolled_photo", "w02", None)]


def test_an_enrolled_photo_is_known_at_another_size(api, gallery, shared_data):
    Image.open(shared_data / "webcam/w01/visit1-1.jpg").reduce(2).save(copy := io.BytesIO(), "JPEG", quality=85)
    result = ok(api.post(f"{gallery.path}/classify?liveness=check", content=copy.getvalue()))["results"][0]
    assert result["error"]["cause"] == "enrolled_photo"


def test_the_commands_say_what_was_refused_and_exit_as_for_a_stranger(server, gallery, shared_data):
    frame = str(shared_data / f"{PRINT}.jpg")
    for words in (("classify", gallery.name), ("verify", gallery.name, "w02"), ("detect",)):
        done = server.command(*words, frame, "--liveness", "check")
        assert done.returncode == 1 and "looks like a photo" in done.stdout + done.stderr, done.stderr


def test_a_gallery_of_another_kind_is_never_live(api):
    gallery = api.gallery("vector", 3, train={})
    assert ok(gallery.classify(1, source="door"))["results"][0]["subject"] == "s1"
    (result,) = ok(gallery.classify(1, liveness="require"))["results"]
    assert (result["subject"], result["live"], result["error"]["cause"]) == (None, None, "unchecked")
