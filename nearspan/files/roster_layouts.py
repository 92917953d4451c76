"""Which member of a roster each file belongs to."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import islice, takewhile

from nearspan.core.domain import Kind, SubjectFrom
from nearspan.core.names import plain_spelling, skeleton
from nearspan.errors import InvalidRequest
from nearspan.files import layouts, stems
from nearspan.files.entries import Entry, clean_path
from nearspan.files.layouts import Note, Plan
from nearspan.files.rosters import Roster
from nearspan.files.stems import stem_of

NO_ROW = "No row of the roster is for it."
ONE_ROW_ONLY, RENAME = "Name it in one row only.", "Rename it, or say with subject_from what counts."
MOST_ALIKE = 3  # Of the rows that one file could belong to.
_FILE_SEPARATORS = re.compile(r"[;|,\n]")
_WORD_BREAKS = re.compile(r"[_.,-]")
_LEADING_ID = re.compile(r"((?=[^ _]*\d)[^ _]{3,})[ _]")
# The members whom a file could belong to, each with the way in which the file spells them, if it does.
Claims = dict[str, str | None]


def _as_file_name(text: str) -> str:
    """A file's name often has another sign where a person's has a space."""
    return plain_spelling(_WORD_BREAKS.sub(" ", text))


class Spellings:
    """Finds the names that a text spells, or else those that it nearly spells."""

    def __init__(self, names: Collection[str]) -> None:
        self._exact, self._plain, self._near = set(names), _grouped(names, _as_file_name), _grouped(names, skeleton)

    def of(self, text: str) -> list[str]:
        if text in self._exact:
            return [text]
        return (self._plain.get(_as_file_name(text)) or self._near.get(skeleton(text), []))[:MOST_ALIKE]


def _grouped(names: Iterable[str], key: Callable[[str], str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for name in names:
        groups[key(name)].append(name)
    return groups


def plan_files(
    entries: Sequence[Entry] | None,
    kind: Kind,
    subject_from: SubjectFrom | None = None,
    roster: Roster | None = None,
    existing: Collection[str] = (),
) -> Plan:
    """Give each file its subject: by a roster, if there is one, and otherwise by the layout alone.

    A roster's members keep the spelling that they have among the gallery's `existing` names.
    """
    if roster is None:
        return layouts.plan(entries or (), kind, subject_from)
    members, claims = Spellings(roster.members), list[Claims]()
    if entries is None:
        files, plan = list[Entry](), Plan()
    elif subject_from and not roster.names_files:
        plan = layouts.plan(entries, kind, subject_from)
        files, claims = [entry for entry, _ in plan.items], [_claims(members, name) for _, name in plan.items]
    else:
        files, plan = layouts.samples_among(entries, kind)
        paths = [entry.path for entry in files]
        claims = _by_file_column(paths, roster, plan) if roster.names_files else _by_spelling(paths, members)
    plan.failed += roster.failed
    plan.warnings += roster.warnings
    plan.items, plan.guessed = [], False
    names = _subjects(roster, claims, existing, plan)
    for entry, claimed in zip(files, claims, strict=True):
        if doubt := _doubt(claimed, roster):
            plan.failed.append((entry.path, doubt))
        elif claimed:
            plan.items.append((entry, names[next(iter(claimed))]))
        else:
            plan.skipped.append(Note(entry.path, NO_ROW))
            plan.without_row.append(entry.path)
    plan.metadata = {names[name]: member.metadata for name, member in roster.members.items()}
    plan.fields = {names[name]: member.fields for name, member in roster.members.items()}
    plan.roster = roster.outline
    plan.roster_places = {names[name]: roster.place(member.row) for name, member in roster.members.items()}
    return plan


def _claims(members: Spellings, *texts: str) -> Claims:
    """Whom the first of these texts that spells anybody, even nearly, spells."""
    return next((dict.fromkeys(found, text) for text in texts if (found := members.of(text))), {})


def _by_spelling(paths: Sequence[str], members: Spellings) -> list[Claims]:
    folders = {path.rpartition("/")[0] for path in paths}
    by_folder = {folder: _claims(members, *reversed(folder.split("/"))) for folder in folders}
    filed_by_member = len({name for claims in by_folder.values() for name in claims}) > 1
    recurring = Counter(stem for _, stem in {(path.rpartition("/")[0], stem_of(path)) for path in paths})
    found = []
    for path in paths:
        stem, claims = stem_of(path), by_folder[path.rpartition("/")[0]]
        # In `0042/1.jpg` the 1 counts pictures, even if somebody's staff number is 1.
        counts = stems.is_counter(stem) and (filed_by_member or recurring[stem] > 1)
        found.append(claims if counts else _claims(members, *_readings(stem)) | claims)
    return found


def _readings(stem: str) -> Iterable[str]:
    """`0042`, `0042_2` and `0042 Ada Lovelace` all spell 0042."""
    yield stem
    prefix, number = stems.split_number(stem)
    if number is not None and number <= stems.LARGEST_PLAIN_COUNTER:
        yield prefix
    if found := _LEADING_ID.match(stem):
        yield found[1]


def _by_file_column(paths: Sequence[str], roster: Roster, plan: Plan) -> list[Claims]:
    """A cell names files or a folder, perhaps in another case, without the suffix, or by a path on another machine."""
    index: dict[str, list[int]] = defaultdict(list)
    for place, path in enumerate(paths):
        *folders, name = path.split("/")
        for key in {text.lower() for text in (name, stem_of(name), *folders[-1:])}:
            index[key].append(place)

    def named_by(text: str) -> list[int]:
        parts = clean_path(text.strip()).split("/")
        fits = {place: _fit(parts, paths[place]) for place in index.get(parts[-1].lower(), ())}
        best = max(fits.values(), default=None)
        return [place for place, fit in fits.items() if fit == best]

    claims: list[Claims] = [{} for _ in paths]
    for name, member in roster.members.items():
        texts = [member.files] if named_by(member.files) else _FILE_SEPARATORS.split(member.files)
        for text in filter(None, map(str.strip, texts)):
            places = named_by(text)
            if len({paths[place].rpartition("/")[0] for place in places}) > 1:
                both = " or ".join(paths[place] for place in (places[0], places[-1]))
                unclear = InvalidRequest(f"{text!r} could be {both}. Give its folder too.")
                plan.failed.append((roster.place(member.row), unclear))
                continue
            if not places:
                plan.warnings.append(Note(roster.place(member.row), f"There is no picture {text!r}.", name))
            for place in places:
                claims[place][name] = None
    return claims


def _fit(parts: Sequence[str], path: str) -> tuple[int, bool]:
    """How many parts, from the last, a cell shares with a path, and whether the last is spelt exactly."""
    *folders, name = path.split("/")
    own = [*folders, name if name.lower() == parts[-1].lower() else stem_of(name)]
    if own[-1].lower() != parts[-1].lower():
        own = folders
    alike = (a.lower() == b.lower() for a, b in zip(reversed(parts), reversed(own), strict=False))
    return sum(takewhile(bool, alike)), own[-1] == parts[-1]


def _subjects(roster: Roster, claims: Sequence[Claims], existing: Collection[str], plan: Plan) -> dict[str, str]:
    """The subject that each row stands for. A spreadsheet turns 0042 into 42, and that must make nobody new."""
    names = {name: name for name in roster.members}
    for claimed in claims:
        for name, spelt in claimed.items():
            if spelt and len(claimed) == 1 and name.isdecimal() and spelt.isdecimal() and len(spelt) > len(name):
                names[name] = spelt
    off_the_roster = _grouped((name for name in existing if name not in roster.members), plain_spelling)
    rows, taken = Counter(map(plain_spelling, roster.members)), set(existing)
    for name, member in roster.members.items():
        if name in taken or rows[plain_spelling(name)] > 1:
            names[name] = name
        elif len(known := off_the_roster.get(plain_spelling(name), [])) == 1:
            names[name] = known[0]
            plan.warnings.append(Note(roster.place(member.row), f"{name!r} was taken for {known[0]!r}.", known[0]))
    return names


def _doubt(claims: Claims, roster: Roster) -> InvalidRequest | None:
    """The question to ask of a file that could be several members', or that only nearly spells one."""
    whose = " or ".join(f"{name!r} (row {roster.members[name].row})" for name in islice(claims, MOST_ALIKE))
    if len(claims) > 1:
        way_out = ONE_ROW_ONLY if roster.names_files else RENAME
        return InvalidRequest(f"It could belong to {whose}. {way_out}")
    for name, spelt in claims.items():
        if spelt and _as_file_name(spelt) != _as_file_name(name):
            return InvalidRequest(
                f"{spelt!r} is nearly {whose}, and may be somebody else. "
                "If they are one, spell both alike, or name the file in a file_column."
            )
    return None
