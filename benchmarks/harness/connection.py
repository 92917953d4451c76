"""HTTP by the standard library, with bodies made beforehand, so that a timing holds little but the server's work."""

import http.client
import threading
import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import urlencode

import httpx
import orjson

from benchmarks.harness.data import Sample

KEY = "the-key-of-a-benchmark-run"
LONGEST_WAIT_SECONDS = 3600
# Under the five seconds after which uvicorn, at its defaults, closes an idle connection.
LONGEST_IDLE_SECONDS = 4


class Body(NamedTuple):
    data: bytes = b""
    media_type: str = "application/octet-stream"


class Refused(Exception):
    """The server answered with a problem."""

    def __init__(self, status: int, text: str) -> None:
        super().__init__(f"{status} {text}")
        self.status = status


def as_json(value: object) -> Body:
    return Body(orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY), "application/json")


def as_form(field: str, files: Sequence[Sample], **texts: str) -> Body:
    request = httpx.Request("POST", "/", data=texts, files=[(field, (file.name, file.data)) for file in files])
    return Body(request.read(), request.headers["content-type"])


NO_BODY = Body()


class Connection(threading.local):
    """Each thread that uses it keeps a socket of its own open."""

    def __init__(self, port: int, key_header: Mapping[str, str] | None = None) -> None:
        self._key_header = key_header or {"Authorization": f"Bearer {KEY}"}
        self._http = http.client.HTTPConnection("127.0.0.1", port, timeout=LONGEST_WAIT_SECONDS)
        self._used = 0.0

    def send(self, method: str, path: str, body: Body = NO_BODY, **query: object) -> bytes:
        if time.monotonic() - self._used > LONGEST_IDLE_SECONDS:
            self.close()
        headers = {**self._key_header, "Content-Type": body.media_type}
        self._used = 0.0  # A request that fails leaves the socket unfit for the next.
        self._http.request(method, f"{path}?{urlencode(query)}" if query else path, body.data or None, headers)
        response = self._http.getresponse()
        content = response.read()
        if response.status >= http.client.BAD_REQUEST:
            raise Refused(response.status, content.decode())
        self._used = time.monotonic()
        return content

    def get(self, path: str, **query: object) -> Any:
        return orjson.loads(self.send("GET", path, NO_BODY, **query))

    def post(self, path: str, body: Body = NO_BODY, **query: object) -> Any:
        return orjson.loads(self.send("POST", path, body, **query))

    def close(self) -> None:
        self._http.close()
