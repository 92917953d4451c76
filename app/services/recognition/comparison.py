"""Whether two pictures show one subject, with no gallery. Nothing is stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from app.services.galleries.uploads import Upload, label
from nearspan.comparison.pairwise import Likeness
from nearspan.errors import InvalidRequest, NearspanError
from nearspan.recipes.kinds import Modalities, Modality
from nearspan.samples.regions import Region, Shape

ComparedKind = Literal["face", "face_crop", "knuckle"]


@dataclass(frozen=True, slots=True)
class Compared:
    match: bool
    score: float
    threshold: float
    boxes: list[list[int] | None]  # Of the face that was used in each photo.


@dataclass(frozen=True)
class Comparing:
    modalities: Modalities

    def compare(self, kind: ComparedKind, uploads: Sequence[Upload], false_match_rate: float) -> Compared:
        if len(uploads) != 2:
            raise InvalidRequest(f"compare takes two pictures, and this request has {len(uploads)}.")
        modality = self.modalities[kind]
        first = _region(modality, uploads, 0, ())
        second = _region(modality, uploads, 1, first.shape)
        decision = Likeness(modality).compare(first, second, false_match_rate)
        return Compared(*decision, [list(region.box) if region.box else None for region in (first, second)])


def _region(modality: Modality, uploads: Sequence[Upload], index: int, shape: Shape) -> Region:
    """In a photo, the most prominent face."""
    try:
        region = modality.probes(uploads[index].read(), max_faces=1)[0]
        region.check_judgeable(shape)
    except NearspanError as error:
        raise error.about(label(uploads[index].filename, index)) from None
    return region
