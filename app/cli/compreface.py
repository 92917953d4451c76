"""`nearspan import --from-compreface`: copying a running CompreFace's subjects and examples."""

import io
import os
from contextlib import closing
from dataclasses import dataclass, field

from app.cli import planning
from app.cli.exits import Failure
from app.cli.output import progress
from nearspan import Client, NearspanError
from nearspan.client.compreface import CompreFaceSource
from nearspan.client.errors import ReportedError
from nearspan.core.domain import subject_name
from nearspan.schemas.imports import FailedFile, FileWarning, Imported, ImportedSubject

KEY_VARIABLE = "COMPREFACE_API_KEY"
FAULTS_OF_A_FILE = (413, 415, 422)  # Any other error would meet every example.


def copy(client: Client, gallery: str, url: str, dry_run: bool) -> Imported:
    """A sample's file name is its example's id, so a second run fetches only what the first did not enrol."""
    if not (key := os.environ.get(KEY_VARIABLE, "").strip()):
        raise Failure(f"Set {KEY_VARIABLE} to the key of the recognition service in CompreFace.")
    exists = planning.existing_gallery(client, gallery, "face", may_be_missing=True)
    with closing(CompreFaceSource(url, key)) as source:
        try:
            examples = source.image_ids()
        except NearspanError as error:
            raise Failure(f"{error.detail.rstrip('.')}. Check --from-compreface and {KEY_VARIABLE}.") from None
        if not (exists or dry_run):
            client.create_gallery(gallery, "face", exist_ok=True)
        present = {subject.name for subject in client.subjects(gallery)} if exists else set()
        copier = _Copier(client, gallery, source, present, dry_run)
        with progress("Copying", len(examples)) as report:
            for done, (subject, image_ids) in enumerate(examples.items(), 1):
                copier.copy_subject(subject, image_ids)
                report(done)
    return copier.result()


@dataclass
class _Copier:
    client: Client
    gallery: str
    source: CompreFaceSource
    present: set[str]
    dry_run: bool
    duplicates: int = 0
    subjects: list[ImportedSubject] = field(default_factory=list)
    failed: list[FailedFile] = field(default_factory=list)
    warnings: list[FileWarning] = field(default_factory=list)

    def copy_subject(self, given: str, image_ids: list[str]) -> None:
        try:
            name = subject_name(given)
        except NearspanError as error:
            self.failed.append(FailedFile(given, error.code, f"{error.detail} Rename the subject in CompreFace."))
            return
        copied = set()
        if name in self.present:
            copied = {sample.filename for sample in self.client.subject(self.gallery, name).samples}
        elif not (image_ids or self.dry_run):
            self.client.set_metadata(self.gallery, name, {})
        new = [image_id for image_id in image_ids if image_id not in copied]
        self.duplicates += len(image_ids) - len(new)
        enrolled = sum(self.dry_run or self._copy_example(name, image_id) for image_id in new)
        self.subjects.append(ImportedSubject(name, enrolled))

    def _copy_example(self, subject: str, image_id: str) -> bool:
        path = f"{subject}/{image_id}"
        try:
            picture = io.BytesIO(self.source.image(image_id))
        except NearspanError as error:
            raise Failure(f"{error.detail} Run the same command again to go on from here.") from None
        if not picture.getvalue():
            detail = "CompreFace has kept no picture of this example. Enrol the subject's photos yourself."
            self.failed.append(FailedFile(path, "unreadable_image", detail, subject))
            return False
        picture.name = image_id
        try:
            [sample] = self.client.enroll(self.gallery, subject, picture).samples
        except ReportedError as error:
            if error.status not in FAULTS_OF_A_FILE:
                raise
            self.failed.append(FailedFile(path, error.code, error.detail.removeprefix(f"{image_id}: "), subject))
            return False
        self.warnings += [FileWarning(path, subject, "warning", detail, sample.id) for detail in sample.warnings]
        self.duplicates += sample.status == "duplicate"
        return sample.status == "enrolled"

    def result(self) -> Imported:
        return Imported(
            enrolled=sum(subject.sample_count for subject in self.subjects),
            duplicates=self.duplicates,
            skipped=0,
            failed_count=len(self.failed),
            failed=self.failed,
            subjects=len(self.subjects),
            by_subject=self.subjects,
            warnings=self.warnings,
            warning_count=len(self.warnings),
            dry_run=self.dry_run,
        )
