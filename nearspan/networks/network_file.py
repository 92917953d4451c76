"""A network's file, which is known by its checksum."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from nearspan.errors import NearspanError


class BadNetworks(NearspanError):
    code, title = "bad_networks", "The networks cannot be used"


@dataclass(frozen=True)
class NetworkFile:
    path: Path
    sha256: str
    size: int

    @classmethod
    def at(cls, path: Path) -> Self:
        try:
            with path.open("rb") as file:
                return cls(path, hashlib.file_digest(file, "sha256").hexdigest(), file.tell())
        except OSError as error:
            raise BadNetworks(f"{path} cannot be read: {error.strerror}.") from error

    def read(self) -> bytes:
        """The bytes that the checksum was taken of. Others would give embeddings under the wrong fingerprint."""
        try:
            data = self.path.read_bytes()
        except OSError:
            data = b""
        if hashlib.sha256(data).hexdigest() != self.sha256:
            raise BadNetworks(f"{self.path} has changed or gone since it was opened. Start nearspan again.")
        return data

    def refusal(self, finding: str) -> BadNetworks:
        return BadNetworks(f"{self.path} {finding}. Replace it, or run `nearspan networks fetch --force`.")
