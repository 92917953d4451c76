"""Unknown faces, with the test networks on news photos."""

import io
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from app.services.sightings import visitor_groups
from app.settings import Settings
from app.storage import galleries
from app.storage.records import InboxEntry
from app.storage.visitors import pack_face
from app.wiring import assemble
from tests.support.server import ok, problem, wait_until
from tests.support.sightings import at, keep, listed

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(unstarted, networks):
    with unstarted(env={"NEARSPAN_NETWORKS_DIR": str(networks)}) as running:
        yield running


@pytest.fixture
def people(shared_data):
    return [sorted(folder.glob("*.jpg")) for folder in sorted((shared_data / "photos").iterdir())]


@pytest.fixture
def gallery(server, people):
    gallery = server.api.gallery("face")
    for number, photos in enumerate(people[:3]):
        files = [("files", path.read_bytes()) for path in photos[:2]]
        ok(server.api.post(f"{gallery.path}/enroll", data={"subject": f"m{number}"}, files=files), 201)
    ok(gallery.train())
    ok(keep(gallery, keep_unknown_faces=True))
    return gallery


def show(gallery, photo, source="door", **more):
    asked = {"source": source, "liveness": "off", "max_faces": 1, **more}
    return ok(gallery.api.post(f"{gallery.path}/classify", content=photo.read_bytes(), params=asked))["results"][0]


def visitors(gallery):
    return gallery.api.everything(f"{gallery.path}/visitors", limit=7)


def stored_faces(store, gallery):
    prefix = visitors(gallery)[0]["id"].partition("-")[0]
    return lambda: [key for key in store.blobs.sizes(prefix) if key.endswith(".face")]


def test_twenty_strangers_make_at_most_24_groups_and_none_mixes_people(gallery, people):
    shown = [(who, photo) for who in range(40, 60) for photo in people[who][:4]]
    random.Random(0).shuffle(shown)
    for who, photo in shown:
        show(gallery, photo, f"{who} {photo.stem}")
    groups = {}
    for one in listed(gallery):
        if one["subject"] is None:
            groups.setdefault(one["visitor"], []).append(one["source"].split()[0])
    assert {one["id"]: one["sighting_count"] for one in visitors(gallery)} == {v: len(g) for v, g in groups.items()}
    assert 20 <= len(groups) <= 24 and all(len(set(group)) == 1 for group in groups.values())


def test_a_visitor_is_named_by_one_call_and_another_is_erased(server, store_of, gallery, people):
    for photo in [*people[40][:7], *people[41][:1] * 3]:
        show(gallery, photo)
    dismissed, *_, named = visitors(gallery)
    assert (len(named["pictures"]), named["sighting_count"], len(dismissed["pictures"])) == (5, 1, 1)
    files = stored_faces(store_of(server), gallery)
    picture = server.api.get(f"{gallery.path}/visitors/{named['id']}/pictures/{named['pictures'][0]}")
    assert np.asarray(Image.open(io.BytesIO(picture.content))).shape == (160, 160, 3)

    enrolled = ok(server.api.post(f"{gallery.path}/visitors/{named['id']}/enroll", json={"subject": "Zoë"}), 201)
    assert len(enrolled["samples"]) == 5 and [one["subject"] for one in listed(gallery, subject="Zoë")] == ["Zoë"]
    assert show(gallery, people[40][8])["subject"] == "Zoë"
    problem(server.api.get(f"{gallery.path}/visitors/{named['id']}"), 404, "visitor_not_found")

    for other in visitors(gallery):
        ok(server.api.delete(f"{gallery.path}/visitors/{other['id']}"), 204)
    assert gallery.read()["erasure_pending"] and {one["subject"] for one in listed(gallery)} == {"Zoë"}
    wait_until(lambda: not gallery.read()["erasure_pending"])
    assert files() == []


