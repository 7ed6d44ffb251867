import json

import pytest
from harness import Client, Cluster
from jobs import Gate
from s3_fixtures import bucket, proxy, s3, store  # noqa: F401 - pytest finds fixtures here
from streaming import Stream
from unruly import unruly_job


@pytest.fixture
def private(tmp_path):
    return Client(tmp_path / "client")


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """Three workers of one slot, shared by the tests that leave them as they were."""
    with Cluster(tmp_path_factory.mktemp("cluster")) as running:
        yield running


@pytest.fixture(params=["private", "cluster"])
def weft(request):
    """Runs the test on both kinds of cluster."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def gate(tmp_path_factory):
    with Gate(tmp_path_factory.mktemp("gate")) as closed:
        yield closed


@pytest.fixture
def stream(private, tmp_path):
    return Stream(private, tmp_path / "job")


@pytest.fixture(scope="module")
def failed(cluster, tmp_path_factory):
    """The id of an unruly job whose one map has failed twice."""
    done = cluster.attempt(*unruly_job(tmp_path_factory.mktemp("failed"), "fail"), "--json")
    return json.loads(done.stdout)["id"]
