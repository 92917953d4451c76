"""Enrolling a whole gallery whose features would not fit in memory together."""

from collections.abc import Callable

import numpy as np
from numpy.lib.recfunctions import repack_fields

from nearspan.core.arrays import Inputs, Ints, chunks
from nearspan.index.matcher import QUALITY, Learned, Matcher
from nearspan.index.rows import with_room

FEATURES_AT_ONCE = 2**21
COLUMNS_AT_ONCE = 16  # float32: one cache line


def enroll_all(
    learned: Learned, inputs: Inputs, labels: Ints, ids: Ints, progress: Callable[[float], None], overwrite: bool
) -> Matcher:
    """Project batch by batch, straight into the index's rows.

    With `overwrite`, vectors that keep their length become those rows, so that the gallery is in memory only once. They
    must then be the start of an array that has the index's spare rows too.
    """
    order, pipeline = np.lexsort((ids, labels)), learned.pipeline
    first = pipeline.project_samples(inputs[:1])
    copies, blocks, dims = first["blocks"].shape[1:]
    quality = np.empty(len(order), repack_fields(first[QUALITY]).dtype)
    shape, room, places = (with_room(len(order) * copies), blocks, dims), inputs.base, order
    if (
        overwrite
        and room is not None
        and room.dtype == np.float32
        and (copies, blocks, dims) == (1, 1, *room.shape[1:])
    ):
        for columns in chunks(dims, COLUMNS_AT_ONCE) if (np.diff(order) < 0).any() else ():
            inputs[:, columns] = inputs[order, columns]
        room[len(order) :] = 0
        rows, places = room[:, None], np.arange(len(order))
    else:
        rows = np.zeros(shape, np.float32)
    for part in chunks(len(order), FEATURES_AT_ONCE // pipeline.feature.samples(inputs[:1]).size):
        projected = pipeline.project_samples(inputs[places[part]])
        rows[part.start * copies : part.stop * copies] = projected["blocks"].reshape(-1, blocks, dims)
        quality[part] = projected[QUALITY]
        progress(0.9 * part.stop / len(order))
    return Matcher.of_sorted(learned, rows, quality, labels[order], ids[order], copies)
