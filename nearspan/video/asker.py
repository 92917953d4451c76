"""Asking the server about passages, in a thread of its own, so that a slow or lost server never holds up the camera."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self
from weakref import WeakSet

from nearspan.client.errors import ReportedError, Unreachable
from nearspan.client.operations import Client
from nearspan.errors import NoNetworks
from nearspan.schemas.fields import parse
from nearspan.schemas.problems import Problem
from nearspan.schemas.recognition import Result
from nearspan.video.cameras import Camera
from nearspan.video.tracks import TrackedPassage

MOST_WAITING = 2000  # passages, of about 100 kB each
FILE_LEAD = 8  # passages by which the reading of a file may be ahead of the answers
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
    camera: Camera


@dataclass(frozen=True)
class Enquiry:
    """What is the same for every passage."""

    camera: Camera
    live: bool
    on_answer: Callable[[Answered], object]
    report: Callable[[str], None]  # Is told, in a sentence, what goes wrong on the way.

    def time(self, seconds: float) -> datetime | None:
        """None for a file that has no start, of which no sighting is recorded."""
        if self.live:
            return datetime.fromtimestamp(seconds, UTC)
        return self.camera.start and datetime.fromtimestamp(self.camera.start.timestamp() + seconds, UTC)


def is_passing(error: ReportedError) -> bool:
    """Whether the same request will be answered later, as when a server has its networks back."""
    return error.status in PASSING_STATUSES or error.code == NoNetworks.code


class Asker:
    """Asks about passages in order. Leaving its `with` block waits for the last of them."""

    def __init__(self, client: Client, enquiry: Enquiry, stopping: threading.Event) -> None:
        self._client, self._enquiry, self._stopping = client, enquiry, stopping
        self._waiting: deque[TrackedPassage] = deque()
        self._recorded: WeakSet[TrackedPassage] = WeakSet()
        self._changed = threading.Condition()
        self._failure: BaseException | None = None
        self._obstacles: dict[str, str] = {}  # The detail of each code that has been met since the last answer.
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
            cause = " ".join(self._obstacles.values()) or "The server did not answer in time."
            raise Unreachable({"code": "no_answer", "detail": f"{cause} Passages that were not sent: {lost:,}."})

    def add(self, passages: Iterable[TrackedPassage]) -> None:
        """Raises whatever has ended the asking, such as a revoked key."""
        for passage in passages:
            if not self._enquiry.live:
                self._wait_for_room(FILE_LEAD)
            with self._changed:
                if len(self._waiting) < MOST_WAITING:
                    self._waiting.append(passage)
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
            except Exception as error:  # The camera's thread raises it.
                self._failure = error
            with self._changed:
                self._changed.notify_all()

    def _ask(self, passage: TrackedPassage) -> None:
        if passage.continues and passage.continues not in self._recorded:
            return  # There is no sighting to lengthen, and a refused face gets no second try.
        enquiry, duration = self._enquiry, min(passage.last_seen - passage.first_seen, LONGEST_SIGHTING)
        # The times are the same at each attempt, so that a passage that is sent twice is recorded once.
        times = enquiry.time(passage.first_seen), enquiry.time(passage.first_seen + duration)
        if (result := self._result(passage, *times)) and not passage.continues:
            if result.recorded:
                self._recorded.add(passage)
            enquiry.on_answer(Answered(passage.first_seen, duration, *times, result, enquiry.camera))

    def _result(
        self, passage: TrackedPassage, first_seen: datetime | None, last_seen: datetime | None
    ) -> Result | None:
        """Ask until the server answers. None where the asking was closed first."""
        camera, pause = self._enquiry.camera, FIRST_PAUSE
        while not self._closed:
            try:
                (result,) = self._client.classify(
                    camera.gallery,
                    passage.pictures,
                    top_k=1,
                    combine=True,
                    false_match_rate=camera.false_match_rate,
                    liveness=camera.liveness,
                    source=camera.name if first_seen else None,
                    direction=camera.direction if first_seen else None,
                    first_seen=first_seen,
                    last_seen=last_seen,
                    continued=True if passage.continues else None,
                ).results
            except ReportedError as error:
                if is_passing(error):
                    if error.code not in self._obstacles:
                        self._obstacles[error.code] = error.detail
                        self._enquiry.report(f"{error.detail} Passages are kept until the server is back.")
                    time.sleep(pause)
                    pause = min(2 * pause, LONGEST_PAUSE)
                    continue
                if error.code in FATAL_CODES:
                    raise
                result = Result(0, None, None, None, [], parse(Problem, error.problem))
            if self._obstacles:
                self._obstacles = {}
                self._enquiry.report("The server is back.")
            return result
        return None
