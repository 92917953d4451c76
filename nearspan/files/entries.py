"""What zip and tar have in common: entries, their clean paths, and the bounds on both."""

import posixpath
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from nearspan.core.domain import MIB, Limits
from nearspan.errors import InvalidRequest, TooLarge
from nearspan.files.signatures import NPY_SIGNATURE, format_of

Content = Literal["picture", "vectors", "other"]

# Files so named are tried whatever they hold, so that a damaged or unsupported picture is reported, not skipped.
PICTURE_SUFFIXES = frozenset(
    {"jpg", "jpeg", "jpe", "jfif", "mpo", "png", "webp", "avif", "heic", "heif", "hif", "tif", "tiff", "bmp", "gif"}
    | {"pgm", "ppm", "pbm", "pnm", "jp2", "jxl", "psd", "tga"}
)
CLUTTER_FOLDERS = frozenset({"__macosx", "@eadir", "$recycle.bin", "system volume information"})
# Pictures and vectors hardly compress. Deflate reaches about 1,000 to 1 on the zeros that a bomb is made of.
MOST_EXPANSION = 200
ALWAYS_ALLOWED_BYTES = 256 * MIB
# What the entries' names and metadata may take on average, so that they cannot fill the memory.
LISTING_BYTES_PER_ENTRY = 512


@dataclass(frozen=True, slots=True)
class Entry:
    """A file in an archive. Its path is only ever a name: nothing is written there."""

    path: str
    size: int
    content: Content = "picture"
    position: int = 0


class Archive(ABC):
    """The files of an archive, read from disk one at a time."""

    entries: list[Entry]

    def read(self, entry: Entry, limit: int) -> bytes:
        """One file's bytes. Quickest in the order of `entries`, or in one that is expected."""
        if entry.size > limit:
            raise TooLarge(
                f"The file has {entry.size / MIB:.1f} MiB, and the limit is {limit / MIB:g} MiB. Send a smaller one."
            )
        return self._read(entry)

    def expect(self, order: Sequence[Entry]) -> None:  # noqa: B027
        """Say in which order the files will be read. Only a compressed stream cares."""

    @abstractmethod
    def _read(self, entry: Entry) -> bytes: ...


@dataclass(frozen=True)
class Bounds:
    """The limits as they apply to one archive of `packed_bytes`."""

    limits: Limits
    packed_bytes: int

    def check_listing(self, entries: int, listing_bytes: int) -> None:
        most = self.limits.archive_entries
        if entries > most:
            raise TooLarge(f"The archive has more than {most:,} entries, which is the limit. Split it.")
        if listing_bytes > MIB + most * LISTING_BYTES_PER_ENTRY:
            raise TooLarge("The archive's names and metadata are too long. Split it, or pack it again without them.")

    @property
    def most_expanded_bytes(self) -> int:
        return min(self.limits.archive_expanded_bytes, max(ALWAYS_ALLOWED_BYTES, MOST_EXPANSION * self.packed_bytes))

    def check_expansion(self, expanded_bytes: int) -> None:
        if expanded_bytes > (most := self.most_expanded_bytes):
            raise TooLarge(
                f"The archive expands to more than {most / MIB:,.0f} MiB, the limit for one of its size. "
                "Split it, or leave out the files that are not samples."
            )


def clean_path(name: str) -> str:
    """NFC, with forward slashes and no empty or "." parts. A path from the root or a drive keeps a leading slash."""
    name = unicodedata.normalize("NFC", name).replace("\\", "/")
    if name[1:3] == ":/":
        name = name[2:]
    return "/" * name.startswith("/") + "/".join(part for part in name.split("/") if part not in ("", "."))


def content_of(path: str, first_bytes: Callable[[], bytes]) -> Content:
    """What a file is meant to be. Where its name does not say, its bytes do."""
    *folders, name = path.lower().split("/")
    if name.startswith(".") or any(f in CLUTTER_FOLDERS or (f.startswith(".") and f != "..") for f in folders):
        return "other"
    suffix = name.rpartition(".")[2]
    if suffix in PICTURE_SUFFIXES:
        return "picture"
    if suffix == "npy":
        return "vectors"
    start = first_bytes()
    return "picture" if format_of(start) else "vectors" if start.startswith(NPY_SIGNATURE) else "other"


def telling_path(path: str, content: Content) -> str:
    """The path with a suffix that says what the file holds, for a preview, which sees no bytes."""
    if content == "other" or content_of(path, bytes) == content:
        return path
    return posixpath.splitext(path)[0] + (".npy" if content == "vectors" else ".jpg")


def link_refused() -> InvalidRequest:
    return InvalidRequest("This is a link or a special file, which is never followed. Pack the file itself.")
