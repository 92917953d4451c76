"""The commands for sightings, and `notify` against a receiver on loopback."""

import json
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from email.utils import formatdate

import pytest
from standardwebhooks import Webhook

from nearspan.client.webhooks import Sender, new_secret
from nearspan.schemas.sightings import Sighting
from tests.support.server import ok, wait_until
from tests.support.sightings import at, listed, recording, see

pytestmark = pytest.mark.slow


@contextmanager
def notifying(server, gallery, receiver, state):
    line = [sys.executable, "-m", "app.cli", "notify", gallery.name, "--webhook", receiver.url, "--state", state]
    with subprocess.Popen(line, env=server.env, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert any("Following" in line for line in process.stderr)
            yield process
        finally:
            process.terminate()


def test_each_sighting_is_posted_signed_through_failures_and_restarts(new_server, receiver, tmp_path):
    server, state = new_server().start(), tmp_path / "state.json"
    gallery, receiver.statuses = recording(server.api), [500, 302]
    see(gallery, 3)
    with notifying(server, gallery, receiver, state) as process:
        see(gallery, 0)
        assert "Posted" in process.stdout.readline()
        process.terminate()
        assert process.wait() == 0 and "hush" not in process.stderr.read()
    see(gallery, 1)
    with notifying(server, gallery, receiver, state) as process:
        assert "Posted" in process.stdout.readline()
        server.kill()
        server.start()
        see(gallery, 2)
        wait_until(lambda: len(receiver.posts) == 5)
        ok(server.api.delete(gallery.path), 204)
        assert process.wait(60) == 2
    checker = Webhook(json.loads(state.read_text())["secret"])
    sent = [checker.verify(body, headers)["data"] for body, headers in receiver.posts]
    assert [one["subject"] for one in sent] == ["s0", "s0", "s0", "s1", "s2"]
    assert [headers["webhook-id"] for _, headers in receiver.posts] == [one["id"] for one in sent]
    assert state.stat().st_mode & 0o777 == 0o600 and not any("Authorization" in h for _, h in receiver.posts)


def test_a_position_from_a_clock_that_ran_ahead_before_a_restore_holds_nothing_back(server, receiver, tmp_path):
    gallery, state = recording(server.api), tmp_path / "state.json"
    see(gallery, 0)
    prefix, _, microseconds = listed(gallery)[0]["id"].partition("-")
    state.write_text(json.dumps({"after": f"{prefix}-{int(microseconds) + 40 * 86400 * 10**6}"}))
    see(gallery, 1)
    with notifying(server, gallery, receiver, state):
        see(gallery, 2)
        wait_until(lambda: b'"s2"' in b"".join(body for body, _ in receiver.posts), what="the new sighting")
    assert [json.loads(body)["data"]["subject"] for body, _ in receiver.posts] == ["s0", "s1", "s2"]


@pytest.mark.parametrize(
    ("asked", "pause"),
    [("90", 90), (600, 600), (-600, 0.5), ("soon", 0.5), ("9" * 400, 3600)],
    ids=lambda v: str(v)[:4],
)
def test_a_webhook_is_left_alone_for_as_long_as_it_asks(receiver, monkeypatch, asked, pause):
    receiver.statuses, slept = [503], []
    receiver.retry_after = asked if isinstance(asked, str) else formatdate(time.time() + asked, usegmt=True)
    monkeypatch.setattr(time, "sleep", slept.append)
    with closing(Sender(receiver.url, new_secret(), print)) as sender:
        sender.deliver("staff", Sighting("1", "Ada", None, "door", at(0), at(0), 9.0))
    assert slept == [pytest.approx(pause, rel=0.11)] and len(receiver.posts) == 2


def test_a_short_secret_is_refused(run):
    assert "24 bytes" in run("notify staff --webhook http://127.0.0.1/ --state s.json --secret whsec_QQ==", 2).stderr


def test_sightings_are_turned_on_listed_and_summed_up(server):
    gallery = server.api.gallery("vector", 3, train={})
    assert "gallery keep" in server.command("sightings", gallery.name).stderr
    assert "for 30 days" in server.command("gallery", "keep", gallery.name, "--days", "30").stdout
    see(gallery, 1, first_seen=at(0))
    assert (
        "door    -          s1"
        in server.command("sightings", gallery.name, "--since", at(0)[:10], "--timezone", "UTC").stdout
    )
    saved = server.command("attendance", gallery.name, "--timezone", "Asia/Tokyo", "--csv", "-").stdout
    assert f"s1,{at(0)[:10]}T21:00:00+09:00" in saved
    assert "--yes" in server.command("gallery", "keep", gallery.name, "--days", "0", stdin=subprocess.DEVNULL).stderr
