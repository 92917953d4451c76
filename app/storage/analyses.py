"""Each face's landmarks and embedding, kept in its sample's row so that they go wherever it goes."""

from collections.abc import Mapping, Sequence

import numpy as np
import orjson
from sqlalchemy import Connection, bindparam, select, update

from app.storage.database import in_lists
from app.storage.tables import samples
from nearspan.faces import Analysis

LAID_OUT = ("finder", "landmarks", "embedding", "blur")
FIXED_VALUES = 11  # Five landmarks, and the blur.
# Half precision moves a cosine by under a thousandth, and halves what each erasure must rewrite.
FIXED_TYPE, EMBEDDING_TYPE = np.dtype("<f4"), np.dtype("<f2")


def packed(analysis: Analysis | None) -> bytes | None:
    """The finder's name, any further fields as JSON, a zero byte, the landmarks, the blur, any embedding."""
    if analysis is None:
        return None
    further = {name: value for name, value in vars(analysis).items() if name not in LAID_OUT}
    head = analysis.finder.encode() + b"\n" + orjson.dumps(further, option=orjson.OPT_SERIALIZE_NUMPY)
    fixed = np.append(analysis.landmarks, analysis.blur).astype(FIXED_TYPE).tobytes()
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
        blur=float(fixed[-1]),
        **orjson.loads(further or "{}"),
    )


def of_samples(connection: Connection, gallery_id: int, ids: Sequence[int]) -> dict[int, Analysis]:
    """Of those that have one."""
    query = select(samples.c.id, samples.c.analysis).where(samples.c.gallery_id == gallery_id)
    results = (connection.execute(query.where(samples.c.id.in_(part))) for part in in_lists(ids))
    return {sample: unpacked(data) for result in results for sample, data in result if data}


def replace(connection: Connection, gallery_id: int, analyses: Mapping[int, Analysis]) -> None:
    """A sample that has been deleted meanwhile has no row to take one."""
    which = (samples.c.gallery_id == gallery_id) & (samples.c.id == bindparam("sample"))
    rows = [{"sample": sample, "analysis": packed(analysis)} for sample, analysis in analyses.items()]
    connection.execute(update(samples).where(which), rows)
