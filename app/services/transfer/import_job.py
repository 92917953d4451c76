"""Importing an archive, a roster or both, as a job."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

from app.errors import Forbidden
from app.jobs.queue import Queue
from app.jobs.run import Run
from app.services.galleries import review
from app.services.galleries.amendments import amendments_in
from app.services.galleries.metadata import checked
from app.services.galleries.review import Held
from app.services.galleries.uploads import Upload
from app.services.models.indexes import Indexes
from app.services.models.trainer import Trainer
from app.services.transfer import guesses, near_misses
from app.services.transfer.contents import Contents, Item, survey
from app.services.transfer.import_attempt import Loading
from app.services.transfer.leavers import leave_out
from app.services.transfer.report import Report
from app.services.transfer.unpacker import Unpacker
from app.storage import audit, subjects
from app.storage.records import GalleryRow, Job, Key, Subject
from app.storage.store import Store, new_key
from nearspan.comparison.consistency import can_tell_apart
from nearspan.core.domain import Box, Kind, SubjectFrom
from nearspan.core.names import fold, near_identical, plain_spelling
from nearspan.errors import NearspanError
from nearspan.files.archives import Archive, open_archive
from nearspan.files.entries import Entry, clean_path, content_of
from nearspan.files.roster_layouts import plan_files
from nearspan.files.rosters import Roster, RosterOptions, read_roster
from nearspan.recipes.kinds import Modalities, Modality

# Comparing textures takes several times as long as importing them. In a larger import, training lists the odd ones.
MOST_TEXTURES_COMPARED = 256
FILES_PREVIEWED = 5


@dataclass(frozen=True)
class ImportOrder:
    subject_from: SubjectFrom | None = None
    subject_column: str | None = None
    file_column: str | None = None
    roster_encoding: str | None = None
    name_column: list[str] | None = None
    expires_column: str | None = None
    readmit: bool = False  # Those who were erased or retired.
    dry_run: bool = False
    box: list[int] | None = None  # The part of each picture to use.
    ask_similar: bool = False  # Refuse a new name that is nearly another subject's, unless `same_as` has it.
    same_as: dict[str, str] = field(default_factory=dict)  # For a name in the archive, the subject who is meant.


@dataclass(frozen=True)
class Importing:
    store: Store
    queue: Queue
    indexes: Indexes
    training: Trainer
    modalities: Modalities

    def submit(
        self, key: Key, gallery: GalleryRow, archive: Upload | None, roster: Upload | None, options: ImportOrder
    ) -> Job:
        if options.expires_column and not key.holds("admin"):
            raise Forbidden("expires_column: A date erases a subject's samples, so it takes an admin key.")
        uploads = {name: upload for name, upload in (("archive", archive), ("roster", roster)) if upload}
        files = {name: new_key(gallery.id, "upload") for name in uploads}
        names = {"filename": archive and archive.filename, "roster_filename": roster and roster.filename}
        with self.store.changing(gallery.id, {files[n]: uploads[n].copy_to for n in uploads}) as (connection, _):
            params = asdict(options) | names | {"order": "subject"}
            job = self.queue.submit(connection, Job("import", gallery.id, params, files))
            if not options.dry_run:
                audit.record(connection, key, "import", gallery.id, job=job.id)
        return job

    def preview(
        self, gallery: GalleryRow | None, paths: Sequence[str], roster_file: bytes | None, options: ImportOrder
    ) -> dict[str, Any]:
        """Who would get which files, going by their names alone, in a gallery or in one that is yet to be made."""
        roster = None if roster_file is None else _roster(roster_file, asdict(options), gallery)
        known = self._known(gallery) if gallery and roster else {}
        _keep_fields_fresh(roster, known)
        entries = [Entry(path, 0, content_of(path, bytes)) for path in map(clean_path, paths)]
        kind = gallery.kind if gallery else _likely_kind({entry.content for entry in entries})
        plan = plan_files(entries if paths or not roster else None, kind, options.subject_from, roster, known)
        near_misses.apply_answers(plan, options.same_as)
        with self.store.database.read() as connection:
            if gallery and options.ask_similar:
                near_misses.ask(connection, gallery, plan, options.same_as)
            items = map(Item._make, plan.items)
            left_out = leave_out(connection, gallery.id if gallery else 0, plan, items, options.readmit)
        report, files, places = Report.foreseen(plan, known, left_out), defaultdict(list), plan.first_paths()
        for entry, subject in plan.items:
            files[subject].append(entry.path)
        if gallery:
            with self.store.database.read() as connection:
                existing = set(subjects.by_names(connection, gallery.id, [each["name"] for each in report.by_subject]))
                similar = review.similar_names(connection, gallery, places)
        else:
            existing, similar = set(), near_identical(places)
        for listed in report.by_subject:
            name = listed["name"]
            listed |= {
                "files": files[name][:FILES_PREVIEWED],
                "exists": name in existing,
                "similar": similar.get(name, []),
            }
        return report.as_json()

    def run(self, run: Run) -> None:
        params, files = run.job.params, run.job.files
        with self.store.reading(run.job.gallery_id) as (_, gallery):
            modality = self.modalities[gallery.kind]
        roster = _roster(self.store.blobs.read(files["roster"]), params, gallery) if "roster" in files else None
        known = self._known(gallery) if roster else {}
        _keep_fields_fresh(roster, known)
        # A roster's 42 must still mean the 0042 who has been deleted or renamed since it was uploaded.
        existing = {*known, *(amendment.subject for amendment in amendments_in(params))}
        with ExitStack() as stack:
            archive = None
            if "archive" in files:
                file = stack.enter_context(self.store.blobs.on_disk(files["archive"]))
                archive = stack.enter_context(open_archive(file, modality.limits, gallery.kind))
            contents = survey(archive, gallery.kind, params["subject_from"], roster, existing, params.get("same_as"))
            box = Box(*params["box"]) if params.get("box") else None
            if archive and contents.plan.guessed and not run.job.checkpoint:
                _check_guess(archive, modality, contents, params["subject_from"], box)
            if params.get("ask_similar") and not contents.is_export and not run.job.checkpoint:
                with self.store.database.read() as connection:
                    near_misses.ask(connection, gallery, contents.plan, params["same_as"])
            compare = _is_compared(modality, contents)
            # A checkpoint counts items, so a job that began in the archive's order must keep to it.
            if compare and not contents.is_export and params.get("order") == "subject":
                contents = replace(contents, items=_by_subject(contents.items))
            held = partial(Held.of, self.store, gallery, modality) if compare else _nothing_held
            loading = Loading(run, gallery, contents, known, self.indexes, self.training)
            rest = contents.items[loading.done :]
            loading.load(Unpacker(archive, modality, held, compare, box).unpack(rest) if archive else ())

    def _known(self, gallery: GalleryRow) -> dict[str, Subject]:
        with self.store.database.read() as connection:
            return {subject.name: subject for subject in subjects.everyone(connection, gallery.id)}


def _is_compared(modality: Modality, contents: Contents) -> bool:
    """Whether each subject's samples are compared with each other."""
    return modality.searches_photos or (can_tell_apart(modality) and len(contents.items) <= MOST_TEXTURES_COMPARED)


