"""A live camera's frames. No message here holds an address, since one may hold a password."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Protocol

import av
import numpy as np

from nearspan.video.decoder import Decoder
from nearspan.video.frame import Frame

FIRST_PAUSE, LONGEST_PAUSE, TICK, CLOSING = 0.25, 4.0, 0.25, 1.0  # seconds
SILENT_SECONDS = 20.0  # A relay may send nothing until the next keyframe, and recorders put those up to 12 s apart.
BLIND_SECONDS = 70.0  # of packets that give no frame
# FFmpeg would otherwise study a stream for five seconds before its first frame, and whoever passed would be missed.
STREAM_OPTIONS = {"analyzeduration": "100000", "fpsprobesize": "0"}
RTSP_OPTIONS = {"rtsp_flags": "prefer_tcp", "allowed_media_types": "video"}
FULL_HD = 1920 * 1088


class Lost(Exception):
    """Its text says why a camera gives no pictures."""


class Connection(Protocol):
    def frames(self, is_due: Callable[[], bool]) -> Iterator[Frame]:
        """Connect, and give the frames that are due as they come, with their Unix times. Ends by raising `Lost`."""


class Stream:
    """An RTSP or HTTP address."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._options = STREAM_OPTIONS | (RTSP_OPTIONS if address.startswith("rtsp") else {})

    def frames(self, is_due: Callable[[], bool]) -> Iterator[Frame]:
        try:
            with av.open(self._address, container_options=self._options, timeout=SILENT_SECONDS) as container:
                decoder = Decoder(container)
                codec = decoder.stream.codec_context
                # Each further thread holds a frame back, so only pictures that need several get them.
                codec.thread_type, codec.thread_count = "FRAME", 3 if codec.width * codec.height > FULL_HD else 1
                decoded_at = time.monotonic()
                for frames in decoder.by_packet():
                    if frames:
                        decoded_at = time.monotonic()
                    elif time.monotonic() > decoded_at + BLIND_SECONDS:
                        raise Lost(f"nothing that it sent in {BLIND_SECONDS:.0f} s could be decoded")
                    yield from (decoder.frame(decoded, time.time()) for decoded in frames if is_due())
        except av.FFmpegError as error:
            raise Lost(_cause(error)) from None
        raise Lost("it has ended its stream")


def _cause(error: av.FFmpegError) -> str:
    match error:
        case av.error.HTTPUnauthorizedError() | av.error.HTTPForbiddenError():
            return "it refuses the login, so check its address and password"
        case av.error.ExitError() | av.error.TimeoutError():
            return f"it has sent nothing for {SILENT_SECONDS:.0f} s"
        case av.error.DecoderNotFoundError() | av.error.InvalidDataError():
            return "what it sends is no video that can be read"
    return f"{error.strerror}, so check its address"


class Device:
    """A camera on this machine, by its number or its path. Make it on the main thread: only there does macOS ask."""

    def __init__(self, device: int | str) -> None:
        import cv2

        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        self._device, self._api = device, cv2.CAP_ANY if isinstance(device, int) else cv2.CAP_V4L2
        self._capture = cv2.VideoCapture(device, self._api)

    def frames(self, is_due: Callable[[], bool]) -> Iterator[Frame]:
        capture = self._capture
        try:
            while (capture.isOpened() or capture.open(self._device, self._api)) and capture.grab():
                if is_due() and (pixels := capture.retrieve()[1]) is not None:
                    yield Frame.of(np.asarray(pixels, np.uint8), time.time())
        finally:
            capture.release()
        raise Lost("it is unplugged or in use, or this user may not open it")


class Feed:
    """The newest frame, at most one in `every` seconds, or None while time passes with none. The rest are dropped."""

    live = True

    def __init__(self, connection: Connection, every: float, report: Callable[[str], None]) -> None:
        self._connection, self._every, self._report = connection, every, report
        self._newest: deque[Frame] = deque(maxlen=1)
        self._arrived, self._closed = threading.Event(), threading.Event()
        self._reader = threading.Thread(target=self._keep_reading, name="camera", daemon=True)
        self._due = 0.0
        self.is_online: bool | None = None
        """None until the camera has given a frame, or has failed to."""

    def __iter__(self) -> Iterator[Frame | None]:
        self._reader.start()
        while self._reader.is_alive():
            self._arrived.wait(TICK)
            self._arrived.clear()
            yield self._newest.pop() if self._newest else None
        raise RuntimeError("The thread that reads the camera has failed.")

    def close(self) -> None:
        self._closed.set()
        if self._reader.is_alive():
            # Python cannot end cleanly while a thread is inside OpenCV. One that waits for a silent stream is left.
            self._reader.join(None if isinstance(self._connection, Device) else CLOSING)

    def _is_due(self) -> bool:
        if due := time.monotonic() >= self._due:
            self._due = time.monotonic() + self._every
        return due

    def _keep_reading(self) -> None:
        pause, causes = FIRST_PAUSE, set[str]()
        while not self._closed.is_set():
            try:
                for frame in self._connection.frames(self._is_due):
                    if self._closed.is_set():
                        return
                    if causes:
                        self._report("The camera is back.")
                    pause, causes, self.is_online = FIRST_PAUSE, set(), True
                    self._newest.append(frame)
                    self._arrived.set()
            except Lost as lost:
                self.is_online = False
                if str(lost) not in causes and not self._closed.is_set():
                    self._report(f"The camera gives no pictures: {lost}. Trying again until it does.")
                causes.add(str(lost))
            self._closed.wait(pause)
            pause = min(2 * pause, LONGEST_PAUSE)
