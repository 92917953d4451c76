"""The `key` and `audit` commands."""

from typing import Annotated

import typer

from app.cli import options
from app.cli.connection import Server, local_key
from app.cli.exits import Failure
from app.cli.output import Shown, listing, local_time, newest, warn
from app.cli.sightings import local_moment
from nearspan.client.options import AuditFilters
from nearspan.schemas.keys import AuditEntry, KeyUpdate, Role

KeyId = Annotated[str, typer.Argument(help="The key's id, from `key list`.")]
KeySource = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Record what it recognises through CompreFace's API as seen at this source."),
]
SHORT_ID = 6  # An id's last characters tell two keys of one name apart.
key = typer.Typer(name="key", help="Show the admin key; make, edit and revoke others.")


@key.command("show")
def show_key() -> Shown:
    """Print the admin key, on the server's machine."""
    secret, source = local_key()
    if not secret:
        raise Failure(
            f"There is no admin key at {source}. Start the server once, or set NEARSPAN_DATA_DIR to its folder. "
            "A server that was given NEARSPAN_API_KEY keeps none."
        )
    return Shown({"key": secret}, secret)


@key.command()
def reset() -> Shown:
    """Replace a lost or leaked admin key, on the server's machine."""
    from app.local import replace_admin_key

    secret = replace_admin_key()
    warn("The old admin key no longer works. Keys that were made with it still do: see `nearspan key list`.")
    return Shown({"key": secret}, secret)


@key.command()
def create(
    client: Server,
    name: Annotated[str, typer.Argument(help="What the key is for.")],
    role: Annotated[Role, typer.Option(help="What it may do.")] = "recognize",
    gallery: Annotated[list[str] | None, typer.Option(help="Limit it to this gallery. Repeat for more.")] = None,
    source: KeySource = None,
) -> Shown:
    """Make a key, and print it.

    \b
    recognize  may classify and verify, as on a kiosk
    enroll     may also read, enrol, import, train and evaluate
    admin      may also rename, erase, export, and make galleries and keys
    """
    made = client.create_key(name, role, gallery, source)
    warn(f"Made the {role} key {made.id}, for {_reach(made.galleries)}. It is shown only this once.")
    return Shown(made, made.key)


@key.command("list")
def list_keys(client: Server) -> Shown:
    """List the keys that were made with `key create`."""
    found = list(client.keys())
    rows = [(k.id, k.name, k.role, _reach(k.galleries), k.source, local_time(k.created)) for k in found]
    return listing(
        found,
        ("id", "name", "role", "galleries", "source", "created"),
        rows,
        "There is no key but the first admin key.",
    )


@key.command()
def edit(
    client: Server,
    key_id: KeyId,
    gallery: Annotated[list[str] | None, typer.Option(help="Limit it to this gallery. Repeat for more.")] = None,
    all_galleries: Annotated[bool, typer.Option("--all-galleries", help="Let it use every gallery.")] = False,
    name: Annotated[str | None, typer.Option(help="What the key is for.")] = None,
    source: KeySource = None,
) -> Shown:
    """Replace a key's galleries, its name or its source. Its secret stays the same. --source "" takes that away."""
    if gallery and all_galleries:
        raise typer.BadParameter("Give --gallery or --all-galleries, not both.")
    changes: KeyUpdate = {} if name is None else {"name": name}
    if gallery or all_galleries:
        changes["galleries"] = gallery or None
    if source is not None:
        changes["source"] = source or None
    if not changes:
        raise typer.BadParameter("Give --gallery, --all-galleries, --name or --source.")
    changed = client.update_key(key_id, **changes)
    return Shown(changed, f"The key {changed.id} is now for {_reach(changed.galleries)}.")


@key.command()
def revoke(client: Server, key_id: KeyId) -> Shown:
    """Stop a key from working, at once."""
    client.revoke_key(key_id)
    return Shown({"revoked": key_id}, f"Revoked {key_id}.")


def audit(
    client: Server,
    context: typer.Context,
    gallery: Annotated[str | None, typer.Option(help="Only this gallery's, erased or not.")] = None,
    subject: Annotated[str | None, typer.Option(help="Only this subject's, by their present name.")] = None,
    search: Annotated[str | None, typer.Option(help="Only subjects with these words in a name or detail.")] = None,
    subject_id: Annotated[int | None, typer.Option(min=1, help="Only this number's, erased or not.")] = None,
    action: Annotated[str | None, typer.Option(help="Only this action, such as delete_subject.")] = None,
    key: Annotated[str | None, typer.Option(help="Only what the key with this id did.")] = None,
    reference: Annotated[str | None, typer.Option(help="Only the erasure that gave this reference.")] = None,
    since: Annotated[str | None, typer.Option(help="From this date or time on, in UTC unless it says.")] = None,
    until: Annotated[str | None, typer.Option(help="Before this date or time.")] = None,
    limit: options.Limit = 50,
) -> Shown:
    """Show which key changed what, newest first."""
    found = newest(client.audit(**options.given(context, AuditFilters)), limit)
    rows = [
        (local_time(e.time), _key_label(e.key_name, e.key_id), e.action, e.gallery, _subject(e), _remark(e))
        for e in found
    ]
    return listing(found, ("time", "key", "action", "gallery", "subject", "details"), rows, "There is no such entry.")


def _key_label(name: str, key_id: str) -> str:
    return f"{name} ({key_id[-SHORT_ID:]})"


def _subject(entry: AuditEntry) -> str | None:
    if entry.subject_id is None:
        return None
    return f"{entry.subject or 'erased'} (no. {entry.subject_id}{', merged' if entry.merged_into else ''})"


def _remark(entry: AuditEntry) -> str | None:
    if entry.erasure_pending is not None:
        return f"reference {entry.id}, {'under way' if entry.erasure_pending else 'done'}"
    if "first_seen" in entry.details:
        what = f"{entry.details['direction'] or 'seen'} at {local_moment(entry.details['first_seen'])}"
        owner = entry.details.get("was_subject_id", entry.subject_id)
        return what if owner == entry.subject_id else f"{what}, was {f'no. {owner}' if owner else 'unknown'}"
    other = entry.details.get("key_id")
    return _key_label(entry.details.get("key_name", "a key"), other) if other else None


def _reach(galleries: list[str] | None) -> str:
    return "every gallery" if galleries is None else ", ".join(galleries)
