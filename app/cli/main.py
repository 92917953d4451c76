"""The `nearspan` command."""

import gc
import inspect
import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import fields, is_dataclass
from functools import wraps
from importlib import import_module
from typing import Annotated, Any

import typer

from app.cli import options
from app.cli.connection import connected
from app.cli.exits import Commands
from app.cli.output import Shown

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
    "compare": "classify.compare",
    "detect": "detect.detect",
    "embed": "detect.embed",
    "kiosk": "kiosk.kiosk",
    "watch": "watch.watch",
    "evaluate": "evaluate.evaluate",
    "import": "transfer.import_archive",
    "export": "transfer.export",
    "sightings": "sightings.sightings",
    "attempts": "sightings.attempts",
    "passages": "sources.passages",
    "attendance": "attendance.attendance",
    "notify": "notify.notify",
    "audit": "keys.audit",
    "backup": "machine.backup",
    "restore": "machine.restore",
    "replay": "machine.replay",
    "prune": "machine.prune",
    "worker": "machine.worker",
    "migrate": "machine.migrate",
    "gallery": "catalogue.gallery",
    "subject": "catalogue.subject",
    "sample": "catalogue.sample",
    "sighting": "attendance.sighting",
    "visitor": "visitors.visitor",
    "source": "sources.source",
    "model": "models.model",
    "job": "jobs.job",
    "key": "keys.key",
    "networks": "networks.networks",
}
JSON = inspect.Parameter("as_json", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=options.Json)
URL = inspect.Parameter("url", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=options.Url)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"nearspan {version('nearspan')}")
        raise typer.Exit


def _root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    pass


def _with_shared_options(command: Callable[..., Any]) -> Callable[..., None]:
    """Add --json to a command that returns `Shown`, and --url to one that takes `client: Server`.

    A parameter that is a dataclass stands for its fields, each of which is an option.
    """
    signature = inspect.signature(command)
    shows, connects = signature.return_annotation is Shown, "client" in signature.parameters
    groups: dict[str, Any] = {
        name: one.annotation for name, one in signature.parameters.items() if is_dataclass(one.annotation)
    }

    @wraps(command, assigned=("__name__", "__doc__"))
    def run(**given: Any) -> None:
        as_json = shows and given.pop("as_json")
        for name, group in groups.items():
            given[name] = group(**{field.name: given.pop(field.name) for field in fields(group)})
        with ExitStack() as stack:
            if connects:
                given["client"] = stack.enter_context(connected(given.pop("url")))
            if shown := command(**given):
                shown.show(as_json)

    own = [
        option.replace(kind=option.KEYWORD_ONLY)
        for name, parameter in signature.parameters.items()
        if name != "client"
        for option in (inspect.signature(groups[name]).parameters.values() if name in groups else [parameter])
    ]
    run.__signature__ = inspect.Signature(own + [JSON] * shows + [URL] * connects)  # type: ignore[attr-defined]
    return run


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
            for member in command.registered_commands:
                member.callback = member.callback and _with_shared_options(member.callback)
            cli.add_typer(command, no_args_is_help=True)
        else:
            cli.command(name)(_with_shared_options(command))
    return cli


def main() -> None:
    """Most of a command's time goes on loading, so it loads only what it runs."""
    try:
        build([name for name in sys.argv[1:2] if name in COMMANDS] or COMMANDS)(prog_name="nearspan")
    finally:
        gc.freeze()  # The interpreter would walk every module once more on its way out.
