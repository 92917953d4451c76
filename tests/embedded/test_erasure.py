"""Erasure, judged by the bytes of the data folder."""

import io

import numpy as np
import pytest
from PIL import Image

from tests.support.folders import holding, query, strays
from tests.support.pictures import archive_of, npy, picture, zipped
from tests.support.server import Server, ok, wait_until

NAME, FILENAME = "Quenby Xylander", "xylander-at-the-door"
WORDS = [text.encode() for text in (NAME, NAME.lower(), FILENAME)]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("erasure")) as running:
        yield running


def trace(kind, take):
    """Bytes that are in storage only while this sample of the subject is."""
    if kind == "vector":
        return np.float32(picture(kind, 77, take)).tobytes()
    return Image.open(io.BytesIO(picture(kind, 77, take))).tobytes()[5000:5064]


def filled(api, kind):
    """A gallery in which the subject has been imported, enrolled, learned from, evaluated and reported on."""
    gallery = api.gallery(kind)
    if kind == "vector":
        files = {f"s{s}/all.npy": npy([picture(kind, s, t) for t in range(4)]) for s in range(12)}
        files[f"{NAME}/{FILENAME}.npy"] = npy([picture(kind, 77, t) for t in range(3)])
    else:
        files = {f"s{s}/{t}.png": picture(kind, s, t) for s in range(12) for t in range(4)}
        files |= {f"{NAME}/{FILENAME}{t}.png": picture(kind, 77, t) for t in range(3)}
    files[f"{NAME}/{FILENAME}-torn.{'npy' if kind == 'vector' else 'png'}"] = b"torn"
    ok(gallery.load(zipped(files), dry_run=True))
    assert NAME in ok(gallery.load(zipped(files)))["result"]["failed"][0]["path"]
    assert gallery.load(zipped({f"{v}/{path}": data for v in "ab" for path, data in files.items()})).status_code == 422
    ok(gallery.enroll(NAME, 77, [3]), 201)
    ok(gallery.train({"method": "mnsmc"}))
    ok(gallery.train())
    ok(api.post(f"{gallery.path}/evaluate?wait=true", json={}))
    return gallery


@pytest.mark.parametrize("kind", ["face_crop", "vector"])
def test_a_deleted_subject_leaves_the_folder_with_all_that_was_learned_from_them(server, kind):
    api, traces = server.api, [trace(kind, take) for take in range(4)]
    gallery, other = filled(api, kind), api.gallery(kind, 3)
    ok(api.post(f"{other.path}/evaluate?wait=true", json={"protocol": {"type": "probes", "gallery": gallery.name}}))
    learned = {*server.folder.glob("galleries/*/*.result")} | {
        *server.folder.glob(
            f"galleries/{ok(gallery.classify(0))['results'][0]['candidates'][0]['sample_id'][:12]}/*.npz"
        )
    }
    assert sum(path.suffix == ".npz" for path in learned) == 2
    assert len({path.parent for path in learned if path.suffix == ".result"}) == 2  # Each gallery's evaluation.
    assert all(holding(server.folder, needle) for needle in (*WORDS, *traces))

    ok(api.delete(f"{gallery.path}/subjects/{NAME}"), 204)
    wait_until(lambda: not gallery.read()["erasure_pending"])
    assert holding(server.folder, *WORDS, *traces) == []
    assert not any(path.exists() for path in learned)
    assert (gallery.best(5), gallery.read()["samples"], strays(server.folder)) == ("s5", 48, set())
    assert not any(word in server.log.read_bytes() for word in (*WORDS, server.key.encode()))


def test_a_deleted_sample_goes_and_its_neighbours_in_the_pack_stay(server):
    gallery = server.api.gallery("knuckle")
    first, second = (sample["id"] for sample in ok(gallery.enroll("a", 77, [0, 1]), 201)["samples"])
    kept = server.api.get(f"{gallery.path}/samples/{second}/image").content
    ok(server.api.delete(f"{gallery.path}/samples/{first}"), 204)
    wait_until(lambda: not gallery.read()["erasure_pending"])
    assert holding(server.folder, trace("knuckle", 0)) == []
    assert server.api.get(f"{gallery.path}/samples/{second}/image").content == kept


def test_of_a_deleted_gallery_only_the_audit_trail_keeps_the_name(server):
    gallery = filled(server.api, "image")
    ok(server.api.post("/v1/keys", json={"name": "k", "role": "enroll", "galleries": [gallery.name]}), 201)
    ok(server.api.delete(gallery.path), 204)
    assert server.api.wait_for(server.api.everything("/v1/jobs")[0])["type"] == "erase"
    assert holding(server.folder, *WORDS, trace("image", 0)) == []
    tables = [name for (name,) in query(server.folder, "SELECT name FROM sqlite_master WHERE type = 'table'")]
    assert [name for name in tables if gallery.name in str(query(server.folder, f"SELECT * FROM {name}"))] == ["audit"]


@pytest.mark.slow
def test_an_erasure_outlasts_a_crash_and_jobs_that_race_it(server):
    gallery = filled(server.api, "face_crop")
    ok(gallery.train(wait=False), 202)
    ok(server.api.post(f"{gallery.path}/evaluate", json={}), 202)
    ok(gallery.load(archive_of("face_crop", [20]), wait=False), 202)
    ok(server.api.delete(f"{gallery.path}/subjects/{NAME}"), 204)
    server.kill()
    server.start()
    wait_until(lambda: not gallery.read()["erasure_pending"])
    assert holding(server.folder, *WORDS, trace("face_crop", 0)) == []
    gallery.settle()
    assert all(model["samples"] in (48, 52) and model["subjects"] == model["samples"] / 4 for model in gallery.models())
    assert gallery.best(20) == "s20"


def test_probes_are_never_stored(server):
    gallery = server.api.gallery("knuckle", 2, train={})
    ok(gallery.classify(77, [6], explain=True))
    ok(gallery.verify("s0", 77, [6]))
    assert holding(server.folder, trace("knuckle", 6), picture("knuckle", 77, 6)[2000:2064]) == []
