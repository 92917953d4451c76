"""Asking the pictures, where files' names could be read as one subject's or as several subjects'."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from nearspan.core.domain import SubjectFrom
from nearspan.files.entries import Entry
from nearspan.files.layouts import Note, Plan, doubted

SUBJECTS_TRIED, FILES_TRIED = 6, 8
MIXED_SHARE = 2 / 3  # Of a subject's files, unlike the others. One stray picture is only warned of.
MANY_FILES = 20


def trial(plan: Plan) -> list[tuple[Entry, str]]:
    """A few files each, of a few of the subjects who were given several."""
    by_subject = defaultdict(list)
    for entry, subject in plan.items:
        by_subject[subject].append((entry, subject))
    several = [files for files in by_subject.values() if len(files) > 1][:SUBJECTS_TRIED]
    return [file for files in several for file in files[:FILES_TRIED]]


def judge(plan: Plan, subject_from: SubjectFrom | None, seen: Iterable[tuple[str, Collection[str]]]) -> None:
    """Refuse the plan if half of the subjects in its trial are mixed. `seen` has each file's subject and warnings."""
    unlike = defaultdict(list)
    for subject, codes in seen:
        unlike[subject].append("unlike_subject" in codes)
    mixed = [subject for subject, files in unlike.items() if sum(files) > MIXED_SHARE * len(files)]
    if mixed and 2 * len(mixed) >= len(unlike):
        raise doubted(plan, subject_from, f"The files that would go to {mixed[0]!r} seem to show several subjects.")


def unchecked(plan: Plan, subject_from: SubjectFrom | None) -> Iterator[Note]:
    """Where the pictures cannot tell, say that a large folder has become one subject."""
    names = {subject for _, subject in plan.items}
    if len(names) == 1 and len(plan.items) >= MANY_FILES:
        (first, subject), choice = plan.items[0], "stem" if subject_from else "filename"
        detail = (
            f"All {len(plan.items):,} files were taken for the one subject {subject!r}. If each shows another, "
            f"delete that subject, and repeat this with subject_from {choice}."
        )
        yield Note(first.path, detail, subject)
