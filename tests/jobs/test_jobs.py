import threading

from nearspan import datasets
from tests.support.pictures import encoded, zipped
from tests.support.server import ok, problem, wait_until


def slow_import(gallery):
    photo = encoded(datasets.photo(0, 0))
    job = ok(gallery.load(zipped({f"s{s}/1.png": photo for s in range(1500)}), wait=False), 202)
    wait_until(lambda: gallery.read()["samples"])
    return job


def test_a_job_is_followed_at_its_location(api):
    started = api.gallery("vector", 3).train(wait=False)
    job = api.wait_for(ok(started, 202))
    assert ok(api.get(started.headers["Location"])) == job
    assert (job["type"], job["status"], job["progress"], job["error"]) == ("train", "succeeded", 1, None)
    assert ok(api.post(f"/v1/jobs/{job['id']}/cancel")) == job


def test_a_gallerys_jobs_run_in_order_while_another_gallerys_go_by(api):
    gallery = api.gallery("face")
    importing, answers = slow_import(gallery), []
    waiter = threading.Thread(target=lambda: answers.append(gallery.train()))
    waiter.start()
    ok(api.gallery("vector", 3).train())
    wait_until(lambda: len(gallery.jobs()) == 2)
    training, running = gallery.jobs()
    assert (training["status"], running["status"]) == ("queued", "running") and 0 < running["progress"] < 1
    ok(api.post(f"/v1/jobs/{training['id']}/cancel"))
    waiter.join()
    problem(answers[0], 409, "cancelled")
    ok(api.post(f"/v1/jobs/{importing['id']}/cancel"))
    assert gallery.models() == []


def test_deleting_a_gallery_cancels_its_jobs(api):
    gallery = api.gallery("face")
    job = slow_import(gallery)
    ok(api.delete(gallery.path), 204)
    assert {"status": "cancelled", "gallery": None}.items() <= ok(api.get(f"/v1/jobs/{job['id']}")).items()


def test_a_burst_of_deletions_costs_one_retraining_with_no_gap_in_service(api):
    gallery = api.gallery("vector", 16, train={"method": "mnsmc"})
    ok(gallery.train({"method": "mnsmc"}))
    for subject in range(4):
        ok(api.delete(f"{gallery.path}/subjects/s{subject}"), 204)
    assert gallery.read()["erasure_pending"]
    problem(api.post(f"/v1/jobs/{gallery.jobs()[0]['id']}/cancel"), 409, "not_cancellable")
    problem(api.post(f"{gallery.path}/models/1/activate"), 404, "model_not_found")
    while gallery.read()["erasure_pending"]:
        assert gallery.best(9) == "s9" and gallery.best(0) != "s0"
    [model] = gallery.models()
    assert (model["version"], model["active"], model["subjects"], model["recipe"]["method"]) == (3, True, 12, "mnsmc")


def test_a_model_that_never_saw_the_deleted_sample_is_kept(api):
    gallery = api.gallery("vector", 12, train={})
    sample = ok(gallery.enroll("s0", 0, [7]), 201)["samples"][0]["id"]
    ok(api.delete(f"{gallery.path}/samples/{sample}"), 204)
    gallery.settle()
    assert [model["version"] for model in gallery.models()] == [1]
    assert not gallery.read()["erasure_pending"]


def test_the_successor_is_auto_where_the_recipe_no_longer_fits_and_none_when_nobody_is_left(api):
    gallery = api.gallery("vector", 2, takes=1)
    ok(gallery.enroll("many", 5), 201)
    ok(gallery.train({"method": "mnsmc"}))
    ok(api.delete(f"{gallery.path}/subjects/many"), 204)
    gallery.settle()
    assert [model["recipe"]["method"] for model in gallery.models()] == ["auto"]
    for subject in ("s0", "s1"):
        ok(api.delete(f"{gallery.path}/subjects/{subject}"), 204)
    assert gallery.read()["erasure_pending"]
    gallery.settle()
    assert {"model": None, "samples": 0, "erasure_pending": False}.items() <= gallery.read().items()
    assert gallery.models() == []
    ok(api.post(f"{gallery.path}/enroll", json={"subject": "new", "vectors": [[1, 2]]}), 201)


def test_an_import_that_was_sent_earlier_does_not_bring_back_a_deleted_subject(api):
    gallery = api.gallery("face")
    ahead = slow_import(gallery)
    photos = {f"{name}/1.png": encoded(datasets.photo(1, 1)) for name in ("s0", "other")}
    behind = ok(gallery.load(zipped(photos), wait=False), 202)
    ok(api.delete(f"{gallery.path}/subjects/s0"), 204)
    ok(api.post(f"/v1/jobs/{ahead['id']}/cancel"))
    result = (job := api.wait_for(behind))["result"]
    assert (result["enrolled"], result["skipped"]) == (1, 1), str(job)
    assert "other" in gallery.subjects() and "s0" not in gallery.subjects()
