"""Nothing is deleted that the service cannot show to be its own rubbish, and a backup is whole or says why not."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from app.storage.folder import Folder
from tests.support.folders import contents, flip_a_byte, query, strays
from tests.support.server import Server, ok, wait_until


@pytest.fixture(scope="module")
def stopped(tmp_path_factory):
    """A data folder, and beside it its catalogue from before the last enrolment and the second gallery."""
    with Server(tmp_path_factory.mktemp("stopped")) as server:
        first = server.api.gallery("vector", 8, train={}, name="first")
        query(server.folder, f"VACUUM INTO '{server.home / 'older.db'}'")
        ok(first.enroll("late", 17, [0]), 201)
        server.api.gallery("vector", 2, name="second")
    query(server.folder, "PRAGMA wal_checkpoint(TRUNCATE)")
    return server


@pytest.fixture
def copy(stopped, tmp_path):
    server = Server(tmp_path)
    shutil.copytree(stopped.folder, server.folder)
    return server


def forget_everything(catalogue):
    for table in ("galleries", "jobs", "packs", "models"):
        query(catalogue.parent, f"DELETE FROM {table}")


@pytest.mark.parametrize(
    ("lose", "cause"),
    [(os.unlink, "is missing"), (lambda path: path.write_bytes(b""), "is empty"), (forget_everything, "knows none")],
)
def test_files_without_their_catalogue_are_refused_untouched(copy, lose, cause):
    lose(copy.folder / "catalogue.db")
    before = contents(copy.folder)
    refused = copy.command("serve", "--port", str(copy.port), timeout=60)
    assert refused.returncode == 2 and cause in refused.stderr and "catalogue.db" in refused.stderr
    assert contents(copy.folder) == before


@pytest.mark.slow
def test_an_older_catalogue_costs_no_file_until_they_are_pruned(copy, stopped):
    shutil.copy(stopped.home / "older.db", copy.folder / "catalogue.db")
    unknown = strays(copy.folder)
    assert len(unknown) == 3
    with copy:
        assert "nearspan prune" in copy.log.read_text()
        ok(copy.api.delete("/v1/galleries/first/subjects/s0"), 204)
        wait_until(lambda: not ok(copy.api.get("/v1/galleries/first"))["erasure_pending"])
        assert copy.command("prune").returncode == 2 and strays(copy.folder) == unknown
        assert "Removed 3 files" in copy.command("prune", "--yes").stdout and strays(copy.folder) == set()


@pytest.mark.slow
def test_other_peoples_files_outlive_a_restore_and_a_server(stopped, tmp_path):
    theirs = ["galleries/Ada/1.jpg", "galleries/001/a.pack", "galleries/0123456789ab/1.jpg", "tmp/backup.db", "reserve"]
    server = Server(tmp_path)
    for name in theirs:
        (server.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (server.folder / name).write_bytes(b"theirs")
    backup = stopped.command("backup", "-", text=False).stdout
    refused = server.command("restore", "-", input=backup, text=False)
    assert refused.returncode == 2 and b"holds data already, in galleries" in refused.stderr
    with server:
        gallery = server.api.gallery("vector", 2, train={})
        ok(server.api.delete(gallery.path), 204)
        wait_until(lambda: not query(server.folder, "SELECT 1 FROM galleries"))
    assert [contents(server.folder)[name] for name in theirs] == [b"theirs"] * len(theirs)


@pytest.mark.slow
def test_a_backup_names_every_damaged_file(copy, tmp_path):
    missing, cut, altered, *whole = sorted(copy.folder.glob("galleries/*/*.pack"))
    [model] = copy.folder.glob("galleries/*/*.npz")
    missing.unlink()
    cut.write_bytes(cut.read_bytes()[:-1])
    flip_a_byte(altered)
    flip_a_byte(model)
    refused = copy.command("backup", "all.tar")
    assert refused.returncode == 2 and not (copy.home / "all.tar").exists()
    assert all(str(path) in refused.stderr for path in (missing, cut, altered, model))
    assert not any(path.name in refused.stderr for path in whole)
    assert copy.command("backup", "all.tar", "--allow-damage").returncode == 0
    restored = Server(tmp_path / "restored")
    restored.home.mkdir()
    assert cut.name in restored.command("restore", copy.home / "all.tar").stderr
    assert (restored.folder / whole[0].relative_to(copy.folder)).read_bytes() == whole[0].read_bytes()


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid(), reason="acting as another user needs root on Linux")
def test_a_volume_that_root_owns_is_used_and_its_contents_are_private(tmp_path, monkeypatch):
    tmp_path.chmod(0o777)
    monkeypatch.chdir(tmp_path)
    os.seteuid(10001)
    try:
        Folder(Path()).prepare()
    finally:
        os.seteuid(0)
    assert {(path.stat().st_uid, path.stat().st_mode & 0o777) for path in tmp_path.iterdir()} == {(10001, 0o700)}
