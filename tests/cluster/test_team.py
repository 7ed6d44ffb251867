"""A named user's day on a shared cluster, and what one user's mistakes can do to it."""

import json
import shutil
import socket
import sqlite3
import subprocess
import threading
from pathlib import Path

import pytest
from callers import ask, call, tls_context, token
from fragile import Victim
from harness import Cluster, read_parts, run_tool, wait_until
from protocol import request
from team import ADA, AS_IN_A_CONTAINER, OTHER, Team, give, needs_root, owners

pytestmark = needs_root


@pytest.fixture(scope="module")
def team():
    with Team() as cluster:
        cluster.add_worker("worker", AS_IN_A_CONTAINER, 0)
        cluster.await_workers(1)
        yield cluster


def credential_of(user):
    return user[1].read_text().strip()


def start_sleeper(team, name, user):
    arrival = team.data / f"{name}-arrival"
    arguments, output = team.script_job(name, f"echo $$ >{arrival}; exec sleep 600")
    job = team.run(*arguments, "--detach", *user).stdout.strip()
    task = Victim(int(wait_until(lambda: arrival.exists() and arrival.read_text(), "the task")))
    return job, task, output


def test_revoking_a_user_kills_that_user_s_jobs_alone(team):
    carol = team.add_user("carol", 41010)
    running, task, output = start_sleeper(team, "carol", carol)
    waiting, spared = (
        team.run(*team.script_job(name, script)[0], "--detach", *user).stdout.strip()
        for name, script, user in (("next", "sleep 600", carol), ("ada", "cat", team.ada))
    )
    team.run("token", "revoke", "carol")
    for job in (running, waiting):
        assert "token was revoked" in team.fail("job", "wait", job)
    team.run("job", "wait", spared)
    wait_until(task.ended, "carol's task to end")
    assert not output.exists() and not [*team.data.glob(".weft-*")]


def test_a_user_s_files_logs_report_and_link(team):
    home = team.data / "ada-home"
    home.mkdir()
    env = {**team.env, "WEFT_SECRET_FILE": str(team.ada[1]), "WEFT_HDFS_ROOT": str(home / "hdfs")}
    as_ada = {**team.as_uid(ADA), "env": env, "cwd": give(home, ADA, 0o700)}

    def as_tool(*command):
        done = subprocess.run(command, capture_output=True, text=True, **as_ada)
        assert done.returncode == 0, done.stderr
        return done.stdout

    (home / "words").write_text("b a b\n")
    team.run("fs", "-put", "words", "hdfs:///words", **as_ada)
    mapper = "sh -c 'echo noted $PASS >&2; cat'"
    job = (
        "-input",
        "hdfs:///words",
        "-output",
        "hdfs:///out",
        "-mapper",
        mapper,
        "-cmdenv",
        "PASS=opensesame",
    )
    as_tool("mapred", "streaming", *job)
    assert as_tool("hadoop", "fs", "-cat", "hdfs:///out/part-*").split() == ["b", "a", "b"]
    assert owners(home / "hdfs/out") == {(ADA, ADA)}
    theirs = team.json(*team.script_job("bob", "cat")[0], *team.bob)["id"]
    own = team.json("job", "list", **as_ada)[-1]["id"]
    listed = as_tool("mapred", "job", "-list", "all")
    assert own in listed and theirs not in listed

    for options in ([], ["--follow"]):
        assert "noted *****" in team.run("job", "logs", own, *options, **as_ada).stdout
    team.run("job", "status", own, "--report", "page.html", **as_ada)
    page = (home / "page.html").read_text()
    assert own in page and "opensesame" not in page and credential_of(team.ada)[-64:] not in page

    link = team.json("ui", **as_ada)["url"].partition("#")[2]
    jobs = json.loads(ask(team.status_address, "/api/v1/jobs", link)[1])["jobs"]
    assert {each["user"] for each in jobs} == {"ada"}
    assert ask(team.status_address, f"/api/v1/jobs/{theirs}", link)[0] == 404


