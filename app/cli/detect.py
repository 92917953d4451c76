"""The `detect` and `embed` commands."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from app.cli import files, options
from app.cli.batches import NOBODY_CODES, answered
from app.cli.connection import connected
from app.cli.exits import FAILURE, SUCCESS, UNKNOWN
from app.cli.output import counted, show_json, table, warn
from nearspan.schemas.faces import DetectedFace

Photos = Annotated[list[Path], typer.Argument(help="Photos, or folders of them.")]
MinFace = Annotated[int | None, typer.Option(min=1, help="The smallest face to look for, in pixels.")]
MaxFaces = Annotated[int | None, typer.Option(min=1, help="The most faces in a photo.")]
MinConfidence = Annotated[float | None, typer.Option(min=0, max=1, help="In place of the detector's own least.")]


def detect(
    paths: Photos,
    min_face: MinFace = None,
    max_faces: MaxFaces = None,
    min_confidence: MinConfidence = None,
    as_json: options.Json = False,
    url: options.Url = None,
) -> None:
    """Find the faces in photos, with no gallery.

    Exits with 0 if every photo has a face, 1 if any has none, and 2 if any file is bad.
    """
    with connected(url) as client:
        answer = _asked(
            partial(client.detect, min_face=min_face, max_faces=max_faces, min_confidence=min_confidence), paths
        )
    if as_json:
        show_json(answer)
    else:
        table(("photo", "box", "confidence>", "notes"), map(_row, answer.results))
    raise typer.Exit(_exit_code(answer.results))


def embed(
    paths: Photos,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write the vectors as a .npy file.")] = None,
    min_face: MinFace = None,
    max_faces: MaxFaces = None,
    min_confidence: MinConfidence = None,
    as_json: options.Json = False,
    url: options.Url = None,
) -> None:
    """Print each face's embedding as JSON, or with --output write them, and list the file's rows.

    Exits as `detect` does.
    """
    with connected(url) as client:
        answer = _asked(
            partial(client.embed, min_face=min_face, max_faces=max_faces, min_confidence=min_confidence), paths
        )
    faces = [face for face in answer.results if face.vector]
    if output:
        import numpy as np

        from nearspan.client.transport import writing

        with writing(output) as file:
            np.save(file, np.array([face.vector for face in faces], np.float32))
        warn(f"Wrote {counted(len(faces), 'vector')} to {output}.")
    if as_json or not output:
        show_json(answer)
    else:
        table(("row>", "photo", "box", "confidence>", "notes"), [(at, *_row(face)) for at, face in enumerate(faces)])
    raise typer.Exit(_exit_code(answer.results))


def _asked(ask: Callable[[list[Path]], Any], paths: Sequence[Path]) -> Any:
    batches = files.batches(files.wanted(files.find(paths), vectors=False))
    requests = [([str(path) for path in batch], batch) for batch in batches]
    return answered("Finding faces", requests, ask, lambda index, name, error: DetectedFace(index, name, error=error))


def _row(face: DetectedFace) -> tuple[object, ...]:
    box, confidence = face.box and ",".join(map(str, face.box)), face.confidence and f"{face.confidence:.2f}"
    return face.filename, box, confidence, f"({face.error.code})" if face.error else " ".join(face.warnings)


def _exit_code(results: Sequence[DetectedFace]) -> int:
    errors = [result.error for result in results if result.error]
    bad_files = [error for error in errors if error.code not in NOBODY_CODES]
    for error in bad_files:
        warn(error.detail)
    return FAILURE if bad_files else UNKNOWN if errors else SUCCESS
