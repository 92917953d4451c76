"""What to call a subject whose own name is, say, a staff number, and which of a table's columns hold that."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

from nearspan.core.domain import LONGEST_SUBJECT_NAME
from nearspan.core.names import fold
from nearspan.errors import InvalidRequest

# Headings, folded and without spaces or signs, the likeliest first.
CHOSEN = ("displayname", "preferredname", "anzeigename")
FULL = (
    *("fullname", "employeename", "staffname", "studentname", "membername", "personname", "vollstandigername"),
    *("mitarbeitername", "nomcomplet", "nombrecompleto", "nomecompleto", "volledigenaam", "imieinazwisko"),
)
GIVEN = ("firstname", "givenname", "forename", "vorname", "prenom", "voornaam", "imie", "fornamn", "fornavn")
FAMILY = (
    *("lastname", "familyname", "surname", "nachname", "familienname", "nomdefamille", "apellidos", "apellido"),
    *("cognome", "sobrenome", "achternaam", "nazwisko", "efternamn", "etternavn"),
)
# Alone, each is a whole name. Beside one half of a name it is the other: "Vorname, Name", or "Nome, Cognome".
EITHER = ("name", "nom", "nombre", "nome", "naam", "namn", "navn", "姓名", "氏名", "фио")


def display_name(text: str | None) -> str | None:
    """NFC-normalised, on one line. An empty one is none."""
    name = " ".join(unicodedata.normalize("NFC", text or "").split())
    if len(name) > LONGEST_SUBJECT_NAME:
        raise InvalidRequest(f"A display name has at most {LONGEST_SUBJECT_NAME} characters; this one has {len(name)}.")
    if not name.isprintable() and any(unicodedata.category(c) in ("Cc", "Cs") for c in name):
        raise InvalidRequest("A display name cannot hold control characters or broken Unicode. Remove them.")
    return name or None


def name_headings(headings: Iterable[str]) -> list[str]:
    """Those that hold a person's name, in the order in which to join them."""
    spelt = {re.sub(r"[\W_]", "", fold(heading)): heading for heading in headings}
    whole, given, family, either = (
        [spelt[key] for key in keys if key in spelt][:1] for keys in (CHOSEN + FULL, GIVEN, FAMILY, EITHER)
    )
    if whole or (given and family):
        return whole or given + family
    return given + either + family


def joined(parts: Iterable[str]) -> str | None:
    """A display name from its parts. One that another holds already, as "Ada Lovelace" does "Ada", is left out."""
    texts = list(dict.fromkeys(part.strip() for part in parts))
    return display_name(
        " ".join(t for t in texts if not any(t != other and f" {t} " in f" {other} " for other in texts))
    )


def name_in(metadata: Mapping[str, Any]) -> str | None:
    """The display name of a subject who was stored before there were any."""
    texts = {field: value for field, value in metadata.items() if isinstance(value, str) and value.strip()}
    try:
        return joined(texts[heading] for heading in name_headings(texts))
    except InvalidRequest:
        return None
