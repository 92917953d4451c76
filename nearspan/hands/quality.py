"""Whether a hand shows enough of its knuckles to be enrolled or named."""

import statistics

from nearspan.hands.frames import Pixels
from nearspan.hands.hand import Hand
from nearspan.hands.knuckles import FINGERS, JOINTS, cuts_of, detail

FEWEST_FINGERS = 2
# A finger's length from its base to its last joint, in the photo's pixels.
SHORTEST_FINGER, SHORTEST_GOOD_FINGER = 50, 80
# The depth of fine lines, as a share of the brightness. Under the first a knuckle is as flat as a plaster.
FLAT, FAINT = 0.0008, 0.003
# Fine lines over coarse. The hands of 11k Hands have 0.5 or more, even those that are blurred by movement.
LEAST_SHARPNESS, LEAST_GOOD_SHARPNESS = 0.42, 0.6


def assess(hand: Hand, region: Pixels) -> tuple[str | None, tuple[str, ...]]:
    """Why it can be neither enrolled nor named, if so, and what else makes it a poor sample."""
    if hand.straight.sum() < FEWEST_FINGERS:
        return "The hand is closed. Stretch the fingers out flat, with the back of the hand to the camera.", ()
    if hand.shows_palm:
        return "This is a palm. Turn the hand over, so that its back faces the camera.", ()
    if hand.finger_length < SHORTEST_FINGER:
        return "The hand is too small to show its creases. Hold it closer, so that it fills the picture.", ()
    fine, coarse = detail(cuts_of(region)[JOINTS.index("middle") :: len(JOINTS)])
    seen = coarse >= FLAT
    if seen.sum() < FEWEST_FINGERS:
        return "The knuckles cannot be seen. Show the bare fingers whole, in focus and in even light.", ()
    sharpness = statistics.median(fine[seen] / coarse[seen])
    if sharpness < LEAST_SHARPNESS:
        return "The hand is too blurred to show its creases. Hold it still, in good light, until it is in focus.", ()
    warnings = []
    if hand.finger_length < SHORTEST_GOOD_FINGER:
        warnings.append("The hand is small. Hold it closer, so that it fills the picture.")
    elif sharpness < LEAST_GOOD_SHARPNESS:
        warnings.append("The hand is blurred. Use a sharper photo.")
    if unseen := [finger for finger, is_seen in zip(FINGERS, seen, strict=True) if not is_seen]:
        warnings.append(f"No knuckle shows on the {' or '.join(unseen)} finger. Show all four, bare and stretched out.")
    return None, tuple(warnings)
