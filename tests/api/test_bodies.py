"""Bodies and queries as different clients send them."""

import base64
import io
import json
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.api.json_bodies import decode_pictures, read_object
from nearspan.errors import InvalidRequest, TooLarge
from tests.support.pictures import picture
from tests.support.server import ok, problem

PROBE = picture("knuckle", 1, 9)
ENCODED = base64.b64encode(PROBE).decode()
SPELLINGS = {
    "plain": ENCODED,
    "data URL": f"data:image/png;base64,{ENCODED}",
    "wrapped": base64.encodebytes(PROBE).decode().replace("\n", "\r\n"),
    "URL-safe": base64.urlsafe_b64encode(PROBE).decode().rstrip("="),
}


@pytest.fixture(scope="module")
def knuckles(server):
    return server.api.gallery("knuckle", 3, train={})


def post_form(api, path, *parts):
    body = b"".join(b"--b\r\nContent-Disposition: form-data; %s\r\n\r\n%s\r\n" % part for part in parts) + b"--b--\r\n"
    return api.post(path, content=body, headers={"Content-Type": 'multipart/form-data; boundary="b"'})


@pytest.mark.parametrize("text", SPELLINGS.values(), ids=SPELLINGS)
def test_base64_and_raw_bytes_give_the_answer_of_a_file(api, knuckles, text):
    raw = ok(api.post(f"{knuckles.path}/classify", content=PROBE))
    assert raw["results"][0]["candidates"] == ok(knuckles.classify(1))["results"][0]["candidates"]
    assert ok(api.post(f"{knuckles.path}/classify", json={"images": [text]})) == raw
    assert ok(api.post(f"{knuckles.path}/classify", content=json.dumps({"images": [text]}))) == raw
    verified = ok(knuckles.verify("s1", 1))
    assert ok(api.post(f"{knuckles.path}/verify", json={"subject": "s1", "images": [text]})) == verified
    assert ok(api.post(f"{knuckles.path}/verify", params={"subject": "s1"}, content=PROBE)) == verified


def test_each_way_of_enrolling_one_picture_is_the_same_sample(api):
    path, box = f"{api.gallery('knuckle').path}/enroll", "0,0,100,50"
    answers = [
        api.post(path, params={"subject": "Zoë", "box": box}, content=PROBE),
        api.post(path, json={"subject": "Zoë", "box": [0, 0, 100, 50], "images": [ENCODED]}),
        api.post(path, data={"subject": "Zoë", "box": box}, files={"files": PROBE}),
    ]
    samples = [ok(answer, 201)["samples"][0] for answer in answers]
    assert [sample["status"] for sample in samples] == ["enrolled", "duplicate", "duplicate"]
    assert "subject" in problem(api.post(path, content=PROBE), 422, "invalid_request")
    problem(api.post(path, params={"subject": "a"}, json={"subject": "b", "images": [ENCODED]}), 422, "invalid_request")


@pytest.mark.parametrize("text", ["a*b=", "https://example.org/a.jpg", "data:image/png,abc", "é", "QQ==QQ==", 7])
def test_bad_base64_is_named(api, knuckles, text):
    detail = problem(api.post(f"{knuckles.path}/classify", json={"images": [ENCODED, text]}), 422, "invalid_request")
    assert "images.1" in detail and "base64" in detail


@pytest.mark.parametrize("body", [{}, [], {"images": []}, {"images": ENCODED}, {"image": [ENCODED]}, {"images": [[1]]}])
def test_json_of_another_shape_is_refused(api, knuckles, body):
    problem(api.post(f"{knuckles.path}/classify", json=body), 422, "invalid_request")


def test_the_limits_of_files_hold_for_base64(api, knuckles):
    assert len(ok(api.post(f"{knuckles.path}/classify", json={"images": ["QQ=="] * 256}))["results"]) == 256
    problem(api.post(f"{knuckles.path}/classify", json={"images": ["QQ=="] * 257}), 413, "too_large")
    assert decode_pictures([("images.0", ENCODED)], len(PROBE), io.BytesIO())[0].read() == PROBE
    with pytest.raises(TooLarge, match=r"images\.0"):
        decode_pictures([("images.0", ENCODED)], len(PROBE) - 1, io.BytesIO())


@pytest.mark.parametrize("query", ["false-match-rate=0.00001", "falseMatchRate=0.00001", "false_match_rate="])
def test_a_misspelt_parameter_is_refused(api, knuckles, query):
    for action in ("classify?", "verify?subject=s1&"):
        answer = api.post(f"{knuckles.path}/{action}{query}", content=PROBE)
        assert "false_match_rate" in problem(answer, 422, "invalid_request")


