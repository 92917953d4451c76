"""Reading a query string."""

from collections.abc import Collection
from difflib import get_close_matches
from urllib.parse import parse_qsl

from nearspan.errors import InvalidRequest


def read_query(query_string: bytes, known: Collection[str], ignore_unknown: bool) -> dict[str, str]:
    """A misspelt parameter is refused, since its default may be looser than what the caller meant."""
    query: dict[str, str] = {}
    for name, value in parse_qsl(query_string.decode(errors="replace"), keep_blank_values=True):
        if name not in known:
            if not ignore_unknown:
                raise _unknown(name[:64], known)
        elif query.setdefault(name, value) != value:
            raise InvalidRequest(f"{name}: It was given twice. Give it once.")
        elif "\N{REPLACEMENT CHARACTER}" in value:
            raise InvalidRequest(f"{name}: It is not UTF-8. Percent-encode its UTF-8 bytes.")
    return query


def _unknown(name: str, known: Collection[str]) -> InvalidRequest:
    if likely := get_close_matches(name.lower(), known, 1):
        advice = f"Did you mean `{likely[0]}`?"
    else:
        advice = f"The parameters here are {', '.join(sorted(known))}." if known else "This route takes none."
    return InvalidRequest(f"There is no query parameter {name!r}. {advice}")
