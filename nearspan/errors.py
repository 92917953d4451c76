"""What can go wrong, in the contract's words. Each class is one problem `code`."""

from typing import Any, Self


class NearspanError(Exception):
    """A failure that the caller can act on. `detail` names the file or field, the cause and the way out."""

    status: int = 500
    code: str = "internal_error"
    title: str = "Internal error"

    def __init__(self, detail: str, **extras: Any) -> None:
        super().__init__(detail)
        self.detail = detail
        self.extras = extras

    def about(self, source: str) -> Self:
        """The same failure, with the file or field that caused it named first."""
        return type(self)(f"{source}: {self.detail}", **self.extras)

    @property
    def problem(self) -> dict[str, Any]:
        """The RFC 9457 body."""
        return {"status": self.status, "title": self.title, "code": self.code, "detail": self.detail, **self.extras}


class SubjectNotFound(NearspanError):
    status, code, title = 404, "subject_not_found", "No such subject"


class NotTrained(NearspanError):
    status, code, title = 409, "not_trained", "The gallery has no model"


class TooLarge(NearspanError):
    status, code, title = 413, "too_large", "Too large"


class UnsupportedFormat(NearspanError):
    status, code, title = 415, "unsupported_format", "Unsupported format"


class InvalidRequest(NearspanError):
    status, code, title = 422, "invalid_request", "Invalid request"


class WrongShape(InvalidRequest):
    """A good picture that would have to be squashed to fit its gallery."""


class UnreadableImage(NearspanError):
    status, code, title = 422, "unreadable_image", "The picture cannot be read"


class BlankImage(NearspanError):
    status, code, title = 422, "blank_image", "The picture is blank"


class NoFaceFound(NearspanError):
    status, code, title = 422, "no_face_found", "No face was found"


class SeveralFaces(NearspanError):
    status, code, title = 422, "several_faces", "There are several faces"


class AmbiguousLayout(NearspanError):
    status, code, title = 422, "ambiguous_layout", "The archive's layout is ambiguous"


class NotEnoughSamples(NearspanError):
    status, code, title = 422, "not_enough_samples", "Not enough samples"


class FaceTooSmall(NearspanError):
    status, code, title = 422, "face_too_small", "The face is too small to judge"


class PoorQuality(NearspanError):
    status, code, title = 422, "poor_quality", "The picture is too poor to identify anybody"


class MixedFrames(NearspanError):
    status, code, title = 422, "mixed_frames", "The frames show different subjects"


class NoNetworks(NearspanError):
    status, code, title = 409, "no_networks", "The face networks are needed"