def test_no_operation_under_v1_ignores_a_parameter(api, knuckles):
    for path, methods in ok(api.get("/openapi.json"))["paths"].items():
        for method in methods if path.startswith("/v1/") else ():
            answer = api.request(method, path.replace("{gallery}", knuckles.name), params={"dryrun": "true"})
            assert "dryrun" in problem(answer, 422, "invalid_request"), path
    problem(api.get("/v1/galleries?limit=1&limit=2"), 422, "invalid_request")


@pytest.mark.parametrize(
    "disposition",
    [
        b"name=files; filename=\"=?utf-8?B?Wm/Dqy5wbmc=?=\"; filename*=utf-8''Zo%C3%AB.png",
        b'name=files; filename="=?utf-8?B?Wm/Dqy5wbmc=?="',
        b"name=files; filename*=iso-8859-1''Zo%EB.png",
        'name="files[]"; filename="Zoë.png"'.encode(),
        'name="files[0]"; filename="C:\\photos\\Zoë.png"'.encode(),
    ],
)
def test_a_file_keeps_its_name_as_dotnet_and_php_send_it(api, knuckles, disposition):
    [result] = ok(post_form(api, f"{knuckles.path}/classify", (disposition, PROBE)))["results"]
    assert result["filename"] == "Zoë.png"


@pytest.mark.parametrize("charset", ["utf-8", "ISO-8859-1", "windows-1252", "UTF-16"])
def test_a_field_is_read_in_its_own_charset(api, charset):
    subject = (b"name=subject\r\nContent-Type: text/plain; charset=" + charset.encode(), "Zoë".encode(charset))
    answer = post_form(api, f"{api.gallery('knuckle').path}/enroll", subject, (b"name=files; filename=a.png", PROBE))
    assert ok(answer, 201)["subject"] == "Zoë"


@pytest.mark.parametrize("row", [(b"name=files", b""), (b"name=files", b"string"), (b'name=files; filename=""', b"")])
def test_a_row_in_which_no_file_was_chosen_is_no_file(api, knuckles, row):
    [result] = ok(post_form(api, f"{knuckles.path}/classify", row, (b"name=files", PROBE), row))["results"]
    assert result["candidates"][0]["subject"] == "s1"
    assert "No file" in problem(post_form(api, f"{knuckles.path}/classify", row), 422, "invalid_request")


@given(
    st.text(max_size=20),
    st.lists(st.lists(st.floats(width=32, allow_nan=False, allow_infinity=False), max_size=4), min_size=1, max_size=4),
    st.sampled_from([None, 2]),
)
def test_rows_read_one_by_one_are_what_a_json_parser_reads(subject, vectors, indent):
    subject += '[1, 2]"\\'
    found = read_object(json.dumps({"subject": subject, "vectors": vectors}, indent=indent).encode(), 4)
    assert found["subject"] == subject and [row.tolist() for row in found["vectors"]] == vectors


@pytest.mark.parametrize("item", [b"[0],", b"0,", b'"a",', b"{},", b"[", b'{"a":', b'"\\', b"[[0]],"])
def test_json_that_would_swell_is_refused_in_little_memory(item):
    body = b'{"vectors": [' + item * (8 * 2**20 // len(item)) + b"0]}"
    tracemalloc.start()
    try:
        with pytest.raises((TooLarge, InvalidRequest)):
            read_object(body, 16_384)
        assert tracemalloc.get_traced_memory()[1] < 3 * len(body)
    finally:
        tracemalloc.stop()


def test_vectors_are_taken_up_to_each_limit(api):
    gallery = api.gallery("vector")
    problem(api.post(f"{gallery.path}/enroll", json={"subject": "a", "vectors": [[1] * 16_385]}), 413, "too_large")
    ok(api.post(f"{gallery.path}/enroll", json={"subject": "a", "vectors": [[1] * 16_384]}), 201)
    gallery, rows = api.gallery("vector"), np.random.default_rng(0).normal(size=(26, 8)).round(2).tolist()
    for number, row in enumerate(rows):
        ok(api.post(f"{gallery.path}/enroll", json={"subject": f"s{number}", "vectors": [row]}), 201)
    path, most = f"{gallery.path}/classify", {"vectors": rows[:1] * 10_000}
    assert len(ok(api.post(path, params={"top_k": 1}, json=most))["results"]) == 10_000
    problem(api.post(path, json={"vectors": rows[:1] * 10_001}), 413, "too_large")
    assert "top_k" in problem(api.post(path, params={"top_k": 1000}, json=most), 413, "too_large")
