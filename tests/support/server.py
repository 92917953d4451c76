"""A real server process, and a small vocabulary for talking to it."""

import os
import socket
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

from tests.support.pictures import picture

KEY = "an-admin-key-for-the-tests"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, seconds=120, what="the condition"):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(0.03)
    return value


def ok(response, status=200):
    assert response.status_code == status, response.text
    return response.json() if response.content else None


def problem(response, status, code):
    assert (response.status_code, response.json().get("code")) == (status, code), response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == status and response.json()["title"]
    return response.json()["detail"]


def begin(server, key, path, length):
    """A request whose key has been checked, and whose body the server is waiting for."""
    line = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    head = f"POST {path} HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {key}\r\nExpect: 100-continue\r\n"
    line.sendall(f"{head}Content-Length: {length}\r\n\r\n".encode())
    assert line.recv(100).startswith(b"HTTP/1.1 100")
    return line


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Api(httpx.Client):
    def __init__(self, url, key=KEY, **options):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        super().__init__(base_url=url, headers=headers, timeout=120, trust_env=False, **options)

    def gallery(self, kind="face_crop", subjects=0, takes=4, train=None, name=None):
        """A new gallery of synthetic subjects s0, s1, …, trained if a recipe is given."""
        gallery = Gallery(self, name or f"g{uuid.uuid4().hex[:12]}", kind)
        ok(self.post("/v1/galleries", json={"name": gallery.name, "kind": kind}), 201)
        for subject in range(subjects):
            ok(gallery.enroll(f"s{subject}", subject, range(takes)), 201)
        if train is not None:
            ok(gallery.train(train))
        return gallery

    def wait_for(self, job):
        def ended():
            now = ok(self.get(f"/v1/jobs/{job['id']}"))
            return now["status"] not in ("queued", "running") and now

        return wait_until(ended, what="the job")

    def everything(self, path, **params):
        items, cursor = [], ""
        while cursor is not None:
            page = ok(self.get(path, params={"limit": 1000, **params, "cursor": cursor}))
            items, cursor = items + page["items"], page["next"]
        return items


class Gallery:
    def __init__(self, api, name, kind):
        self.api, self.name, self.kind, self.path = api, name, kind, f"/v1/galleries/{name}"

    def via(self, api):
        return Gallery(api, self.name, self.kind)

    def _send(self, action, subject, takes, name=None, **params):
        named = {} if name is None else {"subject": name}
        made = {take: picture(self.kind, subject, take) for take in takes}
        if self.kind == "vector":
            return self.api.post(f"{self.path}/{action}", json={**named, "vectors": [*made.values()]}, params=params)
        files = [("files", (f"{take}.png", data)) for take, data in made.items()]
        return self.api.post(f"{self.path}/{action}", data=named, files=files, params=params)

    def enroll(self, name, subject, takes=range(4)):
        return self._send("enroll", subject, takes, name)

    def classify(self, subject, takes=(9,), **params):
        return self._send("classify", subject, takes, **params)

    def verify(self, name, subject, takes=(9,), **params):
        return self._send("verify", subject, takes, name, **params)

    def best(self, subject):
        return ok(self.classify(subject, false_match_rate=1))["results"][0]["subject"]

    def train(self, recipe=None, wait=True):
        return self.api.post(f"{self.path}/train", json=recipe or {}, params={"wait": wait})

    def load(self, archive, wait=True, **params):
        return self.api.post(f"{self.path}/import", files={"archive": archive}, params={"wait": wait, **params})

    def read(self):
        return ok(self.api.get(self.path))

    def subjects(self):
        return {item["name"]: item["sample_count"] for item in self.api.everything(f"{self.path}/subjects")}

    def models(self):
        return self.api.everything(f"{self.path}/models")

    def jobs(self):
        return self.api.everything("/v1/jobs", gallery=self.name)

    def settle(self):
        """Wait for retraining and erasure."""
        wait_until(lambda: all(job["status"] not in ("queued", "running") for job in self.jobs()), what="the jobs")


class Server:
    """`nearspan serve` on a folder of its own. `home` also holds its log."""

    program = (sys.executable, "-m", "app.cli", "serve")

    def __init__(self, home, *arguments, env=None, key=KEY):
        self.home, self.arguments, self.key = Path(home), arguments, key
        self.folder, self.log, self.port = self.home / "data", self.home / "server.log", free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("NEARSPAN_")}
        own = {"NEARSPAN_DATA_DIR": str(self.folder), "NEARSPAN_URL": self.url, "NEARSPAN_API_KEY": key or ""}
        own["NEARSPAN_NETWORKS_DIR"] = str(self.folder.with_name("networks"))
        self.env = {**inherited, **own, **(env or {})}
        self.process = None
        self.api = Api(self.url, key)

    def command(self, *arguments, **options):
        """Run the command line as on this server's machine."""
        line = [sys.executable, "-m", "app.cli", *arguments]
        return subprocess.run(line, env=self.env, cwd=self.home, capture_output=True, **{"text": True, **options})

    def launch(self):
        self.home.mkdir(parents=True, exist_ok=True)
        line = [*self.program, "--port", str(self.port), *self.arguments]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(line, env=self.env, cwd=self.home, stdout=log, stderr=log)
        return self

    def start(self):
        self.launch()
        wait_until(self.ready, what="the server")
        return self

    def ready(self):
        assert self.process.poll() is None, self.log.read_text()
        with suppress(httpx.TransportError):
            return self.api.get("/readyz").status_code == 200
        return False

    def family(self):
        """Its process and all that descend from it."""
        parent = psutil.Process(self.process.pid)
        return [parent, *parent.children(recursive=True)]

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.terminate()
            self.process.wait(60)

    def kill(self):
        """kill -9 of the parent alone. The rest must go by themselves."""
        family = self.family()
        self.process.kill()
        self.process.wait()
        wait_until(lambda: not any(map(alive, family)), 40, "the children to leave")

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.api.close()
        self.stop()
