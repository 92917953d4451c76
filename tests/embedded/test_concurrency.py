import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests.support.folders import strays
from tests.support.server import Api, Server, begin, ok, problem, wait_until

pytestmark = pytest.mark.slow

CLIENTS, ROUNDS = 16, 8
FRESH = {"Connection": "close"}  # Each request may reach either worker.


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("workers"), "--workers", "2") as running:
        running.api.headers.update(FRESH)
        yield running


def test_every_answer_reflects_each_change_acknowledged_before_it(server):
    gallery = server.api.gallery("vector", 12, train={"method": "mnsmc"})

    def candidates(subject):
        return [one["subject"] for one in ok(gallery.classify(subject, [0], top_k=1000))["results"][0]["candidates"]]

    def client(number):
        for turn in range(ROUNDS):
            subject = 100 + number * ROUNDS + turn
            ok(gallery.enroll(f"s{subject}", subject), 201)
            assert candidates(subject)[0] == f"s{subject}"
            if turn == number % ROUNDS:
                version = ok(gallery.train({"method": "mnsmc"}))["result"]["version"]
                assert ok(gallery.classify(0))["model"] >= version
            if turn % 2:
                ok(server.api.delete(f"{gallery.path}/subjects/s{subject}"), 204)
                assert f"s{subject}" not in candidates(subject)

    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(client, range(CLIENTS)))
    gallery.settle()
    assert {"subjects": 12 + CLIENTS * ROUNDS // 2, "erasure_pending": False}.items() <= gallery.read().items()
    assert {job["status"] for job in gallery.jobs()} == {"succeeded"}
    assert '"level":"error"' not in server.log.read_text()
    wait_until(lambda: not strays(server.folder), 10)


def test_a_revoked_key_fails_on_every_worker(server):
    made = ok(server.api.post("/v1/keys", json={"name": "door", "role": "enroll"}), 201)
    holder = Api(server.url, made["key"])
    assert {holder.get("/v1/galleries", headers=FRESH).status_code for _ in range(20)} == {200}
    ok(server.api.delete(f"/v1/keys/{made['id']}"), 204)
    assert {holder.get("/v1/galleries", headers=FRESH).status_code for _ in range(20)} == {401}


def test_metrics_add_up_across_workers(server):
    def total(prefix):
        return sum(map(float, re.findall(rf"^{prefix}.* (\S+)$", server.api.get("/metrics").text, re.MULTILINE)))

    gallery = server.api.gallery("vector", 12, train={})
    series = (
        r'nearspan_requests_total{.*route="/v1/galleries/{gallery}/classify"',
        'nearspan_stage_seconds_count{stage="match"',
        "nearspan_probes_total",
    )
    before = [total(prefix) for prefix in series]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda subject: ok(gallery.classify(subject)), range(40)))
    assert [total(prefix) - old for prefix, old in zip(series, before, strict=True)] == [40, 40, 40]
    assert total('nearspan_probes_total{outcome="unknown"') >= 20
    assert total("nearspan_index_bytes") > 0 and total('nearspan_jobs{status="succeeded",type="train"') >= 1


def test_overload_is_a_503_that_says_when_to_come_back(tmp_path):
    with Server(tmp_path, env={"NEARSPAN_QUEUE_SIZE": "3"}) as server:
        gallery = server.api.gallery("knuckle", 2, train={})
        with ExitStack() as stack:
            for _ in range(3):
                stack.enter_context(begin(server, server.key, f"{gallery.path}/classify", 100))
            problem(refused := gallery.classify(0), 503, "busy")
            assert refused.headers["Retry-After"] == "1" and server.ready()
        wait_until(lambda: gallery.classify(0).status_code == 200)


def test_indexes_beyond_the_memory_budget_are_dropped_and_come_back(tmp_path):
    with Server(tmp_path, env={"NEARSPAN_INDEX_MEMORY_MB": "2"}) as server:
        galleries = [server.api.gallery("face_crop", 8, train={"method": "nomr"}) for _ in range(4)]
        assert [gallery.best(2) for gallery in galleries * 2] == ["s2"] * 8
        held = float(re.search(r"^nearspan_index_bytes (\S+)", server.api.get("/metrics").text, re.MULTILINE)[1])
        assert 0 < held <= 3 * 2**20
