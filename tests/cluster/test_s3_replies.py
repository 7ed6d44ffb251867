"""Replies that no sound store gives cost no data, and crash nothing."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self, status, body=""):
        self.server.callers.append(self.client_address)
        self.send_response_only(status)
        if self.server.folds and self.command == "HEAD":
            self.send_header(" Goes-On-From", "no header" * 20)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def do_HEAD(self):
        self.answer(404)

    def do_GET(self):
        keys = "".join(f"<Contents><Key>{key}</Key></Contents>" for key in self.server.listed)
        self.answer(200, f"<ListBucketResult>{self.server.encoding}{keys}</ListBucketResult>")

    def do_POST(self):
        self.server.deletions += self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.answer(200, f"<DeleteResult><Error>{self.server.failure}</Error></DeleteResult>")

    def do_DELETE(self):
        self.server.deletions += self.path
        self.answer(204)


@pytest.fixture
def store(private):
    private.env["no_proxy"] = "*"
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.listed, server.folds, server.deletions, server.callers = ["d/a"], False, "", []
        server.encoding = ""
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def fs(store, *words):
    settings = {
        "fs.s3a.endpoint": f"http://127.0.0.1:{store.server_port}",
        "fs.s3a.path.style.access": "true",
        "fs.s3a.access.key": "key",
        "fs.s3a.secret.key": "secret",
        "weft.s3.patience.ms": 0,
    }
    return ["fs", *(f"-D{name}={value}" for name, value in settings.items()), *words]


@pytest.mark.parametrize(
    ("listed", "failure", "message"),
    [
        (["d/a", "d-kept"], "", "listed d-kept, which is not in it"),
        (["d/a", "d/b"], "<Key>kept</Key>", "'kept', which it was not asked to"),
        (["d/a", "d/b"], "<Code>InternalError</Code>", "failed to delete"),
    ],
)
def test_only_what_was_asked_for_is_deleted(private, store, listed, failure, message):
    store.listed, store.failure = listed, failure
    assert message in private.fail(*fs(store, "-rm", "-r", "s3://bucket/d"))
    assert "kept" not in store.deletions


def test_a_key_that_xml_cannot_hold_is_deleted_by_itself(private, store):
    store.listed, store.encoding = ["d/%EF%BF%BF"], "<EncodingType>url</EncodingType>"
    private.run(*fs(store, "-rm", "-r", "s3://bucket/d"))
    assert store.deletions == "/bucket/d/%EF%BF%BF"


def test_an_empty_object_beside_a_prefix_is_its_marker(private, store):
    """MinIO would hide what is below it."""
    store.listed = ["d/e", "d/e.txt", "d/e/a", "d/f"]
    listed = private.run(*fs(store, "-ls", "-R", "-C", "s3://bucket/d")).stdout
    assert listed.split() == [f"s3://bucket/d/{name}" for name in ("e", "e/a", "e.txt", "f")]


def test_requests_share_a_connection(private, store):
    assert "s3://bucket/d/a" in private.run(*fs(store, "-ls", "s3://bucket/d")).stdout
    assert len(store.callers) > 1
    assert len(set(store.callers)) == 1


def test_a_folded_first_header_is_no_crash(private, store):
    """Whether it is refused depends on the version of libcurl."""
    store.folds = True
    done = private.attempt(*fs(store, "-ls", "s3://bucket/d"))
    assert "s3://bucket/d/a" in done.stdout or "the store at" in done.stderr, done.stderr
