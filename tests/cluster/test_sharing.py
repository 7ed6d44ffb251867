"""Queues, priorities, preemption, placement and local data, with real processes."""

import time

import pytest
from harness import Cluster, define, read_parts, wait_until
from jobs import MAP_PER_LINE, OBEY, Gate, counters_of, write_orders
from status_client import monitor_of

QUEUES = """
weft.queue.heavy.weight = 3
weft.queue.light.weight = 1
weft.queue.narrow.max.cores = 1
weft.queue.single.max.jobs = 1
"""
NO_RETRIES = {"mapreduce.job.reduces": 0, "mapreduce.map.maxattempts": 1}


class Team(Cluster):
    """A cluster whose master has QUEUES."""

    def start_master(self, **options):
        (self.home / "queues.conf").write_text(QUEUES)
        super().start_master(env={**self.env, "WEFT_CONF": str(self.home / "queues.conf")})


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with Team(tmp_path_factory.mktemp("team"), workers=2, slots=2) as running:
        yield running


def arguments(directory, orders, settings=None):
    directory.mkdir()
    options = [*MAP_PER_LINE, *define({**NO_RETRIES, **(settings or {})})]
    return ["run", OBEY, *options, write_orders(directory, *orders), directory / "out"]


def submit(cluster, directory, orders, settings=None):
    return cluster.run(*arguments(directory, orders, settings), "--detach").stdout.strip()


def finish(cluster, job):
    return counters_of(cluster.json("job", "wait", job))


def await_success(cluster, jobs):
    for job in jobs:
        cluster.run("job", "wait", job)


def await_reason(cluster, job, words):
    wait_until(lambda: words in (cluster.json("job", "status", job)["waiting_for"] or ""), words)


def slots_in_use(cluster):
    return sorted(node["used_slots"] for node in cluster.json("node", "list"))


def core_time_while_heavy_has_jobs(monitor):
    """Of each queue, until `heavy` has too few left to be sure of filling its share."""
    held = {}

    def is_running_out():
        queues = {queue["name"]: queue for queue in monitor.get("/api/v1/queues")["queues"]}
        if queues["heavy"]["running_jobs"] + queues["heavy"]["waiting_jobs"] < 5:
            return True
        held.update({name: queue["core_ms"] for name, queue in queues.items()})

    wait_until(is_running_out, "most of the heavy jobs", 120)
    return held


def test_fifty_jobs_share_by_the_weights_of_their_queues(tmp_path):
    log, lines = tmp_path / "log", write_orders(tmp_path, *"abcde")
    timed = 'bash -c \'s=$EPOCHREALTIME; sleep 0.1; echo "$1 $s $EPOCHREALTIME" >>"$2"\' -'
    with Team(tmp_path / "cluster", workers=0) as cluster:
        jobs = [
            cluster.run(
                *("streaming", *MAP_PER_LINE, f"-Dmapred.job.queue.name={queue}", "--detach"),
                *("-input", lines, "-output", tmp_path / f"{queue}{number}", "-reducer", "NONE"),
                *("-mapper", f"{timed} {queue} {log}", "-cmdenv", "LC_ALL=C"),
            ).stdout.strip()
            for queue in ("light", "heavy")
            for number in range(25)
        ]
        monitor = monitor_of(cluster)
        for _ in range(2):
            cluster.start_worker("--slots", 2)
        held = core_time_while_heavy_has_jobs(monitor)
        await_success(cluster, jobs)
    assert held["light"] / sum(held.values()) == pytest.approx(0.25, rel=0.15)

    # The tasks' own times miss the start of their containers, which takes long on a busy machine.
    rows = [line.split() for line in log.read_text().splitlines()]
    tasks = [(queue, float(start), float(end)) for queue, start, end in rows]
    assert len(tasks) >= 250
    until = sorted(start for queue, start, _ in tasks if queue == "heavy")[-10]
    used = dict.fromkeys(("light", "heavy"), 0)
    for queue, start, end in tasks:
        used[queue] += max(min(end, until) - start, 0)
    share = used["light"] / sum(used.values())
    print(f"the light queue had {share:.3f}")
    assert share == pytest.approx(0.25, abs=0.125)


def test_a_small_job_preempts_the_youngest_of_long_tasks(team, gate, tmp_path):
    large = submit(team, tmp_path / "large", [gate.order] * 6)
    gate.await_maps(4)
    began = time.monotonic()
    team.run(*arguments(tmp_path / "small", ["pass by"]))
    print(f"the small job took {time.monotonic() - began:.2f} s")
    gate.open()
    counters = finish(team, large)
    assert (counters["Containers preempted"], counters["Failed map tasks"]) == (1, 0)
    assert len(read_parts(tmp_path / "large/out")) == 6


