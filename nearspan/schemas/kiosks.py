"""Setting up a tablet at a door."""

from dataclasses import dataclass, field
from typing import Literal

KioskDirection = Literal["in", "out", "ask"]
KioskLiveness = Literal["require", "off"]


@dataclass(frozen=True)
class LocalHttps:
    addresses: list[str]  # The likeliest first. Empty where the server was started without --https.


@dataclass(frozen=True)
class AuthorityLink:
    """The certificate that a tablet must trust before it opens its link."""

    link: str
    qr: str  # The link's QR code, as an SVG data URL.
    fingerprint: str  # SHA-256.


@dataclass(frozen=True)
class NewKiosk:
    key_id: str
    link: str = field(repr=False)  # Its fragment holds the key.
    qr: str = field(repr=False)
    authority: AuthorityLink | None  # Null unless the link is to the server's own HTTPS.
