"""What can go wrong, in the contract's words. Each class is one problem `code`."""

from typing import Any, ClassVar, Self


class NearspanError(Exception):
    """A failure that the caller can act on. `detail` names the file or field, the cause and the way out."""

    status: ClassVar[int] = 500
    code: ClassVar[str] = "internal_error"
    title: ClassVar[str] = "Internal error"

    def __init__(self, detail: str, **extras: Any) -> None:
        super().__init__(detail)
        self.detail = detail
        self.extras = extras

    def about(self, source: str) -> Self:
        """The same failure, with the file or field that caused it named first."""
        return type(self)(f"{source}: {self.detail}", **self.extras)

    def problem(self) -> dict[str, Any]:
        """The RFC 9457 body."""
        return {"status": self.status, "title": self.title, "code": self.code, "detail": self.detail, **self.extras}


class Unauthorized(NearspanError):
    status, code, title = 401, "unauthorized", "A valid key is needed"


class Forbidden(NearspanError):
    status, code, title = 403, "forbidden", "This key may not do that"


class NotFound(NearspanError):
    status, code, title = 404, "not_found", "Not found"


class GalleryNotFound(NearspanError):
    status, code, title = 404, "gallery_not_found", "No such gallery"


class SubjectNotFound(NearspanError):
    status, code, title = 404, "subject_not_found", "No such subject"


class SampleNotFound(NearspanError):
    status, code, title = 404, "sample_not_found", "No such sample"


class ModelNotFound(NearspanError):
    status, code, title = 404, "model_not_found", "No such model"


class JobNotFound(NearspanError):
    status, code, title = 404, "job_not_found", "No such job"


class KeyNotFound(NearspanError):
    status, code, title = 404, "key_not_found", "No such key"


class GalleryExists(NearspanError):
    status, code, title = 409, "gallery_exists", "The gallery exists"


class SubjectExists(NearspanError):
    status, code, title = 409, "subject_exists", "The subject exists"


class NotTrained(NearspanError):
    status, code, title = 409, "not_trained", "The gallery has no model"


class NotCancellable(NearspanError):
    status, code, title = 409, "not_cancellable", "The job cannot be cancelled"


class Cancelled(NearspanError):
    status, code, title = 409, "cancelled", "The job was cancelled"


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


class Busy(NearspanError):
    status, code, title = 503, "busy", "The server is busy"


class StorageUnavailable(NearspanError):
    status, code, title = 503, "storage_unavailable", "Storage is unavailable"


class StorageFull(NearspanError):
    status, code, title = 507, "storage_full", "Storage is full"


class FaceTooSmall(NearspanError):
    status, code, title = 422, "face_too_small", "The face is too small to judge"


class JobInterrupted(NearspanError):
    status, code, title = 503, "job_interrupted", "The job was interrupted"


class OutOfMemory(NearspanError):
    status, code, title = 507, "out_of_memory", "The job ran out of memory"


class CannotStart(NearspanError):
    status, code, title = 503, "cannot_start", "The settings or the stored data cannot be used"
