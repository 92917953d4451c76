"""Whatever the server can say, the console has words for."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SOURCE = "\n".join(path.read_text() for package in ("app", "nearspan") for path in (ROOT / package).rglob("*.py"))


def keys_of(table, file):
    body = re.search(rf"^const {table} = {{\n(.*?)^}};", (ROOT / "app/console" / file).read_text(), re.S | re.M)[1]
    return set(re.findall(r"^  (\w+):", body, re.M))


@pytest.mark.parametrize(
    ("table", "file", "pattern", "example"),
    [
        ("ERRORS", "server/words.js", r'code, title = \(?\s*(?:\d+, )?"(\w+)"', "no_face_found"),
        ("WARNINGS", "server/words.js", r'\bCaution\(\s*"(\w+)"', "similar_name"),
        ("ACTIONS", "views/audit.js", r'audit\.record\(\s*\w+,\s*[\w.]+,\s*"(\w+)"', "delete_subject"),
    ],
)
def test_no_code_is_left_without_words(table, file, pattern, example):
    codes = set(re.findall(pattern, SOURCE))
    assert example in codes
    assert codes - keys_of(table, file) == set()
