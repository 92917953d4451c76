import shlex
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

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


@pytest.fixture
def receiver():
    """It answers with each of `statuses` in turn, and then with 204."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            hook.posts.append((self.rfile.read(int(self.headers["Content-Length"])), dict(self.headers)))
            self.send_response(hook.statuses.pop(0) if hook.statuses else 204)
            self.send_header("Retry-After", hook.retry_after)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as hook:
        hook.posts, hook.statuses, hook.url = [], [], f"http://127.0.0.1:{hook.server_port}/hook?token=hush"
        hook.retry_after = "soon"
        threading.Thread(target=hook.serve_forever, daemon=True).start()
        yield hook
        hook.shutdown()
