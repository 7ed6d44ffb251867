"""Who may read the status listener, and its TLS."""

import hashlib
import json
import socket
import ssl
import subprocess
import time
from contextlib import contextmanager, suppress

import pytest
from harness import Cluster, free_address, run_tool, wait_until
from manual import documented, replaced
from namespaces import Network, needs_namespaces
from status_client import Api, monitor_of, new_token
from team import AS_IN_A_CONTAINER, Team, needs_root

GUARDED = "/", "/status", "/metrics", "/api/v1/jobs", "/ws/v1/cluster/info", "/other"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("status"), workers=0) as running:
        yield running


def link_pass(cluster, *options):
    base, _, fragment = cluster.run("ui", *options).stdout.strip().partition("#")
    assert base == f"http://{cluster.status_address}/"
    return fragment


def test_only_readers_tokens_are_let_in(cluster):
    secret = (cluster.home / "secret").read_text().strip()
    revoked = new_token(cluster, "revoked")
    assert Api(cluster.status_address, revoked).ask("/status").status == 200
    cluster.run("token", "revoke", "revoked")
    for token in (
        None,
        secret,
        revoked,
        new_token(cluster, "host", "worker"),
        "link.",
        "link.1.2.3.4.5",
    ):
        api = Api(cluster.status_address, token)
        assert {api.ask(path).status for path in GUARDED} == {401}, token
        assert api.text("/healthz") == "ok\n"


def test_replies_are_guarded_and_nothing_writes(cluster):
    api = Api(cluster.status_address, new_token(cluster, "chief", "operator"))
    for path in "/", "/status", "/other":
        headers = api.ask(path).headers
        assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
        assert (headers["Cache-Control"], headers["Referrer-Policy"]) == ("no-store", "no-referrer")
        assert "Access-Control-Allow-Origin" not in headers and "Set-Cookie" not in headers
    assert {api.ask("/api/v1/jobs", method).status for method in ("POST", "PUT", "DELETE")} == {405}
    host, port = cluster.status_address.split(":")
    with socket.create_connection((host, int(port))) as connection:
        connection.sendall(b"HEAD /healthz HTTP/1.0\r\n\r\n")
        assert connection.makefile("rb").read().endswith(b"\r\n\r\n")


@needs_root
def test_a_user_sees_only_their_own_jobs():
    def submit(name, *options):
        job = "run", "wordcount", team.data / "in", team.data / name, "--detach"
        return team.run(*job, *options).stdout.strip()

    def check(api):
        assert {job["id"] for job in monitor.get("/status")["jobs"]} == {own, *others}
        assert [job["id"] for job in api.get("/status")["jobs"]] == api.job_ids() == [own]
        assert api.get("/api/v1/jobs")["total"] == 1
        assert len(api.get("/ws/v1/cluster/apps")["apps"]["app"]) == 1
        for other in others:
            for part in "", "/settings", "/timeline", "/logs", "/tasks", "/counters":
                assert api.ask(f"/api/v1/jobs/{own}{part}").status == 200
                assert api.ask(f"/api/v1/jobs/{other}{part}").status == 404
            assert api.ask(f"/ws/v1/cluster/apps/application{other[3:]}").status == 404
            assert "not a job of ada" in team.fail("job", "status", other, *team.ada)
        assert team.json("job", "status", own, *team.ada)["user"] == "ada"

    with Team() as team:
        (team.data / "in").write_text("a b\n")
        (team.data / "in").chmod(0o644)
        own, others = submit("own", *team.ada), [submit("bob", *team.bob), submit("operator")]
        monitor, link = monitor_of(team), link_pass(team, *team.ada)
        check(Api(team.status_address, team.ada[1].read_text().strip()))
        team.add_worker("worker", AS_IN_A_CONTAINER, 0)
        for job in own, *others:
            team.run("job", "wait", job)
        team.restart_master(1)
        check(Api(team.status_address, link))


def test_a_link_signs_in_until_its_maker_is_revoked(cluster):
    maker = cluster.home / "maker.token"
    maker.write_text(new_token(cluster, "maker", "operator"))
    link = link_pass(cluster, "--secret-file", maker)
    api = Api(cluster.status_address, link)
    assert api.get("/api/v1/cluster")["viewer"]["name"] == "maker"
    for forged in link.replace("link.", "link.9"), link.replace(".maker.", ".chief."):
        assert Api(cluster.status_address, forged).ask("/status").status == 401
    stolen = cluster.home / "stolen"
    stolen.write_text(link)
    cluster.fail("job", "list", "--secret-file", stolen)
    cluster.run("token", "revoke", "maker")
    assert "revoked" in json.loads(api.ask("/status").body)["error"]
    assert link[-64:] not in (cluster.home / "master.log").read_text()


def test_a_script_that_follows_a_link_is_told_what_to_send(cluster):
    jar = cluster.home / "jar"
    curl = "curl", "-sL", "--noproxy", "*", "-b", jar, "-c", jar
    said = json.loads(run_tool(*curl, cluster.json("ui")["url"]))["error"]
    assert "Authorization: Bearer" in said and "what follows the # in a link" in said


