"""Making an audit trail's deletions and revocations again."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

from app.errors import status_of
from app.services.galleries.catalogue import Catalogue
from app.services.galleries.erasure import Erasure
from app.services.keys import Keys
from app.services.restores.trails import Entry, since_backup
from app.services.sightings.corrections import Corrections
from app.services.sightings.retention import Retention
from app.services.sightings.visitors import Visitors
from app.storage import audit, subjects
from app.storage.audit import AuditFilter
from app.storage.records import GalleryRow, Key, Subject
from app.storage.store import Store
from nearspan.errors import NearspanError

REPLAY = Key("replay", "replay", "admin", None, 0.0)  # Who acts, in the audit trail.
ALL_ENTRIES = 2**62
Person = tuple[str | None, int | None]  # A gallery's name, and a subject's number.


@dataclass
class Replay:
    """One replay. What the backup never held, or has lost already, is passed over, so it may be run again."""

    store: Store
    catalogue: Catalogue
    erasure: Erasure
    visitors: Visitors
    retention: Retention
    corrections: Corrections
    keys: Keys
    done: Counter[str] = field(default_factory=Counter)  # By action.
    # Merges and namings are not repeated, so in the backup one person may be several subjects and visitors.
    _merged: dict[Person, list[int | None]] = field(default_factory=lambda: defaultdict(list))
    _named: dict[Person, list[str]] = field(default_factory=lambda: defaultdict(list))

    def run(self, trail: Sequence[Entry]) -> Counter[str]:
        with self.store.database.read() as connection:
            restored = audit.page(connection, REPLAY, AuditFilter(), "", ALL_ENTRIES)
        for entry in since_backup(trail, restored):
            with _unless_gone():
                gallery = self.catalogue.gallery(REPLAY, entry.gallery) if entry.gallery else None
                for step in self._in_gallery(gallery, entry) if gallery else self._for_keys(entry):
                    with _unless_gone():
                        step()
                        self.done[entry.action] += 1
        return self.done

    def _for_keys(self, entry: Entry) -> Iterator[Callable[[], object]]:
        match entry.action:
            case "revoke_key":
                yield partial(self.keys.revoke, REPLAY, entry.details["key_id"])
            case "update_key":
                yield partial(self.keys.update, REPLAY, entry.details["key_id"], galleries=entry.details["galleries"])
            case "replace_admin_key" if self.store.folder and self.store.folder.admin_key.exists():
                yield self.keys.replace_admin

    def _in_gallery(self, gallery: GalleryRow, entry: Entry) -> Iterator[Callable[[], object]]:
        person, details, erasure = (entry.gallery, entry.subject_id), entry.details, self.erasure
        match entry.action:
            case "delete_gallery":
                yield partial(erasure.delete_gallery, REPLAY, gallery)
            case "merge_subject":
                source = entry.gallery, details["merged"]
                self._merged[person] += [details["merged"], *self._merged.pop(source, ())]
                self._named[person] += self._named.pop(source, ())
            case "enroll_visitor":
                self._named[person].append(details["visitor"])
            case "unenroll_visitor":
                self._named[person] = [one for one in self._named[person] if one != details["visitor"]]
                yield from (partial(erasure.delete_sample, REPLAY, gallery, own) for own in details["sample_ids"])
            case "remove_sighting":
                yield partial(self.corrections.remove, REPLAY, gallery, details["sighting"])
            case "delete_visitor":
                yield partial(self.visitors.dismiss, REPLAY, gallery, details["visitor"])
            case "delete_sample" if "sample" in details:
                yield partial(erasure.delete_sample, REPLAY, gallery, details["sample"])
            case "delete_sample" | "delete_subject" | "retire_subject":
                for visitor_id in (*details.get("visitors", ()), *self._named.pop(person, ())):
                    with _unless_gone():
                        self.visitors.dismiss(REPLAY, gallery, visitor_id)
                erase = {"delete_subject": erasure.delete_subject, "retire_subject": erasure.retire}
                for subject in self._subjects(gallery, person):
                    yield partial(erase.get(entry.action, erasure.delete_samples_of), REPLAY, gallery, subject.name)
            case "set_expires":
                for subject in self._subjects(gallery, person):
                    yield partial(self.catalogue.update, REPLAY, gallery, subject.name, expires=details["expires"])
            case "keep_sightings":
                days = min(gallery.keep_sightings_days or 0, details["keep_sightings_days"] or 0)
                faces = gallery.keep_unknown_faces and details["keep_unknown_faces"]
                if days < (gallery.keep_sightings_days or 0):
                    yield partial(self.retention.configure, REPLAY, gallery, keep_sightings_days=days)
                if days and faces < gallery.keep_unknown_faces:
                    yield partial(self.retention.configure, REPLAY, gallery, keep_unknown_faces=False)

    def _subjects(self, gallery: GalleryRow, person: Person) -> list[Subject]:
        numbers = [number for number in (person[1], *self._merged[person]) if number is not None]
        with self.store.database.read() as connection:
            return list(subjects.by_ids(connection, gallery.id, numbers).values())


@contextmanager
def _unless_gone() -> Iterator[None]:
    try:
        yield
    except NearspanError as error:
        if status_of(error) != 404:
            raise
