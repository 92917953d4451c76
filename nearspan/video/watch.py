"""Naming each person who passes a camera: frames → passages → the server's answers."""

import threading
import time
from collections.abc import Callable
from contextlib import closing
from datetime import datetime

from nearspan.client.operations import Client
from nearspan.errors import InvalidRequest
from nearspan.faces.finder import USUAL_FOLDER, finder_in
from nearspan.networks.folder import Folder
from nearspan.video.asker import Answered, Asker, Enquiry, check_gallery
from nearspan.video.frame import Frame
from nearspan.video.reader import open_video
from nearspan.video.tracker import LOOK_EVERY, Tracker

PATIENCE_SECONDS = 1.0  # Somebody who stands before a live camera is asked about once their view stops improving.


def watch(
    client: Client,
    gallery: str,
    video: str,
    on_answer: Callable[[Answered], object],
    *,
    source: str = "camera",
    start: datetime | None = None,
    false_match_rate: float | None = None,
    min_face: int | None = None,
    networks: Folder | None = USUAL_FOLDER,
    report: Callable[[str], None] = lambda _: None,
    stopping: threading.Event | None = None,
) -> None:
    """Ask the server about each passage in a file or a stream, until it ends or `stopping` is set.

    A file's passages become sightings only with `start`, the time at which its recording began. `on_answer` is
    called in order, from another thread. `report` is told, in a sentence, what goes wrong on the way.
    """
    if start and start.timestamp() > time.time():
        raise InvalidRequest("The start is in the future. Give the time at which the recording began, with its zone.")
    finder, stopping = finder_in(networks), stopping or threading.Event()
    with closing(open_video(video, LOOK_EVERY, report)) as frames:
        if frames.live and start:
            raise InvalidRequest("A start is for a file. A camera's passages carry the time at which they are seen.")
        check_gallery(client, gallery, must_answer=not frames.live)
        if finder.networks is None:
            report("There are no face networks here, so the cascades follow faces. Run: nearspan networks fetch")
        zero = 0.0 if frames.live else start.timestamp() if start else None
        enquiry = Enquiry(gallery, source, zero, frames.live, false_match_rate, on_answer, report)
        tracker = Tracker(finder, min_face, PATIENCE_SECONDS if frames.live else None)
        with Asker(client, enquiry, stopping) as asker:
            for pixels, seconds in frames:
                asker.add(tracker.wait(seconds) if pixels is None else tracker.see(Frame(pixels, seconds)))
                if stopping.is_set():
                    break
            asker.add(tracker.finish())
