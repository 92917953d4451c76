"""Whether frames that are given as one subject's really are."""

from typing import Any

import numpy as np

from nearspan.core.arrays import Floats, Inputs, Ints
from nearspan.features.face_texture import FaceTexture
from nearspan.index.fused import AnyIndex, FusedIndex, FusedProbes
from nearspan.index.index import Index
from nearspan.index.matcher import Matcher

# A frame must be more like the subject, or like the frames that surely show it, than all but this share of strangers.
DOUBT = 0.05
# A face's texture fails where the head turns, for one frame in five of two ORL people in forty. So one frame among so
# many need only pass this share, unless it is surely another subject's.
LONE_DOUBT, FEWEST_WITH_A_LONE = 0.35, 4


def are_mixed(index: AnyIndex, inputs: Any, label: int, score: float, threshold: float) -> bool:
    """Whether some frames show the subject whom they match together with this score, and others somebody else."""
    level = index.threshold(DOUBT, verify=True)
    if score < min(level, threshold):
        return False
    scores = index.verify(inputs, label, False, index.threshold())
    if max(score, scores.max()) < threshold:
        return False
    sure = np.flatnonzero(scores >= min(index.threshold(), scores.max()))
    doubtful = _unlike(index, inputs, np.flatnonzero(scores < level), sure, DOUBT)
    if len(doubtful) == 1 and len(scores) >= FEWEST_WITH_A_LONE and isinstance(index, Index):
        return not _is_a_turned_head(index, inputs, doubtful, scores)
    return bool(len(doubtful))


def _is_a_turned_head(index: Index, inputs: Inputs, lone: Ints, scores: Floats) -> bool:
    if (
        not isinstance(index.pipeline.feature, FaceTexture)
        or index.search(inputs[lone], 1).scores[0, 0] >= index.threshold()
    ):
        return False
    others = np.delete(np.arange(len(scores)), lone)
    passes = scores[lone[0]] >= index.threshold(LONE_DOUBT, verify=True)
    return bool(passes) or not len(_unlike(index, inputs, lone, others, LONE_DOUBT))


def _unlike(index: AnyIndex, inputs: Any, doubtful: Ints, others: Ints, rate: float) -> Ints:
    """The doubtful frames that no matcher finds like the others. A head that has turned is still like itself."""
    for one, own in _matchers(index, inputs) if len(doubtful) else ():
        if len(doubtful):
            doubtful = doubtful[_against_frames(one, own[doubtful], own[others]) < one.threshold(rate, verify=True)]
    return doubtful


def _matchers(index: AnyIndex, inputs: Any) -> list[tuple[Index, Inputs]]:
    if not isinstance(index, FusedIndex):
        return [(index, inputs)]
    probes = FusedProbes.of(inputs)
    return [(index.first, probes.first), (index.second, probes.second(np.arange(len(probes.first))))]


def _against_frames(index: Index, inputs: Inputs, frames: Inputs) -> Floats:
    """The inputs' scores against the frames, as if those were enrolled as one more subject."""
    matcher, probes = index.matcher, index.pipeline.project_probes(inputs)[:, None]
    if not index.pipeline.classifier.judges_subjects_alone:
        return np.full(len(inputs), -np.inf)
    unused = index.largest_id + 1 + np.arange(len(frames))
    visitor = Matcher.of(matcher.learned, index.project_samples(frames), np.full(len(frames), -1), unused)
    cohort = matcher.compare(probes)
    scores = index.normalisation.scores(cohort._replace(best=np.hstack([cohort.best, visitor.compare(probes).best])))
    return scores[:, -1]
