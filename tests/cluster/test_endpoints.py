"""Every call of every server, against every kind of credential."""

import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from callers import ask, call, false_tokens, token
from fragile import FragileCluster
from harness import ROOT
from protocol import FIELDS, request, served_methods
from status_client import new_token

ROLES = ("operator", "worker", "user", "monitor")
READERS, SUBMITTERS = {"operator", "user", "monitor"}, {"operator", "user"}
ALLOWED = {
    "master": {
        **dict.fromkeys(["Heartbeat", "Download"], {"worker"}),
        **dict.fromkeys(["Allocate", "Commit", "Published", "Abort", "Unregister"], {"job"}),
        **dict.fromkeys(["SaveLog", "SaveAttempts"], {"job"}),
        **dict.fromkeys(["GetTimeline", "GetSettings", "NewLink"], READERS),
        **dict.fromkeys(["NewJob", "Upload", "Submit", "KillJob"], SUBMITTERS),
        **dict.fromkeys(["GetJob", "ListJobs", "ListNodes", "ListHistory", "ReadHistory"], READERS),
        **dict.fromkeys(["CreateToken", "ListTokens", "RevokeToken"], {"operator"}),
        "DrainNode": {"operator"},
    },
    "worker": dict.fromkeys(["Fetch", "ListOutputs"], {"job"}),
    "appmaster": dict.fromkeys(["NextTask", "Progress", "GetMapOutputs"], {"job"}),
}
ENDPOINTS = [(server, method) for server, methods in ALLOWED.items() for method in methods]
PUBLIC_PATHS = {"/healthz"}


def status_paths():
    source = (ROOT / "master/status/listener.c").read_text()
    prefixes = dict(re.findall(r'#define (\w+) "(/.*)"', source))
    rows = re.findall(r'\{ (\w*) ?(?:"(.*?)")?, answer_', source)
    assert len(rows) == source.count(", answer_")
    return ["/", *(prefixes.get(prefix, "") + rest for prefix, rest in rows)]


def listening_address(pid):
    sockets = {str(link.readlink()) for link in Path(f"/proc/{pid}/fd").glob("[3-9]")}
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    (port,) = {row[1][-4:] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets}
    return f"127.0.0.1:{int(port, 16)}"


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    """An operator's two jobs that are running on one worker, and one that has ended."""
    with FragileCluster(tmp_path_factory.mktemp("endpoints"), workers=1, slots=2) as cluster:
        ended = cluster.json("run", "wordcount", __file__, cluster.home / "counts")["id"]
        barrier = cluster.barrier()
        job = cluster.job([[f"!{barrier.command}"]], reduces=0)
        barrier.reached()
        (app_master,) = cluster.containers("appmaster")
        other = cluster.job([[f"!{barrier.command}"]], name="other", reduces=0)
        barrier.reached(2)
        revoked = [new_token(cluster, f"former-{role}", role) for role in ROLES]
        for role in ROLES:
            cluster.run("token", "revoke", f"former-{role}")
        yield SimpleNamespace(
            cluster=cluster,
            job=job.id,
            ended=ended,
            other_job=token(cluster, "job", other.id),
            revoked=revoked,
            valid={
                "job": token(cluster, "job", job.id),
                **{r: new_token(cluster, f"a-{r}", r) for r in ROLES},
            },
            addresses={
                "master": cluster.address,
                "worker": cluster.json("node", "list")[0]["address"],
                "appmaster": listening_address(app_master.pid),
            },
        )
        barrier.open()
        job.succeeds()  # so nothing that was refused had any effect
        other.succeeds()


def test_the_table_has_every_call():
    assert set(ENDPOINTS) == served_methods()


@pytest.mark.parametrize(("server", "method"), ENDPOINTS)
def test_a_call_takes_only_its_own_credentials(scene, server, method):
    address, allowed = scene.addresses[server], ALLOWED[server][method]
    body = request(method, job=scene.job)
    role = min(allowed)
    refused = [
        *false_tokens(scene.cluster, role, scene.job),
        *scene.revoked,
        scene.other_job,
        *(credential for name, credential in scene.valid.items() if name not in allowed),
        token(scene.cluster, "user", "a-user"),  # users exist only through the master
    ]
    if scene.job.encode() in body:  # which is not this user's
        refused.append(scene.valid["user"])
    for credential in refused:
        assert call(address, method, credential, body) == 401, credential
    for name in allowed:  # let in, as far as the message being read
        assert call(address, method, scene.valid[name], b"\xff") == 400, name


@pytest.mark.parametrize("method", [m for m, roles in ALLOWED["master"].items() if "job" in roles])
def test_a_job_s_token_dies_with_the_job(scene, method):
    assert any(field[2] == "job" for field in FIELDS[method])
    credential, body = token(scene.cluster, "job", scene.ended), request(method, job=scene.ended)
    assert call(scene.cluster.address, method, credential, body) == 401


@pytest.mark.parametrize("method", ALLOWED["worker"])
def test_a_worker_serves_a_job_only_while_it_runs(scene, method):
    def fetch(credential, job):
        return call(scene.addresses["worker"], method, credential, request(method, job=job))

    assert fetch(scene.valid["job"], scene.job) == 200
    for job in (scene.ended, "etc"):
        assert fetch(token(scene.cluster, "job", job), job) == 401
    assert fetch(scene.valid["job"], f"../{scene.job}") == 401


@pytest.mark.parametrize("pattern", sorted(set(status_paths()) - PUBLIC_PATHS))
def test_the_status_listener_takes_only_readers(scene, pattern):
    cluster, valid = scene.cluster, scene.valid
    item = scene.job.replace("job", "application") if "/apps/" in pattern else "item"
    path = pattern.format(job=scene.job, item=item)
    refused = [*false_tokens(cluster, "monitor"), *scene.revoked, valid["worker"], valid["job"]]
    for credential in refused:
        assert ask(cluster.status_address, path, credential)[0] == 401, credential
    code, reply = ask(cluster.status_address, path, valid["monitor"])
    assert code == 200 or "{item}" in pattern, reply
    code, reply = ask(cluster.status_address, path, valid["user"])
    if path == pattern:
        assert code == 200 and scene.job[4:].encode() not in reply
    else:
        assert code == 404


def test_a_monitor_reads_logs_but_no_staged_file(scene):
    def read(name):
        body = request("ReadHistory", job=scene.job, name=name)
        return call(scene.cluster.address, "ReadHistory", scene.valid["monitor"], body)

    assert (read("attempt_0"), read("0" * 64)) == (404, 401)


def test_no_credential_shows_in_a_log_or_a_process(scene):
    cluster = scene.cluster
    pids = [process.pid for process in [*cluster.daemons, *cluster.containers()]]
    paths = [Path(f"/proc/{pid}/{name}") for pid in pids for name in ("cmdline", "environ")]
    shown = b"".join(path.read_bytes() for path in [*paths, *cluster.home.glob("*.log")])
    assert b"appmaster" in shown and b"a-user" in shown
    kept = shown + b"".join(path.read_bytes() for path in cluster.home.glob("state/master.db*"))
    for credential in [(cluster.home / "secret").read_text(), *scene.valid.values()]:
        assert re.findall(r"[0-9a-f]{64}", credential)[-1].encode() not in kept
