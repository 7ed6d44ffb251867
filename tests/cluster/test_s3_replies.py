"""A store whose replies name keys that were not asked about gets none of those deleted."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Store(BaseHTTPRequestHandler):
    def answer(self, status, body=""):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def do_HEAD(self):
        self.answer(404)

    def do_GET(self):
        keys = "".join(f"<Contents><Key>{key}</Key></Contents>" for key in self.server.listed)
        self.answer(200, f"<ListBucketResult>{keys}</ListBucketResult>")

    def do_POST(self):
        self.server.deletions += self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.answer(200, f"<DeleteResult><Error>{self.server.failure}</Error></DeleteResult>")

    def do_DELETE(self):
        self.server.deletions += self.path
        self.answer(204)


@pytest.mark.parametrize(
    ("listed", "failure", "message"),
    [
        (["d/a", "d-kept"], "", "listed d-kept, which is not in it"),
        (["d/a", "d/b"], "<Key>kept</Key>", "'kept', which it was not asked to"),
        (["d/a", "d/b"], "<Code>InternalError</Code>", "failed to delete"),
    ],
)
def test_only_what_was_asked_for_is_deleted(private, listed, failure, message):
    with ThreadingHTTPServer(("127.0.0.1", 0), Store) as store:
        store.listed, store.failure, store.deletions = listed, failure, ""
        threading.Thread(target=store.serve_forever, args=(0.01,), daemon=True).start()
        said = private.fail(
            "fs",
            f"-Dfs.s3a.endpoint=http://127.0.0.1:{store.server_port}",
            "-Dfs.s3a.path.style.access=true",
            "-Dfs.s3a.access.key=key",
            "-Dfs.s3a.secret.key=secret",
            *("-rm", "-r", "s3://bucket/d"),
        )
        store.shutdown()
    assert message in said
    assert "kept" not in store.deletions
