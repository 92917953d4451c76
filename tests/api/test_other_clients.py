"""Clients that we did not write: the JDK's, and one generated from the OpenAPI document."""

import importlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.server import Server, ok

OFFER = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": "AAEAAEAAAAIAAAAB"}


class PlainUvicorn(Server):
    program = (sys.executable, "-m", "uvicorn", "app.main:app")


def test_an_offer_of_http2_is_declined_and_the_body_is_read(api):
    gallery, body = api.gallery("vector", 2), b'{"name": "offered", "kind": "image"}'
    assert ok(api.post("/v1/galleries", content=body, headers=OFFER), 201)["name"] == "offered"
    pieces = iter([b'{"activate": false,', b" " * 300_000, b'"false_match_rate": 0.001}'])
    model = ok(api.post(f"{gallery.path}/train?wait=true", content=pieces, headers=OFFER))["result"]
    assert (model["active"], model["recipe"]["false_match_rate"]) == (False, 0.001)
    ok(api.get(gallery.path, headers=OFFER))


@pytest.mark.slow
@pytest.mark.embedded
@pytest.mark.skipif(not shutil.which("javac"), reason="it needs a JDK")
def test_the_jdks_client_is_understood_under_plain_uvicorn_too(tmp_path):
    with PlainUvicorn(tmp_path) as server:
        gallery = server.api.gallery("vector", 2)
        requests = [
            *(f"{server.url}/v1/galleries", '{"name": "java", "kind": "face"}'),
            *(f"{server.url}{gallery.path}/train?wait=true", '{"activate": false, "false_match_rate": 0.001}'),
        ]
        program = Path(__file__).parent / "clients" / "Post.java"
        printed = subprocess.check_output(["java", program, server.key, *requests], timeout=120)
    made, job = map(json.loads, printed.splitlines())
    assert made["name"] == "java"
    assert (job["result"]["active"], job["result"]["recipe"]["false_match_rate"]) == (False, 0.001)


def test_no_two_schemas_share_a_title(api):
    titles = [schema["title"] for schema in ok(api.get("/openapi.json"))["components"]["schemas"].values()]
    assert [title for title in titles if titles.count(title) > 1] == []


@pytest.mark.slow
def test_a_generated_client_has_every_answer_and_reads_the_lists(server, api, other_clients, tmp_path, monkeypatch):
    (tmp_path / "openapi.json").write_bytes(api.get("/openapi.json").content)
    (tmp_path / "config.yml").write_text("post_hooks: []")
    generate = "generate --path openapi.json --config config.yml --meta none --output-path generated --fail-on-warning"
    line = [other_clients / "bin" / "openapi-python-client", *generate.split()]
    run = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    monkeypatch.syspath_prepend(tmp_path)
    client = importlib.import_module("generated").AuthenticatedClient(server.url, server.key)
    gallery = api.gallery("vector", 2, train={})
    ok(api.post("/v1/keys", json={"name": "listed", "role": "recognize"}), 201)

    def items(operation, **arguments):
        return importlib.import_module(f"generated.api.{operation}").sync(client=client, **arguments).items

    assert [subject.name for subject in items("subjects.list_subjects", gallery=gallery.name)] == ["s0", "s1"]
    assert [model.version for model in items("models.list_models", gallery=gallery.name)] == [1]
    assert all(map(items, ("galleries.list_galleries", "jobs.list_jobs", "keys.list_keys", "keys.read_audit")))
