"""The report on many files that `enroll` and `import` end with."""

from collections.abc import Sequence

import typer

from app.cli.connection import as_options
from app.cli.exits import FAILURE
from app.cli.leavers import Leavers
from app.cli.output import Shown, called, counted, say, show_json, table, warn
from nearspan.schemas.imports import Imported, RosterReport

MOST_SHOWN = 20


def conclude(imported: Imported, as_json: bool, leavers: Leavers | None = None) -> None:
    """Fail if any file did."""
    if as_json:
        _show_warnings(imported)
    Shown(imported, lambda: _describe(imported)).show(as_json)
    if leavers and imported.roster and not imported.dry_run:
        leavers.offer(imported.roster)
    if imported.failed_count:
        raise typer.Exit(FAILURE)


def show_subjects(imported: Imported) -> None:
    """As JSON."""
    _warn_if_cut(imported)
    show_json([{"name": each.name, "sample_count": each.sample_count} for each in imported.by_subject])


def report_stop(so_far: Imported) -> None:
    _show_warnings(so_far)  # A second run would not repeat them.
    warn(f"Stopped with {so_far.enrolled + so_far.duplicates:,} enrolled. Run the same command again to resume.")


def _show_warnings(imported: Imported) -> None:
    from nearspan.core.names import similar_name_caution

    for warning in imported.warnings:
        warn(f"{warning.path}: warning: {as_options(warning.detail)}")
    for subject in imported.by_subject:
        if subject.similar:  # Only a preview says so here.
            warn(f"{next(iter(subject.files), subject.name)}: warning: {similar_name_caution(subject.similar).detail}")


def _warn_if_cut(imported: Imported) -> None:
    if imported.subjects > len(imported.by_subject):
        warn(f"These are the first {len(imported.by_subject):,} of {imported.subjects:,} subjects.")


def _describe(imported: Imported) -> None:
    if imported.dry_run:
        rows = [(each.name, each.sample_count) for each in imported.by_subject]
        table(("subject", "samples>"), rows, "There are no subjects.")
        _warn_if_cut(imported)
    _show_warnings(imported)
    for failed in imported.failed:
        boxes = "  ".join(",".join(map(str, box)) for box in failed.boxes)
        warn(f"{failed.path}: {as_options(failed.detail)}{f' The boxes: {boxes}' if boxes else ''}")
    without_row = imported.roster.without_row if imported.roster else []
    skipped = [file.path for file in imported.skipped_files if file.path not in without_row]
    if skipped:
        unlisted = imported.roster.without_row_count if imported.roster else 0
        warn(_listed("Skipped", skipped, imported.skipped - unlisted))
    others = {"already enrolled": imported.duplicates, "skipped": imported.skipped, "failed": imported.failed_count}
    rest = "".join(f", {count:,} {what}" for what, count in others.items() if count)
    if imported.warning_count > len(imported.warnings):
        warn(f"There are {imported.warning_count - len(imported.warnings):,} more warnings.")
    verb = "Would enrol" if imported.dry_run else "Enrolled"
    say(f"{verb} {counted(imported.enrolled, 'sample')}{rest}.")
    if imported.roster:
        _describe_roster(imported.roster)


def _describe_roster(roster: RosterReport) -> None:
    changes = f"{roster.created:,} new, {roster.updated:,} updated, {roster.unchanged:,} unchanged"
    say(f"The roster has {counted(roster.rows, 'row')}: {changes}.")
    if roster.name_columns:
        say(f"Display names come from: {', '.join(roster.name_columns)}. To choose others, give --name-column.")
    for title, entries, count in (
        ("Joined", [called(one.name, one.display_name) for one in roster.joined], roster.joined_count),
        (
            "Past their last day, so the import retires them",
            [called(one.name, one.display_name) for one in roster.lapsing],
            roster.lapsing_count,
        ),
        ("Rows with no picture", roster.without_picture, roster.without_picture_count),
        ("Pictures with no row", roster.without_row, roster.without_row_count),
        (
            "Not on the roster, and not retired",
            [called(one.name, one.display_name) for one in roster.left],
            roster.left_count,
        ),
    ):
        if count:
            say(_listed(title, entries, count))


def _listed(title: str, entries: Sequence[str], count: int) -> str:
    more = f", and {count - MOST_SHOWN:,} more: see --json" if count > MOST_SHOWN else ""
    return f"{title}: {', '.join(entries[:MOST_SHOWN])}{more}"
