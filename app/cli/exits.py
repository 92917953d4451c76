"""Exit codes, and failures as one line."""

import os
import sys
import traceback
from typing import Any

import typer
from typer.core import TyperGroup

from app.cli.output import warn
from nearspan.errors import NearspanError

SUCCESS, UNKNOWN, FAILURE = 0, 1, 2
BROKEN_PIPE = 141  # What a shell reports for any other command whose reader has gone.


class Failure(Exception):
    """A command cannot go on. The message says why, and what to do."""


class Commands(TyperGroup):
    """Python and Typer both end a crash with 1, which here would read as "unknown"."""

    def invoke(self, ctx: Any) -> Any:
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()
            return result
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise typer.Exit(BROKEN_PIPE) from None
        except (Failure, NearspanError) as error:
            warn(f"nearspan: {error}")
        except OSError as error:
            warn(f"nearspan: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}.")
        except typer.Abort:
            warn("nearspan: Stopped.")
        except Exception as error:
            if isinstance(error, typer.Exit) or hasattr(error, "format_message"):  # Typer shows usage errors itself.
                raise
            traceback.print_exc()
        raise typer.Exit(FAILURE)


def confirm(question: str, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise Failure("This cannot be undone, and there is no terminal to ask on. Add --yes.")
    typer.confirm(question, abort=True, err=True)
