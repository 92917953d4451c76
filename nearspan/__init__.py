"""Recognising faces and knuckles: `Recognizer` in this process, and `Client` on a nearspan server."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nearspan.client.errors import Unreachable
    from nearspan.client.face_records import DetectedFace, Detection, EmbeddedFace, Embeddings, NetworksInUse
    from nearspan.client.import_records import (
        FailedFile,
        FileWarning,
        Imported,
        ImportedSubject,
        RosterReport,
        SkippedFile,
    )
    from nearspan.client.operations import Client
    from nearspan.client.records import (
        AuditEntry,
        Candidate,
        Classification,
        EnrolledSample,
        Enrollment,
        Evaluation,
        Explanation,
        Gallery,
        Job,
        Key,
        Model,
        Problem,
        Quality,
        RecipeResult,
        Result,
        Sample,
        Subject,
        SubjectSummary,
        Verification,
    )
    from nearspan.client.requests import EvaluationOptions, Recipe
    from nearspan.client.sightings import Attendance, Sighting, Visitor
    from nearspan.comparison.pairwise import compare
    from nearspan.errors import NearspanError
    from nearspan.faces.detection import detect
    from nearspan.recognizer import Recognizer

__all__ = [
    "Attendance",
    "AuditEntry",
    "Candidate",
    "Classification",
    "Client",
    "DetectedFace",
    "Detection",
    "EmbeddedFace",
    "Embeddings",
    "EnrolledSample",
    "Enrollment",
    "Evaluation",
    "EvaluationOptions",
    "Explanation",
    "FailedFile",
    "FileWarning",
    "Gallery",
    "Imported",
    "ImportedSubject",
    "Job",
    "Key",
    "Model",
    "NearspanError",
    "NetworksInUse",
    "Problem",
    "Quality",
    "Recipe",
    "RecipeResult",
    "Recognizer",
    "Result",
    "RosterReport",
    "Sample",
    "Sighting",
    "SkippedFile",
    "Subject",
    "SubjectSummary",
    "Unreachable",
    "Verification",
    "Visitor",
    "compare",
    "detect",
]
_LIBRARY_MODULES = {"Recognizer": "recognizer", "compare": "comparison.pairwise", "detect": "faces.detection"}
_CLIENT_MODULES = ("errors", "requests", "records", "face_records", "import_records", "sightings", "operations")


def __getattr__(name: str) -> Any:
    """Each name loads when it is first used: the library needs no HTTP, and the client no numerics."""
    if name in _LIBRARY_MODULES:
        return getattr(import_module(f"nearspan.{_LIBRARY_MODULES[name]}"), name)
    if name in __all__:
        for path in _CLIENT_MODULES:
            if hasattr(module := import_module(f"nearspan.client.{path}"), name):
                return getattr(module, name)
    raise AttributeError(f"module 'nearspan' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
