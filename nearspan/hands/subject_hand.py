"""Which of a photo's hands is to be enrolled."""

from collections.abc import Sequence

from nearspan.core.domain import Box
from nearspan.errors import NoHandFound, SeveralFaces
from nearspan.faces.subject_face import CLEAR_LEAD
from nearspan.hands.finder import FoundHand


def doubt_about(found: Sequence[FoundHand]) -> SeveralFaces | None:
    """What to tell the caller, unless the first hand is clearly the largest. Two hands may be two people's."""
    if len(found) == 1 or found[0].hand.finger_length >= CLEAR_LEAD * found[1].hand.finger_length:
        return None
    return SeveralFaces(
        f"There are {len(found)} hands, and they may not be one person's. "
        "Enrol one at a time: send its box as the field box (x,y,width,height), or a photo of it alone.",
        boxes=[list(one.box) for one in found],
    )


def hand_in(box: Box, found: Sequence[FoundHand]) -> FoundHand:
    """The hand that a caller points at: of those whose own box has its centre in this one, the most central."""
    off = [_centre(one.box) - _centre(box) for one in found]
    inside = [at for at, by in enumerate(off) if 2 * abs(by.real) <= box.width and 2 * abs(by.imag) <= box.height]
    if not inside:
        raise NoHandFound("No hand was found in the box. Give one that classify or detect gave, or leave it out.")
    return found[min(inside, key=lambda at: abs(off[at]))]


def _centre(box: Box) -> complex:
    return complex(box.x + box.width / 2, box.y + box.height / 2)
