"""Enrolling a subject's own files by `enroll` requests, with the report that an import would give."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from app.cli import files
from nearspan import Client, NearspanError
from nearspan.client.errors import ReportedError
from nearspan.schemas.imports import FailedFile, FileWarning, Imported, ImportedSubject

FAULTS_OF_A_FILE = (413, 415, 422)  # Any other error would meet every file.


@dataclass
class Tally:
    client: Client
    gallery: str
    box: Sequence[int] | None = None
    enrolled: Counter[str] = field(default_factory=Counter)  # By subject.
    duplicates: int = 0
    failed: list[FailedFile] = field(default_factory=list)
    warnings: list[FileWarning] = field(default_factory=list)

    def enroll_files(self, subject: str, paths: Sequence[Path], are_vectors: bool) -> None:
        pictures = []
        for path in paths:
            if reason := files.why_unreadable(path):
                self.failed.append(FailedFile(str(path), files.UNREADABLE, reason, subject))
            elif are_vectors:
                self._enroll_vectors(subject, path)
            else:
                pictures.append(path)
        if pictures:
            self.enroll(subject, pictures, list(map(str, pictures)))

    def _enroll_vectors(self, subject: str, path: Path) -> None:
        try:
            batches = files.vector_batches(path)
        except NearspanError as error:
            self.failed.append(FailedFile(str(path), error.code, error.detail, subject))
            return
        failures = len(self.failed)
        for rows in batches:
            if len(self.failed) == failures:
                self.enroll(subject, rows, [str(path)] * len(rows))

    def enroll(self, subject: str, samples: Any, paths: Sequence[str]) -> None:
        """`paths` say which file each sample is from.

        The server takes all or nothing, so a refused batch is halved until its bad files stand alone.
        """
        try:
            answer = self.client.enroll(self.gallery, subject, samples, box=self.box)
        except ReportedError as error:
            if error.status not in FAULTS_OF_A_FILE:
                raise
            if len(set(paths)) == 1:
                detail = error.detail.removeprefix(f"{paths[0].rpartition('/')[2]}: ")
                self.failed.append(FailedFile(paths[0], error.code, detail, subject, error.problem.get("boxes", [])))
            else:
                for half in (slice(len(paths) // 2), slice(len(paths) // 2, None)):
                    self.enroll(subject, samples[half], paths[half])
            return
        for path, sample in zip(paths, answer.samples, strict=True):
            is_new = sample.status == "enrolled"
            self.enrolled[subject] += is_new
            self.duplicates += not is_new
            for code, detail in zip(sample.warning_codes, sample.warnings, strict=True) if is_new else ():
                self.warnings.append(FileWarning(path, subject, code, detail, sample.id, sample.boxes))

    def result(self) -> Imported:
        return Imported(
            enrolled=self.enrolled.total(),
            duplicates=self.duplicates,
            skipped=0,
            failed_count=len(self.failed),
            failed=self.failed,
            subjects=len(self.enrolled),
            by_subject=[ImportedSubject(*each) for each in self.enrolled.items()],
            warnings=self.warnings,
            warning_count=len(self.warnings),
        )
