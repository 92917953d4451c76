"""Finding faces with OpenCV's cascades: scan for places, confirm each, and level it by the eyes."""

from dataclasses import replace

from PIL import Image

from app.imaging.faces.cascades import FACE, SECOND_FACE
from app.imaging.faces.face import Face
from app.imaging.faces.scanning import Look, scan
from app.imaging.faces.voting import confirmed

SMALLEST_FACE = 26
# The most that a 12-megapixel JPEG can have, and still take less than twice the time of decoding it in full.
FIRST_LOOK = Look(FACE, across=20)
# For a face that leans, is shaded by a cap, or falls between the windows of the first look.
SECOND_LOOKS = (
    Look(FACE, across=6, size_step=1.04),
    Look(SECOND_FACE, across=10, size_step=1.1),
    Look(FACE, across=12, roll=-25),
    Look(FACE, across=12, roll=25),
)
CROWD_ACROSS, MOST_ACROSS = 64, 128
CROWD = 1.5  # where a face is so near the smallest size scanned, there may be smaller ones
MOST_GUESSES = 256
HEAD = 1.6  # in faces' sizes


def find_faces(picture: Image.Image, min_face: float | None = None, max_faces: int | None = None) -> list[Face]:
    """The faces in an upright picture, the most prominent first. `min_face` is in this picture's pixels.

    Without `min_face`, very small faces are looked for only where there is no other, or there is a crowd.
    """
    grey, long_side = picture.convert("L"), max(picture.size)
    if min_face:
        faces = _search(grey, max(min_face / FIRST_LOOK.size_step, FACE.window, long_side / MOST_ACROSS), 0)
    else:
        least = max(SMALLEST_FACE, long_side / CROWD_ACROSS)
        faces = _search(grey, max(least, long_side / FIRST_LOOK.across), least)
    wanted = [face for face in faces if face.size >= (min_face or 0)]
    return sorted(wanted, key=lambda face: -face.prominence)[:max_faces]


def _search(grey: Image.Image, smallest: float, least: float) -> list[Face]:
    """The faces from `smallest` up, and from `least` up if those leave reason to look further."""
    faces = _with_confirmed([], grey, scan(grey, FIRST_LOOK, smallest))
    for look in SECOND_LOOKS:
        if any(face.confidence == 1 for face in faces):
            break
        start = max(smallest, max(grey.size) / look.across, *(face.size / CROWD for face in faces))
        faces = _with_confirmed(faces, grey, scan(grey, look, start))
    while (
        least
        and smallest >= least * FIRST_LOOK.size_step
        and (not faces or min(f.size for f in faces) < CROWD * smallest)
    ):
        smallest, largest = max(smallest / 2, least), smallest
        faces = _with_confirmed(faces, grey, scan(grey, FIRST_LOOK, smallest, largest))
    return faces


def _with_confirmed(faces: list[Face], grey: Image.Image, guesses: list[Face]) -> list[Face]:
    """The faces so far, and those of the guesses that are new ones. Of two in one place the surer stays."""
    for guess in guesses[:MOST_GUESSES]:
        if any(face.confidence == 1 and face.covers(guess) for face in faces):
            continue
        if found := confirmed(grey, guess):
            rivals = [face for face in faces if face.covers(found) or found.covers(face)]
            if all(found.confidence > face.confidence for face in rivals):
                faces = [replace(found, in_view=_in_view(found, grey)), *(face for face in faces if face not in rivals)]
    return faces


def _in_view(face: Face, picture: Image.Image) -> float:
    head = replace(face, size=HEAD * face.size)
    box = head.box(*picture.size)
    return min(box.width * box.height / head.size**2, 1.0)
