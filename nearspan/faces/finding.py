"""Finding faces with OpenCV's cascades: scan for places, then confirm and level each."""

from dataclasses import replace

from PIL import Image

from nearspan.faces.cascades import FACE, SECOND_FACE
from nearspan.faces.face import Face
from nearspan.faces.scanning import Look, scan
from nearspan.faces.voting import confirmed

USUAL_SMALLEST, SMALLEST = 30, 24  # pixels
FIRST_LOOK = Look(FACE, across=32)
# The most that leaves a 12-megapixel JPEG under twice the time of decoding it in full.
HURRIED_ACROSS = 15
# For a face that leans, is shaded by a cap, fills the picture, or falls between the windows of the first look.
SECOND_LOOKS = (
    Look(FACE, across=6, size_step=1.04, overhang=2),
    Look(SECOND_FACE, across=10, size_step=1.1, overhang=2),
    Look(FACE, across=12, roll=-25),
    Look(FACE, across=12, roll=25),
)
FINEST_ACROSS, FINEST_ASKED_ACROSS = 64, 128
FINER = 1.44  # two of the first look's steps
SIMILAR = 1.5  # in size
MOST_GUESSES = 256
HEAD = 1.6  # in faces' sizes


def find_faces(
    picture: Image.Image, min_face: float | None = None, max_faces: int | None = None, hurried: bool = False
) -> list[Face]:
    """The faces in an upright picture, the most prominent first. `min_face` is in this picture's pixels.

    Without `min_face`, faces that are small for their picture are looked for only where there is no other, or there
    is a crowd. With `hurried`, more of them count as small.
    """
    long_side = max(picture.size)
    if min_face:
        smallest = finest = max(min_face / FIRST_LOOK.size_step, FACE.window, long_side / FINEST_ASKED_ACROSS)
    else:
        smallest = max(USUAL_SMALLEST, long_side / (HURRIED_ACROSS if hurried else FIRST_LOOK.across))
        finest = max(SMALLEST, long_side / FINEST_ACROSS)
    search = Search(picture.convert("L"), smallest, finest)
    search.look_finer()
    search.look_again()
    while search.look_finer():
        pass
    wanted = [face for face in search.faces if face.size >= (min_face or 0)]
    return sorted(wanted, key=lambda face: -face.prominence)[:max_faces]


class Search:
    """The faces found so far in one picture, which has been scanned down to the size `smallest`."""

    def __init__(self, grey: Image.Image, smallest: float, finest: float) -> None:
        self.faces: list[Face] = []
        self._grey, self._smallest, self._finest = grey, smallest, finest
        self._try(scan(grey, FIRST_LOOK, smallest))

    def look_finer(self) -> bool:
        """Scan for smaller faces if there is reason to, and say whether there was."""
        crowded = len(self.faces) > 1 and min(face.size for face in self.faces) < SIMILAR * self._smallest
        if self._smallest <= self._finest or (self.faces and not crowded):
            return False
        scanned, self._smallest = self._smallest, max(self._smallest / FINER, self._finest)
        self._try(scan(self._grey, FIRST_LOOK, self._smallest, max(self._smallest, 0.99 * scanned)))
        return True

    def look_again(self) -> None:
        """Try the slower looks, until there is a sure face."""
        for look in SECOND_LOOKS:
            if any(face.confidence == 1 for face in self.faces):
                return
            sizes = self._smallest, max(self._grey.size) / look.across, *(face.size / SIMILAR for face in self.faces)
            self._try(scan(self._grey, look, max(sizes)))

    def _try(self, guesses: list[Face]) -> None:
        """Keep the guesses that are new faces. Of two in one place the surer stays."""
        for guess in guesses[:MOST_GUESSES]:
            if any(face.confidence == 1 and face.covers(guess) for face in self.faces):
                continue
            if found := confirmed(self._grey, guess):
                rivals = [face for face in self.faces if face.covers(found) or found.covers(face)]
                if all(found.confidence > face.confidence for face in rivals):
                    self.faces = [face for face in self.faces if face not in rivals]
                    self.faces.append(replace(found, in_view=self._in_view(found)))

    def _in_view(self, face: Face) -> float:
        head = replace(face, size=HEAD * face.size)
        box = head.box(*self._grey.size)
        return min(box.width * box.height / head.size**2, 1.0)
