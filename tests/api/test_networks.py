"""Galleries of faces with the networks, without them, and when they change."""

import numpy as np
import pytest

from app.storage import analyses
from nearspan import datasets
from nearspan.core.arrays import unit
from tests.support.networks import derived_networks, tiny_networks
from tests.support.pictures import encoded, zipped
from tests.support.server import ok, problem, wait_until
from tests.support.stored import analyses_of

pytestmark = pytest.mark.slow


def using(folder):
    return {"NEARSPAN_NETWORKS_DIR": str(folder)}


@pytest.fixture(scope="module")
def learned(unstarted, networks):
    with unstarted(env=using(networks)) as running:
        yield running.api


def drawn_gallery(api, subjects=4):
    gallery = api.gallery("face")
    photos = {f"s{s}/{t}.png": encoded(datasets.photo(s, t)) for s in range(subjects) for t in range(3)}
    assert ok(gallery.load(zipped(photos)))["result"]["enrolled"] == len(photos)
    return gallery


def ask(gallery, data):
    return gallery.api.post(f"{gallery.path}/classify", content=data)


def name_of(gallery, subject):
    return ok(ask(gallery, encoded(datasets.photo(subject, 9))))["results"][0]["subject"]


def active_recipe(gallery):
    return next(model["recipe"] for model in gallery.models() if model["active"])


def share_named(gallery, people, photos):
    """Of these people's photos, those that get their own name, or for strangers any."""
    enrolled, right = gallery.subjects(), []
    for person in people:
        for photo in sorted(person.iterdir())[photos]:
            name = ok(ask(gallery, photo.read_bytes()))["results"][0]["subject"]
            right.append(name == person.name if person.name in enrolled else name is not None)
    return sum(right) / len(right)


@pytest.mark.parametrize(("members", "galleries"), [(4, 5), (30, 1)])
def test_one_news_photo_each_is_enough(learned, shared_data, members, galleries):
    """Four people are too few to show a rate, so several such galleries are pooled."""
    people, shares = sorted((shared_data / "photos").iterdir()), []
    for start in range(0, members * galleries, members):
        own, gallery = people[start : start + members], learned.gallery("face")
        ok(gallery.load(zipped({f"{p.name}/1.jpg": (p / "01.jpg").read_bytes() for p in own})))
        shares.append(share_named(gallery, own, slice(5, 5 + max(120 // members // 6, 2))))
        assert share_named(gallery, people[40:], slice(3)) <= 0.02
    assert sum(shares) / galleries >= 0.9
    recipe = active_recipe(gallery)
    assert (recipe["representation"], recipe["fused_with"]) == ("network", None)
    assert recipe["networks"] == ok(learned.get("/v1/networks"))["fingerprint"]


def test_drawn_faces_are_told_apart_though_the_network_finds_them_alike(learned):
    gallery = drawn_gallery(learned)
    assert [name_of(gallery, subject) for subject in range(44)] == ["s0", "s1", "s2", "s3", *[None] * 40]
    ok(learned.delete(f"{gallery.path}/subjects/s1"), 204)
    assert name_of(gallery, 1) is None


def test_the_embedding_goes_under_the_papers_method_and_only_for_faces(learned, api):
    gallery = drawn_gallery(learned)
    choices = {"method": "mnsmc", "representation": "network", "projection": "mnsmc", "dims": 8}
    recipe = ok(gallery.train(choices))["result"]["recipe"]
    assert (recipe["representation"], recipe["classifier"], recipe["fused_with"]) == ("network", "rrc", None)
    explanation = ok(gallery.classify(1, explain=True))["results"][0]["explanation"]
    assert explanation["seen"].startswith("data:image/png") and explanation["reconstruction_kind"] == "subject"
    assert ok(gallery.train({"method": "mnsmc"}))["result"]["recipe"]["representation"] == "pixels"
    assert "faces" in problem(learned.gallery("knuckle", 1).train(choices), 422, "invalid_request")
    assert "networks fetch" in problem(api.gallery("face_crop", 2).train(choices), 409, "no_networks")


def test_crops_are_encoded_once_and_their_embeddings_go_with_them(new_server, networks, store_of):
    server = new_server(env=using(networks)).start()
    gallery, store = server.api.gallery("face_crop", subjects=3, takes=2, train={}), store_of(server)

    assert [one.embedding is not None for one in analyses_of(store, gallery)] == [True] * 6
    assert gallery.best(1) == "s1"
    ok(server.api.delete(f"{gallery.path}/subjects/s0"), 204)
    assert len(analyses_of(store, gallery)) == 4


@pytest.mark.embedded
def test_an_erasure_leaves_no_embedding_in_any_file(new_server, tmp_path, store_of):
    server = new_server(env=using(tiny_networks(tmp_path))).start()
    gallery, store = server.api.gallery("face_crop", subjects=3, takes=1, train={}), store_of(server)
    ok(gallery.train())  # This one has the embeddings as they were stored.
    kept = analyses_of(store, gallery)[0].embedding

    def holding():
        """Files with the embedding as a pack has it, or at any length, as a model has it."""
        files = [path for path in server.folder.rglob("*") if path.is_file()]
        rows = [np.load(path)["second_row_samples"][..., : len(kept)] for path in files if path.suffix == ".npz"]
        stored = kept.astype(analyses.EMBEDDING_TYPE).tobytes()
        in_models = sum(bool((unit(each) @ kept > 0.99999).any()) for each in rows)
        return any(stored in path.read_bytes() for path in files), in_models

    assert holding() == (True, 2)
    ok(server.api.delete(f"{gallery.path}/subjects/s0"), 204)
    wait_until(lambda: not gallery.read()["erasure_pending"])
    assert holding() == (False, 0)
    shown = server.command("model", "show", gallery.name, "3").stdout
    assert "fused with network" in shown and active_recipe(gallery)["networks"] in shown


@pytest.mark.embedded
def test_a_model_is_never_served_with_other_networks_and_is_rebuilt_with_no_call(new_server, networks, tmp_path):
    other = derived_networks(networks, tmp_path, length=128)
    server = new_server().start()
    gallery = drawn_gallery(server.api)
    assert (name_of(gallery, 2), active_recipe(gallery)["networks"]) == ("s2", None)
    for folder in (networks, other):
        before = gallery.read()["model"]
        server.stop()
        server.env |= using(folder)
        server.start()
        fingerprint, first = (
            ok(server.api.get("/v1/networks"))["fingerprint"],
            ask(gallery, encoded(datasets.photo(2, 9))),
        )
        if folder != networks:  # A model of the cascades can serve until its successor is ready.
            assert first.json().get("code") == "busy" or ok(first)["model"] > before
        wait_until(lambda: gallery.read()["model"] > before)  # noqa: B023
        assert (name_of(gallery, 2), active_recipe(gallery)["networks"]) == ("s2", fingerprint)
        if folder != networks:
            refused = server.api.post(f"{gallery.path}/models/{before}/activate")
            assert "networks" in problem(refused, 409, "no_networks")
