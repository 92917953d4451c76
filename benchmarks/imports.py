"""Imports at both ends of the scale: half a million vectors, a few knuckles, and a long roster."""

import io
import time
import zipfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import openpyxl

from benchmarks.harness import synthetic, timing
from benchmarks.harness.connection import as_form
from benchmarks.harness.data import Sample, archive, by_subject
from benchmarks.harness.gallery import POLL_SECONDS, Gallery
from benchmarks.harness.parts import Run, run_parts
from benchmarks.harness.report import Goal, at_most, duration, row, table
from benchmarks.harness.server import Server, serving
from benchmarks.speed.ratios import Timed, compare, ratio_table

SUBJECTS, TAKES, FINGERS, ROWS, ROUNDS = 100_000, 5, 12, 10_000, 5
HEADER = ("Staff no.", "Name", "Department", "Site", "Email", "Hours", "Started", "Manager")


def vectors(run: Run) -> None:
    """500,000 vectors in 100,000 files, beside `np.load` of each member of the same zip, from memory."""
    subjects, chance = run.scaled(SUBJECTS), np.random.default_rng(0)
    note = f"{subjects:,} synthetic subjects × {TAKES} × {synthetic.VECTOR_LENGTH} values, a file for each subject."
    timed = "nearspan's time is from the start of the upload until all is on disk. One core each."
    ratio_table("Importing vectors", f"{note} {timed}")
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as zipped:
        for subject in range(subjects):
            np.save(file := io.BytesIO(), chance.standard_normal((TAKES, synthetic.VECTOR_LENGTH), np.float32))
            zipped.writestr(f"s{subject}/vectors.npy", file.getvalue())
    body = as_form("archive", [Sample("", "vectors.zip", packed.getvalue())])

    def load_each() -> None:
        with zipfile.ZipFile(packed) as zipped:
            for name in zipped.namelist():
                np.load(io.BytesIO(zipped.read(name)))

    def import_all() -> float:
        with serving() as server:
            gallery = server.gallery("vector")
            taken = timing.seconds(partial(gallery.job, "import", body))
            assert server.http.get(gallery.path)["samples"] == subjects * TAKES
        return taken

    with timing.one_core():
        ours, theirs = timing.interleaved(run.repeats(ROUNDS), import_all, partial(timing.seconds, load_each))
    compare(Timed(f"Importing {subjects * TAKES:,} vectors", ours), Timed("`np.load`", theirs), at_most(4, 2))


def knuckles(run: Run) -> None:
    """72 knuckles, each compared with its subject's others, through each interface."""
    split = run.sets.knuckles()
    samples, rounds = split.only(list(by_subject(split.enrolled))[:FINGERS]).enrolled, run.repeats(ROUNDS)
    table(f"Importing {len(samples)} knuckles", f"Medians of {len(rounds)} rounds.", "Way", "Time")
    with serving() as server:
        (packed := server.home / "knuckles.zip").write_bytes(archive("knuckle", samples))
        zipfile.ZipFile(packed).extractall(folder := server.home / "knuckles")
        body = server.gallery("knuckle").packed(samples)
        ways = {
            "HTTP": lambda: timing.seconds(partial(_settled(server).job, "import", body)),
            "`nearspan import`": lambda: _command(server, "import", _settled(server).name, packed),
            "`nearspan enroll`": lambda: _command(server, "enroll", _settled(server).name, folder),
        }
        for way, seconds in zip(ways, timing.interleaved(rounds, *ways.values()), strict=True):
            row(way, duration(seconds))


def roster(run: Run) -> None:
    """10,000 rows of eight columns, as CSV and as xlsx, beside reading the xlsx with openpyxl."""
    count = run.scaled(ROWS)
    march, april = (
        [
            (f"{n:06}", f"Zoë Adler {n}", team, "Leeds", f"z{n}@example.org", 37.5, "2024-02-01", n // 9)
            for n in range(count)
        ]
        for team in ("Sales", "Stores")
    )
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for cells in (HEADER, *march):
        sheet.append(cells)
    book.save(xlsx := io.BytesIO())
    reading = timing.seconds(lambda: list(openpyxl.load_workbook(xlsx, read_only=True).worksheets[0].values))
    ratio_table("Importing a roster", f"{count:,} synthetic rows of {len(HEADER)} columns, with no pictures.")
    with serving() as server:
        first, second = server.gallery("face"), server.gallery("face")
        for title, gallery, data, outcome in (
            ("xlsx, all new", first, xlsx.getvalue(), "created"),
            ("CSV, all new", second, _csv(march), "created"),
            ("CSV, all changed", second, _csv(april), "updated"),
        ):
            body = as_form("roster", [Sample("", "staff", data)], subject_column=HEADER[0])
            seconds = timing.seconds(partial(gallery.job, "import", body))
            [job, *_] = server.http.get("/v1/jobs", gallery=gallery.name)["items"]
            assert job["result"]["roster"][outcome] == count
            compare(Timed(title, seconds), Timed("Reading the xlsx with openpyxl", reading), Goal(ceiling=True))


def _csv(rows: Sequence[Sequence[object]]) -> bytes:
    return "".join(";".join(map(str, cells)) + "\n" for cells in (HEADER, *rows)).encode()


def _settled(server: Server) -> Gallery:
    """A new gallery, once the last one has trained itself."""
    while any(job["finished"] is None for job in server.http.get("/v1/jobs")["items"]):
        time.sleep(POLL_SECONDS)
    return server.gallery("knuckle")


def _command(server: Server, *arguments: str | Path) -> float:
    return timing.seconds(lambda: server.command(*arguments).check_returncode())


if __name__ == "__main__":
    run_parts(__doc__, (vectors, knuckles, roster))