def _likely_kind(contents: Collection[str]) -> Kind:
    """To a layout, it matters only whether the samples are pictures."""
    return "vector" if "vectors" in contents and "picture" not in contents else "image"


def _by_subject(items: Sequence[Item]) -> list[Item]:
    """Each subject's files together, so that they can be compared, wherever they lie in the archive."""
    groups = defaultdict(list)
    for item in items:
        groups[item.owner].append(item)
    return [item for group in groups.values() for item in group]


def _nothing_held(subject: str) -> None:
    return None


def _roster(data: bytes, params: Mapping[str, Any], gallery: GalleryRow | None) -> Roster:
    options = RosterOptions(**{name: params[name] for name in RosterOptions._fields if name in params})
    roster = read_roster(
        data, params.get("roster_filename") or "roster", options, gallery.name_columns if gallery else None
    )
    for member in roster.members.values():
        try:
            checked(member.metadata)
        except NearspanError as error:
            raise error.about(roster.place(member.row)) from None
    return roster


def _keep_fields_fresh(roster: Roster | None, known: Mapping[str, Subject]) -> None:
    """A column of names or dates that an earlier roster put into a subject's metadata must not go stale there."""
    if roster and any(member.taken for member in roster.members.values()):
        held = {plain_spelling(name): set(map(fold, subject.metadata or ())) for name, subject in known.items()}
        for name, member in roster.members.items():
            fields = held.get(plain_spelling(name), ())
            member.metadata.update({name: cell for name, cell in member.taken.items() if fold(name) in fields})


def _check_guess(
    archive: Archive, modality: Modality, contents: Contents, subject_from: SubjectFrom | None, box: Box | None
) -> None:
    if not can_tell_apart(modality):
        contents.plan.warnings += guesses.unchecked(contents.plan, subject_from)
        return
    tried = list(map(Item._make, guesses.trial(contents.plan)))
    files = list(Unpacker(archive, modality, _nothing_held, find_odd_ones=True, box=box).unpack(tried))
    seen = [(file.arrivals[0].subject, [c.code for c in file.choice.cautions]) for file in files if file.choice]
    guesses.judge(contents.plan, subject_from, seen)
