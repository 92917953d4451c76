"""An import's report follows the faces that are chosen from it afterwards."""

from copy import deepcopy
from typing import Any

from sqlalchemy import Connection

from app.services.galleries.uploads import clean_filename
from app.storage import jobs
from app.storage.records import GalleryRow
from nearspan.core.domain import Box
from nearspan.schemas.galleries import EnrolledSample

# The lists of a report that offer faces to choose from, and their counts.
LISTS = {"failed": "failed_count", "warnings": "warning_count", "chosen": None}


def tell_reports(connection: Connection, gallery: GalleryRow, subject: str, box: Box, sample: EnrolledSample) -> None:
    """Call it in the enrolment's transaction. A report's entry is known by its subject, file name and boxes."""
    for job in jobs.latest_reports(connection, gallery.id, jobs.FINISHED_KEPT, holding=[*box]):
        if job.result and not job.result.get("dry_run") and (now := _with_choice(job.result, subject, [*box], sample)):
            jobs.change(connection, job, result=now)


def _with_choice(stored: dict[str, Any], subject: str, box: list[int], sample: EnrolledSample) -> dict[str, Any] | None:
    offers = (
        (name, entry)
        for name in LISTS
        for entry in stored.get(name, ())
        if box in entry.get("boxes", ())
        and (entry["subject"], clean_filename(entry["path"])) == (subject, sample.filename)
    )
    if not (found := next(offers, None)):
        return None
    (name, entry), report = found, {"chosen": [], **deepcopy(stored)}
    report[name].remove(entry)
    if count := LISTS[name]:
        report[count] -= 1
    if name == "failed":
        _count(report, subject, is_new=sample.status == "enrolled")
    boxes = [box, *(other for other in entry["boxes"] if other != box)]
    report["chosen"].append({**entry, "detail": "It was chosen by its box.", "sample_id": sample.id, "boxes": boxes})
    return report


def _count(report: dict[str, Any], subject: str, is_new: bool) -> None:
    report["enrolled" if is_new else "duplicates"] += 1
    if share := next((one for one in report["by_subject"] if one["name"] == subject), None):
        share["sample_count"] += is_new
    elif report["subjects"] == len(report["by_subject"]):  # Or they may be among those who are counted and not listed.
        report["subjects"] += 1
        report["by_subject"].append({"name": subject, "sample_count": int(is_new)})
