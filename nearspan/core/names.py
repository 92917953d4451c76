"""Names as people type them: the forms in which they are sorted, searched and found to be nearly the same."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from anyascii import anyascii

from nearspan.core.domain import Caution

_SEPARATORS = re.compile(r"[\s_.,'`\"-]+")
_APOSTROPHES = re.compile("[`´ʼ‘’]")
_LEADING_ZEROS = re.compile(r"(?<![0-9])0+(?=[0-9])")
_SPACE_OUTSIDE_NUMBERS = re.compile(r"(?<![0-9]) | (?![0-9])")


def fold(text: str) -> str:
    """Lower case with single spaces, without accents, and with Latin letters and punctuation in ASCII.

    Other scripts stay as they are: 李 and 黎 are both "li", and a search for one must not find every Alice.
    """
    if not text.isascii():
        text = "".join(map(_fold_character, text))
    return " ".join(text.lower().replace("`", "'").split())


@cache
def _fold_character(character: str) -> str:
    if character in "´ʼʻʹ":  # Typed for apostrophes, though Unicode calls them accents and letters.
        return "'"
    parts = (part for part in unicodedata.normalize("NFKD", character).casefold() if not unicodedata.combining(part))
    return "".join(anyascii(part) if _has_ascii_form(part) else part for part in parts)


def _has_ascii_form(character: str) -> bool:
    category = unicodedata.category(character)
    return category[0] in "PZ" or category in ("Nd", "Cf") or unicodedata.name(character, "").startswith("LATIN")


def searchable(text: str) -> str:
    """What a folded query is looked for in: the folded text and, for other scripts, its spelling in Latin letters."""
    folded = fold(text)
    return folded if folded.isascii() else f"{folded}\n{fold(anyascii(text))}"


def plain_spelling(name: str) -> str:
    """The same for two ways to type one name: in any case, with any kind of apostrophe, and with any leading zeros.

    Accents and spaces tell people apart: Thúy is not Thủy, and Lina is not Li Na.
    """
    return _LEADING_ZEROS.sub("", _APOSTROPHES.sub("'", " ".join(name.lower().split())))


def skeleton(name: str) -> str:
    """The same for names that differ only in case, accents, spaces, separators or leading zeros.

    Such names may well be two people's, so this is a reason to ask, and never to match.
    """
    if name.isascii() and name.isalnum():
        return _LEADING_ZEROS.sub("", name.lower())
    words = _SEPARATORS.sub(" ", fold(name))
    return _LEADING_ZEROS.sub("", _SPACE_OUTSIDE_NUMBERS.sub("", words)) or name


def near_identical(names: Iterable[str]) -> dict[str, list[str]]:
    """For those of these names that have any, the others with the same skeleton."""
    groups = defaultdict(list)
    for name in names:
        groups[skeleton(name)].append(name)
    alike = (group for group in groups.values() if len(group) > 1)
    return {name: [other for other in group[:8] if other != name] for group in alike for name in group}


def similar_name_caution(others: Sequence[str]) -> Caution:
    listed = " and ".join(f"'{other}'" for other in others)
    return Caution("similar_name", f"This new subject's name is nearly that of {listed}. Merge them if they are one.")


def updated_fields(before: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Metadata with new values. A field keeps its spelling when the next roster's heading has another case."""
    if given.keys() <= before.keys():
        return {**before, **given}
    spelt = {fold(name): name for name in before if name not in given}
    return {**before, **{name if name in before else spelt.pop(fold(name), name): given[name] for name in given}}
