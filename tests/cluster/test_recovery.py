"""Timeouts, tasks that are left out, backups, and restarts of an AppMaster or the master."""

import gzip
import time

import pytest
from fragile import FragileCluster, Victim
from harness import define, read_parts, wait_until
from jobs import counters_of
from scripted import Job, in_reducer, plain_maps, records

TIMEOUT = {"mapreduce.task.timeout": 1000, "mapreduce.map.maxattempts": 1}


def test_a_silent_task_times_out(private, tmp_path):
    said = Job(private, tmp_path, [["!echo stuck here >&2; sleep 60"]], settings=TIMEOUT).fails()
    for phrase in ("for 1 s", "mapreduce.task.timeout", "reporter:status:", "    stuck here"):
        assert phrase in said


def test_status_lines_keep_a_task_and_the_reducer_that_waits_for_it_alive(cluster, tmp_path):
    (tmp_path / "in").write_text("a\n")
    mapper = "sh -c 'for i in $(seq 12); do echo reporter:status:$i >&2; sleep 0.2; done; cat'"
    settings = ["-Dmapreduce.task.timeout=1000", "-Dmapreduce.job.maps=1"]
    settings.append("-Dmapreduce.job.reduce.slowstart.completedmaps=0")
    paths = ["-input", tmp_path / "in", "-output", tmp_path / "out"]
    said = cluster.run("streaming", *settings, *paths, "-mapper", mapper, "-reducer", "cat").stderr
    assert "Failed map tasks=0" in said and "Failed reduce tasks=0" in said
    assert "Reducers started before the last map ended=1" in said


@pytest.mark.parametrize("reduces", [0, 2])
def test_maps_are_left_out_up_to_the_limit(private, tmp_path, reduces):
    maps = [*plain_maps(3), [*records("bad"), "!exit 3"]]
    settings = {"mapreduce.map.failures.maxpercent": 25}
    job = Job(private, tmp_path / "within", maps, reduces, settings)
    job.maps = maps[:3]
    status = job.succeeds()
    assert [entry["input"].split(",")[0] for entry in status["left_out"]] == [f"{job.input}/003"]
    assert counters_of(status)["Maps left out"] == 1
    assert counters_of(status)["Map input records"] == 90

    settings = {"mapreduce.map.failures.maxpercent": 24}
    Job(private, tmp_path / "beyond", maps, reduces, settings).fails()


def test_a_reducer_that_is_left_out_has_no_part(private, tmp_path):
    maps = [records("a"), [in_reducer(1, "exit 3")]]
    job = Job(private, tmp_path, maps, settings={"mapreduce.reduce.failures.maxpercent": 34})
    assert ["_r_000001_" in entry["attempt"] for entry in job.wait()["left_out"]] == [True]
    assert read_parts(job.output) == job.expected_parts()[::2]


def test_a_straggler_gets_one_backup_on_another_worker(tmp_path):
    with FragileCluster(tmp_path, workers=2, slots=2) as cluster:
        barrier = cluster.barrier()
        job = cluster.job([*plain_maps(3), [f"!{barrier.command}"]], backups=True)
        original, backup = barrier.reached(2)
        assert cluster.host_of(original) is not cluster.host_of(backup)
        Victim(original).freeze()
        time.sleep(1)
        barrier.open()
        assert counters_of(job.succeeds())["Backup maps"] == 1
        assert len(barrier.arrivals()) == 2
        cluster.await_tidy()


def test_one_worker_runs_no_backups(private, tmp_path):
    job = Job(private, tmp_path, [*plain_maps(3), ["!sleep 1"]], backups=True)
    assert counters_of(job.succeeds())["Backup maps"] == 0


def kill_app_master(cluster, job):
    """Once it has a journal, which a job does not in its first moments."""
    wait_until(lambda: list(job.output.parent.glob(".weft-*/journal-1")), "the journal")
    time.sleep(0.2)
    cluster.containers("appmaster")[0].kill()


