"""A face's analysis as bytes. They lie after its pixels, in a pack or a visitor's picture, and never in a row."""

import numpy as np
import orjson

from nearspan.faces import Analysis

LAID_OUT = ("finder", "landmarks", "embedding")
FIXED_VALUES = 11  # Five landmarks, and a value that is no longer used.
# Half precision moves a cosine by under a thousandth.
FIXED_TYPE, EMBEDDING_TYPE = np.dtype("<f4"), np.dtype("<f2")


def packed(analysis: Analysis | None) -> bytes:
    """The finder's name, any further fields as JSON, a zero byte, the landmarks, a zero, any embedding."""
    if analysis is None:
        return b""
    further = {name: value for name, value in vars(analysis).items() if name not in LAID_OUT}
    head = analysis.finder.encode() + b"\n" + orjson.dumps(further, option=orjson.OPT_SERIALIZE_NUMPY)
    fixed = np.append(analysis.landmarks, 0).astype(FIXED_TYPE).tobytes()
    embedding = b"" if analysis.embedding is None else analysis.embedding.astype(EMBEDDING_TYPE).tobytes()
    return head + b"\0" + fixed + embedding


def unpacked(data: bytes) -> Analysis:
    """A field that is newer than the data has its default."""
    head, _, values = data.partition(b"\0")
    finder, _, further = head.decode().partition("\n")
    fixed = np.frombuffer(values, FIXED_TYPE, FIXED_VALUES)
    embedding = np.frombuffer(values[fixed.nbytes :], EMBEDDING_TYPE).astype(np.float32)
    return Analysis(
        finder=finder,
        landmarks=fixed[:-1].reshape(-1, 2),
        embedding=embedding if len(embedding) else None,
        **orjson.loads(further or "{}"),
    )
