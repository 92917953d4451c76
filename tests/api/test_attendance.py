"""Attendance through a real server. On 26 October 2025, Berlin's clocks went from 03:00 to 02:00."""

import csv
import io
import time
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import openpyxl
import pytest

from tests.support.server import ok, problem
from tests.support.sightings import at, keep, listed, recording, see, stream

BERLIN = ZoneInfo("Europe/Berlin")
OCTOBER = {"since": "2025-10-01", "until": "2025-10-31", "timezone": "Europe/Berlin"}
WEEKDAYS = [day for day in range(1, 32) if date(2025, 10, day).weekday() < 5]  # There are 23.
STRANGER = 90


@pytest.fixture
def gallery(api):
    return recording(api, subjects=5, days=36_500)


def local(day, clock):
    """Day 0 is 30 September, and day 32 is 1 November."""
    return datetime.fromisoformat(f"{date(2025, 9, 30) + timedelta(days=day)}T{clock}").replace(tzinfo=BERLIN)


def punch(gallery, subject, day, *punches):
    """Each is such as "in 09:00", or a time alone for a camera that knows no direction."""
    for one in punches:
        direction, _, clock = one.rpartition(" ")
        way = {"direction": direction} if direction else {}
        assert see(gallery, subject, first_seen=local(day, clock).isoformat(), **way)


def days(gallery, **asked):
    return gallery.api.everything(f"{gallery.path}/attendance", **OCTOBER | asked)


def hours(gallery, **asked):
    return [(int(row["date"][-2:]), row["hours"], *row["flags"]) for row in days(gallery, **asked)]


def totals(gallery, **asked):
    return ok(gallery.api.get(f"{gallery.path}/attendance/totals", params=OCTOBER | asked))


def call(gallery, subject, **changes):
    ok(gallery.api.patch(f"{gallery.path}/subjects/{subject}", json=changes))


