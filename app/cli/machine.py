"""The commands that run on the server's own machine, with its settings."""

import gc
import sys
from pathlib import Path
from typing import Annotated, BinaryIO, cast

import typer

from app.cli import options
from app.cli.exits import Failure, confirm
from app.cli.output import counted, say, warn
from app.cli.streams import STANDARD, output_to


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 for all.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="Processes that answer requests.")] = 1,
    tls_cert: Annotated[Path | None, typer.Option(help="A PEM certificate, to serve HTTPS.")] = None,
    tls_key: Annotated[Path | None, typer.Option(help="Its private key.")] = None,
) -> None:
    """Run the server."""
    if workers == 1:
        gc.disable()  # Until the application has loaded: collecting meanwhile is a fifth of the time to start.
    from app import server

    server.serve(host, port, workers, tls_cert, tls_key)


def worker() -> None:
    """Run a cluster's jobs."""
    from app.worker import work

    work()


def backup(
    file: Annotated[str, typer.Argument(help="The tar to write, or - for standard output.")],
    allow_damage: Annotated[bool, typer.Option("--allow-damage", help="Save what is left of damaged files.")] = False,
) -> None:
    """Check the data folder and copy it, even while the server runs."""
    from app import local

    with output_to(file, "Backing up") as stream:
        damage = local.backup(cast(BinaryIO, stream), allow_damage)
    if damage:
        warn(f"The backup holds damaged files: {damage}")
    if file != STANDARD:
        say(f"Wrote {file}. It holds every sample and the admin key: keep it private.")


def restore(file: Annotated[str, typer.Argument(help="A backup, or - for standard input.")]) -> None:
    """Fill an empty data folder from a backup."""
    from app import local

    with sys.stdin.buffer if file == STANDARD else Path(file).open("rb") as stream:
        damage = local.restore(stream)
    if damage:
        raise Failure(f"The backup held damaged files: {damage} All the rest is restored, and can be served.")
    say("Restored. Start the server with `nearspan serve`.")


def prune(yes: options.Yes = False) -> None:
    """Remove stored files that the catalogue does not know.

    They are left when a catalogue is put back that is older than the samples and models.
    """
    from app import local

    def agree(files: list[str]) -> None:
        say("\n".join(files))
        confirm(f"Remove {counted(len(files), 'file')} for good? Only a newer catalogue could use them.", yes)

    say(f"Removed {counted(local.prune(agree), 'file')}.")


def migrate() -> None:
    """Move the data folder into a cluster.

    NEARSPAN_DATABASE_URL and NEARSPAN_STORE_URL name the cluster.
    """
    from app import local

    local.move_to_cluster(say)
