from datetime import UTC, date
from itertools import count, pairwise
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.services.sightings.merge import GAP_SECONDS, merged
from app.services.sightings.times import in_utc, in_zone, parse_time, start_of
from app.storage.records import SightingRow
from app.storage.sightings import LONGEST_SECONDS
from nearspan.errors import InvalidRequest


def answer(subject, source, first, length, score):
    return SightingRow(0, subject, None, source, first, first + length, score)


ANSWERS = st.lists(
    st.builds(answer, st.sampled_from([1, 2, None]), st.sampled_from("ab"), *map(st.integers, [0] * 3, [400, 30, 3]))
)


def without_ids(sightings):
    return sorted(repr(one[1:]) for one in sightings)


@given(ANSWERS, st.randoms(use_true_random=False), st.integers(0, 9))
def test_the_order_the_batches_and_repeats_of_answers_do_not_matter(answers, random, cut):
    numbers = count(1)
    whole = merged([], answers, numbers)
    assert sorted(merged(whole, answers, numbers)) == sorted(whole)
    random.shuffle(answers)
    assert without_ids(merged(merged([], answers[:cut], numbers), answers[cut:], numbers)) == without_ids(whole)
    own = sorted((one.first_seen, one.last_seen) for one in whole if (one.subject_id, one.source) == (1, "a"))
    assert all(later[0] - earlier[1] >= GAP_SECONDS for earlier, later in pairwise(own))


def test_somebody_who_never_leaves_gets_a_sighting_a_day():
    stay = merged([], [answer(1, "a", first, 0, 1) for first in range(0, 2 * LONGEST_SECONDS, 50)], count(1))
    assert len(stay) == 2 and all(one.last_seen - one.first_seen <= LONGEST_SECONDS for one in stay)


@given(st.integers(0, 4 * 10**12))
def test_a_time_is_read_as_it_was_written(milliseconds):
    seconds = milliseconds / 1000
    assert parse_time("t", in_utc(seconds), None) == parse_time("t", f"{seconds:.3f}", None) == seconds
    local = in_zone(seconds, ZoneInfo("Asia/Kolkata"))
    assert parse_time("t", local.replace("+", " "), None) == int(seconds)


@given(st.text())
def test_any_text_is_a_time_or_a_clear_error(text):
    try:
        assert parse_time("since", text, UTC) >= 0
    except InvalidRequest as error:
        assert error.detail.startswith("since: ")


@pytest.mark.parametrize(("day", "hours"), [(date(2025, 9, 7), 23), (date(2025, 4, 5), 25)])
def test_a_day_whose_midnight_is_skipped_or_repeated_has_its_true_length(day, hours):
    zone = ZoneInfo("America/Santiago")
    assert parse_time("until", day.isoformat(), zone, end=True) - start_of(day, zone) == hours * 3600
