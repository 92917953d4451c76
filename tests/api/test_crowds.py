"""Small requests that bring many faces or name much metadata, under a cap on the server's memory."""

import asyncio
import json
import resource
import tracemalloc

import numpy as np
import pytest
from PIL import Image

from app.storage.folder import Folder
from app.storage.inbox import Journal
from app.storage.records import InboxEntry
from tests.support.networks import tiny_networks
from tests.support.pictures import encoded, npy, picture, zipped
from tests.support.server import ok, problem

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="the cap needs Linux")]
CAP = 1536 * 2**20


def crowd(across):
    """A photo in which the tiny detector sees `across` × `across` faces, at the half size of the first scan."""
    pixels = np.random.default_rng(0).integers(60, 200, (88, 88), np.uint8).repeat(8, 0).repeat(8, 1)
    pixels = np.dstack([pixels] * 3)
    for row, column in np.ndindex(across, across):
        pixels[32 + 256 * row :, 32 + 256 * column :][:128, :128] = (255, 0, 0)
    return encoded(Image.fromarray(pixels))


@pytest.fixture(scope="module")
def capped(unstarted, tmp_path_factory):
    networks = tiny_networks(tmp_path_factory.mktemp("tiny"))
    with unstarted(env={"NEARSPAN_NETWORKS_DIR": str(networks), "NEARSPAN_MAX_REQUEST_FACES": "81"}) as server:
        resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (CAP, CAP))
        yield server


@pytest.fixture(scope="module")
def door(capped):
    gallery = capped.api.gallery("face")
    ok(capped.api.post(f"{gallery.path}/enroll?subject=a", content=crowd(1)), 201)
    ok(capped.api.patch(gallery.path, json={"keep_sightings_days": 1, "keep_unknown_faces": True}))
    return gallery


def test_the_limit_counts_faces_and_a_crowd_under_it_is_answered_and_recorded(capped, door):
    def classify(photos):
        files = [("files", crowd(3))] * photos
        return capped.api.post(f"{door.path}/classify?source=d&liveness=off&false_match_rate=1e-9", files=files)

    assert "81 faces" in problem(classify(256), 413, "too_large")
    assert capped.api.everything(f"{door.path}/sightings") == []
    results = ok(classify(9))["results"]
    assert [result["index"] for result in results] == sorted([*range(9)] * 9)
    scores = [result["candidates"][0]["score"] for result in results]
    assert scores == pytest.approx(scores[:9] * 9, abs=0.01)
    assert capped.api.everything(f"{door.path}/visitors")


def test_the_journal_takes_a_crowds_faces_in_about_their_own_size(tmp_path):
    entries = [InboxEntry(1, None, "door", 0.0, 0.0, 0.0, bytes(80_000))] * 200
    tracemalloc.start()
    try:
        asyncio.run(Journal(Folder(tmp_path)).add(entries))
        assert tracemalloc.get_traced_memory()[1] < 2 * 200 * 80_000
    finally:
        tracemalloc.stop()


def test_an_answer_holds_a_bounded_amount_of_metadata(capped):
    gallery, nested = capped.api.gallery("vector", 3, train={}), {"a": [[[]]] * 3000}
    ok(capped.api.put(f"{gallery.path}/subjects/s0", json={"metadata": nested}))

    def classify(count):
        vectors = [picture("vector", 0, 1)] * count
        return capped.api.post(f"{gallery.path}/classify?false_match_rate=1", json={"vectors": vectors})

    assert "metadata" in problem(refused := classify(10_000), 413, "too_large") and refused.json()["split"]
    assert classify(4000).content.count(json.dumps(nested, separators=(",", ":")).encode()) == 4000


def test_the_command_line_sends_fewer_at_a_time_where_an_answer_would_be_too_large(capped, tmp_path):
    gallery = capped.api.gallery("vector")
    rows = np.random.default_rng(0).normal(size=(126, 8))
    ok(gallery.load(zipped({f"s{number}/a.npy": npy(row[None]) for number, row in enumerate(rows)})))
    np.save(tmp_path / "probes.npy", probes := np.resize(rows, (2000, 8)))
    whole = capped.api.post(f"{gallery.path}/classify?top_k=126", json={"vectors": probes.tolist()})
    assert "candidates" in problem(whole, 413, "too_large")
    run = capped.command("classify", gallery.name, str(tmp_path / "probes.npy"), "--top-k", "126", "--json")
    found = [(one["index"], one["candidates"][0]["subject"]) for one in json.loads(run.stdout)["results"]]
    assert found == [(index, f"s{index % 126}") for index in range(2000)]
