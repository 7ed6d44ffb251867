"""The hadoop, mapred and yarn commands, read as mrjob and Luigi read them."""

import contextlib
import os
import pty
import re
import shlex
import tarfile

import pytest
from hadoop_tools import HADOOP_HOME, JAR, Tools, tree
from harness import free_address, wait_until

# Clients look for a level and a logger anywhere in a line.
RECORD = re.compile(r"\s*.*?\s+[A-Z]+(?:\s+\[.*?\])?\s+\S+(?:\s+\(.*?\))?(?: - |: )(.*)")
FAILED = "Streaming Command Failed!"


@pytest.fixture
def tools(private, tmp_path):
    return Tools(private, tmp_path)


@pytest.fixture
def anywhere(weft, tmp_path):
    return Tools(weft, tmp_path)


def messages_in(text):
    messages = []
    for line in text.splitlines():
        if found := RECORD.fullmatch(line):
            messages.append(found[1])
        elif line == FAILED:
            messages.append(line)
        else:
            messages[-1] += "\n" + line
    return messages


def jar(tools, *args):
    """Run a job on a terminal. Return its status and its records' messages."""
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with tools.start("hadoop", "jar", JAR, *args, **streams) as process:
        os.close(theirs)
        said = b""
        with os.fdopen(ours, "rb") as terminal, contextlib.suppress(OSError):  # EIO is the end
            while piece := terminal.read1():
                said += piece
    text = said.decode().replace("\r\n", "\n")
    assert not re.search("[\r\x1b]", text)
    return process.returncode, messages_in(text)


def only(messages, pattern):
    (found,) = filter(None, (re.fullmatch(pattern, message, re.S) for message in messages))
    return found


def counters_in(messages):
    count, *lines = only(messages, r"Counters: (.*)")[1].splitlines()
    counters = {}
    for line in lines:
        if line.startswith("\t\t"):
            name, value = re.fullmatch(r"\t\t(.*)=(\d+)", line).groups()
            counters[name] = int(value)
    assert len(counters) == int(count)
    return counters


def test_the_installation_is_found(tools):
    assert list(HADOOP_HOME.rglob("hadoop*streaming*.jar")) == [JAR]
    for tool in ("hadoop", "mapred", "yarn", "hdfs"):
        assert tools.run(tool, "version").startswith("Hadoop 3.4.2\n")
    assert tools.run("hdfs", "dfs", "-ls", "hdfs:///") == ""


@pytest.mark.parametrize(
    "words",
    ["hadoop", "yarn", "hadoop jar", "mapred streaming", "mapred job", "yarn logs", "yarn node"],
)
def test_help_has_an_example(tools, words):
    assert "Example:" in tools.run(*words.split(), "--help")


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("hadoop jar examples.jar", "weft run"),
        ("yarn jar /streaming/examples.jar", "weft run"),
        ("hadoop distcp", "hadoop fs -cp"),
        ("hadoop com.example.Main", "hadoop --help"),
        ("mapred job -history", "mapred job -help"),
        ("yarn resourcemanager", "weft master"),
    ],
)
def test_what_weft_lacks_is_refused_by_name(tools, words, advice):
    said = tools.fail(*words.split())
    assert words.split()[-1] in said and advice in said


def test_two_steps_as_a_wrapper_runs_them(anywhere):
    tools, base = anywhere, "hdfs:///user/me/tmp/job"
    tools.write("words", "b 2\na 9\nb 1\n")
    tools.write("map.sh", 'echo reporter:counter:My,maps,1 >&2; tr "$(cat kit/blank)" "\\t"')
    tools.write("lib.zip", "stays packed")
    with tarfile.open(tools.dir / "kit.tar.gz", "w:gz") as archive:
        archive.add(tools.write("blank", " "), "blank")
    tools.fs("-mkdir", "-p", f"{base}/files/")
    tools.fs("-put", "words", "map.sh", "lib.zip", "kit.tar.gz", f"{base}/files")
    status, said = jar(
        tools,
        *("-files", f"{base}/files/map.sh#m.sh,{base}/files/lib.zip#lib.zip"),
        *("-archives", f"{base}/files/kit.tar.gz#kit", "-libjars", "unused.jar"),
        *("-D", "mapreduce.job.reduces=0", "-input", f"{base}/files/words"),
        *("-output", f"{base}/steps/0000", "-mapper", "/bin/sh -ex m.sh"),
    )
    assert status == 0, said
    number = only(said, r"Submitted application application_(\d+_\d{4})")[1]
    assert {f"Running job: job_{number}", " map 100% reduce 0%"} <= set(said)
    assert only(said, r"The url to track the job: \S+") and only(said, "-libjars has no effect.*")
    assert said[-1] == f"Output directory: {base}/steps/0000"
    assert counters_in(said)["Map input records"] == 3 and counters_in(said)["maps"] > 0

    status, said = jar(
        tools,
        *("-D", "stream.num.map.output.key.fields=2", "-D", "mapred.reduce.tasks=2"),
        *("-D", "mapreduce.partition.keypartitioner.options=-k1,1"),
        *("-partitioner", "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner"),
        *("-input", f"{base}/steps/0000", "-output", f"{base}/out", "-mapper", "cat"),
        *("-reducer", "sed 's/b/it'\\''s/'"),
    )
    assert status == 0 and " map 100% reduce 100%" in said
    assert tools.fs("-cat", f"{base}/out/part-*") == "it's\t1\t\nit's\t2\t\na\t9\t\n"
    tools.fs("-rm", "-R", "-f", "-skipTrash", base)
    assert tree(tools.root / "user/me/tmp") == {}


