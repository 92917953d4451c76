"""What one replica has acknowledged holds on every other."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from app.cluster.compaction import CROWD, merge_small_packs
from app.services.galleries.expiry import ROUND_SECONDS
from app.services.models.indexes import POLL_SECONDS
from app.storage.store import new_key
from tests.support.cluster import unzipped
from tests.support.pictures import archive_of
from tests.support.relay import Relay
from tests.support.server import Api, ok, problem, wait_until


def on_both(cluster, *arguments, **options):
    gallery = cluster.replicas[0].api.gallery(*arguments, **options)
    return gallery, gallery.via(cluster.replicas[1].api)


def test_processes_that_start_together_migrate_once(cluster):
    assert len(cluster.query("SELECT * FROM alembic_version")) == 1
    assert cluster.query("SELECT id FROM keys") == [("admin",)]
    assert cluster.query("SELECT action FROM audit") == []
    assert not any('"level":"error"' in one.log.read_text() for one in (*cluster.replicas, *cluster.workers))
    assert not any(replica.folder.exists() for replica in cluster.replicas)


def test_an_enrollment_or_deletion_holds_in_the_next_request_to_the_other(cluster):
    pair = on_both(cluster, "vector", 12, train={})
    for subject in range(20, 40):
        here, there = pair[subject % 2], pair[1 - subject % 2]
        ok(here.enroll("visitor", subject), 201)
        assert there.best(subject) == "visitor"
        ok(there.api.delete(f"{there.path}/subjects/visitor"), 204)
        assert here.best(subject) != "visitor"


def test_an_activation_or_revocation_holds_in_the_next_request_to_the_other(cluster):
    here, there = on_both(cluster, "vector", 12, train={})
    ok(there.train({"method": "mnsmc"}))
    for version in (1, 2, 1):
        ok(here.api.post(f"{here.path}/models/{version}/activate"))
        assert ok(there.classify(3))["model"] == version
    key = ok(here.api.post("/v1/keys", json={"name": "door", "role": "recognize"}), 201)
    with Api(cluster.replicas[1].url, key["key"]) as door:
        ok(there.via(door).classify(3))
        ok(here.api.delete(f"/v1/keys/{key['id']}"), 204)
        problem(there.via(door).classify(3), 401, "unauthorized")


def test_both_give_the_same_answers(cluster):
    here, there = on_both(cluster, "knuckle", 12, train={})
    ok(here.classify(0))
    ok(there.enroll("later", 30), 201)
    for subject in (0, 5, 30, 99):
        assert ok(here.classify(subject, (8, 9))) == ok(there.classify(subject, (8, 9)))


def test_writers_on_both_lose_nothing_and_enroll_a_retry_once(cluster):
    pair = on_both(cluster, "vector", 12, train={})
    with ThreadPoolExecutor(12) as pool:
        answers = list(pool.map(lambda n: ok(pair[n % 2].enroll(f"s{n // 2}", n // 2), 201), range(24, 84)))
        deletions = list(pool.map(lambda n: pair[n % 2].api.delete(f"{pair[0].path}/subjects/s{n // 2}"), range(12)))
    assert sum(answer["samples"][0]["status"] == "enrolled" for answer in answers) == 30
    assert sorted(answer.status_code for answer in deletions) == [204] * 6 + [404] * 6
    pair[0].settle()
    assert pair[1].subjects() == {f"s{subject}": 4 for subject in range(6, 42)}
    assert {"subjects": 36, "samples": 144, "erasure_pending": False}.items() <= pair[0].read().items()
    assert all(job["status"] == "succeeded" for job in pair[0].jobs())


def test_a_gallerys_jobs_run_in_order_across_workers(cluster):
    pair = on_both(cluster, "vector")
    ok(pair[0].load(archive_of("vector", range(3))))
    trainings = []
    for turn in range(1, 4):
        ok(pair[0].load(archive_of("vector", range(3 * turn, 3 * turn + 3)), wait=False), 202)
        trainings.append(ok(pair[1].train(wait=False), 202))
    assert [pair[0].api.wait_for(job)["result"]["subjects"] for job in trainings] == [6, 9, 12]


def test_what_postgresql_cannot_hold_is_refused_or_not_found(cluster):
    gallery, _ = on_both(cluster, "vector", 1)
    problem(gallery.api.get(f"{gallery.path}/subjects/a%00b"), 404, "subject_not_found")
    for path in ("subjects?search=a%00b", f"models/{2**31}", f"models/{2**70}"):
        problem(gallery.api.get(f"{gallery.path}/{path}"), 422, "invalid_request")
    problem(gallery.api.post("/v1/keys", json={"name": "a\0b", "role": "admin"}), 422, "invalid_request")


def test_a_new_replica_fetches_one_object_and_a_classification_is_one_round_trip(empty, engines):
    first, _ = empty.start(replicas=1, workers=1)
    gallery = first.api.gallery("vector", 40, train={})
    with closing(Relay(engines.postgres.port)) as database, closing(Relay(engines.seaweed.ports["s3.port"])) as store:
        [new] = empty.start(1, env={n: store.instead_in(database.instead_in(v)) for n, v in empty.env.items()})
        gallery = gallery.via(new.api)
        assert gallery.best(7) == "s7"
        assert (
            len([request for request in store.sent if request.startswith(b"GET") and b"list-type" not in request]) == 1
        )

        del database.sent[:], store.sent[:]
        started = time.monotonic()
        for _ in range(200):
            ok(gallery.classify(7))
        polls = (time.monotonic() - started) / POLL_SECONDS + 2
        # An idle poll is a ping, BEGIN, its query and COMMIT. A round of expiry is up to eight of those.
        rounds = polls * POLL_SECONDS // ROUND_SECONDS + 1
        assert 200 <= len(database.sent) <= 200 + 4 * (polls + 8 * rounds)
        assert store.sent == []
        new.stop()


def test_the_packs_of_single_enrollments_are_merged(cluster, store_of):
    gallery, other = on_both(cluster, "vector", CROWD + 6, takes=2)
    before = gallery.api.get(f"{gallery.path}/export")
    merge_small_packs(store_of(cluster.replicas[0]))
    counted = "SELECT count(*) FROM packs JOIN galleries ON id = gallery_id WHERE galleries.name = %s"
    assert cluster.query(counted, gallery.name)[0][0] <= 7  # A worker may have merged the first ones already.
    assert unzipped(other.api.get(f"{gallery.path}/export").content) == unzipped(before.content)
    ok(gallery.train())
    ok(other.api.delete(f"{gallery.path}/subjects/s3"), 204)
    gallery.settle()
    assert other.best(40) == "s40"
    wait_until(lambda: not cluster.strays(), 20, "the sweep")


def test_our_own_orphans_are_swept_but_never_objects_that_the_catalogue_does_not_know(cluster, store_of):
    gallery, _ = on_both(cluster, "vector")
    [(known,)] = cluster.query("SELECT id FROM galleries WHERE name = %s", gallery.name)
    orphan, unknown = new_key(known, "pack"), {new_key(known, "pack"), new_key(known ^ 1, "pack")}
    store = store_of(cluster.replicas[0])
    store.put_draft(orphan, lambda file: file.write(b"left"))  # As a writer does who is killed before committing.
    for key in unknown:
        cluster.bucket.put(key, b"left")
    store.tidy()
    assert cluster.objects() & {orphan, *unknown} == unknown
    cluster.bucket.delete(list(unknown))
