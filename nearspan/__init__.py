"""The Python client for a nearspan server."""

from nearspan.client.errors import Unreachable
from nearspan.client.operations import Client
from nearspan.client.records import (
    AuditEntry,
    Candidate,
    Classification,
    EnrolledSample,
    Enrolment,
    Evaluation,
    Explanation,
    FailedFile,
    Gallery,
    Imported,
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
from nearspan.errors import NearspanError

__all__ = [
    "AuditEntry",
    "Candidate",
    "Classification",
    "Client",
    "EnrolledSample",
    "Enrolment",
    "Evaluation",
    "EvaluationOptions",
    "Explanation",
    "FailedFile",
    "Gallery",
    "Imported",
    "Job",
    "Key",
    "Model",
    "NearspanError",
    "Problem",
    "Quality",
    "Recipe",
    "RecipeResult",
    "Result",
    "Sample",
    "Subject",
    "SubjectSummary",
    "Unreachable",
    "Verification",
]