def test_a_link_expires(cluster):
    asked_at = time.time()
    api = Api(cluster.status_address, link_pass(cluster, "--expires", "1s"))
    wait_until(lambda: b"expired" in api.ask("/status").body, "the link to expire")
    assert time.time() - asked_at >= 0.99
    assert "at most 30 days" in cluster.fail("ui", "--expires", "31d")
    assert "15m" in cluster.fail("ui", "--expires", "soon")
    assert link_pass(cluster, "job_1_0001").endswith("/jobs/job_1_0001")


@pytest.fixture
def master(private):
    """A client, with the `arguments` that start its master."""
    private.run("init", private.home)
    private.env.update(WEFT_MASTER=free_address(), WEFT_SECRET_FILE=str(private.home / "secret"))
    private.status_address = free_address()
    private.arguments = "master", "--state", private.home / "state"
    private.arguments += "--status", private.status_address
    return private


@contextmanager
def serving(master, *options):
    with master.start(*master.arguments, *options) as daemon:
        try:
            wait_until(lambda: master.attempt("node", "list").returncode == 0, "the master")
            yield
        finally:
            daemon.terminate()


def openssl(*args):
    return subprocess.run(["openssl", *args], capture_output=True, text=True, check=True).stdout


def test_a_made_certificate_verifies_and_lasts(master):
    path = master.home / "state/status-cert.pem"
    with serving(master, "--status-tls", "on"):
        first, link = path.read_text(), master.json("ui")
        assert (
            link["certificate_sha256"]
            == hashlib.sha256(ssl.PEM_cert_to_DER_cert(first)).hexdigest()
        )
        assert link["url"].startswith(f"https://{master.status_address}/")
        with suppress(ConnectionError):
            assert Api(master.status_address).ask("/healthz").status != 200
    pinned = ssl.create_default_context(cadata=first)
    with serving(master, "--status-tls", "on"):
        api = Api(master.status_address, link["url"].partition("#")[2], pinned)
        assert api.get("/api/v1/cluster")["viewer"]["expires_ms"] == link["expires_ms"]
        command = documented("docs/monitoring.md", "--cacert")
        command = replaced(command, {"master-host:8088": master.status_address})
        env = {**master.env, "TOKEN": new_token(master, "dashboard"), "no_proxy": "*"}
        assert '"workers":' in run_tool("sh", "-c", command, cwd=path.parent, env=env)
    key = openssl("x509", "-in", path, "-noout", "-pubkey")
    with serving(master, "--status-tls", "on", "--status-url", "https://weft.test/prefix/"):
        assert master.json("ui")["url"].startswith("https://weft.test/prefix/#link.")
    described = openssl("x509", "-in", path, "-noout", "-text", "-pubkey")
    assert "DNS:weft.test" in described and "P-256" in described and key in described
    assert (master.home / "state/status-key.pem").stat().st_mode & 0o077 == 0


def test_the_operators_certificate(master):
    certificate, key = master.home / "cert.pem", master.home / "key.pem"
    made = "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", certificate
    openssl("req", "-x509", *made, "-subj", "/CN=mine", "-addext", "subjectAltName=IP:127.0.0.1")
    conf = master.home / "tls.conf"
    conf.write_text("weft.status.cert.file = cert.pem\nweft.status.key.file = key.pem\n")
    with serving(master, "--conf", conf):
        api = Api(master.status_address, tls=ssl.create_default_context(cafile=certificate))
        assert api.text("/healthz") == "ok\n"
    for options, said in [
        (("--status-cert", key), "no certificate"),
        (("--status-cert", certificate), "not that certificate's key"),
        (("--status-cert", "missing.pem"), "No such file"),
        (("--status-key", key), "needs --status-cert"),
        (("--status-cert", certificate, "--status-tls", "off"), "no use"),
        (("--status-tls", "maybe"), "auto, on or off"),
        (("--status-url", "weft.test"), "https://"),
    ]:
        assert said in master.fail(*master.arguments, *options)


@needs_namespaces
def test_off_the_host_it_is_tls_unless_turned_off(master):
    def fetch(scheme, *options):
        url = f"{scheme}://{network.addresses['master']}:8088/healthz"
        command = (
            "curl",
            "-s",
            "--noproxy",
            "*",
            "--retry",
            "5",
            "--retry-connrefused",
            url,
            *options,
        )
        viewer = network.hosts["viewer"].enter
        return subprocess.run(command, capture_output=True, preexec_fn=viewer).stdout

    certificate = master.home / "state/status-cert.pem"
    everywhere = *master.arguments[:-1], "0.0.0.0:8088"
    with Network(["master", "viewer"]) as network:
        with master.start(*everywhere, preexec_fn=network.hosts["master"].enter) as daemon:
            try:
                wait_until(certificate.exists, "a certificate")
                assert fetch("https", "--cacert", certificate) == b"ok\n"
                assert fetch("https") == fetch("http") == b""
            finally:
                daemon.terminate()
        everywhere += "--status-tls", "off"
        with master.start(*everywhere, preexec_fn=network.hosts["master"].enter) as daemon:
            try:
                assert "has no TLS" in daemon.stderr.readline()
                assert fetch("http") == b"ok\n"
            finally:
                daemon.terminate()
