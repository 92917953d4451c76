"""The `watch` command."""

import re
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from app.cli import options
from app.cli.connection import connected
from app.cli.exits import Failure
from app.cli.output import warn
from app.domain import GALLERY_NAME

PATIENCE_SECONDS = 1.0  # Somebody who stands before a live camera is asked about once their view stops improving.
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
        str | None, typer.Option(metavar="TIME", help="When a file's recording began, such as 2026-03-01T08:00:00.")
    ] = None,
    false_match_rate: options.Rate = None,
    min_face: Annotated[int | None, typer.Option(min=16, help="The smallest face to look for, in pixels.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a line of JSON for each passage.")] = False,
    url: options.Url = None,
) -> None:
    """Name each person who passes a camera, once for each passage.

    It runs to the end of a file, or until Ctrl-C, and outlasts a lost camera or server. A `recognize` key is enough.
    """
    from app.cli.passages import Asker, Clock, Enquiry, check_gallery
    from nearspan.faces import FaceFinder, Networks
    from nearspan.video.frame import Frame
    from nearspan.video.reader import open_video
    from nearspan.video.tracker import LOOK_EVERY, Tracker

    # It is not quoted, in case the arguments were swapped and it is a camera's address.
    if not re.fullmatch(GALLERY_NAME, gallery):
        raise Failure("The first argument is no gallery's name. Use: nearspan watch GALLERY SOURCE")
    if source is not None and not 1 <= len(source.strip()) <= LONGEST_SOURCE_NAME:
        raise Failure(f"--source needs 1 to {LONGEST_SOURCE_NAME} characters.")
    finder = FaceFinder(Networks.open())
    _one_thread_for_opencv(cascades=finder.networks is None)
    with closing(open_video(video, LOOK_EVERY, warn)) as frames, connected(url) as client:
        if frames.live and start:
            raise Failure("--start is for a file. A camera's passages carry the time at which they are seen.")
        clock = Clock(0.0 if frames.live else _parsed(start) if start else None)
        check_gallery(client, gallery, must_answer=not frames.live)
        if finder.networks is None:
            warn("There are no face networks here, so the cascades follow faces. To add them: nearspan networks fetch")
        name = source or ("camera" if frames.live else Path(video).name[:LONGEST_SOURCE_NAME])
        enquiry = Enquiry(gallery, name, false_match_rate, clock, as_json, expects_recording=source is not None)
        tracker = Tracker(finder, min_face, PATIENCE_SECONDS if frames.live else None)
        with _stop_signal() as stopping, Asker(client, enquiry, frames.live, stopping) as asker:
            for pixels, seconds in frames:
                asker.add(tracker.wait(seconds) if pixels is None else tracker.see(Frame(pixels, seconds)))
                if stopping.is_set():
                    break
            asker.add(tracker.finish())


def _parsed(start: str) -> float:
    try:
        seconds = datetime.fromisoformat(start).timestamp()
    except (ValueError, OverflowError):
        raise Failure(
            "--start needs a time such as 2026-03-01T08:00:00, local unless it ends in Z or +01:00."
        ) from None
    if seconds > time.time():
        raise Failure("--start is in the future. Give the time at which the recording began, with its zone.")
    return seconds


def _one_thread_for_opencv(cascades: bool) -> None:
    """The pictures are small, so more threads would only spin. Decoding has threads of its own."""
    from nearspan.faces.opencv import require_opencv

    require_opencv(cascades)
    import cv2

    cv2.setNumThreads(1)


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
