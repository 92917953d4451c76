"""With real photos and networks."""

import base64
import io
import json
import shutil
import subprocess
from pathlib import Path

import httpx
import numpy as np
import pytest
from PIL import Image

from tests.support.pictures import encoded
from tests.support.server import ok

pytestmark = pytest.mark.slow
FACES = "/recognition/faces"
PROGRAMS = Path(__file__).parents[1] / "clients"
ANN, BOB = 1, 3  # Their first two photos and their sixth have no bystander.


def side_by_side(*pictures):
    return encoded(Image.fromarray(np.hstack([np.asarray(Image.open(io.BytesIO(one))) for one in pictures])), "JPEG")


def shrunk(picture):
    return encoded(Image.open(io.BytesIO(picture)).resize((40, 40), Image.Resampling.LANCZOS))


def best(response):
    return ok(response)["result"][0]["subjects"][0]


@pytest.fixture
def examples(service, photo):
    people = (("ann", ANN, 1), ("ann", ANN, 2), ("bob", BOB, 1), ("bob", BOB, 2))
    return [ok(service.add(name, photo(person, number)), 201) for name, person, number in people]


def test_double_takes_three_requests_name_a_household_and_no_strangers(service, photo):
    def confidence(picture):
        answer = service.recognize(picture, face_plugins="undefined", det_prob_threshold=0.8)
        faces = [] if answer.json().get("code") == 28 else ok(answer)["result"]
        return [(match["subject"], match["similarity"]) for face in faces for match in face["subjects"]]

    assert ok(service.recognize(photo(0, 6)))["result"][0]["subjects"] == []
    for person in range(4):
        added = [service.add(f"p{person}", photo(person, number)).json() for number in range(1, 6)]
        assert {example.get("code") for example in added} <= {None, 31}
    members = [(f"p{person}", confidence(photo(person, number))) for person in range(4) for number in range(6, 11)]
    assert np.mean([any(name == own and value >= 0.6 for name, value in found) for own, found in members]) >= 0.9
    strangers = [confidence(photo(person, number)) for person in range(4, 64) for number in (6, 7)]
    assert np.mean([any(value >= 0.4 for _, value in found) for found in strangers]) <= 0.02
    assert ok(service.delete(FACES, params={"subject": "p0"}))["deleted"] > 0
    assert best(service.recognize(photo(0, 6)))["subject"] in ("p1", "p2", "p3")
    assert ok(service.delete(FACES, params={"subject": "nobody"})) == {"deleted": 0}


def test_options_and_plugins_shape_the_answer(service, service_on, face_server, examples, photo):
    both = side_by_side(photo(ANN, 6), photo(BOB, 6))
    plain = ok(service.recognize(both, face_plugins="age,gender"))
    assert plain.keys() == {"result"} and [face.keys() for face in plain["result"]] == [{"box", "subjects"}] * 2
    assert {face["box"]["x_min"] > 250: face["subjects"][0]["subject"] for face in plain["result"]} == {
        False: "ann",
        True: "bob",
    }
    assert ok(service.post("/recognition/recognize", json={"file": base64.b64encode(both).decode()})) == plain
    full = ok(service.recognize(both, limit=1, prediction_count=-1, status=True, face_plugins="landmarks,calculator"))
    [face] = full["result"]
    assert [match["similarity"] >= 0.9 for match in face["subjects"]] == [True, False]
    assert all(face["box"]["x_min"] < x < face["box"]["x_max"] for x, _ in face["landmarks"])
    assert np.linalg.norm(face["embedding"]) == pytest.approx(1, abs=1e-3)
    assert face["execution_time"].keys() == full["plugins_versions"].keys() == {"detector", "calculator"}
    assert service.recognize(both, det_prob_threshold=1).json()["code"] == 28
    assert service.add("ann", both).json()["code"] == 31
    kiosk = service_on(face_server, service.gallery, "recognize")
    assert best(kiosk.recognize(photo(ANN, 6), prediction_count=10))["subject"] == "ann"


def test_a_picture_that_is_one_face_is_taken_whole(service, examples, photo):
    box = ok(service.send_picture("/detection/detect", photo(ANN, 6)))["result"][0]["box"]
    crop = Image.open(io.BytesIO(photo(ANN, 6))).crop([box[side] for side in ("x_min", "y_min", "x_max", "y_max")])
    answer = service.recognize(encoded(crop), detect_faces=False)
    assert best(answer)["subject"] == "ann" and best(answer)["similarity"] >= 0.9
    whole = {"probability": 1, "x_min": 0, "y_min": 0, "x_max": crop.width, "y_max": crop.height}
    assert answer.json()["result"][0]["box"] == whole


def test_both_ways_of_verifying_tell_the_same_person_from_another(service, examples, photo):
    both = side_by_side(photo(ANN, 6), photo(BOB, 6))
    by_id = ok(service.send_picture(f"{FACES}/{examples[0]['image_id']}/verify", both))["result"]
    pair = {"source_image": photo(ANN, 1), "target_image": both}
    [compared] = ok(service.post("/verification/verify", files=pair))["result"]
    for faces in (by_id, compared["face_matches"]):
        left, right = (face["similarity"] for face in sorted(faces, key=lambda face: face["box"]["x_min"]))
        assert left >= 0.9 and right < 0.4
    assert service.post("/verification/verify", files={**pair, "source_image": both}).json()["code"] == 31


