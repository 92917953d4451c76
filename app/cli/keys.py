"""The `key` and `audit` commands."""

from itertools import islice
from typing import Annotated

import typer

from app.cli import options
from app.cli.connection import connected, local_key
from app.cli.exits import Failure
from app.cli.output import local_time, show, show_json, table, warn
from app.domain import Role

key = typer.Typer(name="key", help="Show the admin key; make and revoke others.")


@key.command("show")
def show_key(as_json: options.Json = False) -> None:
    """Print the admin key, on the server's machine."""
    secret, source = local_key()
    if not secret:
        raise Failure(
            f"There is no admin key at {source}. Start the server once, or set NEARSPAN_DATA_DIR to its folder. "
            "A server that was given NEARSPAN_API_KEY keeps none."
        )
    show({"key": secret}, as_json, secret)


@key.command()
def reset(as_json: options.Json = False) -> None:
    """Replace a lost or leaked admin key, on the server's machine."""
    from app.local import replace_admin_key

    secret = replace_admin_key()
    warn("The old admin key no longer works. Keys that were made with it still do: see `nearspan key list`.")
    show({"key": secret}, as_json, secret)


@key.command()
def create(
    name: Annotated[str, typer.Argument(help="What the key is for.")],
    role: Annotated[Role, typer.Option(help="What it may do.")] = "recognize",
    gallery: Annotated[list[str] | None, typer.Option(help="Limit it to this gallery. Repeat for more.")] = None,
    as_json: options.Json = False,
    url: options.Url = None,
) -> None:
    """Make a key, and print it.

    \b
    recognize  may classify and verify, as on a kiosk
    enroll     may also read, enrol, import, train and evaluate
    admin      may also rename, erase, export, and make galleries and keys
    """
    with connected(url) as client:
        made = client.create_key(name, role, gallery)
    warn(f"Made the {role} key {made.id}, for {_reach(made.galleries)}. It is shown only this once.")
    show(made, as_json, made.key or "")


@key.command("list")
def list_keys(as_json: options.Json = False, url: options.Url = None) -> None:
    """List the keys that were made with `key create`."""
    with connected(url) as client:
        found = list(client.keys())
    if as_json:
        return show_json(found)
    rows = [(k.id, k.name, k.role, _reach(k.galleries), local_time(k.created)) for k in found]
    return table(("id", "name", "role", "galleries", "created"), rows, "There is no key but the first admin key.")


@key.command()
def revoke(
    key_id: Annotated[str, typer.Argument(help="The key's id, from `key list`.")],
    as_json: options.Json = False,
    url: options.Url = None,
) -> None:
    """Stop a key from working, at once."""
    with connected(url) as client:
        client.revoke_key(key_id)
    show({"revoked": key_id}, as_json, f"Revoked {key_id}.")


def audit(limit: options.Limit = 50, as_json: options.Json = False, url: options.Url = None) -> None:
    """Show which key changed what, newest first."""
    with connected(url) as client:
        found = list(islice(client.audit(), limit))
    if as_json:
        return show_json(found)
    rows = [(local_time(entry.time), entry.key_name, entry.action, entry.gallery, entry.subject) for entry in found]
    return table(("time", "key", "action", "gallery", "subject"), rows, "Nothing has been changed yet.")


def _reach(galleries: list[str] | None) -> str:
    return "every gallery" if galleries is None else ", ".join(galleries)
