"""A job's way through the cluster, watched while a gate holds its maps."""

import hashlib
import os
import re
import signal
import time

import pytest
from harness import Cluster, define, read_parts, wait_until
from jobs import OBEY, counters_of, detach, processes_of, write_orders


def total(cluster, field):
    return sum(node[field] for node in cluster.json("node", "list"))


def names_in(directory):
    return sorted(path.name for path in directory.iterdir())


def await_nothing_left(cluster, job):
    wait_until(lambda: cluster.json("job", "status", job)["containers"] == 0, "containers to end")
    wait_until(lambda: not any(job in each.argv for each in processes_of(cluster)), "processes")
    wait_until(
        lambda: not any(job in names for _, names, _ in os.walk(cluster.home / "state/staging")),
        "the master to drop the staged files",
    )
    wait_until(lambda: not list(cluster.home.glob(f"*/weft-jobs/{job}")), "scratch files to go")
    assert [total(cluster, n) for n in ("used_slots", "used_memory_mb", "app_masters")] == [0, 0, 0]


def test_from_staging_to_unregistering(cluster, gate, tmp_path):
    side = tmp_path / "side"
    content = b"shipped".ljust(256) + bytes(range(256)) * 9000  # several pieces on the wire
    side.write_bytes(content)
    orders = [gate.order] * 3 + ["read alias"]
    job = detach(cluster, tmp_path, orders, "--files", f"{side}#alias")
    side.unlink()
    assert re.fullmatch(r"job_\d{13}_\d{4}", job)

    maps = gate.await_maps(3)
    assert hashlib.sha256(content).hexdigest() in names_in(cluster.home / "state/staging" / job)
    copies = list(cluster.home.glob(f"worker-*/weft-jobs/{job}/*/alias"))
    assert [copy.read_bytes() == content for copy in copies] == [True] * 3

    processes = [each for each in processes_of(cluster) if job in each.argv]
    workers = {worker.pid for worker in cluster.workers}
    (app_master,) = [each for each in processes if each.argv[1] == "appmaster"]
    assert app_master.parent in workers
    assert {each.pid for each in processes if each.argv[1] == "task"} == set(maps)
    assert {each.parent for each in processes if each.pid in maps} == workers
    status = cluster.json("job", "status", job)
    assert (status["state"], status["containers"]) == ("RUNNING", 4)
    assert (total(cluster, "used_slots"), total(cluster, "app_masters")) == (3, 1)
    assert not (tmp_path / "out").exists()

    gate.open()
    status = cluster.json("job", "wait", job)
    assert (status["state"], status["app_masters"]) == ("SUCCEEDED", 1)
    assert b"read alias\tshipped " in b"".join(read_parts(tmp_path / "out"))
    assert cluster.json("job", "counters", job)["Orders"] == {"wait": 3, "read": 1}
    assert "\t\tMap input records=4\n" in cluster.run("job", "counters", job).stdout
    assert re.search(rf"^{job} +SUCCEEDED +4/4 .* obey$", cluster.run("job", "list").stdout, re.M)
    await_nothing_left(cluster, job)
    assert names_in(tmp_path) == ["orders", "out"]


def test_a_job_is_queued_until_a_worker_joins(tmp_path):
    with Cluster(tmp_path / "cluster", workers=0) as cluster:
        job = detach(cluster, tmp_path, ["setting colour"], "-Dcolour=red")
        assert [(each["id"], each["state"]) for each in cluster.json("job", "list")] == [
            (job, "QUEUED")
        ]
        assert "Waiting for a worker" in cluster.run("job", "status", job).stdout
        cluster.start_worker("--slots", 2, "--memory-mb", 3000)
        cluster.run("job", "wait", job)
        assert read_parts(tmp_path / "out") == [b"setting colour\tred\n"]
        assert re.search(
            r"\n127\.0\.0\.1:\d+ +ACTIVE +\d/2 +\d+/3000", cluster.run("node", "list").stdout
        )
        too_large = "-Dmapreduce.map.memory.mb=3001", tmp_path / "orders", tmp_path / "other"
        assert "largest worker has 3000 MB" in cluster.fail("run", "sort", *too_large)


@pytest.mark.parametrize(
    ("settings", "memory_mb"),
    [
        ({}, 1024),
        ({"mapred.child.java.opts": "-server -Xmx200m"}, 200),
        ({"mapred.child.java.opts": "-Xmx200m", "mapreduce.map.memory.mb": 300}, 300),
    ],
)
def test_container_size(cluster, gate, tmp_path, settings, memory_mb):
    job = detach(cluster, tmp_path, [gate.order], *define(settings))
    gate.await_maps(1)
    assert total(cluster, "used_memory_mb") == memory_mb
    gate.open()
    cluster.run("job", "wait", job)
    await_nothing_left(cluster, job)


