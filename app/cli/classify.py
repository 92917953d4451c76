"""The `classify`, `verify` and `compare` commands."""

import base64
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from app.cli import files, options
from app.cli.batches import answered, exit_code, warn_of_bad_files
from app.cli.connection import Server
from app.cli.exits import SUCCESS, UNKNOWN
from app.cli.output import Shown, called, metadata_line, table, warn
from nearspan import errors
from nearspan.client.options import ClassifyOptions, SightingOptions
from nearspan.client.targets import writing
from nearspan.schemas.faces import Compared, ComparedKind
from nearspan.schemas.problems import Problem
from nearspan.schemas.recognition import Classified, Result, Verified

Probes = Annotated[list[Path], typer.Argument(help="Pictures, .npy files of vectors, or folders of them.")]
Picture = Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A picture.")]
Face = Annotated[str | None, typer.Option(metavar="X,Y,W,H", help="The face or hand to use, from `detect`.")]
Combine = Annotated[bool, typer.Option("--combine", help="Take the probes as frames of one subject.")]
Source = Annotated[str | None, typer.Option(metavar="NAME", help="Record a sighting at this camera or door.")]
CANDIDATES_IN_TABLE = 3


def classify(
    client: Server,
    gallery: options.Gallery,
    paths: Probes,
    top_k: Annotated[int | None, typer.Option(min=1, help="Candidates a probe. [default: 3; JSON: 5]")] = None,
    false_match_rate: options.Rate = None,
    combine: Combine = False,
    min_face: Annotated[int | None, typer.Option(min=1, help="The smallest face to look for, in pixels.")] = None,
    max_faces: Annotated[int | None, typer.Option(min=1, help="The most faces in a photo.")] = None,
    explain: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Save what the server saw here.")] = None,
    source: Source = None,
    direction: options.Way = None,
    liveness: options.LivenessMode = None,
    as_json: options.Json = False,
) -> None:
    """Name the subject of each probe.

    Exits with 0 if all were named, 1 if any is unknown or not live, and 2 if any file is bad.
    """
    top_k = top_k or (None if as_json else CANDIDATES_IN_TABLE)
    asked: ClassifyOptions = {"top_k": top_k, "false_match_rate": false_match_rate, "combine": combine}
    asked |= {"min_face": min_face, "max_faces": max_faces, "explain": explain is not None, "source": source}
    asked |= {"direction": direction, "liveness": liveness}
    requests = list(_requests(paths, together=combine))
    answer = answered("Classifying", requests, partial(client.classify, gallery, **asked), _refused)
    if explain:
        _save_explanations(answer.results, explain)
    Shown(answer, lambda: show_results(answer), exit_code(answer.results, lambda one: one.subject)).show(as_json)


def verify(
    client: Server,
    gallery: options.Gallery,
    subject: options.Subject,
    paths: Probes,
    false_match_rate: options.Rate = None,
    combine: Combine = False,
    source: Source = None,
    direction: options.Way = None,
    liveness: options.LivenessMode = None,
) -> Shown:
    """Check that a probe is the subject it claims to be.

    Exits with 0 for a match, and 1 for none.
    """
    ((_, probes),) = _requests(paths, together=True)
    seen: SightingOptions = {"source": source, "direction": direction, "liveness": liveness}
    answer = client.verify(gallery, subject, probes, false_match_rate=false_match_rate, combine=combine, **seen)
    if answer.error:
        return Shown(answer, f"No match: {answer.error.detail}", UNKNOWN)
    return _verdict(answer)


def compare(
    client: Server,
    first: Picture,
    second: Picture,
    kind: Annotated[ComparedKind, typer.Option(help="What the pictures are.")] = "face",
    false_match_rate: options.Rate = None,
    first_box: Face = None,
    second_box: Face = None,
) -> Shown:
    """Check whether two pictures show one subject, with no gallery.

    Exits with 0 for a match, and 1 for none.
    """
    one, other = options.parsed_box(first_box, "--first-box"), options.parsed_box(second_box, "--second-box")
    return _verdict(
        client.compare(first, second, kind=kind, false_match_rate=false_match_rate, first_box=one, second_box=other)
    )


def _verdict(answer: Verified | Compared) -> Shown:
    text = f"{'Match' if answer.match else 'No match'}: score {answer.score:.2f}, threshold {answer.threshold:.2f}."
    return Shown(answer, text, SUCCESS if answer.match else UNKNOWN)


def show_results(answer: Classified) -> None:
    boxes = any(result.box for result in answer.results)
    described = any(result.metadata for result in answer.results)
    rows = []
    for result in answer.results:
        verdict = (
            f"({result.error.code if result.error else 'unknown'})"
            if result.subject is None
            else called(result.subject, result.display_name)
        )
        box = [result.box and ",".join(map(str, result.box))] * boxes
        score = f"{result.candidates[0].score:.2f}" if result.candidates else None
        others = ", ".join(
            f"{called(c.subject, c.display_name)} {c.score:.2f}"
            for c in result.candidates[result.subject is not None :]
        )
        metadata = [metadata_line(result.metadata)] * described
        rows.append((result.filename, *box, verdict, score, f"{answer.threshold:.2f}", others, *metadata))
    table(
        ("probe", *["box"] * boxes, "subject", "score>", "threshold>", "other candidates", *["metadata"] * described),
        rows,
    )
    warn_of_bad_files(answer.results)


def _requests(paths: Sequence[Path], together: bool) -> Iterator[tuple[list[str], Any]]:
    """For each request, what to call its probes, and the probes."""
    found = files.find(paths)
    contents = {file.content for file in found}
    vectors = "vectors" in contents and "picture" not in contents
    chosen = files.wanted(found, vectors)
    if not vectors:
        for batch in [chosen] if together else files.batches(chosen):
            yield [str(path) for path in batch], batch
        return
    requests = []
    for path in chosen:
        try:
            done = 0
            for rows in files.vector_batches(path):
                requests.append(([f"{path}[{done + row}]" for row in range(len(rows))], rows))
                done += len(rows)
        except errors.NearspanError as error:
            raise error.about(str(path)) from None
    if together:
        yield [name for names, _ in requests for name in names], [rows for _, rows in requests]
    else:
        yield from requests


def _refused(index: int, name: str, error: Problem) -> Result:
    return Result(index, name, None, None, [], error)


def _save_explanations(results: Sequence[Result], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for number, result in enumerate(results, 1):
        for part in ("seen", "reconstruction"):
            if data_url := result.explanation and getattr(result.explanation, part):
                with writing(folder / f"{number}-{part}.png") as png:
                    png.write(base64.b64decode(data_url.partition(",")[2]))
    warn(f"The explanations are in {folder}, numbered as the results are.")