def test_a_task_sees_the_submitters_hdfs(anywhere):
    tools = anywhere
    tools.env["WEFT_HDFS_HOSTS"] = "nn"
    tools.fs("-put", tools.write("one", "1\n"), tools.write("two", "2\n"), "hdfs:///")
    tools.write("list", "hdfs:///one\nhdfs://nn/two\n")
    hadoop = shlex.quote(str(HADOOP_HOME / "bin/hadoop"))
    tools.write("get.sh", f"{hadoop} fs -copyToLocal $(cut -f2) ./got && cat got")
    status, said = jar(
        tools,
        *("-inputformat", "org.apache.hadoop.mapred.lib.NLineInputFormat", "-files", "get.sh"),
        *("-cmdenv", "HOME=/nowhere", "-cmdenv", "XDG_DATA_HOME=/nowhere"),
        *("-D", "stream.jobconf.truncate.limit=3"),
        *("-input", "list", "-output", "out", "-mapper", "sh get.sh"),
    )
    assert status == 0, said
    assert said[-1] == f"Output directory: file://{tools.dir}/out"
    assert tools.fs("-cat", "out/part-00000") == "1\t\n2\t\n"


def test_an_empty_directory_is_shipped(anywhere):
    anywhere.write("in", "x\n")
    (anywhere.dir / "kit/inner").mkdir(parents=True)
    (anywhere.dir / "bare").mkdir()
    job = ["-input", "in", "-output", "out", "-files", "kit,bare", "-mapper", "find -L kit bare"]
    status, said = jar(anywhere, *job)
    assert status == 0 and said[-1].startswith("Output directory: ")
    assert set(anywhere.fs("-cat", "out/part-*").split()) == {"bare", "kit", "kit/inner"}


def test_a_failure_carries_its_cause_in_one_record(anywhere):
    tools = anywhere
    lines = ["12:00 ERROR app: one", "WARN [main] a.B (C.java:1) - two", "\x1b[31m", "Bad: cause"]
    tools.write("log", "\n".join(lines))
    tools.write("in", "x")
    job = ["-files", "log", "-input", "in", "-output", "out"]
    status, said = jar(tools, *job, "-mapper", "sh -c 'cat log >&2; exit 3'")
    assert (status, said[-2:]) == (1, ["Job not successful!", FAILED])
    failure = r"Task Id : attempt_(\d+_\d{4})_m_000000_0, Status : FAILED\n(.*)"
    number, cause = only(said, failure).groups()
    assert "status 3" in cause and str(tools.dir / "in") in cause
    assert cause.split()[-13:] == " ".join(lines).replace("\x1b", "\\x1b").split()
    assert "Bad: cause" in tools.run("yarn", "logs", "-applicationId", f"application_{number}")
    assert "Job state: FAILED" in tools.run("mapred", "job", "-status", f"job_{number}")


def test_counters_have_no_sign_and_start_no_record(tools):
    tools.write("in", "x")
    tools.write("said", "reporter:counter:G,down,-5\nreporter:counter:G,an ODD one: x,2\n")
    job = ["-files", "said", "-input", "in", "-output", "out"]
    _, said = jar(tools, *job, "-mapper", "sh -c 'cat; cat said >&2'")
    counters = counters_in(said)
    assert "down" not in counters and counters["an ODD one:\tx"] == 2
    assert only(said, "G / down is -5, .*")


