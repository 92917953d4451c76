"""Keys that are revoked or greedy while others use the server."""

import asyncio
import json
import threading
from contextlib import ExitStack, closing
from http.client import HTTPResponse

import pytest

from app.api.bodies import GRACE_SECONDS, SILENT_SECONDS, SLOWEST_BYTES, seconds_left
from app.api.capacity import Lane
from tests.support.pictures import picture
from tests.support.server import Api, begin, ok, problem, wait_until


def outcome(line):
    response = HTTPResponse(line)
    response.begin()
    return response.status, json.loads(response.read()).get("code")


def new_key(api, role):
    return ok(api.post("/v1/keys", json={"name": "test", "role": role}), 201)


@pytest.mark.parametrize("sent_first", [0, 1])
def test_a_key_that_is_revoked_while_its_body_comes_changes_nothing(server, api, sent_first):
    gallery = api.gallery("knuckle")
    bodies = {
        f"{gallery.path}/enroll?subject=late": picture("knuckle", 0, 0),
        "/v1/keys": b'{"name": "made late", "role": "admin"}',
    }
    for path, body in bodies.items():
        made = new_key(api, "admin")
        with begin(server, made["key"], path, len(body)) as line:
            line.sendall(body[:sent_first])
            ok(api.delete(f"/v1/keys/{made['id']}"), 204)
            line.sendall(body[sent_first:])
            assert outcome(line) == (401, "unauthorized")
    assert gallery.subjects() == {} and "made late" not in [key["name"] for key in api.everything("/v1/keys")]


def test_a_body_does_not_reach_a_later_gallery_of_the_same_name(server, api):
    gallery, body = api.gallery("knuckle"), picture("knuckle", 0, 0)
    with begin(server, server.key, f"{gallery.path}/enroll?subject=late", len(body)) as line:
        ok(api.delete(gallery.path), 204)
        api.gallery("knuckle", name=gallery.name)
        line.sendall(body)
        assert outcome(line) == (404, "gallery_not_found")


def test_a_key_that_fills_the_server_with_slow_uploads_shuts_out_only_itself(server, api):
    gallery = api.gallery("knuckle", 2, train={})
    greedy, kiosk = new_key(api, "recognize"), new_key(api, "recognize")
    with ExitStack() as stack:
        for _ in range(128):
            stack.enter_context(begin(server, greedy["key"], f"{gallery.path}/classify", 100))
        with Api(server.url, greedy["key"]) as one, Api(server.url, kiosk["key"]) as other:
            problem(gallery.via(one).classify(0), 503, "busy")
            ok(gallery.via(other).classify(0))
        ok(api.delete(f"/v1/keys/{greedy['id']}"), 204)


def test_a_trickle_runs_out_of_time_and_a_slow_line_does_not():
    assert seconds_left(GRACE_SECONDS + 1, received=100) < 0
    assert seconds_left(3600, received=3600 * SLOWEST_BYTES) > 0 and seconds_left(1, 2**30) == SILENT_SECONDS


@pytest.mark.slow
def test_a_body_that_does_not_come_is_given_up(server, api):
    with begin(server, server.key, f"{api.gallery('knuckle').path}/classify", 100) as line:
        line.sendall(b"x")
        assert outcome(line) == (408, "too_slow")


def test_a_key_that_keeps_its_threads_busy_leaves_one_for_another():
    async def scenario(lane):
        release, started = threading.Event(), []

        def hold():
            started.append(True)
            release.wait()

        held = asyncio.gather(*(lane.run("greedy", hold) for _ in range(10)))
        try:
            await asyncio.to_thread(wait_until, lambda: len(started) == 2)
            assert await asyncio.wait_for(lane.run("kiosk", sum, (1, 2)), 30) == 3
            assert len(started) == 2
        finally:
            release.set()
        assert len(await held) == 10
        with pytest.raises(ZeroDivisionError):
            await lane.run("kiosk", divmod, 1, 0)
        with pytest.raises(RuntimeError):
            await lane.run("kiosk", next, iter(()))
        release.clear()
        with pytest.raises(TimeoutError):  # Its thread works on, and the next request must get another.
            await asyncio.wait_for(lane.run("kiosk", hold), 0.05)
        assert await asyncio.wait_for(lane.run("kiosk", sum, (1, 2)), 30) == 3
        release.set()

    with closing(Lane("test", share=2)) as lane:
        asyncio.run(scenario(lane))
