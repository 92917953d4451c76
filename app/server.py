"""`nearspan serve`: check what can be checked, say where the server is, and run it."""

import os
import shutil
import socket
import ssl
import sys
from os import PathLike

import uvicorn

from app.api.metrics import shared_folder
from app.errors import CannotStart
from app.logs import configure_logs
from app.settings import Settings
from app.wiring import assemble, prepare_storage

DRAIN_SECONDS = 20
# Longer than the usual proxies keep an idle connection, so that they are the ones to close it.
KEEP_ALIVE_SECONDS = 95
File = str | PathLike[str]


def serve(host: str, port: int, workers: int, tls_cert: File | None, tls_key: File | None) -> None:
    configure_logs()
    _check_tls(tls_cert, tls_key)
    _check_port(host, port)
    settings = Settings.from_environment()
    services = assemble(settings)
    prepare_storage(services.store)
    made = services.keys.settle_admin(settings.api_key)
    services.store.database.close()
    address = f"{'https' if tls_cert else 'http'}://{f'[{host}]' if ':' in host else host}:{port}"
    print(f"nearspan is starting at {address} (the console), with its reference at {address}/docs")
    print(services.finder.summary)
    print(_about_key(settings, made), flush=True)
    try:
        uvicorn.run(
            "app.main:app",
            host=host,
            port=port,
            workers=workers,
            ssl_certfile=tls_cert,
            ssl_keyfile=tls_key,
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,  # Nothing here depends on the caller's address or scheme.
            ws="none",
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=DRAIN_SECONDS,
            timeout_worker_healthcheck=60,
        )
    finally:
        shutil.rmtree(shared_folder(os.getpid()), ignore_errors=True)


def _about_key(settings: Settings, made: str | None) -> str:
    if settings.api_key:
        return "The admin key is the one in NEARSPAN_API_KEY."
    command = "nearspan" if shutil.which("nearspan") else sys.argv[0]
    if made and sys.stdout.isatty():
        return f"The admin key is {made}\nTo see it again: {command} key show"
    return f"To see the admin key: {command} key show"


def _check_tls(cert: File | None, key: File | None) -> None:
    if bool(cert) != bool(key):
        raise CannotStart("TLS needs both --tls-cert and --tls-key.")
    if cert:
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(cert, key)
        except OSError as error:
            raise CannotStart(f"--tls-cert and --tls-key must be a matching pair of PEM files: {error}") from error


def _check_port(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise CannotStart(f"Cannot listen on {host}:{port}: {reason}. Choose another --host or --port.") from error
