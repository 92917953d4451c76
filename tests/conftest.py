import os
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from app.settings import Settings
from app.wiring import assemble, prepare_storage

pytest.register_assert_rewrite("tests.support")

from benchmarks.harness.engines import own_engines  # noqa: E402
from tests.support.cluster import ReplicaWithWorker  # noqa: E402
from tests.support.server import Server  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

CHECKOUT = Path(__file__).resolve().parents[1]


def pytest_addoption(parser):
    parser.addoption("--cluster", action="store_true", help="run on PostgreSQL and SeaweedFS, started on loopback")


def pytest_configure(config):
    config.addinivalue_line("markers", "embedded: it looks into a data folder, which a cluster does not have")
    if hasattr(config, "workerinput"):
        threadpool_limits(1)  # There is a worker for each core, and BLAS threads would spin against each other.


def pytest_runtest_setup(item):
    if item.get_closest_marker("embedded") and item.config.getoption("cluster"):
        pytest.skip("a cluster has no data folder")


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(os.environ.get("NEARSPAN_TEST_DATA", CHECKOUT.parent / "shared" / "data"))
    if not folder.is_dir():
        if "NEARSPAN_TEST_DATA" in os.environ:
            pytest.fail(f"NEARSPAN_TEST_DATA is set, and {folder} is no folder")
        pytest.skip("the public data sets are absent: point NEARSPAN_TEST_DATA at them")
    return folder


@pytest.fixture(scope="session")
def networks():
    """A folder with a real detector and encoder. A server gets them with env={"NEARSPAN_NETWORKS_DIR": ...}."""
    if not (folder := os.environ.get("NEARSPAN_TEST_NETWORKS")):
        pytest.skip("it needs real face networks: point NEARSPAN_TEST_NETWORKS at a folder of them")
    assert (Path(folder) / "encoder.onnx").is_file(), f"NEARSPAN_TEST_NETWORKS is set, and {folder} has no networks"
    return Path(folder).absolute()


@pytest.fixture(scope="session")
def liveness_networks(networks):
    if not (networks / "liveness.onnx").is_file():
        pytest.skip("it needs the liveness network in NEARSPAN_TEST_NETWORKS")
    return networks


@pytest.fixture(scope="session")
def hand_networks(networks):
    if not (networks / "hand_detector.tflite").is_file():
        pytest.skip("it needs the hand networks in NEARSPAN_TEST_NETWORKS")
    return networks


@pytest.fixture(scope="session", autouse=True)
def _no_networks_of_the_user(tmp_path_factory):
    """What runs in this process must not depend on what its user has fetched."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NEARSPAN_NETWORKS_DIR", str(tmp_path_factory.mktemp("no-networks")))
        yield


@pytest.fixture(scope="session")
def engines(pytestconfig):
    if not pytestconfig.getoption("cluster"):
        pytest.skip("it needs PostgreSQL and SeaweedFS: make test-cluster")
    with own_engines() as running:
        yield running


@pytest.fixture(scope="session")
def unstarted(request, pytestconfig, tmp_path_factory):
    """Makes a server on empty storage of its own. With --cluster, that is a replica and a worker."""

    def make(*arguments, env=None):
        home = tmp_path_factory.mktemp("server")
        if not pytestconfig.getoption("cluster"):
            return Server(home, *arguments, env=env)
        return ReplicaWithWorker(home, *arguments, env=request.getfixturevalue("engines").new_storage() | (env or {}))

    return make


@pytest.fixture
def new_server(unstarted):
    """The same, stopped at the end of the test."""
    with ExitStack() as stack:
        yield lambda *arguments, env=None: stack.push(unstarted(*arguments, env=env))


@pytest.fixture(scope="session")
def server(unstarted):
    """One running server for all the tests that leave it running. Each makes galleries of its own."""
    with unstarted() as running:
        yield running


@pytest.fixture
def api(server):
    return server.api


@pytest.fixture
def store_of(monkeypatch):
    """Opens a server's storage in this process."""

    def opened(server):
        for name in os.environ.keys() - server.env.keys():
            monkeypatch.delenv(name)
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        store = assemble(Settings.from_environment()).store
        stack.enter_context(closing(store.database))
        return store

    with ExitStack() as stack:
        stack.callback(os.umask, os.umask(0o077))  # `assemble` sets it for good.
        yield opened


@pytest.fixture
def store(store_of, new_server):
    """Empty storage that no server is using."""
    opened = store_of(new_server())
    prepare_storage(opened)
    return opened
