"""What the master keeps of jobs, through faults and up to its limits."""

import os
import signal

from harness import BUILD, Cluster, define, read_parts, wait_until, write_file
from jobs import MAP_PER_LINE, OBEY, processes_of, write_orders
from status_client import monitor_of


def test_a_timeline_outlives_app_masters_workers_and_masters(tmp_path, gate):
    with Cluster(tmp_path / "cluster", workers=1) as cluster:
        api = monitor_of(cluster)
        orders = write_orders(tmp_path, gate.order, gate.order, gate.order)
        arguments = "run", OBEY, *MAP_PER_LINE, orders, tmp_path / "out", "--detach"
        job = cluster.run(*arguments).stdout.strip()
        wait_until(lambda: api.attempts(job), "a running map")
        [app_master] = [p for p in processes_of(cluster) if p.argv[1:2] == ["appmaster"]]
        os.kill(app_master.pid, signal.SIGKILL)
        wait_until(lambda: len(api.attempts(job)) == 2, "its successor's map")
        cluster.restart_master(1)
        gate.open()
        cluster.run("job", "wait", job)
        lost, *rest = attempts = api.attempts(job, "kind=map")
        assert (lost["app_master"], lost["state"]) == (1, "KILLED")
        assert lost["cause"] == "its AppMaster was lost"
        assert sorted((a["task"], a["app_master"], a["state"]) for a in rest) == [
            (task, 2, "SUCCEEDED") for task in range(3)
        ]
        tasks = api.job(job, "/tasks?kind=map")["tasks"]
        assert [(t["attempts"], t["state"]) for t in tasks if t["task"] == lost["task"]] == [
            (2, "SUCCEEDED")
        ]

        failing = "-input", orders, "-output", tmp_path / "no", "-mapper", "ls /no-such-file"
        cluster.fail("streaming", *failing)
        [failed] = api.job_ids("state=FAILED")
        cluster.workers[0].kill()
        cluster.restart_master(0)
        assert api.attempts(job, "kind=map") == attempts and api.job_ids() == [failed, job]
        attempt = api.attempts(failed, "state=FAILED")[0]
        assert "status 2" in attempt["cause"] and "no-such-file" in api.log(failed, attempt["id"])

        timeline = cluster.home / "state/history" / job / "timeline_1"
        timeline.write_bytes(timeline.read_bytes()[:-5])
        assert lost in api.attempts(job) and api.job(job, "/timeline")["final"]


def test_a_timeline_covers_every_step(cluster, tmp_path):
    (tmp_path / "numbers").write_text("3\n")
    status = cluster.json(
        "run", BUILD / "tests/jobs/countdown.so", tmp_path / "numbers", tmp_path / "out"
    )
    attempts = monitor_of(cluster).attempts(status["id"])
    rounds = {attempt["app_master"]: (attempt["step"], attempt["round"]) for attempt in attempts}
    assert list(rounds) == list(range(1, status["app_masters"] + 1)) and len(rounds) > 2
    assert list(rounds.values()) == sorted(set(rounds.values()))


def limit_history(cluster, **limits):
    conf = cluster.home / "limits.conf"
    conf.write_text("".join(f"weft.history.{name} = {value}\n" for name, value in limits.items()))
    cluster.env["WEFT_CONF"] = str(conf)
    cluster.restart_master(1)
    del cluster.env["WEFT_CONF"]


def test_retention(tmp_path):
    with Cluster(tmp_path / "cluster", workers=1) as cluster:
        api, history = monitor_of(cluster), cluster.home / "state/history"

        def await_only(jobs):
            wait_until(lambda: sorted(os.listdir(history)) == jobs, "older jobs to go")
            assert [job["id"] for job in cluster.json("job", "list")] == jobs
            assert api.get("/api/v1/cluster")["history"]["jobs"] == len(jobs)

        assert api.get("/api/v1/cluster")["history"]["most_jobs"] >= 10_000
        (tmp_path / "in").write_text("x\n")
        (tmp_path / "talk.sh").write_text("head -c 300000 /dev/zero >&2")
        talk = *define({"mapreduce.job.maps": 1}), "-mapper", f"sh {tmp_path}/talk.sh"
        talk += "-input", tmp_path / "in", "-output"
        jobs = [cluster.json("streaming", *talk, tmp_path / str(i))["id"] for i in range(6)]
        limit_history(cluster, jobs=5)
        await_only(jobs[1:])
        assert "there is no job" in cluster.fail("job", "status", jobs[0])
        limit_history(cluster, bytes="1m")
        await_only(jobs[3:])
        kept = sum(path.stat().st_size for path in history.glob("*/*"))
        assert kept < api.get("/api/v1/cluster")["history"]["bytes"] <= 1 << 20

        greedy = cluster.json("streaming", *talk, tmp_path / "greedy")["id"]
        assert api.job(greedy, "/logs")["total"] == 0 and api.attempts(greedy)
        limit_history(cluster, days=1e-6)
        await_only([])


def test_a_sweep_removes_only_what_no_job_owns(tmp_path):
    (tmp_path / "in").write_text("line\n")
    with Cluster(tmp_path / "cluster", workers=1) as cluster:
        history, staging = cluster.home / "state/history", cluster.home / "state/staging"
        ended = cluster.json("run", "sort", "in", "first", cwd=tmp_path)["id"]
        cluster.workers[0].terminate()
        cluster.workers[0].wait()
        queued = cluster.run("run", "sort", "--detach", "in", "next", cwd=tmp_path).stdout.strip()
        cluster.kill_master()
        stray, uploading = (f"job_1700000000000_000{number}" for number in (1, 2))
        for place in history / stray, history / "notes", staging / stray, staging / uploading:
            write_file(place / "file", "kept")
        for job in stray, queued:
            os.utime(staging / job, (0, 0))
        cluster.start_master()
        wait_until(lambda: not (history / stray).exists(), "the sweep")
        assert {ended, "notes"} <= set(os.listdir(history))
        assert set(os.listdir(staging)) == {queued, uploading}
        cluster.start_worker()
        cluster.await_workers(1)
        cluster.run("job", "wait", queued)
        assert b"".join(read_parts(tmp_path / "next")) == b"line\n"
