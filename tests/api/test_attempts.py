"""What is kept of refused attempts. Failed claims need no networks, and test_liveness.py has the photos."""

import pytest
from sqlalchemy import func, select

from app.storage.tables import attempts
from nearspan import Client
from tests.support.server import ok, problem, wait_until
from tests.support.sightings import at, keep, recording


@pytest.fixture
def gallery(api):
    return recording(api)


def claim(gallery, name, source="door", **times):
    assert not ok(gallery.verify(name, 40, source=source, **times))["match"]


def refused(gallery, **filters):
    return gallery.api.everything(f"{gallery.path}/attempts", **filters)


def test_a_failed_verify_records_whose_name_was_claimed(server, api, gallery):
    assert ok(gallery.verify("s1", 1, source="door"))["match"] and not ok(gallery.verify("s1", 40))["match"]
    assert refused(gallery) == []
    claim(gallery, "s1")
    with Client(server.url, server.key) as client:
        (one,) = client.attempts(gallery.name)
    assert (one.cause, one.subject, one.claimed, one.source) == ("no_match", None, "s1", "door")
    assert 'nearspan_refusals_total{cause="no_match"}' in api.get("/metrics").text
    assert "no_match" in server.command("attempts", gallery.name).stdout


def test_like_refusals_within_a_minute_are_one_and_the_list_filters_and_pages(gallery):
    for name, source, seconds in (("s1", "door", 0), ("s1", "door", 30), ("s1", "door", 200), ("s2", "desk", 10)):
        claim(gallery, name, source, first_seen=at(seconds))
    spans = [(one["claimed"], one["first_seen"], one["last_seen"]) for one in refused(gallery, limit=1)]
    assert spans == [("s2", at(10), at(10)), ("s1", at(200), at(200)), ("s1", at(0), at(30))]
    filters = {"subject": "s1"}, {"source": "desk"}, {"since": at(100)}, {"until": at(5)}, {"subject": "nobody"}
    assert [len(refused(gallery, **one)) for one in filters] == [2, 1, 1, 1, 0]
    problem(gallery.api.get(f"{gallery.path}/attempts", params={"cursor": "YWJj"}), 422, "invalid_request")


def test_attempts_follow_a_merge_and_go_with_their_subject_their_time_and_their_gallery(server, api, gallery, store_of):
    store = store_of(server)

    def rows():
        with store.database.read() as connection:
            return connection.scalar(select(func.count()).where(attempts.c.source == gallery.name))

    claim(gallery, "s0", gallery.name, first_seen=at(-5 * 86400))
    for name in ("s1", "s2", "s3"):
        claim(gallery, name, gallery.name)
    ok(api.patch(f"{gallery.path}/subjects/s1", json={"name": "s2", "merge": True}))
    assert [one["claimed"] for one in refused(gallery)] == ["s3", "s2", "s2", "s0"]
    assert api.delete(f"{gallery.path}/subjects/s2").is_success and rows() == 2
    ok(keep(gallery, 3))
    assert rows() == 1
    ok(keep(gallery, None))
    claim(gallery, "s3", gallery.name)
    assert (rows(), refused(gallery)) == (0, [])
    ok(keep(gallery))
    claim(gallery, "s3", gallery.name)
    assert rows() == 1 and api.delete(gallery.path).is_success
    wait_until(lambda: not rows(), what="the gallery's erasure")


def test_without_the_network_check_gives_null_and_require_says_how_to_get_it(server, api, gallery):
    (result,) = ok(gallery.classify(1, source="door", liveness="check"))["results"]
    assert (result["subject"], result["live"]) == ("s1", None)
    for answer in (gallery.classify(1, liveness="require"), gallery.verify("s1", 1, liveness="require")):
        assert "networks fetch liveness" in problem(answer, 409, "no_networks")
    problem(api.post("/v1/detect?liveness=require", content=b"any"), 409, "no_networks")
    problem(gallery.classify(1, liveness="on"), 422, "invalid_request")
    assert "printed photos will pass" in server.log.read_text()
