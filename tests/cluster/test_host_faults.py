"""Full disks, stray processes, floods, and files that change."""

import os
import re
import subprocess
import sys

import pytest
from fragile import FragileCluster, Victim
from harness import BUILD, wait_until
from jobs import counters_of
from namespaces import SmallDisk, needs_namespaces
from scripted import Job, in_reducer, plain_maps, records

ONE_TRY = {"mapreduce.map.maxattempts": 1}


def megabytes_of_records(count):
    return f'!yes "key0 $(printf %01000d 0)" | head -n {count}000'


@needs_namespaces
def test_map_output_goes_to_the_roomiest_disk_and_is_found_on_any(tmp_path):
    with (
        SmallDisk(tmp_path / "a", 48) as a,
        SmallDisk(tmp_path / "b", 40) as b,
        FragileCluster(tmp_path, workers=1, disks={0: [a.path, b.path]}) as cluster,
    ):
        barrier, ending, maps = cluster.barrier(), cluster.barrier("ending"), plain_maps(4)
        maps[1].append(f"!{barrier.command}")
        maps[0].append(in_reducer(0, ending.command))
        job = cluster.job(maps, settings=ONE_TRY)
        barrier.reached()
        a.fill(leaving=1 << 20)
        barrier.open()
        ending.reached()
        assert [len(list(disk.path.glob("weft-jobs/*/map-*"))) for disk in (a, b)] == [2, 2]
        cluster.add_host()
        cluster.await_done(job, "reduces", 2)
        ending.open()
        counters = counters_of(job.succeeds())
        assert counters["Launched map tasks"] == 4 and counters["Shuffle bytes over HTTP"] > 0
        cluster.await_tidy()


@needs_namespaces
def test_a_read_only_disk_is_passed_over(tmp_path):
    with (
        SmallDisk(tmp_path / "large", 4096) as large,
        SmallDisk(tmp_path / "small", 48) as small,
        FragileCluster(tmp_path, workers=1, disks={0: [large.path, small.path]}) as cluster,
    ):
        cluster.hosts[0].kill()  # its lock is open for writing
        large.remount("ro")
        cluster.hosts[0].start()
        cluster.job(plain_maps(2), settings=ONE_TRY).succeeds()
        assert f"leaving out {large.path}" in (tmp_path / "worker-0.log").read_text()


def test_a_worker_needs_one_usable_directory_and_shares_none(tmp_path):
    (tmp_path / "file").touch()
    with FragileCluster(tmp_path, workers=1) as cluster:
        assert "file/a" in cluster.fail("worker", "--scratch", tmp_path / "file/a")
        taken = ["--scratch", tmp_path / "worker-0", "--scratch", tmp_path / "free"]
        assert "worker-0 is in use" in cluster.fail("worker", *taken)
        assert "give --scratch" in cluster.fail("worker", "--scratch", ",")


@needs_namespaces
def test_a_full_disk_is_named_and_the_worker_recovers(tmp_path):
    with (
        SmallDisk(tmp_path / "disk", 24) as disk,
        FragileCluster(tmp_path, workers=1, disks={0: [disk.path]}) as cluster,
    ):
        said = cluster.job([[megabytes_of_records(26)]], "large", settings=ONE_TRY).fails()
        (node,) = cluster.json("node", "list")
        assert "No space left" in said and str(disk.path) in said and node["name"] in said
        cluster.await_tidy()
        cluster.job(plain_maps(2)).succeeds()


@needs_namespaces
def test_a_worker_with_a_full_disk_serves_what_it_holds(tmp_path):
    with (
        SmallDisk(tmp_path / "disk", 24) as disk,
        FragileCluster(tmp_path, workers=1, disks={0: [disk.path]}) as cluster,
    ):
        barrier, maps = cluster.barrier(), plain_maps(3)
        maps[0].append(in_reducer(0, barrier.command))
        job = cluster.job(maps)
        barrier.reached()
        disk.fill()
        cluster.add_host()
        cluster.await_done(job, "reduces", 2)
        barrier.open()
        assert counters_of(job.succeeds())["Launched map tasks"] == 3


