"""One method for each operation of the API."""

import base64
import json
import os
import ssl
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import Any, Self, Unpack
from urllib.parse import urlencode

from nearspan.client.attendance import AttendanceOperations
from nearspan.client.caller import given, in_gallery
from nearspan.client.errors import ReportedError
from nearspan.client.inputs import Input, Inputs, body_of, opened
from nearspan.client.options import (
    Archive,
    AuditFilters,
    ClassifyOptions,
    DetectOptions,
    EvaluationOptions,
    FindOptions,
    ImportOptions,
    LayoutOptions,
    RecipeOptions,
    SightingOptions,
)
from nearspan.client.passages import PassageOperations
from nearspan.client.sightings import SightingOperations
from nearspan.client.targets import Target
from nearspan.client.transport import Transport, path_of, server_url
from nearspan.core.domain import Kind
from nearspan.errors import NearspanError
from nearspan.schemas.evaluation import EvaluationResult
from nearspan.schemas.faces import Compared, Detected, Embedded
from nearspan.schemas.fields import Record, parse
from nearspan.schemas.galleries import Enrolled, Gallery, SubjectDetail, SubjectEntry, SubjectUpdate
from nearspan.schemas.imports import Imported
from nearspan.schemas.jobs import JobReport
from nearspan.schemas.keys import AuditEntry, Key, KeyUpdate, NewKey, Role
from nearspan.schemas.kiosks import KioskDirection, KioskLiveness, NewKiosk
from nearspan.schemas.models import Model
from nearspan.schemas.networks import NetworksInUse
from nearspan.schemas.recognition import Classified, Verified

# A short job is looked at often, and a long one less so.
SHORTEST_POLL, LONGEST_POLL, POLL_SHARE = 0.01, 0.5, 0.05


