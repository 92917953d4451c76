"""Declining a request's offer of another protocol, and still reading its body.

Java's HttpClient offers HTTP/2 with `Upgrade: h2c` on every request. httptools stops parsing at such a request's last
header, and uvicorn then serves it as if it had no body. uvicorn chooses its protocol class before it imports the
application, so the class is mended in place: a subclass would not reach `uvicorn app.main:app`. For that reason
pyproject.toml pins uvicorn. Its other parser, h11, reads such a body, but is pure Python.
"""

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol


def decline_upgrades() -> None:
    # With this, uvicorn starts no request that has an offer, and leaves it to `data_received`.
    HttpToolsProtocol._should_upgrade = lambda self: True  # type: ignore[method-assign]
    HttpToolsProtocol.data_received = _data_received  # type: ignore[method-assign]


def _data_received(self: HttpToolsProtocol, data: bytes) -> None:
    self._unset_keepalive_if_required()
    while data:
        try:
            self.parser.feed_data(data)
            return
        except httptools.HttpParserUpgrade as stop:
            if self.scope["method"] == "CONNECT":
                break
            data = _without_offer(self) + data[stop.args[0] :]
            self.parser = httptools.HttpRequestParser(self)
        except httptools.HttpParserError:
            break
    self.send_400_response("Invalid HTTP request received.")


def _without_offer(protocol: HttpToolsProtocol) -> bytes:
    """The head of the request that was just parsed, to be parsed again."""
    method, version = protocol.scope["method"].encode(), protocol.scope["http_version"].encode()
    headers = b"".join(b"%s: %s\r\n" % header for header in protocol.headers if header[0] != b"upgrade")
    return b"%s %s HTTP/%s\r\n%s\r\n" % (method, protocol.url, version, headers)
