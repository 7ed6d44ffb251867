"""A worker fits its host: its size, its address, and what its tasks may take."""

import os
import re
import sys
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest
from fragile import FragileCluster
from harness import Cluster, define, read_parts, wait_until
from namespaces import Namespace, Network, SmallDisk, needs_namespaces
from scripted import plain_maps, records

ONE_TRY = {"mapreduce.map.maxattempts": 1}
SCRATCH_LIMIT = "mapreduce.job.local-fs.single-disk-limit.bytes"


def own_v1_cgroup(controller):
    """None unless cgroups can be made in it."""
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        directory = Path(f"/sys/fs/cgroup/{controllers}{path}")
        if controller in controllers.split(",") and os.access(directory, os.W_OK):
            return directory
    return None


needs_cgroups = pytest.mark.skipif(
    not (own_v1_cgroup("memory") and own_v1_cgroup("cpu")),
    reason="it takes root and version 1 cgroups",
)


@contextmanager
def new_cgroup(parent, **files):
    directory = parent / f"test-{uuid.uuid4().hex}"
    directory.mkdir()
    try:
        for name, value in files.items():
            (directory / name.replace("_", ".", 1)).write_text(str(value))
        yield directory
    finally:
        directory.rmdir()


def entering(*cgroups):
    return lambda: [(cgroup / "cgroup.procs").write_text("0") for cgroup in cgroups]


def children(cgroup):
    return [path for path in cgroup.iterdir() if path.is_dir()]


@needs_cgroups
def test_a_worker_offers_what_its_cgroups_allow(tmp_path):
    with (
        new_cgroup(own_v1_cgroup("memory"), memory_limit_in_bytes=700 << 20) as outer,
        new_cgroup(outer) as memory,
        new_cgroup(own_v1_cgroup("cpu"), cpu_cfs_quota_us=90000) as cpu,
        Cluster(tmp_path, workers=0) as cluster,
    ):
        cluster.start_worker(preexec_fn=entering(memory, cpu))
        cluster.await_workers(1)
        (node,) = cluster.json("node", "list")
        assert (node["slots"], node["memory_mb"]) == (1, 700)


@needs_cgroups
def test_a_private_cluster_sizes_its_tasks_to_a_small_cgroup(private, tmp_path):
    (tmp_path / "in").write_text("line\n")
    args = ["-input", tmp_path / "in", "-output", tmp_path / "out", "-Dmapred.map.tasks=1"]
    with new_cgroup(own_v1_cgroup("memory"), memory_limit_in_bytes=900 << 20) as memory:
        mapper = "printenv mapreduce_map_memory_mb"
        private.run("streaming", *args, "-mapper", mapper, preexec_fn=entering(memory))
    assert read_parts(tmp_path / "out") == [b"868\t\n"]


@needs_cgroups
@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
def test_a_built_in_job_uses_two_cores_in_the_memory_of_one_task(private, tmp_path):
    (tmp_path / "in").write_text("a line\n")
    with new_cgroup(own_v1_cgroup("memory"), memory_limit_in_bytes=900 << 20) as memory:
        args = ["wordcount", tmp_path / "in", tmp_path / "out", "--report", tmp_path / "job.html"]
        private.run("run", *args, preexec_fn=entering(memory))
    report = (tmp_path / "job.html").read_text()
    sizes = re.findall(r'mapreduce.map.memory.mb":"(\d+)', report)
    assert sizes and 256 <= int(sizes[0]) <= 434


