"""Requests made without weft's client, and tokens made from a cluster's secret."""

import hashlib
import hmac
import http.client
import ssl


def token(cluster, role, subject="test", secret=None):
    secret = secret or (cluster.home / "secret").read_text().strip()
    claim = f"{role}.{subject}."
    return claim + hmac.new(secret.encode(), claim.encode(), hashlib.sha256).hexdigest()


def tls_context():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def ask(address, path, credential=None, body=None, tls=None):
    """Return the HTTP status and the reply."""
    if tls:
        connection = http.client.HTTPSConnection(address, timeout=30, context=tls)
    else:
        connection = http.client.HTTPConnection(address, timeout=30)
    try:
        headers = {"Authorization": f"Bearer {credential}"} if credential else {}
        connection.request("GET" if body is None else "POST", path, body, headers)
        reply = connection.getresponse()
        return reply.status, reply.read()
    finally:
        connection.close()


def call(address, method, credential, body=b""):
    return ask(address, f"/rpc/1/{method}", credential, body, tls_context())[0]


def false_tokens(cluster, role, subject="test"):
    right = token(cluster, role, subject)
    return [
        None,
        "nonsense",
        right[:-1],
        right + "0",
        token(cluster, role, subject, secret="x" * 64),
        token(cluster, "monitor", subject + "x").replace(
            f"monitor.{subject}x", f"{role}.{subject}"
        ),
    ]
