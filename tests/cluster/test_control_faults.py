"""Masters, AppMasters, workers and clients that die, hang or repeat themselves."""

import hashlib
import os

import pytest
from callers import ask, tls_context, token
from fragile import FragileCluster
from harness import wait_until
from jobs import counters_of
from namespaces import SmallDisk, needs_namespaces
from scripted import plain_maps, records


def test_a_restarted_master_keeps_jobs_and_adopts_containers(tmp_path):
    with FragileCluster(tmp_path, workers=2) as cluster:
        barrier = cluster.barrier()
        running = cluster.job([[f"!{barrier.command}", *records(name)] for name in "ab"])
        tasks = barrier.reached(2)
        waiting = cluster.job(plain_maps(1), "waiting")
        ids = [running.id, waiting.id]
        wait_until(lambda: cluster.status(waiting)["waiting_for"], "it to ask for a slot")
        cluster.kill_master()
        cluster.start_master()
        cluster.await_workers(2)
        later = cluster.job(plain_maps(1), "later")
        assert later.id not in ids
        barrier.open()
        assert running.succeeds()["app_masters"] == 1 and barrier.arrivals() == tasks
        waiting.succeeds()
        later.succeeds()
        cluster.await_tidy()


def test_a_second_master_on_the_same_state_refuses_to_start(tmp_path):
    with FragileCluster(tmp_path, workers=1) as cluster:
        elsewhere = ["--listen", "127.0.0.1:0", "--status", "127.0.0.1:0"]
        assert "in use" in cluster.fail("master", "--state", tmp_path / "state", *elsewhere)
        cluster.job(plain_maps(1)).succeeds()


@needs_namespaces
def test_a_master_with_a_full_disk_acknowledges_nothing(tmp_path):
    (tmp_path / "in").touch()
    submit = ["run", "wordcount", "--detach", tmp_path / "in"]
    with FragileCluster(tmp_path, workers=0) as cluster:
        cluster.kill_master()
        with SmallDisk(tmp_path / "state", 4) as disk:
            cluster.start_master(preexec_fn=disk.enter)
            cluster.await_workers(0)
            first = cluster.run(*submit, tmp_path / "first").stdout
            disk.fill()
            assert "No space left" in cluster.fail(*submit, tmp_path / "refused")

            disk.fill(leaving=4096)  # room for the staged file, but not for the record
            with cluster.start(*submit, tmp_path / "second") as client:
                assert cluster.master.wait(30) == 1 and client.poll() is None
                disk.empty()
                cluster.start_master(preexec_fn=disk.enter)
                second = client.communicate(timeout=60)[0]
            assert [job["id"] for job in cluster.json("job", "list")] == (first + second).split()
            assert second


def count_entries(journal):
    """After its mark, each is a size, a checksum, and that many bytes."""
    data, at, count = journal.read_bytes(), len("weftjnl1"), 0
    while (at := at + 8 + int.from_bytes(data[at : at + 4], "little")) <= len(data):
        count += 1
    return count


@pytest.mark.parametrize("damage", ["torn journal", "map output gone"])
def test_a_new_app_master_keeps_only_the_results_that_still_exist(tmp_path, damage):
    with FragileCluster(tmp_path, workers=1) as cluster:
        barrier, runs = cluster.barrier(), tmp_path / "runs"
        maps = [[f"!echo {name} >>{runs}", *records(name)] for name in "abc"]
        job = cluster.job([*maps, [f"!{barrier.command}"]])
        barrier.reached()
        (journal,) = wait_until(lambda: list(tmp_path.glob("job/.weft-*/journal*")), "a journal")
        wait_until(lambda: count_entries(journal) >= 1 + 3, "the plan and three results")
        if damage == "torn journal":
            os.truncate(journal, journal.stat().st_size - 1)
        else:
            cluster.hosts[0].files("map-2-*")[0].unlink()
        cluster.containers("appmaster")[0].kill()
        barrier.reached(2)
        barrier.open()
        assert counters_of(job.succeeds())["Map output records"] == 90
        assert runs.read_text().split() == list("abcc")


def test_an_app_master_that_keeps_dying_fails_its_job(tmp_path):
    with FragileCluster(tmp_path, workers=1) as cluster:
        job = cluster.job([[f"!{cluster.barrier().command}"]])

        def kill_until_ended():
            for app_master in cluster.containers("appmaster"):
                app_master.kill()
            return job.ended()

        wait_until(kill_until_ended, "the job to end")
        assert "AppMaster" in job.fails()
        cluster.await_tidy()


def test_a_worker_that_restarts_at_once_has_nothing_of_its_former_self(tmp_path):
    with FragileCluster(tmp_path, workers=1) as cluster:
        barrier = cluster.barrier()
        job = cluster.job([*plain_maps(2), [f"!{barrier.command}"]])
        barrier.reached()
        cluster.hosts[0].kill()
        cluster.hosts[0].start()
        barrier.reached(2)
        barrier.open()
        assert counters_of(job.succeeds())["Failed map tasks"] == 0
        cluster.await_workers(1)
        cluster.await_tidy()


def message(*fields):
    """Protobuf by hand, with fields numbered from 1: small numbers, and bytes."""
    encoded = b""
    for number, value in enumerate(fields, 1):
        size = value if isinstance(value, int) else len(value)
        varint = bytes([size] if size < 128 else [size & 127 | 128, size >> 7])
        if isinstance(value, int):
            encoded += bytes([number << 3]) + varint
        elif value:
            encoded += bytes([number << 3 | 2]) + varint + value
    return encoded


def call(cluster, method, *fields):
    credential, body = token(cluster, "operator"), message(*fields)
    status, reply = ask(cluster.address, f"/rpc/1/{method}", credential, body, tls_context())
    assert status == 200, reply
    return reply


def test_a_repeated_submission_makes_one_job(tmp_path):
    with FragileCluster(tmp_path, workers=0) as cluster:
        job, digest = call(cluster, "NewJob", 64)[2:], hashlib.sha256(b"?").hexdigest().encode()
        call(cluster, "Upload", job, digest, 0, b"?")
        spec = message(b"spec", digest, 1)
        paths = (bytes(tmp_path / name) for name in ("out", ".weft-staging"))
        submission = message(job, b"name", b"user", spec, b"", 64, *paths)
        for _ in range(2):
            call(cluster, "Submit", submission)
            call(cluster, "Submit", submission)
            assert [each["id"] for each in cluster.json("job", "list")] == [job.decode()]
            cluster.kill_master()
            cluster.start_master()
            cluster.await_workers(0)
