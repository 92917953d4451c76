"""Sending requests: the key, the retries, and problems raised as errors."""

import ipaddress
import os
import random
import re
import ssl
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from email.utils import mktime_tz, parsedate_tz
from typing import Any
from urllib.parse import quote, urlsplit

import httpx
from socksio import SOCKSError

from nearspan.client.errors import ReportedError, Unreachable
from nearspan.client.targets import Target, writing

DEFAULT_URL = "http://127.0.0.1:8000"
CONNECT_SECONDS = 5.0
SILENT_STREAM_SECONDS = 45.0  # The server sends a comment every 15 s.
FIRST_PAUSE, LONGEST_PAUSE = 0.1, 30.0
NOT_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError, SOCKSError)
NO_ANSWER = (httpx.RequestError, SOCKSError)  # httpx passes on what a broken SOCKS proxy raises.
TRANSIENT_STATUSES = (408, 502, 503, 504)


def server_url(url: str | None) -> str:
    """The given address, or else the environment's or the default. `host:port` means plain HTTP."""
    url = (url or os.environ.get("NEARSPAN_URL") or DEFAULT_URL).strip().rstrip("/")
    url = url if "://" in url else f"http://{url}"
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and httpx.URL(url).host:
            return url
    except (ValueError, httpx.InvalidURL):
        pass
    raise ValueError(f"{url!r} is no server's address. One looks like {DEFAULT_URL}.")


def is_this_machine(url: str) -> bool:
    host = httpx.URL(url).host
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified


def asked_pause(response: httpx.Response) -> float:
    """The seconds that `Retry-After` asks for, as a number or as a date."""
    asked = response.headers.get("Retry-After", "")
    with suppress(ValueError, OverflowError):
        return max(mktime_tz(date) - time.time() if (date := parsedate_tz(asked)) else int(asked), 0)
    return 0


def path_of(*parts: object) -> str:
    """A path under /v1. A name such as `..` is refused: deleting that subject would delete its gallery."""
    for part in map(str, parts):
        if part in ("", ".", "..") or "/" in part:
            raise ValueError(f"{part!r} cannot be a name or an id.")
    return "/v1/" + "/".join(quote(str(part), safe="") for part in parts)


class Transport:
    product = "nearspan"

    def __init__(self, url: str, key: str, timeout: float | None, retries: int, tls: ssl.SSLContext | None) -> None:
        if not (key.isascii() and key.isprintable()):
            raise ValueError("The key has characters that no key has. Copy it again.")
        self.url, self._retries = url, retries
        # Loading the certificate authorities takes longer than most requests, and plain HTTP has no use for them.
        verify = tls or url.lower().startswith("https:")
        self._http = httpx.Client(
            base_url=url,
            headers=self._key_headers(key) if key else {},
            timeout=httpx.Timeout(timeout, connect=CONNECT_SECONDS),
            verify=verify,
            # A transport of its own keeps this machine's traffic, and its key, away from the environment's proxy.
            transport=httpx.HTTPTransport(verify=verify) if is_this_machine(url) else None,
        )

    def _key_headers(self, key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"}

    def close(self) -> None:
        self._http.close()

    def json(self, method: str, path: str, *, repeatable: bool = False, **request: Any) -> Any:
        """`repeatable` says that doing this twice is as good as doing it once. A GET always is."""
        response = self._send(self._http.build_request(method, path, **request), repeatable or method == "GET")
        if response.status_code == httpx.codes.NO_CONTENT:
            return None
        try:
            return response.json()
        except ValueError:
            raise self._unexpected(response) from None

    def post_once(self, path: str, **request: Any) -> None:
        """For news that is worthless by the time of a second try."""
        self._send(self._http.build_request("POST", path, **request), False, retry=False)

    def content(self, path: str) -> bytes:
        return self._send(self._http.build_request("GET", path), repeatable=True).content

    def erase(self, path: str) -> str:
        """Delete something, and return the erasure's reference."""
        return str(self._send(self._http.build_request("DELETE", path), False).headers.get("Erasure-Reference", ""))

    def download(self, path: str, target: Target) -> None:
        if not path.startswith("/") or path.startswith("//"):
            raise ValueError(f"{path!r} is no path on the server.")
        with writing(target) as file, self._stream(path) as response:
            for chunk in response.iter_bytes():
                file.write(chunk)

    def events(self, path: str, after: str | None, silence: float = SILENT_STREAM_SECONDS) -> Iterator[tuple[str, str]]:
        """The id and the data, which may be empty, of each of this server's events that comes whole."""
        headers = {} if after is None else {"Last-Event-ID": after}
        timeout = httpx.Timeout(silence, connect=CONNECT_SECONDS)
        fields: dict[str, str] = {}
        with self._stream(path, headers=headers, timeout=timeout) as response:
            if not response.headers.get("Content-Type", "").startswith("text/event-stream"):
                raise self._unexpected(response)
            for line in response.iter_lines():
                name, _, value = line.partition(": ")
                fields[name] = value
                if not line:
                    if "id" in fields:
                        yield fields["id"], fields.get("data", "")
                    fields = {}

    @contextmanager
    def _stream(self, path: str, **request: Any) -> Iterator[httpx.Response]:
        with closing(self._send(self._http.build_request("GET", path, **request), True, stream=True)) as response:
            try:
                yield response
            except httpx.RequestError as error:
                raise self._unreachable(error) from error

    def _send(
        self, request: httpx.Request, repeatable: bool, stream: bool = False, retry: bool = True
    ) -> httpx.Response:
        attempt = 0
        while True:
            last, pause = not retry or attempt >= self._retries, FIRST_PAUSE * 2**attempt
            try:
                response = self._http.send(request, stream=stream)
                if response.is_success:
                    return response
                response.read()
            except NO_ANSWER as error:
                # After a timeout the server may still be at work, and asking again would only add to it.
                lost = repeatable and not isinstance(error, httpx.TimeoutException)
                if last or not (lost or isinstance(error, NOT_SENT)):
                    raise self._unreachable(error) from error
            else:
                problem = self._problem(response)
                # `busy` turns a request away before any of it is done.
                if last or not (problem.code == "busy" or (repeatable and problem.status in TRANSIENT_STATUSES)):
                    raise problem
                pause = max(pause, asked_pause(response))
            time.sleep(min(pause, LONGEST_PAUSE) * random.uniform(1, 1.25))
            attempt += 1

    def _problem(self, response: httpx.Response) -> ReportedError:
        try:
            return ReportedError(response.json())
        except (ValueError, KeyError, AttributeError):
            return self._unexpected(response)

    def _unexpected(self, response: httpx.Response) -> ReportedError:
        answer = f"{response.status_code} {response.reason_phrase}"
        detail = f"{self.url} answered {answer}, but not as {self.product} does. Check the address, and any proxy."
        return ReportedError({"status": response.status_code, "code": "unexpected_answer", "detail": detail})

    def _unreachable(self, error: Exception) -> Unreachable:
        reason = re.sub(r"^\[Errno -?\d+\] ", "", str(error)).rstrip(".") or type(error).__name__
        if isinstance(error, NOT_SENT):
            return Unreachable({"code": "unreachable", "detail": f"Cannot reach {self.url}: {reason}."})
        return Unreachable({"code": "no_answer", "detail": f"{self.url} gave no whole answer: {reason}."})
