"""The `watch` command."""

import json
import re
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli import options
from app.cli.connection import connected
from app.cli.exits import Failure
from app.cli.output import called, local_time, printable, say, warn
from app.domain import GALLERY_NAME

if TYPE_CHECKING:
    from nearspan.video.asker import Answered

Video = Annotated[
    str,
    typer.Argument(
        metavar="SOURCE",
        envvar="NEARSPAN_CAMERA",
        help="A video file, an rtsp:// or http:// (MJPEG) address, a local camera's number, or a .toml of cameras.",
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
    frame_rate: Annotated[float | None, typer.Option(help="Of a file that does not say, or says wrongly.")] = None,
    zone: Annotated[
        str | None, typer.Option(metavar="X,Y,WIDTH,HEIGHT", help="Where faces count, as shares of the picture.")
    ] = None,
    direction: options.Way = None,
    liveness: options.LivenessMode = None,
    false_match_rate: options.Rate = None,
    min_face: Annotated[int | None, typer.Option(min=16, help="The smallest face to look for, in pixels.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a line of JSON for each passage.")] = False,
    url: options.Url = None,
) -> None:
    """Name each person who passes a camera, once for each passage.

    It runs to the end of a file, or until Ctrl-C, and outlasts a lost camera or server. A `recognize` key is enough.
    """
    from nearspan.faces.opencv import require_opencv
    from nearspan.video.cameras import LONGEST_NAME, camera_of, read_cameras
    from nearspan.video.reader import is_file
    from nearspan.video.watch import watch_cameras

    # It is not quoted, in case the arguments were swapped and it is a camera's address.
    if not re.fullmatch(GALLERY_NAME, gallery):
        raise Failure("The first argument is no gallery's name. Use: nearspan watch GALLERY SOURCE")
    settings: dict[str, object] = {"gallery": gallery, "zone": zone and zone.split(","), "direction": direction}
    settings |= {"liveness": liveness, "min_face": min_face, "false_match_rate": false_match_rate}
    settings |= {"start": _parsed(start) if start else None, "frame_rate": frame_rate}
    if is_list := is_file(video) and video.lower().endswith(".toml"):
        if source is not None:
            raise Failure("--source is for one camera. In a .toml file, each has its own name.")
        cameras = read_cameras(Path(video), settings)
    elif start and not is_file(video):
        raise Failure("--start is for a file. A camera's passages carry the time at which they are seen.")
    else:
        unnamed = printable(Path(video).name)[:LONGEST_NAME] if is_file(video) else "camera"
        cameras = [camera_of({**settings, "name": unnamed if source is None else source, "address": video})]
    files = {camera.name for camera in cameras if is_file(camera.address)}
    if any(camera.name in files and not camera.start for camera in cameras):
        warn("No sightings are recorded, since the file's time is not known. To record them, give it with --start.")
    require_opencv(cascades=False)
    import cv2

    cv2.setNumThreads(1)  # The pictures are small, so more threads would only spin. Decoding has threads of its own.
    printer = Printer(files, as_json, expects_recording=is_list or source is not None)
    with connected(url) as client, _stop_signal() as stopping:
        watch_cameras(client, cameras, printer, report=warn, stopping=stopping)


@dataclass
class Printer:
    files: set[str]  # The names of the cameras that are files.
    as_json: bool
    expects_recording: bool
    _advised: set[tuple[str, str | None]] = field(default_factory=set)

    def __call__(self, answered: "Answered") -> None:
        result, first, last, name = answered.result, answered.first_seen, answered.last_seen, answered.camera.name
        score, error = result.candidates[0].score if result.candidates else None, result.error
        if self.as_json:
            line: dict[str, object] = {"source": name, "subject": result.subject, "score": score}
            line |= {"display_name": result.display_name, "metadata": result.metadata}
            line |= {"direction": answered.camera.direction, "live": result.live}
            line |= {"first_seen": first and first.isoformat(), "last_seen": last and last.isoformat()}
            line |= {"offset": round(answered.offset, 3) if name in self.files else None}
            line |= {"duration": round(answered.duration, 3), "recorded": result.recorded, "error": error}
            print(json.dumps(line, default=vars))
        else:
            when = local_time(first.timestamp()) if first else timedelta(seconds=int(answered.offset))
            reason = ": ".join(filter(None, (error.code, error.cause))) if error else "unknown"
            who = called(result.subject, result.display_name) if result.subject else f"({reason})"
            say(f"{when}  {name}  {who}" + ("" if score is None else f"  {score:.2f}"))
        sys.stdout.flush()
        if error and (kind := (error.code, error.cause)) not in self._advised:
            self._advised.add(kind)
            warn(error.detail)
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
