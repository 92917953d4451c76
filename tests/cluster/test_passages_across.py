"""Passages and sources across replicas."""

from sqlalchemy import text

from tests.support.server import ok, wait_until
from tests.support.sightings import passages


def test_an_event_and_a_source_reach_the_other_replica_and_a_lost_listener_ends_its_stream(cluster, store_of):
    first = cluster.replicas[0].api.gallery("vector", 3, train={})
    second = first.via(cluster.replicas[1].api)
    with passages(second) as events:
        ok(first.classify(1, (8, 9), source="Tür", direction="out"))
        assert [(one["subject"], one["source"]) for one in (next(events), next(events))] == [("s1", "Tür")] * 2
        with store_of(cluster.replicas[0]).database.write() as connection:
            listeners = "datname = current_database() AND query LIKE '%LISTEN nearspan_' || 'passages'"
            connection.execute(text(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {listeners}"))
        assert list(events) == []
    with passages(second) as events:
        ok(first.classify(2, source="Tür"))
        assert next(events)["subject"] == "s2"
    ok(first.api.post(f"{first.path}/sources", json={"name": "gate", "online": False}), 204)
    wait_until(lambda: len(second.api.everything(f"{second.path}/sources")) == 2, 30)
    assert [one["online"] for one in second.api.everything(f"{second.path}/sources")] == [True, False]
