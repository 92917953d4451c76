"""A restore does not bring back whoever was erased since the backup, nor a revoked key."""

import json

import pytest

from tests.api.test_keys import key_for
from tests.storage.test_clock import restore, saved
from tests.support.folders import holding
from tests.support.server import Api, Server, ok, problem
from tests.support.sightings import keep, listed, see

pytestmark = pytest.mark.slow


def live_on(server, back_up):
    """Change all that a restore would undo. Return a check that it is so on another server."""
    api, gallery, doomed = server.api, server.api.gallery("vector", 6), server.api.gallery("vector", 1)
    subjects = f"{gallery.path}/subjects"
    ok(api.patch(f"{subjects}/s0", json={"display_name": "Quenby"}))
    ok(keep(gallery, 30))
    (revoked, _), (kept, _) = key_for(server, "enroll"), key_for(server, "recognize")
    see(gallery, 5, false_match_rate=1)
    [sighting] = listed(gallery)
    back_up()
    ok(api.delete(f"{gallery.path}/sightings/{sighting['id']}"), 204)
    ok(api.patch(f"{subjects}/s0", json={"name": "renamed"}))
    ok(gallery.enroll("newer", 7), 201)
    ok(api.patch(f"{subjects}/s1", json={"name": "newer", "merge": True}))
    ok(api.patch(f"{subjects}/s4", json={"expires": "2999-01-01"}))
    sample = ok(api.get(f"{subjects}/s3"))["samples"][0]["id"]
    for path in ("renamed", "newer", "s2/samples"):
        ok(api.delete(f"{subjects}/{path}"), 204)
    for path in (f"{gallery.path}/samples/{sample}", doomed.path, f"/v1/keys/{revoked['id']}"):
        ok(api.delete(path), 204)
    ok(api.delete(f"{api.gallery('vector', 1, name=doomed.name).path}/subjects/s0"), 204)
    ok(keep(gallery, 7))
    gallery.settle()
    (server.home / "trail.json").write_text(server.command("audit", "--limit", "0", "--json").stdout)

    def check(again):
        now = gallery.via(again.api)
        assert now.subjects() == {"s2": 0, "s3": 3, "s4": 4, "s5": 4} and now.read()["keep_sightings_days"] == 7
        assert ok(again.api.get(f"{subjects}/s4"))["expires"] == "2999-01-01"
        problem(again.api.get(doomed.path), 404, "gallery_not_found")
        assert [Api(again.url, key["key"]).get("/v1/networks").status_code for key in (revoked, kept)] == [401, 200]
        assert listed(now) == []
        now.settle()
        assert now.best(5) == "s5"

    return check, revoked


@pytest.mark.embedded
def test_a_restore_repeats_the_old_folders_deletions_or_says_what_is_back(new_server, tmp_path):
    old = new_server().start()
    check, revoked = live_on(old, lambda: old.command("backup", tmp_path / "backup.tar"))
    old.stop()
    trail = json.loads((old.home / "trail.json").read_text())
    (tmp_path / "newest.json").write_text(json.dumps(trail[:5]))

    plain = Server(tmp_path, env={"NEARSPAN_DATA_DIR": "plain"})
    assert "no audit trail" in plain.command("restore", "backup.tar", "--replay", "backup.tar").stderr
    said = plain.command("restore", "backup.tar").stdout
    assert "under an hour old" in said and revoked["id"] in said
    assert "does not reach back" in plain.command("replay", "newest.json").stderr

    new = Server(tmp_path)
    said = new.command("restore", "backup.tar", "--replay", old.folder)
    assert said.returncode == 0 and "delete_subject" in said.stdout, said.stderr
    with new:
        check(new)
        assert not holding(new.folder, b"Quenby")
        ok(new.api.gallery("vector").enroll("joiner", 9), 201)
    assert "has been added to" in new.command("replay", old.folder).stderr


def test_a_saved_trail_is_replayed_on_any_storage_and_may_be_again(new_server, store_of):
    server, backups = new_server().start(), []
    store = store_of(server)

    def back_up():
        backups.extend([saved(store), {key: store.blobs.read(key) for key in store.blobs.sizes()}])

    check, _ = live_on(server, back_up)
    server.stop()
    restore(store, backups[0])
    for key, data in backups[1].items():
        store.blobs.put(key, lambda file, data=data: file.write(data))
    for _ in range(2):
        ended = server.command("replay", "trail.json")
        assert ended.returncode == 0, ended.stderr
    check(server.start())
