"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from nearspan.core.domain import Kind, Liveness, SubjectFrom
from nearspan.schemas.sightings import Direction

Gallery = Annotated[str, typer.Argument(help="The gallery's name.")]
Subject = Annotated[str, typer.Argument(help="The subject's name.")]
Url = Annotated[str | None, typer.Option("--url", metavar="URL", help="The server, in place of NEARSPAN_URL.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
Wait = Annotated[bool, typer.Option(help="Wait for the job, or only print its id.")]
Limit = Annotated[int, typer.Option(min=0, help="How many to list; 0 for all.")]
NewKind = Annotated[Kind | None, typer.Option(help="Make the gallery, of this kind, if it does not exist.")]
Layout = Annotated[SubjectFrom | None, typer.Option(help="Which part of a path names the subject.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Report what would happen, and change nothing.")]
Rate = Annotated[float | None, typer.Option(help="The share of strangers who may pass, such as 0.001.")]
Way = Annotated[Direction | None, typer.Option(help="Which way they went, for the hours in attendance.")]
LivenessMode = Annotated[
    Liveness | None,
    typer.Option(help="check refuses a photo of a face, and require also what cannot be told. [with a source: check]"),
]
Roster = Annotated[Path | None, typer.Option(help="A CSV or xlsx file with a row for each subject.")]
SubjectColumn = Annotated[str | None, typer.Option(help="The roster's column of subjects. The others become metadata.")]
FileColumn = Annotated[str | None, typer.Option(help="The roster's column of pictures, if their names do not say.")]
NameColumn = Annotated[list[str] | None, typer.Option(help="A column of display names. Repeat it; - for none.")]
ExpiresColumn = Annotated[
    str | None, typer.Option(help="The roster's column of last days, after which they are retired.")
]
Readmit = Annotated[bool, typer.Option("--readmit", help="Enrol even those who have been erased or retired.")]
RetireLeavers = Annotated[bool, typer.Option("--retire-leavers", help="Retire those who are not on the roster.")]
RosterEncoding = Annotated[str | None, typer.Option(help="A CSV roster's encoding if not UTF-8: windows-1252, say.")]


def given(context: typer.Context, keywords: type) -> dict[str, Any]:
    """The command's options that were given, of those that a `TypedDict` of the client's keywords has."""
    wanted = keywords.__annotations__
    return {name: value for name, value in context.params.items() if name in wanted and value is not None}
