"""The master's database: damaged, lost, failing, backed up and restored."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest
from harness import WEFT, Cluster, free_address, run_tool, write_file
from manual import documented

PAGE_BYTES = 4096


@pytest.fixture(scope="module")
def stopped(tmp_path_factory):
    """Has a token in its database and, as it was killed, another in that one's log alone."""
    with Cluster(tmp_path_factory.mktemp("stopped"), workers=0) as cluster:
        cluster.run("token", "create", "early")
        cluster.master.terminate()
        assert cluster.master.wait(30) == 0
        cluster.start_master()
        cluster.await_workers(0)
        cluster.run("token", "create", "late")
        cluster.kill_master()
    return cluster


def master_on(state):
    return "master", "--state", state, "--listen", free_address(), "--status", free_address()


def overwrite(path, offset, data):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)


def wipe_index(path):
    """One that a starting master has no use for."""
    with closing(sqlite3.connect(f"file:{path}?immutable=1", uri=True)) as db:
        query = "SELECT rootpage FROM sqlite_master WHERE name = 'ended_by_owner'"
        (page,) = db.execute(query).fetchone()
    overwrite(path, (page - 1) * PAGE_BYTES, bytes(PAGE_BYTES))


DAMAGE = {
    "removed": (os.unlink, "missing or empty"),
    "emptied": (lambda path: os.truncate(path, 0), "missing or empty"),
    "one byte": (lambda path: os.truncate(path, 1), "missing or empty"),
    "cut": (lambda path: os.truncate(path, 2 * PAGE_BYTES + 100), "restore a backup"),
    "header": (lambda path: overwrite(path, 0, b"?" * 100), "not a database; restore a backup"),
    "one page": (wipe_index, "restore a backup"),
}


@pytest.mark.parametrize("name", DAMAGE)
def test_a_damaged_database_is_refused_and_left_as_it_is(stopped, tmp_path, name):
    damage, message = DAMAGE[name]
    state = shutil.copytree(stopped.home / "state", tmp_path / "state")
    database, log = state / "master.db", state / "master.db-wal"
    damage(database)
    before = database.read_bytes() if database.exists() else b"", log.read_bytes()
    for _ in range(2):
        said = stopped.fail(*master_on(state), timeout=30)
        assert str(database) in said and message in said
    assert (database.read_bytes(), log.read_bytes()) == before


def test_a_young_database_is_refused_without_its_log(tmp_path):
    with Cluster(tmp_path, workers=0) as cluster:
        cluster.kill_master()
        (tmp_path / "state/master.db-wal").unlink()
        assert "missing or empty" in cluster.fail(*master_on(tmp_path / "state"), timeout=30)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("pwrite64:error=EDQUOT", "Disk quota exceeded"),
        ("fsync,fdatasync:error=EIO", "Input/output error"),
        ("pwrite64:error=ENOSPC", "disk is full"),
    ],
)
def test_a_failing_disk_is_named(stopped, tmp_path, fault, message):
    state = shutil.copytree(stopped.home / "state", tmp_path / "state")
    strace = "strace", "-o", os.devnull, "-P", state / "master.db-wal", f"--inject={fault}"
    env = {**stopped.env, "ASAN_OPTIONS": "detect_leaks=0"}  # that check uses ptrace too
    done = subprocess.run(
        [*strace, WEFT, *master_on(state)], env=env, capture_output=True, text=True, timeout=30
    )
    assert done.returncode == 1 and message in done.stderr


def test_backing_up_and_restoring_as_the_manual_says(tmp_path):
    back_up = documented("docs/state.md", "VACUUM")
    restore = documented("docs/state.md", "damaged")
    with Cluster(tmp_path / "cluster", workers=0) as cluster:
        count = "run", "wordcount", "--detach", write_file(tmp_path / "in", "a\n")
        token = write_file(tmp_path / "token", cluster.run("token", "create", "kept").stdout)
        ended = cluster.run(*count, tmp_path / "ended").stdout.strip()
        queued = cluster.run(*count, tmp_path / "queued").stdout.strip()
        run_tool("bash", "-ec", back_up, cwd=tmp_path)
        cluster.run("job", "kill", ended)
        cluster.run(*count, tmp_path / "later")
        cluster.kill_master()
        (tmp_path / "backup.db").chmod(0o644)
        run_tool("bash", "-ec", restore, cwd=tmp_path)
        cluster.start_master()
        cluster.start_worker()
        cluster.await_workers(1)
        cluster.run("job", "wait", queued)
        cluster.fail("job", "wait", ended)
        jobs = cluster.json("job", "list", "--secret-file", token)
        assert {job["id"]: job["state"] for job in jobs} == {ended: "FAILED", queued: "SUCCEEDED"}
        assert {path.stat().st_mode & 0o777 for path in cluster.home.glob("state/*.db*")} == {0o600}
