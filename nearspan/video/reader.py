"""Frames from a video file, a stream or a camera. No message here holds an address, since one may hold a password."""

import math
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from nearspan.errors import InvalidRequest, UnsupportedFormat

if TYPE_CHECKING:
    from cv2 import VideoCapture

Timed = tuple[NDArray[np.uint8] | None, float]
"""A frame's BGR pixels and its time in seconds. A live source gives None while time passes with no frame."""

STREAM_SCHEMES = ("rtsp", "rtsps", "http", "https")
TIMEOUT_MILLISECONDS = 5000
FIRST_PAUSE, LONGEST_PAUSE, TICK = 0.25, 4.0, 0.25  # seconds
USUAL_RATE = 25
# FFmpeg would otherwise study a stream for five seconds before its first frame, and whoever passed would be missed.
STREAM_OPTIONS = "rtsp_flags;prefer_tcp|analyzeduration;100000|fpsprobesize;0"


def open_video(source: str, every: float, report: Callable[[str], None]) -> "Recording | Camera":
    """A file, an RTSP or MJPEG address, or a local camera by its number or device.

    Frames come at least `every` seconds apart. `report` is told, in a sentence, what goes wrong on the way.
    """
    scheme, is_address, _ = source.partition("://")
    if is_address and scheme.lower() in STREAM_SCHEMES:
        return Camera(source, every, report)
    if is_file(source):
        return Recording(Path(source), every, report)
    if source.isdecimal() or source.startswith("/dev/video"):
        return Camera(int(source) if source.isdecimal() else source, every, report)
    raise InvalidRequest(
        "The source is no file. Give a video file, an rtsp:// or http:// address, or a camera's number, such as 0."
    )


def is_file(source: str) -> bool:
    return os.path.isfile(source)  # noqa: PTH113 - Path's own raises for a name too long to be a file's.


class Recording:
    """A file's frames, with the seconds since its start."""

    live = False

    def __init__(self, path: Path, every: float, report: Callable[[str], None]) -> None:
        self._every, self._report = every, report
        # FFmpeg takes what stands before a colon in a relative name for a protocol.
        self._capture = _opened(str(path.absolute()))
        if not self._capture.grab():
            raise UnsupportedFormat("The file is damaged, or is no video. Check that it opens in a player.")

    def __iter__(self) -> Iterator[Timed]:
        import cv2

        capture, due, seconds, count = self._capture, 0.0, -math.inf, 0
        rate = capture.get(cv2.CAP_PROP_FPS)
        step = 1 / (rate if rate > 0 else USUAL_RATE)
        while True:
            stamp = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            # A bare stream has no times, and those of joined files start again.
            seconds, count = max(stamp, 0) if stamp > seconds else seconds + step, count + 1
            if seconds >= due and (frame := capture.retrieve())[0]:
                due = seconds + self._every
                yield np.asarray(frame[1], np.uint8), seconds
            if not capture.grab():
                break
        frames = capture.get(cv2.CAP_PROP_FRAME_COUNT)
        if count < frames and seconds < frames * step - 1:
            self._report(f"The video cannot be read past {seconds:.0f} s of its {frames * step:.0f} s.")

    def close(self) -> None:
        self._capture.release()


class Camera:
    """The newest frame of a live source, with its Unix time. Frames that are not taken in time are dropped."""

    live = True

    def __init__(self, address: str | int, every: float, report: Callable[[str], None]) -> None:
        self._address, self._every, self._report = address, every, report
        self._newest: deque[Timed] = deque(maxlen=1)
        self._arrived, self._closed = threading.Event(), threading.Event()
        self._reader = threading.Thread(target=self._keep_reading, name="camera", daemon=True)
        os.environ.setdefault("OPENCV_FFMPEG_CAPTURE_OPTIONS", STREAM_OPTIONS)

    def __iter__(self) -> Iterator[Timed]:
        self._reader.start()
        while self._reader.is_alive():
            self._arrived.wait(TICK)
            self._arrived.clear()
            yield self._newest.pop() if self._newest else (None, time.time())

    def close(self) -> None:
        self._closed.set()
        if self._reader.is_alive():
            self._reader.join()  # Python cannot end cleanly while a thread is inside OpenCV.

    def _keep_reading(self) -> None:
        pause, lost = FIRST_PAUSE, False
        while not self._closed.is_set():
            capture, due = _opened(self._address), 0.0
            while not self._closed.is_set() and capture.grab():
                if lost:
                    self._report("The camera is back.")
                pause, lost = FIRST_PAUSE, False
                if time.monotonic() >= due and (frame := capture.retrieve())[0]:
                    due = time.monotonic() + self._every
                    self._newest.append((np.asarray(frame[1], np.uint8), time.time()))
                    self._arrived.set()
            capture.release()
            if not lost and not self._closed.is_set():
                self._report(
                    "The camera gives no pictures. Trying again until it does: check its address and password."
                )
            self._closed.wait(pause)
            pause, lost = min(2 * pause, LONGEST_PAUSE), True


def _opened(source: str | int) -> "VideoCapture":
    # Both libraries quote the address in their own messages.
    os.environ["OPENCV_FFMPEG_LOGLEVEL"] = "-8"
    os.environ.pop("OPENCV_FFMPEG_DEBUG", None)
    import cv2

    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    if isinstance(source, int) or source.startswith("/dev/video"):
        return cv2.VideoCapture(source)
    timeouts = [
        cv2.CAP_PROP_OPEN_TIMEOUT_MSEC,
        TIMEOUT_MILLISECONDS,
        cv2.CAP_PROP_READ_TIMEOUT_MSEC,
        TIMEOUT_MILLISECONDS,
    ]
    return cv2.VideoCapture(source, cv2.CAP_FFMPEG, timeouts)
