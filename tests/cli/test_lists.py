"""A list gives everything, or says that it does not."""

import json

import pytest

from nearspan import Client
from nearspan.client import caller
from tests.support.server import ok
from tests.support.sightings import recording, see


@pytest.fixture(scope="module")
def gallery(server):
    """It has at least three of everything."""
    made = recording(server.api)
    for number in range(3):
        assert see(made, number)
        ok(made.train())
    return made


@pytest.mark.parametrize("command", ["sightings", "audit --gallery", "job list"])
def test_a_list_that_stops_at_its_limit_says_so(run, gallery, command):
    line = f"{command} {gallery.name} --json --limit"
    everything = json.loads(run(f"{line} 0").stdout)
    whole, cut = run(f"{line} {len(everything)}"), run(f"{line} {len(everything) - 1}")
    assert (json.loads(whole.stdout), whole.stderr) == (everything, "")
    assert json.loads(cut.stdout) == everything[:-1] and "--limit 0" in cut.stderr


@pytest.mark.parametrize("name", ["subjects", "models", "jobs", "sightings", "attendance"])
def test_the_client_reads_every_page(server, gallery, monkeypatch, name):
    with Client(server.url, server.key) as client:
        everything = list(getattr(client, name)(gallery.name))
        monkeypatch.setattr(caller, "PAGE", 1)
        assert len(everything) >= 3 and list(getattr(client, name)(gallery.name)) == everything
