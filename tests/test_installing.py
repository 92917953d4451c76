"""The wheel, installed outside the checkout."""

import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support.server import Server, ok

CHECKOUT = Path(__file__).resolve().parents[1]


@pytest.mark.slow
def test_the_wheel_alone_does_the_whole_job_beside_a_users_own_app(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=CHECKOUT, check=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    (tmp_path / "app.py").write_text("raise SystemExit('the wrong app')")
    server = Server(tmp_path, env={"PYTHONPATH": str(tmp_path / "site")})
    server.program = (Path(sys.executable).with_name("nearspan"), "serve")
    with server:
        assert server.api.gallery("knuckle", 3, train={}).best(1) == "s1"
        assert "nearspan" in server.api.get("/").text and ok(server.api.get("/openapi.json"))["paths"]
        assert str(tmp_path / "site") in " ".join(server.family()[1].cmdline())
