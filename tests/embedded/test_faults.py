"""A full disk, damaged files and storage that goes away."""

import shutil
import subprocess

import numpy as np
import pytest

from tests.support.folders import flip_a_byte, holding, query, strays
from tests.support.pictures import archive_of, npy, zipped
from tests.support.server import Server, ok, problem, wait_until
from tests.support.sightings import keep, listed, recording, see


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", disk], capture_output=True).returncode:
        pytest.skip("mounting a small disk needs root on Linux")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def fill(disk):
    with pytest.raises(OSError, match="No space"), (disk / "filler").open("ab", buffering=0) as filler:
        for _ in range(9000):
            filler.write(bytes(4096))


def test_a_full_disk_is_a_507_that_harms_nothing(tmp_path, small_disk):
    with Server(tmp_path, env={"NEARSPAN_DATA_DIR": str(small_disk / "data")}) as server:
        gallery = server.api.gallery("knuckle", 4, train={"method": "nomr"})
        before = gallery.read()
        fill(small_disk)
        problem(gallery.enroll("new", 9), 507, "storage_full")
        problem(gallery.load(archive_of("knuckle", range(5, 30))), 507, "storage_full")
        problem(gallery.train({"method": "nomr"}), 507, "storage_full")
        assert (gallery.read(), gallery.best(2), strays(small_disk / "data")) == (before, "s2", set())
        ok(server.api.delete(f"{gallery.path}/subjects/s0"), 204)

        (small_disk / "filler").unlink()
        ok(gallery.enroll("new", 9), 201)
        wait_until(lambda: not gallery.read()["erasure_pending"])
        assert gallery.best(9) == "new" and query(small_disk / "data", "PRAGMA integrity_check") == [("ok",)]


def test_nothing_but_a_deletion_can_use_the_reserve_of_a_full_disk(tmp_path, small_disk):
    with Server(tmp_path, env={"NEARSPAN_DATA_DIR": str(small_disk / "data")}) as server:
        gallery, api = recording(server.api, subjects=12), server.api
        key = ok(api.post("/v1/keys", json={"name": "lost", "role": "admin"}), 201)
        for subject in range(12):
            see(gallery, subject)
        fill(small_disk)
        for subject in range(10):
            for refused in (
                gallery.classify(subject, source="gate"),
                api.put(f"{gallery.path}/subjects/new", json={"metadata": {}}),
                api.post("/v1/galleries", json={"name": "new", "kind": "vector"}),
                api.post("/v1/keys", json={"name": "new", "role": "admin"}),
            ):
                problem(refused, 507, "storage_full")
            ok(api.delete(f"{gallery.path}/subjects/s{subject}"), 204)
            assert len(listed(gallery)) == 11 - subject
        ok(api.delete(f"/v1/keys/{key['id']}"), 204)
        assert ok(api.get(f"{gallery.path}/attendance"))["items"] and gallery.best(11) == "s11"
        (small_disk / "filler").unlink()
        assert see(gallery, 11, "gate") and len(listed(gallery)) == 3


@pytest.mark.slow
def test_deleting_a_gallery_whose_rows_outgrow_the_reserve_makes_room(tmp_path, small_disk):
    with Server(tmp_path, env={"NEARSPAN_DATA_DIR": str(small_disk / "data")}) as server:
        gallery = server.api.gallery("vector")
        ok(gallery.load(zipped({"a/all.npy": npy(np.random.default_rng(0).random((16_000, 96), np.float32))})))
        gallery.settle()
        query(small_disk / "data", "PRAGMA wal_checkpoint(TRUNCATE)")
        fill(small_disk)
        ok(server.api.delete(gallery.path), 204)
        wait_until(lambda: not query(small_disk / "data", "SELECT 1 FROM galleries"), what="the erasure")
        server.api.gallery("vector", 2)


@pytest.mark.slow
def test_sightings_that_fill_a_disk_can_be_read_and_deleted(tmp_path, small_disk):
    with Server(tmp_path, env={"NEARSPAN_DATA_DIR": str(small_disk / "data")}) as server:
        gallery, answered = recording(server.api), 0
        (small_disk / "filler").write_bytes(bytes(20 * 2**20))
        while (answer := gallery.classify(90, range(200), source=f"{answered:0200}")).status_code == 200:
            answered += 200
            for door in range(20):
                answered += gallery.classify(0, source=f"{answered} {door}").status_code == 200
            ok(server.api.get(f"{gallery.path}/sightings?limit=1"))
        problem(answer, 507, "storage_full")
        assert len(listed(gallery)) == answered > 0
        ok(server.api.delete(f"{gallery.path}/subjects/s0"), 204)
        ok(keep(gallery, 0))
        assert query(small_disk / "data", "SELECT count(*) FROM sightings") == [(0,)]


