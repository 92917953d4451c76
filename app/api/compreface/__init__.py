"""CompreFace's REST API under /api/v1, as a thin layer over the services."""

from app.api.compreface import examples, recognition, subjects
from app.api.compreface.dialect import CompreFace

__all__ = ["ROUTERS", "CompreFace"]

ROUTERS = (recognition.router, examples.router, subjects.router)
