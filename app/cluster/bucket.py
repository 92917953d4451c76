"""Blobs in an S3-compatible bucket. Nothing of them is cached on the machine."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import cached_property
from tempfile import SpooledTemporaryFile, TemporaryFile
from typing import BinaryIO, cast

from obstore.exceptions import BaseError
from obstore.store import S3Store

from app.errors import CannotStart, StorageUnavailable
from app.storage.blobs import BlobMissing, Writer
from app.storage.folder import disk_errors
from nearspan.domain import MIB

ADDRESS = re.compile(r"s3://(?P<bucket>[\w.-]+)(?P<prefix>(/[^/]+)*)/?")
ENDPOINT_VARIABLES = ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT")
CREDENTIAL_VARIABLES = ("AWS_ACCESS_KEY_ID", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_FULL_URI")
# An upload that is cut off leaves its parts in the bucket, out of sight, so only large blobs go in parts.
PART_BYTES, PARTS_AT_ONCE = 16 * MIB, 2
# A request that finds the store gone should say so at once. obstore would try for three minutes.
RETRIES, RETRY_TIME = 2, timedelta(seconds=2)
CONNECT_TIME, SILENCE_TIME, TRANSFER_TIME = timedelta(seconds=3), timedelta(seconds=20), timedelta(hours=1)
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

    @cached_property
    def _client(self) -> S3Store:
        """Made at first use, and so after a job's fork, which its threads would not survive."""
        return S3Store(
            self._bucket,
            prefix=self._prefix or None,
            client_options={
                "allow_http": self._endpoint.startswith("http://"),
                "connect_timeout": CONNECT_TIME,
                "read_timeout": SILENCE_TIME,
                "timeout": TRANSFER_TIME,
            },
            retry_config={"max_retries": RETRIES, "retry_timeout": RETRY_TIME},
        )

    def put(self, key: str, write: Writer) -> None:
        with disk_errors(), SpooledTemporaryFile(PART_BYTES) as spool:
            write(cast(BinaryIO, spool))
            spool.seek(0)
            with _store_errors():
                self._client.put(key, spool, chunk_size=PART_BYTES, max_concurrency=PARTS_AT_ONCE)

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

    def keys(self, prefix: str | None = None) -> list[str]:
        with _store_errors():
            return [found["path"] for part in self._client.list(prefix, chunk_size=KEYS_AT_A_TIME) for found in part]

    def delete(self, keys: list[str]) -> None:
        if keys:
            with _store_errors():
                self._client.delete(keys)

    def check(self) -> None:
        self.keys("ready")  # Nothing is there, but the answer needs the bucket and the right to list it.

    @contextmanager
    def _fetching(self, key: str) -> Iterator[None]:
        with _store_errors():
            try:
                yield
            except FileNotFoundError:
                # A wrong bucket answers 404 too, and so may a store that is starting. An erasure drops a missing pack.
                if key in self.keys(key.partition("/")[0]):
                    raise
                raise BlobMissing.of(key) from None


@contextmanager
def _store_errors() -> Iterator[None]:
    try:
        yield
    except (BaseError, OSError) as error:
        log.warning("the object store cannot be used", extra={"reason": str(error).partition("\n\nDebug")[0]})
        raise StorageUnavailable(
            "The object store cannot be used just now. Try again in a moment; the server's log has the reason."
        ) from error
