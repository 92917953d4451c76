"""What an import did, or would do."""

import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from app.storage.records import Subject
from nearspan.core.domain import Box, Caution
from nearspan.core.names import plain_spelling, updated_fields
from nearspan.errors import NearspanError
from nearspan.files.layouts import Plan, RosterOutline

MOST_LISTED = 1000


@dataclass
class Report:
    """Each list holds its first `MOST_LISTED` entries, and has a count of them all."""

    enrolled: int = 0
    subjects: int = 0
    duplicates: int = 0
    skipped: int = 0
    skipped_files: list[dict[str, Any]] = field(default_factory=list)
    failed: list[dict[str, Any]] = field(default_factory=list)
    failed_count: int = 0
    warnings: list[dict[str, Any]] = field(default_factory=list)
    warning_count: int = 0
    by_subject: list[dict[str, Any]] = field(default_factory=list)
    dry_run: bool = False
    roster: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        self._listed = {entry["name"]: entry for entry in self.by_subject}
        self.counted: set[str] = set(self._listed)
        self.pictured: set[str] = set()

    @classmethod
    def of(cls, plan: Plan, known: Mapping[str, Subject], left_out: Mapping[str, Caution], dry_run: bool) -> Self:
        """All that is plain before any file is read. Only a roster needs to have the gallery's subjects `known`."""
        report = cls(dry_run=dry_run)
        places = plan.first_paths() if left_out else {}
        for name, caution in left_out.items():
            report.warn(places.get(name, name), name, caution)
        for note in plan.skipped:
            report.skip(note.path, note.detail)
        for path, error in plan.failed:
            report.fail(path, error)
        for note in plan.warnings:
            report.warn(note.path, note.subject, Caution("layout", note.detail))
        if plan.roster:
            report.roster = _roster_report(plan, plan.roster, known)
        return report

    @classmethod
    def foreseen(cls, plan: Plan, known: Mapping[str, Subject], left_out: Mapping[str, Caution]) -> Self:
        """What the files' names alone lead one to expect."""
        report = cls.of(plan, known, left_out, dry_run=True)
        for entry, subject in plan.items:
            if subject in left_out:
                report.skip(entry.path, left_out[subject].detail)
            else:
                report.count(subject, enrolled=1)
        report.conclude(plan, known)
        return report

    def as_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def count(self, subject: str, enrolled: int = 0, duplicates: int = 0) -> None:
        self.enrolled += enrolled
        self.duplicates += duplicates
        if enrolled or duplicates:
            self.pictured.add(subject)
        if subject not in self.counted:
            self.counted.add(subject)
            self.subjects += 1
            if len(self.by_subject) < MOST_LISTED:
                self.by_subject.append(self._listed.setdefault(subject, {"name": subject, "sample_count": 0}))
        if subject in self._listed:
            self._listed[subject]["sample_count"] += enrolled

    def skip(self, path: str, detail: str) -> None:
        self.skipped += 1
        _add(self.skipped_files, path=path, detail=detail)

    def fail(self, path: str, error: NearspanError, subject: str | None = None) -> None:
        self.failed_count += 1
        boxes = {name: value for name, value in error.extras.items() if name == "boxes"}
        _add(self.failed, path=path, subject=subject, code=error.code, detail=error.detail, **boxes)

    def warn(
        self, path: str, subject: str | None, caution: Caution, sample_id: str | None = None, boxes: Sequence[Box] = ()
    ) -> None:
        self.warning_count += 1
        more = {"boxes": list(map(list, boxes))} if boxes else {}
        _add(self.warnings, path=path, subject=subject, **caution._asdict(), sample_id=sample_id, **more)

    def conclude(self, plan: Plan, known: Mapping[str, Subject]) -> None:
        """Count the subjects who got metadata alone, and list the roster's rows that have no sample even now."""
        for subject in plan.metadata:
            self.count(subject)
        if self.roster is not None:
            having = self.pictured | {name for name, subject in known.items() if subject.samples}
            self.roster |= _counted("without_picture", [name for name in plan.metadata if name not in having])


def _add(entries: list[dict[str, Any]], **entry: Any) -> None:
    if len(entries) < MOST_LISTED:
        entries.append(entry)


def _counted(name: str, entries: Collection[Any]) -> dict[str, Any]:
    return {name: list(entries)[:MOST_LISTED], f"{name}_count": len(entries)}


def _roster_report(plan: Plan, roster: RosterOutline, known: Mapping[str, Subject]) -> dict[str, Any]:
    def is_updated(subject: Subject) -> bool:
        before = subject.metadata or {}
        after = updated_fields(before, plan.metadata[subject.name])
        return after != before or subject._replace(**plan.fields[subject.name]) != subject

    staying, absent = [known[name] for name in plan.metadata if name in known], sorted(known.keys() - plan.metadata)
    joined = {name: plan.fields[name].get("display_name") for name in plan.metadata if name not in known}
    gone = (known[name] for name in absent if plain_spelling(name) not in roster.mentioned)
    left = {subject.name: subject.display_name for subject in gone if not subject.retired}
    now, enrolled = time.time(), (subject for subject in staying if subject.samples)
    lapsing = {
        one.name: one.display_name for one in enrolled if one._replace(**plan.fields[one.name]).is_expired_at(now)
    }
    updated = sum(map(is_updated, staying))
    return {
        "rows": len(plan.fields),
        "created": len(joined),
        "updated": updated,
        "unchanged": len(staying) - updated,
        **_counted("without_picture", []),
        **_counted("without_row", plan.without_row),
        **_counted("absent", absent),
        **_counted("joined", _people(joined)),
        **_counted("left", _people(left)),
        **_counted("lapsing", _people(lapsing)),
        "columns": roster.columns,
        "name_columns": roster.name_columns,
    }


def _people(display_names: Mapping[str, str | None]) -> list[dict[str, Any]]:
    return [{"name": name, "display_name": shown} for name, shown in display_names.items()]
