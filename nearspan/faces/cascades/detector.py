"""Finding faces with OpenCV's cascades: scan for places, then confirm and level each."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from nearspan.faces.cascades.classifiers import FACE, SECOND_FACE
from nearspan.faces.cascades.coarse_scan import Look, scan
from nearspan.faces.cascades.votes import confirmed
from nearspan.faces.exposure import brightened, exposed, middle, shadows_lifted
from nearspan.faces.face import Face
from nearspan.faces.pyramid import Views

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
SHADOW_LOOKS = (FIRST_LOOK, SECOND_LOOKS[1])
FINEST_ACROSS, FINEST_ASKED_ACROSS = 64, 128
FINER = 1.44  # two of the first look's steps
SIMILAR = 1.5  # in size
MOST_GUESSES = 256
WHOLE_HEAD = 0.9
SEARCHED_SIDE = 1000
LARGE_PHOTO = 6_000_000  # pixels


class CascadeDetector:
    """Finds frontal faces that lean by up to about 30°. It sees no landmarks, so its faces have the nominal ones."""

    searched_side = SEARCHED_SIDE
    detailed_face = 44
    quick_cuts = False
    glanced_face, glanced_across = FACE.window, 24

    def find(self, views: Views, min_face: float | None, min_confidence: float | None) -> list[Face]:
        picture = views.at(FACE.window / min_face if min_face else 0)
        hurried = picture.size[0] * picture.size[1] >= LARGE_PHOTO
        found = find_faces(picture.image, min_face and min_face * picture.scale, hurried=hurried)
        return [face.moved(1 / picture.scale) for face in found if face.confidence >= (min_confidence or 0)]

    def glance(self, pixels: NDArray[np.uint8]) -> list[Face]:
        grey = _exposed(Image.fromarray(pixels))
        return scan(grey, FIRST_LOOK, FACE.window)[:MOST_GUESSES]

    def near(self, image: Image.Image, guess: Face) -> Face | None:
        grey = np.asarray(image.convert("L"))
        return confirmed(Image.fromarray(brightened(grey, middle(grey))), guess)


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
    search = Search(_exposed(picture), smallest, finest)
    search.look_into_shadows()
    search.look_finer()
    search.look_again()
    while search.look_finer():
        pass
    wanted = [face for face in search.faces if face.size >= (min_face or 0)]
    return sorted(wanted, key=lambda face: -face.prominence)[:max_faces]


def _exposed(picture: Image.Image) -> Image.Image:
    return Image.fromarray(exposed(np.asarray(picture.convert("L"))))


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

    def look_into_shadows(self) -> None:
        """OpenCV skips windows of low contrast, so a backlit face is seen only with the shadows lifted."""
        if not self._sure and (lifted := shadows_lifted(np.asarray(self._grey))) is not None:
            grey = Image.fromarray(lifted)
            for look in SHADOW_LOOKS:
                if not self._sure:
                    self._try(scan(grey, look, max(self._smallest, max(grey.size) / look.across)), grey)

    @property
    def _sure(self) -> bool:
        """A head that the edge cuts may be a bystander's, however sure it is, so the search goes on."""
        return any(face.confidence == 1 and face.in_view >= WHOLE_HEAD for face in self.faces)

    def look_again(self) -> None:
        """Try the slower looks, until there is a sure face."""
        for look in SECOND_LOOKS:
            if self._sure:
                return
            sizes = self._smallest, max(self._grey.size) / look.across, *(face.size / SIMILAR for face in self.faces)
            self._try(scan(self._grey, look, max(sizes)))

    def _try(self, guesses: list[Face], grey: Image.Image | None = None) -> None:
        """Keep the guesses that are new faces. Of two in one place the surer stays."""
        for guess in guesses[:MOST_GUESSES]:
            if any(face.confidence == 1 and face.covers(guess) for face in self.faces):
                continue
            if found := confirmed(grey or self._grey, guess):
                rivals = [face for face in self.faces if face.covers(found) or found.covers(face)]
                if all(found.confidence > face.confidence for face in rivals):
                    self.faces = [face for face in self.faces if face not in rivals]
                    self.faces.append(found.within(*self._grey.size))
