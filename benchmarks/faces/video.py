"""`nearspan watch` on videos in which news photos walk past a landscape."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks.faces.setting import networks
from benchmarks.harness import timing
from benchmarks.harness.connection import as_json
from benchmarks.harness.data import Sample, by_subject, first, of
from benchmarks.harness.gallery import Gallery, percent
from benchmarks.harness.parts import Run
from benchmarks.harness.report import GOAL_COLUMNS, Goal, at_most, row, table
from benchmarks.harness.server import CHECKOUT, COMMAND, MEGABYTE, Server, serving
from benchmarks.harness.videos import RATE, Walk, write_video
from nearspan.core.arrays import Floats

SMALL, FULL_HD = (640, 360), (1920, 1080)
RATED_PASSAGES, TIMED_PASSAGES = 158, 20
CAMERAS = 4
SECONDS_APART, SECONDS_IN_VIEW = 1.5, 2.0  # So two people are often in view.
HEAD = (55, 35, 195, 205)  # The part of a news photo that leaves its bystanders out.
HEIGHT = 0.4  # of the frame
SAME_MOMENT = 0.5  # seconds
POLL_SECONDS = 0.05
HOUR = 3600


@dataclass(frozen=True)
class Watched:
    lines: list[Any]
    megabytes: list[float]


def video(run: Run) -> None:
    """Whom `watch` names."""
    note = f"Half of the people are enrolled, from one photo each. Somebody arrives every {SECONDS_APART} s."
    table("Watching video", note, "What", "Figure", *GOAL_COLUMNS)
    with _prepared(run) as (server, gallery, members):
        walks = _walks(_passers(run, run.scaled(RATED_PASSAGES, 4)))
        lines = _watch(run, server, gallery, walks).lines
        answers = [[line["subject"] for line in lines if abs(line["offset"] - w.start) < SAME_MOMENT] for w in walks]
        own = [(walk.subject, given) for walk, given in zip(walks, answers, strict=True)]
        once = percent(len(given) == 1 for given in answers)
        row(f"Passages asked about, of {len(walks)}", *at_most(len(walks)).cells(len(lines), "", 0))
        row("Passages asked about exactly once", *Goal(100).cells(once, "%"))
        named = percent(given == [subject] for subject, given in own if subject in members)
        row("Members' passages named", *Goal(95).cells(named, "%"))
        mistaken = percent(any(given) for subject, given in own if subject not in members)
        row("Strangers' passages named", *at_most(2).cells(mistaken, "%"))


def cameras(run: Run) -> None:
    """How many busy 1080p cameras one core can follow, with liveness, and with the server on the same core."""
    note = f"{CAMERAS} H.264 files of {RATE} frames a second in one process. Processor time, without the start."
    table("Cameras on one core", note, "What", "Figure", *GOAL_COLUMNS)
    walks, backdrop = _walks(_passers(run, run.scaled(TIMED_PASSAGES, 4))), run.sets.landscape().resize(FULL_HD)
    with timing.one_core(), _prepared(run) as (server, gallery, _), tempfile.TemporaryDirectory() as folder:
        spent, lengths = [], (SECONDS_APART, _length(walks))
        for seconds in lengths:  # The short film costs what starting does.
            write_video(Path(folder, "door.mp4"), backdrop, walks, seconds)
            listed = (f'[[camera]]\nname = "{number}"\naddress = "door.mp4"\n' for number in range(CAMERAS))
            (path := Path(folder, "cameras.toml")).write_text("".join(listed))
            line, before = [*COMMAND, "watch", gallery.name, str(path), "--liveness", "check"], _spent()
            subprocess.run(line, env=server.environment, cwd=CHECKOUT, capture_output=True, check=True)
            spent.append(_spent() - before)
    watching, answering = (spent[1] - spent[0]) / (CAMERAS * (lengths[1] - lengths[0]))
    row("Share of a core for one camera: `watch`", *Goal().cells(100 * watching, "%"))
    row("The server", *Goal().cells(100 * answering, "%"))
    row("Cameras on one core", *Goal(4, 8).cells(1 / (watching + answering), ""))


def _spent() -> Floats:
    """Seconds of processor time so far, of the commands that have ended and of the server, which still runs."""
    ended, running = os.times(), psutil.Process().children()
    return np.array([ended.children_user + ended.children_system, sum(sum(one.cpu_times()[:2]) for one in running)])


def hour(run: Run) -> None:
    """The memory of `watch` over an hour of busy video."""
    table("An hour of video", "The peak of resident memory in each part of the run.", "What", "Figure", *GOAL_COLUMNS)
    with _prepared(run) as (server, gallery, _):
        walks = _walks(_passers(run, run.scaled(int(HOUR / SECONDS_APART), 8)))
        watched = _watch(run, server, gallery, walks)
    _, early, _, late = (float(part.max()) for part in np.array_split(np.array(watched.megabytes), 4))
    row(f"Passages asked about, of {len(walks):,}", *Goal().cells(len(watched.lines), "", 0))
    row("Second quarter", *Goal().cells(early, " MB", 0))
    row("Last quarter", *at_most(round(1.05 * early)).cells(late, " MB", 0))


@contextmanager
def _prepared(run: Run) -> Iterator[tuple[Server, Gallery, list[str]]]:
    enrolled = first(run.sets.photos().enrolled, 1)
    members = [sample.subject for sample in enrolled[::2]]
    with serving(networks=networks().folder) as server:
        (gallery := server.gallery("face", of(enrolled, members))).train()
        server.http.send("PATCH", gallery.path, as_json({"keep_sightings_days": 1}))
        yield server, gallery, members


def _passers(run: Run, count: int) -> list[Sample]:
    """Everybody in turn, each time from another photo."""
    albums = list(by_subject(run.sets.photos().probes).values())
    turns = (divmod(number, len(albums)) for number in range(count))
    return [albums[person][turn % len(albums[person])] for turn, person in turns]


def _walks(passers: Sequence[Sample]) -> list[Walk]:
    """From alternate sides towards the middle."""
    walks = []
    for number, sample in enumerate(passers):
        source, target = ((0.15, 0.4), (0.4, 0.55)) if number % 2 else ((0.85, 0.4), (0.6, 0.55))
        head, start = sample.picture().crop(HEAD), SECONDS_APART * number
        walks.append(Walk(sample.subject, head, start, SECONDS_IN_VIEW, source, target, HEIGHT))
    return walks


def _length(walks: Sequence[Walk]) -> float:
    return walks[-1].start + walks[-1].seconds


def _watch(run: Run, server: Server, gallery: Gallery, walks: Sequence[Walk]) -> Watched:
    with tempfile.TemporaryDirectory(prefix="nearspan-video-") as folder, tempfile.TemporaryFile() as output:
        path = write_video(Path(folder, "door.mp4"), run.sets.landscape().resize(SMALL), walks, _length(walks))
        line, megabytes = [*COMMAND, "watch", gallery.name, str(path), "--json"], []
        with subprocess.Popen(line, env=server.environment, cwd=CHECKOUT, stdout=output) as watching:
            process = psutil.Process(watching.pid)
            while watching.poll() is None:
                with suppress(psutil.NoSuchProcess):
                    megabytes.append(process.memory_info().rss / MEGABYTE)
                time.sleep(POLL_SECONDS)
        if watching.returncode:
            raise SystemExit("`nearspan watch` failed.")
        output.seek(0)
        return Watched([json.loads(line) for line in output], megabytes)
