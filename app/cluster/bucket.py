"""Blobs in an S3-compatible bucket. Nothing of them is cached on the machine."""

import logging
import os
import re
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from tempfile import SpooledTemporaryFile, TemporaryFile
from typing import TYPE_CHECKING, BinaryIO, cast

from obstore.exceptions import BaseError
from obstore.store import S3Store

from app.errors import CannotStart, StorageUnavailable
from app.storage.blobs import BlobMissing, Writer
from app.storage.folder import disk_errors
from nearspan.core.domain import MIB

if TYPE_CHECKING:
    from obstore.store import ClientConfig

ADDRESS = re.compile(r"s3://(?P<bucket>[\w.-]+)(?P<prefix>(/[^/]+)*)/?")
ENDPOINT_VARIABLES = ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT")
CREDENTIAL_VARIABLES = ("AWS_ACCESS_KEY_ID", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_FULL_URI")
# An upload that is cut off leaves its parts in the bucket, out of sight, so only large blobs go in parts.
PART_BYTES, PARTS_AT_ONCE = 16 * MIB, 2
# A request that finds the store gone should say so at once. obstore would try ten times.
RETRIES = 2
CONNECT_TIME, SILENCE_TIME, TRANSFER_TIME = timedelta(seconds=3), timedelta(seconds=20), timedelta(hours=1)
SLOWEST_UPLOAD_BYTES = 4096  # A second.
KEYS_AT_A_TIME = 1000
log = logging.getLogger("nearspan.bucket")


class BucketBlobs:
    def __init__(self, url: str) -> None:
        address = ADDRESS.fullmatch(url)
        if not address:
            raise CannotStart("NEARSPAN_STORE_URL must look like s3://bucket or s3://bucket/prefix.")
        self._bucket, self._prefix = address["bucket"], address["prefix"][1:]
        self._endpoint = next(filter(None, map(os.environ.get, ENDPOINT_VARIABLES)), "")
        if self._endpoint and not self._endpoint.startswith(("http://", "https://")):
            raise CannotStart("AWS_ENDPOINT_URL must start with https:// or http://.")
        # Without any, the client would take this machine's role from Amazon, and show it to somebody else's store.
        if self._endpoint and not any(map(os.environ.get, CREDENTIAL_VARIABLES)):
            raise CannotStart("With AWS_ENDPOINT_URL, set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY too.")
        self._trust = _trusted_certificates()
        self._clients: dict[timedelta, S3Store] = {}

    @property
    def _client(self) -> S3Store:
        return self._sending(0)

    def _sending(self, size: int) -> S3Store:
        """The client for a request with a body of that size.

        obstore counts its timeouts from the start of a request to the start of the answer, so they have to allow for
        the body. A client is made at first use, and so after a job's fork, which its threads would not survive.
        """
        seconds = min(size, PART_BYTES) // SLOWEST_UPLOAD_BYTES
        # Rounded up to a power of two, so that there are few clients.
        patience = min(SILENCE_TIME + timedelta(seconds=seconds and 2 ** seconds.bit_length()), TRANSFER_TIME)
        if patience not in self._clients:
            self._clients[patience] = S3Store(
                self._bucket,
                prefix=self._prefix or None,
                client_options={
                    "allow_http": self._endpoint.startswith("http://"),
                    "connect_timeout": CONNECT_TIME,
                    "read_timeout": patience,
                    "timeout": TRANSFER_TIME,
                    **self._trust,
                },
                # So any failure is tried again, but for a silence that has used up the patience.
                retry_config={"max_retries": RETRIES, "retry_timeout": patience},
            )
        return self._clients[patience]

    def put(self, key: str, write: Writer) -> None:
        with disk_errors(), SpooledTemporaryFile(PART_BYTES) as spool:
            write(cast(BinaryIO, spool))
            size = spool.seek(0, os.SEEK_END)
            spool.seek(0)
            with _store_errors():
                self._sending(size).put(key, spool, chunk_size=PART_BYTES, max_concurrency=PARTS_AT_ONCE)

    def exists(self, key: str) -> bool:
        with _store_errors(), suppress(FileNotFoundError):
            return bool(self._client.head(key))
        return False

    def read(self, key: str, start: int = 0, length: int | None = None) -> bytes:
        with self._fetching(key):
            try:
                if length is None:
                    return bytes(self._client.get(key, options={"range": {"offset": start}}).bytes())
                return bytes(self._client.get_range(key, start=start, length=length))
            except BaseError:
                if self._client.head(key)["size"] <= start:  # S3 refuses a range that starts past the end.
                    return b""
                raise

    @contextmanager
    def on_disk(self, key: str) -> Iterator[BinaryIO]:
        with disk_errors():
            file = TemporaryFile()  # noqa: SIM115 - The caller's own errors must stay out of `disk_errors`.
        with file:
            for chunk in self._chunks(key):
                with disk_errors():
                    file.write(chunk)
                    file.flush()
            file.seek(0)
            yield file

    def _chunks(self, key: str) -> Iterator[bytes]:
        with self._fetching(key):
            yield from self._client.get(key).stream(MIB)

    def sizes(self, prefix: str | None = None) -> dict[str, int]:
        with _store_errors():
            parts = self._client.list(prefix, chunk_size=KEYS_AT_A_TIME)
            return {found["path"]: found["size"] for part in parts for found in part}

    def delete(self, keys: list[str]) -> None:
        if keys:
            with _store_errors():
                self._client.delete(keys)

    def check(self) -> None:
        self.sizes("ready")  # Nothing is there, but the answer needs the bucket and the right to list it.

    @contextmanager
    def _fetching(self, key: str) -> Iterator[None]:
        with _store_errors():
            try:
                yield
            except FileNotFoundError:
                # A wrong bucket answers 404 too, and so may a store that is starting. An erasure drops a missing pack.
                if key in self.sizes(key.partition("/")[0]):
                    raise
                raise BlobMissing.of(key) from None


def _trusted_certificates() -> "ClientConfig":
    """AWS_CA_BUNDLE, which Amazon's own tools read and obstore does not."""
    if not (bundle := os.environ.get("AWS_CA_BUNDLE")):
        return {}
    try:
        ssl.create_default_context(cafile=bundle)
    except OSError as error:
        raise CannotStart(f"AWS_CA_BUNDLE must name a file of PEM certificates: {error.strerror}.") from error
    return {"root_certificate": Path(bundle).read_bytes()}


@contextmanager
def _store_errors() -> Iterator[None]:
    try:
        yield
    except (BaseError, OSError) as error:
        # All of it: the cause, such as an untrusted certificate, comes last.
        log.warning("the object store cannot be used", extra={"reason": " ".join(str(error).split())})
        raise StorageUnavailable(
            "The object store cannot be used just now. Try again in a moment; the server's log has the reason."
        ) from error
