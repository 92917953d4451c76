"""The `nearspan` command."""

from typing import Annotated

import typer

from app.cli import (
    catalogue,
    comparing,
    demo,
    detecting,
    enrolling,
    evaluating,
    jobs,
    keys,
    machine,
    networks,
    notifying,
    recognising,
    sightings,
    training,
    transfer,
    watching,
)
from app.cli.exits import Commands

HELP = """Recognise faces and finger knuckles.

Start with `nearspan serve`, then `nearspan demo` in another terminal.

Commands talk to the server at NEARSPAN_URL (default http://127.0.0.1:8000) with the key in NEARSPAN_API_KEY. On the
server's own machine they find the key in the data folder, NEARSPAN_DATA_DIR (default ./models_store).
"""
EXIT_CODES = "Exit codes: 0 success, 1 unknown or no match, 2 failure."

# Rich's layout of the help would double the time that it takes.
cli = typer.Typer(
    cls=Commands,
    help=HELP,
    epilog=EXIT_CODES,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"nearspan {version('nearspan')}")
        raise typer.Exit


@cli.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    pass


for command in (machine.serve, demo.demo, enrolling.enroll, training.train, recognising.classify, recognising.verify):
    cli.command()(command)
for face_command in (comparing.compare, detecting.detect, detecting.embed, watching.watch):
    cli.command()(face_command)
cli.command()(evaluating.evaluate)
cli.command("import")(transfer.import_archive)
for other in (
    transfer.export,
    sightings.sightings,
    sightings.attendance,
    notifying.notify,
    keys.audit,
    machine.backup,
    machine.restore,
    machine.prune,
    machine.worker,
    machine.migrate,
):
    cli.command()(other)
for group in (
    catalogue.gallery,
    catalogue.subject,
    catalogue.sample,
    sightings.visitor,
    training.model,
    jobs.job,
    keys.key,
    networks.networks,
):
    cli.add_typer(group, no_args_is_help=True)


def main() -> None:
    cli(prog_name="nearspan")
