"""What a release stored opens, whole, in every later one. The fixtures are synthetic, and are never made again."""

import json
import shutil
import sqlite3
import tarfile
from contextlib import closing
from operator import methodcaller
from pathlib import Path

import numpy as np
import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData, create_engine, text

from app.services.galleries.intake import digest
from app.settings import Settings
from app.storage import packs, samples, subjects
from app.storage.analyses import packed, unpacked
from app.storage.schema import MIGRATIONS
from app.wiring import assemble, prepare_storage
from nearspan.faces import FaceFinder
from tests.support.cluster import in_tables
from tests.support.folders import query
from tests.support.pictures import archive_of
from tests.support.server import Api, Gallery, Server, ok, problem

FIXTURES = sorted((Path(__file__).parents[1] / "fixtures").glob("format-*"))


def upgrade(connection, revision):
    setup = Config(attributes={"connection": connection})
    setup.set_main_option("script_location", str(MIGRATIONS))
    command.upgrade(setup, revision)


def unpack(fixture, folder):
    with tarfile.open(fixture / "backup.tar.gz") as tar:
        tar.extractall(folder, filter="data")


def install(folder, store):
    """Put a data folder's rows and files into empty storage, in the format that they have."""
    if store.folder:
        shutil.copytree(folder, store.folder.root)
        return
    with create_engine(f"sqlite:///{folder}/catalogue.db").connect() as old, store.database.write() as new:
        upgrade(new, old.scalar(text("SELECT version_num FROM alembic_version")))
        layout = MetaData()
        layout.reflect(old, only=lambda name, _: name != "alembic_version")
        for table in layout.sorted_tables:
            if rows := old.execute(table.select()).mappings().all():
                new.execute(table.insert(), rows)
    for path in folder.glob("galleries/*/*"):
        store.blobs.put(f"{path.parent.name}/{path.name}", methodcaller("write", path.read_bytes()))


@pytest.fixture(scope="module", params=FIXTURES, ids=lambda folder: folder.name)
def opened(request, unstarted, tmp_path_factory):
    server = unstarted()
    if request.config.getoption("cluster"):
        unpack(request.param, folder := tmp_path_factory.mktemp("stored"))
        with pytest.MonkeyPatch.context() as patch:
            for name, value in server.env.items():
                patch.setenv(name, value)
            store = assemble(Settings.from_environment(), FaceFinder()).store
            with closing(store.database):
                install(folder, store)
    else:
        assert server.command("restore", request.param / "backup.tar.gz").returncode == 0
    with server:
        yield request.param, server, json.loads((request.param / "answers.json").read_text())


def test_the_analyses_of_catalogue_0006_move_into_their_packs(request, new_server, store_of, tmp_path):
    unpack(FIXTURES[1], tmp_path)
    embedding = np.random.default_rng(0).normal(size=128).astype("<f2")
    [(gallery_id,)] = query(tmp_path, "SELECT id FROM galleries WHERE name = 'face'")
    own = f"WHERE gallery_id = {gallery_id}"
    [(analysis,)] = query(tmp_path, f"SELECT analysis FROM samples {own} AND id = 2")
    query(tmp_path, f"UPDATE samples SET analysis = x'{(analysis + embedding.tobytes()).hex()}' {own} AND id = 2")
    query(tmp_path, f"UPDATE samples SET analysis = NULL {own} AND id = 3")
    picture = f"{gallery_id}, 1, 1, 'file', 0, 'finder', x'{embedding.tobytes().hex()}'"
    query(tmp_path, f"INSERT INTO visitor_pictures VALUES ({picture})")
    before = query(tmp_path, f"SELECT content_digest, analysis FROM samples {own} ORDER BY id")
    store = store_of(server := new_server())
    install(tmp_path, store)
    prepare_storage(store)

    with store.database.read() as connection:
        rows = samples.between(connection, gallery_id, 0, 9)
    after = list(packs.read(store, gallery_id, rows))
    assert [digest(one.values.tobytes()) for one in after] == [content for content, _ in before]
    assert [packed(one.analysis) for one in after] == [packed(old and unpacked(old)) for _, old in before]
    assert after[1].analysis.embedding.tolist() == embedding.tolist()
    store.sweep()
    assert {key for key in store.blobs.sizes(rows[0].pack[:12]) if key.endswith(".pack")} == {rows[0].pack}
    if not store.folder:
        assert in_tables(request.getfixturevalue("engines"), server.env, embedding.tobytes()) == []


def test_every_stored_model_serves_under_its_version_and_gives_the_name_that_it_gave(opened):
    folder, server, stored = opened
    for kind, was in stored["galleries"].items():
        gallery = Gallery(server.api, kind, kind)
        assert gallery.subjects() == was["subjects"]
        for version, answer in was["models"].items():
            ok(server.api.post(f"{gallery.path}/models/{version}/activate"))
            now = ok(server.api.post(f"{gallery.path}/classify", content=(folder / f"{kind}.probe").read_bytes()))
            best, best_then = (one["results"][0]["candidates"][0] for one in (now, answer))
            assert now["model"] == answer["model"]
            assert best["subject"] == best_then["subject"]
            own = {one["id"] for one in ok(server.api.get(f"{gallery.path}/subjects/{best['subject']}"))["samples"]}
            assert {best["sample_id"], best_then["sample_id"]} <= own
            if now["results"][0]["box"] == answer["results"][0]["box"]:  # Versions of OpenCV differ by a pixel or two.
                assert best["sample_id"] == best_then["sample_id"]
            assert answer["results"][0]["subject"] in (None, now["results"][0]["subject"])
        assert ok(gallery.train())["result"]["samples"] == sum(was["subjects"].values())


