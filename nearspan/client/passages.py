"""The client's methods for passages, and for the cameras and kiosks that see them."""

from collections.abc import Iterator

from nearspan.client.caller import Caller, in_gallery
from nearspan.schemas.passages import HEARTBEAT_SECONDS, Source


class PassageOperations(Caller):
    """The part of `Client` that is about them."""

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
