"""What needs no faces: keys, subjects, errors and scales."""

from uuid import UUID

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from app.api.compreface import scales
from app.errors import SampleNotFound
from app.storage.records import GalleryRow
from tests.support.pictures import encoded
from tests.support.server import ok

SUBJECTS = "/recognition/subjects"


def code(response):
    assert response.json().keys() == {"message", "code"} and response.headers["content-type"] == "application/json"
    return response.status_code, response.json()["code"]


def test_only_a_key_for_one_face_gallery_is_taken_and_any_other_is_told_so(server, api, service_on):
    url = f"{server.url}/api/v1{SUBJECTS}"
    assert code(httpx.get(url, trust_env=False)) == (400, 20)
    assert code(api.get(url, headers={"x-api-key": "00000000-0000-0000-0000-000000000002"})) == (404, 10)
    reaches = [None, [], [api.gallery("face").name, api.gallery("face").name], [api.gallery("knuckle").name]]
    for reach in reaches:
        key = ok(api.post("/v1/keys", json={"name": "c", "role": "admin", "galleries": reach}), 201)["key"]
        refused = api.get(url, headers={"x-api-key": key})
        assert code(refused) == (403, 1) and "limited to one face gallery" in refused.json()["message"]


def test_a_keys_role_holds(server, service_on):
    kiosk, desk = service_on(server, role="recognize"), service_on(server, role="enroll")
    for refused in (
        kiosk.get(SUBJECTS),
        kiosk.add("a", b"x"),
        desk.delete(SUBJECTS),
        desk.delete("/recognition/faces"),
    ):
        assert code(refused) == (403, 1)


def test_subjects_are_added_renamed_merged_and_deleted(server, service_on):
    service = service_on(server)
    for name in ("ann", "Zoë B", "cy"):
        assert ok(service.post(SUBJECTS, json={"subject": name}), 201) == {"subject": name}
    assert code(service.post(SUBJECTS, json={"subject": "ann"})) == (400, 43)
    assert code(service.post(SUBJECTS, json={"subject": " "})) == (400, 26)
    assert ok(service.put(f"{SUBJECTS}/ann", json={"subject": "ann"})) == {"updated": False}
    assert ok(service.put(f"{SUBJECTS}/ann", json={"subject": "cy", "other": 1})) == {"updated": True}
    assert ok(service.get(f"{SUBJECTS}/?unknown=1")) == {"subjects": ["Zoë B", "cy"]}
    assert ok(service.delete(f"{SUBJECTS}/Zoë B")) == {"subject": "Zoë B"}
    assert code(service.delete(f"{SUBJECTS}/ann")) == (404, 42)
    assert service.delete(f"{SUBJECTS}/").status_code == 404
    assert ok(service.delete(SUBJECTS)) == {"deleted": 1} and service.gallery.subjects() == {}
    actions = [entry["action"] for entry in server.api.everything("/v1/audit", gallery=service.gallery.name)]
    assert actions.count("delete_subject") == 2 and "merge_subject" in actions


def test_a_subject_is_renamed_by_a_bare_string_as_the_dotnet_sdk_does(server, service_on):
    service = service_on(server)
    ok(service.post(SUBJECTS, json={"subject": "ann"}), 201)
    assert ok(service.put(f"{SUBJECTS}/ann", json="Zoë")) == {"updated": True}
    assert code(service.put(f"{SUBJECTS}/Zoë", json=["bob"])) == (400, 26)
    assert service.gallery.subjects() == {"Zoë": 0}


@pytest.mark.parametrize(
    "narrowed",
    [
        *({"params": {name: "Bram"}} for name in ("Subject", "subjects", "subject[]", "name", "image_id")),
        *({"params": {"Subject": unset}} for unset in ("", "None", "undefined")),
        {"params": "Bram"},
        {"params": [("subject", "Bram"), ("subject", "Ann")]},
        {"json": {"subject": "Bram"}},
        {"data": {"subject": "Bram"}},
    ],
    ids=str,
)
def test_a_deletion_that_may_be_meant_to_take_less_is_refused(server, service_on, narrowed):
    service, example = service_on(server), "6b135f5b-a365-4522-b1f1-4c9ac2dd0728"
    ok(service.post(SUBJECTS, json={"subject": "Ann"}), 201)
    for path in ("/recognition/faces", f"/recognition/faces/{example}", SUBJECTS, f"{SUBJECTS}/Ann"):
        assert code(service.request("DELETE", path, **narrowed)) == (400, 26), path
    for path in ("/recognition/faces/delete", "/recognition/faces/delete/"):
        assert code(service.post(path, **{"json": [example], **narrowed})) == (400, 26)
    assert code(service.delete(SUBJECTS, params={"subject": "Bram"})) == (400, 26)
    assert service.gallery.subjects() == {"Ann": 0}
    assert ok(service.request("DELETE", SUBJECTS, json={})) == {"deleted": 1}


def test_bad_requests_have_their_codes(server, service_on):
    service, black = service_on(server), encoded(Image.new("RGB", (320, 240)), "JPEG")
    assert code(service.recognize(black)) == code(service.add("ann", black)) == (400, 28)
    assert code(service.recognize(b"no picture")) == (400, 21)
    assert code(service.recognize(black, prediction_count=0)) == (400, 12)
    assert code(service.recognize(black, limit=-1)) == (400, 26)
    assert code(service.post("/recognition/recognize", json={"file": "*"})) == (400, 26)
    assert code(service.post("/recognition/recognize", files={"photo": black})) == (400, 34)
    assert code(service.send_picture("/recognition/faces", black)) == (400, 33)
    assert code(service.delete("/recognition/faces?subject=")) == (400, 26)
    assert code(service.delete("/recognition/faces/6b135f5b-a365-4522-b1f1-4c9ac2dd0728")) == (404, 44)
    assert code(service.recognize(bytes(32 * 2**20 + 1)))[0] == 413


def test_a_key_in_an_address_reaches_neither_the_log_nor_the_metrics(server, api, service_on):
    service = service_on(server)
    for tail in ("images/6b135f5b-a365-4522-b1f1-4c9ac2dd0728", "images/x/y", ""):
        httpx.get(f"{server.url}/api/v1/static/{service.key}/{tail}", trust_env=False)
    metrics = api.get("/metrics").text
    assert "/api/v1/static/{key}/images/{image_id}" in metrics
    assert service.key not in metrics + server.log.read_text()


@given(st.floats(allow_nan=False), st.floats(allow_nan=False))
def test_similarity_rises_with_the_score_and_jumps_at_the_threshold(one, other):
    low, high = sorted((one, other))
    assert 0 <= scales.similarity(low) <= scales.similarity(high) <= 1
    assert scales.similarity(one) >= 0.9 if one >= 0 else scales.similarity(one) < 0.4


@given(st.integers(0, 2**48 - 2), st.integers(0, 10**18 - 1))
def test_an_image_id_is_a_uuid_that_names_one_sample_of_one_gallery(gallery_id, number):
    gallery = GalleryRow(gallery_id, "g", "face")
    image_id = scales.image_id(gallery.sample_id(number))
    assert UUID(image_id).version == 4 and scales.sample_number(gallery, image_id.upper()) == number
    with pytest.raises(SampleNotFound):
        scales.sample_number(GalleryRow(gallery_id + 1, "h", "face"), image_id)