@needs_namespaces
def test_work_moves_off_a_worker_whose_disk_is_full(tmp_path):
    with (
        SmallDisk(tmp_path / "disk", 24) as disk,
        FragileCluster(tmp_path, workers=2, disks={0: [disk.path]}) as cluster,
    ):
        disk.fill()
        held = cluster.barrier()  # so that each worker's turn for an AppMaster comes
        jobs = [cluster.job([[f"!{held.command}"], *plain_maps(3)], name) for name in "ab"]
        wait_until(lambda: len(cluster.containers("appmaster")) == 2, "both AppMasters")
        held.open()
        for job in jobs:
            job.succeeds()
        disk.empty()
        both = cluster.barrier("both")
        job = cluster.job([[f"!{both.command}"]] * 2)
        both.reached(2)
        both.open()
        job.succeeds()


@needs_namespaces
def test_a_full_output_disk_fails_the_job_and_is_left_empty(private, tmp_path):
    with SmallDisk(tmp_path / "disk", 1) as disk:
        job = Job(private, tmp_path, [[megabytes_of_records(2)]], output=disk.path / "out")
        assert "No space left" in job.fails()
        assert not list(disk.path.iterdir())


class Escapees:
    """A task's grandchildren, which leave its session, its directory and its environment."""

    def __init__(self, cluster):
        self.barrier, self.list = cluster.barrier(), cluster.home / "escapees"
        escape = f"cd /; setsid env -i sh -c 'sleep 120 & echo $! >>{self.list}' >/dev/null"
        self.job = cluster.job([[f"!{escape}; {self.barrier.command}", *records("map")]])
        self.container = Victim(self.barrier.reached()[0])
        self.first = Victim(int(self.list.read_text()))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.first.kill()

    def all_ended(self):
        return all(Victim(int(pid)).ended() for pid in self.list.read_text().split())


@pytest.mark.parametrize("killed", ["nothing", "task", "worker", "worker of a stopped task"])
def test_no_descendant_outlives_its_container(tmp_path, killed):
    if "worker" in killed and BUILD.name == "thread":
        pytest.skip("ThreadSanitizer holds a signal back while the job waits for its command")
    with FragileCluster(tmp_path, workers=1) as cluster, Escapees(cluster) as escapees:
        if "stopped" in killed:
            escapees.container.freeze()
            wait_until(lambda: escapees.container.state == "T", "the task to stop")
        if killed == "task":
            escapees.container.kill()
            escapees.barrier.reached(2)
            assert escapees.first.ended(), "the slot was given out before it was empty"
        elif "worker" in killed:
            cluster.hosts[0].kill()
            wait_until(escapees.first.ended, "the grandchild to end")
            cluster.hosts[0].start()
        escapees.barrier.open()
        escapees.job.succeeds()
        cluster.await_tidy()
        wait_until(escapees.all_ended, "all grandchildren to end")


def test_a_restarted_worker_kills_what_was_left_and_nothing_else(tmp_path):
    with FragileCluster(tmp_path, workers=1) as cluster, Escapees(cluster) as escapees:
        host, neighbour = cluster.hosts[0], cluster.add_host()
        held = cluster.barrier("held")
        other = cluster.job([[f"!{held.command}"]], "other")
        neighbours_task = Victim(held.reached()[0])
        assert cluster.host_of(neighbours_task.pid) is neighbour
        (job_dir,) = {
            path.parent for path in host.files("container-*") if escapees.job.id in str(path)
        }
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE, cwd=job_dir) as visitor:
            host.worker.freeze()
            wait_until(lambda: host.worker.state == "T", "the worker to stop")
            escapees.container.kill()
            wait_until(escapees.container.ended, "the container to end")
            host.kill()
            assert not escapees.first.ended()
            host.start()
            wait_until(escapees.first.ended, "the grandchild to end")
            cluster.await_workers(2)
            assert visitor.poll() is None
        escapees.barrier.open()
        held.open()
        escapees.job.succeeds()
        assert counters_of(other.succeeds())["Failed map tasks"] == 0
        cluster.await_tidy()


