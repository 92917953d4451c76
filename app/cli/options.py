"""The arguments and options that several commands share."""

from typing import Annotated, Any

import typer

from app.cli.exits import Failure
from nearspan.core.domain import Kind, Liveness
from nearspan.schemas.sightings import Direction

Gallery = Annotated[str, typer.Argument(help="The gallery's name.")]
Subject = Annotated[str, typer.Argument(help="The subject's name.")]
Url = Annotated[str | None, typer.Option("--url", metavar="URL", help="The server, in place of NEARSPAN_URL.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
Wait = Annotated[bool, typer.Option(help="Wait for the job, or only print its id.")]
Limit = Annotated[int, typer.Option(min=0, help="How many to list; 0 for all.")]
NewKind = Annotated[Kind | None, typer.Option(help="Make the gallery, of this kind, if it does not exist.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Report what would happen, and change nothing.")]
Rate = Annotated[float | None, typer.Option(help="The share of strangers who may pass, such as 0.001.")]
Way = Annotated[Direction | None, typer.Option(help="Which way they went, for the hours in attendance.")]
LivenessMode = Annotated[
    Liveness | None,
    typer.Option(help="check refuses a photo of a face, and require also what cannot be told. [with a source: check]"),
]
Box = Annotated[str | None, typer.Option(metavar="X,Y,W,H", help="The part of each picture to use.")]


def parsed_box(text: str | None, option: str = "--box") -> list[int] | None:
    if text is None:
        return None
    try:
        x, y, width, height = map(int, text.split(","))
    except ValueError:
        raise Failure(f"{option} takes four whole numbers, such as 40,25,120,120.") from None
    return [x, y, width, height]


def given(context: typer.Context, keywords: type) -> dict[str, Any]:
    """The command's options that were given, of those that a `TypedDict` of the client's keywords has."""
    wanted = keywords.__annotations__
    return {name: value for name, value in context.params.items() if name in wanted and value is not None}
