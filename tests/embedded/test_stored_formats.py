"""What a release stored opens, whole, in every later one. The fixtures are synthetic, and are never made again."""

import json
from pathlib import Path

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import create_engine

from app.storage import subjects
from app.storage.schema import MIGRATIONS
from tests.support.server import Api, Gallery, Server, ok

FIXTURES = sorted((Path(__file__).parents[1] / "fixtures").glob("format-*"))


@pytest.fixture(scope="module", params=FIXTURES, ids=lambda folder: folder.name)
def opened(request, tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("stored"))
    assert server.command("restore", request.param / "backup.tar.gz").returncode == 0
    with server:
        yield request.param, server, json.loads((request.param / "answers.json").read_text())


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
            assert (best["subject"], best["sample_id"]) == (best_then["subject"], best_then["sample_id"])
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


def test_an_export_in_format_2_imports(api):
    gallery = api.gallery("vector")
    ok(gallery.load((FIXTURES[0].parent / "export-2.zip").read_bytes()))
    assert gallery.subjects() == {"0042": 2, "Zoë": 0}
    subject = ok(api.get(f"{gallery.path}/subjects/0042"))
    assert subject["metadata"] == {"Name": "Ada", "floors": [1, 3]} and subject["samples"][0]["created"] < 1.8e9


def test_names_of_catalogue_0001_are_folded_again():
    names = ["Zoë", "Łukasz Wałęsa", None, "de la Cruz"]
    with create_engine("sqlite://").begin() as connection:
        setup = Config(attributes={"connection": connection})
        setup.set_main_option("script_location", str(MIGRATIONS))
        command.upgrade(setup, "0001")
        rows = [(number, name, name and name.lower()) for number, name in enumerate(names)]
        connection.exec_driver_sql("INSERT INTO subjects VALUES (1, ?, ?, ?, 1, 1)", rows)
        command.upgrade(setup, "head")

        def listed(search="", like=""):
            return [subject.name for subject in subjects.page(connection, 1, search, "", 9, like)]

        assert listed() == ["de la Cruz", "Łukasz Wałęsa", "Zoë"]
        assert listed("walesa") == listed(like="lukasz_walesa") == ["Łukasz Wałęsa"]
