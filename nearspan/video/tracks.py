"""One face over time, and the passage that it makes."""

import math
from dataclasses import dataclass

from nearspan.faces.face import Face
from nearspan.video.frame import Outline
from nearspan.video.track_samples import TrackSample

BEST_SAMPLES = 3
IMPROVED = 1.1  # of a sample's quality
# In seconds.
SAMPLES_APART, SHORTEST_STEP = 0.3, 0.11
LONGEST_MOTIONLESS = 60  # Nobody keeps still for longer, so a portrait is not present all day.
# A face that has not moved: within so many of its sizes, and with this correlation.
SAME_PLACE, SAME_LOOK = 0.08, 0.85
FIXED_LOOKS, PORTRAIT_SHARE = 40, 0.25


@dataclass(frozen=True, eq=False)
class TrackedPassage:
    """One person's time in view. The times are the frames' `seconds`."""

    first_seen: float
    last_seen: float
    pictures: list[bytes]
    """JPEGs of the best few views, the best first."""
    continues: "TrackedPassage | None" = None
    """The same passage, where it was given before they had left."""


class Track:
    def __init__(self, sample: TrackSample, backdrop: Outline | None) -> None:
        self.first_seen = self.improved = self.moved = sample.seconds
        self.last, self.best, self.resting = sample, [sample], sample
        self.backdrop = backdrop
        """The frame's outline before this face came."""
        self.looks = self.looks_at_rest = 1
        self.given: TrackedPassage | None = None
        self.looks_as_portrait = 0
        self._velocity = (0.0, 0.0)

    @property
    def is_portrait(self) -> bool:
        """One that has had its passage. It may be partly hidden for much of the time."""
        return self.looks_as_portrait >= PORTRAIT_SHARE * self.looks

    @property
    def is_fixed(self) -> bool:
        return self.is_portrait or self.looks_at_rest >= FIXED_LOOKS

    def expected(self, seconds: float) -> Face:
        face, elapsed = self.last.face, seconds - self.last.seconds
        return face.moved(1, self._velocity[0] * elapsed, self._velocity[1] * elapsed)

    def distance(self, sample: TrackSample) -> float:
        """In faces' sizes, from where the face was last seen or is now expected."""
        face, places = sample.face, (self.last.face, self.expected(sample.seconds))
        return min(math.hypot(face.x - place.x, face.y - place.y) for place in places) / face.size

    def add(self, sample: TrackSample) -> None:
        elapsed = max(sample.seconds - self.last.seconds, SHORTEST_STEP)
        self._velocity = (sample.face.x - self.last.face.x) / elapsed, (sample.face.y - self.last.face.y) / elapsed
        # A face that is being covered seems to move, so its place is the one where it rested longest.
        if is_motionless(self.resting, sample):
            self.looks_at_rest += 1
        elif is_motionless(self.last, sample) and 2 * self.looks_at_rest < self.looks:
            self.resting, self.looks_at_rest, self.moved = sample, 1, sample.seconds
        else:
            self.moved = sample.seconds
        self.last, self.looks = sample, self.looks + 1
        if not self.given:
            self._consider(sample)

    def passage(self) -> TrackedPassage:
        last_seen = min(self.last.seconds, self.moved + LONGEST_MOTIONLESS)
        if self.given:
            return TrackedPassage(self.first_seen, last_seen, self.given.pictures, self.given)
        good = [sample for sample in self.best if sample.quality >= self.best[0].quality / 2]
        self.given = TrackedPassage(self.first_seen, last_seen, [sample.picture() for sample in good])
        return self.given

    def _consider(self, sample: TrackSample) -> None:
        if sample.quality > IMPROVED * self.best[0].quality:
            self.improved = sample.seconds
        # Samples of one moment share their blur and their expression, so only the best of them is kept.
        rivals = [kept for kept in self.best if sample.seconds - kept.seconds < SAMPLES_APART]
        if all(sample.quality > rival.quality for rival in rivals):
            others = [kept for kept in self.best if kept not in rivals]
            self.best = sorted([*others, sample], key=lambda kept: -kept.quality)[:BEST_SAMPLES]


def is_motionless(one: TrackSample, other: TrackSample) -> bool:
    before, after = one.face, other.face
    shift = math.hypot(after.x - before.x, after.y - before.y, after.size - before.size)
    return shift < SAME_PLACE * before.size and one.correlation(other) >= SAME_LOOK
