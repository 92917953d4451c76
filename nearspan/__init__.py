"""Recognising faces and knuckles: `Recognizer` in this process, and `Client` on a nearspan server.

The records that a `Client` returns are in `nearspan.schemas`.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nearspan.client.errors import Unreachable as Unreachable
    from nearspan.client.operations import Client as Client
    from nearspan.comparison.pairwise import compare as compare
    from nearspan.core.answers import Answer as Answer
    from nearspan.core.answers import Decision as Decision
    from nearspan.core.answers import Identification as Identification
    from nearspan.core.answers import Match as Match
    from nearspan.core.answers import PairDecision as PairDecision
    from nearspan.core.recipe import Recipe as Recipe
    from nearspan.errors import NearspanError as NearspanError
    from nearspan.faces.detection import FoundFace as FoundFace
    from nearspan.faces.detection import detect as detect
    from nearspan.hands.finder import detect_hands as detect_hands
    from nearspan.recognizer import Recognizer as Recognizer
    from nearspan.schemas.recognition import Verification as Verification

# onnxruntime reports to its makers, and writes a device id, unless this is set before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

_MODULES = {
    "Recognizer": "recognizer",
    "compare": "comparison.pairwise",
    "detect": "faces.detection",
    "detect_hands": "hands.finder",
    "Recipe": "core.recipe",
    "Identification": "core.answers",
    "Answer": "core.answers",
    "Match": "core.answers",
    "Decision": "core.answers",
    "PairDecision": "core.answers",
    "FoundFace": "faces.detection",
    "NearspanError": "errors",
    "Client": "client.operations",
    "Verification": "schemas.recognition",
    "Unreachable": "client.errors",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    """Each name loads when it is first used: the library needs no HTTP, and the client no numerics."""
    if name not in _MODULES:
        raise AttributeError(f"module 'nearspan' has no attribute '{name}'")
    return getattr(import_module(f"nearspan.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