def test_keys_jobs_and_the_audit_trail_are_kept(opened):
    folder, server, stored = opened
    ok(
        Api(server.url, stored["key"]).post(
            "/v1/galleries/vector/classify", content=(folder / "vector.probe").read_bytes()
        )
    )
    [job] = [job for job in server.api.everything("/v1/jobs") if job["type"] == "evaluate"]
    assert "s1" in server.api.get(f"/v1/jobs/{job['id']}/scores.csv").text
    assert "<svg" in server.api.get(job["result"]["plots"]["cmc"]).text
    assert server.api.everything("/v1/audit")[-1]["action"] == "create_gallery"


def test_its_exports_import(opened):
    folder, server, stored = opened
    for kind in ("face", "vector"):
        gallery = server.api.gallery(kind)
        ok(gallery.load((folder / f"{kind}-export.zip").read_bytes()))
        assert gallery.subjects() == stored["galleries"][kind]["subjects"]


def test_peoples_records_are_kept_from_catalogue_0013_on(opened):
    folder, server, stored = opened
    if folder.name < "format-0013":
        pytest.skip("That format has no such records.")
    api, copy = server.api, server.api.gallery("vector")
    for part, items in stored["staff"].items():
        now = api.everything(f"/v1/galleries/staff/{part}")
        assert [{field: one[field] for field in was} for one, was in zip(now, items, strict=True)] == items
    assert [row["hours"] for row in stored["staff"]["attendance"]] == [8.0, 8.5]
    again = ok(Gallery(api, "staff", "vector").load(archive_of("vector", range(4))))["result"]
    assert {one["code"] for one in again["warnings"]} >= {"erased_before", "retired"}
    ok(copy.load((folder / "staff-export.zip").read_bytes()))
    first, leaver, _ = api.everything(f"{copy.path}/subjects")
    assert (first["display_name"], first["expires"]) == ("Zoë Adler", "2999-03-31") and leaver["retired"]


def test_an_export_in_format_2_imports(api):
    gallery = api.gallery("vector")
    ok(gallery.load((FIXTURES[0].parent / "export-2.zip").read_bytes()))
    assert gallery.subjects() == {"0042": 2, "Zoë": 0}
    subject = ok(api.get(f"{gallery.path}/subjects/0042"))
    assert subject["metadata"] == {"Name": "Ada", "floors": [1, 3]} and subject["samples"][0]["created"] < 1.8e9
    assert subject["display_name"] == "Ada"


def test_display_names_are_filled_in_from_the_metadata_of_catalogue_0006():
    held = [
        {"Vorname": "Jörg", "Nachname": "Groß"},
        {"Employee name": "Ada"},
        {"name": 7, "Team": "IT"},
        {"Name": "\0"},
    ]
    with create_engine("sqlite://").begin() as connection:
        upgrade(connection, "0006")
        rows = [(number, str(number), json.dumps(metadata)) for number, metadata in enumerate(held)]
        columns = "gallery_id, id, name, metadata, samples, revision"
        connection.exec_driver_sql(f"INSERT INTO subjects ({columns}) VALUES (1, ?, ?, ?, 0, 1)", rows)
        upgrade(connection, "head")
        found = subjects.everyone(connection, 1)
    assert [one.display_name for one in found] == ["Jörg Groß", "Ada", None, None]
    assert [one.metadata for one in found] == held


def test_names_of_catalogue_0001_are_folded_again():
    names = ["Zoë", "Łukasz Wałęsa", None, "de la Cruz"]
    with create_engine("sqlite://").begin() as connection:
        upgrade(connection, "0001")
        rows = [(number, name, name and name.lower()) for number, name in enumerate(names)]
        connection.exec_driver_sql("INSERT INTO subjects VALUES (1, ?, ?, ?, 1, 1)", rows)
        upgrade(connection, "head")

        def listed(search="", like=""):
            return [subject.name for subject in subjects.page(connection, 1, search, "", 9, like)]

        assert listed() == ["de la Cruz", "Łukasz Wałęsa", "Zoë"]
        assert listed("walesa") == listed(like="lukasz_walesa") == ["Łukasz Wałęsa"]


@pytest.mark.embedded
def test_a_stored_gallery_takes_the_choices_and_the_networks_of_its_active_model(tmp_path):
    server = Server(tmp_path)
    with tarfile.open(FIXTURES[0].with_name("format-0006") / "backup.tar.gz") as backup:
        backup.extractall(server.folder, filter="data")
    with closing(sqlite3.connect(server.folder / "catalogue.db")) as connection, connection:
        connection.execute("UPDATE models SET choices = json_set(choices, '$.false_match_rate', version * 0.125)")
        connection.execute("UPDATE models SET recipe = json_set(recipe, '$.networks', 'abc123')")
    with server:
        gallery = Gallery(server.api, "face", "face")
        shown = gallery.read()
        assert shown["false_match_rate"] == shown["model"] * 0.125
        assert "abc123" in problem(gallery.classify(1), 409, "no_networks")
