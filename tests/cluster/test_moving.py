"""`nearspan migrate`."""

import subprocess
import sys

import numpy as np
import psycopg
import pytest

from tests.support.cluster import unzipped
from tests.support.pictures import archive_of, picture
from tests.support.server import KEY, Api, Server, ok, wait_until

MIGRATE = [sys.executable, "-m", "app.cli", "migrate"]


@pytest.fixture
def embedded(tmp_path):
    """A server that has made its own admin key."""
    with Server(tmp_path / "embedded", key=None) as server:
        server.key = (server.folder / "admin.key").read_text().strip()
        server.api.headers["Authorization"] = f"Bearer {server.key}"
        yield server


def environment(server, cluster):
    return server.env | cluster.env | {"NEARSPAN_API_KEY": KEY}


def move(server, cluster):
    return subprocess.run(MIGRATE, env=environment(server, cluster), capture_output=True, text=True)


def seen_by_callers(gallery):
    export = unzipped(gallery.api.get(f"{gallery.path}/export").content)
    return gallery.read(), gallery.models(), gallery.jobs(), ok(gallery.classify(2)), export


def test_a_data_folder_moves_with_its_keys_models_and_jobs(embedded, empty):
    knuckles, vectors = embedded.api.gallery("knuckle", 3, train={}), embedded.api.gallery("vector", 12, train={})
    ok(vectors.train({"method": "mnsmc"}))
    ok(embedded.api.post(f"{vectors.path}/models/1/activate"))
    ok(vectors.enroll("Zoë 李", 40), 201)
    scores = ok(embedded.api.post(f"{vectors.path}/evaluate?wait=true", json={}))["result"]["scores"]
    door = ok(embedded.api.post("/v1/keys", json={"name": "door", "role": "recognize"}), 201)
    before = [seen_by_callers(knuckles), seen_by_callers(vectors), embedded.api.get(scores).text]
    busy = embedded.api.gallery("vector", 3)
    assert "Stop it" in move(embedded, empty).stderr
    unfinished = ok(busy.load(archive_of("vector", range(3, 3000)), wait=False), 202)
    embedded.stop()

    [replica, _] = empty.start(replicas=1, workers=1)
    moved = move(embedded, empty)
    assert moved.returncode == 0, moved.stderr
    assert embedded.key not in moved.stdout + moved.stderr
    api = replica.api
    assert [seen_by_callers(knuckles.via(api)), seen_by_callers(vectors.via(api)), api.get(scores).text] == before
    with Api(replica.url, door["key"]) as kiosk, Api(replica.url, embedded.key) as former_admin:
        ok(knuckles.via(kiosk).classify(1))
        ok(vectors.via(former_admin).enroll("new", 41), 201)
    assert api.wait_for(unfinished)["status"] == "succeeded" and busy.via(api).read()["samples"] == 12_000

    again = move(embedded, empty)
    assert again.returncode == 2 and "already" in again.stderr


def test_a_copy_that_differs_is_found_and_leaves_the_cluster_empty(embedded, empty):
    embedded.api.gallery("vector", 3)
    embedded.stop()
    empty.start(workers=1)[0].stop()
    empty.query(
        "CREATE FUNCTION garble() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.width = 1; RETURN NEW; END';"
        "CREATE TRIGGER garble BEFORE INSERT ON samples FOR EACH ROW EXECUTE FUNCTION garble()"
    )
    refused = move(embedded, empty)
    assert refused.returncode == 2 and "samples differs" in refused.stderr
    assert empty.query("SELECT * FROM galleries") == []
    empty.query("DROP TRIGGER garble ON samples")
    assert move(embedded, empty).returncode == 0 and not empty.strays()


def test_a_move_that_was_killed_leaves_nothing_of_somebody_who_is_erased_before_the_next(embedded, empty):
    gallery, trace = embedded.api.gallery("vector", 3), np.float32(picture("vector", 1, 0)).tobytes()
    embedded.stop()
    empty.start(workers=1)[0].stop()
    with psycopg.connect(empty.env["NEARSPAN_DATABASE_URL"]) as obstacle:
        obstacle.execute("LOCK TABLE samples IN SHARE MODE")
        with subprocess.Popen(MIGRATE, env=environment(embedded, empty)) as cut_off:
            wait_until(lambda: len(empty.objects()) == 3, what="the copied files")
            cut_off.kill()
    assert empty.holding(trace)
    embedded.start()
    ok(embedded.api.delete(f"{gallery.path}/subjects/s1"), 204)
    gallery.settle()
    embedded.stop()
    assert move(embedded, empty).returncode == 0
    assert (empty.holding(trace), empty.strays()) == ([], set())


def test_a_folder_that_is_none_is_refused(empty, tmp_path):
    refused = move(Server(tmp_path), empty)
    assert refused.returncode == 2 and "no data folder" in refused.stderr and not any(tmp_path.iterdir())
