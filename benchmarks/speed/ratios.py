"""The table in which nearspan's time stands beside another's."""

from collections.abc import Callable
from typing import NamedTuple

from benchmarks.harness.report import GOAL_COLUMNS, Goal, duration, row, table


class Timed(NamedTuple):
    title: str
    seconds: float
    rank1: float | None = None


def ratio_table(title: str, note: str) -> None:
    table(title, note, "Work", "nearspan", "Rank-1", "Beside", "Its figure", "Its rank-1", "Ratio", *GOAL_COLUMNS)


def a_second(seconds: float) -> str:
    return f"{1 / seconds:,.0f}/s"


def compare(ours: Timed, theirs: Timed, goal: Goal, show: Callable[[float], str] = duration) -> None:
    """The ratio is how many times faster nearspan is, or for a ceiling how many times as long it takes."""
    ratio = ours.seconds / theirs.seconds if goal.ceiling else theirs.seconds / ours.seconds
    sides = [
        (side.title, show(side.seconds), "" if side.rank1 is None else f"{side.rank1:.1f}%") for side in (ours, theirs)
    ]
    row(*sides[0], *sides[1], *goal.cells(ratio, "× as long" if goal.ceiling else "× faster", 2 if ratio < 10 else 1))
