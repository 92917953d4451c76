"""Nobody needs to call `train`."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.server import Api, ok, problem

FAILING = """
from nearspan.recognizer import Recognizer

def train(self, samples, counts, *rest, usual=Recognizer.train):
    if len(counts) == 2:
        raise MemoryError
    usual(self, samples, counts, *rest)

Recognizer.train = train
"""


@pytest.mark.parametrize("kind", ["knuckle", "vector"])
def test_the_first_probe_trains_a_gallery(api, kind):
    gallery = api.gallery(kind, subjects=3)
    assert gallery.read()["model"] is None
    answer = ok(gallery.classify(1))
    assert (answer["model"], answer["results"][0]["subject"]) == (1, "s1")
    assert [(model["recipe"]["method"], model["automatic"]) for model in gallery.models()] == [("auto", True)]


def test_a_kiosks_first_claims_at_once_share_one_training(api, server):
    gallery = api.gallery("vector", subjects=3)
    key = ok(api.post("/v1/keys", json={"name": "kiosk", "role": "recognize", "galleries": [gallery.name]}), 201)
    with Api(server.url, key["key"]) as kiosk, ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda _: ok(gallery.via(kiosk).verify("s2", 2)), range(6)))
    assert {(answer["match"], answer["model"]) for answer in answers} == {(True, 1)}
    assert [job["type"] for job in gallery.jobs()] == ["train"]


def test_a_probe_waits_for_the_training_that_was_asked_for(api):
    gallery = api.gallery("vector", subjects=3)
    ok(gallery.train({"method": "mnsmc"}, wait=False), 202)
    assert ok(gallery.classify(1))["model"] == 1
    assert [model["recipe"]["method"] for model in gallery.models()] == ["mnsmc"]


def test_an_empty_gallery_says_to_enroll(api):
    assert "Enrol" in problem(api.gallery("vector").classify(0), 409, "not_trained")


@pytest.mark.slow
def test_a_training_that_fails_is_not_started_again_by_each_probe_but_is_by_a_change(new_server, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(FAILING)
    gallery = new_server(env={"PYTHONPATH": str(tmp_path)}).start().api.gallery("vector", subjects=2)
    details = {problem(gallery.classify(1), 507, "out_of_memory") for _ in range(4)}
    (job,) = gallery.jobs()
    assert details == {f"The job {job['id']} could not train the gallery's model. {job['error']['detail']}"}
    ok(gallery.enroll("s2", 2), 201)
    assert gallery.best(1) == "s1"
