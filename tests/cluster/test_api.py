"""The status listener's JSON and metrics, on a cluster that the tests of this file share."""

import json
import os
import re
import shutil
import subprocess

import pytest
from harness import ROOT, Cluster, define, run_tool, wait_until
from jobs import MAP_PER_LINE, counters_of
from status_client import monitor_of
from unruly import attempt_of

HOSTILE = b"<img src=x onerror=alert(1)>\"'\\ \x01\x1b[31m\x7f\xff\xc3 \xc2\x9b \xc3\xa9"
SHOWN = "<img src=x onerror=alert(1)>\"'\\ \\x01\\x1b[31m\\x7f\\xff\\xc3 \\xc2\\x9b é"
SECRET = "hunter2-swordfish"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("api"), workers=2) as running:
        yield running


@pytest.fixture(scope="module")
def api(cluster):
    return monitor_of(cluster)


def stream(client, directory, script, *options, lines=b"a\n"):
    """Starts a job whose mapper is a shell script, and returns its id."""
    (directory / "in").write_bytes(lines)
    (directory / "map.sh").write_bytes(script if isinstance(script, bytes) else script.encode())
    files = "-input", directory / "in", "-output", directory / "out"
    once = define({"mapreduce.map.maxattempts": 1, "mapreduce.job.maps": 1})
    mapper = "-mapper", f"sh {directory / 'map.sh'}"
    return client.run("streaming", *once, *options, *files, *mapper, "--detach").stdout.strip()


@pytest.fixture(scope="module")
def skewed(cluster, tmp_path_factory):
    """A finished job of two maps that spill, and three reducers."""
    directory = tmp_path_factory.mktemp("skewed")
    lines = b"".join(b"heavy\t%d\nkey%d\tx\n" % (i, i) for i in range(60_000))
    settings = {
        "mapreduce.task.io.sort.mb": 1,
        "mapreduce.job.reduces": 3,
        "mapred.job.name": "Skew",
    }
    for name in "ab":
        (directory / name).write_bytes(lines)
    inputs = "-input", directory / "a", "-input", directory / "b", "-output", directory / "out"
    settings["mapreduce.input.fileinputformat.split.minsize"] = 1 << 30
    status = cluster.json("streaming", *define(settings), *inputs, "-mapper", "cat")
    return status["id"], len(lines)


def test_a_job_is_as_the_command_line_shows_it(cluster, api, skewed):
    job, size = skewed
    shown, listed = api.job(job), cluster.json("job", "status", job)
    for field in "state", "counters", "maps", "reduces", "ended_ms":
        assert shown[field] == listed[field]
    assert (shown["progress"], shown["input_bytes"]) == (1, 2 * size)
    assert shown["bytes_per_second"] >= 2 * size * 1000 / (
        shown["ended_ms"] - shown["submitted_ms"]
    )
    assert api.job(job, "/counters")["counters"] == listed["counters"]
    assert api.job(job, "/findings") == cluster.json("job", "explain", job)
    assert api.job(job, "/settings")["settings"]["mapreduce.job.reduces"] == "3"
    assert api.get("/api/v1/nodes")["nodes"][0]["name"] == cluster.json("node", "list")[0]["name"]
    assert [queue["name"] for queue in api.get("/api/v1/queues")["queues"]] == ["default"]


def test_attempts_have_their_phases(cluster, api, skewed):
    job, size = skewed
    status, attempts = api.job(job), api.attempts(job)
    workers = {node["name"] for node in cluster.json("node", "list")}
    assert sorted(attempt["kind"] for attempt in attempts) == ["map"] * 2 + ["reduce"] * 3
    for attempt in attempts:
        assert attempt["state"] == "SUCCEEDED" and attempt["worker"] in workers
        assert status["submitted_ms"] <= attempt["start_ms"] <= attempt["end_ms"]
        length = attempt["end_ms"] - attempt["start_ms"]
        assert all(0 <= start <= end <= length + 1 for _, start, end in attempt["phases"])
        assert api.job(job, f"/attempts/{attempt['id']}") == attempt
    maps = api.attempts(job, "kind=map")
    spills = [name for attempt in maps for name, _, _ in attempt["phases"] if name == "spill"]
    assert len(spills) == counters_of(status)["Map spills"] > 2
    for attempt in maps:
        mapping, first_spill, *_, merge = attempt["phases"]
        assert (mapping[0], merge[0]) == ("map", "merge") and first_spill[1] <= mapping[2]
        assert attempt["input"].endswith(f", bytes 0-{size}") and attempt["bytes"] == size
    timeline = api.job(job, "/timeline")
    assert [
        dict(zip(timeline["columns"], row, strict=True)) for row in timeline["ended"]
    ] == attempts
    after = api.job(job, f"/timeline?cursor={timeline['cursor']}")
    assert (after["ended"], after["more"], after["final"]) == ([], False, True)