@pytest.mark.slow
def test_a_scripted_month_comes_to_the_totals_that_were_worked_out_on_paper(gallery):
    api, path = gallery.api, f"{gallery.path}/sightings"
    for day in WEEKDAYS:
        # s0 works 09:00-17:30 with half an hour's lunch, and forgets to punch out on the 14th.
        punch(gallery, 0, day, "in 09:00", "out 12:30", "in 13:00", *["out 17:30"] * (day != 14))
        # s2 works 08:00-12:15. On the 7th, her In is taken for s3.
        punch(gallery, 3 if day == 7 else 2, day, "in 08:00")
        punch(gallery, 2, day, "out 12:15")
        if day <= 17:  # s3 works 10:00-16:00, and leaves on the 17th.
            punch(gallery, 3, day, "in 10:00", "out 16:00")
    # s1 works 22:00-06:00 with a break at 04:00-04:30, from 30 September and from the 23rd, 24th, 25th and 31st.
    for day in (0, 23, 24, 25, 31):
        punch(gallery, 1, day, "in 22:00")
        punch(gallery, 1, day + 1, "out 04:00", "in 04:30", "out 06:00")
    call(gallery, "s3", expires="2025-10-17")

    def summed():
        found = totals(gallery, absent=True)["subjects"]
        return {one.pop("subject"): tuple(one.values())[1:] for one in found}

    # Days, hours, days without hours, days corrected, days absent.
    assert summed() == {
        "s0": (23, 176.0, 1, 0, 8),  # 22 x 8
        "s1": (4, 31.0, 0, 0, 27),  # 4 x 7.5, and the hour by which the clocks went back
        "s2": (23, 93.5, 1, 0, 8),  # 22 x 4.25
        "s3": (13, 72.0, 1, 0, 4),  # 12 x 6
        "s4": (0, 0.0, 0, 0, 31),
    }
    flagged = [(row["date"], row["subject"], row["flags"]) for row in days(gallery) if row["flags"]]
    assert flagged == [
        ("2025-10-07", "s2", ["missing_in"]),
        ("2025-10-07", "s3", ["missing_out"]),
        ("2025-10-14", "s0", ["missing_out"]),
    ]
    ok(api.post(path, json={"subject": "s0", "first_seen": local(14, "17:00").isoformat(), "direction": "out"}), 201)
    wrong = listed(gallery, subject="s3", since="2025-10-07", until="2025-10-07")[-1]
    ok(api.patch(f"{path}/{wrong['id']}", json={"subject": "s2"}))
    assert summed() == {
        "s0": (23, 183.5, 0, 1, 8),
        "s1": (4, 31.0, 0, 0, 27),
        "s2": (23, 97.75, 0, 1, 8),
        "s3": (13, 78.0, 0, 1, 4),
        "s4": (0, 0.0, 0, 0, 31),
    }
    whole = days(gallery, absent=True)
    assert days(gallery, absent=True, limit=7) == days(gallery, absent=True, limit=50_000) == whole
    each = [days(gallery, absent=True, since=day, until=day) for day in sorted({row["date"] for row in whole})]
    assert [row for rows in each for row in rows] == whole


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Asia/Kathmandu", "Australia/Lord_Howe", "America/St_Johns"])
def test_times_are_those_of_the_zone_whatever_its_offset(gallery, zone):
    times = [local(day, clock) for day, clock in ((4, "17:29:59"), (6, "17:30"), (26, "00:44:01"), (28, "13:59:59"))]
    for moment in times:
        assert see(gallery, 0, first_seen=moment.isoformat())
    expected = [moment.astimezone(ZoneInfo(zone)).isoformat() for moment in times]
    assert [row["first_seen"] for row in days(gallery, timezone=zone)] == expected


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (["in 09:00", "in 09:02", "out 16:58", "out 17:00"], [], [(1, 8.0)]),
        (["in 09:00:00", "out 09:00:18", "in 09:00:36", "out 17:00"], [], [(1, 7.995)]),
        (["in 09:00"], ["out 17:00"], [(1, None, "missing_out"), (2, None, "missing_in")]),
        (["in 17:00"], ["in 08:00", "out 16:00"], [(1, None, "missing_out"), (2, 8.0)]),
        (["in 22:00"], ["in 02:30", "out 06:00"], [(1, None, "missing_out")]),
        (["in 06:00", "out 10:00", "in 16:00", "out 20:00"], [], [(1, 8.0)]),
        (["21:55", "in 22:00"], ["03:00", "out 06:00", "06:05"], [(1, 8.0)]),
        (["09:00", "12:00", "17:15"], ["09:00"], [(1, 8.25), (2, None, "seen_once")]),
    ],
    ids=["twice", "slip", "two missed", "evening", "night", "split", "hall camera", "no directions"],
)
def test_hours_are_counted_and_a_missing_punch_is_never_guessed(gallery, first, second, expected):
    punch(gallery, 0, 1, *first)
    punch(gallery, 0, 2, *second)
    assert hours(gallery) == expected


def test_a_longer_shift_counts_on_request_and_one_that_goes_on_lacks_nothing(gallery):
    punch(gallery, 0, 1, "in 08:00")
    punch(gallery, 0, 2, "out 08:00")
    assert hours(gallery, longest_shift=26) == [(1, 24.0)]
    see(gallery, 1, direction="in")
    assert [row["flags"] for row in days(gallery, subject="s1", until="")] == [["still_in"]]


def test_sightings_with_no_direction_give_the_same_days_whether_or_not_others_punch(gallery):
    see(gallery, 0, first_seen=local(1, "23:50").isoformat(), last_seen=local(2, "00:10").isoformat())
    punch(gallery, 0, 2, "09:00", "17:00")
    alone = days(gallery)
    punch(gallery, 1, 2, "in 09:00")
    assert days(gallery, subject="s0") == alone and [row["sightings"] for row in alone] == [1, 3]


