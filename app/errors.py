"""What can go wrong in the service, beyond what can in the library, and the HTTP status of every error.

Each class is one problem `code`.
"""

from typing import Any

from nearspan.errors import NearspanError

# By code. Any other error of the library is the server's own fault.
LIBRARY_STATUSES = {
    "subject_not_found": 404,
    "not_trained": 409,
    "no_networks": 409,
    "too_large": 413,
    "unsupported_format": 415,
    "invalid_request": 422,
    "unreadable_image": 422,
    "blank_image": 422,
    "no_face_found": 422,
    "no_hand_found": 422,
    "several_faces": 422,
    "ambiguous_layout": 422,
    "not_enough_samples": 422,
    "face_too_small": 422,
    "poor_quality": 422,
    "mixed_frames": 422,
    "not_live": 422,
    "cannot_fetch": 502,
}


class ServiceError(NearspanError):
    status: int


def status_of(error: NearspanError | type[NearspanError]) -> int:
    return getattr(error, "status", None) or LIBRARY_STATUSES.get(error.code, 500)


def problem_of(error: NearspanError) -> dict[str, Any]:
    """The RFC 9457 body."""
    named = {"status": status_of(error), "title": error.title, "code": error.code, "detail": error.detail}
    return named | error.extras


class Unauthorized(ServiceError):
    status, code, title = 401, "unauthorized", "A valid key is needed"


class Forbidden(ServiceError):
    status, code, title = 403, "forbidden", "This key may not do that"


class NotFound(ServiceError):
    status, code, title = 404, "not_found", "Not found"


class GalleryNotFound(ServiceError):
    status, code, title = 404, "gallery_not_found", "No such gallery"


class SampleNotFound(ServiceError):
    status, code, title = 404, "sample_not_found", "No such sample"


class ModelNotFound(ServiceError):
    status, code, title = 404, "model_not_found", "No such model"


class JobNotFound(ServiceError):
    status, code, title = 404, "job_not_found", "No such job"


class SightingNotFound(ServiceError):
    status, code, title = 404, "sighting_not_found", "No such sighting"


class VisitorNotFound(ServiceError):
    status, code, title = 404, "visitor_not_found", "No such visitor"


class KeyNotFound(ServiceError):
    status, code, title = 404, "key_not_found", "No such key"


class TooSlow(ServiceError):
    status, code, title = 408, "too_slow", "The body came too slowly"


class GalleryExists(ServiceError):
    status, code, title = 409, "gallery_exists", "The gallery exists"


class SubjectExists(ServiceError):
    status, code, title = 409, "subject_exists", "The subject exists"


class SubjectChanged(ServiceError):
    status, code, title = 412, "subject_changed", "The subject is not as it was read"


class SubjectExpired(ServiceError):
    status, code, title = 409, "subject_expired", "The subject's date has passed"

    @classmethod
    def on(cls, day: str | None) -> "SubjectExpired":
        return cls(f"The subject expired on {day}, so they can have no samples. First give them a later date, or none.")


class NotCancellable(ServiceError):
    status, code, title = 409, "not_cancellable", "The job cannot be cancelled"


class Cancelled(ServiceError):
    status, code, title = 409, "cancelled", "The job was cancelled"


class Busy(ServiceError):
    status, code, title = 503, "busy", "The server is busy"


class StorageUnavailable(ServiceError):
    status, code, title = 503, "storage_unavailable", "Storage is unavailable"


class StorageFull(ServiceError):
    status, code, title = 507, "storage_full", "Storage is full"


class JobInterrupted(ServiceError):
    status, code, title = 503, "job_interrupted", "The job was interrupted"


class OutOfMemory(ServiceError):
    status, code, title = 507, "out_of_memory", "The job ran out of memory"


class CannotStart(ServiceError):
    status, code, title = 503, "cannot_start", "The settings or the stored data cannot be used"
