"""Names in an archive that are nearly those of other subjects: asking about them, and applying the answers."""

from collections.abc import Mapping
from itertools import islice

from sqlalchemy import Connection

from app.services.galleries import review
from app.services.transfer.report import MOST_LISTED
from app.storage import subjects
from app.storage.records import GalleryRow
from nearspan.errors import AmbiguousLayout
from nearspan.files.layouts import Plan


def apply_answers(plan: Plan, same_as: Mapping[str, str]) -> None:
    """Give what the plan has for each of these names to the subject who is meant."""
    if not same_as:
        return
    plan.items = [(entry, same_as.get(name, name)) for entry, name in plan.items]
    plan.warnings = [note._replace(subject=same_as.get(note.subject or "", note.subject)) for note in plan.warnings]
    plan.metadata = {same_as.get(name, name): fields for name, fields in plan.metadata.items()}
    plan.fields = {same_as.get(name, name): fields for name, fields in plan.fields.items()}
    if plan.roster_places:
        plan.roster_places = {same_as.get(name, name): place for name, place in plan.roster_places.items()}


def ask(connection: Connection, gallery: GalleryRow, plan: Plan, same_as: Mapping[str, str]) -> None:
    """Refuse a plan whose new subjects may be others, by their names or by the gallery's display names."""
    names, answered = plan.first_paths(), set(same_as.values())
    new = names.keys() - subjects.by_names(connection, gallery.id, list(names)).keys()
    similar, called = review.similar_names(connection, gallery, names), subjects.called(connection, gallery.id, new)
    doubts = {}
    for name in sorted(new - answered):
        # Of two new names, only one is asked about. Two rows of a roster are two people.
        near = (other for other in similar.get(name, ()) if other not in new or other < name)
        if others := [other for other in sorted({*near, *called.get(name, ())}) if other not in plan.metadata]:
            doubts[name] = others
    if doubts:
        name, (other, *_) = next(iter(doubts.items()))
        raise AmbiguousLayout(
            f"{len(doubts):,} of the new names may be other subjects', as {name!r} may be {other!r}. "
            "Say in same_as whom each of them means.",
            similar=dict(islice(doubts.items(), MOST_LISTED)),
        )
