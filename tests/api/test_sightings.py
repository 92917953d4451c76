import csv
import io
import time
from itertools import islice

import pytest

from tests.support.server import Api, ok, problem, wait_until
from tests.support.sightings import at, keep, listed, recording, see, stream

STRANGER = 90


@pytest.fixture
def gallery(api):
    return recording(api)


def keyed(server, gallery, role):
    made = ok(server.api.post("/v1/keys", json={"name": "k", "role": role, "galleries": [gallery.name]}), 201)
    return gallery.via(Api(server.url, made["key"])), made["id"]


def spans(gallery, **filters):
    return [(one["subject"], one["source"], one["first_seen"], one["last_seen"]) for one in listed(gallery, **filters)]


def test_nothing_is_recorded_by_default_or_without_a_source(api):
    gallery = api.gallery("vector", 3, train={})
    assert {"keep_sightings_days": None, "keep_unknown_faces": False}.items() <= gallery.read().items()
    assert not see(gallery, 0)
    assert ok(keep(gallery))["keep_sightings_days"] == 30
    assert not ok(gallery.classify(0))["results"][0]["recorded"] and listed(gallery) == []


def test_answers_less_than_a_minute_apart_at_one_source_are_one_sighting(gallery):
    for seconds in (0, 59, 119, 0):
        assert see(gallery, 0, first_seen=at(seconds))
    see(gallery, 0, "gate", first_seen=at(10), last_seen=at(12.5))
    see(gallery, 1, first_seen=at(20))
    assert spans(gallery) == [
        ("s0", "door", at(119), at(119)),
        ("s1", "door", at(20), at(20)),
        ("s0", "gate", at(10), at(12.5)),
        ("s0", "door", at(0), at(59)),
    ]
    first = listed(gallery)[-1]["id"]
    see(gallery, 0, first_seen=at(90))
    assert spans(gallery, subject="s0", source="door") == [("s0", "door", at(0), at(119))]
    assert listed(gallery)[-1]["id"] == first


def test_strangers_and_failed_claims_are_sightings_of_nobody_and_a_retry_adds_none(gallery):
    for stranger in (STRANGER, STRANGER, STRANGER + 1):
        see(gallery, stranger, first_seen=at(0))
    assert ok(gallery.verify("s1", 1, source="desk"))["recorded"]
    assert not ok(gallery.verify("s2", 1, source="desk"))["match"]
    assert [one["subject"] for one in listed(gallery, source="door")] == [None, None]
    assert [one["subject"] for one in listed(gallery, source="desk")] == [None, "s1"]


def test_lists_are_filtered_and_paged(gallery):
    for minute in range(0, 12, 2):
        see(gallery, 0, first_seen=at(60 * minute), last_seen=at(60 * minute + 30))
        see(gallery, 1, "gate", first_seen=at(60 * minute))
    assert listed(gallery, limit=5) == listed(gallery) and len(listed(gallery)) == 12
    assert [span[2] for span in spans(gallery, subject="s0", since=at(130), until=at(360), limit=1)] == [
        at(240),
        at(120),
    ]
    assert len(listed(gallery, since=at(0)[:10], until=at(0)[:10])) == 12 and listed(gallery, subject="nobody") == []


@pytest.mark.parametrize(
    "asked",
    [
        {"source": ""},
        {"source": "a\nb"},
        {"first_seen": at(0)},
        {"source": "door", "first_seen": "2027-01-02T08:30:00"},
        {"source": "door", "first_seen": "1798878600000"},
        {"source": "door", "first_seen": at(5), "last_seen": at(0)},
    ],
)
def test_a_doubtful_source_or_time_is_refused_before_the_body_is_read(api, asked):
    problem(api.gallery("vector").classify(0, **asked), 422, "invalid_request")


def test_settings_and_filters_that_cannot_work_are_refused(api):
    gallery, faces = api.gallery("vector"), api.gallery("face")
    problem(keep(gallery, -1), 422, "invalid_request")
    assert "face" in problem(keep(gallery, keep_unknown_faces=True), 422, "invalid_request")
    assert "networks fetch" in problem(keep(faces, keep_unknown_faces=True), 409, "no_networks")
    for asked in ({"since": "yesterday"}, {"timezone": "../etc"}, {"until": "9999-12-31"}, {"cursor": "YQ"}):
        for path in ("sightings", "attendance"):
            problem(api.get(f"{gallery.path}/{path}", params=asked), 422, "invalid_request")
    problem(api.delete(f"{gallery.path}/visitors/1"), 404, "visitor_not_found")


def test_a_recognize_key_adds_sightings_and_cannot_read_them(server, gallery):
    kiosk, _ = keyed(server, gallery, "recognize")
    assert see(kiosk, 0, first_seen=at(0)) and len(listed(gallery)) == 1
    for path in ("sightings", "sightings/stream", "attendance", "attendance.csv", "visitors"):
        problem(kiosk.api.get(f"{gallery.path}/{path}"), 403, "forbidden")
    problem(keep(keyed(server, gallery, "enroll")[0], 90), 403, "forbidden")


def test_sightings_follow_a_rename_and_a_merge_and_go_with_an_erasure(gallery):
    for subject in range(4):
        see(gallery, subject, first_seen=at(100 * subject))
    ok(gallery.api.patch(f"{gallery.path}/subjects/s0", json={"name": "Zoë"}))
    ok(gallery.api.patch(f"{gallery.path}/subjects/s1", json={"name": "s2", "merge": True}))
    ok(gallery.api.delete(f"{gallery.path}/subjects/s3"), 204)
    assert [one["subject"] for one in listed(gallery)] == ["s2", "s2", "Zoë"]