@needs_cgroups
def test_the_kernel_stops_a_burst_but_not_page_cache_and_no_cgroup_is_left(tmp_path):
    settings = {**ONE_TRY, "mapreduce.map.memory.mb": 24}
    with new_cgroup(own_v1_cgroup("memory")) as home, FragileCluster(tmp_path, 0) as cluster:

        def run_confined(name, command):
            barrier = cluster.barrier(f"{name}-barrier")
            lines = [f"!{barrier.command}; {command}", *records("map")]
            job = cluster.job([lines], name, settings=settings)
            (pid,) = barrier.reached()
            cgroups = Path(f"/proc/{pid}/cgroup")
            wait_until(lambda: "-container-" in cgroups.read_text(), "the container's cgroup")
            barrier.open()
            return job

        worker = cluster.start_worker("--slots", 1, name="worker", preexec_fn=entering(home))
        big = tmp_path / "big"
        run_confined("cache", f"head -c 150M /dev/zero >{big}; cat {big} >/dev/null").succeeds()
        big.unlink()
        # The program's death is hidden from its task, which must fail all the same.
        burst = f"""{sys.executable} -S -c "b'x' * (900 << 20)"; true"""
        said = run_confined("burst", burst).fails()
        peak = re.search(r"(\d+) MB of memory, over its limit of 24 MB; raise mapreduce.map", said)
        assert peak and 24 < int(peak[1]) < 900, said
        wait_until(lambda: not children(home), "the cgroups to go")

        held = run_confined("held", "sleep 100")
        worker.kill()
        held.client.kill()
        held.client.wait()
        (left,) = children(home)
        wait_until(lambda: not (left / "cgroup.procs").read_text(), "the container to end")
        worker.wait()
        cluster.start_worker("--slots", 1, name="worker", preexec_fn=entering(home))
        wait_until(lambda: not left.exists(), "the next worker to sweep")
        cluster.run("job", "kill", held.id)


def flood_job(cluster, megabytes, *options):
    (cluster.home / "in").write_text("line\n")
    mapper = f"sh -c 'head -c {megabytes}M /dev/zero >flood; sleep 100'"
    args = ["-input", cluster.home / "in", "-output", cluster.home / "out", "-mapper", mapper]
    return cluster.fail("streaming", *define({**ONE_TRY, "mapred.map.tasks": 1}), *options, *args)


def test_a_scratch_flood_names_its_limit(private):
    said = flood_job(private, 3, f"-D{SCRATCH_LIMIT}={2 << 20}")
    assert re.search(rf"holding [34] MB .* limit of 2097152 bytes; raise {SCRATCH_LIMIT}", said)


@needs_namespaces
def test_by_default_a_scratch_flood_leaves_room_for_others(tmp_path):
    with (
        SmallDisk(tmp_path / "disk", 64) as disk,
        FragileCluster(tmp_path / "cluster", 1, slots=2, disks={0: [disk.path]}) as cluster,
    ):
        barrier = cluster.barrier()
        modest = cluster.job([[f"!{barrier.command}", *records("map")]])
        barrier.reached()
        said = flood_job(cluster, 60)
        assert "60 MB of files" in said and "nine tenths" in said and SCRATCH_LIMIT in said, said
        barrier.open()
        modest.succeeds()


class NamedMaster(FragileCluster):
    """Its workers know the master as boss."""

    def start_worker_by_name(self, name, names):
        def enter():
            self.network.hosts[name].enter()
            names.enter()

        args = ["--master", "boss:7000", "--listen", "0.0.0.0:0", "--slots", 1]
        scratch = ["--scratch", self.home / name]
        Cluster.daemon(self, name, "worker", *args, *scratch, preexec_fn=enter)


@needs_namespaces
def test_workers_find_a_master_whose_name_comes_late_and_then_moves(tmp_path):
    hosts, order = tmp_path / "hosts", tmp_path / "nsswitch.conf"
    hosts.touch()
    order.write_text("hosts: files\npasswd: files\ngroup: files\n")
    binds = f"mount --bind {hosts} /etc/hosts; mount --bind {order} /etc/nsswitch.conf"
    with (
        Network(["master", "elsewhere", "a", "b"]) as network,
        Namespace("mount", binds) as names,
        NamedMaster(tmp_path / "cluster", workers=0, network=network) as cluster,
    ):
        for name in "ab":
            cluster.start_worker_by_name(name, names)
        log = cluster.home / "b.log"
        wait_until(lambda: "master at boss:7000" in log.read_text(), "the worker to say it waits")
        hosts.write_text(f"{network.addresses['master']} boss\n")
        cluster.await_workers(2)
        advertised = {node["name"].split(":")[0] for node in cluster.json("node", "list")}
        assert advertised == {network.addresses["a"], network.addresses["b"]}

        cluster.kill_master()
        for table in network.hosts, network.addresses:
            table["master"], table["elsewhere"] = table["elsewhere"], table["master"]
        hosts.write_text(f"{network.addresses['master']} boss\n")
        cluster.start_master()
        cluster.await_workers(2)
        cluster.job(plain_maps(6)).succeeds()
