"""Refused attempts."""

from dataclasses import dataclass
from typing import Annotated

from nearspan.schemas.fields import Doc


@dataclass(frozen=True)
class Attempt:
    """Like refusals at one source, less than a minute apart, are one attempt. Its times are RFC 3339 text."""

    id: str
    cause: Annotated[
        str,
        Doc(
            "`picture` or `enrolled_photo`: not live. `grey`, `small`, `close`, `blurred` or `unchecked`: liveness was "
            "required, and could not be told. `no_match`: a `verify` failed."
        ),
    ]
    subject: Annotated[str | None, Doc("Whom the refused face shows, if a subject. It is not who held a photo up.")]
    claimed: Annotated[str | None, Doc("The subject that a `verify` named.")]
    source: str
    first_seen: str
    last_seen: str
    display_name: str | None = None  # That of `subject`.
    claimed_display_name: str | None = None
