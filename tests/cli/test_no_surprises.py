"""Preconditions, merges, near misses and chosen faces, through the command line and so the client."""

import json

import pytest

from nearspan import Client, NearspanError
from tests.console.driving import photo
from tests.support.pictures import picture, zipped
from tests.support.server import ok


def shown(run, gallery, name):
    return json.loads(run(f"subject show {gallery.name} {name} --json").stdout)


def test_a_stale_tag_changes_nothing(run, api, server):
    gallery = api.gallery("vector", subjects=1)
    tag = shown(run, gallery, "s0")["etag"]
    run(f"subject set {gallery.name} s0 team=IT --display-name Ann --if-match '{tag}'")
    now = shown(run, gallery, "s0")
    assert (now["metadata"], now["display_name"]) == ({"team": "IT"}, "Ann")
    for change in (f"set {gallery.name} s0 team=HR", f"rename {gallery.name} s0 Bo", f"set {gallery.name} gone"):
        assert "subject_changed" in run(f"subject {change} --if-match '{tag}'", 2).stderr
    with Client(server.url, server.key) as client, pytest.raises(NearspanError, match="subject_changed"):
        client.update_subject(gallery.name, "s0", display_name="Bo", if_match=tag)
    assert shown(run, gallery, "s0") == now and gallery.subjects().keys() == {"s0"}


@pytest.mark.parametrize("name", ["s0", "newcomer"])
def test_setting_a_field_keeps_one_that_was_set_meanwhile(run, api, monkeypatch, name):
    gallery, write = api.gallery("vector", subjects=1), Client.set_metadata

    def overtaken(*arguments, **options):
        monkeypatch.setattr(Client, "set_metadata", write)
        ok(api.put(f"{gallery.path}/subjects/{name}", json={"metadata": {"floor": 3}}))
        return write(*arguments, **options)

    monkeypatch.setattr(Client, "set_metadata", overtaken)
    run(f"subject set {gallery.name} {name} team=IT")
    assert shown(run, gallery, name)["metadata"] == {"floor": 3, "team": "IT"}


def test_a_merge_keeps_what_is_preferred_and_names_what_it_drops(run, api):
    gallery = api.gallery("vector", subjects=2)
    run(f"subject set {gallery.name} s0 team=IT floor=1 desk=A")
    run(f"subject set {gallery.name} s1 team=HR floor=2 desk=")
    assert "--merge" in run(f"subject rename {gallery.name} s0 s1 --prefer team", 2).stderr
    assert run(f"subject rename {gallery.name} s0 s1 --merge --prefer team").stderr.splitlines() == [
        "Dropped the floor of s0, 1, and kept 2.",
        "Dropped the team of s1, HR, and kept IT.",
    ]
    assert shown(run, gallery, "s1")["metadata"] == {"team": "IT", "floor": "2", "desk": "A"}


def test_the_trail_is_searched_by_a_display_name_or_a_number(run, api):
    gallery = api.gallery("vector", subjects=2)
    run(f"subject set {gallery.name} s1 --display-name 'Zoë Adler'")
    for narrowed in ("--search zoe", "--subject-id 2"):
        entries = json.loads(run(f"audit --gallery {gallery.name} {narrowed} --json").stdout)
        assert [(one["subject"], one["action"]) for one in entries] == [("s1", "set_display_name"), ("s1", "enroll")]


@pytest.mark.parametrize("command", ["enroll {} people", "import {} people.zip"])
def test_near_misses_are_asked_about_and_answered(run, api, write, command):
    gallery = api.gallery()
    for subject, name in enumerate(["Ann Lee", "Lína"]):
        ok(gallery.enroll(name, subject, [0]), 201)
    files = {"people/ann lee/1.png": picture("face_crop", 0, 1), "people/Lina/1.png": picture("face_crop", 2, 0)}
    write({**files, "people.zip": zipped(files)})
    line = f"{command.format(gallery.name)} --ask-similar"
    asked = run(line, 2).stderr
    assert "--same-as NAME=SUBJECT" in asked and "'Lina': 'Lína'; 'ann lee': 'Ann Lee'" in asked
    assert "NAME=SUBJECT" in run(f"{line} --same-as Lina", 2).stderr
    run(f"{line} --same-as 'ann lee=Ann Lee' --same-as Lina=Lina")
    assert gallery.subjects() == {"Ann Lee": 2, "Lina": 1, "Lína": 1}


def test_any_face_of_a_group_is_compared_and_imported_by_its_box(run, api, write):
    write({"one.png": photo(1), "pair.png": photo(0, 1), "pair.zip": zipped({"Bo/pair.png": photo(0, 1)})})
    found = json.loads(run("detect pair.png --json").stdout)["results"]
    other, same = (",".join(map(str, box)) for box in sorted(face["box"] for face in found))
    run(f"compare one.png pair.png --second-box {same}")
    run(f"compare pair.png one.png --first-box {other}", 1)
    assert "--first-box takes four" in run("compare pair.png one.png --first-box 1,2", 2).stderr
    gallery = api.gallery("face")
    run(f"import {gallery.name} pair.zip --box {same}")
    assert gallery.subjects() == {"Bo": 1}
