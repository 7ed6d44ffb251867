"""Workers that leave on request, and cost their jobs nothing."""

import signal

import pytest
from harness import Cluster, define, free_address, read_parts, wait_until
from jobs import Gate, counters_of, detach

LATE_REDUCER = define(
    {"mapreduce.job.reduces": 1, "mapreduce.job.reduce.slowstart.completedmaps": 1}
)


def submit(cluster, directory, *orders):
    return detach(cluster, directory, orders, *LATE_REDUCER)


def nodes(cluster):
    return {node["name"]: node for node in cluster.json("node", "list")}


def start_workers(cluster, count):
    names = [free_address() for _ in range(count)]
    workers = {name: cluster.start_worker("--slots", 1, "--listen", name) for name in names}
    cluster.await_workers(count)
    return workers


def assert_nothing_was_redone(cluster, job, maps):
    status = cluster.json("job", "wait", job)
    counters = counters_of(status)
    assert (counters["Launched map tasks"], counters["Launched reduce tasks"]) == (maps, 1)
    assert status["app_masters"] == 1


@pytest.mark.parametrize("has_app_master", [0, 1])
@pytest.mark.parametrize("by_signal", [False, True])
def test_a_draining_worker_finishes_its_map_and_serves_it(
    tmp_path, gate, by_signal, has_app_master
):
    (tmp_path / "later").mkdir()
    with Cluster(tmp_path / "cluster", workers=0) as cluster, Gate(tmp_path / "later") as later:
        workers = start_workers(cluster, 2)
        job = submit(cluster, tmp_path, gate.order, gate.order, later.order, later.order)
        gate.await_maps(2)
        [name] = [n for n, node in nodes(cluster).items() if node["app_masters"] == has_app_master]
        if by_signal:
            workers[name].terminate()
        else:
            assert cluster.json("node", "drain", name)[0]["awaited_jobs"] == [job]
        wait_until(lambda: nodes(cluster)[name]["state"] == "DRAINING", "the drain")
        with cluster.start("node", "drain", name, "--wait") as waiting:
            assert job in waiting.stderr.readline()
            gate.open()
            later.await_maps(1)
            wait_until(lambda: nodes(cluster)[name]["used_slots"] == 0, "its map to end")
            assert nodes(cluster)[name]["awaited_jobs"] == [job]
            assert workers[name].poll() is None and waiting.poll() is None
            later.open()
            assert "DRAINED" in waiting.communicate(timeout=30)[0] and waiting.returncode == 0
        assert workers[name].wait(30) == 0
        assert_nothing_was_redone(cluster, job, maps=4)
        assert read_parts(tmp_path / "out")[0].count(b"\n") == 4
        assert list(nodes(cluster)) == [other for other in workers if other != name]


def test_the_last_worker_finishes_the_jobs_that_have_begun_and_no_other(tmp_path, gate):
    with Cluster(tmp_path / "cluster", workers=1) as cluster:
        job = submit(cluster, tmp_path, gate.order, "pass by")
        gate.await_maps(1)
        cluster.run("node", "drain", "127.0.0.1")
        (tmp_path / "late").mkdir()
        late = submit(cluster, tmp_path / "late", "pass by")
        assert "draining" in cluster.json("job", "status", late)["waiting_for"]
        gate.open()
        assert_nothing_was_redone(cluster, job, maps=2)
        assert cluster.workers[0].wait(30) == 0
        assert cluster.json("job", "status", late)["state"] == "QUEUED"
        cluster.start_worker()
        assert_nothing_was_redone(cluster, late, maps=1)


@pytest.mark.parametrize("second", [signal.SIGTERM, signal.SIGINT])
def test_a_second_signal_stops_a_worker_at_once(tmp_path, gate, second):
    with Cluster(tmp_path / "cluster", workers=1) as cluster:
        submit(cluster, tmp_path, gate.order)
        gate.await_maps(1)
        cluster.workers[0].terminate()
        wait_until(lambda: "DRAINING" in cluster.run("node", "list").stdout, "the drain")
        cluster.workers[0].send_signal(second)
        assert cluster.workers[0].wait(5) == 0


def test_an_idle_worker_stops_even_without_a_master(tmp_path):
    with Cluster(tmp_path / "cluster", workers=0) as cluster:
        (name, drained), (_, signalled) = start_workers(cluster, 2).items()
        assert "no worker '127.0.0'" in cluster.fail("node", "drain", "127.0.0")
        assert "name the worker" in cluster.fail("node", "drain")
        assert cluster.json("node", "drain", name, "--wait")[0]["state"] == "DRAINED"
        assert drained.wait(5) == 0
        cluster.master.send_signal(signal.SIGSTOP)
        signalled.terminate()
        assert signalled.wait(5) == 0
        cluster.master.send_signal(signal.SIGCONT)
