"""A second port for the running application, which speaks HTTPS.

The first stays as it is, so the command line, cameras and health checks on the server's machine need no certificate.
"""

import asyncio
import logging
import socket
import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from app.errors import CannotStart
from app.settings import Settings

RENEWAL_CHECK_SECONDS = 30
# uvicorn's options, for both ports.
SERVING: dict[str, Any] = {
    "log_config": None,
    "access_log": False,
    "server_header": False,
    "proxy_headers": False,  # Nothing here depends on the caller's address or scheme.
    "ws": "none",
    "timeout_keep_alive": 95,  # Longer than the usual proxies keep an idle connection, so that they close it.
    "timeout_graceful_shutdown": 20,
}
log = logging.getLogger(__name__)


class _Follower(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are the first port's server's to handle."""
        yield


@asynccontextmanager
async def serving_https(application: ASGIApp, settings: Settings) -> AsyncIterator[None]:
    """Where the settings ask for it. Each worker calls this, and the kernel shares the port among them."""
    if (address := settings.https_address) is None:
        yield
        return
    authority, context = settings.authority, ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)

    def provide() -> None:
        authority.provide(address.names())

    provide()
    context.load_cert_chain(authority.server_file)

    async def keep_current() -> None:
        while True:
            await asyncio.sleep(RENEWAL_CHECK_SECONDS)
            try:
                await asyncio.to_thread(provide)
                context.load_cert_chain(authority.server_file)  # Whichever worker renewed it.
            except (CannotStart, OSError) as error:
                log.error("The HTTPS certificate could not be checked or renewed: %s", error)

    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    port = socket.create_server((address.host, address.port), family=family, reuse_port=True)
    config = uvicorn.Config(application, lifespan="off", ssl_context_factory=lambda *_: context, **SERVING)
    server = _Follower(config)
    serving, renewing = asyncio.create_task(server.serve([port])), asyncio.create_task(keep_current())
    try:
        yield
    finally:
        renewing.cancel()
        server.should_exit = True
        await serving
