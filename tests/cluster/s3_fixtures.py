"""What the tests of S3 share."""

import collections

import pytest
from harness import Client
from s3_proxy import Proxy
from s3_store import Bucket, Store


def variables_for(store, url):
    keys = {"AWS_ACCESS_KEY_ID": store.key_id, "AWS_SECRET_ACCESS_KEY": store.secret}
    return {"AWS_ENDPOINT_URL": url, "no_proxy": "*", **keys}


def aim(client, store, url):
    """From now on the client's commands use that store. Daemons that run already know nothing."""
    client.env.update(variables_for(store, url))
    return client


def word_counts(texts):
    counts = collections.Counter(word for text in texts for word in text.split())
    return sorted(b"%s\t%d" % item for item in counts.items())


def lines_of(parts):
    return sorted(b"".join(parts).splitlines())


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    with Store(tmp_path_factory.mktemp("minio")) as running:
        yield running


@pytest.fixture
def bucket(store):
    return Bucket(store)


@pytest.fixture
def proxy(store):
    with Proxy(store) as running:
        yield running


@pytest.fixture
def s3(tmp_path, store, proxy):
    """A client with private clusters, which reaches the store through the proxy."""
    return aim(Client(tmp_path / "client"), store, proxy.url)
