"""Telling an enrolled photo that is shown again from a new visit.

A score cannot: live frames of the sitting at which somebody was enrolled score as high as a copy. So the embedding only
finds the sample that a face may be a copy of, and the pixels decide.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from nearspan.faces import Networks
from nearspan.faces.liveness.same_photo import is_same_photo
from nearspan.features import Embedding
from nearspan.index.fused import AnyIndex, FusedIndex
from nearspan.samples.regions import Region

SamplePixels = Callable[[int], NDArray[np.uint8] | None]  # A sample's kept region, by its id.

# Cosines, as shares of the way from strangers' mean to 1. At NUAA's webcam, live frames reach 0.984 with others of
# their sitting, and 0.85 with those of another day. Nine in ten copies that were resized or turned have 0.93 or more.
SURE_COPY, POSSIBLE_COPY = 0.99, 0.93


def is_copy(index: AnyIndex, networks: Networks, probe: Region, label: int, pixels_of: SamplePixels | None) -> bool:
    """Whether a face is one of a subject's samples again. Without their pixels, only a close copy is seen."""
    embedding = probe.analysis.embedding if probe.analysis else None
    for one in (index.first, index.second) if isinstance(index, FusedIndex) else (index,):
        space, rows = one.pipeline.space, one.matcher.rows
        keeps_embeddings = isinstance(one.pipeline.feature, Embedding) and space.mean is None and space.weights is None
        if keeps_embeddings and embedding is not None:
            own, strangers = rows.of(rows.find(np.array([label]))), networks.strangers[0]
            shares = (rows["samples"][own, 0] @ embedding - strangers) / (1 - strangers)
            if POSSIBLE_COPY <= shares.max() < SURE_COPY and pixels_of:
                sample = pixels_of(int(rows["ids"][own[shares.argmax()]]))
                return sample is not None and is_same_photo(probe.values, sample)
            return bool(shares.max() >= SURE_COPY)
    return False
