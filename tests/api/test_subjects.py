"""Subjects' metadata, and finding subjects by name."""

import time
from unittest.mock import ANY
from urllib.parse import quote

import pytest

from nearspan import datasets
from tests.support.pictures import encoded
from tests.support.server import ok, problem

ADA = {"name": "Ada Lovelace", "floor": 3, "tags": ["Analyst", {"since": 1843}], "manager": None, "nul": "a\0b"}
RECORD = {"display_name": "Ada Lovelace", "expires": None, "retired": None}


def put(gallery, name, metadata):
    return gallery.api.put(f"{gallery.path}/subjects/{quote(name)}", json={"metadata": metadata})


def read(gallery, name):
    return ok(gallery.api.get(f"{gallery.path}/subjects/{quote(name)}"))


def listed(gallery, **params):
    return [item["name"] for item in gallery.api.everything(f"{gallery.path}/subjects", **params)]


def test_a_subject_may_have_metadata_before_their_first_sample_and_after_their_last(api):
    gallery = api.gallery("vector", 2)
    assert ok(put(gallery, "0042", ADA)) == {"name": "0042", "metadata": ADA, "samples": [], "etag": ANY, **RECORD}
    assert (gallery.read()["subjects"], gallery.subjects()) == (3, {"0042": 0, "s0": 4, "s1": 4})
    assert ok(gallery.train())["result"]["subjects"] == 2
    ok(gallery.enroll("0042", 7, [0]), 201)
    [sample] = read(gallery, "0042")["samples"]
    assert abs(sample["created"] - time.time()) < 300 and gallery.read()["subjects"] == 3
    ok(api.delete(f"{gallery.path}/samples/{sample['id']}"), 204)
    assert (read(gallery, "0042")["metadata"], gallery.read()["subjects"]) == (ADA, 3)
    assert ok(put(gallery, "0042", {"floor": True}))["metadata"] == {"floor": True}
    ok(api.delete(f"{gallery.path}/subjects/0042"), 204)
    assert (gallery.read()["subjects"], listed(gallery)) == (2, ["s0", "s1"])


def test_metadata_has_limits(api):
    gallery = api.gallery()
    ok(put(gallery, "a", {"a": "x" * (16384 - 8)}))
    assert "16,384" in problem(put(gallery, "a", {"a": "x" * (16384 - 7)}), 413, "too_large")
    for text in ("[]", "null", '{"a": NaN}', '{"a": 1e999}', '{"a": "\\ud800"}', '{"a":' * 40 + "1" + "}" * 40):
        body = {"content": f'{{"metadata": {text}}}', "headers": {"Content-Type": "application/json"}}
        problem(api.put(f"{gallery.path}/subjects/a", **body), 422, "invalid_request")
    problem(put(gallery, "x" * 201, {}), 422, "invalid_request")


@pytest.fixture(scope="module")
def people(server):
    gallery = server.api.gallery()
    names = [
        "Zoë",
        "Łukasz Wałęsa",
        "Søren",
        "Yılmaz",
        "Đặng",
        "O’Brien",
        "de la Cruz",
        "Émile",
        "Alice",
        "李",
        "Иванов",
    ]
    for name in names:
        ok(put(gallery, name, {}))
    ok(put(gallery, "0042", ADA))
    return gallery


@pytest.mark.parametrize(
    ("search", "name"),
    [
        *{"walesa": "Łukasz Wałęsa", "soren": "Søren", "YILMAZ": "Yılmaz", "dang": "Đặng"}.items(),
        *{"o'brien": "O’Brien", "李": "李", "ivanov": "Иванов", "ИВАН": "Иванов", "cruz  de": "de la Cruz"}.items(),
        *{"lovelace": "0042", "analyst ada": "0042", "1843": "0042"}.items(),
    ],
)
def test_search_finds_names_as_people_type_them_and_metadata(people, search, name):
    assert listed(people, search=search) == [name]


def test_the_list_is_alphabetical_on_pages_of_any_size(people):
    order = "0042|Alice|Đặng|de la Cruz|Émile|Łukasz Wałęsa|O’Brien|Søren|Yılmaz|Zoë|Иванов|李"
    assert listed(people) == listed(people, limit=1) == order.split("|")


def test_nearly_identical_names_can_be_asked_for(people):
    for like, name in {"o'brien": "O’Brien", "De  La_Cruz": "de la Cruz", "42": "0042", "Zoë": "Zoë"}.items():
        assert listed(people, like=like) == [name]
    assert listed(people, like="Zo") == listed(people, search="floor") == []


def test_a_merge_keeps_identical_samples_once_and_both_sides_metadata(api):
    gallery = api.gallery("vector", 2, train={})
    ok(gallery.enroll("twin", 0, [2, 3, 4]), 201)
    ok(put(gallery, "twin", {"floor": 1, "desk": 9}))
    ok(put(gallery, "s0", {"floor": 3}))
    merged = ok(api.patch(f"{gallery.path}/subjects/twin", json={"name": "s0", "merge": True}))
    assert (merged["metadata"], len(merged["samples"])) == ({"floor": 3, "desk": 9}, 5)
    assert (gallery.subjects(), gallery.read()["samples"], gallery.best(0)) == ({"s0": 5, "s1": 4}, 9, "s0")


def test_one_square_picture_does_not_close_a_knuckle_gallery_to_knuckles(api):
    gallery, square = api.gallery("knuckle"), encoded(datasets.knuckle(9, 0).resize((120, 120)))
    ok(api.post(f"{gallery.path}/enroll", data={"subject": "odd"}, files={"files": square}), 201)
    for subject in range(2):
        ok(gallery.enroll(f"s{subject}", subject, range(2)), 201)
    ok(gallery.train())
    assert gallery.best(1) == "s1"
    refused = api.post(f"{gallery.path}/enroll", data={"subject": "other"}, files={"files": square})
    assert "shape" in problem(refused, 422, "invalid_request")