def test_a_lent_staging_place_is_hidden_from_monitors_and_not_left_for_good(team):
    credential = give(Path(shutil.copy(team.ada[1], team.home / "lent.token")), OTHER, 0o600)
    user, as_other = ("--secret-file", credential), team.as_uid(OTHER)
    gate = team.data / "gate"
    arguments, output = team.script_job("lent", f"until [ -e {gate} ]; do sleep 0.01; done")
    job = team.run(*arguments, "--detach", *user, **as_other).stdout.strip()
    (inner,) = team.data.glob(".weft-*/.weft-*")

    def sees_it(credential, method):
        body = request(method, job=job)
        reply = ask(team.address, f"/rpc/1/{method}", credential, body, tls_context())[1]
        assert job.encode() in reply
        return inner.name.encode() in reply

    try:
        remover = run_tool("pgrep", "--uid", str(OTHER), "--full", str(output)).strip()
        status = Path(f"/proc/{remover}/status")
        wait_until(lambda: f"SigBlk:\t{0:016}" in status.read_text(), "SIGTERM to be let through")
        assert sees_it(credential_of(team.ada), "GetJob")
        assert not any(sees_it(token(team, "monitor"), method) for method in ("GetJob", "ListJobs"))
    finally:
        gate.touch()
    team.run("job", "wait", job)
    assert read_parts(output)
    wait_until(lambda: not inner.parent.exists(), "the lent directory to go")
    inner.parent.mkdir()  # as if its remover had been killed
    give(inner.parent, OTHER, 0o733)
    team.run_script("after-lent", "cat", user, **as_other)
    assert not [*team.data.glob(".weft-*")]


def test_a_submission_is_bounded_and_then_fixed(team):
    ada = credential_of(team.ada)
    reply = ask(team.address, "/rpc/1/NewJob", ada, request("NewJob"), tls_context())[1]
    values = {"job": reply[2 : 2 + reply[1]].decode(), "sha256": "0" * 64}

    def answer(method, **more):
        return call(team.address, method, ada, request(method, **{**values, **more}))

    assert answer("Upload") == 200 and answer("Upload", offset=2**30, data="x") == 400
    for field in ("name", "queue", "output", "staging"):
        assert answer("Submit", **{field: "x" * 5000}) == 400, field
    job = start_sleeper(team, "fixed", team.ada)[0]
    assert answer("Upload", job=job) == 409
    team.run("job", "kill", job)


def test_a_deep_chain_of_processes_does_not_stop_the_worker(team):
    script = "n=${1:-0}; if [ $n -lt 1500 ]; then sh map.sh $((n + 1)); else sleep 0.5; fi; exit 0"
    team.run_script("deep", script, team.ada, timeout=60)
    assert team.workers[0].poll() is None


def test_a_body_that_is_not_read_is_not_taken_for_a_request(team):
    hidden = b"GET /healthz HTTP/1.1\r\nConnection: close\r\n\r\n"
    host, port = team.status_address.split(":")
    for method, header in (
        ("HEAD", f"Content-Length: {len(hidden)}"),
        ("GET", "Transfer-Encoding: x"),
    ):
        with socket.create_connection((host, int(port)), timeout=30) as connection:
            connection.sendall(f"{method} /healthz HTTP/1.1\r\n{header}\r\n\r\n".encode() + hidden)
            assert connection.makefile("rb").read().count(b"HTTP/1.1 200") == 1


def test_the_master_s_database_is_private_and_outlasts_a_lock(tmp_path):
    (tmp_path / "state").mkdir(mode=0o755)
    with Cluster(tmp_path, workers=0) as cluster:
        modes = [path.stat().st_mode & 0o777 for path in tmp_path.glob("state/master.db*")]
        assert modes == [0o600] * 3
        other = sqlite3.connect(tmp_path / "state/master.db", check_same_thread=False)
        other.execute("BEGIN IMMEDIATE")
        release = threading.Timer(0.5, other.close)
        release.start()
        cluster.run("token", "create", "meanwhile")
        release.join()


def test_the_tail_of_a_dead_container_s_log_starts_with_no_part_of_a_secret(team):
    script = """printf '%s\\n%04077d\\n' "$PASS" 0 >&2
        until grep -q 0000 /proc/$PPID/fd/2; do sleep 0.01; done; kill -9 $PPID"""
    arguments, _ = team.script_job("cut", script)
    done = team.attempt(*arguments, "-cmdenv", "PASS=correct-horse-battery", "--json", *team.ada)
    tail = json.loads(done.stdout)["failures"][0]["log_tail"]
    assert "0000" in tail and "battery" not in tail
