"""Stands between weft and the store, notes each request, and spoils those that its rule picks."""

import http.client
import random
import socket
import ssl
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: http.client.HTTPMessage
    body: bytes
    port: int  # of the client's end
    reply_size: int = 0

    @property
    def kind(self):
        if "uploadId" in self.query:
            return {"PUT": "part", "POST": "complete", "DELETE": "abort"}.get(self.method, "parts")
        if "uploads" in self.query:
            return "begin" if self.method == "POST" else "list-uploads"
        return "list" if "list-type" in self.query else self.method.lower()


def refuse(status, code, **headers):
    """A fault is a function of the handler. This one answers in the store's place."""
    body = f"<Error><Code>{code}</Code><Message>as the test wants</Message></Error>".encode()
    return lambda handler: handler.answer(status, headers.items(), body)


def hang_up(handler):
    handler.close_connection = True


def lose_reply(handler):
    handler.forward()
    hang_up(handler)


def cut_reply(handler):
    status, headers, body = handler.forward()
    handler.answer(status, headers, body, len(body) // 2)
    hang_up(handler)


def stall(handler):
    """Until weft gives up on the connection."""
    handler.rfile.read(1)
    hang_up(handler)


def damage_body(handler):
    handler.seen.body = handler.seen.body[:-1] + bytes([handler.seen.body[-1] ^ 1])
    handler.answer(*handler.forward())


def fail_after_200(handler):
    handler.answer(200, [], b"\n  <Error><Code>InternalError</Code></Error>")


def at_random(share, seed=1):
    """A rule that spoils that share of all requests, each in a way that a real store might."""
    rng = random.Random(seed)
    faults = [refuse(503, "SlowDown"), refuse(500, "InternalError"), hang_up, lose_reply, cut_reply]

    def rule(request):
        more = [fail_after_200] if request.kind == "complete" else []
        more += [damage_body] if request.kind == "part" and request.body else []
        return rng.choice(faults + more) if rng.random() < share else None

    return rule


def once(fault, picks):
    """A rule that spoils the first request that `picks` is true of."""
    left = [fault]
    return lambda request: left.pop() if left and picks(request) else None


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.upstream = http.client.HTTPConnection(self.server.store_address, timeout=60)
        with suppress(OSError):  # weft has hung up, or been killed
            super().handle()
        self.upstream.close()

    def serve(self):
        url, size = urlsplit(self.path), int(self.headers.get("Content-Length", 0))
        query, body = parse_qs(url.query, keep_blank_values=True), self.rfile.read(size)
        if len(body) < size:
            return hang_up(self)
        port = self.client_address[1]
        self.seen = Request(self.command, unquote(url.path), query, self.headers, body, port)
        with self.server.lock:
            self.server.requests.append(self.seen)
            fault = self.server.rule(self.seen)
            self.server.faults += fault is not None
        # Amazon insists on this header, and MinIO does not.
        if "x-amz-content-sha256" not in self.headers:
            fault = refuse(400, "InvalidRequest")
        fault(self) if fault else self.answer(*self.forward())
        self.seen.body = b""

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = serve  # noqa: N815 - as http.server has them

    def forward(self):
        self.upstream.request(self.command, self.path, self.seen.body or None, dict(self.headers))
        reply = self.upstream.getresponse()
        return reply.status, reply.getheaders(), reply.read()

    def answer(self, status, headers, body, sent=None):
        headers = {name.lower(): value for name, value in headers}
        headers.pop("transfer-encoding", None)
        if self.command != "HEAD" or "content-length" not in headers:
            headers["content-length"] = len(body)
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        body = b"" if self.command == "HEAD" else body[:sent]
        self.seen.reply_size = len(body)
        self.wfile.write(f"HTTP/1.1 {status} -\r\n{head}\r\n".encode() + body)

    def log_message(self, *_):
        pass


class Proxy(ThreadingHTTPServer):
    """Use it in a `with`. `rule` takes a Request and returns a fault or None."""

    request_queue_size = socket.SOMAXCONN

    def __init__(self, store, certificate=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.store_address, self.lock = store.address, threading.Lock()
        self.requests, self.faults, self.rule = [], 0, lambda _: None
        self.url = f"http{'s' if certificate else ''}://127.0.0.1:{self.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)

    def of_kind(self, kind, path_part=""):
        return [each for each in self.requests if each.kind == kind and path_part in each.path]

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