def test_of_all_who_name_or_dismiss_a_visitor_at_once_one_succeeds(server, gallery, people):
    for who in range(40, 46):
        show(gallery, people[who][0], str(who))
        path = f"{gallery.path}/visitors/{visitors(gallery)[0]['id']}"
        names = [f"{who} {letter}" for letter in "ab"]
        with ThreadPoolExecutor(3) as pool:
            racing = [pool.submit(server.api.post, f"{path}/enroll", json={"subject": name}) for name in names]
            time.sleep(0.004 * (who - 40))
            racing.append(pool.submit(server.api.delete, path))
        statuses = [one.result().status_code for one in racing]
        assert sorted(statuses) in ([201, 404, 404], [204, 404, 404])
        named = [name for name, status in zip(names, statuses, strict=False) if status == 201]
        assert [name for name in names if name in gallery.subjects()] == named
        assert [one["subject"] for one in listed(gallery, source=str(who))] == named


def test_a_naming_that_is_killed_at_its_last_step_has_not_begun(server, store_of, gallery, people):
    show(gallery, people[40][0])
    [visitor], before = visitors(gallery), gallery.subjects()
    naming = f"""
import os
from app.settings import Settings
from app.storage import audit
from app.storage.records import Key
from app.wiring import assemble
record = audit.record
audit.record = lambda *given, **more: os._exit(9) if given[2] == "enroll_visitor" else record(*given, **more)
services, key = assemble(Settings.from_environment()), Key("k", "k", "admin", None, 0)
services.visitors.enroll(key, services.catalogue.gallery(key, "{gallery.name}"), "{visitor["id"]}", "Ada")
"""
    assert subprocess.run([sys.executable, "-c", naming], env=server.env).returncode == 9
    assert (visitors(gallery), gallery.subjects()) == ([visitor], before)
    ok(server.api.delete(f"{gallery.path}/visitors/{visitor['id']}"), 204)
    wait_until(lambda: not gallery.read()["erasure_pending"])
    stored = store_of(server).blobs.sizes(visitor["id"].partition("-")[0])
    assert sum(key.endswith((".pack", ".face")) for key in stored) == len(before)


def test_pictures_expire_and_go_when_they_are_turned_off(server, store_of, gallery, people):
    show(gallery, people[40][0], first_seen=at(-10 * 86400))
    show(gallery, people[41][0])
    files = stored_faces(store_of(server), gallery)
    ok(keep(gallery, 5))
    wait_until(lambda: not gallery.read()["erasure_pending"])
    assert len(visitors(gallery)) == len(files()) == 1
    ok(keep(gallery, 5, keep_unknown_faces=False))
    wait_until(lambda: not gallery.read()["erasure_pending"])
    assert (visitors(gallery), files(), [one["visitor"] for one in listed(gallery)]) == ([], [], [None])


def test_the_oldest_visitor_makes_room(server, store_of, gallery, people, monkeypatch):
    for who in (40, 41):
        show(gallery, people[who][0], str(who))
    files = stored_faces(store_of(server), gallery)
    services = assemble(Settings.from_environment())
    monkeypatch.setattr(visitor_groups, "MOST_VISITORS", 2)
    with services.store.database.read() as connection:
        row = galleries.by_name(connection, gallery.name)
    [face] = services.modalities["face"].probes(people[42][0].read_bytes(), None, 1)
    services.recorder._merge([InboxEntry(row.id, None, "42", time.time(), time.time(), 0.0, pack_face(face))])
    services.store.sweep(row.id)
    services.store.database.close()
    assert [(one["source"], bool(one["visitor"])) for one in listed(gallery)] == [
        ("42", True),
        ("41", True),
        ("40", False),
    ]
    assert len(files()) == 2


def test_a_stranger_who_lingers_is_one_sighting_even_where_no_face_is_kept(gallery, people):
    ok(keep(gallery, keep_unknown_faces=False))
    for photo in (people[40][0], people[41][0], people[40][1], people[40][0]):
        show(gallery, photo)
    other, lingering = listed(gallery)
    assert lingering["first_seen"] < other["first_seen"] == other["last_seen"] < lingering["last_seen"]
    assert visitors(gallery) == []


