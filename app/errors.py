"""What can go wrong in the service, beyond what can in the library. Each class is one problem `code`."""

from nearspan.errors import NearspanError


class Unauthorized(NearspanError):
    status, code, title = 401, "unauthorized", "A valid key is needed"


class Forbidden(NearspanError):
    status, code, title = 403, "forbidden", "This key may not do that"


class NotFound(NearspanError):
    status, code, title = 404, "not_found", "Not found"


class GalleryNotFound(NearspanError):
    status, code, title = 404, "gallery_not_found", "No such gallery"


class SampleNotFound(NearspanError):
    status, code, title = 404, "sample_not_found", "No such sample"


class ModelNotFound(NearspanError):
    status, code, title = 404, "model_not_found", "No such model"


class JobNotFound(NearspanError):
    status, code, title = 404, "job_not_found", "No such job"


class VisitorNotFound(NearspanError):
    status, code, title = 404, "visitor_not_found", "No such visitor"


class KeyNotFound(NearspanError):
    status, code, title = 404, "key_not_found", "No such key"


class TooSlow(NearspanError):
    status, code, title = 408, "too_slow", "The body came too slowly"


class GalleryExists(NearspanError):
    status, code, title = 409, "gallery_exists", "The gallery exists"


class SubjectExists(NearspanError):
    status, code, title = 409, "subject_exists", "The subject exists"


class NotCancellable(NearspanError):
    status, code, title = 409, "not_cancellable", "The job cannot be cancelled"


class Cancelled(NearspanError):
    status, code, title = 409, "cancelled", "The job was cancelled"


class Busy(NearspanError):
    status, code, title = 503, "busy", "The server is busy"


class StorageUnavailable(NearspanError):
    status, code, title = 503, "storage_unavailable", "Storage is unavailable"


class StorageFull(NearspanError):
    status, code, title = 507, "storage_full", "Storage is full"


class JobInterrupted(NearspanError):
    status, code, title = 503, "job_interrupted", "The job was interrupted"


class OutOfMemory(NearspanError):
    status, code, title = 507, "out_of_memory", "The job ran out of memory"


class CannotStart(NearspanError):
    status, code, title = 503, "cannot_start", "The settings or the stored data cannot be used"
