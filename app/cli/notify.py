"""The `notify` command: it follows a gallery's sightings and posts each one, so that the server calls nobody."""

import base64
import binascii
import hashlib
import json
import random
import secrets
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Self

import typer

from app.cli import options
from app.cli.connection import connected
from app.cli.exits import Failure
from app.cli.output import printable, warn

if TYPE_CHECKING:
    import httpx

    from nearspan import NearspanError
    from nearspan.schemas.sightings import Sighting

SECRET_PREFIX, SECRET_BYTES = "whsec_", 32
SECRET_VARIABLE = "NEARSPAN_WEBHOOK_SECRET"
ANSWER_SECONDS = 15
FIRST_PAUSE, LONGEST_PAUSE, LONGEST_ASKED_PAUSE = 0.5, 60.0, 3600
EVERYTHING = "0"


def notify(
    gallery: options.Gallery,
    webhook: Annotated[str, typer.Option(metavar="URL", help="Where to post each sighting.")],
    secret: Annotated[
        str | None, typer.Option(envvar=SECRET_VARIABLE, help="The signing secret, whsec_… By default one is made.")
    ] = None,
    state: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Where to note how far it has got. [default: the user's state folder]"),
    ] = None,
    from_start: Annotated[bool, typer.Option("--from-start", help="Post every sighting that is kept, again.")] = False,
    url: options.Url = None,
) -> None:
    """Post each new sighting to a webhook, signed as Standard Webhooks.

    Each is tried until it is taken, in order. After a restart it goes on where it stopped.
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with connected(url) as client, _receiver(webhook) as http, suppress(KeyboardInterrupt):
        progress = Progress.open(state or _usual_state(client.url, gallery, webhook))
        if not (secret or progress.secret):
            progress.secret = SECRET_PREFIX + base64.b64encode(secrets.token_bytes(SECRET_BYTES)).decode()
        sender = Sender(http, webhook, gallery, _checked(secret or progress.secret or ""))
        progress.save(EVERYTHING if from_start else progress.after)
        if not secret:
            warn(f"The signing secret is in {progress.path}. To give your own, set {SECRET_VARIABLE}.")
        outage: list[NearspanError] = []

        def on_connect(after: str) -> None:
            progress.save(after)
            outage.clear()
            warn(f"Following the sightings of {gallery}.")

        def on_outage(error: "NearspanError") -> None:
            if not outage:
                warn(f"{error.detail} Trying again.")
                outage.append(error)

        for sighting in client.follow_sightings(gallery, progress.after, on_connect=on_connect, on_outage=on_outage):
            sender.deliver(sighting)
            progress.save(sighting.id)
            print(printable(f"Posted {sighting.id}."), flush=True)


@dataclass
class Progress:
    """The last sighting that the receiver took, and the secret if it was made here."""

    path: Path
    after: str | None = None
    secret: str | None = None

    @classmethod
    def open(cls, path: Path) -> Self:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        try:
            return cls(path, **json.loads(path.read_bytes())) if path.exists() else cls(path)
        except (ValueError, TypeError):
            raise Failure(f"{path} is not a state file of `nearspan notify`. Name another with --state.") from None

    def save(self, after: str | None) -> None:
        from nearspan.client.transport import writing

        self.after = after
        with writing(self.path) as file:
            file.write(json.dumps({"after": after, "secret": self.secret}).encode())


@dataclass(frozen=True)
class Sender:
    http: "httpx.Client"
    url: str  # It may hold a token, and is never printed.
    gallery: str
    secret: str

    def deliver(self, sighting: "Sighting") -> None:
        data = {"gallery": self.gallery, **vars(sighting)}
        body = json.dumps({"type": "sighting.created", "timestamp": sighting.first_seen, "data": data})
        for attempt in count():
            failure, asked = self._post(sighting.id, body)
            if failure is None:
                return
            pause = max(min(FIRST_PAUSE * 2 ** min(attempt, 10), LONGEST_PAUSE), min(asked, LONGEST_ASKED_PAUSE))
            warn(f"The webhook did not take {sighting.id}: {failure}. Trying again in {pause:g} s.")
            time.sleep(pause * random.uniform(1, 1.1))

    def _post(self, message_id: str, body: str) -> tuple[str | None, int]:
        """What went wrong, if anything, and how many seconds the receiver asks to be left alone."""
        import httpx
        from standardwebhooks import Webhook

        now = datetime.now(UTC)
        headers = {
            "content-type": "application/json",
            "webhook-id": message_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": Webhook(self.secret).sign(message_id, now, body),
        }
        try:
            with self.http.stream("POST", self.url, content=body, headers=headers) as response:
                asked = response.headers.get("Retry-After", "")
        except httpx.RequestError as error:
            return str(error).rstrip(".") or type(error).__name__, 0
        if response.status_code == httpx.codes.GONE:
            raise Failure("The webhook answered 410 Gone, which asks for no more. Give another with --webhook.")
        failure = None if response.is_success else f"it answered {response.status_code} {response.reason_phrase}"
        return failure, int(asked) if asked.isdecimal() else 0


@contextmanager
def _receiver(webhook: str) -> Iterator["httpx.Client"]:
    """A client of its own, which has no key to give away and follows no redirect."""
    import httpx

    from nearspan.client.transport import is_this_machine

    with suppress(httpx.InvalidURL):
        if (address := httpx.URL(webhook)).scheme in ("http", "https") and address.host:
            direct = httpx.HTTPTransport() if is_this_machine(webhook) else None
            with httpx.Client(timeout=ANSWER_SECONDS, transport=direct) as http:
                yield http
            return
    raise Failure("--webhook must be an address that starts with https:// or http://.")


def _checked(secret: str) -> str:
    with suppress(binascii.Error, ValueError):
        if base64.b64decode(secret.removeprefix(SECRET_PREFIX), validate=True):
            return secret
    raise Failure(f"The secret must be base64, after {SECRET_PREFIX}. Make one with: openssl rand -base64 32")


def _usual_state(server: str, gallery: str, webhook: str) -> Path:
    from platformdirs import user_state_path

    which = hashlib.sha256(f"{server} {webhook}".encode()).hexdigest()[:16]
    return user_state_path("nearspan", appauthor=False) / f"notify-{Path(gallery).name}-{which}.json"
