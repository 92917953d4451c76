import pytest

from tests.support.cluster import Cluster


@pytest.fixture
def empty(engines, tmp_path):
    """A cluster in which nothing has run yet."""
    with Cluster(engines, tmp_path) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def cluster(engines, tmp_path_factory):
    """Two replicas and two workers, started at the same moment on an empty database."""
    with Cluster(engines, tmp_path_factory.mktemp("cluster")) as cluster:
        *cluster.replicas, first, second = cluster.start(replicas=2, workers=2)
        cluster.workers = [first, second]
        yield cluster
