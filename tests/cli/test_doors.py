"""`notify` for a door: passages to a webhook, and to a real Mosquitto, both on loopback."""

import json
import re
import signal
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from standardwebhooks import Webhook

from app.cli.relay import Filter
from nearspan.client import mqtt
from nearspan.client.passages import ReceivedPassage
from nearspan.client.publisher import Publisher
from nearspan.client.webhooks import Sender, new_secret
from tests.support.broker import MOSQUITTO, Broker
from tests.support.server import ok, wait_until
from tests.support.sightings import at, recording, see

SECRET = new_secret()
PASSAGE = ReceivedPassage("1", "Ada", None, "door", None, at(0), 9.0, None, 0)


@pytest.fixture
def broker(request, tmp_path):
    if not MOSQUITTO:
        pytest.skip("it needs mosquitto on the PATH")
    running = Broker(tmp_path, **getattr(request, "param", {})).start()
    yield running
    running.stop()


@contextmanager
def notifying(server, gallery, *options):
    line = [sys.executable, "-m", "app.cli", "notify", gallery.name, *options]
    env = {**server.env, "NEARSPAN_WEBHOOK_SECRET": SECRET}
    with subprocess.Popen(line, env=env, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert any("Following" in line for line in process.stderr)
            yield process
        finally:
            process.terminate()


@pytest.mark.slow
def test_each_passage_of_a_member_at_the_door_is_posted_and_none_from_before(server, receiver):
    gallery = recording(server.api)
    see(gallery, 3)
    with notifying(server, gallery, "--passages", "--webhook", receiver.url, "--source", "door", "--named") as process:
        for subject, source in ((0, "door"), (77, "door"), (1, "hall"), (0, "door"), (0, "door"), (2, "door")):
            see(gallery, subject, source)
        wait_until(lambda: len(receiver.posts) >= 4, 30)
        receiver.statuses.append(410)
        see(gallery, 1)
        assert process.wait(30) == 2 and "410" in process.stderr.read()
    sent = [Webhook(SECRET).verify(body, headers) for body, headers in receiver.posts]
    assert sorted(one["data"]["subject"] for one in sent) == ["s0", "s0", "s0", "s1", "s2"]
    assert {one["type"] for one in sent} == {"passage.created"} and "fresh_until" not in sent[0]["data"]


@pytest.mark.parametrize(
    ("statuses", "seconds", "taken", "posts"),
    [([503], 9, True, 2), ([404], 9, False, 1), ([500] * 9, 0.45, False, 1), ([], -1, False, 0)],
)
def test_a_passage_is_tried_again_only_while_that_is_of_use(receiver, statuses, seconds, taken, posts):
    receiver.statuses = list(statuses)
    with closing(Sender(receiver.url, SECRET, print)) as sender:
        assert sender.deliver_by(time.time() + seconds, "staff", PASSAGE) is taken
    assert len(receiver.posts) == posts


@pytest.mark.slow
def test_home_assistant_learns_of_each_source_and_of_no_person_but_by_an_event(server, broker):
    gallery, source = server.api.gallery("vector", 3, train={}), "Tür #1/in"
    ok(server.api.post(f"{gallery.path}/sources", json={"name": source}), 204)
    with broker.subscribed() as heard, notifying(server, gallery, "--passages", "--mqtt", broker.url) as process:
        [sensor] = wait_until(lambda: heard.configs("binary_sensor"), 30).values()
        [(config_topic, entity)] = heard.configs("event").items()
        assert re.fullmatch(r"homeassistant/event/[A-Za-z0-9_-]+/config", config_topic)
        assert entity["device"] == sensor["device"] and entity["unique_id"] != sensor["unique_id"]
        assert heard.last(sensor["state_topic"]) == sensor["payload_on"]
        wait_until(lambda: heard.last(entity["availability_topic"]) == "online", 30)
        for count, subject in enumerate((1, 77), 1):
            ok(gallery.classify(subject, source=source, direction="in"))
            wait_until(lambda count=count: len(heard.events()) == count, 30)
        assert {topic for topic, _ in heard.events()} == {entity["state_topic"]}
        assert entity["state_topic"] == f"nearspan/{gallery.name}/Tür %231%2Fin"
        assert [(one["subject"], one["event_type"]) for _, one in heard.events()] == [
            ("s1", "named"),
            (None, "unknown"),
        ]
        assert entity["event_types"] == ["named", "unknown"]
        assert not any(one.qos for one in heard)  # So no broker queues one for a subscriber who is away.
        with broker.subscribed() as late:
            wait_until(lambda: len(late) >= 4, 30)
        assert not late.events() and late.configs("event") and late.last(entity["availability_topic"]) == "online"
        ok(server.api.delete(f"{gallery.path}/sources", params={"name": source}), 204)
        wait_until(lambda: not heard.configs("event") and not heard.configs("binary_sensor"), 30)
        process.kill()
        wait_until(lambda: heard.last(entity["availability_topic"]) == "offline", 30)


@pytest.mark.slow
@pytest.mark.parametrize("outage", ["frozen", "restarted"])
def test_a_passage_that_a_broker_missed_never_comes_later(broker, outage):
    with closing(mqtt.Connection(mqtt.Broker.at(broker.url), "test", print, print)) as connection:
        publisher = Publisher(connection, None)
        connection.set_state(connection.status_topic, "online")
        assert connection.is_answering(30)
        with broker.subscribed() as before:
            broker.process.send_signal(signal.SIGSTOP) if outage == "frozen" else broker.stop()
            assert not publisher.deliver_by(time.time() + 0.5, "stale", PASSAGE)
            broker.process.send_signal(signal.SIGCONT) if outage == "frozen" else broker.start()
            with broker.subscribed() as heard:
                assert publisher.deliver_by(time.time() + 30, "fresh", PASSAGE)
                wait_until(heard.events, 30)
    assert {topic for topic, _ in heard.events() + before.events()} == {"nearspan/fresh/door"}
    assert "online" in [one.payload.decode() for one in heard if one.topic == connection.status_topic]


@pytest.mark.slow
def test_sightings_go_to_a_broker_too_and_announce_nothing(server, broker, tmp_path):
    gallery, options = recording(server.api), ("--mqtt", broker.url, "--state", tmp_path / "state", "--named")
    with broker.subscribed() as heard, notifying(server, gallery, *options) as process:
        see(gallery, 77)
        see(gallery, 1)
        [(topic, event)] = wait_until(heard.events, 30)
        process.terminate()
        assert process.wait(30) == 0
        wait_until(lambda: heard[-1].payload == b"offline", 30)
    assert (topic, event["type"], event["subject"]) == (f"nearspan/{gallery.name}/door", "sighting", "s1")
    assert not heard.configs("event")


@pytest.mark.slow
@pytest.mark.parametrize("broker", [{"anonymous": False}], indirect=True)
def test_a_refused_login_ends_the_command_and_is_not_printed(server, broker):
    url = broker.url.replace("//", "//door:hush@")
    ended = server.command("notify", server.api.gallery("vector").name, "--passages", "--mqtt", url, timeout=60)
    assert ended.returncode == 2 and "password" in ended.stderr and "hush" not in ended.stderr


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("", "either"),
        ("--webhook http://127.0.0.1/ --mqtt mqtt://127.0.0.1", "either"),
        ("--passages --from-start --mqtt mqtt://127.0.0.1", "sightings only"),
        ("--live --mqtt mqtt://127.0.0.1", "Add --passages"),
        ("--passages --mqtt 127.0.0.1:1883", "mqtt://"),
        ("--passages --mqtt mqtt://a:hu/sh@127.0.0.1", "percent-encoded"),
    ],
)
def test_options_that_cannot_work_are_refused(run, options, said):
    assert said in run(f"notify staff {options}", 2).stderr


