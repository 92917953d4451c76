from hypothesis import given
from hypothesis import strategies as st

from app.services.attendance.shifts import reach
from app.services.attendance.tally import Window
from app.services.attendance.timesheet import HOUR

DAY, LONGEST, DAYS = 24 * HOUR, 16 * HOUR, 8
MARKS = st.lists(
    st.tuples(st.integers(0, 20 * 60), st.integers(0, 3), st.sampled_from(["in", "out", None])), max_size=40
)


def marks_of(steps):
    """Each step is the minutes since the last mark began, its length in minutes, and its direction."""
    marks, now = [], 0
    for gap, length, direction in steps:
        now += 60 * gap
        marks.append((1, now, now + 60 * length, direction, None))
    return marks


def tallies(marks, first, last):
    bounds, margin = [day * DAY for day in range(first, last + 1)], reach(LONGEST)
    near = [mark for mark in marks if mark[2] >= bounds[0] - margin and mark[1] < bounds[-1] + margin]
    return {first + place: day for place, day in Window(bounds, LONGEST, -1e9, 1e9).tallies(near).items()}


@given(MARKS)
def test_a_day_is_the_same_alone_as_within_a_week(steps):
    marks = marks_of(steps)
    alone = {day: tally for first in range(DAYS) for day, tally in tallies(marks, first, first + 1).items()}
    assert alone == tallies(marks, 0, DAYS)


@given(st.lists(st.tuples(st.integers(1, 30 * 60), st.integers(1, 16 * 60)), max_size=20))
def test_whole_pairs_come_to_their_sum_with_no_flag(pairs):
    marks = marks_of(step for away, worked in pairs for step in ((away, 0, "in"), (worked, 0, "out")))
    days = tallies(marks, 0, 40).values()
    assert not any(day.doubts for day in days)
    assert sum(day.worked for day in days) == 60 * sum(worked for _, worked in pairs)
