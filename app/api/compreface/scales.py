"""Our scores, confidences and ids, in the forms that CompreFace's callers know."""

import math
from uuid import UUID

from app.errors import SampleNotFound
from app.storage.records import GalleryRow

# Callers accept a similarity from anywhere between these two, and each such limit must mean the model's threshold.
HIGHEST_UNKNOWN, LOWEST_NAMED = 0.39, 0.9
MARGIN_SCALE = 4.0  # A score this far from the threshold has gone two thirds of the way to 0 or 1.
DIGITS = 5
_NUMBER_BITS = 62  # Those below a UUID's variant.


def similarity(margin: float) -> float:
    """From 0 to 1, rising with `margin`: a score less its threshold."""
    nearness = math.exp(-abs(margin) / MARGIN_SCALE)
    return round(1 - (1 - LOWEST_NAMED) * nearness if margin >= 0 else HIGHEST_UNKNOWN * nearness, DIGITS)


def probability(confidence: float) -> float:
    """CompreFace's detectors give a clear face over 0.99, where ours gives 0.9. Callers' limits expect that."""
    return round(1 - (1 - confidence) ** 3, DIGITS)


def image_id(sample_id: str) -> str:
    """A sample's id as a UUID, since typed clients parse it. The gallery's part comes first, and the number last."""
    prefix, _, number = sample_id.partition("-")
    return str(UUID(int=int(prefix.ljust(32, "0"), 16) | int(number), version=4))


def sample_number(gallery: GalleryRow, given: str) -> int:
    """The number of the sample that has this `image_id`."""
    try:
        uuid = UUID(given)
    except ValueError:
        raise SampleNotFound("An image_id is a UUID. The list of examples has each one's.") from None
    number = uuid.int % 2**_NUMBER_BITS
    if image_id(gallery.sample_id(number)) != str(uuid):
        raise SampleNotFound("This gallery has no example with that image_id.")
    return number
