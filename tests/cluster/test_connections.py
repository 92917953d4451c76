"""Slow uploads, TLS, libpq's own settings, and users who do not own their tables."""

import os
import shutil
import ssl
import subprocess
import threading
import time
from contextlib import contextmanager
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

from app.cluster import bucket
from app.cluster.address import connection_info, reason
from app.cluster.postgres import Postgres
from app.errors import CannotStart, StorageUnavailable
from app.storage.schema import migrate
from app.storage.store import Store
from tests.support.server import free_port, wait_until


@pytest.fixture
def certificate(tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("making a certificate needs openssl")
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    extensions = ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"]
    subprocess.run([*request.split(), *extensions, "-keyout", key, "-out", cert], check=True, capture_output=True)
    return cert, key


@contextmanager
def stand_in_store(monkeypatch, answer, tls=None):
    """An S3 endpoint that takes uploads, and gives each the status that `answer` returns."""

    class Handler(BaseHTTPRequestHandler):
        def do_PUT(self):
            self.send_response(answer(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_header("ETag", '"1"')
            self.send_header("Content-Length", "0")
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*tls)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        for name in [name for name in os.environ if name.startswith("AWS_") or name.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "test")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "test")
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield
        server.shutdown()


def upload(size):
    bucket.BucketBlobs("s3://bucket").put("a/b.pack", lambda file: file.write(bytes(size)))


@pytest.mark.slow
def test_an_upload_may_outlast_the_silence_limit_and_is_tried_again_however_late_it_fails(monkeypatch):
    monkeypatch.setattr(bucket, "SILENCE_TIME", timedelta(seconds=0.5))
    received = []

    def slowly_and_then_well(body):
        received.append(len(body))
        time.sleep(2.2 if len(received) == 1 else 0.7)
        return 503 if len(received) == 1 else 200

    with stand_in_store(monkeypatch, slowly_and_then_well):
        upload(100_000)
        assert received == [100_000] * 2
        with pytest.raises(StorageUnavailable):
            upload(10)
        assert received[2:] == [10]


def test_a_stores_private_authority_is_trusted_through_aws_ca_bundle(monkeypatch, certificate, caplog):
    with stand_in_store(monkeypatch, lambda _: 200, certificate):
        with pytest.raises(StorageUnavailable):
            upload(10)
        assert "UnknownIssuer" in caplog.records[-1].reason
        monkeypatch.setenv("AWS_CA_BUNDLE", str(certificate[0]))
        upload(10)
        monkeypatch.setenv("AWS_CA_BUNDLE", str(certificate[1]))
        with pytest.raises(CannotStart, match="AWS_CA_BUNDLE"):
            upload(10)


def test_the_url_wins_over_libpqs_variables_and_they_over_our_defaults(monkeypatch):
    def timeout(url):
        return conninfo_to_dict(connection_info(url)).get("connect_timeout")

    assert timeout("postgresql://host/db") == "3"
    monkeypatch.setenv("PGCONNECT_TIMEOUT", "30")
    assert (timeout("postgresql://host/db"), timeout("postgresql://host/db?connect_timeout=9")) == (None, "9")


def test_the_reason_holds_every_line_of_libpqs_error():
    ports = free_port(), free_port()
    with pytest.raises(psycopg.OperationalError) as raised:
        psycopg.connect(connection_info(f"postgresql://127.0.0.1:{ports[0]},127.0.0.1:{ports[1]}/db"))
    assert all(str(port) in reason(raised.value) for port in ports) and "\n" not in reason(raised.value)


def without_bucket(database):
    return Store(database, None, None, None)


def test_verify_full_trusts_what_the_machine_trusts(engines, certificate, monkeypatch, tmp_path):
    postgres = engines.postgres
    for source, name in zip(certificate, ("server.crt", "server.key"), strict=True):
        shutil.chown(shutil.copy(source, postgres.data / name), postgres.data.owner())
    with psycopg.connect(postgres.url(), autocommit=True) as admin:
        admin.execute("ALTER SYSTEM SET ssl = on")
        admin.execute("SELECT pg_reload_conf()")
        wait_until(lambda: admin.execute("SHOW ssl").fetchone() == ("on",))
        monkeypatch.setenv("HOME", str(tmp_path))
        try:
            with pytest.raises(CannotStart, match="certificate verify failed"):
                migrate(without_bucket(Postgres(f"{postgres.url()}?sslmode=verify-full")))
            monkeypatch.setenv("SSL_CERT_FILE", str(certificate[0]))
            for query in ("sslmode=verify-full", "sslrootcert=system"):
                with psycopg.connect(connection_info(f"{postgres.url()}?{query}")) as connection:
                    assert connection.pgconn.ssl_in_use
        finally:
            admin.execute("ALTER SYSTEM RESET ssl")
            admin.execute("SELECT pg_reload_conf()")


def test_a_user_who_could_not_rewrite_the_tables_neither_starts_nor_ends_an_erasure(empty, engines):
    url = empty.env["NEARSPAN_DATABASE_URL"]
    database, name = Postgres(url), url.rpartition("/")[2]
    migrate(without_bucket(database))
    with psycopg.connect(engines.postgres.url(), dbname=name) as admin:
        admin.execute(f"REASSIGN OWNED BY {name} TO postgres")
        admin.execute(f"GRANT ALL ON SCHEMA public TO {name}; GRANT ALL ON ALL TABLES IN SCHEMA public TO {name}")
    with pytest.raises(StorageUnavailable, match="does not own the table"):
        database.scrub()
    with pytest.raises(CannotStart, match="does not own the table"):
        migrate(without_bucket(database))
    database.close()
