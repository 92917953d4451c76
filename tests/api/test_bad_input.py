import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tests.support.pictures import encoded, picture
from tests.support.server import ok, problem

GOOD = picture("face_crop", 0, 20)
JPEG = encoded(Image.open(io.BytesIO(GOOD)), "JPEG")
BAD_FILES = [
    (b"not a picture", 415, "unsupported_format"),
    (JPEG[: len(JPEG) // 2], 422, "unreadable_image"),
    (encoded(Image.new("L", (96, 112), 128)), 422, "blank_image"),
]


@pytest.fixture(scope="module")
def faces(server):
    return server.api.gallery("face_crop", 3, train={})


@pytest.fixture(scope="module")
def vectors(server):
    return server.api.gallery("vector", 3, train={})


@pytest.mark.parametrize(("data", "status", "code"), BAD_FILES, ids=[case[2] for case in BAD_FILES])
def test_a_bad_file_is_named_and_changes_nothing(api, faces, data, status, code):
    before, files = faces.read(), [("files", ("good.png", GOOD)), ("files", ("bad.jpg", data))]
    assert "bad.jpg" in problem(api.post(f"{faces.path}/enroll", data={"subject": "new"}, files=files), status, code)
    assert faces.read() == before
    problem(api.post(f"{faces.path}/classify", files=files[1:]), status, code)
    good, bad = ok(api.post(f"{faces.path}/classify", files=files))["results"]
    assert good["candidates"] and good["error"] is None
    assert (bad["index"], bad["subject"], bad["candidates"], bad["error"]["code"]) == (1, None, [], code)


@pytest.mark.parametrize(
    "row", ["[1, 2]", "[]", f"[NaN{', 1' * 47}]", f"[1e300{', 1' * 47}]", f"[0{', 0' * 47}]", '["1"]']
)
def test_a_bad_vector_is_refused(api, vectors, row):
    problem(
        api.post(f"{vectors.path}/enroll", content=f'{{"subject": "x", "vectors": [{row}]}}'), 422, "invalid_request"
    )
    problem(api.post(f"{vectors.path}/classify", content=f'{{"vectors": [{row}]}}'), 422, "invalid_request")
    assert vectors.read()["samples"] == 12


def test_a_crop_of_another_shape_is_not_enrolled_and_is_unknown_with_the_reason(api, faces):
    knuckle = {"files": picture("knuckle", 0, 0)}
    assert "shape" in problem(
        api.post(f"{faces.path}/enroll", data={"subject": "a"}, files=knuckle), 422, "invalid_request"
    )
    [result] = ok(api.post(f"{faces.path}/classify", files=knuckle))["results"]
    assert (result["subject"], result["candidates"]) == (None, []) and "shape" in result["error"]["detail"]


def test_each_kind_of_gallery_refuses_the_others_input(api, faces, vectors):
    assert "vector gallery" in problem(
        api.post(f"{vectors.path}/classify", files={"files": GOOD}), 422, "invalid_request"
    )
    assert "face_crop" in problem(api.post(f"{faces.path}/classify", json={"vectors": [[1]]}), 422, "invalid_request")


def test_an_empty_gallery_cannot_be_trained_or_asked(api):
    gallery = api.gallery()
    problem(gallery.train(), 422, "not_enough_samples")
    problem(gallery.classify(0), 409, "not_trained")
    assert gallery.jobs() == []


@pytest.mark.parametrize(
    ("recipe", "word"),
    [
        ({"projection": "nomr"}, "method"),
        ({"dims": 0}, "dims"),
        ({"dims": 50, "pca_dims": 10}, "pca_dims"),
        ({"size": [1, 1]}, "size"),
        ({"false_match_rate": 0}, "false_match_rate"),
        ({"metod": "mnsmc"}, "metod"),
        ({"ridge": -1}, "ridge"),
    ],
)
def test_a_recipe_that_cannot_work_starts_no_job(faces, recipe, word):
    before = len(faces.jobs())
    assert word in problem(faces.train(recipe, wait=False), 422, "invalid_request")
    assert len(faces.jobs()) == before


@pytest.mark.parametrize("name", ["", " ", ".", "..", "a/b", "a\tb", "a\0b", "x" * 201])
def test_a_name_outside_the_rules_is_refused(vectors, name):
    problem(vectors.enroll(name, 0), 422, "invalid_request")


def test_json_is_read_as_people_send_it(api):
    as_curl_says = {"Content-Type": "application/x-www-form-urlencoded"}
    ok(
        api.post("/v1/galleries", content='\ufeff{"name": "bom",\r\n"kind": "image"}'.encode(), headers=as_curl_says),
        201,
    )
    problem(api.post("/v1/galleries", json={"name": "bom", "kind": "image"}), 409, "gallery_exists")
    for body in (b"{", b"\xff\xfe{", b"", b"[" * 100_000, b'{"name": "a\\n", "kind": "face"}', b'{"\\ud800": 1}'):
        problem(api.post("/v1/galleries", content=body), 422, "invalid_request")


def test_what_is_not_there_is_a_problem_with_its_own_code(api, faces, vectors):
    foreign = ok(api.get(f"{vectors.path}/subjects/s0"))["samples"][0]["id"]
    problem(api.get("/v1/galleries/none"), 404, "gallery_not_found")
    problem(api.get(f"{faces.path}/subjects/none"), 404, "subject_not_found")
    problem(api.delete(f"{faces.path}/samples/{foreign}"), 404, "sample_not_found")
    problem(api.get(f"{faces.path}/models/9"), 404, "model_not_found")
    problem(api.get("/v1/jobs/%00"), 404, "job_not_found")
    problem(api.get("/v1/nothing"), 404, "not_found")
    problem(api.put("/v1/galleries"), 405, "method_not_allowed")


@given(
    st.lists(
        st.sampled_from(
            [
                b"--b",
                b"--",
                b"\r\n",
                b"x",
                b"\xff",
                b'Content-Disposition: form-data; name="files"',
                b'Content-Disposition: form-data; name="subject"',
                b'; filename="\0"',
            ]
        ),
        max_size=14,
    )
)
def test_a_mangled_form_is_never_a_fault_of_the_server(server, faces, pieces):
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    assert server.api.post(f"{faces.path}/enroll", content=b"".join(pieces), headers=headers).status_code in (415, 422)


def test_limits_are_settable_and_hold_with_or_without_a_length(new_server):
    limits = {"PICTURE_BYTES": "50000", "REQUEST_FILES": "3", "ARCHIVE_BYTES": "1000", "JSON_BYTES": "1000"}
    with new_server(env={f"NEARSPAN_MAX_{name}": value for name, value in limits.items()}) as server:
        api, gallery = server.api, server.api.gallery("face_crop", 2, takes=3, train={})
        problem(gallery.classify(0, range(4)), 413, "too_large")
        problem(api.post(f"{gallery.path}/classify", content=bytes(50_001)), 413, "too_large")
        problem(api.post(f"{gallery.path}/classify", content=iter([bytes(30_000)] * 2)), 413, "too_large")
        assert "big" in problem(
            api.post(f"{gallery.path}/classify", files={"files": ("big", bytes(50_001))}), 413, "too_large"
        )
        problem(gallery.load(bytes(1001)), 413, "too_large")
        problem(api.gallery("vector").enroll("a", 0), 413, "too_large")
        problem(api.post("/v1/galleries", content=bytes(2**20 + 1)), 413, "too_large")
