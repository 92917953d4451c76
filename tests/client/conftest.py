import uuid

import pytest

from nearspan import Client
from tests.support.pictures import picture


@pytest.fixture(scope="session")
def client(server):
    with Client(server.url, server.key) as connected:
        yield connected


@pytest.fixture
def name():
    return f"g{uuid.uuid4().hex[:12]}"


@pytest.fixture(scope="session")
def trained(client):
    """A face_crop gallery of s0 … s11, which no test changes."""
    client.create_gallery("client-faces", "face_crop")
    for subject in range(12):
        client.enroll("client-faces", f"s{subject}", (picture("face_crop", subject, take) for take in range(3)))
    client.train("client-faces")
    return "client-faces"
