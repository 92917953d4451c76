"""What cross-validation says about a model and its gallery."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Confusion:
    subject: int
    confused_with: int
    count: int


@dataclass(frozen=True)
class Suspect:
    sample: int
    subject: int
    looks_like: int


@dataclass(frozen=True)
class Quality:
    """Subjects are labels and samples are ids."""

    measured: bool
    note: str | None = None
    rank1: float | None = None
    rejected: float | None = None
    confusions: tuple[Confusion, ...] = ()
    suspects: tuple[Suspect, ...] = ()