def test_day_starts_keeps_a_night_together(gallery):
    for day in (24, 25):
        punch(gallery, 0, day, "22:00")
        punch(gallery, 0, day + 1, "06:00")
    assert hours(gallery, day_starts="12:00") == [(24, 8.0), (25, 9.0)]
    [night] = days(gallery, day_starts="12:00", since="2025-10-25", until="2025-10-25")
    assert (night["first_seen"], night["last_seen"]) == ("2025-10-25T22:00:00+02:00", "2025-10-26T06:00:00+01:00")


def test_what_cannot_be_meant_is_refused(gallery):
    for asked in ({"day_starts": "24:00"}, {"longest_shift": 0}, {"absent": True, "since": "2001-01-01"}):
        problem(gallery.api.get(f"{gallery.path}/attendance", params=asked), 422, "invalid_request")


def test_a_day_that_has_partly_expired_shows_no_arrival_and_nobody_is_absent_from_an_expired_one(gallery):
    punch(gallery, 0, 1, "09:00", "17:00")
    punch(gallery, 0, 2, "09:00", "16:00", "17:00")
    punch(gallery, 1, 2, "in 14:00")
    punch(gallery, 1, 3, "out 01:00")
    punch(gallery, 0, 3, "09:00", "17:00")
    ok(keep(gallery, (time.time() - local(2, "15:00").timestamp()) / 86400))
    rows = days(gallery, absent=True, until="2025-10-03")
    assert [(row["date"][-1], row["subject"], row["first_seen"], row["hours"], *row["flags"]) for row in rows] == [
        ("2", "s0", None, None, "partly_expired"),
        ("3", "s0", "2025-10-03T09:00:00+02:00", 8.0),
        ("3", "s1", None, None, "partly_expired"),
        *(("3", f"s{number}", None, 0.0, "absent") for number in (2, 3, 4)),
    ]
    assert totals(gallery)["expired_before"].startswith("2025-10-02T15:0")
    assert totals(gallery, since="2025-10-03")["expired_before"] is None
    ok(keep(gallery, None))
    trail = gallery.api.everything("/v1/audit", gallery=gallery.name, action="keep_sightings")
    assert [entry["details"].get("sightings") for entry in trail] == [5, 4, None]
    assert days(gallery, absent=True) == []


def test_nobody_is_absent_in_the_middle_of_a_long_duty(gallery):
    punch(gallery, 0, 1, "in 08:00")
    punch(gallery, 0, 3, "out 08:00")
    asked = {"absent": True, "subject": "s0", "longest_shift": 72, "until": "2025-10-04"}
    rows = [(row["date"][-1], row["hours"], *row["flags"]) for row in days(gallery, since="2025-10-01", **asked)]
    assert rows == [("1", 48.0), ("3", 0.0, "absent"), ("4", 0.0, "absent")]
    assert [row["date"][-1] for row in days(gallery, since="2025-10-02", **asked)] == ["3", "4"]


def test_files_keep_names_as_text_and_times_as_times_in_alphabetical_order(gallery):
    call(gallery, "s0", name="0042", display_name="Zoë")
    call(gallery, "s1", display_name="Łukasz <&> _x0041_")
    call(gallery, "s2", display_name="=1+1")
    for subject in range(3):
        punch(gallery, subject, 1, "in 09:00", "out 16:30")
    assert [row["subject"] for row in days(gallery, limit=1)] == ["s2", "s1", "0042"]
    assert listed(gallery, subject="0042")[0]["display_name"] == "Zoë"
    text = gallery.api.get(f"{gallery.path}/attendance.csv", params=OCTOBER).content.decode("utf-8-sig")
    assert list(csv.reader(io.StringIO(text)))[:2] == [
        ["date", "subject", "first_seen", "last_seen", "sightings", "display_name", "hours", "flags"],
        ["2025-10-01", "s2", "2025-10-01T09:00:00+02:00", "2025-10-01T16:30:00+02:00", "2", "'=1+1", "7.5", ""],
    ]
    content = gallery.api.get(f"{gallery.path}/attendance.xlsx", params=OCTOBER).content
    book = openpyxl.load_workbook(io.BytesIO(content))
    times = datetime(2025, 10, 1, 9), datetime(2025, 10, 1, 16, 30)
    assert [cell.value for cell in book["Days"][4]] == [datetime(2025, 10, 1), "0042", *times, 2, "Zoë", 7.5, None]
    assert (book["Days"]["F2"].value, book["Days"]["F2"].data_type) == ("=1+1", "s")
    assert openpyxl.utils.escape.unescape(book["Days"]["F3"].value) == "Łukasz <&> _x0041_"
    assert [cell.value for cell in book["Totals"][4]][:4] == ["0042", "Zoë", 1, 7.5]


