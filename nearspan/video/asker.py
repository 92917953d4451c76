"""Asking the server about passages, in a thread of its own, so that a slow or lost server never holds up the camera."""

import io
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from nearspan.client.errors import ReportedError, Unreachable
from nearspan.client.operations import Client
from nearspan.errors import InvalidRequest, NoNetworks
from nearspan.schemas.fields import parse
from nearspan.schemas.problems import Problem
from nearspan.schemas.recognition import Result
from nearspan.video.tracker import Passage

MOST_WAITING = 2000  # passages, of about 40 kB each
FILE_LEAD = 8  # passages by which the reading of a file may be ahead of the answers
JPEG_QUALITY = 95
LONGEST_SIGHTING = 86_399  # seconds: the server takes less than a day
FIRST_PAUSE, LONGEST_PAUSE, POLL, FAREWELL = 0.25, 4.0, 0.1, 5.0  # seconds
PASSING_STATUSES = (None, 408, 429, 502, 503, 504, 507)  # None: no answer came
FATAL_CODES = ("unauthorized", "forbidden", "gallery_not_found", "invalid_request", "unexpected_answer")


@dataclass(frozen=True)
class Answered:
    """What the server said of a passage."""

    offset: float  # when it began, in the frames' seconds
    duration: float
    first_seen: datetime | None  # None where nobody said when a file was recorded.
    last_seen: datetime | None
    result: Result


@dataclass(frozen=True)
class Enquiry:
    """What is the same for every passage."""

    gallery: str
    source: str
    start: float | None  # The Unix time at which the frames' seconds are zero. Without it no sighting is recorded.
    live: bool
    false_match_rate: float | None
    on_answer: Callable[[Answered], object]
    report: Callable[[str], None]  # Is told, in a sentence, what goes wrong on the way.

    def time(self, seconds: float) -> datetime | None:
        return None if self.start is None else datetime.fromtimestamp(self.start + seconds, UTC)


@dataclass(frozen=True)
class Waiting:
    """A passage, ready to be sent."""

    first_seen: float
    last_seen: float
    pictures: list[bytes]


def is_passing(error: ReportedError) -> bool:
    """Whether the same request will be answered later, as when a server has its networks back."""
    return error.status in PASSING_STATUSES or error.code == NoNetworks.code


def check_gallery(client: Client, gallery: str, must_answer: bool) -> None:
    """Fail now, and not at the first passage, as far as the key may look."""
    try:
        kind = client.gallery(gallery).kind
    except ReportedError as error:
        # A `recognize` key may not read a gallery, even one that it may use.
        if error.problem.get("role") != "recognize" and (must_answer or not is_passing(error)):
            raise
    else:
        if kind != "face":
            raise InvalidRequest(f"watch needs a gallery of kind face, and {gallery} is of kind {kind}.")


class Asker:
    """Asks about passages in order. Leaving its `with` block waits for the last of them."""

    def __init__(self, client: Client, enquiry: Enquiry, stopping: threading.Event) -> None:
        self._client, self._enquiry, self._stopping = client, enquiry, stopping
        self._waiting: deque[Waiting] = deque()
        self._changed = threading.Condition()
        self._failure: BaseException | None = None
        self._dropped, self._closed = 0, False

    def __enter__(self) -> Self:
        threading.Thread(target=self._run, name="asking", daemon=True).start()
        return self

    def __exit__(self, failed: object, *_: object) -> None:
        try:
            if not failed:
                self._wait_for_room(0)
                with self._changed:
                    self._changed.wait_for(lambda: not self._waiting or self._failure, FAREWELL)
                self.add([])
        finally:
            with self._changed:
                self._closed = True
                self._changed.notify_all()
        if not failed and (lost := self._dropped + len(self._waiting)):
            detail = f"The server could not be reached. Passages that it was not asked about: {lost:,}."
            raise Unreachable({"code": "no_answer", "detail": detail})

    def add(self, passages: Iterable[Passage]) -> None:
        """Raises whatever has ended the asking, such as a revoked key."""
        for passage in passages:
            if not self._enquiry.live:
                self._wait_for_room(FILE_LEAD)
            last_seen = min(passage.last_seen, passage.first_seen + LONGEST_SIGHTING)
            waiting = Waiting(passage.first_seen, last_seen, [_jpeg(picture) for picture in passage.pictures])
            with self._changed:
                if len(self._waiting) < MOST_WAITING:
                    self._waiting.append(waiting)
                    self._changed.notify_all()
                else:
                    self._dropped += 1
                    self._enquiry.report(f"A passage is dropped: {MOST_WAITING:,} wait for the server.")
        if self._failure:
            raise self._failure

    def _wait_for_room(self, most: int) -> None:
        with self._changed:
            while len(self._waiting) > most and not self._failure and not self._stopping.is_set():
                self._changed.wait(POLL)

    def _run(self) -> None:
        while not self._failure:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._closed)
            if self._closed:
                return
            try:
                self._ask(self._waiting[0])
                self._waiting.popleft()
            except Exception as error:  # The main thread raises it.
                self._failure = error
            with self._changed:
                self._changed.notify_all()

    def _ask(self, passage: Waiting) -> None:
        enquiry, pause = self._enquiry, FIRST_PAUSE
        # The times are the same at each attempt, so that a passage that is sent twice is recorded once.
        first_seen, last_seen = enquiry.time(passage.first_seen), enquiry.time(passage.last_seen)
        while not self._closed:
            try:
                (result,) = self._client.classify(
                    enquiry.gallery,
                    passage.pictures,
                    top_k=1,
                    combine=True,
                    false_match_rate=enquiry.false_match_rate,
                    source=enquiry.source if first_seen else None,
                    first_seen=first_seen,
                    last_seen=last_seen,
                ).results
            except ReportedError as error:
                if is_passing(error):
                    if pause == FIRST_PAUSE:
                        enquiry.report(f"{error.detail} Passages are kept until the server is back.")
                    time.sleep(pause)
                    pause = min(2 * pause, LONGEST_PAUSE)
                    continue
                if error.code in FATAL_CODES:
                    raise
                result = Result(0, None, None, None, [], parse(Problem, error.problem))
            duration = passage.last_seen - passage.first_seen
            enquiry.on_answer(Answered(passage.first_seen, duration, first_seen, last_seen, result))
            return


def _jpeg(pixels: NDArray[np.uint8]) -> bytes:
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=JPEG_QUALITY)
    return file.getvalue()
