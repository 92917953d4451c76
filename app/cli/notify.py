"""The `notify` command: it follows a gallery and passes on what it sees, so that the server calls nobody."""

import hashlib
import json
import os
import signal
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Self

import typer

from app.cli import options
from app.cli.connection import Server
from app.cli.exits import Failure
from app.cli.output import warn
from app.cli.relay import Filter, Relay
from nearspan.client.targets import writing

if TYPE_CHECKING:
    from nearspan.client.publisher import Publisher
    from nearspan.client.webhooks import Sender

SECRET_VARIABLE, PASSWORD_VARIABLE = "NEARSPAN_WEBHOOK_SECRET", "NEARSPAN_MQTT_PASSWORD"
EVERYTHING = "0"


def notify(
    client: Server,
    gallery: options.Gallery,
    webhook: Annotated[str | None, typer.Option(metavar="URL", help="Where to post each one.")] = None,
    mqtt: Annotated[
        str | None,
        typer.Option(metavar="URL", help=f"A broker: mqtt://USER@HOST:PORT or mqtts://…, with {PASSWORD_VARIABLE}."),
    ] = None,
    passages: Annotated[bool, typer.Option("--passages", help="Follow passages, as a door needs.")] = False,
    source: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this source's. Repeat for more.")
    ] = None,
    named: Annotated[bool, typer.Option("--named", "--named-only", help="Only those that name a subject.")] = False,
    live: Annotated[bool, typer.Option("--live", help="Only passages whose face was found to be live.")] = False,
    discovery_prefix: Annotated[
        str, typer.Option(metavar="TOPIC", help='Where Home Assistant looks for devices. "" announces none.')
    ] = "homeassistant",
    secret: Annotated[
        str | None, typer.Option(envvar=SECRET_VARIABLE, help="The signing secret, whsec_… By default one is made.")
    ] = None,
    state: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Where to note how far it has got. [default: the user's state folder]"),
    ] = None,
    from_start: Annotated[bool, typer.Option("--from-start", help="Post every sighting that is kept, again.")] = False,
) -> None:
    """Pass each new sighting or passage on to a webhook, signed as Standard Webhooks, or to an MQTT broker.

    A sighting is tried until it is taken, in order, and after a restart it goes on where it stopped. So never open a
    door with sightings. A passage is one answer: it is sent at once, and never when it is ten seconds old.
    """
    if bool(webhook) == bool(mqtt):
        raise typer.BadParameter("Give either --webhook or --mqtt.")
    if passages and from_start:
        raise typer.BadParameter("Passages are not kept, so --from-start is for sightings only.")
    if live and not passages:
        raise typer.BadParameter("Only a passage says whether it was live. Add --passages.")
    if {"+", "#"} & set(discovery_prefix):
        raise typer.BadParameter("--discovery-prefix is a topic, and cannot hold + or #.")
    relay = Relay(client, gallery, Filter.of(source or (), named, live))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack, suppress(KeyboardInterrupt):

        def opened() -> Progress:
            return Progress.open(state or _usual_state(client.url, gallery, f"{webhook or mqtt}{relay.wanted.label}"))

        receiver: Sender | Publisher
        if webhook:
            receiver = _sender(stack, webhook, secret or _kept_secret(opened()))
        else:
            receiver = _publisher(stack, relay, mqtt or "", passages, discovery_prefix.strip("/"))
        if passages:
            relay.passages(receiver)
        else:
            progress = opened()
            progress.save(EVERYTHING if from_start else progress.after)
            relay.sightings(receiver, progress.after, progress.save)
    if relay.failure:
        raise relay.failure


def _sender(stack: ExitStack, url: str, secret: str) -> "Sender":
    from nearspan.client.webhooks import Sender

    return stack.enter_context(closing(Sender(url, secret, warn)))


def _kept_secret(progress: "Progress") -> str:
    from nearspan.client.webhooks import new_secret

    progress.secret = progress.secret or new_secret()
    progress.save(progress.after)
    warn(f"The signing secret is in {progress.path}. To give your own, set {SECRET_VARIABLE}.")
    return progress.secret


def _publisher(stack: ExitStack, relay: Relay, url: str, passages: bool, prefix: str) -> "Publisher":
    """Sightings are replayed, so Home Assistant is told only of passages."""
    from nearspan.client.home_assistant import Discovery
    from nearspan.client.mqtt import OFFLINE, ONLINE, Broker, Connection
    from nearspan.client.publisher import Publisher

    broker = Broker.at(url, os.environ.get(PASSWORD_VARIABLE))
    task = f"{relay.client.url} {relay.gallery} {passages}{relay.wanted.label}"
    name = hashlib.sha256(task.encode()).hexdigest()[:14]  # Every broker takes a client id of 23 letters and digits.
    connection = stack.enter_context(closing(Connection(broker, name, warn, relay.fail)))
    relay.on_following = lambda now: connection.set_state(connection.status_topic, ONLINE if now else OFFLINE)
    discovery = Discovery(connection, prefix, relay.gallery) if passages and prefix else None
    if discovery:
        for source in relay.wanted.sources:
            discovery.announce(source)
        relay.keep_showing_sources(discovery.show)
    return Publisher(connection, discovery)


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


def _usual_state(server: str, gallery: str, receiver: str) -> Path:
    from platformdirs import user_state_path

    which = hashlib.sha256(f"{server} {receiver}".encode()).hexdigest()[:16]
    return user_state_path("nearspan", appauthor=False) / f"notify-{Path(gallery).name}-{which}.json"
