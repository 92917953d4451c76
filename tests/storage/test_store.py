"""The catalogue and the blob store, through the `store` fixture: the same on one machine and in a cluster."""

import io
import uuid
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from app.errors import JobInterrupted
from app.services.galleries.intake import Arrival, Intake
from app.storage import galleries, packs, samples, tables
from app.storage.blobs import BlobMissing
from app.storage.records import gallery_prefix
from app.storage.store import new_key
from nearspan import Recognizer
from nearspan.errors import NearspanError
from nearspan.faces import Analysis
from nearspan.samples.regions import Region


@pytest.fixture
def gallery(store):
    with store.database.write() as connection:
        return galleries.create(connection, uuid.uuid4().hex, "image")


def region(seed, shape=(20, 16)):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def enroll(store, gallery, regions):
    with store.changing(gallery.id) as (connection, locked):
        Intake(connection, locked, [Arrival.of("a", None, Region(values)) for values in regions]).commit(store)
        return samples.between(connection, gallery.id, 0, 2**62)


def files(store, gallery):
    return sorted(store.blobs.sizes(gallery_prefix(gallery.id)))


def test_the_migrations_make_exactly_the_tables_that_the_code_uses(store):
    def ours(name, kind, _):
        return kind != "table" or name in tables.metadata.tables

    with store.database.read() as connection:
        context = MigrationContext.configure(connection, opts={"include_name": ours})
        assert compare_metadata(context, tables.metadata) == []


def test_a_blob_is_read_whole_in_part_and_as_a_file_until_it_is_deleted(store, gallery):
    key = new_key(gallery.id, "pack")
    store.blobs.put(key, lambda file: file.write(b"0123456789"))
    with store.blobs.on_disk(key) as file:
        assert (store.blobs.read(key), store.blobs.read(key, 2, 3), file.read()) == (
            b"0123456789",
            b"234",
            b"0123456789",
        )
    store.blobs.delete([key, new_key(gallery.id, "pack")])
    assert not store.blobs.exists(key)
    with pytest.raises(BlobMissing):
        store.blobs.read(key)


def test_a_transaction_that_fails_leaves_neither_row_nor_blob(store, gallery):
    blobs = {new_key(gallery.id, "npz"): lambda file: file.write(b"x")}
    with pytest.raises(JobInterrupted), store.changing(gallery.id, blobs) as (connection, locked):
        galleries.change(connection, locked, subjects=5)
        raise JobInterrupted("stopped")
    with store.reading(gallery.id) as (_, now):
        assert (now, files(store, gallery)) == (gallery, [])


def test_a_sweep_takes_orphans_only_even_beside_writers(store, gallery):
    store.put_draft(new_key(gallery.id, "pack"), lambda file: file.write(b"orphan"))
    with ThreadPoolExecutor(4) as pool:
        work = [pool.submit(enroll, store, gallery, [region(n)]) for n in range(12)]
        while not all(future.done() for future in work):
            store.sweep(gallery.id)
    store.sweep(gallery.id)
    rows = max((future.result() for future in work), key=len)
    assert {values.tobytes() for _, values, _ in packs.read(store, gallery.id, rows)} == {
        region(n).tobytes() for n in range(12)
    }
    assert len(files(store, gallery)) == 12


def test_a_sweep_takes_what_a_killed_writer_left_and_not_what_the_catalogue_never_knew(store, gallery):
    class Killed(BaseException):
        """Nothing cleans up after it."""

    ahead, inside, unknown = (new_key(gallery.id, "pack") for _ in range(3))
    store.blobs.put(unknown, lambda file: file.write(b"x"))
    with pytest.raises(Killed), store.changing(gallery.id, {ahead: lambda file: file.write(b"x")}) as (connection, _):
        store.put(connection, inside, lambda file: file.write(b"x"))
        raise Killed
    assert files(store, gallery) == [ahead, inside, unknown] and store.unaccounted() == [unknown]
    store.sweep()
    assert files(store, gallery) == [unknown] and store.drafts.pending() == set()


def test_a_reader_follows_samples_into_a_rewritten_pack(store, gallery):
    regions = [region(0), region(1, (30, 24, 3)), region(2, (10, 8))]
    rows = enroll(store, gallery, regions)
    with store.changing(gallery.id) as (connection, _):
        samples.remove(connection, gallery.id, [rows[0].id])
        packs.taint(connection, gallery.id, rows[:1])
        packs.rewrite(store, connection, gallery.id, packs.first_tainted(connection, gallery.id))
    store.sweep(gallery.id)
    assert [values.tolist() for _, values, _ in packs.read(store, gallery.id, rows)] == [
        r.tolist() for r in regions[1:]
    ]
    assert [store.blobs.read(key) for key in files(store, gallery)] == [regions[1].tobytes() + regions[2].tobytes()]


def test_a_new_analysis_replaces_the_old_one_in_its_pack_alone(store, gallery):
    def analysis(value):
        return Analysis(f"finder {value}", np.full((5, 2), value, np.float32), np.full(4 * value, value, np.float32))

    regions = [Region(region(n), analysis=analysis(n) if n else None) for n in range(4)]
    for part in (regions[:3], regions[3:]):
        with store.changing(gallery.id) as (connection, locked):
            Intake(connection, locked, [Arrival.of("a", None, one) for one in part]).commit(store)
            rows = samples.between(connection, gallery.id, 0, 2**62)
    packs.replace_analyses(store, gallery.id, {1: analysis(9), rows[0].id: analysis(7), rows[1].id: analysis(8)})
    stored = list(packs.read(store, gallery.id, rows))
    assert [one.values.tolist() for one in stored] == [one.values.tolist() for one in regions]
    assert [one.analysis.embedding.tolist() for one in stored] == [[value] * 4 * value for value in (7, 8, 2, 3)]
    assert len(files(store, gallery)) == 2 and rows[3].pack in files(store, gallery)


def test_a_snapshot_does_not_see_a_later_commit(store, gallery):
    with store.reading(gallery.id) as (connection, _):
        enroll(store, gallery, [region(0)])
        assert samples.between(connection, gallery.id, 0, 2**62) == []


def test_a_model_file_never_loads_a_pickle(tmp_path):
    class Hostile:
        def __reduce__(self):
            return open, (tmp_path / "ran", "w")

    good, hostile = io.BytesIO(), io.BytesIO()
    Recognizer("vector").fit(np.eye(4), ["a", "a", "b", "b"]).save(good)
    good.seek(0)
    np.savez(hostile, **dict.fromkeys(np.load(good), np.array([Hostile()])))
    hostile.seek(0)
    with pytest.raises((NearspanError, ValueError)):
        Recognizer.load(hostile)
    assert not (tmp_path / "ran").exists()
