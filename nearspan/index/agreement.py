"""Whether frames that are given as one subject's really are."""

from typing import Any

import numpy as np

from nearspan.core.arrays import Floats, Inputs, Ints
from nearspan.features.face_texture import FaceTexture
from nearspan.index.fused import AnyIndex, FusedIndex
from nearspan.index.index import Index, Probes
from nearspan.index.matcher import Matcher
from nearspan.recipes.pipeline import plain_view

# A frame must be more like the subject, or like the frames that surely show it, than all but this share of strangers.
DOUBT = 0.05
# A face's texture fails where the head turns, for one frame in five of two ORL people in forty. So one frame among so
# many need only pass this share, unless it is surely another subject's.
LONE_DOUBT, FEWEST_WITH_A_LONE = 0.35, 4


def are_mixed(index: AnyIndex, probes: Any, label: int, score: float, threshold: float) -> bool:
    """Whether some frames show the subject whom they match together with this score, and others somebody else."""
    level = index.threshold(DOUBT, verify=True)
    if score < min(level, threshold):
        return False
    scores = index.verify(probes, label, False, index.threshold())
    if max(score, scores.max()) < threshold:
        return False
    sure = np.flatnonzero(scores >= min(index.threshold(), scores.max()))
    doubtful = _unlike(index, probes, np.flatnonzero(scores < level), sure, DOUBT)
    if len(doubtful) == 1 and len(scores) >= FEWEST_WITH_A_LONE and isinstance(index, Index):
        return not _is_a_turned_head(index, probes, doubtful, scores)
    return bool(len(doubtful))


def _is_a_turned_head(index: Index, probes: Probes, lone: Ints, scores: Floats) -> bool:
    if (
        not isinstance(index.pipeline.feature, FaceTexture)
        or index.search(Probes(probes.projected[lone]), 1).scores[0, 0] >= index.threshold()
    ):
        return False
    others = np.delete(np.arange(len(scores)), lone)
    passes = scores[lone[0]] >= index.threshold(LONE_DOUBT, verify=True)
    return bool(passes) or not len(_unlike(index, probes, lone, others, LONE_DOUBT))


def _unlike(index: AnyIndex, probes: Any, doubtful: Ints, others: Ints, rate: float) -> Ints:
    """The doubtful frames that no matcher finds like the others. A head that has turned is still like itself."""
    for one, own in _matchers(index, probes) if len(doubtful) else ():
        if len(doubtful):
            doubtful = doubtful[_against_frames(one, own[doubtful], own[others]) < one.threshold(rate, verify=True)]
    return doubtful


def _matchers(index: AnyIndex, probes: Any) -> list[tuple[Index, Inputs]]:
    if not isinstance(index, FusedIndex):
        return [(index, probes.projected)]
    first = probes.first.projected
    return [(index.first, first), (index.second, probes.second(np.arange(len(first))).projected)]


def _against_frames(index: Index, probes: Inputs, frames: Inputs) -> Floats:
    """Projected probes' scores against other frames, as if those were enrolled as one more subject."""
    if not index.pipeline.classifier.judges_subjects_alone:
        return np.full(len(probes), -np.inf)
    unused = index.largest_id + 1 + np.arange(len(frames))
    visitor = Matcher.of(index.matcher.learned, plain_view(frames), np.full(len(frames), -1), unused).compare(
        probes[:, None]
    )
    gallery = index.matcher.compare(probes[:, None])
    return index.impostors.scores(gallery._replace(best=visitor.best, shared=visitor.shared))[:, 0]
