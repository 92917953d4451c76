"""The `notify` command: it follows a gallery's sightings and posts each one, so that the server calls nobody."""

import hashlib
import json
import signal
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

import typer

from app.cli import options
from app.cli.connection import Server
from app.cli.exits import Failure
from app.cli.output import printable, warn
from nearspan.client.targets import writing
from nearspan.errors import NearspanError

SECRET_VARIABLE = "NEARSPAN_WEBHOOK_SECRET"
EVERYTHING = "0"


def notify(
    client: Server,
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
) -> None:
    """Post each new sighting to a webhook, signed as Standard Webhooks.

    Each is tried until it is taken, in order. After a restart it goes on where it stopped.
    """
    from nearspan.client.webhooks import Sender, new_secret

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        progress = Progress.open(state or _usual_state(client.url, gallery, webhook))
        if not secret:
            progress.secret = progress.secret or new_secret()
        sender = stack.enter_context(closing(Sender(webhook, secret or progress.secret or "", warn)))
        progress.save(EVERYTHING if from_start else progress.after)
        if not secret:
            warn(f"The signing secret is in {progress.path}. To give your own, set {SECRET_VARIABLE}.")
        outage: list[NearspanError] = []

        def on_connect(after: str) -> None:
            progress.save(after)
            outage.clear()
            warn(f"Following the sightings of {gallery}.")

        def on_outage(error: NearspanError) -> None:
            if not outage:
                warn(f"{error.detail} Trying again.")
                outage.append(error)

        for sighting in client.follow_sightings(gallery, progress.after, on_connect=on_connect, on_outage=on_outage):
            sender.deliver(gallery, sighting)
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
        self.after = after
        with writing(self.path) as file:
            file.write(json.dumps({"after": after, "secret": self.secret}).encode())


def _usual_state(server: str, gallery: str, webhook: str) -> Path:
    from platformdirs import user_state_path

    which = hashlib.sha256(f"{server} {webhook}".encode()).hexdigest()[:16]
    return user_state_path("nearspan", appauthor=False) / f"notify-{Path(gallery).name}-{which}.json"
