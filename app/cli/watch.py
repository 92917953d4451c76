"""The `watch` command."""

import json
import re
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli import options
from app.cli.connection import connected
from app.cli.exits import Failure
from app.cli.output import local_time, say, warn
from app.domain import GALLERY_NAME

if TYPE_CHECKING:
    from nearspan.video.asker import Answered

LONGEST_SOURCE_NAME = 200
Video = Annotated[
    str,
    typer.Argument(
        metavar="SOURCE",
        envvar="NEARSPAN_CAMERA",
        help="A video file, an rtsp:// or http:// (MJPEG) address, or a local camera's number.",
    ),
]


def watch(
    gallery: options.Gallery,
    video: Video,
    source: Annotated[
        str | None, typer.Option(help="The camera's name in sightings. [default: the file's name, or 'camera']")
    ] = None,
    start: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="When a file began, such as 2026-03-01T08:00:00. Its sightings need it."),
    ] = None,
    false_match_rate: options.Rate = None,
    min_face: Annotated[int | None, typer.Option(min=16, help="The smallest face to look for, in pixels.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a line of JSON for each passage.")] = False,
    url: options.Url = None,
) -> None:
    """Name each person who passes a camera, once for each passage.

    It runs to the end of a file, or until Ctrl-C, and outlasts a lost camera or server. A `recognize` key is enough.
    """
    from nearspan.faces.opencv import require_opencv
    from nearspan.video import reader, watch

    # It is not quoted, in case the arguments were swapped and it is a camera's address.
    if not re.fullmatch(GALLERY_NAME, gallery):
        raise Failure("The first argument is no gallery's name. Use: nearspan watch GALLERY SOURCE")
    if source is not None and not 1 <= len(source.strip()) <= LONGEST_SOURCE_NAME:
        raise Failure(f"--source needs 1 to {LONGEST_SOURCE_NAME} characters.")
    began, is_file = _parsed(start) if start else None, reader.is_file(video)
    if start and not is_file:
        raise Failure("--start is for a file. A camera's passages carry the time at which they are seen.")
    if is_file and not start:
        warn("No sightings are recorded, since the file's time is not known. To record them, give it with --start.")
    name = source or (Path(video).name[:LONGEST_SOURCE_NAME] if is_file else "camera")
    require_opencv(cascades=False)
    import cv2

    cv2.setNumThreads(1)  # The pictures are small, so more threads would only spin. Decoding has threads of its own.
    with connected(url) as client, _stop_signal() as stopping:
        watch.watch(
            client,
            gallery,
            video,
            Printer(name, is_file, as_json, expects_recording=source is not None),
            source=name,
            start=began,
            false_match_rate=false_match_rate,
            min_face=min_face,
            report=warn,
            stopping=stopping,
        )


@dataclass
class Printer:
    source: str
    is_file: bool
    as_json: bool
    expects_recording: bool

    def __call__(self, answered: "Answered") -> None:
        result, first, last = answered.result, answered.first_seen, answered.last_seen
        score = result.candidates[0].score if result.candidates else None
        if self.as_json:
            line: dict[str, object] = {"source": self.source, "subject": result.subject, "score": score}
            line |= {"metadata": result.metadata}
            line |= {"first_seen": first and first.isoformat(), "last_seen": last and last.isoformat()}
            line |= {"offset": round(answered.offset, 3) if self.is_file else None}
            line |= {"duration": round(answered.duration, 3), "recorded": result.recorded, "error": result.error}
            print(json.dumps(line, default=vars))
        else:
            when = local_time(first.timestamp()) if first else timedelta(seconds=int(answered.offset))
            verdict = result.subject or f"({result.error.code if result.error else 'unknown'})"
            say(f"{when}  {self.source}  {verdict}" + ("" if score is None else f"  {score:.2f}"))
        sys.stdout.flush()
        if self.expects_recording and first and result.candidates and not result.recorded:
            self.expects_recording = False
            warn("The server recorded no sighting: the gallery keeps none, or none that are so old.")


def _parsed(start: str) -> datetime:
    try:
        return datetime.fromisoformat(start).astimezone()
    except (ValueError, OverflowError):
        raise Failure(
            "--start needs a time such as 2026-03-01T08:00:00, local unless it ends in Z or +01:00."
        ) from None


@contextmanager
def _stop_signal() -> Iterator[threading.Event]:
    """Set by Ctrl-C or SIGTERM, so that whoever is in view is still asked about. A second signal acts as usual."""
    stopping = threading.Event()
    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def restore() -> None:
        for number, handler in before.items():
            signal.signal(number, handler)

    def stop(*_: object) -> None:
        restore()
        stopping.set()

    for number in before:
        signal.signal(number, stop)
    try:
        yield stopping
    finally:
        restore()
