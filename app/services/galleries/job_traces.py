"""What an erasure takes from a gallery's jobs: whatever holds something of the erased, and no more."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from app.services.galleries.uploads import clean_filename
from app.storage import audit, jobs
from app.storage.records import GalleryRow, Job, Sample, Subject
from nearspan.core.names import fold, skeleton

REPORTS_EDITED = 20  # The latest. Editing is done while the gallery is locked, so older ones are blanked instead.
ERASED = "Removed by an erasure."


def erase_from_jobs(
    connection: Connection, gallery: GalleryRow, subject: Subject, gone: Sequence[Sample], stays: bool
) -> None:
    """Edit the imports' reports now, and taint every other job that may hold something of these samples."""
    spared = jobs.ended_before(connection, gallery.id, min((sample.id for sample in gone), default=None))
    was_renamed = audit.was_renamed(connection, gallery.id, subject.id)
    # A report has the names of its own day, and nothing remembers those.
    if stays or not was_renamed:
        samples = {gallery.sample_id(sample.id) for sample in gone}
        filenames = {sample.filename for sample in gone if sample.filename}
        for job in jobs.latest_reports(connection, gallery.id, REPORTS_EDITED):
            aliases = [alias for alias, name in job.params.get("same_as", {}).items() if name == subject.name]
            names = None if stays else _spelling([subject.name, *filter(None, [subject.display_name]), *aliases])
            if _edit(connection, job, _Erased(None if was_renamed else subject.name, samples, filenames, names)):
                spared.append(job.id)
    jobs.taint(connection, gallery.id, spared)


def blank(connection: Connection, job: Job) -> None:
    """Keep that a job ran, its counts and its recipe. Drop its files and all that could name or describe anybody."""
    result = job.result and {name: _blanked(name, value) for name, value in job.result.items()} | {"erased": True}
    error = job.error and {name: job.error[name] for name in ("status", "title", "code")} | {"detail": ERASED}
    jobs.change(connection, job, params={}, files={}, result=result, error=error, tainted=False)


def _blanked(name: str, value: Any) -> Any:
    if name == "failed":
        return [{"path": "", "code": failure["code"], "detail": ERASED} for failure in value]
    return value if name == "recipe" or isinstance(value, int | float | None) else type(value)()


@dataclass(frozen=True)
class _Erased:
    owner: str | None  # None where the reports may know them by another name.
    samples: Collection[str]
    filenames: Collection[str]
    names: re.Pattern[str] | None  # None where the subject stays.

    def is_named_in(self, value: Any) -> bool:
        return bool(self.names and any(self.names.search(fold(text)) for text in _texts(value)))

    def is_in(self, entry: Any) -> bool:
        if not isinstance(entry, dict):
            return self.is_named_in(entry) or clean_filename(entry) in self.filenames
        if self.is_named_in({**entry, "code": None, "sample_id": None}):
            return True
        if entry.get("sample_id"):
            return entry["sample_id"] in self.samples
        may_be_theirs = self.owner is None or entry.get("subject") in (None, self.owner)
        return may_be_theirs and "path" in entry and clean_filename(entry["path"]) in self.filenames

    def without(self, report: dict[str, Any]) -> dict[str, Any]:
        """Its counts stay, since they name nobody."""
        edited = dict(report)
        for field, value in report.items():
            if isinstance(value, list):
                edited[field] = [entry for entry in value if not self.is_in(entry)]
            elif isinstance(value, dict):
                edited[field] = self.without(value)
        return edited


def _edit(connection: Connection, job: Job, erased: _Erased) -> bool:
    """False where that is not enough, as when the archive itself was named after the subject."""
    params = {name: value for name, value in job.params.items() if name != "amendments"}
    if same_as := params.pop("same_as", None):
        params["same_as"] = {alias: name for alias, name in same_as.items() if not erased.is_named_in([alias, name])}
    if job.result is None or erased.is_named_in([params.get("filename"), params.get("roster_filename")]):
        return False
    if (params, result := erased.without(job.result)) != (job.params, job.result):
        jobs.change(connection, job, params=params, result=result)
    return True


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _texts(inner)


def _spelling(names: Sequence[str]) -> re.Pattern[str]:
    """Finds these names in folded text, with any separators or leading zeros, and not within a longer word."""
    patterns = []
    for name in names:
        parts = re.findall(r"[0-9]+|[^\W_]", skeleton(name)) or [fold(name)]
        body = r"[\W_]*".join(f"0*{part}" if part.isdigit() else re.escape(part) for part in parts)
        patterns.append(f"(?<!{_sort_of(parts[0])}){body}(?!{_sort_of(parts[-1])})")
    return re.compile("|".join(patterns))


def _sort_of(part: str) -> str:
    """The characters that would make a longer word of it."""
    return "[0-9]" if part.isdigit() else "[a-z]"
