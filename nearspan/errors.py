"""What the client raises."""

from collections.abc import Mapping
from typing import Any


class NearspanError(Exception):
    """A problem that the server reported. `problem` is all of it, with extras such as `boxes` or `options`."""

    def __init__(self, problem: Mapping[str, Any]) -> None:
        super().__init__(problem)
        self.problem = dict(problem)
        self.status: int | None = problem.get("status")
        self.code: str = problem["code"]
        self.detail: str = problem["detail"]

    def __str__(self) -> str:
        return f"{self.detail} ({self.code})"


class Unreachable(NearspanError):
    """No whole answer came. The code is `unreachable` if nothing was sent, else `no_answer`: it may have been done."""
