"""Callers that are oversized, slow, idle or many."""

import contextlib
import resource
import socket
import ssl

import pytest
from callers import ask, tls_context, token
from harness import Cluster
from protocol import request

FILE_LIMIT = 256


class SmallCluster(Cluster):
    def daemon(self, name, *args, **options):
        def limit_files():
            resource.setrlimit(resource.RLIMIT_NOFILE, (FILE_LIMIT, FILE_LIMIT))

        return super().daemon(name, *args, preexec_fn=limit_files, **options)


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    with SmallCluster(tmp_path_factory.mktemp("small"), workers=2) as cluster:
        yield cluster
        assert "is lost" not in (cluster.home / "master.log").read_text()


def connect(address, tls=False):
    host, port = address.split(":")
    plain = socket.create_connection((host, int(port)), timeout=30)
    plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return tls_context().wrap_socket(plain) if tls else plain


def head(method, *headers):
    return "\r\n".join([f"POST /rpc/1/{method} HTTP/1.1", "Host: weft", *headers, "", ""]).encode()


def run_a_job(cluster, directory):
    (directory / "in").write_text("some words\n" * 100)
    small_splits = "-Dmapreduce.input.fileinputformat.split.maxsize=300"
    cluster.run("run", "wordcount", small_splits, directory / "in", directory / "out")


def test_a_stranger_s_large_body_is_refused_unread(small):
    with connect(small.address, tls=True) as connection:
        connection.sendall(head("Upload", f"Content-Length: {1 << 20}"))
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_large_call_follows_a_small_one(small):
    def post(connection, method, body):
        bearer = f"Authorization: Bearer {token(small, 'operator')}"
        connection.sendall(head(method, bearer, f"Content-Length: {len(body)}") + body)
        return connection.recv(4096)

    with connect(small.address, tls=True) as connection:
        assert post(connection, "Empty", b"").startswith(b"HTTP/1.1 200")
        large = request("GetJob", job="j" * (1 << 20))
        assert post(connection, "GetJob", large).startswith(b"HTTP/1.1 404")


@pytest.mark.parametrize(
    "start", [head("Upload", "Transfer-Encoding: chunked"), b"POST /"], ids=["chunk", "head"]
)
@pytest.mark.parametrize("listener", ["address", "status_address"])
def test_an_endless_line_loses_its_connection(small, start, listener):
    with connect(getattr(small, listener), tls=listener == "address") as connection:
        connection.sendall(start)
        with pytest.raises((ConnectionError, ssl.SSLError)):
            for _ in range(64):
                connection.sendall(b"0" * (1 << 20))


def test_more_silent_callers_than_descriptors_stop_nothing(small, tmp_path):
    shuffle = [worker["address"] for worker in small.json("node", "list")]
    with contextlib.ExitStack() as held:
        for address in (small.address, small.status_address, shuffle[0]):
            for number in range(FILE_LIMIT + 10):
                connection = held.enter_context(connect(address))
                if number % 2:  # the start of a handshake, or of a request
                    connection.sendall(b"GET /" if address == small.status_address else b"\x16\x03")
        small.start_worker("--slots", 1)  # its heartbeats need new connections
        small.await_workers(len(small.workers))
        run_a_job(small, tmp_path)
        assert ask(small.status_address, "/healthz")[0] == 200


def test_one_token_cannot_hold_every_connection(small, tmp_path):
    greedy, modest = (small.run("token", "create", name).stdout.strip() for name in ("g", "m"))

    def greet(connection, credential):
        connection.sendall(
            head("Empty", f"Authorization: Bearer {credential}", "Content-Length: 0")
        )
        assert connection.recv(4096).startswith(b"HTTP/1.1 200")

    with contextlib.ExitStack() as held:
        first = held.enter_context(connect(small.address, tls=True))
        greet(first, modest)
        for _ in range(FILE_LIMIT + 10):
            greet(held.enter_context(connect(small.address, tls=True)), greedy)
        greet(first, modest)
        run_a_job(small, tmp_path)
