import shutil

import httpx
import pytest

from tests.support.server import ok


class Service(httpx.Client):
    """A caller of CompreFace's API, with a key for one gallery."""

    def __init__(self, server, gallery, role):
        self.gallery = gallery
        self.key = ok(server.api.post("/v1/keys", json={"name": "c", "role": role, "galleries": [gallery.name]}), 201)[
            "key"
        ]
        super().__init__(base_url=f"{server.url}/api/v1", headers={"x-api-key": self.key}, timeout=120, trust_env=False)

    def send_picture(self, path, picture, **params):
        return self.post(path, params=params, files={"file": ("a.jpg", picture)})

    def add(self, subject, picture):
        return self.send_picture("/recognition/faces", picture, subject=subject)

    def recognize(self, picture, **params):
        return self.send_picture("/recognition/recognize", picture, **params)


@pytest.fixture(scope="package")
def face_server(unstarted, networks, shared_data, tmp_path_factory):
    """Its networks are calibrated on the last 15 people, whom no test shows it."""
    home = tmp_path_factory.mktemp("calibrated")
    for person in sorted((shared_data / "photos").iterdir())[-15:]:
        shutil.copytree(person, home / "people" / person.name)
    server = unstarted(env={"NEARSPAN_NETWORKS_DIR": str(shutil.copytree(networks, home / "networks"))})
    calibrated = server.command("networks", "calibrate", str(home / "people"))
    assert calibrated.returncode == 0, calibrated.stderr
    with server:
        yield server


@pytest.fixture
def service_on():
    made = []

    def make(server, gallery=None, role="admin"):
        made.append(Service(server, gallery or server.api.gallery("face"), role))
        return made[-1]

    yield make
    for service in made:
        service.close()


@pytest.fixture
def service(service_on, face_server):
    return service_on(face_server)


@pytest.fixture(scope="package")
def photo(shared_data):
    people = sorted((shared_data / "photos").iterdir())
    return lambda person, number: (people[person] / f"{number:02}.jpg").read_bytes()
