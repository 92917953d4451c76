"""Naming each person who passes a camera: frames → passages → the server's answers."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from datetime import datetime
from functools import partial

from nearspan.client.errors import ReportedError
from nearspan.client.operations import Client
from nearspan.core.domain import Liveness
from nearspan.errors import InvalidRequest, NoNetworks, UnsupportedFormat
from nearspan.faces.finder import USUAL_FOLDER, FaceFinder, finder_in
from nearspan.networks.folder import Folder
from nearspan.schemas.sightings import Direction
from nearspan.video.asker import Answered, Asker, Enquiry, is_passing
from nearspan.video.cameras import Camera, Zone
from nearspan.video.feed import Feed
from nearspan.video.heartbeat import keep_beating
from nearspan.video.reader import open_video
from nearspan.video.recording import USUAL_RATE, Recording
from nearspan.video.tracker import LOOK_EVERY, Tracker

PATIENCE_SECONDS = 1.0  # Somebody who stands before a live camera is asked about once their view stops improving.


def watch(
    client: Client,
    gallery: str,
    video: str,
    on_answer: Callable[[Answered], object],
    *,
    source: str = "camera",
    zone: Zone | None = None,
    direction: Direction | None = None,
    liveness: Liveness | None = None,
    min_face: int | None = None,
    false_match_rate: float | None = None,
    start: datetime | None = None,
    frame_rate: float | None = None,
    networks: Folder | None = USUAL_FOLDER,
    report: Callable[[str], None] = lambda _: None,
    stopping: threading.Event | None = None,
) -> None:
    """`watch_cameras`, for one file or stream."""
    camera = Camera(source, video, gallery, zone, direction, liveness, min_face, false_match_rate, start, frame_rate)
    watch_cameras(client, [camera], on_answer, networks=networks, report=report, stopping=stopping)


def watch_cameras(
    client: Client,
    cameras: Sequence[Camera],
    on_answer: Callable[[Answered], object],
    *,
    networks: Folder | None = USUAL_FOLDER,
    report: Callable[[str], None] = lambda _: None,
    stopping: threading.Event | None = None,
) -> None:
    """Ask the server about each passage, until every video has ended or `stopping` is set.

    `on_answer` is called from other threads, one call at a time, and in each camera's order. `report` is told, in a
    sentence, what goes wrong on the way. An error that ends one camera, such as a revoked key, sets `stopping`.
    Call this on the main thread, where macOS can ask for permission to use a local camera.
    """
    finder, stopping, turn = finder_in(networks), stopping or threading.Event(), threading.Lock()

    def answer(answered: Answered) -> None:
        with turn:
            on_answer(answered)

    def tell(camera: Camera, text: str) -> None:
        with turn:
            report(f"{camera.name}: {text}" if len(cameras) > 1 else text)

    with ExitStack() as stack:
        videos = []
        for camera in cameras:
            try:
                videos.append(stack.enter_context(closing(_opened(camera, partial(tell, camera)))))
            except (InvalidRequest, UnsupportedFormat) as error:
                raise error.about(camera.name) if len(cameras) > 1 else error from None
        _check_server(client, cameras, any(video.live for video in videos), report)
        if finder.networks is None:
            report("There are no face networks here, so the cascades follow faces. Run: nearspan networks fetch")
        pool, runs = stack.enter_context(ThreadPoolExecutor(2 * len(cameras), "watch")), []
        try:
            for camera, video in zip(cameras, videos, strict=True):
                enquiry = Enquiry(camera, video.live, answer, partial(tell, camera))
                runs.append(pool.submit(_follow, finder, video, Asker(client, enquiry, stopping), camera, stopping))
                if isinstance(video, Feed):
                    runs.append(pool.submit(keep_beating, client, camera, video, runs[-1]))
            ended = wait(runs, return_when=FIRST_EXCEPTION).done
        finally:
            if not all(run.done() for run in runs):
                stopping.set()
        for run in [*ended, *runs]:
            run.result()


def _opened(camera: Camera, report: Callable[[str], None]) -> Recording | Feed:
    video = open_video(camera.address, LOOK_EVERY, report, camera.frame_rate)
    if isinstance(video, Recording) and not video.knows_its_times:
        question = "The file does not say how many frames it has in a second. Give that with --frame-rate."
        if camera.start:
            video.close()
            raise InvalidRequest(question)
        report(f"{question} Its offsets assume {USUAL_RATE}.")
    return video


def _check_server(client: Client, cameras: Sequence[Camera], can_wait: bool, report: Callable[[str], None]) -> None:
    """Fail now, and not at the first passage, as far as the key may look."""
    try:
        for gallery in dict.fromkeys(camera.gallery for camera in cameras):
            _check_gallery(client, gallery)
        in_use = client.networks()
    except ReportedError as error:
        if not (can_wait and is_passing(error)):
            raise
        return
    modes = {camera.liveness or ("check" if camera.start or can_wait else "off") for camera in cameras}
    lack = "The server has no liveness network. Run `nearspan networks fetch` there, and start it again."
    if in_use.liveness is None and "require" in modes:
        raise NoNetworks(f"Liveness is required. {lack}")
    if in_use.liveness is None and "check" in modes:
        report(f"A photo that is held up to the camera will pass. {lack}")


def _check_gallery(client: Client, gallery: str) -> None:
    try:
        kind = client.gallery(gallery).kind
    except ReportedError as error:
        if error.problem.get("role") != "recognize":  # Such a key may not read a gallery, even one that it may use.
            raise
    else:
        if kind != "face":
            raise InvalidRequest(f"watch needs a gallery of kind face, and {gallery} is of kind {kind}.")


def _follow(
    finder: FaceFinder, video: Recording | Feed, asker: Asker, camera: Camera, stopping: threading.Event
) -> None:
    tracker = Tracker(finder, camera.min_face, PATIENCE_SECONDS if video.live else None, camera.area)
    with asker:
        for frame in video:
            asker.add(tracker.wait(time.time()) if frame is None else tracker.see(frame))
            if stopping.is_set():
                break
        asker.add(tracker.finish())
