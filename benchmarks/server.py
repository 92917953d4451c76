"""A server of a benchmark's own, on a free port and a folder that goes with it."""

import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

START_SECONDS = 60


@contextmanager
def own_server(*arguments: str) -> Iterator[httpx.Client]:
    """Run `nearspan serve` with these arguments, and give a client that holds its admin key and raises on errors."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    key, command = secrets.token_hex(16), [sys.executable, "-m", "app.cli", "serve", "--port", str(port), *arguments]
    # The caller's own settings could point at a database that holds real galleries.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("NEARSPAN_")}
    with tempfile.TemporaryDirectory() as home, Path(home, "log").open("wb") as log:
        settings = {"NEARSPAN_DATA_DIR": f"{home}/data", "NEARSPAN_API_KEY": key}
        with (
            subprocess.Popen(command, env=inherited | settings, stdout=log, stderr=log) as process,
            httpx.Client(
                base_url=f"http://127.0.0.1:{port}",
                headers={"Authorization": f"Bearer {key}"},
                timeout=None,
                trust_env=False,
                event_hooks={"response": [httpx.Response.raise_for_status]},
            ) as client,
        ):
            try:
                if not _becomes_ready(client, process):
                    raise SystemExit(f"The server did not start:\n{Path(log.name).read_text()}")
                yield client
            finally:
                process.terminate()


def _becomes_ready(client: httpx.Client, process: subprocess.Popen[bytes]) -> bool:
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.HTTPError):
            return client.get("/readyz").is_success
        time.sleep(0.02)
    return False
