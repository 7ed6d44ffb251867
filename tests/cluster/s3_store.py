"""A real MinIO on loopback, and a client of it that shares no code with weft."""

import hashlib
import hmac
import http.client
import os
import secrets
import shutil
import subprocess
import time
import xml.etree.ElementTree as ET
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from urllib.parse import quote, unquote_plus

import pytest
from harness import ROOT, free_address, wait_until

GET_MINIO = "micromamba create -y -p build/minio -c conda-forge minio-server"


def find_minio():
    found = shutil.which("minio", path=ROOT / "build/minio/bin") or shutil.which("minio")
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            f"no MinIO; get it with: {GET_MINIO}"
        )
    return found


def texts(document, name):
    return [element.text for element in ET.fromstring(document).iterfind(f".//{{*}}{name}")]


class Store:
    """Use it in a `with`."""

    def __init__(self, home):
        self.address = free_address()
        self.key_id, self.secret = f"id{secrets.token_hex(8)}", f"se/cr+et{secrets.token_hex(8)}"
        env = {
            "HOME": str(home),
            "MINIO_ROOT_USER": self.key_id,
            "MINIO_ROOT_PASSWORD": self.secret,
            "MINIO_DOMAIN": "localhost",
            "MINIO_UPDATE": "off",
            "MINIO_BROWSER": "off",
            "MINIO_API_REQUESTS_MAX": "1000",
        }
        command = [find_minio(), "server", "--quiet", "--address", self.address, home / "data"]
        with (home / "minio.log").open("w") as log:
            self.process = subprocess.Popen(command, env=env, stdout=log, stderr=log)

    def __enter__(self):
        def ready():
            with suppress(OSError):
                return self.call("GET", "/")[0] == 200

        try:
            wait_until(ready, "MinIO")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def _sign(self, service, request, stamp):
        scope = [stamp[:8], "us-east-1", service, "aws4_request"]
        digest = hashlib.sha256(request.encode()).hexdigest()
        key = f"AWS4{self.secret}".encode()
        for text in *scope, f"AWS4-HMAC-SHA256\n{stamp}\n{'/'.join(scope)}\n{digest}":
            key = hmac.digest(key, text.encode(), "sha256")
        return f"Credential={self.key_id}/{'/'.join(scope)}, Signature={key.hex()}"

    def call(self, method, path, query=(), body=b"", service="s3", **more_headers):
        """Return the status and the body."""
        stamp = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        digest = hashlib.sha256(body).hexdigest()
        headers = {"host": self.address, "x-amz-content-sha256": digest, "x-amz-date": stamp}
        target = quote(path), "&".join(f"{k}={quote(v, safe='')}" for k, v in sorted(query))
        lines = [f"{name}:{value}" for name, value in headers.items()]
        request = "\n".join([method, *target, *lines, "", ";".join(headers), digest])
        signed = self._sign(service, request, stamp).replace(
            " ", f" SignedHeaders={';'.join(headers)}, "
        )
        headers.update(more_headers, authorization=f"AWS4-HMAC-SHA256 {signed}")
        with closing(http.client.HTTPConnection(self.address, timeout=60)) as connection:
            connection.request(method, "?".join(target), body, headers)
            reply = connection.getresponse()
            return reply.status, reply.read()

    def temporary_key(self):
        """Its id, secret and token."""
        form = {"content-type": "application/x-www-form-urlencoded"}
        _, reply = self.call(
            "POST", "/", (), b"Action=AssumeRole&Version=2011-06-15", "sts", **form
        )
        return [texts(reply, n)[0] for n in ("AccessKeyId", "SecretAccessKey", "SessionToken")]


class Bucket:
    """A new one. `bucket / "key"` is the path that weft takes."""

    def __init__(self, store):
        self.store, self.name = store, f"test-{secrets.token_hex(6)}"
        self.call("PUT")

    def __truediv__(self, key):
        return f"s3://{self.name}/{key}"

    def call(self, method, key="", body=b"", query=()):
        status, reply = self.store.call(method, f"/{self.name}/{key}", query, body)
        assert status // 100 == 2, reply
        return reply

    def put(self, objects):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda item: self.call("PUT", *item), objects.items()))

    def get(self, key):
        return self.call("GET", key)

    def keys(self, prefix=""):
        query, found, tokens = [("list-type", "2"), ("encoding-type", "url")], [], [None]
        while tokens:
            more = [("continuation-token", tokens[0])] if tokens[0] else []
            page = self.call("GET", query=[*query, ("prefix", prefix), *more])
            found += map(unquote_plus, texts(page, "Key"))
            tokens = texts(page, "NextContinuationToken")
        return found

    def open_uploads(self):
        return texts(self.call("GET", query=[("uploads", "")]), "Key")

    def leftovers(self):
        return self.open_uploads() + [key for key in self.keys() if ".weft-" in key]

    def parts(self, output):
        """Of a job that has succeeded, and left nothing else behind."""
        marker, *parts = self.keys(f"{output}/")
        assert marker == f"{output}/_SUCCESS"
        assert all(key.startswith(f"{output}/part-") for key in parts), parts
        assert self.leftovers() == []
        return [self.get(key) for key in parts]
