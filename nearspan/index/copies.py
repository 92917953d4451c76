"""Telling an enrolled photo that is shown again from a new visit, by its cosine to that sample.

A score cannot tell them apart: it is against a subject's mean, and frames of one sitting score as high as a copy.
"""

import numpy as np

from nearspan.faces import Networks
from nearspan.features import Embedding
from nearspan.index.fused import AnyIndex, FusedIndex
from nearspan.samples.regions import Region

# As shares of the way from strangers' mean cosine to 1. At NUAA's webcam, live frames reach 0.984 with others of their
# sitting, and 0.85 with those of another day.
COPY, COPY_OF_AGED = 0.99, 0.95
AGED_MICROSECONDS = 24 * 3600 * 10**6


def is_copy(index: AnyIndex, networks: Networks, probe: Region, label: int, aged_below: int) -> bool:
    """Whether a face is one of a subject's samples again. Those with ids below `aged_below` are of an earlier day."""
    embedding = probe.analysis.embedding if probe.analysis else None
    for one in (index.first, index.second) if isinstance(index, FusedIndex) else (index,):
        space, rows = one.pipeline.space, one.matcher.rows
        keeps_embeddings = isinstance(one.pipeline.feature, Embedding) and space.mean is None and space.weights is None
        if keeps_embeddings and embedding is not None:
            own, strangers = rows.of(rows.find(np.array([label]))), networks.strangers[0]
            shares = (rows["samples"][own, 0] @ embedding - strangers) / (1 - strangers)
            return bool((shares >= np.where(rows["ids"][own] < aged_below, COPY_OF_AGED, COPY)).any())
    return False
