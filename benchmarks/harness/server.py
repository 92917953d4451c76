"""A server of the benchmark's own, on a temporary folder and a free port of this machine."""

import itertools
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from benchmarks.harness.connection import KEY, Connection, Refused, as_json
from benchmarks.harness.data import Sample, Split
from benchmarks.harness.gallery import Gallery
from nearspan.core.domain import Kind
from nearspan.faces import Networks

COMMAND = (sys.executable, "-m", "app.cli")
CHECKOUT = Path(__file__).resolve().parents[2]
PATIENCE_SECONDS = 120
POLL_SECONDS = 0.005
MEGABYTE = 1e6
LOG_TAIL = 4000


class Listener:
    """A process that takes `--port` and answers /readyz. It runs for the length of a `with` block."""

    def __init__(self, command: Sequence[str], home: Path, settings: Mapping[str, str]) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port: int = free.getsockname()[1]
        self.url, self.http, self.home = f"http://127.0.0.1:{self.port}", Connection(self.port), home
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("NEARSPAN_")}
        self.environment = {**inherited, "NEARSPAN_NETWORKS_DIR": str(home / "networks"), **settings}
        self._command, self._log = [*command, "--port", str(self.port)], home / f"{self.port}.log"

    def start(self) -> float:
        """The seconds until it is ready."""
        started = time.perf_counter()
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(self._command, env=self.environment, cwd=CHECKOUT, stdout=log, stderr=log)
        while self._process.poll() is None and time.perf_counter() < started + PATIENCE_SECONDS:
            with suppress(ConnectionError, Refused):
                self.http.send("GET", "/readyz")
                return time.perf_counter() - started
            time.sleep(POLL_SECONDS)
        self.stop()
        raise SystemExit(f"The server did not start:\n{self._log.read_text()}")

    def stop(self) -> None:
        self.http.close()
        self._process.terminate()
        self._process.wait(PATIENCE_SECONDS)

    def restart(self) -> float:
        self.stop()
        return self.start()

    def memory(self) -> list[float]:
        """The resident megabytes of its process and of each descendant. A page that two share counts in both."""
        parent, sizes = psutil.Process(self._process.pid), []
        for process in (parent, *parent.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                sizes.append(process.memory_info().rss / MEGABYTE)
        return sizes

    def cpu_seconds(self) -> float:
        return sum(psutil.Process(self._process.pid).cpu_times()[:2])

    def __enter__(self) -> None:
        self.start()

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self.stop()
        if isinstance(error, Exception):  # The log goes with the temporary folder.
            error.add_note(f"The end of the server's log:\n{self._log.read_text()[-LOG_TAIL:]}")


class Server(Listener):
    def __init__(self, home: Path, arguments: Sequence[str], networks: Path | None = None) -> None:
        settings = {"NEARSPAN_DATA_DIR": str(home / "data"), "NEARSPAN_API_KEY": KEY}
        if networks:
            settings["NEARSPAN_NETWORKS_DIR"] = str(networks.absolute())
        super().__init__([*COMMAND, "serve", *arguments], home, settings)
        self.environment["NEARSPAN_URL"] = self.url
        self._numbers = itertools.count()

    def gallery(self, kind: Kind, samples: Sequence[Sample] = ()) -> Gallery:
        gallery = Gallery(self.http, f"g{next(self._numbers)}", kind)
        self.http.post("/v1/galleries", as_json({"name": gallery.name, "kind": kind}))
        if samples:
            gallery.load(samples)
        return gallery

    def trained(self, split: Split, method: str = "auto", **choices: object) -> Gallery:
        gallery = self.gallery(split.kind, split.enrolled)
        gallery.train(method, **choices)
        return gallery

    def command(self, *arguments: str | Path) -> subprocess.CompletedProcess[bytes]:
        """Run the command line against this server."""
        return subprocess.run([*COMMAND, *arguments], env=self.environment, cwd=CHECKOUT, capture_output=True)

    def index_megabytes(self) -> float:
        metrics = self.http.send("GET", "/metrics").decode()
        return float(re.findall(r"^nearspan_index_bytes (\S+)", metrics, re.MULTILINE)[0]) / MEGABYTE


def usual_networks() -> Path | None:
    """The folder that NEARSPAN_NETWORKS_DIR names, or else the user's own, if it has networks."""
    return networks.folder if (networks := Networks.open()) else None


@contextmanager
def serving(*arguments: str, networks: Path | None = None) -> Iterator[Server]:
    """`nearspan serve` at its defaults, but for the arguments given. It has no networks but those given."""
    with tempfile.TemporaryDirectory(prefix="nearspan-benchmark-") as home:
        server = Server(Path(home), arguments, networks)
        with server:
            yield server
