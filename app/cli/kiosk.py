"""`nearspan kiosk`: the link that a tablet opens."""

import sys
from typing import Annotated

import typer

from app.cli import options
from app.cli.connection import Server
from app.cli.output import Shown, warn
from nearspan.schemas.kiosks import KioskDirection, KioskLiveness


def kiosk(
    client: Server,
    gallery: options.Gallery,
    name: Annotated[str, typer.Argument(help="Where it stands, such as 'front door'. Its sightings bear this name.")],
    address: Annotated[str | None, typer.Option(help="The server's address, as the tablet reaches it.")] = None,
    direction: Annotated[KioskDirection | None, typer.Option(help="Mark every visit, or ask with two buttons.")] = None,
    liveness: Annotated[KioskLiveness, typer.Option(help="With off, a photo passes. Hands need off.")] = "require",
) -> Shown:
    """Set up a kiosk: make its key, and print the link that a tablet opens."""
    made = client.create_kiosk(gallery, name, address=address, direction=direction, liveness=liveness)
    if made.authority:
        warn(f"First have the tablet trust {made.authority.link}, whose SHA-256 is {made.authority.fingerprint}.")
    warn(f"The link holds the key {made.key_id}, and is shown only this once. Revoke that key to stop the kiosk.")
    if sys.stderr.isatty():
        import segno

        segno.make_qr(made.link).terminal(sys.stderr, compact=True)
    return Shown(made, made.link)
