"""docker-compose.yml, run for real. The tests share one cluster, and run in this order."""

import collections
import json
import re
import uuid

import pytest
from engine import running_engine
from harness import ROOT, free_address, wait_until
from manual import documented

WORDS = [f"w{number * number % 97}" for number in range(6000)]
ONE_TRY = "-D mapreduce.map.maxattempts=1"


def word_counts(words):
    return sorted(f"{word}\t{count}" for word, count in collections.Counter(words).items())


class Compose:
    def __init__(self, engine):
        self.engine, name = engine, f"weft-test-{uuid.uuid4().hex[:8]}"
        engine.env.update(COMPOSE_PROJECT_NAME=name, WEFT_IMAGE=name, WEFT_BASE=engine.base)
        for variable in "WEFT_PORT", "WEFT_STATUS_PORT", "MINIO_PORT":
            engine.env[variable] = free_address().split(":")[1]

    def __call__(self, *args, **options):
        return self.engine.run("docker", "compose", *args, **options)

    def script(self, commands):
        return self.engine.run("bash", "-eo", "pipefail", "-c", commands)

    def shell(self, commands, **options):
        """As an operator. The master's container is the quickest way in."""
        return self("exec", "-T", "master", "bash", "-eo", "pipefail", "-c", commands, **options)

    def json(self, command):
        return json.loads(self.shell(f"weft {command} --json"))

    def counts(self, output):
        return sorted(self.shell(f"test -e {output}/_SUCCESS; cat {output}/part-*").splitlines())

    def inspect(self, service):
        return json.loads(self.engine.run("docker", "inspect", *self("ps", "-q", service).split()))

    def await_workers(self, count):
        wait_until(lambda: len(self.json("node list")) == count, f"{count} workers", 60)

    def curl(self, *args):
        return self.engine.run(*self.engine.beside_ports, "curl", "-sS", "--noproxy", "*", *args)

    def start_held_job(self, name):
        """Twelve maps, which note their host and wait for the file `go`. Returns the job's id."""
        return self.shell(f"""
            mkdir -p {name}/started; cd {name}
            echo "touch $PWD/started/\\$(uname -n); until [ -e $PWD/go ]; do sleep 0.1; done
                exec sed 's/.*/LongValueSum:&\\\\t1/'" >map.sh
            weft streaming --detach -files map.sh -input ../words -output out -numReduceTasks 3 \
                -mapper 'sh map.sh' -reducer aggregate -D mapreduce.map.speculative=false
            """).strip()

    def hosts_at_work(self, name, count):
        def hosts():
            started = self.shell(f"ls {name}/started").split()
            return started if len(started) >= count else None

        return wait_until(hosts, f"tasks on {count} workers", 60)


@pytest.fixture(scope="module")
def compose():
    with running_engine() as engine:
        compose = Compose(engine)
        try:
            yield compose
        finally:
            print(engine.attempt("docker", "compose", "logs", "--tail", "40").stdout)
            compose("--profile", "*", "down", "--volumes", "--timeout", "1")
            engine.attempt("docker", "image", "rm", engine.env["WEFT_IMAGE"])


@pytest.fixture(scope="module", autouse=True)
def readme_output(compose):
    output = compose.script(documented("README.md", "docker compose up"))
    compose.await_workers(3)
    compose.shell("mkdir words; split -n r/12 - words/", input="\n".join(WORDS) + "\n")
    return output


def test_the_readme_runs_a_job_and_opens_its_page(compose, readme_output):
    text = compose.shell("cat /usr/share/common-licenses/GPL-3")
    assert compose.counts("counts") == word_counts(text.split())

    site, token = re.search(r"(http://127\.0\.0\.1:\d+)/#(\S+)", readme_output).groups()
    assert compose.curl("-o", "/dev/null", "-w", "%{http_code}", f"{site}/status") == "401"
    assert "<script" in compose.curl("-f", "-H", "Accept: text/html", f"{site}/")
    signed_in = ["-f", "-H", f"Authorization: Bearer {token}"]
    status = json.loads(compose.curl(*signed_in, f"{site}/status"))
    assert [job["state"] for job in status["jobs"]] == ["SUCCEEDED"]
    assert [(node["slots"], node["memory_mb"]) for node in status["workers"]] == [(1, 2048)] * 3


def test_nothing_has_more_than_it_needs(compose):
    (master,), workers = compose.inspect("master"), compose.inspect("worker")
    assert {each["State"]["Health"]["Status"] for each in [master, *workers]} == {"healthy"}
    published = [port for ports in master["NetworkSettings"]["Ports"].values() for port in ports]
    assert [port["HostIp"] for port in published] == ["127.0.0.1"] * 2
    assert not any(worker["HostConfig"]["PortBindings"] for worker in workers)

    def daemon_status(service):
        command = "cat /proc/$(tr -d ' ' </proc/1/task/1/children)/status"
        return dict(
            re.findall(r"(\w+):\s+(\S+)", compose("exec", "-T", service, "sh", "-c", command))
        )

    assert daemon_status("master").items() >= {"Uid": "8032", "CapEff": "0" * 16}.items()
    assert int(daemon_status("worker")["CapBnd"], 16) == 0b11100000  # SETUID, SETGID and KILL
    secret = compose.shell("cat /var/lib/weft/secret/secret").strip()
    token = compose("exec", "-T", "worker", "sh", "-c", "cat $WEFT_SECRET_FILE").strip()
    assert "secret" not in [m["Destination"].split("/")[-1] for m in workers[0]["Mounts"]]
    shown = compose("logs") + json.dumps([master, workers])
    assert secret != token and secret not in shown and token not in shown


