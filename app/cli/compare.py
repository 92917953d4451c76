"""The `compare` command."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from app.cli import options
from app.cli.classify import conclude
from app.cli.connection import connected

Picture = Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A picture.")]
Kind = Annotated[Literal["face", "face_crop", "knuckle"], typer.Option(help="What the pictures are.")]


def compare(
    first: Picture,
    second: Picture,
    kind: Kind = "face",
    false_match_rate: options.Rate = None,
    as_json: options.Json = False,
    url: options.Url = None,
) -> None:
    """Check whether two pictures show one subject, with no gallery.

    Exits with 0 for a match, and 1 for none.
    """
    with connected(url) as client:
        conclude(client.compare(first, second, kind=kind, false_match_rate=false_match_rate), as_json)