def test_a_small_job_passes_fifty_others(tmp_path, gate):
    with Cluster(tmp_path / "cluster", workers=2) as cluster:
        jobs = [submit(cluster, tmp_path / f"long{i}", [gate.order]) for i in range(50)]
        began = time.monotonic()
        cluster.run(*arguments(tmp_path / "small", ["pass by"]))
        print(f"the small job took {time.monotonic() - began:.2f} s")
        assert all(node["app_masters"] <= 6 for node in cluster.json("node", "list"))
        reasons = [job["waiting_for"] for job in cluster.json("job", "list") if job["id"] in jobs]
        assert sum("other jobs to end" in (reason or "") for reason in reasons) >= 40
        gate.open()
        await_success(cluster, jobs)


def test_a_higher_priority_takes_its_users_containers(team, gate, tmp_path):
    low = submit(team, tmp_path / "low", [gate.order] * 4, {"mapred.job.priority": "low"})
    gate.await_maps(4)
    (tmp_path / "second").mkdir()
    with Gate(tmp_path / "second") as second:
        high = submit(team, tmp_path / "high", [second.order] * 5)
        second.await_maps(4)
        await_reason(team, low, "higher priority")
    gate.open()
    assert [finish(team, job)["Containers preempted"] for job in (low, high)] == [4, 0]


def test_limits_hold_and_a_waiting_job_says_why(team, gate, tmp_path):
    narrow, single = ({"mapreduce.job.queuename": name} for name in ("root.narrow", "single"))
    jobs = [
        submit(team, tmp_path / "wide", [gate.order] * 3, narrow),
        submit(team, tmp_path / "first", [gate.order], single),
    ]
    gate.await_maps(2)
    with team.start(*arguments(tmp_path / "second", ["pass by"], single)) as client:
        assert any("queue single may run 1 at a time" in line for line in client.stderr)
        meek = {**narrow, "mapreduce.job.priority": "VERY_LOW"}
        jobs.append(submit(team, tmp_path / "meek", ["pass by"], meek))
        await_reason(team, jobs[-1], "room in queue narrow: it is using 1 of its 1 cores")
        assert sum(slots_in_use(team)) == 2
        gate.open()
        client.communicate()
        assert client.returncode == 0
    for job in jobs:
        finish(team, job)


def test_a_task_takes_the_cores_that_it_asks_for(team, gate, tmp_path):
    job = submit(team, tmp_path / "job", [gate.order] * 3, {"mapreduce.map.cpu.vcores": 2})
    assert len(gate.await_maps(2)) == 2
    assert slots_in_use(team) == [2, 2]
    gate.open()
    assert finish(team, job)["Task containers"] == 2


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"mapreduce.job.queuename": "hevy"}, "one of: default, heavy, light, narrow, single"),
        ({"mapreduce.map.cpu.vcores": 3}, "needs 3 cores but the largest worker has 2"),
        ({"mapreduce.map.cpu.vcores": 2, "mapred.job.queue.name": "narrow"}, "narrow may use 1"),
        ({"mapreduce.job.priority": "URGENT"}, "must be VERY_LOW, LOW"),
        ({"weft.storage.local.host": "/a, b"}, "'b', which is not an absolute path"),
        ({"weft.queue.light.weight": 9}, "master's settings file"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(team, tmp_path, settings, said):
    assert said in team.fail(*arguments(tmp_path / "job", ["pass by"], settings))
    assert [path.name for path in (tmp_path / "job").iterdir()] == ["orders"]


def test_a_private_cluster_runs_a_job_that_was_written_for_a_shared_one(private, tmp_path):
    settings = {"mapreduce.job.queuename": "prod", "mapreduce.map.cpu.vcores": 4096}
    private.run(*arguments(tmp_path / "job", ["pass by"] * 2, settings))
    assert len(read_parts(tmp_path / "job/out")) == 2


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("weft.queue.a.weight = 0", "line 1: weft.queue.a.weight is '0'"),
        ("weft.queue.a.wieght = 1", "unknown setting weft.queue.a.wieght"),
        ("weft.queue.a/b.weight = 1", "a queue's name is"),
    ],
)
def test_a_master_refuses_a_bad_queue(team, tmp_path, line, said):
    (tmp_path / "conf").write_text(line)
    options = ["--listen", "127.0.0.1:0", "--status", "127.0.0.1:0", "--conf", tmp_path / "conf"]
    assert said in team.fail("master", "--state", tmp_path / "state", *options)


@pytest.mark.parametrize("holder", [0, 1])
def test_a_map_goes_to_the_worker_that_has_its_input(team, gate, tmp_path, holder):
    wait_until(lambda: slots_in_use(team) == [0, 0], "an idle cluster")
    names = [node["name"] for node in team.json("node", "list")]
    settings = {
        f"weft.storage.local.{names[holder]}": f"/elsewhere, {tmp_path}/job/",
        f"weft.storage.local.{names[1 - holder]}": f"{tmp_path}/jo",
    }
    job = submit(team, tmp_path / "job", [gate.order] * 2, settings)
    gate.await_maps(2)
    assert team.json("node", "list")[holder]["used_slots"] == 2
    gate.open()
    assert finish(team, job)["Data-local map tasks"] == 2