def test_a_c_job_and_a_python_job(compose):
    compose.script(
        documented("docs/containers.md", "my_job.c").replace("my_job.c", "examples/wordcount.c")
    )
    manual = (ROOT / "README.md").read_bytes()
    assert compose.counts("from-c") == word_counts(word.decode() for word in manual.split())
    reducer = """import collections, sys
for word, count in collections.Counter(sys.stdin.read().split()).items():
    print(word, count, sep="\\t")"""
    compose.shell(
        """cat >count.py; weft streaming -files count.py -input words -output from-python \
            -mapper cat -reducer 'python3 count.py' -numReduceTasks 3""",
        input=reducer,
    )
    assert compose.counts("from-python") == word_counts(WORDS)


def test_a_task_is_held_to_its_memory(compose):
    said = compose.shell(f"""! weft streaming {ONE_TRY} -D mapreduce.map.memory.mb=64 \
        -input words/aa -output never -mapper \
        "python3 -c \\"import time; held = b'x' * (200 << 20); time.sleep(60)\\"" 2>&1""")
    peak = re.search(r"using (\d+) MB of memory, over its limit of 64 MB", said)
    assert peak and 64 < int(peak[1]) < 250, said


def test_a_named_user_runs_under_their_own_uid(compose):
    compose.script(documented("docs/containers.md", "--role user"))
    assert compose.shell("stat -c %u ada") == "2001\n"
    as_ada = ["run", "--rm", "-T", "--user", "2001:2001", "-e", "WEFT_SECRET_FILE=/data/ada/token"]
    probe = """id -u; id -G; grep CapPrm /proc/self/status
        cat /var/lib/weft/worker-token/token || echo no token
        python3 -c "import os, time; held = b'x' * (30 << 20); os.fork(); os.fork(); time.sleep(1)"
        """
    output = compose(
        *as_ada,
        "client",
        "sh",
        "-ec",
        f"""cd ada; cat >probe.sh; ! cat /var/lib/weft/secret/secret
        weft streaming {ONE_TRY} -D mapreduce.map.memory.mb=100 -D mapred.map.tasks=1 \
            -files probe.sh -input token -output probed -mapper 'sh probe.sh' -reducer NONE
        cat probed/part-*; stat -c %u probed/part-* counts/part-00000; weft job list --json""",
        input=probe,
    )
    facts, _, jobs = output.partition("[")
    assert facts.split() == ["2001", "2001", "CapPrm:", "0" * 16, "no", "token", "2001", "2001"]
    assert [job["user"] for job in json.loads(f"[{jobs}")] == ["ada", "ada"]


def test_a_stopped_worker_finishes_its_work_first(compose):
    job = compose.start_held_job("drained")
    host = compose.hosts_at_work("drained", 3)[0]
    compose.engine.run("docker", "kill", "--signal", "TERM", host)
    wait_until(lambda: "DRAINING" in compose.shell("weft node list --json"), "the drain")
    compose.shell(f"touch drained/go; weft job wait {job}")
    assert compose.engine.run("docker", "wait", host) == "0\n"
    assert compose.counts("drained/out") == word_counts(WORDS)
    counters = compose.shell(f"weft job counters {job}")
    assert "Launched map tasks=12" in counters, counters
    assert compose.inspect("worker")[0]["Config"]["StopTimeout"] == 600
    compose("up", "-d", "--wait")
    compose.await_workers(3)


def test_a_job_outlives_a_killed_worker_a_master_restart_and_scaling(compose):
    job = compose.start_held_job("shaken")
    compose.engine.run("docker", "kill", compose.hosts_at_work("shaken", 3)[0])
    compose("restart", "master")
    compose.script(documented("docs/containers.md", "--scale"))
    compose.hosts_at_work("shaken", 5)
    compose.shell(f"touch shaken/go; weft job wait {job}")
    assert compose.counts("shaken/out") == word_counts(WORDS)
    compose.await_workers(5)


def test_history_and_tokens_survive_down_and_up(compose):
    def history():
        return [(job["id"], job["state"]) for job in compose.json("job list")]

    before, tokens = history(), compose.json("token list")
    counters = compose.shell(f"weft job counters {before[0][0]}")
    compose("down")
    compose("up", "-d", "--wait")
    assert history() == before and compose.json("token list") == tokens
    assert compose.shell(f"weft job counters {before[0][0]}") == counters
    compose.shell("weft run wordcount words afterwards")
    assert compose.counts("afterwards") == word_counts(WORDS)


def test_the_s3_profile(compose):
    compose.engine.provide_minio()
    output = compose.script(documented("docs/containers.md", "--profile s3"))
    assert sorted(output.splitlines()) == compose.counts("counts")
    (minio,) = compose.inspect("minio")
    assert [port["HostIp"] for port in minio["NetworkSettings"]["Ports"]["9000/tcp"]] == [
        "127.0.0.1"
    ]
    bucket = f"http://127.0.0.1:{compose.engine.env['MINIO_PORT']}/weft"
    assert "AccessDenied" in compose.curl(bucket)
    password = compose("run", "--rm", "-T", "client", "cat", "/var/lib/weft/s3-keys/password")
    assert len(password) == 40 and password not in compose("--profile", "s3", "logs")
