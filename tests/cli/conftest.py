import shlex

import pytest
from typer.testing import CliRunner

from app.cli.main import build


@pytest.fixture
def run(server, tmp_path, monkeypatch):
    """Run a command in an empty folder, and check its exit code."""
    monkeypatch.chdir(tmp_path)

    def invoke(line, exit_code=0, **settings):
        env = {"NEARSPAN_URL": server.url, "NEARSPAN_API_KEY": server.key, **settings}
        result = CliRunner().invoke(build(), shlex.split(line), env=env, catch_exceptions=False)
        assert result.exit_code == exit_code and "Traceback" not in result.output, result.output
        return result

    return invoke


@pytest.fixture
def write(tmp_path):
    def write_files(files):
        for name, data in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(data)

    return write_files
