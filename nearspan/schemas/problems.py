"""An error, as RFC 9457 has it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Problem:
    """`code` is stable. `detail` names the file or field, the cause and the way out."""

    __pydantic_config__ = {"extra": "allow"}  # noqa: RUF012

    status: int
    title: str
    code: str
    detail: str
    cause: str | None = None  # Of `not_live`: one word for why.