class Client(AttendanceOperations, PassageOperations, SightingOperations):
    """A connection that threads may share. `url` and `key` default to NEARSPAN_URL and NEARSPAN_API_KEY."""

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        timeout: float | None = 120,
        retries: int = 3,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        self.url = server_url(url)
        secret = os.environ.get("NEARSPAN_API_KEY", "") if key is None else key
        self._transport = Transport(self.url, secret.strip(), timeout, retries, tls)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.close()

    # Galleries

    def create_gallery(self, name: str, kind: Kind, *, exist_ok: bool = False) -> Gallery:
        """With `exist_ok`, a gallery of this name and kind is returned as it is."""
        try:
            return self._call(Gallery, "POST", path_of("galleries"), json={"name": name, "kind": kind})
        except NearspanError as error:
            if exist_ok and error.code == "gallery_exists" and (found := self.gallery(name)).kind == kind:
                return found
            raise

    def galleries(self) -> Iterator[Gallery]:
        return self._pages(Gallery, path_of("galleries"))

    def gallery(self, name: str) -> Gallery:
        return self._call(Gallery, "GET", in_gallery(name))

    def delete_gallery(self, name: str) -> str:
        """Return the erasure's reference, which `audit` finds."""
        return self._transport.erase(in_gallery(name))

    def export(self, gallery: str, target: Target) -> None:
        """Write a zip that `import_archive` turns into an equal gallery."""
        self._transport.download(in_gallery(gallery, "export"), target)

    # Subjects and samples

    def enroll(self, gallery: str, subject: str, samples: Inputs, *, box: Sequence[int] | None = None) -> Enrolled:
        """Enrol pictures or vectors, all or nothing. `box` is the part to use: x, y, width, height."""
        part = {} if box is None else {"box": _box(box)}
        return self._ask(Enrolled, in_gallery(gallery, "enroll"), samples, {}, subject=subject, **part)

    def import_archive(
        self, gallery: str, archive: Archive | None = None, **options: Unpack[ImportOptions]
    ) -> Imported:
        """Enrol a zip or tar with one folder per subject, an export or a `roster`, and wait for the outcome."""
        return self._outcome(Imported, self.start_import(gallery, archive, **options))

    def start_import(self, gallery: str, archive: Archive | None = None, **options: Unpack[ImportOptions]) -> JobReport:
        sent = {"archive": archive, "roster": options.pop("roster", None)}
        if all(source is None for source in sent.values()):
            raise ValueError("There is nothing to import. Give an archive, a roster, or both.")
        if same_as := options.pop("same_as", None):
            sent["same_as"] = json.dumps(same_as).encode()
        box = options.pop("box", None)
        fields = given({**options, "box": box and _box(box)})
        with ExitStack() as stack:
            files = {name: opened(source, name, stack) for name, source in sent.items() if source is not None}
            return self._call(JobReport, "POST", in_gallery(gallery, "import"), data=fields, files=files)

    def preview_import(
        self, gallery: str | None, paths: Sequence[str] = (), **options: Unpack[LayoutOptions]
    ) -> Imported:
        """Who would get the files with these paths in an archive, going by their names. No picture is sent.

        With None for the gallery, it is one that has not been made yet.
        """
        roster = options.pop("roster", None)
        if isinstance(column := options.get("name_column"), str):
            options["name_column"] = [column]
        body = {"paths": list(paths), **given(options)}
        if roster is not None:
            with ExitStack() as stack:
                _, file = opened(roster, "roster", stack)
                body["roster"] = base64.b64encode(file.read()).decode()
        path = "/v1/import/preview" if gallery is None else in_gallery(gallery, "import", "preview")
        return self._call(Imported, "POST", path, json=body, repeatable=True)

    def subjects(self, gallery: str, search: str | None = None, *, like: str | None = None) -> Iterator[SubjectEntry]:
        """`search` looks in names and metadata. `like` finds a name, and those that are nearly the same."""
        return self._pages(SubjectEntry, in_gallery(gallery, "subjects"), search=search, like=like)

    def set_metadata(
        self, gallery: str, name: str, metadata: Mapping[str, Any], *, if_match: str | None = None, if_new: bool = False
    ) -> SubjectDetail:
        """Replace a subject's metadata. One who does not exist is made, with no samples.

        With their `etag` as `if_match`, it fails with `subject_changed` if somebody has changed them since. With
        `if_new`, it fails so if they exist.
        """
        path, body = in_gallery(gallery, "subjects", name), {"metadata": dict(metadata)}
        headers = given({"If-Match": if_match, "If-None-Match": if_new and "*"})
        return self._call(SubjectDetail, "PUT", path, json=body, headers=headers, repeatable=not headers)

    def subject(self, gallery: str, name: str) -> SubjectDetail:
        return self._call(SubjectDetail, "GET", in_gallery(gallery, "subjects", name))

    def update_subject(
        self, gallery: str, name: str, *, if_match: str | None = None, **changes: Unpack[SubjectUpdate]
    ) -> SubjectDetail:
        """Set `display_name` or `expires`, the last day before they are retired, such as "2027-03-31". None clears."""
        path, headers = in_gallery(gallery, "subjects", name), given({"If-Match": if_match})
        return self._call(SubjectDetail, "PATCH", path, json=changes, headers=headers, repeatable=not headers)

    def rename_subject(
        self,
        gallery: str,
        name: str,
        new_name: str,
        *,
        merge: bool = False,
        prefer: Sequence[str] = (),
        if_match: str | None = None,
    ) -> SubjectDetail:
        """In a merge, the metadata fields in `prefer` keep the value that `name` has."""
        change, headers = {"name": new_name, "merge": merge, "prefer": list(prefer)}, given({"If-Match": if_match})
        return self._call(SubjectDetail, "PATCH", in_gallery(gallery, "subjects", name), json=change, headers=headers)

    def delete_subject(self, gallery: str, name: str) -> str:
        """Return the erasure's reference, which `audit` finds."""
        return self._transport.erase(in_gallery(gallery, "subjects", name))

    def retire_subject(self, gallery: str, name: str) -> str:
        """Erase their biometric data, and keep them with their attendance. Return the erasure's reference."""
        return self._transport.erase(in_gallery(gallery, "subjects", name, "samples"))

    def export_subject(self, gallery: str, name: str, target: Target, *, timezone: str = "UTC") -> None:
        """Write a zip of all that is held on a subject, which they can read without nearspan."""
        query = urlencode({"timezone": timezone})
        self._transport.download(f"{in_gallery(gallery, 'subjects', name, 'export')}?{query}", target)

    def sample_image(self, gallery: str, sample_id: str) -> bytes:
        """The region that was kept, as PNG."""
        return self._transport.content(in_gallery(gallery, "samples", sample_id, "image"))

    def delete_sample(self, gallery: str, sample_id: str) -> str:
        """Return the erasure's reference, which `audit` finds."""
        return self._transport.erase(in_gallery(gallery, "samples", sample_id))

    # Models

    def train(self, gallery: str, *, activate: bool = True, **recipe: Unpack[RecipeOptions]) -> Model:
        """Train a model, and wait for it. With no recipe, `auto`."""
        return self._outcome(Model, self.start_train(gallery, activate=activate, **recipe))

    def start_train(self, gallery: str, *, activate: bool = True, **recipe: Unpack[RecipeOptions]) -> JobReport:
        return self._call(JobReport, "POST", in_gallery(gallery, "train"), json={**recipe, "activate": activate})

    def models(self, gallery: str) -> Iterator[Model]:
        return self._pages(Model, in_gallery(gallery, "models"))

    def model(self, gallery: str, version: int) -> Model:
        return self._call(Model, "GET", in_gallery(gallery, "models", version))

    def activate_model(self, gallery: str, version: int) -> Model:
        return self._call(Model, "POST", in_gallery(gallery, "models", version, "activate"))

    def delete_model(self, gallery: str, version: int) -> None:
        self._transport.json("DELETE", in_gallery(gallery, "models", version))

    # Recognising

    def classify(self, gallery: str, probes: Inputs, **options: Unpack[ClassifyOptions]) -> Classified:
        """Name each probe, or each face in it. One bad file raises; among several, its result has an `error`."""
        return self._ask(Classified, in_gallery(gallery, "classify"), probes, options)

    def verify(
        self,
        gallery: str,
        subject: str,
        probes: Inputs,
        *,
        false_match_rate: float | None = None,
        combine: bool = False,
        **sighting: Unpack[SightingOptions],
    ) -> Verified:
        """Check that a probe, or with `combine` several frames, is this subject."""
        options = {"false_match_rate": false_match_rate, "combine": combine, **sighting}
        return self._ask(Verified, in_gallery(gallery, "verify"), probes, options, subject=subject)

    # Faces, with no gallery

    def detect(self, photos: Inputs, **options: Unpack[FindOptions]) -> Detected:
        """Each face's or hand's box and landmarks. One bad file raises; among several, its result has an `error`."""
        return self._ask(Detected, path_of("detect"), photos, options)

    def embed(self, photos: Inputs, **options: Unpack[DetectOptions]) -> Embedded:
        """The same, each face with its `vector`. It needs the server's networks."""
        return self._ask(Embedded, path_of("embed"), photos, options)

    def compare(
        self,
        first: Input,
        second: Input,
        *,
        kind: str = "face",
        false_match_rate: float | None = None,
        first_box: Sequence[int] | None = None,
        second_box: Sequence[int] | None = None,
    ) -> Compared:
        """Whether two pictures show one subject. `kind` is "face", "face_crop", "hand" or "knuckle".

        A box, as `detect` gives it, chooses another face or hand than the most prominent.
        """
        boxes = {"first_box": first_box, "second_box": second_box}
        options = {"kind": kind, "false_match_rate": false_match_rate}
        options |= {name: _box(box) for name, box in boxes.items() if box is not None}
        return self._ask(Compared, path_of("compare"), [first, second], options)

    def networks(self) -> NetworksInUse:
        return self._call(NetworksInUse, "GET", path_of("networks"))

    # Evaluating

    def evaluate(self, gallery: str, **options: Unpack[EvaluationOptions]) -> EvaluationResult:
        """Measure recipes on a gallery, and wait for the figures. It changes no model."""
        return self._outcome(EvaluationResult, self.start_evaluate(gallery, **options))

    def start_evaluate(self, gallery: str, **options: Unpack[EvaluationOptions]) -> JobReport:
        return self._call(JobReport, "POST", in_gallery(gallery, "evaluate"), json=options)

    def download(self, path: str, target: Target) -> None:
        """Save one of an evaluation's `plots`, or its `scores`."""
        self._transport.download(path, target)

    # Jobs

    def jobs(self, gallery: str | None = None) -> Iterator[JobReport]:
        """Newest first."""
        return self._pages(JobReport, path_of("jobs"), gallery=gallery)

    def job(self, job_id: str) -> JobReport:
        return self._call(JobReport, "GET", path_of("jobs", job_id))

    def cancel(self, job_id: str) -> JobReport:
        return self._call(JobReport, "POST", path_of("jobs", job_id, "cancel"), repeatable=True)

    def wait(
        self, job_id: str, *, timeout: float | None = None, on_progress: Callable[[JobReport], None] | None = None
    ) -> JobReport:
        """Return a job once it has succeeded, or raise its problem. After a `TimeoutError` it is still going."""
        started = time.monotonic()
        while True:
            job, waited = self.job(job_id), time.monotonic() - started
            if on_progress:
                on_progress(job)
            if job.status == "succeeded":
                return job
            if job.status in ("failed", "cancelled"):
                raise ReportedError(
                    job.error or {"status": 409, "code": "cancelled", "detail": "The job was cancelled."}
                )
            if timeout is not None and waited >= timeout:
                raise TimeoutError(f"Job {job_id} is still {job.status} after {timeout:g} s.")
            time.sleep(min(SHORTEST_POLL + POLL_SHARE * waited, LONGEST_POLL))

    # Keys and operating

    def create_key(
        self, name: str, role: Role, galleries: Sequence[str] | None = None, source: str | None = None
    ) -> NewKey:
        """The answer's `key` is the secret, which is never shown again."""
        reach = [galleries] if isinstance(galleries, str) else galleries
        asked = {"name": name, "role": role, "galleries": reach, **given({"source": source})}
        return self._call(NewKey, "POST", path_of("keys"), json=asked)

    def create_kiosk(
        self,
        gallery: str,
        name: str,
        *,
        address: str | None = None,
        direction: KioskDirection | None = None,
        liveness: KioskLiveness = "require",
    ) -> NewKiosk:
        """Make a kiosk's key. The answer's `link` holds it, and is for the tablet to open."""
        asked = {"name": name, "address": address, "direction": direction, "liveness": liveness}
        return self._call(NewKiosk, "POST", path_of("galleries", gallery, "kiosks"), json=asked)

    def whoami(self) -> Key:
        """The key in use: its role and its galleries."""
        return self._call(Key, "GET", path_of("whoami"))

    def keys(self) -> Iterator[Key]:
        return self._pages(Key, path_of("keys"))

    def update_key(self, key_id: str, **changes: Unpack[KeyUpdate]) -> Key:
        """Change a key's `name`, `galleries` or `source`, and keep its secret. `galleries=None` opens every gallery."""
        return self._call(Key, "PATCH", path_of("keys", key_id), json=changes, repeatable=True)

    def revoke_key(self, key_id: str) -> None:
        self._transport.json("DELETE", path_of("keys", key_id))

    def audit(self, **filters: Unpack[AuditFilters]) -> Iterator[AuditEntry]:
        """Which key changed what, newest first."""
        return self._pages(AuditEntry, path_of("audit"), **filters)

    def metrics(self) -> str:
        return self._transport.content("/metrics").decode()

    def alive(self) -> bool:
        return self._answers("/healthz")

    def ready(self) -> bool:
        """Whether the server can reach its storage, and is not retraining a gallery for other networks."""
        return self._answers("/readyz")

    def _answers(self, path: str) -> bool:
        try:
            self._transport.json("GET", path)
        except NearspanError:
            return False
        return True

    def _ask(self, shape: type[Record], path: str, inputs: Inputs, query: Mapping[str, Any], **fields: str) -> Record:
        """Send pictures or vectors. Each such request is safe to repeat."""
        return self._call(shape, "POST", path, repeatable=True, params=given(query), **body_of(inputs, **fields))

    def _outcome(self, shape: type[Record], job: JobReport) -> Record:
        return outcome(shape, self.wait(job.id))


def _box(box: Sequence[int]) -> str:
    return ",".join(map(str, box))


def outcome(shape: type[Record], job: JobReport) -> Record:
    """The result of a job that has succeeded."""
    try:
        return parse(shape, job.result or {})
    except TypeError:
        if job.result and job.result.get("erased"):
            detail = "The job succeeded, but an erasure in its gallery has removed its result. Run it again."
            raise ReportedError({"code": "result_erased", "detail": detail}) from None
        raise
