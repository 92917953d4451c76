"""Recognising faces and knuckles: `Recognizer` in this process, and `Client` on a nearspan server."""

from typing import TYPE_CHECKING, Any

from nearspan.client.errors import Unreachable
from nearspan.client.face_records import DetectedFace, Detection, EmbeddedFace, Embeddings, NetworksInUse
from nearspan.client.import_records import FailedFile, FileWarning, Imported, ImportedSubject, RosterReport, SkippedFile
from nearspan.client.operations import Client
from nearspan.client.records import (
    AuditEntry,
    Candidate,
    Classification,
    EnrolledSample,
    Enrolment,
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
from nearspan.errors import NearspanError

if TYPE_CHECKING:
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
    "Enrolment",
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
]


def __getattr__(name: str) -> Any:
    """A program that only uses the client loads no numerics."""
    if name == "Recognizer":
        from nearspan.recognizer import Recognizer

        return Recognizer
    raise AttributeError(f"module 'nearspan' has no attribute '{name}'")
