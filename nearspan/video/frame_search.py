"""Finding the faces in one frame: near where they are expected, or by a scan."""

from dataclasses import dataclass

from PIL import Image

from nearspan.faces.face import Face
from nearspan.faces.finder import FaceFinder
from nearspan.faces.quality import SMALLEST_JUDGEABLE
from nearspan.video.area import Area
from nearspan.video.frame import Frame
from nearspan.video.track_samples import TrackSample, square_within

SURROUNDINGS = 3.2  # in faces' sizes: the scene that liveness needs, around a face that is not quite where expected
LARGEST_FACE = 128  # pixels. A larger one is reduced, and none is enlarged, so that one too small to judge stays so.
ZONE_MARGIN = 0.1  # of the frame, so that a scan sees the whole of a face on the zone's edge


@dataclass
class FrameSearch:
    """`samples` has each face once, and only those whose centre is in the zone."""

    finder: FaceFinder
    frame: Frame
    zone: Area
    min_face: int | None

    def __post_init__(self) -> None:
        self.samples: list[TrackSample] = []

    def scan(self) -> None:
        detector, (width, height) = self.finder.detector, self.frame.size
        smallest = self.min_face or max(SMALLEST_JUDGEABLE, max(width, height) / detector.glanced_across)
        area, scale = self.zone.widened(ZONE_MARGIN), min(detector.glanced_face / smallest, 1)
        for guess in detector.glance(self.frame.part(area, scale)):
            self.look(guess.moved(1 / scale, area.left * width, area.top * height))

    def look(self, guess: Face) -> None:
        """Keep the face near a guess, if there is one."""
        if any(sample.face.covers(guess) for sample in self.samples):
            return
        frame, (width, height) = self.frame, self.frame.size
        left, top, right, bottom = square_within(guess, SURROUNDINGS, frame.size)
        scale = min(LARGEST_FACE / guess.size, 1)
        surroundings = Image.fromarray(
            frame.part(Area(left / width, top / height, right / width, bottom / height), scale)
        )
        placed = self.finder.detector.near(surroundings, guess.moved(scale, -left * scale, -top * scale))
        if placed is None:
            return
        face = placed.moved(1 / scale, left, top).within(width, height)
        is_new = not any(sample.face.covers(face) or face.covers(sample.face) for sample in self.samples)
        if is_new and self.zone.holds(face.x / width, face.y / height):
            self.samples.append(TrackSample(self.finder, frame.seconds, face, surroundings, placed))