def test_reducers_show_the_heavy_key(api, skewed):
    job, _ = skewed
    reducers = api.job(job, "/reducers")["reducers"]
    assert [reducer["task"] for reducer in reducers] == [0, 1, 2]
    assert [phase[0] for phase in reducers[0]["phases"]] == ["copy", "reduce"]
    assert sum(r["records"] for r in reducers) == 240_000
    assert sum(r["bytes"] for r in reducers) == counters_of(api.job(job))["Reduce shuffle bytes"]
    fullest = max(reducers, key=lambda reducer: reducer["records"])
    assert (fullest["heavy_key"], fullest["heavy_key_records"]) == ("heavy", 120_000)


def test_a_long_timeline_comes_in_pages(cluster, api, tmp_path):
    (tmp_path / "in").write_text("x\n" * 6000)
    job = cluster.json("run", "wordcount", *MAP_PER_LINE, tmp_path / "in", tmp_path / "out")["id"]
    first = api.job(job, "/timeline")
    rest = api.job(job, f"/timeline?cursor={first['cursor']}")
    assert first["more"] and not first["final"] and rest["final"]
    maps = [
        row[2]
        for row in first["ended"] + rest["ended"]
        if row[1] == "map" and row[7] == "SUCCEEDED"
    ]
    assert sorted(maps) == list(range(6000))
    page = api.job(job, "/tasks?kind=map&offset=5990&limit=7")
    assert [task["task"] for task in page["tasks"]] == list(range(5990, 5997))
    assert (page["total"], page["next_offset"]) == (6000, 5997)
    assert api.job(job, "/tasks?kind=map&offset=5997")["next_offset"] is None


def test_a_running_attempt_and_its_log(cluster, api, tmp_path):
    script = f"""echo reporter:status:halfway >&2; echo first >&2
        until [ -e {tmp_path}/go ]; do sleep 0.02; done; echo second >&2; exec sleep 600"""
    job = stream(cluster, tmp_path, script)
    attempt, path = attempt_of(job, 0), f"/api/v1/jobs/{job}/logs/{attempt_of(job, 0)}"
    try:
        running = wait_until(lambda: [a for a in api.attempts(job) if a["status"]], "a status")[0]
        assert (running["state"], running["end_ms"]) == ("RUNNING", None)
        assert (running["status"], running["phases"][0][0]) == ("halfway", "map")
        assert api.get("/status")["totals"]["running_jobs"] == 1
        assert api.job_ids("state=running") == [job] == api.job_ids("limit=1")
        wait_until(lambda: api.log(job, attempt).endswith("first\n"), "the log")
        offset = api.ask(path).headers["Weft-Next-Offset"]
        (tmp_path / "go").touch()
        assert wait_until(lambda: api.log(job, attempt, offset), "more of it") == "second\n"
    finally:
        cluster.run("job", "kill", job)
    cluster.fail("job", "wait", job)
    [killed] = api.attempts(job)
    assert (killed["state"], killed["cause"]) == ("KILLED", "the job was stopped")
    assert api.log(job, attempt, -7) == "second\n"
    assert api.job(job, "/logs")["logs"] == [{"attempt": attempt, "bytes": int(offset) + 7}]


def test_the_log_of_a_container_that_dies_is_whole(cluster, api, tmp_path):
    log = "/proc/$PPID/fd/2"
    script = f"""echo early >&2; until [ -e {tmp_path}/go ]; do sleep 0.02; done
        echo last words >>{log}; kill -9 $PPID"""
    job = stream(cluster, tmp_path, script)
    wait_until(lambda: api.log(job, attempt_of(job, 0)), "the log")
    (tmp_path / "go").touch()
    cluster.fail("job", "wait", job)
    assert api.log(job, attempt_of(job, 0)) == "early\nlast words\n"
    assert api.job(job, "/tasks")["tasks"][0]["state"] == "FAILED"


