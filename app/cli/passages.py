"""Asking the server about passages, in a thread of its own, so that a slow or lost server never holds up the camera."""

import io
import json
import sys
import threading
import time
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from app.cli.exits import Failure
from app.cli.output import counted, local_time, say, warn
from nearspan import Client, NearspanError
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
class Clock:
    """`start` is the Unix time at which frames' seconds are zero, where that is known."""

    start: float | None

    def time(self, seconds: float) -> datetime:
        """Where the start is not known, a passage is dated by when it is watched."""
        return datetime.fromtimestamp(time.time() if self.start is None else self.start + seconds, UTC)

    def shown(self, seconds: float) -> str:
        return str(timedelta(seconds=int(seconds))) if self.start is None else local_time(self.start + seconds)


@dataclass(frozen=True)
class Enquiry:
    """What is the same for every passage."""

    gallery: str
    source: str
    false_match_rate: float | None
    clock: Clock
    as_json: bool
    expects_recording: bool


@dataclass(frozen=True)
class Waiting:
    """A passage, ready to be sent. Its times are fixed, so that sending it twice records it once."""

    seconds: tuple[float, float]
    first_seen: datetime
    last_seen: datetime
    pictures: list[bytes]


def check_gallery(client: Client, gallery: str, must_answer: bool) -> None:
    """Fail now, and not at the first passage, as far as the key may look."""
    try:
        kind = client.gallery(gallery).kind
    except NearspanError as error:
        # A `recognize` key may not read a gallery, and the refusal says which galleries it may use.
        if error.problem.get("role") == "recognize":
            if (reach := error.problem["galleries"]) is not None and gallery not in reach:
                raise Failure(f"The key has no access to the gallery {gallery}.") from None
        elif must_answer or error.status not in PASSING_STATUSES:
            raise
    else:
        if kind != "face":
            raise Failure(f"watch needs a gallery of kind face, and {gallery} is of kind {kind}.")


class Asker:
    """Asks about passages in order, and prints each answer. Leaving its `with` block waits for the last of them."""

    def __init__(self, client: Client, enquiry: Enquiry, live: bool, stopping: threading.Event) -> None:
        self._client, self._enquiry, self._live, self._stopping = client, enquiry, live, stopping
        self._waiting: deque[Waiting] = deque()
        self._changed = threading.Condition()
        self._failure: BaseException | None = None
        self._dropped, self._told_unrecorded, self._closed = 0, False, False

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
            raise Failure(f"The server was not asked about {counted(lost, 'passage')}, since it could not be reached.")

    def add(self, passages: Iterable[Passage]) -> None:
        """Raises whatever has ended the asking, such as a revoked key."""
        clock = self._enquiry.clock
        for passage in passages:
            if not self._live:
                self._wait_for_room(FILE_LEAD)
            seconds = passage.first_seen, min(passage.last_seen, passage.first_seen + LONGEST_SIGHTING)
            waiting = Waiting(
                seconds,
                clock.time(seconds[0]),
                clock.time(seconds[1]),
                [_jpeg(picture) for picture in passage.pictures],
            )
            with self._changed:
                if len(self._waiting) < MOST_WAITING:
                    self._waiting.append(waiting)
                    self._changed.notify_all()
                else:
                    self._dropped += 1
                    warn(f"A passage at {clock.shown(seconds[0])} is dropped: {MOST_WAITING:,} wait for the server.")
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
        while not self._closed:
            try:
                (result,) = self._client.classify(
                    enquiry.gallery,
                    passage.pictures,
                    top_k=1,
                    combine=True,
                    false_match_rate=enquiry.false_match_rate,
                    source=enquiry.source,
                    first_seen=passage.first_seen,
                    last_seen=passage.last_seen,
                ).results
            except NearspanError as error:
                if error.status in PASSING_STATUSES:
                    if pause == FIRST_PAUSE:
                        warn(f"{error.detail} Passages are kept until the server is back.")
                    time.sleep(pause)
                    pause = min(2 * pause, LONGEST_PAUSE)
                    continue
                if error.code in FATAL_CODES:
                    raise
                result = Result(0, None, None, None, [], parse(Problem, error.problem))
            self._show(passage, result)
            return

    def _show(self, passage: Waiting, result: Result) -> None:
        enquiry, (first, last) = self._enquiry, passage.seconds
        score = result.candidates[0].score if result.candidates else None
        if enquiry.as_json:
            line = {"source": enquiry.source, "subject": result.subject, "score": score, "metadata": result.metadata}
            line |= {"first_seen": passage.first_seen.isoformat(), "last_seen": passage.last_seen.isoformat()}
            line |= {"offset": None if self._live else round(first, 3), "duration": round(last - first, 3)}
            print(json.dumps(line | {"recorded": result.recorded, "error": result.error}, default=vars))
        else:
            verdict = result.subject or f"({result.error.code if result.error else 'unknown'})"
            say(
                f"{enquiry.clock.shown(first)}  {enquiry.source}  {verdict}"
                + ("" if score is None else f"  {score:.2f}")
            )
        sys.stdout.flush()
        if enquiry.expects_recording and result.candidates and not result.recorded and not self._told_unrecorded:
            self._told_unrecorded = True
            warn("The server recorded no sighting: the gallery keeps none, or none that are so old.")


def _jpeg(pixels: NDArray[np.uint8]) -> bytes:
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=JPEG_QUALITY)
    return file.getvalue()
