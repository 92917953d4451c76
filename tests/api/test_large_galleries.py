import io

import numpy as np
import pytest

from app.storage import galleries, models
from app.storage.blobs import BlobMissing
from nearspan import Recognizer
from nearspan.core.arrays import unit
from nearspan.index.large import FEWEST_SHORTLISTED
from tests.support.galleries import labels_of, vectors
from tests.support.server import ok

LABELS = labels_of(range(FEWEST_SHORTLISTED // 4 + 20), 4)
SAMPLES = vectors(LABELS, noise=0.3)


def named(gallery, subject):
    body = {"vectors": vectors([subject], 1, 0.3).tolist()}
    return ok(gallery.api.post(f"{gallery.path}/classify", json=body))["results"][0]["subject"]


def stored_model(store, gallery):
    with store.database.read() as connection:
        model = models.active(connection, galleries.by_name(connection, gallery.name))
    return store.blobs.read(model.file), model.file


@pytest.mark.slow
def test_an_erasure_trains_again_only_if_the_model_learned_from_the_subject(server, store_of):
    gallery, store = server.api.gallery("vector"), store_of(server)
    np.savez(file := io.BytesIO(), fea=SAMPLES, gnd=LABELS)
    ok(gallery.load(file.getvalue()))
    gallery.settle()
    version = ok(gallery.train())["result"]["version"]
    before, old_file = stored_model(store, gallery)
    recognizer = Recognizer.load(io.BytesIO(before))
    rows = recognizer.index.matcher.rows
    subjects = (rows["samples"][::4, 0] @ unit(SAMPLES[::4]).T).argmax(1)  # in the order of the index
    taught = np.isin(rows["ids"][::4], recognizer.learned_from)
    held, teacher, other = (int(subject) for subject in (subjects[~taught][0], subjects[taught][0], subjects[-1]))
    trace = rows["samples"][np.flatnonzero(~taught)[0] * 4].tobytes()
    assert trace in before and named(gallery, held) == str(held)

    ok(
        server.api.post(
            f"{gallery.path}/enroll", json={"subject": "new", "vectors": vectors([10**6], 0, 0.3).tolist()}
        ),
        201,
    )
    assert named(gallery, 10**6) == "new"
    ok(server.api.delete(f"{gallery.path}/subjects/{held}"), 204)
    assert named(gallery, held) is None
    gallery.settle()
    assert (gallery.read()["model"], gallery.read()["erasure_pending"]) == (version, False)
    assert trace not in stored_model(store, gallery)[0]
    with pytest.raises(BlobMissing):
        store.blobs.read(old_file)
    assert [named(gallery, subject) for subject in (held, other, 10**6)] == [None, str(other), "new"]

    ok(server.api.delete(f"{gallery.path}/subjects/{teacher}"), 204)
    gallery.settle()
    assert [model["version"] for model in gallery.models()] == [version + 1]
    assert named(gallery, teacher) is None
