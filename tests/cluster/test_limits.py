"""Far past a limit of docs/limits.md comes a refusal that names it, within a cap on memory and
time. Here too are the limits that cut something short instead."""

import json
import re

import pytest
from harness import define, read_parts
from limits import GREEDY, KB, MB, STREAM, assert_nothing_published, cap, slow, with_conf


def many_files(home, thousands):
    (home / "thousand").mkdir()
    for number in range(1000):
        (home / f"thousand/{number}").write_text("word\n")
    (home / "many").mkdir()
    for number in range(thousands):
        (home / f"many/{number}").symlink_to("../thousand")


def with_hole(path, size):
    with path.open("wb") as file:
        file.truncate(size)


def settings(home):
    return ["run", "sort", *with_conf(home, (f"my.{n}=1" for n in range(500_000))), "in", "out"]


def xml_settings(home):
    properties = "".join(f'<property name="my.{n}" value="1"/>' for n in range(500_000))
    (home / "xml").write_text(f"<configuration>{properties}</configuration>")
    return [*STREAM, "-conf", "xml"]


def record(home):
    with_hole(home / "in", 1 << 36)
    return ["run", "distinct", "in", "out"]


def maps(home):
    with_hole(home / "in", 1 << 30)
    return ["run", "distinct", "-Dmapreduce.input.fileinputformat.split.maxsize=1", "in", "out"]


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
        (settings, "the limit is 10000 settings"),
        (xml_settings, "the limit is 10000 settings"),
        (fixed(*STREAM, "--conf", "/dev/zero"), "16777216"),
        (fixed(*STREAM, "-conf", "/dev/zero"), "67108864"),
        (fixed("run", "sort", "{a,b}" * 40, "out"), "100000"),
        (shipped_files, "a job can ship 50000 files"),
        pytest.param(input_files, "a job can read 2000000 files", marks=slow),
    ],
)
def test_past_a_limit(private, tmp_path, prepare, words):
    (tmp_path / "in").write_text("line\n")
    assert words in private.fail(*prepare(tmp_path), cwd=tmp_path, preexec_fn=cap)
    assert_nothing_published(tmp_path)


@pytest.mark.parametrize("thousands", [20, pytest.param(2000, marks=slow)])
def test_a_list_of_inputs_may_be_larger_than_a_request(private, tmp_path, thousands):
    home = tmp_path.joinpath(*["d" * 200] * (5 if thousands == 20 else 0))
    home.mkdir(parents=True, exist_ok=True)
    many_files(home, thousands)
    private.run("run", "wordcount", "many/*/*", "out", cwd=home, timeout=300)
    assert b"".join(read_parts(home / "out")) == b"word\t%d\n" % (thousands * 1000)


@slow
def test_a_step_stops_after_a_hundred_rounds(private, tmp_path):
    (tmp_path / "in").write_text("line\n")
    done = private.run("run", GREEDY, "-Dgreedy.rounds=101", "in", "out", cwd=tmp_path)
    assert b"".join(read_parts(tmp_path / "out")) == b"line" + b"." * 100 + b"\n"
    assert "stopped by its most_rounds" in done.stderr


@slow
@pytest.mark.parametrize(("count", "size", "rounds"), [(9000, 256, 4), (9000, 1, 12)])
def test_the_counters_of_rounds_add_up_to_a_limit(cluster, tmp_path, count, size, rounds):
    """The last round may pass it."""

    def job(rounds):
        wanted = {"greedy.counters": count, "greedy.name": size, "greedy.rounds": rounds}
        return "run", GREEDY, "-Dmapreduce.job.maps=1", *define(wanted), "in", "out"

    (tmp_path / "in").write_text("line\n")
    assert "100000 counters, or 16 MB" in cluster.fail(*job(rounds + 1), cwd=tmp_path)
    assert_nothing_published(tmp_path)
    groups = cluster.json(*job(rounds), cwd=tmp_path)["counters"]
    assert read_parts(tmp_path / "out") == [b"line" + b"." * rounds + b"\n"]
    for number in range(rounds):
        assert groups[f"{number:0{size}}"] == {f"{i:0{size}}": i + 1 for i in range(count)}


def test_a_variable_that_linux_would_refuse_fails_the_job(stream):
    most, job = 128 * KB - len("a=\0"), {"data": "line\n", "mapper": "sh -c 'echo ${#a}'"}
    assert stream.run(*with_conf(stream.dir, ["a=" + "x" * most]), **job) == b"%d\t\n" % most
    over = with_conf(stream.dir, ["a=" + "x" * (most + 1)])
    assert "a is the largest" in stream.fail(*over, **job)
    assert stream.run(*over, settings={"stream.jobconf.truncate.limit": 3}, **job) == b"3\t\n"


@pytest.mark.parametrize(("end", "kept"), [(0, MB), pytest.param(1, 64 * MB, marks=slow)])
def test_the_master_keeps_the_end_of_a_long_log(cluster, tmp_path, end, kept):
    size = kept + 20 * MB
    (tmp_path / "in").write_text("line\n")
    (tmp_path / "talk").write_text(f"yes | head -c {size} >&2; echo last >&2; exit {end}")
    once = define({"mapreduce.job.maps": 1, "mapreduce.map.maxattempts": 1})
    options = *once, "-files", "talk", "-mapper", "talk", "-reducer", "NONE", "--json"
    job = json.loads(cluster.attempt(*STREAM, *options, cwd=tmp_path).stdout)["id"]
    [log] = (cluster.home / "state/history" / job).glob("attempt_*")
    start, left_out, rest = re.split(rb"\n?weft: (\d+) bytes are left out\n", log.read_bytes())
    assert len(start) <= 16 * MB and len(rest) == kept and rest.endswith(b"y\nlast\n")
    assert len(start) + int(left_out) + kept == size + len("last\n")


def test_a_key_on_s3(s3, bucket, tmp_path):
    def key(size):
        """MinIO takes no more than 255 bytes between slashes."""
        return ("k" * 99 + "/") * (size // 100 - 1) + "k" * (100 + size % 100)

    (tmp_path / "in").write_text("line\n")
    assert "1024 bytes" in s3.fail("fs", "-put", tmp_path / "in", bucket / key(1025))
    s3.run("fs", "-put", tmp_path / "in", bucket / f"i{key(1023)}")
    job = "run", "distinct", bucket / f"i{key(1023)}"
    assert "750 bytes" in s3.fail(*job, bucket / f"o{key(750)}")
    s3.run(*job, bucket / f"o{key(749)}")
    assert b"".join(bucket.parts(f"o{key(749)}")) == b"line\n"
