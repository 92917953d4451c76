"""The benchmarks still run. The data is a few synthetic subjects laid out like the public sets; no figure is judged."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from benchmarks.harness.report import Goal, at_most
from nearspan import datasets

SUBJECTS = 5
LAMP_AZIMUTHS = (0, 5, -5, 10, 20, -20, 35, 60, -60, 70, 95, 110)


def lay_out(folder):
    sets = {
        "yaleb/{}": (datasets.face, [f"P00A{azimuth:+04}E+00.pgm" for azimuth in LAMP_AZIMUTHS]),
        "knuckles/{}_right index": (datasets.knuckle, [f"{take:02}.jpg" for take in range(8)]),
        "orl/{}": (datasets.face, [f"{take:02}.pgm" for take in range(7)]),
        "photos/{}": (datasets.photo, [f"{take:02}.jpg" for take in range(6)]),
        "sketches/{}": (datasets.face, ["photo.jpg", "sketch.jpg"]),
    }
    for place, (draw, names) in sets.items():
        for subject in range(SUBJECTS):
            (own := folder / place.format(subject)).mkdir(parents=True)
            for take, name in enumerate(names):
                draw(subject, take).save(own / name)
    (folder / "formats" / "exif").mkdir(parents=True)
    datasets.knuckle(SUBJECTS, 0).save(folder / "formats" / "exif" / "Landscape_1.jpg")
    labels = np.arange(3 * 210) % 3
    vectors = np.eye(16)[labels] + np.random.default_rng(0).normal(0, 0.1, (len(labels), 16))
    np.savez(folder / "usps.npz", vectors=vectors, labels=labels)
    return folder


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return lay_out(tmp_path_factory.mktemp("sets"))


@pytest.mark.slow
@pytest.mark.embedded
@pytest.mark.parametrize(
    ("benchmark", "parts"),
    [
        ("accuracy", ["default", "strangers", "claims", "one_person"]),
        ("speed", ["classifying", "large"]),
        ("imports", ["vectors", "knuckles", "roster"]),
        ("scaling", ["vectors"]),
        ("crowds", ["million"]),
        ("operations", ["small"]),
        ("passages", ["delay"]),
        ("soak", ["memory"]),
    ],
)
def test_each_benchmark_prints_whole_tables(data, benchmark, parts):
    line = [sys.executable, "-m", f"benchmarks.{benchmark}", data, "--repeats", "1", "--scale", "0.0003", "--only"]
    ended = subprocess.run([*line, *parts], cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    assert re.findall(r"Part `(\w+)` took", ended.stdout) == parts
    tables = [block.splitlines() for block in ended.stdout.split("\n\n") if block.startswith("|")]
    assert len(tables) >= len(parts)
    for rows in tables:
        assert len(rows) > 2 and len({row.count("|") for row in rows}) == 1, rows


@pytest.mark.parametrize(
    ("goal", "value", "verdict"),
    [
        (Goal(99, 99.6), 98.99, "**missed**"),
        (Goal(99, 99.6), 99, "met"),
        (Goal(99, 99.6), 99.6, "aim met"),
        (at_most(2, 1), 2.01, "**missed**"),
        (at_most(2, 1), 2, "met"),
        (at_most(0), 0, "met"),
        (Goal(), 5, ""),
    ],
)
def test_a_verdict_is_on_the_figure_before_it_is_rounded(goal, value, verdict):
    assert goal.cells(value)[-1] == verdict
