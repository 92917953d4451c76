"""Clocks that jump, and restores."""

import shutil
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.storage import tables
from app.storage.clock import LONGEST_STEP_SECONDS, TRIAL_SECONDS, Clock
from app.storage.records import DAY_SECONDS, day_of
from tests.support.server import ok, wait_until
from tests.support.sightings import keep, listed, recording, see, stream

SHIFTED_SERVER = """
import pathlib, runpy, time
true_time = time.time
time.time = lambda: true_time() + float(pathlib.Path("shift").read_text())
time.time_ns = lambda: int(time.time() * 1e9)
runpy.run_module("app.cli", run_name="__main__")
"""


def run_for(clock, seconds):
    for _ in range(int(seconds) // 60):
        clock = clock.read_at(clock.seen + 60)
    return clock


@given(st.lists(st.tuples(st.integers(LONGEST_STEP_SECONDS + 1, 10**9), st.integers(0, 100)), max_size=9))
def test_no_jump_counts_within_a_day_and_all_do_within_two(jumps):
    clock, running = Clock(0.0), 0
    for jump, minutes in jumps:
        clock, running = run_for(clock.read_at(clock.seen + jump), 60 * minutes), running + 60 * minutes
        assert clock.trusted == running
    assert run_for(clock, 2 * TRIAL_SECONDS + 120).doubted == 0


def test_a_jump_late_in_a_trial_gets_a_day_of_its_own():
    clock = run_for(Clock(0.0).read_at(3600), TRIAL_SECONDS - 60)
    assert run_for(clock.read_at(clock.seen + 10**7), TRIAL_SECONDS - 60).doubted == 10**7


def test_one_replica_whose_clock_is_wrong_is_never_trusted():
    clock = Clock(0.0)
    for now in range(0, 3 * TRIAL_SECONDS, 120):
        for reading in (now + 10**7, now + 10**7 + 60, now + 61):
            clock = clock.read_at(reading)
            assert clock.trusted <= now + 61


@pytest.fixture
def server(new_server):
    """Its clock is ahead by what `set_ahead` says."""
    server = new_server()
    server.program = (sys.executable, "-c", SHIFTED_SERVER, "serve")
    set_ahead(server, 0)
    return server.start()


def set_ahead(server, days):
    (server.home / "next shift").write_text(str(days * DAY_SECONDS))
    shutil.move(server.home / "next shift", server.home / "shift")


def saved(store):
    with store.database.read() as connection:
        return {table: connection.execute(table.select()).mappings().all() for table in tables.metadata.sorted_tables}


def restore(store, rows):
    """As any restore of the catalogue does, with no word to nearspan."""
    with store.database.write() as connection:
        for table, own in rows.items():
            connection.execute(table.delete())
            if own:
                connection.execute(table.insert(), own)


@pytest.mark.slow
def test_a_clock_that_jumps_ahead_deletes_nothing(server, store_of):
    gallery, store = recording(server.api), store_of(server)
    see(gallery, 0)
    see(gallery, 1, first_seen=time.time() - 10 * DAY_SECONDS)
    assert len(listed(gallery)) == 2
    server.stop()
    set_ahead(server, 40)
    server.start()
    wait_until(lambda: saved(store)[tables.clock][0]["doubted"], what="a round of expiry")
    assert listed(gallery) == []
    ok(keep(gallery, 5))
    ok(keep(gallery, 30))
    set_ahead(server, 0)
    assert [one["subject"] for one in listed(gallery)] == ["s0"]


@pytest.mark.slow
@pytest.mark.parametrize(("before_backup", "after_backup"), [(0, 0), (40, 0), (0, 40)])
def test_after_a_restore_no_id_is_used_again_and_a_reader_goes_on(server, store_of, before_backup, after_backup):
    gallery, store = recording(server.api, days=90), store_of(server)

    def new_ids(subject, days_ahead=0):
        set_ahead(server, days_ahead)
        [sample] = ok(gallery.enroll(f"new {subject}", subject, [0]), 201)["samples"]
        see(gallery, subject)
        [sighting] = listed(gallery, subject=f"new {subject}")
        set_ahead(server, 0)
        return sample["id"], sighting["id"]

    new_ids(20, before_backup)
    gallery.settle()
    backup = saved(store)
    lost = [*new_ids(21), *new_ids(22, after_backup)]
    server.stop()
    restore(store, backup)
    server.start()
    later = [*new_ids(23), *new_ids(24)]
    assert not set(lost) & set(later)
    with stream(gallery, lost[-1]) as (opening, events):
        assert opening < later[1] and [next(events)["id"] for _ in range(2)] == later[1::2]


@pytest.mark.slow
def test_a_subject_whose_date_a_jump_has_passed_is_unknown_and_keeps_their_samples(server):
    gallery = server.api.gallery("vector", 2, train={})
    for name, days in (("s0", 10), ("s1", 50)):
        ok(
            server.api.patch(
                f"{gallery.path}/subjects/{name}", json={"expires": day_of(time.time() + days * DAY_SECONDS)}
            )
        )

    def named():
        return [one["subject"] for one in ok(gallery.classify(0, false_match_rate=1))["results"][0]["candidates"]]

    def named_after_a_start(days_ahead, expected):
        server.stop()
        set_ahead(server, days_ahead)
        server.start()
        wait_until(lambda: named() == expected, 30, "a round of expiry")
        assert gallery.subjects() == {"s0": 4, "s1": 4}

    named_after_a_start(40, ["s1"])
    ok(gallery.train())
    assert gallery.best(0) == "s1"
    named_after_a_start(60, [])
    named_after_a_start(0, ["s0", "s1"])
