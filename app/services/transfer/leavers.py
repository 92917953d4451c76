"""Keeping an old folder, roster or export from bringing back somebody who has been erased or retired."""

import time
from collections.abc import Iterable

from sqlalchemy import Connection

from app.services.transfer.contents import Item
from app.storage import erasure_marks, subjects
from app.storage.records import Subject
from nearspan.core.domain import Caution
from nearspan.files.layouts import Plan

READMIT = "If they are to come back, import again with readmit."
ERASED = Caution("erased_before", f"A subject of this name was erased, so they were left out. {READMIT}")
RETIRED = Caution("retired", f"This subject was retired, so their samples were left out. {READMIT}")
EXPIRED = Caution("expired", "This subject's date has passed, so their samples were left out. Give them a later one.")
ERASED_SAMPLE = Caution(
    "erased_sample", "This file was erased with somebody of another name, and is enrolled again. Check that it may be."
)


def leave_out(
    connection: Connection, gallery_id: int, plan: Plan, items: Iterable[Item], readmit: bool
) -> dict[str, Caution]:
    """The subjects whose files are not to be enrolled, and why. The rows of the erased are taken out of the plan."""
    with_files = {name for item in items for name in item.subjects}
    known = subjects.by_names(connection, gallery_id, list(with_files | plan.metadata.keys()))
    if plan.roster is None:
        # An export is older than the gallery, so its dates must not retire, or reprieve, anybody who is there.
        for name in known.keys() & plan.fields.keys():
            plan.fields[name] = {field: value for field, value in plan.fields[name].items() if field == "display_name"}
    new = (with_files | plan.metadata.keys()) - known.keys()
    erased = set() if readmit else erasure_marks.among(connection, gallery_id, new)
    left_out, now = dict.fromkeys(sorted(erased), ERASED), time.time()
    for name in sorted(with_files & (known.keys() | plan.fields.keys()) - erased):
        subject = (known.get(name) or Subject(0, name, 0))._replace(**plan.fields.get(name, {}))
        if subject.is_expired_at(now):
            left_out[name] = EXPIRED
        elif subject.retired and not readmit:
            left_out[name] = RETIRED
    for name in erased:
        plan.metadata.pop(name, None)
    return left_out
