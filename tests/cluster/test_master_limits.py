"""The limits of docs/limits.md that a master and its listeners keep."""

import os
import socket
import time
from contextlib import closing
from http.client import HTTPConnection, HTTPSConnection
from tempfile import TemporaryDirectory

import pytest
from callers import tls_context, token
from harness import Cluster, read_parts
from limits import KB, MB, slow, with_conf
from namespaces import SmallDisk, needs_namespaces
from protocol import request
from status_client import monitor_of, new_token

NAMES = [f"{number:064}" for number in range(1000)]  # with `default`, one too many


@pytest.fixture(scope="module")
def api(cluster):
    return monitor_of(cluster)


def with_queues(home, names):
    return with_conf(home, (f"weft.queue.{name}.weight=1" for name in names))


def test_queues(tmp_path):
    (tmp_path / "in").write_text("line\n")
    with Cluster(tmp_path, workers=1) as cluster:
        cluster.kill_master()
        master = "master", "--state", "state", "--listen", cluster.address
        for names, words in (NAMES, "at most 1000 queues"), (["q" * 65], "up to 64 letters"):
            assert words in cluster.fail(*master, *with_queues(tmp_path, names), cwd=tmp_path)
        with_queues(tmp_path, NAMES[1:])
        cluster.start_master(env={**cluster.env, "WEFT_CONF": str(tmp_path / "conf")})
        cluster.await_workers(1)
        queue = f"-Dmapreduce.job.queuename={NAMES[-1]}"
        assert (
            cluster.json("run", "distinct", queue, "in", "out", cwd=tmp_path)["queue"] == NAMES[-1]
        )
        assert b"".join(read_parts(tmp_path / "out")) == b"line\n"


@needs_namespaces
def test_users_cannot_fill_the_disk(tmp_path):
    (tmp_path / "in").write_text("line\n")
    with Cluster(tmp_path, workers=0) as cluster:
        cluster.kill_master()
        with SmallDisk(tmp_path / "state", 70) as disk, TemporaryDirectory() as outputs:
            os.chmod(outputs, 0o777)  # the job has another uid
            cluster.start_master(preexec_fn=disk.enter)
            cluster.await_workers(0)
            (tmp_path / "token").write_text(new_token(cluster, "ada", "user"))
            ada = {**cluster.env, "WEFT_SECRET_FILE": str(tmp_path / "token")}
            submit = "run", "distinct", "--detach", "in"
            disk.fill(leaving=65 * MB)
            cluster.run(*submit, f"{outputs}/first", cwd=tmp_path, env=ada)
            disk.fill(leaving=63 * MB)
            assert "less than 64 MB free" in cluster.fail(
                *submit, f"{outputs}/next", cwd=tmp_path, env=ada
            )
            cluster.run(*submit, f"{outputs}/next", cwd=tmp_path)


def test_a_page_of_the_api(api):
    assert [api.ask(f"/api/v1/jobs?limit={n}").status for n in (1000, 1001)] == [200, 400]


def test_headers(api):
    assert [api.ask("/healthz", Padding="x" * n).status for n in (15 * KB, 16 * KB)] == [200, 400]


def test_a_call_s_body(cluster):
    def status_of(size, connection):
        """Only a body within the limit is sent, as a refusal does not wait for it."""
        connection.putrequest("POST", "/rpc/1/GetJob")
        connection.putheader("Authorization", f"Bearer {token(cluster, 'operator')}")
        connection.putheader("Content-Length", size)
        bodies = (request("GetJob", job="j" * (size - framing)) for framing in range(4, 20))
        body = next(body for body in bodies if len(body) == size)
        connection.endheaders(None if size % KB else body)
        with connection.getresponse() as reply:
            reply.read()
            return reply.status

    for sizes, expected in (
        ([64 * KB + 1], [413]),
        ([64 * KB, 16 * MB, 16 * MB + 1], [404, 404, 413]),
    ):
        with closing(HTTPSConnection(cluster.address, context=tls_context())) as connection:
            assert [status_of(size, connection) for size in sizes] == expected


@slow
def test_silent_and_idle_connections_are_closed(cluster):
    host, port = cluster.status_address.split(":")
    start = time.monotonic()
    with (
        socket.create_connection((host, port)) as silent,
        closing(HTTPConnection(host, port)) as idle,
    ):
        idle.request("GET", "/healthz")
        idle.getresponse().read()
        for connection, seconds in (silent, 10), (idle.sock, 60):
            connection.settimeout(90)
            assert connection.recv(1) == b""
            assert seconds - 1 < time.monotonic() - start < seconds + 20


@pytest.mark.parametrize(("size", "is_shown"), [(250 * KB, True), (256 * KB, False)])
def test_large_settings_are_not_shown(cluster, api, tmp_path, size, is_shown):
    (tmp_path / "in").write_text("line\n")
    conf = with_conf(tmp_path, ["my.text=" + "x" * size])
    job = cluster.json("run", "distinct", *conf, "in", "out", cwd=tmp_path)["id"]
    assert b"".join(read_parts(tmp_path / "out")) == b"line\n"
    reply = api.ask(f"/api/v1/jobs/{job}/settings")
    assert (reply.status, b"my.text" in reply.body) == (200 if is_shown else 404, is_shown)
