"""Which way up a camera is mounted. It does not turn between frames, so that is found once."""

import math
from collections.abc import Callable
from itertools import cycle

from nearspan.video.frame_search import FrameSearch

# Confidences. A face on its head may have 0.9 too, so a turn is chosen by comparing all four on one frame.
LIKELY, SURE, CLEAR_LEAD = 0.75, 0.85, 0.02
MOST_ROLL = 45  # degrees
ENOUGH_WINS = 3
# In seconds. Even once it is known, a camera may be mounted anew, or its first face may have been lying down.
TRY_EVERY, RETRY_EVERY = 0.2, 5.0


class Orientation:
    def __init__(self) -> None:
        self.turns = 0
        """The quarter turns anticlockwise that make the camera's faces upright."""
        self._wins, self._tried, self._others = 0, -math.inf, cycle((1, 3, 2))

    def best(self, usual: FrameSearch, scanned: Callable[[int], FrameSearch]) -> FrameSearch:
        """The scan in which faces are upright. `usual` has `turns`, and `scanned` makes one with others."""
        seconds, is_known = usual.frame.seconds, self._wins >= ENOUGH_WINS
        if is_known and _confidence(usual) >= SURE:
            self._tried = seconds
        if seconds - self._tried < (RETRY_EVERY if is_known else TRY_EVERY):
            return usual
        self._tried, other = seconds, (self.turns + next(self._others)) % 4
        scans = {self.turns: usual, other: scanned(other)}
        if _confidence(scans[other]) < LIKELY and (is_known or not usual.samples):
            return usual
        scans |= {turns: scanned(turns) for turns in range(4) if turns not in scans}
        winner = max(scans, key=lambda turns: _confidence(scans[turns]))
        if _confidence(scans[winner]) >= max(SURE, _confidence(usual) + CLEAR_LEAD):
            self.turns, self._wins = winner, 0
        self._wins += _confidence(scans[self.turns]) >= LIKELY
        return scans[self.turns]


def _confidence(scan: FrameSearch) -> float:
    return max((one.face.confidence for one in scan.samples if abs(one.face.roll) < MOST_ROLL), default=0)
