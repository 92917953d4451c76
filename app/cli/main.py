"""The `nearspan` command."""

import gc
import sys
from collections.abc import Iterable
from importlib import import_module
from typing import Annotated

import typer

from app.cli.exits import Commands

HELP = """Recognise faces and finger knuckles.

Start with `nearspan serve`, then `nearspan demo` in another terminal.

Commands talk to the server at NEARSPAN_URL (default http://127.0.0.1:8000) with the key in NEARSPAN_API_KEY. On the
server's own machine they find the key in the data folder, NEARSPAN_DATA_DIR (default ./models_store).
"""
EXIT_CODES = "Exit codes: 0 success, 1 unknown or no match, 2 failure."
# Each command's function, or its group, in the order of the help.
COMMANDS = {
    "serve": "machine.serve",
    "demo": "demo.demo",
    "enroll": "enroll.enroll",
    "train": "models.train",
    "classify": "classify.classify",
    "verify": "classify.verify",
    "compare": "compare.compare",
    "detect": "detect.detect",
    "embed": "detect.embed",
    "watch": "watch.watch",
    "evaluate": "evaluate.evaluate",
    "import": "transfer.import_archive",
    "export": "transfer.export",
    "sightings": "sightings.sightings",
    "attendance": "sightings.attendance",
    "notify": "notify.notify",
    "audit": "keys.audit",
    "backup": "machine.backup",
    "restore": "machine.restore",
    "prune": "machine.prune",
    "worker": "machine.worker",
    "migrate": "machine.migrate",
    "gallery": "catalogue.gallery",
    "subject": "catalogue.subject",
    "sample": "catalogue.sample",
    "visitor": "sightings.visitor",
    "model": "models.model",
    "job": "jobs.job",
    "key": "keys.key",
    "networks": "networks.networks",
}


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"nearspan {version('nearspan')}")
        raise typer.Exit


def _root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    pass


def build(names: Iterable[str] = COMMANDS) -> typer.Typer:
    """The command line, with these commands."""
    cli = typer.Typer(
        cls=Commands,
        callback=_root,
        help=HELP,
        epilog=EXIT_CODES,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,  # Rich's layout of the help would double the time that it takes.
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
    )
    for name in names:
        module, _, attribute = COMMANDS[name].partition(".")
        command = getattr(import_module(f"app.cli.{module}"), attribute)
        if isinstance(command, typer.Typer):
            cli.add_typer(command, no_args_is_help=True)
        else:
            cli.command(name)(command)
    return cli


def main() -> None:
    """Most of a command's time goes on loading, so it loads only what it runs."""
    sys.modules["httpx._main"] = None  # type: ignore[assignment]  # httpx's own command line, which loads Rich.
    try:
        build([name for name in sys.argv[1:2] if name in COMMANDS] or COMMANDS)(prog_name="nearspan")
    finally:
        gc.freeze()  # The interpreter would walk every module once more on its way out.
