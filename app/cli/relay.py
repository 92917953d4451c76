"""What `notify` does once it is set up: following the server, and handing each event to a receiver."""

import signal
import threading
import time
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol, Self

from app.cli.connection import Server
from app.cli.output import printable, warn
from nearspan.errors import NearspanError
from nearspan.schemas.passages import HEARTBEAT_SECONDS, Passage, Source
from nearspan.schemas.sightings import Sighting

if TYPE_CHECKING:
    from nearspan.client.passages import ReceivedPassage

IN_ORDER_SECONDS = 0.1  # A passage waits this long for the one before. After that, being on time matters more.
ON_THE_WAY_SECONDS = 0.5  # Of a passage's ten, what is left for it to reach the receiver.


class Receiver(Protocol):
    def deliver(self, gallery: str, sighting: Sighting) -> None:
        """Try until it is taken."""

    def deliver_by(self, deadline: float, gallery: str, passage: "ReceivedPassage") -> bool:
        """Whether it was taken. Nothing is sent after the deadline."""


class Filter(NamedTuple):
    sources: tuple[str, ...]  # Empty for all.
    named: bool
    live: bool

    @classmethod
    def of(cls, sources: Iterable[str], named: bool, live: bool) -> Self:
        """Names are spelt as the server spells them."""
        return cls(tuple(sorted({unicodedata.normalize("NFC", name).strip() for name in sources})), named, live)

    @property
    def label(self) -> str:
        """What tells this command's state from that of one with other filters."""
        return f" {self.sources} {self.named} {self.live}" if any(self) else ""

    def covers(self, source: str) -> bool:
        return not self.sources or source in self.sources

    def passes(self, event: Sighting | Passage) -> bool:
        if self.live and not (isinstance(event, Passage) and event.live):
            return False
        return self.covers(event.source) and not (self.named and event.subject is None)


@dataclass
class Relay:
    client: Server
    gallery: str
    wanted: Filter
    on_following: Callable[[bool], object] = lambda _: None  # It is told when the server comes and goes.
    failure: Exception | None = None
    _is_out: bool = False
    _has_ended: bool = False  # What is still being delivered then fails, since its connection is closed.

    def sightings(self, receiver: Receiver, after: str | None, save: Callable[[str], object]) -> None:
        def on_connect(after: str) -> None:
            save(after)
            self._connected("sightings")

        for sighting in self.client.follow_sightings(self.gallery, after, on_connect=on_connect, on_outage=self._lost):
            if is_wanted := self.wanted.passes(sighting):
                receiver.deliver(self.gallery, sighting)
            save(sighting.id)
            if is_wanted:
                _done(sighting.id)

    def passages(self, receiver: Receiver) -> None:
        """Each has a thread, so that one which the receiver fails on keeps nobody else waiting at the door."""
        following = self.client.follow_passages(
            self.gallery, on_connect=lambda: self._connected("passages"), on_outage=self._lost
        )
        try:
            for passage in filter(self.wanted.passes, following):
                delivery = threading.Thread(target=self._deliver, args=(receiver, passage), daemon=True)
                delivery.start()
                delivery.join(IN_ORDER_SECONDS)
        finally:
            self._has_ended = True

    def keep_showing_sources(self, show: Callable[[Sequence[Source]], object]) -> None:
        def look() -> None:
            while True:
                with suppress(NearspanError):  # The stream meets the same, and reports it.
                    show([one for one in self.client.sources(self.gallery) if self.wanted.covers(one.name)])
                time.sleep(HEARTBEAT_SECONDS / 2)

        threading.Thread(target=look, name="sources", daemon=True).start()

    def fail(self, error: Exception) -> None:
        """End the command, from any thread."""
        if self.failure is None and not self._has_ended:
            self.failure = error
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)

    def _deliver(self, receiver: Receiver, passage: "ReceivedPassage") -> None:
        deadline = passage.fresh_until - ON_THE_WAY_SECONDS
        try:
            if time.time() < deadline and receiver.deliver_by(deadline, self.gallery, passage):
                _done(passage.id)
            else:
                warn(f"Gave up on {passage.id}.")
        except Exception as error:
            self.fail(error)

    def _connected(self, what: str) -> None:
        self._is_out = False
        self.on_following(True)
        warn(f"Following the {what} of {self.gallery}.")

    def _lost(self, error: NearspanError) -> None:
        self.on_following(False)
        if not self._is_out:
            self._is_out = True
            warn(f"{error.detail} Trying again.")


def _done(event_id: str) -> None:
    print(printable(f"Posted {event_id}."), flush=True)
