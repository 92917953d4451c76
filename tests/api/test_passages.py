"""The stream of passages: what is an event, and what never is."""

import os
import signal
import time
from contextlib import ExitStack
from datetime import datetime
from itertools import islice

import pytest

from nearspan import Client
from tests.api.test_keys import key_for
from tests.support.pictures import picture
from tests.support.server import Api, ok, problem, wait_until
from tests.support.sightings import at, listed, passages, recording


def test_each_answer_with_a_source_is_an_event_though_no_sightings_are_kept(api):
    gallery = api.gallery("vector", 4, train={})
    ok(api.patch(f"{gallery.path}/subjects/s1", json={"display_name": "Zoë Adler"}))
    with passages(gallery) as events:
        for direction in ("in", "out", "in"):
            answer = ok(gallery.classify(1, source="door", direction=direction))["results"][0]
        ok(gallery.classify(77, source="gate"))
        ok(gallery.verify("s2", 2, source="kiosk"))
        ok(gallery.verify("s2", 3, source="kiosk"))
        found = list(islice(events, 6))
    assert [(one["subject"], one["display_name"], one["source"], one["direction"]) for one in found] == [
        *(("s1", "Zoë Adler", "door", direction) for direction in ("in", "out", "in")),
        (None, None, "gate", None),
        ("s2", None, "kiosk", None),
        (None, None, "kiosk", None),
    ]
    assert found[2]["score"] == answer["candidates"][0]["score"] and len({one["id"] for one in found}) == 6
    assert 0 <= time.time() - datetime.fromisoformat(found[0]["time"]).timestamp() < 60


def test_nothing_is_replayed_and_only_somebody_who_is_there_now_is_an_event(api):
    gallery, other = recording(api), recording(api)
    with passages(gallery) as events:
        ok(gallery.classify(0, source="before"))
        last = next(events)["id"]
    with Api(api.base_url) as resuming:
        resuming.headers["Last-Event-ID"] = last
        ok(gallery.classify(0, source="between"))
        listed(gallery)
        with passages(gallery.via(resuming)) as events:
            ok(gallery.classify(0))
            ok(other.classify(0, source="another gallery"))
            ok(gallery.classify(0, source="yesterday", first_seen=at(0)))
            ok(gallery.classify(0, source="late", first_seen=time.time() - 10.5))
            ok(gallery.classify(0, source="ahead", first_seen=time.time() + 200))
            ok(gallery.classify(0, source="continued", continued=True))
            ok(gallery.classify(0, source="lingering", first_seen=time.time() - 40, last_seen=time.time()))
            assert next(events)["source"] == "lingering"
    assert "continued" in {one["source"] for one in listed(gallery)}
    problem(gallery.classify(0, continued=True), 422, "invalid_request")


def test_a_batch_that_overfills_a_pipe_loses_no_event(api):
    gallery, source = api.gallery("vector", 4, train={}), "\N{DOOR}" * 200
    with passages(gallery) as events:
        vectors = [picture("vector", n % 4, 9) for n in range(300)]
        ok(api.post(f"{gallery.path}/classify", params={"source": source}, json={"vectors": vectors}))
        assert [one["subject"] for one in islice(events, 300)] == [f"s{n % 4}" for n in range(300)]


def test_the_stream_ends_before_a_revoked_key_learns_anything(server, api):
    gallery = api.gallery("vector", 3, train={})
    made, holder = key_for(server, "enroll", [gallery.name])
    with passages(gallery.via(holder)) as events:
        ok(api.delete(f"/v1/keys/{made['id']}"), 204)
        ok(gallery.classify(0, source="door"))
        assert list(events) == []


def test_the_client_leaves_out_what_has_grown_old_while_its_caller_was_busy(server, api):
    gallery, sent = api.gallery("vector", 3, train={}), iter([("first", "stale"), ("fresh",)])

    def pass_by():
        for source in next(sent):
            ok(gallery.classify(0, source=source))

    with Client(server.url, server.key) as client, pytest.MonkeyPatch.context() as patch:
        real = time.time
        patch.setattr(time, "time", lambda: real() + 3600)  # The two machines' clocks need not agree.
        following = client.follow_passages(gallery.name, on_connect=pass_by)
        first = next(following)
        assert first.source == "first" and 0 < first.fresh_until - time.time() <= 10.1
        patch.setattr(time, "time", lambda: real() + 3611)
        assert next(following).source == "fresh"
        following.close()


@pytest.mark.slow
@pytest.mark.embedded
def test_events_cross_workers_and_none_outlives_an_erasure_or_ten_seconds(new_server):
    server = new_server("--workers", "2").start()
    gallery = server.api.gallery("vector", 4, train={})

    def answered_by(api):
        port = api.get("/healthz").extensions["network_stream"].get_extra_info("client_addr")[1]
        return next(
            one for one in server.family() if any(c.raddr and c.raddr.port == port for c in one.net_connections())
        )

    with ExitStack() as stack:
        workers = {}

        def has_both():
            api = stack.enter_context(Api(server.url))
            workers[answered_by(api).pid] = api
            return len(workers) == 2

        wait_until(has_both, what="a connection to each worker")
        (held, reader), (_, other) = workers.items()
        events = stack.enter_context(passages(gallery.via(reader)))
        os.kill(held, signal.SIGSTOP)  # What the other worker announces now waits in this one's pipe.
        try:
            asker = gallery.via(other)
            ok(asker.classify(0, source="erased"))
            ok(asker.classify(1, source="aging", first_seen=time.time() - 9.5))
            ok(asker.classify(2, source="fresh"))
            ok(asker.api.delete(f"{gallery.path}/subjects/s0"), 204)
            time.sleep(0.6)
        finally:
            os.kill(held, signal.SIGCONT)
        assert next(events)["source"] == "fresh"
    wait_until(lambda: not any((server.folder / "listeners").iterdir()), what="the pipe to be removed")


@pytest.mark.embedded
def test_a_pipe_that_a_killed_worker_left_is_removed(server, api):
    gallery = api.gallery("vector", 3, train={})
    with passages(gallery) as events:
        os.mkfifo(left := server.folder / "listeners" / "left")
        ok(gallery.classify(0, source="door"))
        assert next(events)["subject"] == "s0"
    wait_until(lambda: not left.exists())