def test_corrections_are_in_the_trail_and_a_repeat_of_the_answers_undoes_none(gallery):
    api, path = gallery.api, f"{gallery.path}/sightings"

    def answers():
        for subject in (0, 1, 2, STRANGER):
            see(gallery, subject, first_seen=at(subject), direction="in")
            see(gallery, subject, first_seen=at(subject), last_seen=at(subject + 20), direction="in")

    answers()
    stranger, turned, wrong, removed = listed(gallery)
    missed = {"subject": "s3", "first_seen": at(3601), "direction": "out", "note": "Told by Ada"}
    added = ok(api.post(path, json=missed), 201)
    assert ok(api.post(path, json=missed), 201) == added and added["correction"] == "added"
    ok(api.delete(f"{path}/{removed['id']}"), 204)
    assert ok(api.patch(f"{path}/{wrong['id']}", json={"subject": "s3"}))["score"] is None
    ok(api.patch(f"{path}/{turned['id']}", json={"direction": "out"}))
    ok(api.patch(f"{path}/{stranger['id']}", json={"subject": "s4"}))
    corrected = listed(gallery)
    answers()
    assert listed(gallery) == corrected
    assert [(one["subject"], one["direction"]) for one in corrected] == [
        *(("s3", "out"), ("s4", "in"), ("s2", "out"), ("s3", "in"))
    ]
    with stream(gallery, "0") as (_, events):
        assert {next(events)["id"] for _ in corrected} == {one["id"] for one in corrected}
    day = at(0)[:10]
    rows = {row["subject"]: row for row in days(gallery, since=day, until=day, timezone="UTC", absent=True)}
    assert rows["s0"]["flags"] == rows["s1"]["flags"] == ["absent", "corrected"]
    assert (rows["s3"]["hours"], rows["s3"]["flags"]) == (1.0, ["corrected"])
    trail = api.everything("/v1/audit", gallery=gallery.name)[:5]
    assert [(entry["action"], entry["subject"]) for entry in trail] == [
        *(("change_sighting", subject) for subject in ("s4", "s2", "s3")),
        ("remove_sighting", "s0"),
        ("add_sighting", "s3"),
    ]
    assert "Ada" not in str(trail)
    see(gallery, 0, first_seen=at(30), direction="in")
    assert [one["first_seen"] for one in listed(gallery, subject="s0")] == [at(30)]
    problem(api.delete(f"{path}/{removed['id']}"), 404, "sighting_not_found")


def test_a_correction_that_cannot_be_kept_is_refused(api):
    gallery = recording(api)
    path, good = f"{gallery.path}/sightings", {"subject": "s0", "first_seen": at(0)}
    tomorrow = (datetime.now(UTC) + timedelta(days=1)).isoformat()
    for bad in (at(-40 * 86400), tomorrow, "2027-01-02T08:30"):
        problem(api.post(path, json=good | {"first_seen": bad}), 422, "invalid_request")
    problem(api.post(path, json=good | {"note": "a\0"}), 422, "invalid_request")
    problem(api.post(path, json=good | {"subject": "nobody"}), 404, "subject_not_found")
    added = ok(api.post(path, json=good | {"first_seen": int(time.time())}), 201)
    problem(api.patch(f"{path}/{added['id']}", json={}), 422, "invalid_request")
    problem(api.patch(f"{path}/{added['id']}", json={"subject": "nobody"}), 404, "subject_not_found")
    ok(keep(gallery, None))
    assert "keeps no" in problem(api.post(path, json=good), 422, "invalid_request")
