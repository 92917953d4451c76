"""The client's methods for passages, and for the cameras and kiosks that see them."""

import json
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from nearspan.client.caller import Caller, in_gallery
from nearspan.client.errors import ReportedError, Unreachable
from nearspan.client.transport import TRANSIENT_STATUSES
from nearspan.errors import NearspanError
from nearspan.schemas.fields import parse
from nearspan.schemas.passages import FRESH_SECONDS, HEARTBEAT_SECONDS, Passage, Source

RECONNECT_SECONDS = 0.5
SILENT_SECONDS = 7.0  # The server sends an id after two idle seconds.
MOST_DRIFT = 0.001  # Between two machines' clocks, in seconds a second.


@dataclass(frozen=True)
class ReceivedPassage(Passage):
    fresh_until: float  # When it is ten seconds old, by this machine's `time.time()`.

    def as_sent(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(Passage)}


class _ServerClock:
    """Translates the server's times by the ids that it sends, so that the two machines' clocks need not agree."""

    def __init__(self) -> None:
        self._behind, self._read_at = float("inf"), time.time()

    def read(self, sent: float) -> None:
        """A delay on the way only ever adds to the difference, so the least is the truest."""
        now = time.time()
        self._behind, self._read_at = min(self._behind + MOST_DRIFT * abs(now - self._read_at), now - sent), now

    def fresh_until(self, moment: float) -> float:
        return moment + self._behind + FRESH_SECONDS


class PassageOperations(Caller):
    """The part of `Client` that is about them."""

    def follow_passages(
        self,
        gallery: str,
        *,
        on_connect: Callable[[], object] | None = None,
        on_outage: Callable[[NearspanError], object] | None = None,
    ) -> Iterator[ReceivedPassage]:
        """Each answer that names a source, from now on. One that has waited ten seconds, here too, is left out.

        It outlasts an outage of the server, and raises when the key is revoked or the gallery is erased. Without
        `on_outage`, a server that is down from the start raises too.
        """
        patient, path = on_outage is not None, in_gallery(gallery, "passages", "stream")
        while True:
            clock = _ServerClock()
            try:
                for count, (event_id, data) in enumerate(self._transport.events(path, None, SILENT_SECONDS)):
                    patient, sent = True, int(event_id[:14], 16) / 1e6
                    if not data:
                        clock.read(sent)
                    if clock.fresh_until(sent) < time.time():
                        break  # The stream has been held up, or a clock has been set. A new one mends both.
                    if count == 0 and on_connect:
                        on_connect()
                    if data:
                        passage = parse(Passage, json.loads(data))
                        until = clock.fresh_until(datetime.fromisoformat(passage.time).timestamp())
                        if time.time() < until:
                            yield ReceivedPassage(**vars(passage), fresh_until=until)
            except ReportedError as error:
                if not (patient and (isinstance(error, Unreachable) or error.status in TRANSIENT_STATUSES)):
                    raise
                if on_outage:
                    on_outage(error)
            time.sleep(RECONNECT_SECONDS)

    def heartbeat(self, gallery: str, source: str, online: bool = True) -> None:
        """Say that a camera works, every `HEARTBEAT_SECONDS`, or that it does not. It is tried once."""
        body = {"name": source, "online": online}
        self._transport.post_once(in_gallery(gallery, "sources"), json=body, timeout=HEARTBEAT_SECONDS / 2)

    def sources(self, gallery: str) -> Iterator[Source]:
        """The cameras and kiosks that have been heard from, by name."""
        return self._pages(Source, in_gallery(gallery, "sources"))

    def forget_source(self, gallery: str, source: str) -> None:
        """Take one off the list. Its sightings stay."""
        self._transport.json("DELETE", in_gallery(gallery, "sources"), params={"name": source})
