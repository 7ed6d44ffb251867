"""The status listener's certificate, as operators bring it and as time wears it."""

import socket
import ssl
import time
from contextlib import contextmanager

import pytest
from harness import Client, free_address, run_tool, wait_until

P256 = "ec", "-pkeyopt", "ec_paramgen_curve:P-256"
P384 = "ec", "-pkeyopt", "ec_paramgen_curve:P-384"
AUTHORITY = """[ca]
default_ca = own
[own]
database = issued
unique_subject = no
new_certs_dir = .
rand_serial = yes
default_md = sha256
copy_extensions = copy
policy = any
[any]
commonName = supplied
"""
IS_CA, IS_SERVER = "basicConstraints=critical,CA:TRUE", "subjectAltName=IP:127.0.0.1"


class Operator(Client):
    """Has a root authority, and a middle one that signs for servers."""

    def __init__(self, home):
        super().__init__(home)
        self.run("init", home)
        self.address = free_address()
        (home / "ca.conf").write_text(AUTHORITY)
        (home / "issued").touch()
        self.issue("root", signer="root", extension=IS_CA)
        self.issue("middle", signer="root", extension=IS_CA)

    def openssl(self, *args):
        return run_tool("openssl", *args, cwd=self.home)

    def issue(self, name, kind=P256, days=(-1, 90), signer="middle", extension=IS_SERVER):
        """Writes NAME.pem, and NAME.key unless it is there."""
        key = self.home / f"{name}.key"
        source = ("-key", key) if key.exists() else ("-newkey", *kind, "-nodes", "-keyout", key)
        usage = ("-addext", "keyUsage=keyCertSign") if extension == IS_CA else ()
        request = "-subj", f"/CN={name}", "-addext", extension, *usage, "-out", "request"
        self.openssl("req", "-new", *source, *request)
        start, end = (
            time.strftime("%Y%m%d%H%M%SZ", time.gmtime(time.time() + day * 86400)) for day in days
        )
        by = ("-selfsign",) if signer == name else ("-cert", f"{signer}.pem")
        files = "-keyfile", f"{signer}.key", "-in", "request", "-out", f"{name}.pem"
        self.openssl(
            "ca", "-batch", "-config", "ca.conf", *by, *files, "-startdate", start, "-enddate", end
        )

    def join(self, *names):
        path = self.home / "joined"
        path.write_text("".join((self.home / name).read_text() for name in names))
        return path

    def master(self, *options):
        places = "--secret-file", self.home / "secret", "--state", self.home / "state"
        return "master", *places, "--listen", free_address(), "--status", self.address, *options

    @contextmanager
    def serving(self, *options):
        """Gives the master's log, once it has served a certificate."""
        host, port = self.address.split(":")
        log = self.home / "log"
        with log.open("w") as out, self.start(*self.master(*options), stderr=out) as master:
            try:
                wait_until(lambda: "listening" in log.read_text(), "the master")
                ssl.get_server_certificate((host, int(port)), timeout=30)
                yield log.read_text()
            finally:
                master.kill()

    def get_health(self, trusted):
        """As a proxy may ask: in HTTP/1.0."""
        host, port = self.address.split(":")
        context = ssl.create_default_context(cafile=trusted)
        with (
            socket.create_connection((host, int(port)), timeout=30) as plain,
            context.wrap_socket(plain, server_hostname=host) as connection,
        ):
            connection.sendall(b"GET /healthz HTTP/1.0\r\n\r\n")
            return connection.makefile("rb").read()


@pytest.fixture(scope="module")
def operator(tmp_path_factory):
    return Operator(tmp_path_factory.mktemp("operator"))


@pytest.mark.parametrize("kind", [P384, ("rsa:2048",)], ids=["p384", "rsa"])
def test_a_whole_chain_is_served_and_every_reply_has_a_length(operator, kind):
    name = kind[0][:2]
    operator.issue(name, kind)
    bundle = operator.join(f"{name}.key", f"{name}.pem", "middle.pem")
    with operator.serving("--status-cert", bundle) as log:
        reply = operator.get_health(operator.home / "root.pem")
    assert reply.endswith(b"\r\n\r\nok\n") and b"\r\nContent-Length: 3\r\n" in reply
    assert "WARN" not in log


def test_files_that_cannot_serve_are_refused_with_the_cause(operator):
    operator.issue("server")
    operator.issue("weak", ("rsa:512",))
    operator.openssl(
        "pkey", "-in", "server.key", "-aes256", "-passout", "pass:word", "-out", "shut"
    )
    for names, cause in [
        (("middle.pem", "server.pem", "server.key"), "must come first"),
        (("server.pem", "weak.key"), "not that certificate's key"),
        (("server.pem", "shut"), "has a password"),
        (("weak.pem", "weak.key"), "cannot be used: ee key too small"),
    ]:
        assert cause in operator.fail(*operator.master("--status-cert", operator.join(*names)))


@pytest.mark.parametrize(
    ("days", "warning"),
    [((-9, -1), "has expired"), ((-9, 3), "expires within"), ((1, 900), "not valid yet")],
)
def test_one_out_of_date_is_warned_of_or_if_it_is_the_masters_own_made_again(
    operator, days, warning
):
    operator.issue("dated", days=days, signer="dated")
    with operator.serving("--status-cert", operator.join("dated.pem", "dated.key")) as log:
        assert warning in log
    own = operator.home / "state/status-cert.pem"
    own.write_text((operator.home / "dated.pem").read_text())
    own.with_name("status-key.pem").write_text((operator.home / "dated.key").read_text())
    with operator.serving("--status-tls", "on") as log:
        assert "made a certificate" in log and operator.get_health(own).endswith(b"ok\n")
