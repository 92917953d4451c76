"""The commands that run on the server's own machine, with its settings."""

import gc
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Annotated, BinaryIO, cast

import typer

from app.cli import options
from app.cli.exits import Failure, confirm
from app.cli.output import counted, local_time, say, table, warn
from app.cli.streams import STANDARD, output_to

TRAIL = "The old data folder, or a file from `nearspan audit --limit 0 --json`."


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 for all.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="Processes that answer requests.")] = 1,
    tls_cert: Annotated[Path | None, typer.Option(help="A PEM certificate, to serve HTTPS.")] = None,
    tls_key: Annotated[Path | None, typer.Option(help="Its private key.")] = None,
    https: Annotated[
        str | None,
        typer.Option(metavar="[HOST:]PORT", help="Also serve HTTPS to the local network, with its own certificate."),
    ] = None,
) -> None:
    """Run the server."""
    if workers == 1:
        gc.disable()  # Until the application has loaded: collecting meanwhile is a fifth of the time to start.
    from app import server

    server.serve(host, port, workers, tls_cert, tls_key, https)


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


def restore(
    file: Annotated[str, typer.Argument(help="A backup, or - for standard input.")],
    replay: Annotated[Path | None, typer.Option(metavar="TRAIL", help=f"{TRAIL} Its deletions are repeated.")] = None,
) -> None:
    """Fill an empty data folder from a backup.

    A backup still holds the people who were erased since, and the keys that were revoked. Give --replay if you can.
    """
    from app import local

    repeat = local.prepare_replay(replay) if replay else None
    with sys.stdin.buffer if file == STANDARD else Path(file).open("rb") as stream:
        restored = local.restore(stream)
    hours = max(time.time() - restored.made, 0) / 3600
    age = counted(int(hours), "hour") if hours < 48 else counted(int(hours / 24), "day")
    say(f"Restored the backup of {local_time(restored.made)}, which is {age if hours >= 1 else 'under an hour'} old.")
    if repeat:
        _report(repeat())
    else:
        say("Whoever has been erased or retired since then is back. These keys work, even if they have been revoked:")
        table(("id", "name", "role"), restored.keys)
        say("To repeat those deletions, before you start the server: nearspan replay OLD_DATA_FOLDER or TRAIL.json")
    if restored.damage:
        raise Failure(f"The backup held damaged files: {restored.damage} All the rest is restored, and can be served.")
    say("Start the server with `nearspan serve`.")


def replay(trail: Annotated[Path, typer.Argument(help=TRAIL)]) -> None:
    """After a restore, repeat the deletions and revocations that came after the backup. A cluster takes it too."""
    from app import local

    _report(local.prepare_replay(trail)())


def _report(repeated: Counter[str]) -> None:
    table(("repeated", "times>"), repeated.items(), "The trail has no deletion or revocation left to repeat.")
    if "replace_admin_key" in repeated:
        say("The backup's admin key had been replaced, so there is a new one: nearspan key show")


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
