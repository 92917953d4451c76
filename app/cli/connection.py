"""Finding the server and its key."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from app.cli.exits import Failure
from app.domain import ADMIN_KEY_FILE, DEFAULT_DATA_DIR

if TYPE_CHECKING:
    from nearspan import Client, NearspanError

Server: TypeAlias = "Client"  # A name for annotations, which does not load the client.

SPELLINGS = {
    r"POST /v1/galleries/([\w-]+)/train": r"run `nearspan train \1`",
    r"make that gallery first": "make it with `nearspan gallery create`",
    r'"method": "(\w+)"': r"--method \1",
    r'"merge": true': "--merge",
    r"\?combine=true": "--combine",
    r"subject_from": "--subject-from",
    r"\b(subject|file|name|expires)_column\b": r"--\1-column",
    r"with readmit": "with --readmit",
    r"roster_encoding": "--roster-encoding",
    r"Say in same_as": "Say with --same-as NAME=SUBJECT",
    r"the field box": "--box",
}


def local_key(*, from_folder: bool = True) -> tuple[str, str]:
    """The key in the environment or else in the data folder, empty if there is none, and where it was looked for."""
    key = os.environ.get("NEARSPAN_API_KEY", "").strip()
    if key or not from_folder:
        return key, "NEARSPAN_API_KEY"
    # Not through Settings: loading them would slow every command, and a server's bad setting would stop it.
    folder = Path(os.environ.get("NEARSPAN_DATA_DIR", "").strip() or DEFAULT_DATA_DIR)
    path = folder.expanduser().absolute() / ADMIN_KEY_FILE
    return path.read_text().strip() if os.access(path, os.R_OK) else "", str(path)


@contextmanager
def connected(url: str | None) -> Iterator["Client"]:
    """A client whose errors end the command with one line."""
    from nearspan import Client, NearspanError
    from nearspan.client.transport import is_this_machine, server_url

    try:
        url = server_url(url)
        # The data folder's key is for this machine's server, and never goes to another.
        key, source = local_key(from_folder=is_this_machine(url))
        with Client(url, key) as client:
            yield client
    except ValueError as error:
        raise Failure(error) from None
    except NearspanError as error:
        raise Failure(_explained(error, source if key else None)) from None


def _explained(error: "NearspanError", key_source: str | None) -> str:
    match error.code:
        case "unreachable" if "CERTIFICATE_VERIFY_FAILED" in error.detail:
            return f"{error.detail} To trust your own certificate, point SSL_CERT_FILE at it."
        case "unreachable":
            return f"{error.detail} Start the server with `nearspan serve`, or set NEARSPAN_URL."
        case "unauthorized":
            problem = f"The server refuses the key in {key_source}." if key_source else "No key was found."
            return f"{problem} Set NEARSPAN_API_KEY, or on the server's machine NEARSPAN_DATA_DIR."
        case "ambiguous_layout" if similar := error.extras.get("similar"):
            doubts = "; ".join(f"{name!r}: {' or '.join(map(repr, others))}" for name, others in similar.items())
            return f"{as_options(error.detail)} A name that means itself stays apart. {doubts}."
        case _:
            return f"{as_options(error.detail)} ({error.code})"


def as_options(detail: str) -> str:
    """The server's advice, in the command line's words."""
    for request, command in SPELLINGS.items():
        detail = re.sub(request, command, detail)
    return detail
