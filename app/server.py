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
from app.https.addresses import HttpsAddress, url_of
from app.https.listener import SERVING
from app.logs import configure_logs
from app.settings import PREFIX, Settings
from app.wiring import assemble, check_device, prepare_storage

File = str | PathLike[str]


def serve(host: str, port: int, workers: int, tls_cert: File | None, tls_key: File | None, https: str | None) -> None:
    configure_logs()
    _check_tls(tls_cert, tls_key)
    _check_port(host, port, "--host or --port")
    if https is not None:
        HttpsAddress.parse(https)
        os.environ[f"{PREFIX}HTTPS"] = https  # Each worker reads its settings for itself.
    settings = Settings.from_environment()
    if second := settings.https_address:
        if second.port == port:
            raise CannotStart(f"--https adds a second port, so it must not be {port}. Try --https 8443.")
        _check_port(second.host, second.port, "port for --https")
    services = assemble(settings)
    check_device(services)
    prepare_storage(services.store)
    if second:
        settings.authority.provide(second.names())
    made = services.keys.settle_admin(settings.api_key)
    services.store.database.close()
    address = url_of("https" if tls_cert else "http", host, port)
    print(f"nearspan is starting at {address} (the console), with its reference at {address}/docs")
    if second:
        print(f"For tablets, it is also at {', '.join(second.urls())}. Set one up in a gallery's Kiosk tab.")
        print(f"They must trust {settings.authority.public_file}, whose SHA-256 is {settings.authority.fingerprint()}.")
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
            timeout_worker_healthcheck=60,
            **SERVING,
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


def _check_port(host: str, port: int, option: str) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise CannotStart(f"Cannot listen on {host}:{port}: {reason}. Choose another {option}.") from error
