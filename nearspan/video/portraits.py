"""Faces that belong to the scene, such as a portrait on the wall, which comes back after each person who hides it."""

from collections import deque
from typing import NamedTuple

from nearspan.video.area import Area
from nearspan.video.frame import Frame, Outline, differs
from nearspan.video.track_samples import TrackSample, square_within
from nearspan.video.tracks import Track, is_motionless

MOST_PORTRAITS = 64
FEWEST_LOOKS = 3


class Portrait(NamedTuple):
    sample: TrackSample
    area: Area
    backdrop: Outline | None


class Portraits:
    """A face that has never moved is one, until its place looks again as it did before the face came."""

    def __init__(self) -> None:
        self._known: deque[Portrait] = deque(maxlen=MOST_PORTRAITS)

    def mark(self, track: Track, frame: Frame) -> None:
        """Tell a track that has just been seen whether it shows a portrait that has had its passage."""
        known = next((one for one in self._known if is_motionless(one.sample, track.last)), None)
        if known:
            track.looks_as_portrait += known.sample.seconds < track.first_seen
        elif track.looks_at_rest == FEWEST_LOOKS and is_motionless(track.resting, track.last):
            (width, height), backdrop = frame.size, track.backdrop
            left, top, right, bottom = square_within(track.last.face, 1, frame.size)
            area = Area(left / width, top / height, right / width, bottom / height)
            has_come = backdrop is not None and differs(backdrop, frame.outline, area)
            self._known.append(Portrait(track.resting, area, backdrop if has_come else None))

    def forget_departed(self, frame: Frame) -> None:
        staying = (one for one in self._known if one.backdrop is None or differs(one.backdrop, frame.outline, one.area))
        self._known = deque(staying, MOST_PORTRAITS)
