"""What an import reports. Each list holds its first thousand entries, and has a count of them all."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class FailedFile:
    """`boxes` are the faces to choose from, where there were several."""

    path: str
    code: str
    detail: str
    subject: str | None = None
    boxes: list[list[int]] = field(default_factory=list)


@dataclass(frozen=True)
class FileWarning:
    path: str
    subject: str | None
    code: str
    detail: str
    sample_id: str | None = None
    boxes: list[list[int]] = field(default_factory=list)


@dataclass(frozen=True)
class SkippedFile:
    path: str
    detail: str


@dataclass(frozen=True)
class ImportedSubject:
    """How many new samples a subject got. Only a preview has the other fields."""

    name: str
    sample_count: int
    files: list[str] = field(default_factory=list)
    exists: bool | None = None
    similar: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Person:
    name: str
    display_name: str | None = None


@dataclass(frozen=True)
class RosterReport:
    """`absent` are the gallery's subjects who are not on the roster. They are left as they are.

    Of those, `left` are the ones to retire: they have not been retired yet, and have no hidden or failed row either.
    `lapsing` have samples and a last day that has passed, so the import retires them.
    `name_columns` are those of its `columns` that gave the display names.
    """

    rows: int = 0
    created: int = 0
    updated: int = 0
    unchanged: int = 0
    without_picture: list[str] = field(default_factory=list)
    without_picture_count: int = 0
    without_row: list[str] = field(default_factory=list)
    without_row_count: int = 0
    absent: list[str] = field(default_factory=list)
    absent_count: int = 0
    joined: list[Person] = field(default_factory=list)
    joined_count: int = 0
    left: list[Person] = field(default_factory=list)
    left_count: int = 0
    lapsing: list[Person] = field(default_factory=list)
    lapsing_count: int = 0
    columns: list[str] = field(default_factory=list)
    name_columns: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Imported:
    enrolled: int
    duplicates: int
    skipped: int
    failed_count: int
    failed: list[FailedFile] = field(default_factory=list)
    subjects: int = 0
    by_subject: list[ImportedSubject] = field(default_factory=list)
    skipped_files: list[SkippedFile] = field(default_factory=list)
    warnings: list[FileWarning] = field(default_factory=list)
    warning_count: int = 0
    roster: RosterReport | None = None
    dry_run: bool = False
    chosen: list[FileWarning] = field(default_factory=list)  # Files whose face has since been enrolled by its box.