@pytest.mark.parametrize(
    ("words", "status", "reason"),
    [
        ("-input hdfs:///nope -output out", 5, "No such file"),
        ("-input in -output in", 5, "already exists"),
        ("-input hdfs://nn/in -output out", 5, "name node"),
        ("-input in", 1, "-output is missing"),
        ("-input in -output out -inputformat com.example.Mine", 1, "com.example.Mine"),
    ],
)
def test_a_job_that_cannot_start(tools, words, status, reason):
    tools.write("in", "x")
    for command in (("mapred", "streaming"), ("yarn", "jar", "any-streaming.jar")):
        error, last = messages_in(tools.fail(*command, *words.split(), status=status))
        assert reason in error and last == FAILED


@pytest.mark.parametrize("killer", ["mapred job -kill job_", "yarn application -kill application_"])
def test_listing_and_killing(cluster, tmp_path, killer):
    tools = Tools(cluster, tmp_path)
    tools.write("in", "x")
    job = ["-input", "in", "-output", "out", "-mapper", "sleep 600", "-Dmapred.job.name=a\tb\nc"]
    with tools.start("mapred", "streaming", *job) as client:
        number = (
            client.stderr.readline().decode().split("Submitted application application_")[1].strip()
        )

        def row(*words):
            rows = [line.split("\t") for line in tools.run(*words).splitlines() if number in line]
            return [cell.strip() for row in rows for cell in row]

        wait_until(lambda: row("mapred", "job", "-list")[2] == "RUNNING", "the job to run")
        assert row("yarn", "application", "-list")[5:7] == ["RUNNING", "UNDEFINED"]
        assert tools.run(*(killer + number).split()).startswith("Killed ")
        said = client.communicate()[1].decode()
    assert client.returncode == 1 and "failed with state KILLED" in said
    assert row("hadoop", "job", "-list") == row("yarn", "application", "-list") == []
    assert row("mapred", "job", "-list", "all")[2] == "KILLED"
    assert row("yarn", "application", "-list", "-appStates", "killed")[6] == "KILLED"


def test_asking_about_a_finished_job(cluster, tmp_path):
    tools = Tools(cluster, tmp_path)
    tools.write("in", "x\ny\n")
    _, said = jar(tools, "-input", "in", "-output", "out", "-mapper", "cat")
    job = only(said, "Running job: (.*)")[1]
    page = f"http://{cluster.status_address}/#/jobs/{job}"
    assert f"The url to track the job: {page}" in said
    assert page in tools.run("yarn", "application", "-list", "-appStates", "ALL")
    for counter in (
        ("org.apache.hadoop.mapreduce.TaskCounter", "MAP_INPUT_RECORDS"),
        ("Map-Reduce Framework", "Map input records"),
    ):
        assert tools.run("mapred", "job", "-counter", job, *counter) == "2\n"
    for group, name, value in [
        ("JobCounter", "NUM_FAILED_MAPS", 0),
        ("lib.output.FileOutputFormatCounter", "BYTES_WRITTEN", len("x\t\ny\t\n")),
    ]:
        counter = f"org.apache.hadoop.mapreduce.{group}", name
        assert tools.run("mapred", "job", "-counter", job, *counter) == f"{value}\n"
    report = tools.run("yarn", "application", "-status", job.replace("job", "application"))
    assert "\tState : FINISHED\n\tFinal-State : SUCCEEDED\n" in report
    assert "already succeeded" in tools.fail("mapred", "job", "-kill", job)
    assert "job_1_0001" in tools.fail("mapred", "job", "-status", "job_1_0001")
    nodes = tools.run("yarn", "node", "-list")
    assert nodes.startswith("Total Nodes:3\n") and nodes.count("RUNNING") == 3


def test_with_no_master_and_with_one_out_of_reach(tools):
    assert tools.run("mapred", "job", "-list").startswith("Total jobs:0\n")
    assert tools.run("yarn", "node", "-list").startswith("Total Nodes:0\n")
    assert "WEFT_MASTER" in tools.fail("yarn", "application", "-kill", "application_1_0001")
    secret = tools.write("secret", "0123456789abcdef" * 4)
    secret.chmod(0o600)
    tools.env.update(WEFT_MASTER=free_address(), WEFT_SECRET_FILE=str(secret))
    assert "cannot reach the master" in tools.fail("yarn", "application", "-list")
    assert tools.fs("-ls", "hdfs:///") == ""


def test_input_that_is_left_out_is_told(tools):
    tools.write("in/good", "x\n")
    tools.write("in/bad", "y\n")
    lenient = "-Dmapreduce.map.failures.maxpercent=50", "-Dmapreduce.job.maps=1"
    status, said = jar(tools, *lenient, "-input", "in", "-output", "out", "-mapper", "grep x")
    assert status == 0 and only(said, r"The output leaves out \S+/in/bad, .*status 1.*")
