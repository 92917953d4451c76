"""Replicas and workers on one database and one prefix of a bucket."""

import io
import subprocess
import sys
import zipfile
from contextlib import ExitStack
from itertools import count

import psycopg

from tests.support.folders import holding
from tests.support.server import Server, wait_until


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def in_tables(engines, env, *needles):
    """The files of a database's tables and indexes that hold any of these byte strings. The WAL is elsewhere."""
    with psycopg.connect(engines.postgres.url()) as admin, psycopg.connect(env["NEARSPAN_DATABASE_URL"]) as own:
        admin.execute("CHECKPOINT")
        [(database,)] = own.execute("SELECT oid FROM pg_database WHERE datname = current_database()")
    return holding(engines.postgres.data / "base" / str(database), *needles)


class Worker(Server):
    """`nearspan worker`."""

    def launch(self):
        self.home.mkdir(parents=True, exist_ok=True)
        with self.log.open("wb") as log:
            line = [sys.executable, "-m", "app.cli", "worker"]
            self.process = subprocess.Popen(line, env=self.env, cwd=self.home, stdout=log, stderr=log)
        return self

    def ready(self):
        assert self.process.poll() is None, self.log.read_text()
        return "the worker is ready" in self.log.read_text()


class ReplicaWithWorker(Server):
    """Stands in for a single server."""

    def __init__(self, home, *arguments, env):
        super().__init__(home, *arguments, env=env)
        self.worker = Worker(self.home / "worker", env=env)

    def launch(self):
        self.worker.launch()
        return super().launch()

    def ready(self):
        return super().ready() and self.worker.ready()

    def family(self):
        return super().family() + self.worker.family()

    def stop(self):
        self.worker.stop()
        super().stop()

    def kill(self):
        self.worker.process.kill()
        super().kill()
        self.worker.process.wait()


class Cluster(ExitStack):
    """Empty storage of its own. Every process that it starts is stopped with it."""

    def __init__(self, engines, home):
        super().__init__()
        self.env, self._homes = engines.new_storage(), (home / f"process-{n}" for n in count())
        self.bucket = engines.seaweed.client(self.env["NEARSPAN_STORE_URL"].rpartition("/")[2])

    def start(self, replicas=0, workers=0, env=None):
        """Start them all at the same moment. Return the replicas, then the workers."""
        kinds = [Server] * replicas + [Worker] * workers
        started = [self.push(kind(next(self._homes), env=self.env | (env or {}))).launch() for kind in kinds]
        for process in started:
            wait_until(process.ready, what="a replica or worker")
        return started

    def query(self, sql, *parameters):
        with psycopg.connect(self.env["NEARSPAN_DATABASE_URL"]) as connection:
            cursor = connection.execute(sql, parameters or None)
            return cursor.fetchall() if cursor.description else None

    def objects(self):
        return {found["path"] for found in self.bucket.list().collect()}

    def holding(self, *needles):
        """The objects in which any of these byte strings is found."""
        stored = {key: bytes(self.bucket.get(key).bytes()) for key in self.objects()}
        return sorted(key for key, data in stored.items() if any(needle in data for needle in needles))

    def strays(self):
        """Objects that no row names, and rows' objects that are not there."""
        named = self.query(
            "SELECT name FROM packs UNION SELECT file FROM models "
            "UNION SELECT value FROM jobs, json_each_text(files::json)"
        )
        return {key for (key,) in named} ^ self.objects()