def test_live_lets_only_a_face_through_that_was_found_to_be():
    wanted = Filter.of([], named=False, live=True)
    assert [wanted.passes(replace(PASSAGE, live=live)) for live in (True, None)] == [True, False]


@given(st.lists(st.text("a/+#%2F3 "), min_size=2, max_size=2, unique=True))
def test_each_source_has_one_level_of_its_own(names):
    first, second = (mqtt.topic_of("staff", name) for name in names)
    assert first != second and first.count("/") == 2 and not {"+", "#"} & set(first)


def test_sources_are_listed_and_forgotten_and_a_key_is_given_one(run, api):
    gallery = api.gallery("vector")
    ok(api.post(f"{gallery.path}/sources", json={"name": "gate", "online": False}), 204)
    assert "gate    offline" in run(f"source list {gallery.name}").stdout
    run(f"source forget {gallery.name} gate")
    assert json.loads(run(f"source list {gallery.name} --json").stdout) == []
    made = json.loads(run("key create frigate --source drive --json").stdout)
    assert made["source"] == "drive" and "drive" in run("key list").stdout
    assert json.loads(run(f"key edit {made['id']} --name other --json").stdout)["source"] == "drive"
    assert json.loads(run(f"key edit {made['id']} --source '' --json").stdout)["source"] is None