def test_a_new_app_master_keeps_the_finished_tasks_that_still_exist(tmp_path):
    with FragileCluster(tmp_path) as cluster:
        barrier = cluster.barrier()
        job = cluster.job([*plain_maps(4), [in_reducer(2, barrier.command)]])
        barrier.reached()
        cluster.await_done(job, "reduces", 2)
        (lost,) = job.output.parent.glob(".weft-*/attempt_*_r_000000_0/part-00000")
        lost.unlink()
        kill_app_master(cluster, job)
        barrier.reached(2)
        barrier.open()
        status = job.succeeds()
        assert status["app_masters"] == 2
        assert counters_of(status)["Tasks kept from the journal"] == 5 + 1
        assert counters_of(status)["Map input records"] == 121


def test_a_new_app_master_keeps_the_plan_though_the_cluster_has_grown(tmp_path):
    with FragileCluster(tmp_path, workers=2) as cluster:
        barrier = cluster.barrier()
        lines = [*records("x" * 1000, 5000), in_reducer(0, barrier.command)]
        job = cluster.job([lines], settings={"weft.rules": "weft", "mapreduce.job.maps": 0})
        barrier.reached()
        assert cluster.status(job)["maps"]["tasks"] == 2
        cluster.add_host(slots=2)
        cluster.await_workers(3)
        kill_app_master(cluster, job)
        barrier.reached(2)
        barrier.open()
        status = job.succeeds()
        assert (status["app_masters"], status["maps"]["tasks"]) == (2, 2)


def test_a_new_master_adopts_running_containers(tmp_path):
    with FragileCluster(tmp_path) as cluster:
        barrier = cluster.barrier()
        job = cluster.job([[f"!{barrier.command}"]] * 3 + plain_maps(3))
        barrier.reached(3)
        cluster.kill_master()
        cluster.start_master()
        cluster.await_workers(3)
        barrier.open()
        status = job.succeeds()
        assert status["app_masters"] == 1 and counters_of(status)["Launched map tasks"] == 6
        cluster.await_tidy()


def test_a_frozen_task_and_a_frozen_app_master_are_replaced(tmp_path):
    with FragileCluster(tmp_path) as cluster:
        barriers = [cluster.barrier(name) for name in "ab"]
        first = cluster.job([[f"!{barriers[0].command}"]], name="first")
        barriers[0].reached()
        (app_master,) = cluster.containers("appmaster")
        second = cluster.job([[f"!{barriers[1].command}"]], name="second")
        (task,) = barriers[1].reached()
        app_master.freeze()
        Victim(task).freeze()
        for barrier in barriers:
            barrier.reached(2)
            barrier.open()
        assert (first.succeeds()["app_masters"], second.succeeds()["app_masters"]) == (2, 1)
        cluster.await_tidy()


def test_a_sort_leaves_out_a_damaged_file_that_its_sample_met_too(private, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.gz").write_bytes(gzip.compress(b"b\na\n"))
    (tmp_path / "in/b.gz").write_bytes(gzip.compress(b"c\n")[:-3])
    settings = {"mapreduce.map.failures.maxpercent": 50, "mapreduce.job.reduces": 2}
    settings["mapreduce.input.fileinputformat.split.maxsize"] = 1
    status = private.json("run", "sort", *define(settings), tmp_path / "in", tmp_path / "out")
    assert b"".join(read_parts(tmp_path / "out")) == b"a\nb\n"
    assert ["b.gz" in entry["cause"] for entry in status["left_out"]] == [True]


def test_a_master_that_was_paused_loses_no_worker(tmp_path):
    with FragileCluster(tmp_path, workers=2) as cluster:
        barrier = cluster.barrier()
        job = cluster.job([[f"!{barrier.command}"]] * 2)
        barrier.reached(2)
        master = Victim(cluster.master.pid)
        master.freeze()
        time.sleep(10)  # the workers give up their calls, and hang up
        master.thaw()
        time.sleep(0.5)
        barrier.open()
        assert job.succeeds()["app_masters"] == 1 and len(barrier.arrivals()) == 2
        assert "is lost" not in (tmp_path / "master.log").read_text()


def test_a_frozen_worker_that_is_then_killed_is_noticed_at_once(tmp_path):
    with FragileCluster(tmp_path, workers=1) as cluster:
        cluster.hosts[0].worker.freeze()
        time.sleep(1.2)  # its long poll is answered, and it sends no other
        cluster.hosts[0].kill()
        wait_until(lambda: not cluster.json("node", "list"), "the worker to be lost", seconds=2)
