"""The recipe, the false match rate and the need of networks belong to the gallery, and outlive its models."""

import pytest

from tests.support.networks import tiny_networks
from tests.support.server import Api, ok, problem, wait_until

STRICT = {"method": "nomr", "false_match_rate": 1e-5}


def served(gallery):
    """The method and the rate of the model that answers a probe."""
    version = ok(gallery.classify(1))["model"]
    recipe = ok(gallery.api.get(f"{gallery.path}/models/{version}"))["recipe"]
    return {name: recipe[name] for name in STRICT}


def test_the_choices_outlive_the_active_model(api):
    gallery = api.gallery(subjects=2, takes=2, train=STRICT)
    ok(api.delete(f"{gallery.path}/models/1"), 204)
    assert gallery.read()["false_match_rate"] == 1e-5
    assert served(gallery) == STRICT


def test_the_choices_outlive_every_sample(api):
    gallery = api.gallery(subjects=1, takes=2, train=STRICT)
    ok(api.delete(f"{gallery.path}/subjects/s0"), 204)
    gallery.settle()
    ok(gallery.enroll("s1", 1), 201)
    assert served(gallery) == STRICT


def test_only_a_model_that_is_served_changes_the_choices_and_only_a_given_rate_changes_the_rate(api):
    gallery = api.gallery(subjects=2, takes=2, train=STRICT)
    ok(gallery.train({"false_match_rate": 0.1, "activate": False}))
    ok(gallery.train({}))
    assert served(gallery) == {"method": "auto", "false_match_rate": 1e-5}
    ok(api.post(f"{gallery.path}/models/2/activate"))
    assert gallery.read()["false_match_rate"] == 0.1


def restarted(server, folder):
    server.stop()
    for process in (server, getattr(server, "worker", server)):
        process.env["NEARSPAN_NETWORKS_DIR"] = str(folder)
    server.start()


@pytest.mark.slow
def test_a_start_without_the_networks_keeps_the_model_and_refuses_until_they_are_back(new_server, tmp_path):
    networks = tiny_networks(tmp_path / "tiny")
    server = new_server(env={"NEARSPAN_NETWORKS_DIR": str(networks)}).start()
    kept, erased, given_up = (server.api.gallery(subjects=3, takes=2, train={}) for _ in range(3))
    fingerprint = kept.models()[0]["recipe"]["networks"]
    restarted(server, tmp_path / "none")

    assert ok(server.api.get("/readyz")) == {"status": "degraded"}
    for subject in (3, 4):  # It outgrows its model.
        ok(kept.enroll(f"s{subject}", subject), 201)
    ok(server.api.delete(f"{erased.path}/subjects/s0"), 204)
    wait_until(lambda: not erased.read()["erasure_pending"])
    for gallery in (kept, erased, given_up):
        gallery.settle()
        assert fingerprint in problem(gallery.classify(1), 409, "no_networks")
    assert ([model["version"] for model in kept.models()], erased.models()) == ([1], [])

    key = ok(server.api.post("/v1/keys", json={"name": "desk", "role": "enroll"}), 201)["key"]
    with Api(server.url, key) as desk:
        assert "admin" in problem(given_up.via(desk).train(), 409, "no_networks")
    assert ok(given_up.train())["result"]["recipe"]["networks"] is None
    assert given_up.best(1) == "s1"

    restarted(server, networks)
    assert ok(kept.classify(1))["model"] == 1
    wait_until(lambda: erased.classify(1).status_code == 200)
    assert erased.models()[0]["recipe"]["networks"] == fingerprint


@pytest.mark.slow
def test_retraining_for_other_networks_is_a_passing_state(new_server, tmp_path):
    server = new_server(env={"NEARSPAN_NETWORKS_DIR": str(tiny_networks(tmp_path / "first"))}).start()
    gallery = server.api.gallery(subjects=3, takes=2, train={"false_match_rate": 1e-5})
    restarted(server, tiny_networks(tmp_path / "second", seed=1))  # It returns once /readyz gives 200.
    assert (gallery.read()["model"], ok(server.api.get("/readyz"))) == (2, {"status": "ok"})
    assert served(gallery) == {"method": "auto", "false_match_rate": 1e-5}


def test_an_export_brings_its_choices_to_a_new_gallery_and_to_no_other(api):
    export = api.get(f"{api.gallery(subjects=2, takes=2, train=STRICT).path}/export").content
    new, tried, filled = api.gallery(), api.gallery(), api.gallery(subjects=1)
    ok(new.load(export))
    ok(tried.load(export, dry_run=True))
    ok(filled.load(export))
    assert served(new) == STRICT
    assert tried.read()["false_match_rate"] == filled.read()["false_match_rate"] == 0.01
