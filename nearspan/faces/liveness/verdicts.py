"""Whether a face is live, what that makes of a passage, and whom a caller's mode refuses."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, get_args

from nearspan.core.domain import Liveness
from nearspan.errors import InvalidRequest, NotLive

# Of a passage's frames, the shares that make it a picture, and that make it live. More frames are not more tries.
PICTURED_SHARE, LIVE_SHARE = 1 / 3, 1 / 2


class Verdict(NamedTuple):
    live: bool | None  # None where it cannot be told.
    cause: str = ""  # Why it is not true: a key of ADVICE.

    def refusal(self, mode: Liveness) -> NotLive | None:
        refused = (mode == "check" and self.live is False) or (mode == "require" and not self.live)
        return NotLive(ADVICE[self.cause], cause=self.cause) if refused else None


LIVE, UNCHECKED = Verdict(True), Verdict(None, "unchecked")
PICTURE, ENROLLED_PHOTO = Verdict(False, "picture"), Verdict(False, "enrolled_photo")
ADVICE = {
    "picture": "This looks like a photo or a screen, and not a person. Look at the camera yourself, in even light.",
    "enrolled_photo": "This is an enrolled photo, shown again. Look at the camera yourself.",
    "grey": "A grey or infrared picture cannot show that a face is live. Use a colour camera, and enough light for it.",
    "small": "The face is too small to tell whether it is live. Come closer.",
    "close": "The face fills too much of the picture to tell whether it is live. Step back, and send the whole frame.",
    "blurred": "The face is too blurred to tell whether it is live. Hold still, and check the focus and the light.",
    "unchecked": "Only a whole photo, in a gallery of the kind `face`, can show that somebody is live.",
}


def check_mode(mode: str) -> None:
    """A misspelt mode must not pass for `off`."""
    if mode not in get_args(Liveness):
        raise InvalidRequest(f"liveness must be one of {', '.join(get_args(Liveness))}, not {mode!r}.")


def pooled(frames: Sequence[Verdict]) -> Verdict:
    """The verdict on one or more frames of one person."""
    pictured = [frame for frame in frames if frame.live is False]
    if len(pictured) >= PICTURED_SHARE * len(frames):
        return _commonest(pictured)
    if frames.count(LIVE) >= LIVE_SHARE * len(frames):
        return LIVE
    return _commonest([frame for frame in frames if frame.live is None])


def _commonest(verdicts: Sequence[Verdict]) -> Verdict:
    return Counter(verdicts).most_common(1)[0][0]
