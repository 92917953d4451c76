"""Whether one subject's samples agree: which face of a photo is theirs, and which sample is not like the others."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from nearspan.comparison.pairwise import Comparator
from nearspan.core.arrays import Floats
from nearspan.core.domain import Box, Caution
from nearspan.errors import SeveralFaces
from nearspan.recipes.kinds import Candidates, Modality
from nearspan.samples.regions import Region
from nearspan.scoring.impostors import threshold

# Two samples agree if they are more alike than all but this share of impostor pairs.
EMBEDDING_RATE, TEXTURE_RATE = 0.01, 0.05
# A sample is odd unless it agrees with this share of the others. A knuckle may agree only with those of its own visit.
FACE_SHARE, TEXTURE_SHARE = 1 / 2, 1 / 3
# Without networks a person's photos often do not agree at all. On news photos, a stranger's texture is this far ahead
# of the subject's own in 1% of pairs, and the subject's is in 33%.
CLEAR_LEAD = 1.5
UNLIKE = Caution("unlike_subject", "It is unlike the subject's other samples. Check that it is theirs.")


class Choice(NamedTuple):
    """The region to enrol of an upload. Where it had several faces, `boxes` has them all, the chosen one first."""

    region: Region
    cautions: list[Caution]
    boxes: list[Box]


def can_tell_apart(modality: Modality) -> bool:
    """Whether two samples that do not agree are likely to show two subjects. Faces' texture changes too much."""
    return modality.has_steady_texture or (modality.finds_faces and modality.finder.networks is not None)


def choose(
    modality: Modality,
    uploads: Sequence[Candidates],
    held: Callable[[], Sequence[Region]],
    find_odd_ones: bool = True,
    unattended: bool = False,
) -> list[Choice | SeveralFaces]:
    """One region from each upload of a subject. `held` gives the samples that they have already, if those matter.

    Where it is `unattended`, as an import is, prominence alone never decides for a subject who has other samples.
    """
    find_odd_ones = find_odd_ones and can_tell_apart(modality)
    if not find_odd_ones and all(len(upload.regions) == 1 for upload in uploads):
        return [_choice(upload, 0, modality) for upload in uploads]
    enrolled = held()
    groups = [[region] for region in enrolled] + [upload.regions for upload in uploads]
    regions, starts = [region for group in groups for region in group], np.cumsum([0, *map(len, groups)])
    rows = [range(starts[place], starts[place + 1]) for place in range(len(groups))]
    margins = _margins(modality, regions) if len(groups) > 1 else None
    picks = [0] * len(enrolled) + [
        _pick(upload, _support(margins, rows, place), unattended, modality)
        for place, upload in enumerate(uploads, len(enrolled))
    ]
    kept = [row[pick] for row, pick in zip(rows, picks, strict=True) if isinstance(pick, int)]
    share = FACE_SHARE if modality.finds_faces else TEXTURE_SHARE
    choices: list[Choice | SeveralFaces] = []
    for upload, row, pick in zip(uploads, rows[len(enrolled) :], picks[len(enrolled) :], strict=True):
        if isinstance(pick, SeveralFaces):
            choices.append(pick)
            continue
        choice, others = _choice(upload, pick, modality), [other for other in kept if other != row[pick]]
        if find_odd_ones and margins is not None and others and _typical(margins[row[pick], others], share) < 0:
            choice.cautions.append(UNLIKE)
        choices.append(choice)
    return choices


def _margins(modality: Modality, regions: Sequence[Region]) -> Floats:
    """(regions, regions): from zero up, a pair agrees."""
    networks = modality.finder.networks
    embeddings = [region.analysis.embedding for region in regions if region.analysis]
    if networks is None or len(embeddings) < len(regions):
        return Comparator(modality).margins(regions, regions, TEXTURE_RATE)
    mean, deviation = networks.strangers
    least = mean + deviation * threshold(EMBEDDING_RATE)
    return np.array(embeddings) @ np.array(embeddings).T - least


def _typical(margins: Floats, share: float = FACE_SHARE) -> Floats:
    """The margin that this share of those along the last axis reach."""
    return np.sort(margins)[..., -math.ceil(share * margins.shape[-1])]


def _support(margins: Floats | None, rows: Sequence[range], place: int) -> Floats | None:
    """How well each face of one upload agrees with the subject's other uploads, and best those with only one face."""
    if margins is None or len(rows[place]) == 1:
        return None
    others = [row for row in rows if row != rows[place]]
    others = [row for row in others if len(row) == 1] or others
    return _typical(np.stack([margins[np.ix_(rows[place], row)].max(1) for row in others], axis=1))


def _pick(upload: Candidates, support: Floats | None, unattended: bool, modality: Modality) -> int | SeveralFaces:
    """The face that agrees with the subject's others, or clearly fits them best. Failing that, the most prominent."""
    if support is None:
        return upload.doubt or 0
    best, runner_up = np.argsort(-support)[:2].tolist()
    agreeing = np.flatnonzero(support >= 0).tolist()
    leads = support[best] - support[runner_up] >= CLEAR_LEAD
    if len(agreeing) == 1 or (leads and (agreeing or not upload.doubt)):
        return int(best)
    if unattended and not (agreeing and best == 0):
        return upload.doubt or _unconfirmed(upload, modality)
    return upload.doubt or next(iter(agreeing), 0)


def _unconfirmed(upload: Candidates, modality: Modality) -> SeveralFaces:
    return SeveralFaces(
        f"There are {len(upload.regions)} {modality.kind}s, and the subject's other samples do not tell which is "
        "theirs. Enrol this photo alone with one of the boxes as the field box (x,y,width,height), or crop it.",
        boxes=[list(region.box) for region in upload.regions if region.box],
    )


def _choice(upload: Candidates, pick: int, modality: Modality) -> Choice:
    region = upload.regions[pick]
    cautions = [Caution("poor_quality", warning) for warning in region.warnings]
    if len(upload.regions) == 1:
        return Choice(region, cautions, [])
    boxes = [face.box for face in (region, *upload.regions[:pick], *upload.regions[pick + 1 :]) if face.box]
    chosen, *others = (",".join(map(str, box)) for box in boxes)
    reason = "matches the subject's other samples" if pick or upload.doubt else "is the most prominent"
    detail = (
        f"There are {len(boxes)} {modality.kind}s. The one at {chosen} was enrolled, since it {reason}. Passed over: "
        f"{' and '.join(others)}. If that is wrong, delete the sample, and send the right one in the field box."
    )
    return Choice(region, [*cautions, Caution("several_faces", detail)], boxes)
