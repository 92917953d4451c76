"""Replicas and workers that were given different face networks."""

from tests.support.networks import tiny_networks
from tests.support.server import ok, problem, wait_until


def test_a_replica_whose_networks_differ_from_the_workers_says_so(empty, tmp_path):
    same, other = ({"NEARSPAN_NETWORKS_DIR": str(tiny_networks(tmp_path / str(seed), seed))} for seed in (0, 1))
    replica, _ = empty.start(replicas=1, workers=1, env=same)
    (odd,) = empty.start(replicas=1, env=other)
    gallery = replica.api.gallery("face_crop", subjects=3, takes=2)
    assert gallery.best(1) == "s1"
    assert "NEARSPAN_NETWORKS_DIR" in problem(gallery.via(odd.api).classify(1), 409, "no_networks")
    ok(gallery.via(odd.api).enroll("s3", 3, [0]), 201)
    gallery.settle()
    assert (gallery.best(3), gallery.read()["model"]) == ("s3", 1)


def test_a_worker_with_no_networks_fails_the_rebuild_that_a_replica_with_them_asks_for(empty, tmp_path):
    empty.start(workers=1)
    (replica,) = empty.start(replicas=1, env={"NEARSPAN_NETWORKS_DIR": str(tiny_networks(tmp_path / "tiny"))})
    gallery = replica.api.gallery("face_crop", subjects=3, takes=2, train={})
    ok(gallery.enroll("s3", 3, [0]), 201)
    gallery.settle()
    assert gallery.jobs()[0]["error"]["code"] == "no_networks"
    assert gallery.best(3) == "s3"


def test_until_a_worker_has_retrained_for_other_networks_probes_and_readyz_get_503(empty, tmp_path):
    old, new = ({"NEARSPAN_NETWORKS_DIR": str(tiny_networks(tmp_path / str(seed), seed))} for seed in (0, 1))
    first, worker = empty.start(replicas=1, workers=1, env=old)
    (second,) = empty.start(replicas=1, env=new)
    gallery = first.api.gallery("face_crop", subjects=3, takes=2, train={}).via(second.api)
    worker.stop()
    problem(gallery.classify(1), 503, "busy")
    problem(second.api.get("/readyz"), 503, "busy")
    empty.start(workers=1, env=new)
    wait_until(second.ready)
    assert gallery.best(1) == "s1"


def test_a_worker_with_no_networks_does_not_replace_a_model_that_has_them(empty, tmp_path):
    networks = {"NEARSPAN_NETWORKS_DIR": str(tiny_networks(tmp_path / "tiny"))}
    replica, worker = empty.start(replicas=1, workers=1, env=networks)
    gallery = replica.api.gallery("face_crop", subjects=3, takes=2, train={})
    worker.stop()
    empty.start(workers=1)
    problem(gallery.train(), 409, "no_networks")
    for subject in (3, 4):
        ok(gallery.enroll(f"s{subject}", subject), 201)
    gallery.settle()
    assert ([model["version"] for model in gallery.models()], gallery.best(4)) == ([1], "s4")
