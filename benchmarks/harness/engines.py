"""Throwaway PostgreSQL and SeaweedFS servers on loopback, for the cluster's benchmark and its tests."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import psycopg
from obstore.exceptions import BaseError
from obstore.store import S3Store

HOST = "127.0.0.1"
BUCKET = "nearspan"
START_SECONDS = 120
DEBIAN_POSTGRES = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)


def _program(name: str) -> str:
    found = shutil.which(name, path=os.pathsep.join(map(str, [*DEBIAN_POSTGRES, os.environ["PATH"]])))
    if not found:
        raise FileNotFoundError(f"`{name}` is not on the PATH. .ci/install-cluster installs it.")
    return found


def _free_ports(count: int) -> list[int]:
    """Below the range that the kernel gives to clients, so that none is taken while its server restarts."""
    ports: set[int] = set()
    while len(ports) < count:
        with suppress(OSError), socket.create_server((HOST, 10_000 + secrets.randbelow(20_000))) as probe:
            ports.add(probe.getsockname()[1])
    return list(ports)


class Engine(ABC):
    """A server that can be stopped and started again on the same folder and ports."""

    stop_signal = signal.SIGTERM
    user: str | None = None

    def __init__(self) -> None:
        self.home = Path(tempfile.mkdtemp(prefix="nearspan-engine-"))
        self.log = self.home / "log"
        self.secret = secrets.token_hex(16)
        self.process: subprocess.Popen[bytes] | None = None

    @abstractmethod
    def launch(self) -> None: ...

    @abstractmethod
    def answers(self) -> bool: ...

    def _spawn(self, *command: str, **variables: str) -> None:
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                command, stdout=log, stderr=log, cwd=self.home, env=variables, user=self.user
            )

    def wait(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not self.answers():
            if not self.process or self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{type(self).__name__} did not start:\n{self.log.read_text()[-4000:]}")
            time.sleep(0.1)

    def start(self) -> None:
        self.launch()
        self.wait()

    def stop(self) -> None:
        if self.process:
            self.process.send_signal(self.stop_signal)
            self.process.wait()

    def close(self) -> None:
        self.stop()
        shutil.rmtree(self.home, ignore_errors=True)


class PostgresServer(Engine):
    stop_signal = signal.SIGINT  # The fast shutdown, which ends every session.
    user = None if os.geteuid() else "postgres"  # It refuses to run as root.

    def __init__(self) -> None:
        super().__init__()
        [self.port], self.data = _free_ports(1), self.home / "data"
        (password := self.home / "password").write_text(self.secret)
        if self.user:
            for path in (self.home, password):
                shutil.chown(path, self.user)
        options = ["--username=postgres", f"--pwfile={password}", "--auth=scram-sha-256", "--encoding=UTF8"]
        command = [_program("initdb"), *options, "--no-locale", "--no-sync", str(self.data)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, cwd=self.home, user=self.user)

    def url(self, database: str = "postgres") -> str:
        return f"postgresql://{database}:{self.secret}@{HOST}:{self.port}/{database}"

    def launch(self) -> None:
        self._spawn(_program("postgres"), "-D", str(self.data), "-h", HOST, "-p", str(self.port), "-k", "")

    def answers(self) -> bool:
        with suppress(psycopg.OperationalError), psycopg.connect(self.url()):
            return True
        return False

    def new_database(self, name: str) -> str:
        """Its owner is an ordinary user of the same name, as on a managed service."""
        with psycopg.connect(self.url(), autocommit=True) as admin:
            admin.execute(f"CREATE USER {name} PASSWORD '{self.secret}'")
            admin.execute(f"CREATE DATABASE {name} OWNER {name}")
        return self.url(name)


class SeaweedServer(Engine):
    stop_signal = signal.SIGKILL  # It takes half a minute to stop in good order.

    def __init__(self) -> None:
        super().__init__()
        names = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
        self.ports = dict(zip(names, _free_ports(len(names)), strict=True))
        self.endpoint = f"http://{HOST}:{self.ports['s3.port']}"
        self.credentials = {"AWS_ACCESS_KEY_ID": "nearspan", "AWS_SECRET_ACCESS_KEY": self.secret}

    def launch(self) -> None:
        self._spawn(
            *(_program("weed"), "server", "-s3", f"-dir={self.home}", f"-ip={HOST}", f"-ip.bind={HOST}"),
            *("-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=1024", "-volume.max=64"),
            *("-volume.preStopSeconds=0", "-s3.port.iceberg=0", "-s3.iam=false"),
            *(f"-{part}.localSocket={self.home / part}.sock" for part in ("filer", "s3")),
            *(f"-{name}={port}" for name, port in self.ports.items()),
            **self.credentials,
        )

    def close(self) -> None:
        super().close()
        for name, port in self.ports.items():
            Path(f"/tmp/seaweedfs-{name.partition('.')[0]}-grpc-{port}.sock").unlink(missing_ok=True)

    def client(self, prefix: str | None = None) -> S3Store:
        return S3Store(
            BUCKET,
            prefix=prefix,
            endpoint=self.endpoint,
            access_key_id=self.credentials["AWS_ACCESS_KEY_ID"],
            secret_access_key=self.secret,
            client_options={"allow_http": True},
            retry_config={"max_retries": 0},
        )

    def answers(self) -> bool:
        """It takes connections, and even one write, about 15 s before it takes the next."""
        with suppress(httpx.TransportError, BaseError, OSError):
            httpx.post(f"http://{HOST}:{self.ports['filer.port']}/buckets/{BUCKET}/", trust_env=False)
            for _ in range(2):
                self.client().put("started", b"yes")
            return self.client().get("started").bytes() == b"yes"
        return False


@dataclass(frozen=True)
class Engines:
    postgres: PostgresServer
    seaweed: SeaweedServer

    def new_storage(self) -> dict[str, str]:
        """The variables that name an empty database and an empty prefix."""
        name = f"n{secrets.token_hex(6)}"
        return {
            "NEARSPAN_DATABASE_URL": self.postgres.new_database(name),
            "NEARSPAN_STORE_URL": f"s3://{BUCKET}/{name}",
            "AWS_ENDPOINT_URL": self.seaweed.endpoint,
            "AWS_ENDPOINT_URL_S3": self.seaweed.endpoint,  # It would win, if the caller's own were inherited.
            **self.seaweed.credentials,
        }


@contextmanager
def own_engines() -> Iterator[Engines]:
    with ExitStack() as stack:
        seaweed = stack.enter_context(closing(SeaweedServer()))
        seaweed.launch()
        postgres = stack.enter_context(closing(PostgresServer()))
        postgres.start()
        seaweed.wait()
        yield Engines(postgres, seaweed)
