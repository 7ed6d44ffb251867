"""An operator's slips, and daemons that are started in unusual ways."""

import os
import sqlite3
from contextlib import closing

import pytest
from harness import Cluster, read_parts, wait_until, write_file
from status_client import monitor_of, new_token


@pytest.fixture(scope="module")
def idle(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("idle"), workers=0) as cluster:
        yield cluster


def await_log(cluster, name, text):
    wait_until(lambda: text in (cluster.home / f"{name}.log").read_text(), text)


def test_a_record_that_cannot_be_read_is_not_taken_for_no_job(tmp_path):
    with Cluster(tmp_path, workers=0) as cluster:
        count = "run", "wordcount", "--detach", write_file(tmp_path / "in", "a\n")
        job = cluster.run(*count, tmp_path / "out").stdout.strip()
        user = write_file(tmp_path / "token", new_token(cluster, "ann", "user"))
        cluster.run("job", "kill", job)
        cluster.kill_master()
        with closing(sqlite3.connect(tmp_path / "state/master.db")) as db, db:
            db.execute("UPDATE jobs SET record = x'ff'")
        cluster.start_master()
        cluster.await_workers(0)
        cause = f"the record of {job} cannot be read"
        for action in "status", "wait", "kill", "logs":
            assert cause in cluster.fail("job", action, job)
        assert cause in cluster.fail("job", "status", job, "--secret-file", user)
        reply = monitor_of(cluster).ask(f"/api/v1/jobs/{job}")
        assert reply.status == 500 and cause in reply.body.decode()


def test_a_master_says_when_its_state_is_taken_from_under_it(tmp_path):
    with Cluster(tmp_path, workers=0) as cluster:
        (tmp_path / "state").rename(tmp_path / "moved")
        await_log(cluster, "master", "master.db has been moved, removed or replaced")


def test_a_worker_says_when_its_master_comes_back_with_another_secret(tmp_path):
    with Cluster(tmp_path, workers=1) as cluster:
        cluster.kill_master()
        await_log(cluster, "worker-0", "trying again")
        write_file(tmp_path / "secret", "another" * 8)
        cluster.start_master()
        await_log(cluster, "worker-0", "it has a different secret")


def test_a_credential_in_the_wrong_place_is_not_repeated(idle, tmp_path):
    for credential in (idle.home / "secret").read_text().strip(), new_token(idle, "misplaced"):
        for flags in (
            ("--secret-file", credential),
            ("--conf", write_file(tmp_path / "credential", credential + "\n")),
        ):
            said = idle.fail("job", "list", *flags)
            assert "secret or token" in said and credential[-32:] not in said


def test_the_status_port_is_told_from_the_masters(idle):
    assert "status port" in idle.fail("job", "list", "--master", idle.status_address)


def test_a_broken_link_is_named(idle, tmp_path):
    (tmp_path / "link").symlink_to("unmounted")
    assert "broken symbolic link" in idle.fail("worker", "--scratch", tmp_path / "link/scratch")


def test_init_lets_no_stranger_replace_its_files(idle, tmp_path):
    idle.run("init", tmp_path / "new", umask=0)
    assert not any(path.stat().st_mode & 0o002 for path in tmp_path.rglob("*"))


def test_scratch_directories_as_typed_under_a_strict_umask(tmp_path):
    with Cluster(tmp_path, workers=0) as cluster:
        listed = f"{tmp_path}/a/b/one, {tmp_path}/two,~/three, "
        env = {**cluster.env, "HOME": str(tmp_path / "home")}
        cluster.daemon("worker", "worker", "--scratch", listed, env=env, cwd=tmp_path, umask=0o077)
        cluster.await_workers(1)
        used = {str(path.parent.relative_to(tmp_path)) for path in tmp_path.rglob("weft-jobs")}
        assert used == {"a/b/one", "two", "home/three"}
        assert {(tmp_path / name).stat().st_mode & 0o777 for name in ("a", "a/b")} == {0o711}


def test_no_socket_takes_the_place_of_a_closed_standard_stream(tmp_path):
    with Cluster(tmp_path, workers=0) as cluster:
        closed = {"preexec_fn": lambda: os.closerange(0, 3)}
        worker = cluster.start_worker(**closed)
        cluster.await_workers(1)
        assert {os.readlink(f"/proc/{worker.pid}/fd/{fd}") for fd in range(3)} == {os.devnull}
        count = "run", "wordcount", write_file(tmp_path / "in", "a\n"), tmp_path / "out"
        cluster.run(*count, **closed)
        assert read_parts(tmp_path / "out") == [b"a\t1\n"]
        assert cluster.attempt("token", "create", "unseen", **closed).returncode == 1
