"""Who is let in, at each listener of a cluster."""

import http.client
import json
import ssl

import pytest
from callers import ask, call, false_tokens, tls_context, token
from harness import Cluster, free_address

JOB = "job_1700000000000_0001"


@pytest.fixture(scope="module")
def shuffle(cluster):
    return cluster.json("node", "list")[0]["address"]


def test_status(cluster, tmp_path):
    job = cluster.json("run", "wordcount", __file__, tmp_path / "out")
    monitor = cluster.run("token", "create", "me", "--role", "monitor").stdout.strip()
    code, reply = ask(cluster.status_address, "/status", monitor)
    status = json.loads(reply)
    assert code == 200 and len(status["workers"]) == 3
    assert (status["jobs"][-1]["id"], status["jobs"][-1]["state"]) == (job["id"], "SUCCEEDED")
    for credential in [*false_tokens(cluster, "monitor"), token(cluster, "job", JOB)]:
        assert ask(cluster.status_address, "/status", credential)[0] == 401, credential
    assert ask(cluster.status_address, "/healthz") == (200, b"ok\n")


def test_nothing_but_tls_1_3(cluster, shuffle):
    older = tls_context()
    older.maximum_version = ssl.TLSVersion.TLSv1_2
    for address in (cluster.address, shuffle):
        for tls in (None, older):
            with pytest.raises((OSError, http.client.BadStatusLine)):
                ask(address, "/rpc/1/ListJobs", token(cluster, "operator"), b"", tls)


def test_malformed_calls_get_an_error(cluster):
    operator = token(cluster, "operator")
    for method, body in [("GetJob", b""), ("Submit", b"\xff" * 100), ("NoSuchCall", b"")]:
        assert call(cluster.address, method, operator, body) == 400
    connection = http.client.HTTPSConnection(cluster.address, timeout=30, context=tls_context())
    connection.request("POST", "/rpc/1/Upload", headers={"Content-Length": str(2**32)})
    assert connection.getresponse().status == 413
    connection.close()
    assert call(cluster.address, "ListJobs", operator) == 200


def test_a_wrong_secret_is_refused(cluster, tmp_path):
    cluster.run("init", tmp_path / "other")
    (tmp_path / "in").write_text("word\n")
    jobs = cluster.json("job", "list")
    for command in [
        ("job", "list"),
        ("run", "wordcount", tmp_path / "in", tmp_path / "out"),
        ("worker", "--scratch", tmp_path / "scratch"),
    ]:
        said = cluster.fail(*command, "--secret-file", tmp_path / "other/secret")
        assert "different secret" in said and cluster.address in said and said.count("\n") == 1
    assert len(cluster.json("job", "list")) == len(jobs) and len(cluster.json("node", "list")) == 3
    assert not (tmp_path / "out").exists()


def test_a_directory_or_port_in_use_is_refused(tmp_path):
    with Cluster(tmp_path, workers=1) as cluster:
        master = "master", "--status", free_address(), "--state"
        for command, cause in [
            ((*master, tmp_path / "state", "--listen", free_address()), "another weft process"),
            ((*master, tmp_path / "second"), "Address already in use"),
            (("worker", "--scratch", tmp_path / "worker-0"), "another weft process"),
        ]:
            assert cause in cluster.fail(*command).splitlines()[-1]
        assert not (tmp_path / "second").exists()