def test_a_missed_member_is_suggested_and_only_the_shown_pictures_are_enrolled_until_that_is_undone(
    server, gallery, people
):
    api = server.api
    for photo in people[40][:4]:
        show(gallery, photo, f"late {photo.stem}", liveness="off")
    late = max(visitors(gallery), key=lambda one: len(one["pictures"]))
    [known] = ok(
        api.post(f"{gallery.path}/enroll", data={"subject": "0042"}, files={"files": people[40][9].read_bytes()}), 201
    )["samples"]
    ok(api.patch(f"{gallery.path}/subjects/0042", json={"display_name": "Ada"}))
    path = f"{gallery.path}/visitors/{late['id']}"
    likely = ok(api.get(path))["suggestion"]
    assert (likely["subject"], likely["display_name"], likely["sample_id"]) == ("0042", "Ada", known["id"])
    assert gallery.subjects()["0042"] == 1 and len(late["pictures"]) > 2

    shown = {"subject": "0042", "pictures": late["pictures"][:2], "sample_id": known["id"]}
    problem(api.post(f"{path}/enroll", json=shown | {"pictures": [late["id"]]}), 404, "visitor_not_found")
    problem(api.post(f"{path}/enroll", json=shown | {"subject": "renamed"}), 404, "sample_not_found")
    faces = [api.get(f"{path}/pictures/{picture}").content for picture in shown["pictures"]]
    enrolled = ok(api.post(f"{path}/enroll", json=shown), 201)["samples"]
    assert [api.get(f"{gallery.path}/samples/{sample['id']}/image").content for sample in enrolled] == faces
    assert gallery.subjects() == {"0042": 3, "m0": 2, "m1": 2, "m2": 2}
    assert len(listed(gallery, subject="0042")) == late["sighting_count"]

    ok(api.delete(f"{path}/enroll"), 204)
    problem(api.delete(f"{path}/enroll"), 404, "visitor_not_found")
    gallery.settle()
    back = ok(api.get(path))
    assert [api.get(f"{path}/pictures/{picture}").content for picture in back["pictures"]] == faces
    assert (back["sighting_count"], listed(gallery, subject="0042")) == (late["sighting_count"], [])
    ok(api.post(f"{path}/enroll", json={"subject": "mistyped"}), 201)
    ok(api.delete(f"{path}/enroll"), 204)
    assert gallery.subjects() == {"0042": 1, "m0": 2, "m1": 2, "m2": 2}


@pytest.mark.parametrize("what", ["", "/samples"], ids=["erased", "retired"])
def test_the_visitors_who_are_a_leaver_go_with_them_and_the_others_stay(server, store_of, gallery, people, what):
    for who in range(40, 45):
        for photo in people[who][:2]:
            show(gallery, photo, str(who), liveness="off")
    files = stored_faces(store_of(server), gallery)
    ok(
        server.api.post(f"{gallery.path}/enroll", data={"subject": "Ada"}, files={"files": people[40][9].read_bytes()}),
        201,
    )
    ok(server.api.delete(f"{gallery.path}/subjects/Ada{what}"), 204)
    assert {one["source"] for one in listed(gallery) if one["visitor"]} == {"41", "42", "43", "44"}
    gallery.settle()
    assert len(files()) == sum(len(one["pictures"]) for one in visitors(gallery)) == 8


def test_an_erasure_leaves_no_visitor_whom_the_list_took_for_that_person(server, gallery, people):
    """These photos make a visitor each, so each looks to the others like what their camera adds."""
    for photo in people[3][:3]:
        show(gallery, photo)
    badge = {"files": people[3][4].read_bytes()}
    ok(server.api.post(f"{gallery.path}/enroll", data={"subject": "Ada"}, files=badge), 201)
    assert {one["suggestion"]["subject"] for one in visitors(gallery)} == {"Ada"}
    ok(server.api.delete(f"{gallery.path}/subjects/Ada"), 204)
    assert visitors(gallery) == []
