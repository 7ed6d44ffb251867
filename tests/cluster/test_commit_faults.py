"""Output appears whole, once, or not at all."""

import itertools
import re
import subprocess

import pytest
from fragile import COMMIT_POINTS, FragileCluster
from harness import WEFT, read_parts, wait_until
from jobs import counters_of
from scripted import in_reducer, plain_maps, records


def test_of_two_attempts_that_finish_one_counts(tmp_path):
    with FragileCluster(tmp_path, workers=2) as cluster:
        barrier = cluster.barrier()
        maps = [*plain_maps(4), [f"!{barrier.command}; echo by $PPID", "+slow"]]
        job = cluster.job(maps, reduces=0, backups=True)
        containers = barrier.reached(2)
        (app_master,) = cluster.containers("appmaster")
        app_master.freeze()  # so that it cannot kill the loser
        barrier.open()

        def written():
            parts = job.output.parent.glob(".weft-*/*_m_000004_*/part-00004")
            return sorted(part.read_text() for part in parts)

        both = sorted(f"by\t{pid}\n" for pid in containers)
        wait_until(lambda: written() == both, "both attempts' files")
        app_master.thaw()
        counters = counters_of(job.wait())
        *others, part = read_parts(job.output)
        assert part.decode() in both and len(others) == 4
        assert counters["slow"] == 1 and counters["Map output records"] == 4 * 30 + 1


@pytest.mark.parametrize("point", COMMIT_POINTS)
def test_a_successor_finishes_the_commit(tmp_path, point):
    with FragileCluster(tmp_path, workers=1) as cluster:
        cluster.arm(point, "stop")
        job = cluster.job(plain_maps(2))
        app_master = cluster.await_stop(point)
        assert job.output.exists() == (point in ("after-publish", "before-unregister"))
        decided = {
            path.stat().st_ino
            for path in [
                *job.output.parent.glob(".weft-*/output-*"),
                *job.output.parent.glob("out"),
            ]
        }
        app_master.kill()
        assert job.succeeds()["app_masters"] == 2
        if point not in ("before-gather", "before-commit-record"):
            assert {job.output.stat().st_ino} == decided
        cluster.await_tidy()


def test_a_lost_report_does_not_change_the_result(tmp_path):
    with FragileCluster(tmp_path, workers=1) as cluster:
        cluster.arm("before-unregister", "stop")
        job = cluster.job(plain_maps(2))
        app_master = cluster.await_stop("before-unregister")
        cluster.kill_master()
        app_master.kill()
        cluster.start_master()
        assert counters_of(job.succeeds())["Map input records"] == 60
        cluster.kill_master()
        cluster.start_master()
        cluster.await_workers(1)
        assert cluster.status(job)["state"] == "SUCCEEDED"


@pytest.mark.parametrize(
    ("point", "state"), [("before-commit-record", "KILLED"), ("before-publish", "SUCCEEDED")]
)
def test_a_kill_comes_before_the_commit_record_or_is_refused(tmp_path, point, state):
    with FragileCluster(tmp_path, workers=1) as cluster:
        cluster.arm(point, "stop")
        job = cluster.job(plain_maps(2))
        app_master = cluster.await_stop(point)
        with cluster.start("job", "kill", job.id) as killer:
            wait_until(
                lambda: (
                    killer.poll() is not None
                    or cluster.status(job)["state"] != "RUNNING"
                    and state == "KILLED"
                ),
                "the master to answer the kill",
            )
            app_master.thaw()
            assert job.wait()["state"] == state
            assert (killer.wait(30) == 0) == (state == "KILLED") == (not job.output.exists())
        cluster.await_tidy()


def test_a_zombie_app_master_changes_nothing_and_its_worker_returns(tmp_path):
    with FragileCluster(tmp_path, workers=2) as cluster:
        cluster.arm("before-commit-record", "stop")
        job = cluster.job(plain_maps(2))
        zombie = cluster.await_stop("before-commit-record")
        host = cluster.host_of(zombie.pid)
        host.worker.freeze()
        cluster.arm("before-gather", "stop")
        successor = cluster.await_stop("before-gather")
        staged = sorted(job.output.parent.glob(".weft-*/attempt*/*"))

        zombie.thaw()
        wait_until(zombie.ended, "the zombie to give up")
        assert not job.output.exists() and cluster.status(job)["state"] == "RUNNING"
        assert staged and all(path.exists() for path in staged)
        successor.thaw()
        job.succeeds()
        host.worker.thaw()
        cluster.await_workers(2)
        cluster.await_tidy()


