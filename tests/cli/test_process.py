"""The command as a process: its start, its terminal, and the manual's examples."""

import os
import pty
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.pictures import picture
from tests.support.server import Server

MANUAL = Path(__file__).resolve().parents[2] / "docs" / "cli.md"
COMMAND = [sys.executable, "-m", "app.cli"]


def on_a_terminal(server, *arguments, typed=""):
    ours, theirs = pty.openpty()
    env = {**server.env, "TERM": "xterm"}
    process = subprocess.Popen([*COMMAND, *arguments], env=env, stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    os.write(ours, typed.encode())
    shown = b""
    with suppress(OSError), os.fdopen(ours, "rb", buffering=0) as terminal:
        while chunk := terminal.read(4096):
            shown += chunk
    return process.wait(), shown.decode()


def test_help_loads_nothing_heavy():
    run = subprocess.run([sys.executable, "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "classify" in run.stdout and "typer" in loaded
    assert not loaded & {"numpy", "PIL", "httpx", "rich", "pydantic", "sqlalchemy", "fastapi"}


def test_a_terminal_gets_a_bar_and_is_asked_before_erasing(server, api, tmp_path):
    gallery = api.gallery()
    (tmp_path / "a.png").write_bytes(picture("face_crop", 0, 0))
    code, shown = on_a_terminal(server, "enroll", gallery.name, "-s", "ann", str(tmp_path))
    assert code == 0 and "Enrolling" in shown and "100%" in shown
    assert on_a_terminal(server, "export", gallery.name, "-")[0] == 2
    assert on_a_terminal(server, "subject", "delete", gallery.name, "ann", typed="n\n")[0] == 2
    assert gallery.subjects() == {"ann": 1}
    assert on_a_terminal(server, "subject", "delete", gallery.name, "ann", typed="y\n")[0] == 0
    assert gallery.subjects() == {}


@pytest.mark.slow
def test_the_manuals_examples_run_with_the_data_folders_key(tmp_path):
    examples = "\n".join(re.findall(r"```sh\n(.*?)```", MANUAL.read_text(), re.DOTALL))
    script = f'set -e\nnearspan() {{ "{sys.executable}" -m app.cli "$@"; }}\n{examples}'
    with Server(tmp_path, key=None) as server:
        run = subprocess.run(["bash", "-c", script], env=server.env, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    for said in ("are synthetic", "(unknown)", "unknown: exit code 1", "open the door"):
        assert said in run.stdout
    assert (tmp_path / "backup.tar").stat().st_mode & 0o777 == 0o600
    assert (tmp_path / "restored" / "admin.key").read_text() == (server.folder / "admin.key").read_text()