def test_replacing_somebodys_only_sample_keeps_their_attendance(gallery):
    [sample] = ok(gallery.enroll("Ada", 50, [0]), 201)["samples"]
    see(gallery, 50)
    ok(gallery.api.delete(f"{gallery.path}/samples/{sample['id']}"), 204)
    ok(gallery.enroll("Ada", 50, [1]), 201)
    assert [row["subject"] for row in gallery.api.everything(f"{gallery.path}/attendance")] == ["Ada"]


def test_a_sighting_cannot_be_dated_ahead(gallery):
    for times in (
        {"first_seen": time.time() + 28 * 86400},
        {"first_seen": time.time(), "last_seen": time.time() + 900},
    ):
        assert "has not come yet" in problem(gallery.classify(0, source="door", **times), 422, "invalid_request")
    assert listed(gallery) == [] and see(gallery, 0, first_seen=time.time() + 60)


def test_what_is_no_longer_kept_does_not_come_back(gallery):
    assert not see(gallery, 0, first_seen=at(-31 * 86400))
    see(gallery, 0, first_seen=at(-10 * 86400))
    see(gallery, 1)
    assert ok(keep(gallery, 5))["erasure_pending"]
    ok(keep(gallery, 30))
    assert [one["subject"] for one in listed(gallery)] == ["s1"]
    ok(keep(gallery, 0.5 / 86400))
    see(gallery, 2)
    wait_until(lambda: not listed(gallery), what="the expiry")
    assert ok(keep(gallery, None))["keep_sightings_days"] is None
    ok(keep(gallery, 30))
    assert listed(gallery) == []


def test_attendance_is_right_across_midnight_and_a_change_of_the_clocks(api):
    gallery = recording(api, days=36_500)
    ok(api.patch(f"{gallery.path}/subjects/s1", json={"name": "=Zoë, 1"}))
    # On 26 October 2025, Berlin's clocks went from 03:00 back to 02:00.
    see(gallery, 0, first_seen="2025-10-25T23:59:40+02:00", last_seen="2025-10-26T00:00:20+02:00")
    see(gallery, 0, first_seen="2025-10-26T23:30:00+01:00")
    see(gallery, 1, first_seen="2025-10-26T02:10:00+01:00")
    see(gallery, 1, first_seen="2025-10-26T02:50:00+02:00")
    see(gallery, 2, first_seen="2025-10-30T00:00:00+01:00")
    see(gallery, STRANGER, first_seen="2025-10-26T12:00:00Z")

    def rows(**period):
        response = api.get(f"{gallery.path}/attendance.csv", params={"timezone": "Europe/Berlin", **period})
        return [row[:5] for row in csv.reader(io.StringIO(response.content.decode("utf-8-sig")))]

    every = [
        ["date", "subject", "first_seen", "last_seen", "sightings"],
        ["2025-10-25", "s0", "2025-10-25T23:59:40+02:00", "2025-10-25T23:59:59+02:00", "1"],
        ["2025-10-26", "'=Zoë, 1", "2025-10-26T02:50:00+02:00", "2025-10-26T02:10:00+01:00", "2"],
        ["2025-10-26", "s0", "2025-10-26T00:00:00+02:00", "2025-10-26T23:30:00+01:00", "2"],
        ["2025-10-30", "s2", "2025-10-30T00:00:00+01:00", "2025-10-30T00:00:00+01:00", "1"],
    ]
    assert rows() == every and rows(since="2025-10-26", until="2025-10-29") == [every[0], *every[2:4]]
    paged = api.everything(f"{gallery.path}/attendance", timezone="Europe/Berlin", limit=1)
    assert [(row["subject"], row["first_seen"]) for row in paged] == [(row[1].lstrip("'"), row[2]) for row in every[1:]]


def test_the_stream_resumes_with_none_lost_or_repeated(gallery):
    see(gallery, 3)
    with stream(gallery) as (opening, _):
        pass
    for subject in (0, 0, 1):
        see(gallery, subject)
    with stream(gallery, opening) as (_, events):
        first = next(events)
    with stream(gallery, first["id"]) as (_, events):
        second = next(events)
        see(gallery, 1)
        see(gallery, 2)
        assert [one["subject"] for one in (first, second, next(events))] == ["s0", "s1", "s2"]
    with stream(gallery, "0") as (_, events):
        assert list(islice(events, 4)) == listed(gallery)[::-1]
    problem(gallery.api.get(f"{gallery.path}/sightings/stream", headers={"Last-Event-ID": "x"}), 422, "invalid_request")


def test_the_stream_ends_when_its_key_is_revoked(server, gallery):
    reader, key_id = keyed(server, gallery, "enroll")
    with stream(reader) as (_, events):
        ok(server.api.delete(f"/v1/keys/{key_id}"), 204)
        see(gallery, 0)
        assert list(events) == []


@pytest.mark.slow
def test_an_answered_sighting_survives_kill_9_and_a_stream_does_not_hold_up_a_stop(new_server):
    server = new_server().start()
    gallery = recording(server.api)
    for number in range(20):
        see(gallery, number % 4, f"door {number}")
    server.kill()
    server.start()
    assert len(listed(gallery)) == 20
    with stream(gallery) as _open:
        server.process.terminate()
        server.process.wait(15)


def test_going_in_and_straight_out_again_is_two_sightings(api):
    gallery = recording(api)
    for second, direction in enumerate(["in", "in", "out"]):
        assert see(gallery, 0, first_seen=at(second), direction=direction)
    assert [(one["direction"], one["last_seen"]) for one in listed(gallery)] == [("out", at(2)), ("in", at(1))]
    assert gallery.classify(0, direction="in").status_code == 422
    assert gallery.classify(0, source="door", direction="up").status_code == 422
