import base64

import pytest

from nearspan import Client, datasets
from tests.support.pictures import encoded, picture
from tests.support.server import KEY, Api, ok, problem


def compare(api, first, second, **params):
    return api.post("/v1/compare", files=[("files", ("a.png", first)), ("files", ("b.png", second))], params=params)


def test_any_key_may_compare_two_knuckles(api, server):
    key = ok(api.post("/v1/keys", json={"name": "door", "role": "recognize", "galleries": []}), 201)["key"]
    one, again, other = picture("knuckle", 1, 0), picture("knuckle", 1, 1), picture("knuckle", 2, 0)
    with Api(server.url, key) as kiosk:
        same, different = (ok(compare(kiosk, one, probe, kind="knuckle")) for probe in (again, other))
    assert (same["match"], different["match"]) == (True, False)
    assert same["score"] >= same["threshold"] == different["threshold"] > different["score"]
    assert ok(compare(api, one, other, kind="knuckle", false_match_rate=1))["match"]
    assert ok(compare(api, one, again, kind="knuckle", false_match_rate=1e-6))["threshold"] > same["threshold"]


def test_photos_come_as_base64_too_and_their_boxes_come_back(api):
    photos = [base64.b64encode(encoded(datasets.photo(3, take))).decode() for take in (0, 0)]
    answer = ok(api.post("/v1/compare", json={"images": photos}))
    assert answer["match"] and answer["boxes"][0] == answer["boxes"][1] and len(answer["boxes"][0]) == 4


def test_the_parameters_may_be_fields_of_the_body(api):
    pictures = [picture("knuckle", subject, 0) for subject in (0, 1)]
    files, fields = [("files", one) for one in pictures], {"kind": "knuckle", "false_match_rate": 0.2}
    expected = ok(compare(api, *pictures, **fields))
    assert ok(api.post("/v1/compare", files=files, data=fields)) == expected
    images = [base64.b64encode(one).decode() for one in pictures]
    assert ok(api.post("/v1/compare", json={"images": images, **fields})) == expected
    for query, rate in (("?false_match_rate=0.1", "0.2"), ("", "2")):
        sent = api.post(f"/v1/compare{query}", files=files, data={"false_match_rate": rate})
        assert "false_match_rate" in problem(sent, 422, "invalid_request")


def test_what_cannot_be_compared_is_named(api):
    photo, knuckle = encoded(datasets.photo(3, 0)), picture("knuckle", 1, 0)
    assert "b.png" in problem(
        compare(api, photo, encoded(datasets.photo(3, 0).point(lambda _: 0))), 422, "no_face_found"
    )
    assert "b.png" in problem(compare(api, knuckle, photo[:200], kind="knuckle"), 422, "unreadable_image")
    assert "shape" in problem(compare(api, knuckle, picture("face_crop", 1, 0), kind="knuckle"), 422, "invalid_request")
    assert "two pictures" in problem(api.post("/v1/compare", content=photo), 422, "invalid_request")
    assert "kind" in problem(compare(api, photo, photo, kind="vector"), 422, "invalid_request")


@pytest.mark.parametrize(("other", "code"), [(1, 0), (2, 1)])
def test_the_client_and_the_command_line_compare(server, tmp_path, other, code):
    first, second = tmp_path / "first.png", tmp_path / "second.png"
    first.write_bytes(picture("knuckle", 1, 0))
    second.write_bytes(picture("knuckle", other, 1))
    with Client(server.url, KEY) as client:
        assert bool(client.compare(first, second, kind="knuckle")) == (code == 0)
    run = server.command("compare", first, second, "--kind", "knuckle")
    assert (run.returncode, run.stdout.partition(":")[0]) == (code, ("Match", "No match")[code])
