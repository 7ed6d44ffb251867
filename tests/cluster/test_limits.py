"""Past a limit of docs/limits.md comes a refusal that names it, within a cap on memory and time."""

import os
import resource
import subprocess

import pytest
from harness import WEFT, define, read_parts

STREAM = ["streaming", "-input", "in", "-output", "out"]
HAS_SHADOW_MEMORY = b"san_init" in WEFT.read_bytes()
slow = pytest.mark.skipif(not os.environ.get("ALL_LIMITS"), reason="set ALL_LIMITS=1")


def cap():
    """For each process. Processor time, unlike the clock, does not depend on the machine's load."""
    if not HAS_SHADOW_MEMORY:
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def many_files(home, thousands):
    (home / "thousand").mkdir()
    for number in range(1000):
        (home / f"thousand/{number}").write_text("word\n")
    (home / "many").mkdir()
    for number in range(thousands):
        (home / f"many/{number}").symlink_to("../thousand")


def with_conf(home, lines):
    (home / "conf").write_text("\n".join(lines))
    return ["--conf", "conf"]


def with_hole(path, size):
    with path.open("wb") as file:
        file.truncate(size)


def settings(home):
    return ["run", "sort", *with_conf(home, (f"my.{n}=1" for n in range(500_000))), "in", "out"]


def xml_settings(home):
    properties = "".join(f'<property name="my.{n}" value="1"/>' for n in range(500_000))
    (home / "xml").write_text(f"<configuration>{properties}</configuration>")
    return [*STREAM, "-conf", "xml"]


def queues(home):
    conf = with_conf(home, (f"weft.queue.q{n}.weight=1" for n in range(1001)))
    listeners = ["--listen", "127.0.0.1:0", "--status", "127.0.0.1:0"]
    subprocess.run([WEFT, "init", home / "new"], check=True, capture_output=True)
    return ["master", *conf, "--secret-file", "new/secret", "--state", "state", *listeners]


def record(home):
    with_hole(home / "in", 1 << 36)
    return ["run", "distinct", "in", "out"]


def maps(home):
    with_hole(home / "in", 1 << 30)
    return ["run", "distinct", "-Dmapreduce.input.fileinputformat.split.maxsize=1", "in", "out"]


def job_counters(home):
    (home / "in").write_text("line\n" * 3)
    (home / "count").write_text('seq -f "reporter:counter:g,$mapred_task_id-%g,1" 9000 >&2')
    return [*STREAM, "-inputformat", "n-line", "-files", "count", "-mapper", "count"]


def shipped_files(home):
    many_files(home, 51)
    return ["run", "sort", "--files", "many", "in", "out"]


def input_files(home):
    many_files(home, 2001)
    return ["run", "sort", "-Dmapred.input.dir.recursive=true", "many", "out"]


def fixed(*words):
    return lambda _: words


@pytest.mark.parametrize(
    ("prepare", "words"),
    [
        (record, "a record is longer than 128 MB"),
        (maps, "more than 2000000 maps"),
        (fixed(*STREAM, "-numReduceTasks", "100001"), "from 0 to 100000"),
        (job_counters, "a job is limited to 20000 counters"),
        (settings, "the limit is 10000 settings"),
        (xml_settings, "the limit is 10000 settings"),
        (fixed(*STREAM, "--conf", "/dev/zero"), "16777216"),
        (fixed(*STREAM, "-conf", "/dev/zero"), "67108864"),
        (fixed(*STREAM, *define({"mapreduce.job.name": "n" * 4097})), "limited to 4096 bytes"),
        (fixed("run", "sort", "{a,b}" * 40, "out"), "100000"),
        (queues, "at most 1000 queues"),
        (shipped_files, "a job can ship 50000 files"),
        pytest.param(input_files, "a job can read 2000000 files", marks=slow),
    ],
)
def test_past_a_limit(private, tmp_path, prepare, words):
    (tmp_path / "in").write_text("line\n")
    assert words in private.fail(*prepare(tmp_path), cwd=tmp_path, preexec_fn=cap)
    assert not list(tmp_path.glob("out")) + list(tmp_path.glob(".weft-*"))


@pytest.mark.parametrize("thousands", [20, pytest.param(2000, marks=slow)])
def test_a_list_of_inputs_may_be_larger_than_a_request(private, tmp_path, thousands):
    home = tmp_path.joinpath(*["d" * 200] * (5 if thousands == 20 else 0))
    home.mkdir(parents=True, exist_ok=True)
    many_files(home, thousands)
    private.run("run", "wordcount", "many/*/*", "out", cwd=home, timeout=300)
    assert b"".join(read_parts(home / "out")) == b"word\t%d\n" % (thousands * 1000)