def test_hostile_text_stays_text(cluster, api, tmp_path):
    (tmp_path / "said").write_bytes(
        b"reporter:counter:%b,%b,7\nreporter:status:%b\n\0%b\n" % ((HOSTILE,) * 4)
    )
    name = os.fsdecode(b"-Dmapreduce.job.name=" + HOSTILE + b"\n# HELP x")
    setting = os.fsdecode(b"-Dmine.<b>\xff\x01=" + HOSTILE)
    script = f"cat {tmp_path}/said >&2; cat"
    job = stream(cluster, tmp_path, script, name, setting, lines=HOSTILE + b"\n")
    cluster.run("job", "wait", job)
    shown = api.job(job)
    assert shown["name"] == SHOWN + "\n# HELP x" == api.get("/status")["jobs"][-1]["name"]
    assert shown["counters"][SHOWN] == {SHOWN: 7}
    assert api.job(job, "/settings")["settings"]["mine.<b>\\xff\\x01"] == SHOWN
    assert api.attempts(job, "kind=map")[0]["status"] == SHOWN
    assert api.job(job, "/reducers")["reducers"][0]["heavy_key"] == SHOWN
    assert f"\\x00{SHOWN}\n" in api.log(job, attempt_of(job, 0))
    assert api.get("/ws/v1/cluster/apps?limit=1")["apps"]["app"][0]["name"] == shown["name"]
    assert api.job_ids("q=%3CIMG+src") == [job] and api.job_ids("q=%27+OR+1%3D1--%25") == []
    assert "img" not in api.text("/metrics")
    reply = api.ask(f"/api/v1/jobs/{job}/logs/{attempt_of(job, 0)}")
    assert reply.headers["Content-Type"] == "text/plain; charset=utf-8"
    assert reply.headers["X-Content-Type-Options"] == "nosniff"
    assert "\\xff<b>" in json.loads(api.ask("/api/v1/jobs/%ff%3Cb%3E").body)["error"]


SECRET_OPTIONS = (
    *define({"my.API_Key": "key-of-the-api", "db.url": "pg://ann:pass/word@db/x?token=t0ken-42"}),
    *define({"pin.password": 1234, "stream.num.map.output.key.fields": 2}),
    *("-cmdenv", f"PLAIN={SECRET}"),
)
# The pause puts the two halves of the secret in different pieces of the log.
LEAKY = """cat >/dev/null; echo "reporter:status:is $PLAIN" >&2; env >&2
    printf %.7s "$PLAIN" >&2; sleep $PAUSE; echo "${PLAIN#???????}" >&2
    [ "$(echo "$PLAIN" | cksum)" = "CKSUM" ] && exit 3; exit 4"""
SECRETS = SECRET, "key-of-the-api", "pass/word", "t0ken-42"


def leaky_script(pause):
    digest = subprocess.run(["cksum"], input=SECRET + "\n", capture_output=True, text=True)
    return LEAKY.replace("CKSUM", digest.stdout.strip()).replace("$PAUSE", str(pause))


def assert_no_secret_under(directory):
    files = [path for path in directory.rglob("*") if path.is_file()]
    assert files
    for path in files:
        assert not [secret for secret in SECRETS if secret.encode() in path.read_bytes()], path


def test_secrets_are_masked_and_replay_still_has_them(cluster, api, tmp_path):
    job = stream(cluster, tmp_path, leaky_script(1.1), *SECRET_OPTIONS)
    while_running = api.job(job, "/settings")
    cluster.fail("job", "wait", job)
    assert api.job(job, "/settings") == while_running
    settings = while_running["settings"]
    for name in "my.API_Key", "pin.password", "stream.cmdenv.PLAIN":
        assert settings[name] == "********"
    assert settings["db.url"] == "pg://*************@db/x?token=********"
    assert settings["stream.num.map.output.key.fields"] == "2"
    log = api.log(job, attempt_of(job, 0))
    assert f"PLAIN={'*' * len(SECRET)}\n" in log and f"\n{'*' * len(SECRET)}\n" in log
    everything = log + json.dumps([api.job(job), api.attempts(job), api.get("/status")])
    assert not [secret for secret in SECRETS if secret in everything]
    assert_no_secret_under(cluster.home / "state")
    assert "status 3" in cluster.fail("job", "replay", job)


def test_a_command_is_quoted_without_its_credentials(cluster, api, tmp_path):
    command = (
        f"""ls --password=x9z --token="a x9z" --secret='b x9z' /no/https://bob:{SECRET}@host/"""
    )
    files = "-input", __file__, "-output", tmp_path / "out"
    said = cluster.fail("streaming", *files, "-mapper", command)
    [job] = api.job_ids("limit=1")
    shown = json.dumps([api.job(job), api.attempts(job), api.job(job, "/settings")])
    assert "ls --" in api.job(job)["cause"]
    for text in said, shown:
        assert "x9z" not in text and SECRET not in text


