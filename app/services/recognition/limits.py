"""How much one request may make the server hold. A small body can bring many faces, or name much metadata."""

from nearspan.core.domain import MIB
from nearspan.errors import TooLarge

MOST_DETECTED = 10_000  # Faces. Each keeps only its box and its embedding.
MOST_CANDIDATES = 250_000  # Each takes some 300 bytes while the answer is made.
MOST_METADATA = 64 * MIB  # Of the subjects that one answer names, as JSON.
FACES_AT_A_TIME = 64


def faces_wanted(max_faces: int | None, room: int) -> int:
    """The most faces to take from a photo. One more than there is room for shows that the limit is passed."""
    return min(max_faces or room + 1, room + 1)


def check_faces(count: int, most: int) -> None:
    if count > most:
        raise _too_much(f"The photos have more than {most:,} faces. Send fewer, or ask for fewer.")


def check_candidates(count: int) -> None:
    if count > MOST_CANDIDATES:
        raise _too_much(f"One answer holds at most {MOST_CANDIDATES:,} candidates. Lower top_k, or send fewer probes.")


def check_metadata(size: int) -> None:
    if size > MOST_METADATA:
        raise _too_much(f"One answer holds at most {MOST_METADATA // MIB} MiB of metadata. Send fewer probes.")


def _too_much(detail: str) -> TooLarge:
    """A caller cannot foresee these limits, so `split` tells it that fewer probes at a time will do."""
    return TooLarge(detail, split=True)
