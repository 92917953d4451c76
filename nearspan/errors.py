"""What can go wrong, in the contract's words. Each class is one problem `code`."""

from typing import Any, Self


class NearspanError(Exception):
    """A failure that the caller can act on. `detail` names the file or field, the cause and the way out."""

    code: str = "internal_error"
    title: str = "Internal error"

    def __init__(self, detail: str, **extras: Any) -> None:
        super().__init__(detail)
        self.detail = detail
        self.extras = extras

    def about(self, source: str) -> Self:
        """The same failure, with the file or field that caused it named first."""
        return type(self)(f"{source}: {self.detail}", **self.extras)


class SubjectNotFound(NearspanError):
    code, title = "subject_not_found", "No such subject"


class NotTrained(NearspanError):
    code, title = "not_trained", "The gallery has no model"


class TooLarge(NearspanError):
    code, title = "too_large", "Too large"


class UnsupportedFormat(NearspanError):
    code, title = "unsupported_format", "Unsupported format"


class InvalidRequest(NearspanError):
    code, title = "invalid_request", "Invalid request"


class WrongShape(InvalidRequest):
    """A good picture that would have to be squashed to fit its gallery."""


class UnreadableImage(NearspanError):
    code, title = "unreadable_image", "The picture cannot be read"


class BlankImage(NearspanError):
    code, title = "blank_image", "The picture is blank"


class NoFaceFound(NearspanError):
    code, title = "no_face_found", "No face was found"


class NoHandFound(NearspanError):
    code, title = "no_hand_found", "No hand was found"


class SeveralFaces(NearspanError):
    code, title = "several_faces", "There are several faces"


class AmbiguousLayout(NearspanError):
    code, title = "ambiguous_layout", "The archive's layout is ambiguous"


class NotEnoughSamples(NearspanError):
    code, title = "not_enough_samples", "Not enough samples"


class FaceTooSmall(NearspanError):
    code, title = "face_too_small", "The face is too small to judge"


class PoorQuality(NearspanError):
    code, title = "poor_quality", "The picture is too poor to identify anybody"


class PoorHand(PoorQuality):
    """A hand that was found, and does not show its creases."""


class MixedFrames(NearspanError):
    code, title = "mixed_frames", "The frames show different subjects"


class NotLive(NearspanError):
    code, title = "not_live", "The face is not known to be live"

    @property
    def cause(self) -> str:
        """One word for why: see docs/liveness.md."""
        return str(self.extras["cause"])


class NoNetworks(NearspanError):
    code, title = "no_networks", "Networks are needed"
