"""Erasure, judged by the bucket's objects, PostgreSQL's files and the replicas' indexes."""

import os
import re
from pathlib import Path

import numpy as np
import psycopg

from app.storage import galleries, packs, samples, visitors
from tests.support.cluster import in_tables
from tests.support.folders import holding
from tests.support.pictures import archive_of, npy, picture, zipped
from tests.support.server import ok, wait_until
from tests.support.sightings import keep

NAME, FILENAME = "Quenby Xylander", "xylander-at-the-door"
WORDS = [text.encode() for text in (NAME, NAME.lower(), FILENAME)]
TRACES = [np.float32(picture("vector", 77, take)).tobytes() for take in range(4)]


def filled(cluster):
    gallery = cluster.replicas[0].api.gallery("vector")
    ok(gallery.load(archive_of("vector", range(12))))
    own = {f"{NAME}/{FILENAME}.npy": npy([picture("vector", 77, t) for t in range(3)]), f"{NAME}/torn.npy": b"torn"}
    ok(gallery.load(zipped(own), subject_from="top"))
    ok(gallery.enroll(NAME, 77, [3]), 201)
    ok(gallery.train())
    ok(gallery.api.post(f"{gallery.path}/evaluate?wait=true", json={}))
    cluster.query("ANALYZE")
    return gallery


def index_bytes(replica):
    return float(re.search(r"^nearspan_index\w*bytes\S* (\S+)", replica.api.get("/metrics").text, re.M)[1])


def test_a_deleted_subject_leaves_the_bucket_and_the_tables_files(cluster, engines):
    gallery = filled(cluster)
    learned = {key for key in cluster.objects() if not key.endswith(".pack")}
    assert {key.rpartition(".")[2] for key in learned} == {"npz", "result"}
    assert all(map(cluster.holding, TRACES)) and in_tables(engines, cluster.env, *WORDS)

    ok(cluster.replicas[1].api.delete(f"{gallery.path}/subjects/{NAME}"), 204)
    wait_until(lambda: not gallery.read()["erasure_pending"])
    assert cluster.holding(*WORDS, *TRACES) == [] and not learned & cluster.objects()
    assert in_tables(engines, cluster.env, *WORDS) == []
    assert (gallery.best(5), gallery.read()["samples"], cluster.strays()) == ("s5", 48, set())
    for process in (*cluster.replicas, *cluster.workers):
        assert holding(process.home, *WORDS, *TRACES) == []
    ok(gallery.api.delete(gallery.path), 204)


def test_an_idle_replica_lets_go_of_a_deleted_gallery_and_keeps_no_file(cluster):
    gallery, idle = filled(cluster), cluster.replicas[1]
    assert gallery.via(idle.api).best(77) == NAME and index_bytes(idle) > 0
    opened = [os.path.realpath(link) for link in Path(f"/proc/{idle.process.pid}/fd").iterdir()]
    assert str(idle.log) in opened and [path for path in opened if "(deleted)" in path and "memfd:" not in path] == []
    ok(gallery.api.delete(gallery.path), 204)
    wait_until(lambda: index_bytes(idle) == 0, 20, "the replica to drop its index")
    wait_until(lambda: not cluster.objects() and not cluster.query("SELECT 1 FROM galleries"), what="the erasure")


def test_an_erasure_waits_for_a_backup_that_can_still_see_the_rows(cluster, engines):
    gallery = filled(cluster)
    with psycopg.connect(cluster.env["NEARSPAN_DATABASE_URL"]) as backup:
        backup.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        backup.execute("SELECT count(*) FROM subjects")
        ok(gallery.api.delete(f"{gallery.path}/subjects/{NAME}"), 204)
        assert "long transaction" in wait_until(lambda: gallery.jobs()[0]["error"])["detail"]
        assert gallery.read()["erasure_pending"] and gallery.best(77) != NAME
    wait_until(lambda: not gallery.read()["erasure_pending"])
    assert in_tables(engines, cluster.env, *WORDS) == []


def test_no_embedding_ever_reaches_postgresql(empty, engines, networks, shared_data, store_of):
    replica, _ = empty.start(replicas=1, workers=1, env={"NEARSPAN_NETWORKS_DIR": str(networks)})
    people = [sorted(folder.glob("*.jpg"))[:2] for folder in sorted((shared_data / "photos").iterdir())[:4]]
    gallery, api = replica.api.gallery("face"), replica.api
    ok(gallery.load(zipped({f"{p.parent.name}/{p.name}": p.read_bytes() for p in people[0] + people[1]})))
    ok(api.post(f"{gallery.path}/enroll", data={"subject": NAME}, files={"files": people[2][0].read_bytes()}), 201)
    ok(keep(gallery, keep_unknown_faces=True))
    ok(api.post(f"{gallery.path}/classify?source=door&liveness=off&max_faces=1", content=people[3][0].read_bytes()))
    assert len(api.everything(f"{gallery.path}/visitors")) == 1
    gallery.settle()

    store = store_of(replica)
    with store.database.read() as connection:
        row = galleries.by_name(connection, gallery.name)
        faces = [*packs.read(store, row.id, samples.between(connection, row.id, 0, row.last_sample))]
        faces += [visitors.read_face(store.blobs, one.file) for one in visitors.pictures(connection, row.id)]
    traces = [face.analysis.embedding[:16].astype(width).tobytes() for face in faces for width in ("<f2", "<f4")]
    assert len(faces) == 6 and all(map(empty.holding, traces[::2]))
    wal = engines.postgres.data / "pg_wal"
    assert in_tables(engines, empty.env, *traces) == holding(wal, *traces) == [] != holding(wal, *WORDS)
