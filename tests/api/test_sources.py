"""Which cameras and kiosks are online."""

import time

import pytest
from sqlalchemy import func, insert, select, update

from app.services.sources import MOST_SOURCES
from app.storage import galleries, tables
from nearspan import Client
from tests.api.test_keys import key_for
from tests.support.server import ok, problem, wait_until
from tests.support.sightings import at


def states(gallery):
    return {one["name"]: one["online"] for one in gallery.api.everything(f"{gallery.path}/sources", limit=2)}


def beat(gallery, name, **more):
    return gallery.api.post(f"{gallery.path}/sources", json={"name": name, **more})


def test_a_source_is_online_from_a_heartbeat_until_it_says_otherwise_or_falls_silent(server, api, store_of):
    gallery = api.gallery("vector")
    kiosk = gallery.via(key_for(server, "recognize", [gallery.name])[1])
    for name in ("hall", "gate", " Tu\N{COMBINING DIAERESIS}r "):
        ok(beat(kiosk, name), 204)
    ok(beat(kiosk, "gate", online=False), 204)
    assert states(gallery) == {"Tür": True, "gate": False, "hall": True}
    with store_of(server).database.write() as connection:
        for name, age in (("hall", 31), ("Tür", -3600)):  # The second was heard before the clock was set back.
            connection.execute(update(tables.sources).filter_by(name=name).values(last_heard=time.time() - age))
    assert states(gallery) == {"Tür": False, "gate": False, "hall": False}
    for name in ("Tür", "gate", "hall"):
        ok(beat(kiosk, name), 204)
    assert states(gallery) == {"Tür": True, "gate": True, "hall": True}


def test_a_question_shows_that_a_source_works_but_old_footage_does_not(api):
    gallery = api.gallery("vector", 3, train={})
    ok(gallery.classify(0, source="archive", first_seen=at(0)))
    ok(gallery.classify(0, source="script"))
    ok(gallery.classify(0, source="camera"))
    ok(beat(gallery, "camera", online=False), 204)
    found = api.everything(f"{gallery.path}/sources")
    assert [(one["name"], one["online"], one["heartbeats"]) for one in found] == [
        ("camera", False, True),
        ("script", True, False),
    ]


def test_the_metrics_show_each_source_until_it_is_forgotten_or_its_gallery_erased(server, api, store_of):
    gallery, odd = api.gallery("vector"), 'a/"b"\\'
    with Client(server.url, server.key) as client:
        client.heartbeat(gallery.name, odd)
        client.heartbeat(gallery.name, "gate", online=False)
        line = f'nearspan_source_online{{gallery="{gallery.name}",heartbeats="true",source='
        assert line + r'"a/\"b\"\\"} 1.0' in api.get("/metrics").text
        assert line + '"gate"} 0.0' in api.get("/metrics").text
        client.forget_source(gallery.name, odd)
        assert [one.name for one in client.sources(gallery.name)] == ["gate"]
    problem(api.delete(f"{gallery.path}/sources", params={"name": odd}), 404, "not_found")
    database = store_of(server).database
    with database.read() as connection:
        own = select(func.count()).where(tables.sources.c.gallery_id == galleries.by_name(connection, gallery.name).id)
    ok(api.delete(gallery.path), 204)
    assert gallery.name not in api.get("/metrics").text

    def is_erased():
        with database.read() as connection:
            return connection.scalar(own) == 0

    wait_until(is_erased)


@pytest.mark.parametrize("name", ["", "a\nb", "x" * 201])
def test_a_bad_name_is_refused_in_a_heartbeat_and_on_a_key(api, name):
    problem(beat(api.gallery("vector"), name), 422, "invalid_request")
    problem(api.post("/v1/keys", json={"name": "k", "role": "recognize", "source": name}), 422, "invalid_request")


def test_a_gallery_lists_only_so_many_sources_and_still_answers(server, api, store_of):
    gallery = api.gallery("vector", 3, train={})
    with store_of(server).database.write() as connection:
        row = {"gallery_id": galleries.by_name(connection, gallery.name).id, "working": True, "heartbeats": True}
        rows = [{**row, "name": f"{n}", "last_heard": 0} for n in range(MOST_SOURCES)]
        connection.execute(insert(tables.sources), rows)
    problem(beat(gallery, "one more"), 413, "too_large")
    ok(beat(gallery, "7"), 204)
    ok(gallery.classify(0, source="one more"))
    assert len(api.everything(f"{gallery.path}/sources")) == MOST_SOURCES
    ok(api.delete(gallery.path), 204)