@pytest.mark.parametrize(
    "script",
    [
        "yes $LONG | head -n 200; echo reporter:status:$LONG >&2",  # a key and a status
        # the tail that a worker saves
        "echo $LONG >&2; until [ -s /proc/$PPID/fd/2 ]; do sleep 0.01; done; kill -9 $PPID",
        "exit 3 # {secret}",  # the command in a cause
    ],
)
def test_a_secret_that_is_cut_short_is_masked(cluster, api, tmp_path, script):
    secret = "".join(f"zq{number:04}" for number in range(800))
    (tmp_path / "in").write_text("a\n")
    files = "-input", tmp_path / "in", "-output", tmp_path / "out"
    mapper = "-mapper", f"sh -c '{script.format(secret=secret)}'"
    once = define({"mapreduce.map.maxattempts": 1, "mapreduce.job.maps": 1})
    done = cluster.attempt("streaming", *once, "-cmdenv", f"LONG={secret}", *files, *mapper)
    [job] = api.job_ids("limit=1")
    shown = [api.job(job), api.attempts(job), cluster.json("job", "logs", job), done.stderr]
    assert "*" * 100 in json.dumps(shown) and "zq0" not in json.dumps(shown)


def test_a_private_failure_keeps_no_secret_in_the_clear(private, tmp_path):
    (tmp_path / "map.sh").write_text(leaky_script(0))
    job = "-input", __file__, "-output", tmp_path / "out", "-mapper", f"sh {tmp_path}/map.sh"
    done = private.attempt("streaming", *SECRET_OPTIONS, *job, "--json")
    replayed = private.fail("job", "replay", json.loads(done.stdout)["id"])
    assert SECRET not in done.stdout + done.stderr and f"PLAIN={SECRET}" in replayed
    assert_no_secret_under(private.home / "state-home")


def test_lists_are_paged_and_filtered(cluster, api, skewed, tmp_path):
    for i in range(3):
        cluster.run("run", "wordcount", f"-Dmapred.job.name=paged {i}", __file__, tmp_path / str(i))
    page = api.get("/api/v1/jobs?q=PAGED&limit=2")
    assert [job["name"] for job in page["jobs"]] == ["paged 2", "paged 1"]
    assert (page["total"], page["next_offset"]) == (3, 2)
    assert api.get("/api/v1/jobs?q=paged&offset=2")["jobs"][0]["name"] == "paged 0"
    everything = cluster.json("job", "list")
    assert api.job_ids() == [job["id"] for job in reversed(everything)]
    assert api.get("/api/v1/jobs?limit=1")["total"] == len(everything)
    assert api.job_ids(f"q=skew&state=FAILED,SUCCEEDED&user={everything[0]['user']}") == [skewed[0]]
    assert api.job_ids("user=nobody-here") == api.job_ids("queue=other") == []


@pytest.mark.parametrize(
    ("path", "code", "said"),
    [
        ("/api/v1/jobs?limit=0", 400, "from 1 to 1000"),
        ("/api/v1/jobs?offset=-1", 400, "offset"),
        ("/api/v1/jobs?limit=99999999999999999999", 400, "limit"),
        ("/api/v1/jobs?state=DONE", 400, "SUCCEEDED"),
        ("/api/v1/jobs?stat=FAILED", 400, "unknown parameter 'stat'"),
        ("/api/v1/jobs/job_1_1", 404, "no job"),
        ("/api/v1/jobs/JOB/timeline?cursor=3", 400, "start again"),
        ("/api/v1/jobs/JOB/timeline?cursor=9999999999999", 400, "start again"),
        ("/api/v1/jobs/JOB/attempts/attempt_1_1_m_000000_0", 404, "no attempt"),
        ("/api/v1/jobs/JOB/logs/settings_1", 404, "not an attempt"),
        ("/api/v1/jobs/JOB/logs/..%2f..%2fmaster.db", 404, "not an attempt"),
        ("/ws/v1/cluster/apps?states=OVER", 400, "FINISHED"),
        ("/api/v2/jobs", 404, "no such path"),
    ],
)
def test_bad_requests(api, skewed, path, code, said):
    reply = api.ask(path.replace("JOB", skewed[0]))
    assert reply.status == code and said in json.loads(reply.body)["error"]