def test_nothing_is_visible_while_a_reducer_runs(tmp_path):
    with FragileCluster(tmp_path) as cluster:
        barrier = cluster.barrier()
        job = cluster.job([[*records("map"), in_reducer(1, barrier.command)]])
        cluster.await_done(job, "reduces", 2)
        assert not job.output.exists()
        barrier.open()
        job.succeeds()


def test_of_two_jobs_with_one_output_one_publishes(tmp_path):
    with FragileCluster(tmp_path, workers=1) as cluster:
        cluster.arm("before-publish", "stop")
        loser = cluster.job([records("loser")], "loser", output=tmp_path / "out")
        app_master = cluster.await_stop("before-publish")
        winner = cluster.job([records("winner")], "winner", output=tmp_path / "out")
        winner.succeeds()
        app_master.thaw()
        status = loser.wait()
        assert status["state"] == "FAILED" and "made by someone else" in status["cause"]
        assert read_parts(winner.output) == winner.expected_parts()
        cluster.await_tidy()


def traced_wordcount(client, directory, *strace_args):
    """Returns how it ended, and the system calls in order."""
    (directory / "in").write_text("a b c d e f\n")
    trace, output = directory / "trace", directory / "new/out"
    command = [WEFT, "run", "wordcount", "-Dmapreduce.job.reduces=2", directory / "in", output]
    done = subprocess.run(
        [
            "strace",
            "--follow-forks",
            "--decode-fds=path",
            "-s99",
            "-o",
            trace,
            *strace_args,
            *command,
        ],
        env={**client.env, "ASAN_OPTIONS": "detect_leaks=0"},  # that check uses ptrace too
        capture_output=True,
        text=True,
        timeout=120,
    )
    return done, trace.read_text().splitlines()


def assert_counted(directory):
    words = b"".join(read_parts(directory / "new/out")).split(b"\t1\n")
    assert b"".join(sorted(words)) == b"abcdef"


def test_syncs_surround_the_rename(private, tmp_path):
    done, calls = traced_wordcount(private, tmp_path, "--trace=fsync,link,linkat,renameat2,sendto")
    assert done.returncode == 0, done.stderr

    def lines(pattern):
        found = [number for number, call in enumerate(calls) if re.search(pattern, call)]
        assert found, pattern
        return found

    order = [
        lines(r"fsync.*/attempt[^/]*/part-00000>") + lines(r"fsync.*/attempt[^/]*/part-00001>"),
        lines(r"link(at)?\(.*/output-1/part-"),
        lines(r"fsync.*/output-1>"),
        lines(r"fsync.*/\.weft-[^/]*>"),
        lines(r"POST \S*/Commit "),
        lines(r"renameat2.*/output-1.*/new/out"),
        lines(rf"fsync.*<{tmp_path}/new>") + lines(rf"fsync.*<{tmp_path}>"),
        lines(r"POST \S*/Unregister "),
    ]
    for earlier, later in itertools.pairwise(order):
        assert max(earlier) < min(later), (calls[max(earlier)], calls[min(later)])


@pytest.mark.parametrize(
    ("calls", "error"),
    [("renameat2", "EINVAL"), ("?link,linkat", "EPERM")],
    ids=["no RENAME_NOREPLACE", "no hard links"],
)
def test_output_on_a_lesser_file_system(private, tmp_path, calls, error):
    done, trace = traced_wordcount(
        private, tmp_path, f"--trace={calls}", f"--inject={calls}:error={error}"
    )
    assert done.returncode == 0, done.stderr
    assert any("INJECTED" in call for call in trace)
    assert_counted(tmp_path)


def test_a_failed_sync_publishes_nothing(private, tmp_path):
    done, _ = traced_wordcount(private, tmp_path, "--trace=fsync", "--inject=fsync:error=EIO")
    assert done.returncode == 1 and re.search(r"sync \S*/part-\d+: Input/output error", done.stderr)
    assert not (tmp_path / "new").exists() and not list(tmp_path.glob(".weft-*"))
