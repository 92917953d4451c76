"""Looking into a data folder from outside."""

import json
import sqlite3
from contextlib import closing, suppress


def query(folder, sql):
    with closing(sqlite3.connect(folder / "catalogue.db")) as connection, connection:
        return connection.execute(sql).fetchall()


def contents(folder):
    found = {}
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError, IsADirectoryError):
            found[str(path.relative_to(folder))] = path.read_bytes()
    return found


def holding(folder, *needles):
    """The files in which any of these byte strings is found."""
    return sorted(name for name, data in contents(folder).items() if any(needle in data for needle in needles))


def strays(folder):
    """Files that no row names, and rows' files that are not there."""
    named = {key for (key,) in query(folder, "SELECT name FROM packs UNION SELECT file FROM models")}
    named.update(key for (files,) in query(folder, "SELECT files FROM jobs") for key in json.loads(files).values())
    present = {f"{path.parent.name}/{path.name}" for path in folder.glob("galleries/*/*")}
    return (named ^ present) | {path.name for path in folder.glob("tmp/*")}


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)
