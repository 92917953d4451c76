"""The `detect` and `embed` commands."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from app.cli import files, options
from app.cli.batches import answered, exit_code, warn_of_bad_files
from app.cli.connection import Server
from app.cli.exits import Failure
from app.cli.knuckles import save_knuckles
from app.cli.output import Shown, counted, table, warn
from nearspan.client.options import DetectOptions, FindOptions
from nearspan.client.targets import writing
from nearspan.schemas.faces import DetectedFace, DetectedKind

Photos = Annotated[list[Path], typer.Argument(help="Photos, or folders of them.")]
MinFace = Annotated[int | None, typer.Option(min=1, help="The smallest face to look for, in pixels.")]
MaxFaces = Annotated[int | None, typer.Option(min=1, help="The most faces in a photo.")]
MinConfidence = Annotated[float | None, typer.Option(min=0, max=1, help="In place of the detector's own least.")]

HEADINGS = ("photo", "box", "confidence>", "notes")


def detect(
    client: Server,
    context: typer.Context,
    paths: Photos,
    min_face: MinFace = None,
    max_faces: MaxFaces = None,
    min_confidence: MinConfidence = None,
    liveness: options.LivenessMode = None,
    kind: Annotated[DetectedKind, typer.Option(help="What to find.")] = "face",
    save: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Write the hands' knuckles here, a subfolder for each finger.")
    ] = None,
) -> Shown:
    """Find the faces or hands in photos, with no gallery.

    Exits with 0 if every photo has one, 1 if any has none or one that is refused, and 2 if any file is bad.
    """
    if save and kind != "hand":
        raise Failure("--save writes the knuckles of hands. Add --kind hand.")
    answer = _asked(partial(client.detect, **options.given(context, FindOptions), knuckles=bool(save)), paths)
    if save:
        warn(f"Wrote {counted(save_knuckles(answer.results, save), 'knuckle')} to {save}.")
    return _shown(answer, HEADINGS, map(_row, answer.results))


def embed(
    client: Server,
    context: typer.Context,
    paths: Photos,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write the vectors as a .npy file.")] = None,
    min_face: MinFace = None,
    max_faces: MaxFaces = None,
    min_confidence: MinConfidence = None,
    as_json: options.Json = False,
) -> None:
    """Print each face's embedding as JSON, or with --output write them, and list the file's rows.

    Exits as `detect` does.
    """
    answer = _asked(partial(client.embed, **options.given(context, DetectOptions)), paths)
    faces = [face for face in answer.results if face.vector]
    if output:
        import numpy as np

        with writing(output) as file:
            np.save(file, np.array([face.vector for face in faces], np.float32))
        warn(f"Wrote {counted(len(faces), 'vector')} to {output}.")
    rows = [(at, *_row(face)) for at, face in enumerate(faces)]
    _shown(answer, ("row>", *HEADINGS), rows).show(as_json or not output)


def _asked(ask: Callable[[list[Path]], Any], paths: Sequence[Path]) -> Any:
    batches = files.batches(files.wanted(files.find(paths), vectors=False))
    requests = [([str(path) for path in batch], batch) for batch in batches]
    return answered("Searching", requests, ask, lambda index, name, error: DetectedFace(index, name, error=error))


def _row(face: DetectedFace) -> tuple[object, ...]:
    box, confidence = face.box and ",".join(map(str, face.box)), face.confidence and f"{face.confidence:.2f}"
    notes = ["Live."] * bool(face.live) + face.warnings
    return face.filename, box, confidence, f"({face.error.code})" if face.error else " ".join(notes)


def _shown(answer: Any, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Shown:
    warn_of_bad_files(answer.results)
    return Shown(answer, lambda: table(headings, rows), exit_code(answer.results, lambda face: not face.error))