@pytest.mark.slow
def test_a_full_disk_can_be_backed_up_whether_or_not_the_server_runs(tmp_path, small_disk):
    with Server(tmp_path, env={"NEARSPAN_DATA_DIR": str(small_disk / "data")}) as server:
        gallery = server.api.gallery("vector", 3, train={})
        fill(small_disk)
        assert server.command("backup", "running.tar").returncode == 0
    fill(small_disk)
    assert server.command("backup", "stopped.tar").returncode == 0
    for name in ("running", "stopped"):
        restored = Server(tmp_path, env={"NEARSPAN_DATA_DIR": name})
        assert restored.command("restore", f"{name}.tar").returncode == 0
        assert query(tmp_path / name, "SELECT name, samples FROM galleries") == [(gallery.name, 12)]
    with restored:
        assert gallery.via(restored.api).best(1) == "s1"


@pytest.mark.slow
def test_a_damaged_model_is_reported_and_retrained_while_other_galleries_serve(tmp_path):
    damages = [flip_a_byte, lambda path: path.write_bytes(path.read_bytes()[:999]), lambda path: path.unlink()]
    with Server(tmp_path) as server:
        *hurt, whole = [server.api.gallery("knuckle", 3, train={}) for _ in range(len(damages) + 1)]
        server.stop()
        for damage, (file,) in zip(
            damages, query(server.folder, "SELECT file FROM models ORDER BY created"), strict=False
        ):
            damage(server.folder / "galleries" / file)
        server.start()
        for gallery in hurt:
            assert "damaged" in problem(gallery.classify(1), 409, "not_trained")
            assert gallery.models()[0]["damaged"] and whole.best(1) == "s1"
            ok(gallery.enroll("new", 5, [0]), 201)
            ok(gallery.train())
            problem(server.api.post(f"{gallery.path}/models/1/activate"), 409, "not_trained")
            assert gallery.best(1) == "s1"


def test_readiness_fails_while_the_folder_is_away(tmp_path):
    with Server(tmp_path) as server:
        gallery = server.api.gallery("vector", 2)
        shutil.move(server.folder, tmp_path / "away")
        problem(server.api.get("/readyz"), 503, "storage_unavailable")
        problem(gallery.enroll("new", 5), 503, "storage_unavailable")
        ok(server.api.get("/healthz"))
        shutil.move(tmp_path / "away", server.folder)
        ok(server.api.get("/readyz"))
        ok(gallery.enroll("new", 5), 201)


def test_an_erasure_in_a_damaged_pack_loses_no_more_than_was_lost(server):
    gallery = server.api.gallery("knuckle")
    ok(gallery.load(archive_of("knuckle", range(3), prefix="Quenby")))
    ok(gallery.train())
    ids = [sample["id"] for sample in ok(server.api.get(f"{gallery.path}/subjects/Quenby2"))["samples"]]
    [pack] = server.folder.glob(f"galleries/{ids[0].partition('-')[0]}/*.pack")
    pack.write_bytes(pack.read_bytes()[:-1])
    ok(server.api.delete(f"{gallery.path}/subjects/Quenby0"), 204)
    assert ids[-1] in wait_until(lambda: gallery.jobs()[0]["error"])["detail"]
    assert gallery.read()["erasure_pending"] and not holding(server.folder, b"Quenby0")
    assert [server.api.get(f"{gallery.path}/samples/{one}/image").status_code for one in ids] == [200, 200, 200, 503]
    ok(server.api.delete(f"{gallery.path}/samples/{ids[-1]}"), 204)
    wait_until(lambda: not gallery.read()["erasure_pending"])
    assert gallery.best(2) == "Quenby2"


@pytest.mark.slow
def test_an_export_over_a_damaged_pack_fails_before_its_first_byte(server):
    gallery = server.api.gallery("vector")
    for subject in range(3):  # The first two fill a file of the export, which would be on its way.
        vectors = np.random.default_rng(subject).integers(1, 9, (40, 16_000)).tolist()
        enrolled = ok(
            server.api.post(f"{gallery.path}/enroll", json={"subject": f"s{subject}", "vectors": vectors}), 201
        )
    last = enrolled["samples"][-1]["id"]
    pack = max(server.folder.glob(f"galleries/{last.partition('-')[0]}/*.pack"))
    pack.write_bytes(pack.read_bytes()[:-1])
    detail = problem(server.api.get(f"{gallery.path}/export"), 503, "storage_unavailable")
    assert pack.name in detail and last in detail
    ok(server.api.delete(gallery.path), 204)
