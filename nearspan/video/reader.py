"""Telling a file from a stream and from a local camera."""

import os
from collections.abc import Callable
from pathlib import Path

from nearspan.errors import InvalidRequest
from nearspan.video.feed import Device, Feed, Stream
from nearspan.video.recording import Recording

STREAM_SCHEMES = ("rtsp", "rtsps", "http", "https")


def open_video(
    video: str, every: float, report: Callable[[str], None], frame_rate: float | None = None
) -> Recording | Feed:
    """A file, an RTSP or MJPEG address, or a local camera by its number or device.

    Frames come at least `every` seconds apart. `report` is told, in a sentence, what goes wrong on the way.
    """
    scheme, is_address, rest = video.partition("://")
    if is_address and scheme.lower() in STREAM_SCHEMES:
        return Feed(Stream(f"{scheme.lower()}://{rest}"), every, report)
    if is_file(video):
        return Recording(Path(video), every, report, frame_rate)
    if video.isdecimal() or video.startswith("/dev/"):
        return Feed(Device(int(video) if video.isdecimal() else video), every, report)
    raise InvalidRequest(
        "The source is no file. Give a video file, an rtsp:// or http:// address, or a camera's number, such as 0."
    )


def is_file(video: str) -> bool:
    return os.path.isfile(video)  # noqa: PTH113 - Path's own raises for a name too long to be a file's.
