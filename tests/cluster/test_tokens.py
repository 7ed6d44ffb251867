"""weft token, and what a token's holder can do with it."""

import shutil
import subprocess
import threading

import pytest
from callers import ask, call, tls_context
from fragile import FragileCluster
from harness import WEFT, Cluster, wait_until
from namespaces import SmallDisk, needs_namespaces
from protocol import request


def save_token(cluster, name, role, *options):
    path = cluster.home / f"{name}.token"
    with path.open("w") as file:
        cluster.run("token", "create", name, "--role", role, *options, stdout=file)
    return path


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("tokens"), workers=0) as cluster:
        yield cluster


def listed(cluster, name):
    return next(each for each in cluster.json("token", "list") if each["name"] == name)


def test_a_token_is_one_private_line_and_the_same_until_revoked(bare):
    path = save_token(bare, "grafana", "monitor")
    assert path.stat().st_mode & 0o077 == 0 and path.read_text().count("\n") == 1
    assert bare.run("token", "create", "grafana").stdout == path.read_text()
    assert "role monitor" in bare.fail("token", "create", "grafana", "--role", "operator")
    assert listed(bare, "grafana")["revoked_ms"] is None
    assert path.read_text()[-20:-1] not in bare.run("token", "list").stdout
    assert "no token is named" in bare.fail("token", "revoke", "grafanna")


def test_a_token_file_may_be_saved_by_any_editor(bare, tmp_path):
    line, path = save_token(bare, "saved", "operator").read_text().strip(), tmp_path / "token"
    for text in (line, f"\ufeff{line}\r\n", f"\n {line} \n\n"):
        path.write_bytes(text.encode())
        assert bare.json("job", "list", "--secret-file", path) == []
    for content, cause in [
        (line[:-9].encode(), "one whole token"),
        (f"{line}\n{line}\n".encode(), "one whole token"),
        (line.encode("utf-16"), "UTF-16"),
        (line.replace("saved", "other").encode(), "missing or wrong"),
    ]:
        path.write_bytes(content)
        said = bare.fail("job", "list", "--secret-file", path)
        assert cause in said and line[-40:-20] not in said
    path.write_text(line)
    master = "master", "--state", tmp_path / "state", "--secret-file", path
    assert "needs the cluster's secret" in bare.fail(*master)


def test_a_user_keeps_a_uid_that_is_nobody_else_s(bare):
    for name in ("first", "second"):
        save_token(bare, name, "user")
    uid = listed(bare, "first")["uid"]
    bare.run("token", "revoke", "first")
    save_token(bare, "third", "user")
    save_token(bare, "first", "user")
    uids = [listed(bare, name)["uid"] for name in ("first", "second", "third")]
    assert uids[0] == uid >= 50000 and len(set(uids)) == 3
    user = "token", "create", "--role", "user"
    assert "is first's" in bare.fail(*user, "fourth", "--uid", uid)
    assert "as root" in bare.fail(*user, "root")
    assert "--uid" in bare.fail(*user, "fourth", "--uid", 0)
    save_token(bare, "nobody", "user")
    assert listed(bare, "nobody")["uid"] == int(subprocess.check_output(["id", "-u", "nobody"]))


def test_revoking_lasts_and_a_new_token_does_not_revive_the_old(tmp_path):
    with FragileCluster(tmp_path, workers=0) as cluster:
        kept = save_token(cluster, "kept", "operator")
        old = shutil.copy(save_token(cluster, "ops", "operator"), tmp_path / "old")
        cluster.run("token", "revoke", "ops", "--secret-file", kept)
        for renewed in (False, True):
            if renewed:
                cluster.run("job", "list", "--secret-file", save_token(cluster, "ops", "operator"))
            cluster.kill_master()
            cluster.start_master()
            cluster.await_workers(0)
            assert "has been revoked" in cluster.fail("job", "list", "--secret-file", old)
            cluster.run("job", "list", "--secret-file", kept)


def test_revoking_ends_a_held_call(bare):
    credential = save_token(bare, "held", "worker").read_text().strip()
    poll = request("Heartbeat", id=7, name="held", wait=1, sequence=1, seen_version=2**63)
    answers = []

    def keep_polling():
        while not answers or answers[-1][0] == 200:
            answers.append(ask(bare.address, "/rpc/1/Heartbeat", credential, poll, tls_context()))

    poller = threading.Thread(target=keep_polling)
    poller.start()
    wait_until(lambda: bare.json("node", "list"), "the poll to be held")
    bare.run("token", "revoke", "held")
    answered_before = len(answers)
    poller.join()
    assert answers[-1][0] == 401 and all(code != 200 for code, _ in answers[answered_before:])
    assert call(bare.address, "Heartbeat", credential, poll) == 401


def test_workers_need_only_a_token_and_leave_when_it_is_revoked(tmp_path):
    with FragileCluster(tmp_path, workers=0) as cluster:
        workers = [
            cluster.start_worker("--slots", 1, "--secret-file", save_token(cluster, name, "worker"))
            for name in ("north", "south")
        ]
        cluster.await_workers(2)
        assert "role worker" in cluster.fail(
            "job", "list", "--secret-file", tmp_path / "north.token"
        )
        barrier = cluster.barrier()
        job = cluster.job([[f"!{barrier.command}", "key1 value"]] * 2)
        barrier.reached(2)
        cluster.run("token", "revoke", "north")
        assert workers[0].wait(30) == 1 and len(cluster.json("node", "list")) == 1
        assert "has been revoked" in (tmp_path / "worker-0.log").read_text()
        barrier.open()
        job.succeeds()


@needs_namespaces
def test_a_user_cannot_take_the_last_of_the_master_s_disk(tmp_path):
    with FragileCluster(tmp_path, workers=0) as cluster:
        cluster.kill_master()
        with SmallDisk(tmp_path / "state", 4) as disk:
            cluster.start_master(preexec_fn=disk.enter)
            cluster.await_workers(0)
            user = "--secret-file", save_token(cluster, "ada", "user")
            assert "MB free" in cluster.fail("run", "wordcount", __file__, tmp_path / "out", *user)


def test_other_protocol_versions_refuse_each_other(bare, tmp_path):
    other = tmp_path / "weft"
    other.write_bytes(WEFT.read_bytes().replace(b"/rpc/1/", b"/rpc/7/"))
    other.chmod(0o700)
    for command in (["worker", "--scratch", tmp_path / "scratch"], ["job", "list"]):
        said = bare.fail(*command, executable=other)
        assert "speaks version 1 of weft's protocol and the caller version 7" in said
    assert "at 127.0.0.1 that speaks version 7" in (bare.home / "master.log").read_text()
