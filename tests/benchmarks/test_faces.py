"""The benchmark of photos and video still runs. No figure is judged."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.slow
@pytest.mark.embedded
def test_every_part_prints_its_table(networks, shared_data):
    parts = ["photos", "importing", "idle", "video", "hour"]
    line = [
        sys.executable,
        "-m",
        "benchmarks.faces",
        shared_data,
        "--repeats",
        "1",
        "--scale",
        "0.003",
        "--only",
        *parts,
    ]
    env = {**os.environ, "NEARSPAN_NETWORKS_DIR": str(networks)}
    ended = subprocess.run(line, cwd=Path(__file__).parents[2], env=env, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    assert re.findall(r"Part `(\w+)` took", ended.stdout) == parts
