"""CSV in which users' text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any

# Where a spreadsheet would start a formula: at a cell's start, and in some locales after a semicolon.
FORMULA_START = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[\s\"]*[-=+@－＝＋＠])|^(?=[\t\r])")


def inert(text: str) -> str:
    """An apostrophe makes a spreadsheet show what follows as text."""
    return FORMULA_START.sub("'", text)


def csv_lines(rows: Iterable[Sequence[Any]]) -> str:
    """The rows as they are: pass users' text through `inert` first."""
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()
