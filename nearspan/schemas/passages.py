"""Passages, which open doors, and the cameras and kiosks that see them."""

from dataclasses import dataclass
from typing import Annotated

from nearspan.schemas.fields import Doc
from nearspan.schemas.sightings import Direction

HEARTBEAT_SECONDS = 10.0  # How often a camera or a kiosk says that it is online.
ONLINE_SECONDS = 30.0  # How long the server believes it.
FRESH_SECONDS = 10.0  # An older passage is passed on to nobody.


@dataclass(frozen=True)
class Passage:
    id: str
    subject: str | None  # None for a stranger, and for a claim that failed.
    display_name: str | None
    source: str
    direction: Direction | None
    time: str  # When they were last seen, in RFC 3339.
    score: float
    live: bool | None  # None where it was not checked, or could not be told.


@dataclass(frozen=True)
class Source:
    name: str
    last_heard: Annotated[str, Doc("Its last heartbeat or question, in RFC 3339.")]
    online: bool
    heartbeats: Annotated[bool, Doc("Whether it sends any. One that does not is offline whenever nobody passes.")]