def test_use_over_time(api):
    usage = wait_until(lambda: (u := api.get("/api/v1/usage"))["samples"][1:] and u, "samples")
    last = dict(zip(usage["columns"], usage["samples"][-1], strict=True))
    assert (last["workers"], last["slots"]) == (2, 2)
    later = api.get(f"/api/v1/usage?since_ms={usage['samples'][-2][0]}")["samples"]
    assert later[0] == usage["samples"][-1]


def test_yarn(cluster, api, skewed):
    def apps(parameters):
        return [app["id"] for app in api.get(f"/ws/v1/cluster/apps?{parameters}")["apps"]["app"]]

    job, name = api.job(skewed[0]), skewed[0].replace("job", "application")
    assert api.get("/ws/v1/cluster")["clusterInfo"]["id"] == api.get("/status")["started_ms"]
    metrics = api.get("/ws/v1/cluster/metrics")["clusterMetrics"]
    assert (metrics["activeNodes"], metrics["totalVirtualCores"]) == (2, 2)
    assert metrics["appsCompleted"] == len(api.job_ids("state=SUCCEEDED"))
    nodes = api.get("/ws/v1/cluster/nodes?states=RUNNING")["nodes"]["node"]
    assert [node["id"] for node in nodes] == [n["address"] for n in cluster.json("node", "list")]
    assert api.get(f"/ws/v1/cluster/nodes/{nodes[0]['id']}")["node"]["nodeHostName"] == "127.0.0.1"
    assert api.get("/ws/v1/cluster/nodes?states=LOST")["nodes"]["node"] == []
    app = api.get(f"/ws/v1/cluster/apps/{name}")["app"]
    assert (app["state"], app["finalStatus"], app["progress"]) == ("FINISHED", "SUCCEEDED", 100)
    assert app["elapsedTime"] == job["ended_ms"] - job["submitted_ms"]
    assert api.get(f"/ws/v1/cluster/apps/{name}/state") == {"state": "FINISHED"}
    for time, at in ("started", job["submitted_ms"]), ("finished", job["ended_ms"]):
        assert apps(f"{time}TimeBegin={at}&{time}TimeEnd={at}&user.name=ignored") == [name]
    assert name in apps("states=killed&states=FINISHED&applicationTypes=mapreduce")
    assert apps("states=NEW") == apps("applicationTypes=SPARK") == []
    assert apps("states=FINISHED&finalStatus=FAILED") == []


def test_metrics(cluster, api, tmp_path):
    before = api.metrics()
    status = cluster.json("run", "wordcount", __file__, tmp_path / "out")
    after = api.metrics()
    assert before.keys() == after.keys() and after["weft_workers"] == 2
    for name, growth in {
        'weft_jobs_ended_total{state="succeeded"}': 1,
        'weft_job_duration_seconds_bucket{le="1800"}': 1,
        'weft_attempts_ended_total{kind="map",state="succeeded"}': status["maps"]["tasks"],
        "weft_input_bytes_total": os.path.getsize(__file__),
        "weft_history_jobs": 1,
    }.items():
        assert after[name] - before[name] == growth, name
    run_tool("promtool", "check", "metrics", input=api.text("/metrics"))


def test_prometheus_files(api, tmp_path):
    conf = shutil.copytree(ROOT / "conf/prometheus", tmp_path / "conf")
    (conf / "weft.token").write_text(api.token)
    run_tool("promtool", "check", "rules", conf / "alerts.yml")
    run_tool("promtool", "check", "config", conf / "prometheus.yml")
    served = {name.partition("{")[0] for name in api.metrics()}
    assert set(re.findall(r"weft_\w+", (conf / "alerts.yml").read_text())) <= served
    documented = (ROOT / "docs/monitoring.md").read_text()
    for name in re.findall(r"# TYPE weft_(\w+)", api.text("/metrics")):
        assert f"`{name}`" in documented


def test_a_long_log_comes_in_pieces_of_whole_characters(cluster, api, tmp_path):
    text = "€" * 400_000 + "\n"
    (tmp_path / "in").write_text(text)
    options = "-Dmapreduce.job.maps=1", "-mapper", "sh -c 'cat >&2; exit 1'", "--json"
    options += "-Dmapreduce.map.maxattempts=1", "-input", "in", "-output", "out"
    job = json.loads(cluster.attempt("streaming", *options, cwd=tmp_path).stdout)["id"]
    attempt = api.job(job, "/logs")["logs"][0]["attempt"]
    first = api.ask(f"/api/v1/jobs/{job}/logs/{attempt}")
    rest = api.log(job, attempt, first.headers["Weft-Next-Offset"])
    is_whole = first.body.decode() + rest == text
    assert rest and is_whole
