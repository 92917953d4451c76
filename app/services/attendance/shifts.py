"""Pairing one person's Ins and Outs, which are their punches, into shifts.

Each rule looks only at a punch and the one before it. So a day comes out the same in whatever period it is asked for,
provided that the punches within `reach` of it are given.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from app.services.attendance.timesheet import HOUR
from app.storage.sightings import Mark

REPEAT_SECONDS = 300  # Two Ins or two Outs this close are one: a second press, or a second camera.
LONGEST_BREAK = 4 * HOUR  # After a longer time out, the next In begins a new shift.


@dataclass(slots=True)
class Stretch:
    """From an In to its Out. Where either is missing, `start` and `end` are those of the other."""

    start: float
    end: float
    has_in: bool
    has_out: bool
    sightings: int
    corrected: bool
    shift_began: float = 0.0
    is_latest: bool = True

    def is_open_at(self, now: float, longest_shift: float) -> bool:
        """Whether its Out may yet come."""
        return self.is_latest and now - self.start <= longest_shift


def reach(longest_shift: float) -> float:
    """How far outside a day the punches lie that can change it."""
    return 2 * max(longest_shift, LONGEST_BREAK) + REPEAT_SECONDS


def stretches(punches: Iterable[Mark], longest_shift: float) -> list[Stretch]:
    """`punches` are in the order of their first times."""
    found: list[Stretch] = []
    for first, last, is_in, count, corrected in _untangled(punches):
        if found and _continues(open_one := found[-1], first, is_in, longest_shift):
            closes = not (is_in or open_one.has_out)
            open_one.end, open_one.has_out = last if closes else max(open_one.end, last), not is_in
            open_one.sightings += count
            open_one.corrected |= corrected
        else:
            if found and found[-1].end > first:  # No moment counts twice.
                found[-1].end = max(found[-1].start, first)
            found.append(Stretch(first, last, is_in, not is_in, count, corrected))
    _join_into_shifts(found, longest_shift)
    return found


def _untangled(punches: Iterable[Mark]) -> Iterator[tuple[float, float, bool, int, bool]]:
    """In, Out and In again within a minute are stored as one In around an Out. This gives all three."""
    around = None
    for _, first, last, direction, correction in punches:
        is_in = direction == "in"
        yield first, last, is_in, 1, correction is not None
        if around and around[1] != is_in and around[0] > last:
            yield around[0], around[0], around[1], 0, False
        else:
            around = last, is_in


def _continues(stretch: Stretch, moment: float, is_in: bool, longest_shift: float) -> bool:
    if is_in != stretch.has_out:  # The same direction as the punch before.
        return moment - stretch.end < REPEAT_SECONDS
    return not is_in and moment - stretch.start <= longest_shift


def _longest_gap(before_has_out: bool, after_has_in: bool, longest_shift: float) -> float:
    """Between two stretches of one shift. Where a punch is missing between them, the gap holds work too."""
    return LONGEST_BREAK if before_has_out and after_has_in else longest_shift / 2


def _join_into_shifts(found: list[Stretch], longest_shift: float) -> None:
    before, began = None, 0.0
    for stretch in found:
        if before is None or stretch.start - before.end > _longest_gap(before.has_out, stretch.has_in, longest_shift):
            began = stretch.start
        # Somebody who is never out for long would otherwise have one endless shift.
        stretch.shift_began = began if stretch.start - began <= longest_shift else stretch.start
        if before:
            before.is_latest = False
        before = stretch