def test_a_kiosk_key_learns_an_examples_subject_only_from_their_own_face(
    service, service_on, face_server, examples, photo
):
    kiosk = service_on(face_server, service.gallery, "recognize")

    def told(caller, picture):
        answers = [caller.send_picture(f"{FACES}/{example['image_id']}/verify", picture) for example in examples]
        return [ok(answer)["result"][0]["subject"] for answer in answers]

    assert told(kiosk, photo(0, 6)) == told(kiosk, shrunk(photo(ANN, 6))) == ["unknown"] * 4
    assert told(kiosk, photo(ANN, 6)) == ["ann", "ann", "unknown", "unknown"]
    assert told(service, photo(0, 6)) == ["ann", "ann", "bob", "bob"]
    first = examples[0]["image_id"]
    for path in (FACES, f"{FACES}/{first}/img", f"/static/{kiosk.key}/images/{first}", "/recognition/subjects"):
        assert kiosk.get(path).status_code == 403


def test_a_face_that_is_too_small_to_judge_has_a_first_subject_as_viseron_expects(service, examples, photo):
    assert best(service.recognize(shrunk(photo(ANN, 6)))) == {"subject": "unknown", "similarity": 0}


def test_examples_are_listed_downloaded_and_deleted(service, face_server, examples):
    page = {"faces": examples[3:], "page_number": 1, "page_size": 3, "total_pages": 2, "total_elements": 4}
    assert ok(service.get(FACES, params={"page": 1, "size": 3})) == page
    assert ok(service.get(FACES, params={"subject": "bob"}))["faces"] == examples[2:]
    first, second, third, _ = (example["image_id"] for example in examples)
    direct = httpx.get(f"{face_server.url}/api/v1/static/{service.key}/images/{first}", trust_env=False)
    assert direct.content == service.get(f"{FACES}/{first}/img").content and Image.open(io.BytesIO(direct.content))
    assert ok(service.delete(f"{FACES}/{first}")) == examples[0] and not service.get(f"{FACES}/{first}/img").content
    assert ok(service.post(f"{FACES}/delete", json=[first, second, third])) == examples[1:3]
    assert ok(service.delete(FACES)) == {"deleted": 1}
    assert service.gallery.subjects() == {"ann": 0, "bob": 0}
    service.gallery.settle()
    assert not service.gallery.read()["erasure_pending"] and service.gallery.read()["subjects"] == 2


def test_import_copies_a_running_service_and_resumes(service, service_on, face_server, examples, photo, monkeypatch):
    def copy(*arguments):
        return face_server.command("import", "copied", "--from-compreface", face_server.url, "--json", *arguments)

    assert "COMPREFACE_API_KEY" in copy().stderr
    monkeypatch.setitem(face_server.env, "COMPREFACE_API_KEY", "not-the-key")
    assert copy().returncode == 2 and face_server.api.get("/v1/galleries/copied").status_code == 404
    monkeypatch.setitem(face_server.env, "COMPREFACE_API_KEY", service.key)
    ok(service.post("/recognition/subjects", json={"subject": "Zoë"}), 201)
    assert json.loads(copy("--dry-run").stdout)["enrolled"] == json.loads(copy().stdout)["enrolled"] == 4
    ok(service.add("ann", photo(ANN, 6)), 201)
    again = json.loads(copy().stdout)
    assert (again["enrolled"], again["duplicates"], again["subjects"]) == (1, 4, 3)
    copied = type(service.gallery)(face_server.api, "copied", "face")
    assert copied.subjects() == {"ann": 3, "bob": 2, "Zoë": 0}
    match = best(service_on(face_server, copied).recognize(photo(BOB, 6)))
    assert match["subject"] == "bob" and match["similarity"] >= 0.9


@pytest.mark.parametrize("program", ["compreface_sdk.py", "compreface_sdk.mjs"])
def test_the_makers_sdks_work_unchanged(service, face_server, other_clients, photo, tmp_path, program):
    for name, picture in {"ann": photo(ANN, 1), "bob": photo(BOB, 1), "probe": photo(ANN, 6)}.items():
        (tmp_path / f"{name}.jpg").write_bytes(picture)
    (tmp_path / "node_modules").symlink_to(other_clients / "node_modules")
    runner = other_clients / "bin" / "python" if program.endswith(".py") else "node"
    line = [runner, shutil.copy(PROGRAMS / program, tmp_path), "http://127.0.0.1", str(face_server.port), service.key]
    run = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, env=face_server.env | {"no_proxy": "*"})
    assert run.returncode == 0, run.stderr
    said = json.loads(run.stdout.splitlines()[-1])
    assert said["listed"]["faces"] == said["added"] and [face["subject"] for face in said["added"]] == ["ann", "bob"]
    [face] = said["recognized"]["result"]
    assert [match["subject"] for match in face["subjects"]] == ["ann", "bob"] and len(face["landmarks"]) == 5
    same = (face["subjects"][0], said["verified"]["result"][0], said["compared"]["result"][0]["face_matches"][0])
    assert all(match["similarity"] >= 0.9 for match in same)
    assert said["detected"]["result"][0]["box"] == face["box"]
    assert said["changed"] == [said["added"][1], {"deleted": 1}, {"subject": "cy"}, {"updated": True}]
    assert said["subjects"] == {"subjects": ["ann", "bob", "di"]}
    assert said["emptied"] == [{"subject": "di"}, {"deleted": 2}]
