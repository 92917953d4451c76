"""All that is held on one subject, as a zip that they can read without nearspan."""

import time
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import datetime, tzinfo
from html import escape
from itertools import chain, starmap
from operator import methodcaller
from typing import Any, NamedTuple

import orjson

from app.services.attempts import Attempts
from app.services.attendance.register import Register
from app.services.attendance.timesheet import Timesheet
from app.services.audit_trail import AuditTrail
from app.services.sightings.history import History, Period
from app.services.sightings.resemblance import Resemblance
from app.services.sightings.times import in_zone
from app.services.spreadsheets import csv_lines, inert
from app.services.transfer.export import Outlet
from app.storage import audit, damage, packs, samples, subjects
from app.storage.audit import AuditFilter
from app.storage.records import GalleryRow, Key, Sample, Subject
from app.storage.store import Store
from nearspan.files.png import encode_png
from nearspan.schemas.attendance import Attendance
from nearspan.schemas.sightings import Sighting

ALL_ROWS = 2**62
WHO = ("id", "subject", "display_name", "visitor")  # Columns that would be the same in every row, or mean nothing.
PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width"><title>The data held on {who}</title>
<style>body {{font-family: sans-serif; margin: 2em}} th {{text-align: left; padding-right: 1em}}</style>
<h1>The data held on {who}</h1>
<table>{details}</table>
<h2>Samples</h2>
<p>These are what you are recognised by. The files that they were cut from are not kept.
<a href="subject.json">subject.json</a> says when each was added, and has the numbers that were computed from it.
A model that was trained on the gallery holds numbers like those too.</p>
<p>{pictures}</p>
<h2>Records</h2>
<ul>{tables}</ul>
<p>{visitors}</p>
</html>
"""
VISITORS = (
    "Unknown faces that resemble you: {count}. They are not filed under your name and may be other people's, so they "
    "are not included. They are erased with your samples."
)


class Table(NamedTuple):
    about: str
    columns: Sequence[str]
    rows: Sequence[Mapping[str, Any]]

    def as_csv(self) -> bytes:
        cells = ([_cell(row[column]) for column in self.columns] for row in self.rows)
        return csv_lines(chain([self.columns], cells)).encode("utf-8-sig")


@dataclass(frozen=True)
class OwnData:
    store: Store
    history: History
    register: Register
    attempts: Attempts
    trail: AuditTrail
    resemblance: Resemblance

    def export(self, key: Key, seen: GalleryRow, name: str, zone: tzinfo) -> Iterator[bytes]:
        """Whatever can fail at the start does so before the first byte is sent."""
        with self.store.changing(seen.id, urgent=True) as (connection, gallery):
            subject = subjects.by_name(connection, gallery.id, name)
            audit.record(connection, key, "export_subject", gallery.id, subject.id)
        with self.store.database.read() as connection:
            own = samples.of_subjects(connection, gallery.id, [subject.id])
            damage.require_whole(self.store.blobs, connection, gallery.id, own)
        tables, alike = self._tables(key, gallery, subject, zone), self.resemblance.visitors_like(gallery, name)
        return _zipped(self._files(gallery, subject, own, tables, len(alike), zone))

    def _tables(self, key: Key, gallery: GalleryRow, subject: Subject, zone: tzinfo) -> dict[str, Table]:
        def local(record: Any) -> dict[str, Any]:
            times = {field: getattr(record, field) for field in ("first_seen", "last_seen")}
            return vars(record) | {
                field: in_zone(datetime.fromisoformat(at).timestamp(), zone) for field, at in times.items()
            }

        period, name = Period(zone), subject.name
        seen = self.history.page(gallery, period, (name, None, None), None, ALL_ROWS)
        removed = [*map(local, self.history.removed(gallery, subject.id))]
        days = [vars(day) for day in self.register.days(gallery, Timesheet(zone, subject=name))]
        # The other person in an attempt is not this one's to know.
        refused = [
            local(one) | {"your_face": one.subject == name, "your_name_claimed": one.claimed == name}
            for one in self.attempts.page(gallery, period, name, None, None, ALL_ROWS)
        ]
        changes = [
            {"time": in_zone(entry.time, zone), "action": entry.action, "key": entry.key_name}
            for entry in self.trail.page(key, AuditFilter(gallery.name, name), "", ALL_ROWS)
        ]
        sighting = "source", "first_seen", "last_seen", "score", "direction"
        attempt = "first_seen", "last_seen", "source", "cause", "your_face", "your_name_claimed"
        return {
            "sightings.csv": Table("where and when you were seen", _columns(Sighting), [*map(local, seen[::-1])]),
            "attendance.csv": Table("the same, by day", _columns(Attendance), days),
            "corrected-sightings.csv": Table("sightings as they were before a correction", sighting, removed),
            "refused-attempts.csv": Table("when your face, or a claim to be you, was refused", attempt, refused[::-1]),
            "changes.csv": Table("what was done to your record", ("time", "action", "key"), changes[::-1]),
        }

    def _files(
        self,
        gallery: GalleryRow,
        subject: Subject,
        own: list[Sample],
        tables: dict[str, Table],
        alike: int,
        zone: tzinfo,
    ) -> Iterator[tuple[str, bytes]]:
        described, pictures = [], []
        for number, (sample, values, analysis) in enumerate(packs.read(self.store, gallery.id, own), 1):
            entry = {"original_filename": sample.filename, "enrolled": sample.created and in_zone(sample.created, zone)}
            if sample.height:
                pictures.append(path := f"samples/{number:04d}.png")
                yield path, encode_png(values)
            computed = {"landmarks": analysis.landmarks, "embedding": analysis.embedding} if analysis else {}
            described.append(entry | ({"file": pictures[-1]} if sample.height else {"vector": values}) | computed)
        details = {
            "name": subject.name,
            "display_name": subject.display_name,
            "gallery": gallery.name,
            "expires": subject.expires,
            "retired": subject.retired and in_zone(subject.retired, zone),
            "sightings_kept_for_days": gallery.keep_sightings_days,
            "exported": in_zone(time.time(), zone),
        }
        record = details | {"metadata": subject.metadata or {}, "samples": described}
        yield "subject.json", orjson.dumps(record, default=methodcaller("tolist"), option=orjson.OPT_INDENT_2)
        yield from ((path, table.as_csv()) for path, table in tables.items())
        labelled = [(field.replace("_", " ").capitalize(), value) for field, value in details.items() if value]
        page = PAGE.format(
            who=escape(subject.display_name or subject.name),
            details="".join(starmap(_html_row, [*labelled, *(subject.metadata or {}).items()])),
            pictures=" ".join(f'<img src="{path}" alt="{path}">' for path in pictures) or "There is no picture.",
            tables="".join(
                f'<li><a href="{path}">{path}</a>: {table.about} ({len(table.rows):,})'
                for path, table in tables.items()
            ),
            visitors=VISITORS.format(count=alike) if alike else "",
        )
        yield "index.html", page.encode()


def _zipped(files: Iterator[tuple[str, bytes]]) -> Iterator[bytes]:
    outlet = Outlet()
    with zipfile.ZipFile(outlet, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, data in files:
            archive.writestr(path, data)
            yield outlet.drain()
    yield outlet.drain()


def _columns(record: type) -> list[str]:
    return [field.name for field in fields(record) if field.name not in WHO]


def _cell(value: Any) -> Any:
    text = " ".join(value) if isinstance(value, list) else value
    return inert(text) if isinstance(text, str) else text


def _html_row(label: str, value: Any) -> str:
    text = value if isinstance(value, str) else orjson.dumps(value).decode()
    return f"<tr><th>{escape(label)}<td>{escape(text)}"
