"""`nearspan import --from-compreface`: copying a running CompreFace's subjects and examples."""

import io
import os
from contextlib import closing
from dataclasses import replace

from app.cli.exits import Failure
from app.cli.output import progress
from app.cli.tally import Tally
from app.cli.transfer import existing_gallery
from nearspan import Client, NearspanError
from nearspan.client.compreface import CompreFaceSource
from nearspan.core.domain import subject_name
from nearspan.schemas.imports import FailedFile, Imported

KEY_VARIABLE = "COMPREFACE_API_KEY"


def copy(client: Client, gallery: str, url: str, dry_run: bool) -> Imported:
    """A sample's file name is its example's id, so a second run fetches only what the first did not enrol."""
    if not (key := os.environ.get(KEY_VARIABLE, "").strip()):
        raise Failure(f"Set {KEY_VARIABLE} to the key of the recognition service in CompreFace.")
    exists = existing_gallery(client, gallery, "face", may_be_missing=True)
    with closing(CompreFaceSource(url, key)) as source:
        try:
            examples = source.image_ids()
        except NearspanError as error:
            raise Failure(f"{error.detail.rstrip('.')}. Check --from-compreface and {KEY_VARIABLE}.") from None
        if not (exists or dry_run):
            client.create_gallery(gallery, "face", exist_ok=True)
        present = {subject.name for subject in client.subjects(gallery)} if exists else set()
        tally = Tally(client, gallery)
        with progress("Copying", len(examples)) as report:
            for done, (subject, image_ids) in enumerate(examples.items(), 1):
                _copy_subject(tally, source, subject, image_ids, present, dry_run)
                report(done)
    return replace(tally.result(), dry_run=dry_run)


def _copy_subject(
    tally: Tally, source: CompreFaceSource, given: str, image_ids: list[str], present: set[str], dry_run: bool
) -> None:
    try:
        name = subject_name(given)
    except NearspanError as error:
        tally.failed.append(FailedFile(given, error.code, f"{error.detail} Rename the subject in CompreFace."))
        return
    copied = set()
    if name in present:
        copied = {sample.filename for sample in tally.client.subject(tally.gallery, name).samples}
    elif not (image_ids or dry_run):
        tally.client.set_metadata(tally.gallery, name, {})
    new = [image_id for image_id in image_ids if image_id not in copied]
    tally.duplicates += len(image_ids) - len(new)
    tally.enrolled[name] += len(new) if dry_run else 0
    for image_id in () if dry_run else new:
        _copy_example(tally, source, name, image_id)


def _copy_example(tally: Tally, source: CompreFaceSource, subject: str, image_id: str) -> None:
    try:
        picture = io.BytesIO(source.image(image_id))
    except NearspanError as error:
        raise Failure(f"{error.detail} Run the same command again to go on from here.") from None
    picture.name, path = image_id, f"{subject}/{image_id}"
    if picture.getvalue():
        tally.enroll(subject, [picture], [path])
    else:
        detail = "CompreFace has kept no picture of this example. Enrol the subject's photos yourself."
        tally.failed.append(FailedFile(path, "unreadable_image", detail, subject))
