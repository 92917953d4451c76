"""What the client raises."""

from collections.abc import Mapping
from typing import Any

from nearspan.errors import NearspanError


class ReportedError(NearspanError):
    """A problem that the server reported. `problem` is all of it, with extras such as `boxes` or `options`."""

    def __init__(self, problem: Mapping[str, Any]) -> None:
        super().__init__(problem["detail"])
        self.args, self.problem = (problem,), dict(problem)
        self.title, self.extras = problem.get("title", self.title), self.problem
        status: Any = problem.get("status")  # None where no answer came.
        self.status, self.code = status, problem["code"]

    def __str__(self) -> str:
        return f"{self.detail} ({self.code})"


class Unreachable(ReportedError):
    """No whole answer came. The code is `unreachable` if nothing was sent, else `no_answer`: it may have been done."""