@pytest.mark.parametrize(("share", "early"), [(0.5, 1), (1, 0)])
def test_slow_start(cluster, gate, tmp_path, share, early):
    settings = {"mapreduce.job.reduce.slowstart.completedmaps": share, "mapreduce.job.reduces": 1}
    job = detach(cluster, tmp_path, ["say hello", gate.order], *define(settings))

    def half_done():
        status = cluster.json("job", "status", job)
        return status.get("maps", {}).get("done") == 1 and status

    counters = counters_of(wait_until(half_done, "the first map"))
    assert counters["Launched reduce tasks"] == early
    gate.open()
    counters = counters_of(cluster.json("job", "wait", job))
    assert counters["Reducers started before the last map ended"] == early


@pytest.mark.parametrize("copies", [1, 5])
def test_parallel_copies(cluster, gate, tmp_path, copies):
    settings = {
        "mapred.reduce.parallel.copies": copies,
        "mapred.reduce.slowstart.completed.maps": 1,
        "mapred.reduce.tasks": 20,
    }
    job = detach(cluster, tmp_path, [gate.order] * 3, *define(settings))
    gate.await_maps(3)  # so each worker has one map's output
    gate.open()
    counters = counters_of(cluster.json("job", "wait", job))
    assert counters["Shuffled Maps "] == 60
    assert (counters["Copies started beside another"] > 0) == (copies > 1)


def test_kill(cluster, gate, tmp_path):
    job = detach(cluster, tmp_path, ["say hello", gate.order], "-Dmapreduce.job.reduces=0")
    gate.await_maps(1)
    assert cluster.json("job", "kill", job)["state"] == "KILLED"
    assert "was killed" in cluster.fail("job", "wait", job)
    assert names_in(tmp_path) == ["orders"]
    await_nothing_left(cluster, job)


def test_a_failing_map_is_named_and_leaves_nothing(weft, tmp_path_factory):
    directory = tmp_path_factory.mktemp("job")
    orders = write_orders(directory, "say hello", "fail out of cheese")
    said = weft.fail("run", OBEY, orders, directory / "new/out")
    assert f"{orders}, byte 10: out of cheese" in said
    assert names_in(directory) == ["orders"] and names_in(weft.scratch) == []


def test_output_made_meanwhile_is_not_replaced(cluster, gate, tmp_path):
    job = detach(cluster, tmp_path, [gate.order])
    gate.await_maps(1)
    (tmp_path / "out").mkdir()
    gate.open()
    assert "made by someone else" in cluster.fail("job", "wait", job)
    assert names_in(tmp_path) == ["orders", "out"] and names_in(tmp_path / "out") == []


def undo_nohup():
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


def start_held_job(weft, gate, directory):
    """Return the client, in its own process group as under a shell, once output has begun."""
    orders = write_orders(directory, "say hello", gate.order)
    args = "run", OBEY, "-Dmapreduce.job.reduces=0", orders, directory / "out"
    client = weft.start(*args, start_new_session=True, preexec_fn=undo_nohup)
    gate.await_maps(1)
    return client


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_private_cluster_ends_with_its_client(private, gate, tmp_path, number):
    with start_held_job(private, gate, tmp_path) as client:
        (scratch,) = private.scratch.iterdir()
        assert scratch.stat().st_mode & 0o077 == 0
        os.killpg(client.pid, number)
        assert client.wait(30) == (
            -number if number in (signal.SIGINT, signal.SIGKILL) else 128 + number
        )
        if number == signal.SIGKILL:
            wait_until(lambda: not processes_of(private), "the keeper to clean up")
        assert processes_of(private) == []
    assert names_in(private.scratch) == [] and names_in(tmp_path) == ["client", "orders"]


def test_ctrl_c_kills_a_job_on_a_cluster(cluster, gate, tmp_path):
    with start_held_job(cluster, gate, tmp_path) as client:
        os.killpg(client.pid, signal.SIGINT)
        assert "its client was interrupted" in client.communicate(timeout=30)[1]
    assert client.returncode == -signal.SIGINT  # which makes a shell end its loop
    status = cluster.json("job", "list")[-1]
    assert status["state"] == "KILLED" and names_in(tmp_path) == ["orders"]
    await_nothing_left(cluster, status["id"])


def test_a_private_cluster_whose_keeper_is_killed(private, gate, tmp_path):
    with start_held_job(private, gate, tmp_path) as client:
        (keeper,) = [each for each in processes_of(private) if each.parent == client.pid]
        os.kill(keeper.pid, signal.SIGKILL)
        assert "the private cluster has stopped" in client.communicate(timeout=30)[1]
    assert client.returncode == 1
    wait_until(lambda: not processes_of(private), "the daemons to follow their keeper")
    assert names_in(private.scratch) == [] and names_in(tmp_path) == ["client", "orders"]


def test_ctrl_c_while_a_private_cluster_starts(private, gate, tmp_path):
    args = "run", OBEY, write_orders(tmp_path, gate.order), tmp_path / "out"
    for attempt in range(40):
        with private.start(*args, start_new_session=True) as client:
            while not any(private.scratch.glob("*/worker.socket")):  # the keeper starts next
                assert client.poll() is None
            time.sleep(attempt * 0.00002)
            os.killpg(client.pid, signal.SIGINT)
            assert "its client was interrupted" in client.communicate(timeout=30)[1]
        assert client.returncode == -signal.SIGINT
    assert names_in(private.scratch) == [] and names_in(tmp_path) == ["client", "orders"]
