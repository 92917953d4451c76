"""Whether two pictures show one subject, with no gallery. Nothing is stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from app.services.galleries.uploads import Upload, label
from nearspan.comparison.pairwise import Comparator
from nearspan.errors import InvalidRequest
from nearspan.recipes.kinds import Modalities
from nearspan.schemas.faces import Compared

ComparedKind = Literal["face", "face_crop", "knuckle"]


@dataclass(frozen=True)
class Comparing:
    modalities: Modalities

    def compare(self, kind: ComparedKind, uploads: Sequence[Upload], false_match_rate: float) -> Compared:
        if len(uploads) != 2:
            raise InvalidRequest(f"compare takes two pictures, and this request has {len(uploads)}.")
        first, second = (upload.read() for upload in uploads)
        labels = [label(upload.filename, index) for index, upload in enumerate(uploads)]
        found = Comparator(self.modalities[kind]).compare(first, second, false_match_rate, labels)
        return Compared(found.match, found.score, found.threshold, [list(box) if box else None for box in found.boxes])