def test_a_memory_flood_fails_that_attempt_alone(tmp_path):
    hoard = "(head -c 600M /dev/zero; sleep 100) | tail -n 1"
    settings = {**ONE_TRY, "mapreduce.map.memory.mb": 24}
    with FragileCluster(tmp_path, workers=1, slots=2) as cluster:
        barrier = cluster.barrier()
        modest = cluster.job([[f"!{barrier.command}", *records("map")]], settings=settings)
        barrier.reached()
        said = cluster.job([[f"!{hoard}"]], "greedy", settings=settings).fails()
        peak = re.search(r"(\d+) MB of memory, over its limit of 24 MB", said)
        assert peak and int(peak[1]) > 24 and "mapreduce.map.memory.mb" in said, said
        barrier.open()
        modest.succeeds()


def test_address_space_and_shared_pages_are_not_held_against_a_task(private, tmp_path):
    program = (
        "import mmap, os, time; space = mmap.mmap(-1, 1 << 30); held = b'x' * (20 << 20);"
        " [os.fork() for _ in range(3)]; time.sleep(1)"
    )
    settings = {**ONE_TRY, "mapreduce.map.memory.mb": 64}
    Job(private, tmp_path, [[f'!{sys.executable} -c "{program}"']], settings=settings).succeeds()


def test_a_log_flood_keeps_only_its_end(tmp_path):
    with FragileCluster(tmp_path, workers=1) as cluster:
        barrier = cluster.barrier()
        flood = f"!head -c 100M /dev/zero >&2; echo last words >&2; {barrier.command}"
        job = cluster.job([[flood, *records("map")]])
        barrier.reached()
        log = max(cluster.hosts[0].files("*.log"), key=lambda path: path.stat().st_size)
        wait_until(lambda: log.stat().st_blocks * 512 < 65 << 20, "the log to shrink")
        with log.open("rb") as file:
            file.seek(-11, os.SEEK_END)
            assert file.read() == b"last words\n"
        barrier.open()
        job.succeeds()


def test_a_counter_flood_names_the_limit(private, tmp_path):
    said = Job(private, tmp_path, [["!seq -f +counter%g 200000"]]).fails()
    assert re.search(r"limited to \d+ counters", said)


@pytest.mark.parametrize("changed", ["000", "001"], ids=["while read", "before it is read"])
def test_input_that_changes_fails_the_job(tmp_path, changed):
    with FragileCluster(tmp_path, workers=1) as cluster:
        barrier = cluster.barrier()
        job = cluster.job([[f"!{barrier.command}", *records("first")], records("b", 1)])
        barrier.reached()
        path = job.input / changed
        before = path.stat()
        path.write_text(path.read_text().replace("key0", "key1"))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns + 10**9))
        barrier.open()
        said = job.fails()
        assert str(path) in said and "has changed" in said


@pytest.mark.parametrize(
    "damage", [lambda b: b[:-1] + bytes([b[-1] ^ 1]), lambda b: b[:-1]], ids=["changed", "cut"]
)
def test_a_damaged_staged_file_is_never_used(tmp_path, damage):
    with FragileCluster(tmp_path, workers=0) as cluster:
        job = cluster.job([[f"!touch {tmp_path}/ran"]])
        staged = max((tmp_path / "state/staging" / job.id).iterdir(), key=os.path.getsize)
        staged.write_bytes(damage(staged.read_bytes()))
        cluster.add_host()
        said = job.fails()
        assert "scripted.so" in said and "does not match its hash" in said
        assert not (tmp_path / "ran").exists()
        cluster.await_tidy()


def test_fetching_staged_files_rides_out_a_master_restart(tmp_path):
    with FragileCluster(tmp_path, workers=1) as cluster:
        barrier = cluster.barrier()
        job = cluster.job([[f"!{barrier.command}", *records(name)] for name in "ab"])
        barrier.reached()
        cluster.arm("before-download", "stop")
        cluster.add_host()
        newcomer = cluster.await_stop("before-download")
        cluster.kill_master()
        newcomer.thaw()
        log = tmp_path / "worker-1.log"
        wait_until(lambda: "waiting for the master" in log.read_text(), "the download to fail")
        cluster.start_master()
        barrier.reached(2)
        barrier.open()
        job.succeeds()
        assert log.read_text().count("fetched its") == 1
