"""Telling the server whether a live camera gives pictures."""

import time
from concurrent.futures import Future, wait

from nearspan.client.errors import ReportedError
from nearspan.client.operations import Client
from nearspan.schemas.passages import HEARTBEAT_SECONDS
from nearspan.video.cameras import Camera
from nearspan.video.feed import TICK, Feed

FATAL_CODES = ("unauthorized", "forbidden", "gallery_not_found")


def keep_beating(client: Client, camera: Camera, feed: Feed, following: Future[None]) -> None:
    """Until the camera is no longer followed. It raises where the key or the gallery has gone."""
    told, due = None, 0.0
    while not wait([following], TICK).done:
        if (online := feed.is_online) is not None and (online != told or time.monotonic() >= due):
            told, due = online, time.monotonic() + HEARTBEAT_SECONDS
            _beat(client, camera, online)
    _beat(client, camera, online=False)


def _beat(client: Client, camera: Camera, online: bool) -> None:
    try:
        client.heartbeat(camera.gallery, camera.name, online)
    except ReportedError as error:
        if error.code in FATAL_CODES:  # Any other beat may be missed, since the next one replaces it.
            raise
