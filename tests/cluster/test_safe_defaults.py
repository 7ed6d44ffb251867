"""Under the defaults a job gives the right result, as safely as was asked, or fails."""

import re
import subprocess

import pytest
from harness import WEFT, define, read_parts, write_file

ECHO = """#include <weft/job.h>
const char *word(void);
static void echo(struct weft_task *task, const struct weft_record *record)
{
    weft_count(task, "Echo", "Lines", 1);
    weft_emit(task, record->value, WEFT_EMPTY);
    %s;
}
WEFT_JOB(.map = echo, .map_only = true, %s);
"""


@pytest.fixture
def job(tmp_path):
    write_file(tmp_path / "in", "line\n")

    def arguments(statement="", fields="", out="out"):
        source = write_file(tmp_path / "job.c", ECHO % (statement, fields))
        return "run", source, tmp_path / "in", tmp_path / out

    return arguments


def test_a_job_is_linked_with_the_object_file_as_it_is_now(private, job, tmp_path):
    private.env["WEFT_CFLAGS"] = str(tmp_path / "word.o")
    for word in ("old", "new"):
        write_file(tmp_path / "word.c", f'const char *word(void) {{ return "{word}"; }}\n')
        subprocess.run(["cc", "-c", "-fPIC", "word.c"], cwd=tmp_path, check=True)
        private.run(*job("weft_emit(task, weft_text(word()), WEFT_EMPTY)", out=word))
        assert read_parts(tmp_path / word) == [f"line\n{word}\n".encode()]


def test_a_step_that_never_settles_fails_the_job(private, job, tmp_path):
    said = private.fail(*job(fields='.repeat_while = "Lines"'))
    assert "'Lines' still asks for more after 100 rounds" in said
    assert not (tmp_path / "out").exists()


def test_a_named_output_that_would_be_dropped_is_refused(private, job):
    statement = 'weft_emit_to(task, "rejects", record->value, WEFT_EMPTY)'
    said = private.fail(*job(statement, ".next = &(const struct weft_job){ .map = echo }"))
    assert "weft_emit_to() is for the last step" in said


def test_a_commands_own_output_files_are_synced_before_the_rename(private, stream):
    mapper = "sh -c 'cd ${mapreduce_task_output_dir#file:} && mkdir d && touch d/part-0 side'"
    job = stream.arguments([], "a\n", {}, {"mapper": mapper, "numReduceTasks": 0})
    strace = ["strace", "-f", "--decode-fds=path", "--trace=fsync,renameat2", "-o", "trace"]
    env = {**private.env, "ASAN_OPTIONS": "detect_leaks=0"}
    subprocess.run([*strace, WEFT, *map(str, job)], cwd=stream.dir, env=env, check=True)
    before = re.split("renameat2.*/output-1", (stream.dir / "trace").read_text())[0]
    assert sorted(re.findall("fsync.*/output-1/(.*?)>", before)) == ["d", "d/part-0", "side"]


def test_a_command_that_fails_is_reported_without_waiting_for_its_leftovers(stream):
    mapper = "sh -c '(sleep 600; echo late) & exit 3'"
    assert "exited with status 3" in stream.fail(data="a\n", mapper=mapper)


def test_an_escape_is_not_taken_for_a_delimiter(private, tmp_path):
    data = write_file(tmp_path / "in", r"b\newpagea")
    job = ["run", "sort", data, tmp_path / "out", "-D"]
    assert "backslash and all" in private.fail(*job, r"textinputformat.record.delimiter=\n\n")
    private.run(*job, r"textinputformat.record.delimiter=\newpage")
    assert read_parts(tmp_path / "out") == [b"a\nb\n"]


def test_a_job_that_asks_for_encrypted_scratch_files_is_refused(stream):
    settings = {"mapreduce.job.encrypted-intermediate-data": "true"}
    assert "does not encrypt" in stream.fail(data="a\n", mapper="cat", settings=settings)
    stream.client.run("fs", *define(settings), "-ls", stream.dir)


def test_hadoops_umask_keeps_output_private(weft, tmp_path):
    data, private = write_file(tmp_path / "in", "a\n"), "-Dfs.permissions.umask-mode=077"
    weft.run("run", "sort", private, data, tmp_path / "out")
    weft.run("fs", private, "-put", data, tmp_path / "copy")
    made = [tmp_path / name for name in ("out", "out/part-00000", "copy")]
    assert [path.stat().st_mode & 0o777 for path in made] == [0o700, 0o600, 0o600]


@pytest.mark.parametrize(
    "mask, mode",
    [
        ("000", 0o644),
        ("\n  0027\n", 0o640),
        ("u=rwx,g=rwx,o=", 0o640),
        ("a+rwx, go-r", 0o600),
        ("u=rwx", 0o600),
        ("=r,g=", 0o604),
        *((wrong, None) for wrong in ["", "089", "-22", "1022", "u", "u=rwz", "private"]),
    ],
)
def test_a_umask_is_taken_in_each_of_hadoops_forms(weft, tmp_path, mask, mode):
    put = "fs", f"-Dfs.permissions.umask-mode={mask}", "-touchz", tmp_path / "new"
    if mode is None:
        assert "must be like 027" in weft.fail(*put, umask=0o022)
    else:
        weft.run(*put, umask=0o022)
        assert (tmp_path / "new").stat().st_mode & 0o777 == mode


@pytest.mark.parametrize("reducer", ["aggregate", "LongSumReducer"])
def test_a_sum_does_not_wrap_around(stream, reducer):
    def lines(*numbers):
        return "".join(f"LongValueSum:k\t{number}\n" for number in numbers)

    job, most = {"mapper": "cat", "reducer": reducer}, 2**63 - 1
    assert "does not fit in 64 bits" in stream.fail(data=lines(most, 1), **job)
    assert stream.run(data=lines(most, 1, -1), **job).endswith(b"k\t%d\n" % most)


def test_a_class_under_the_name_for_java_jobs_is_not_ignored(stream):
    settings = {"mapreduce.job.partitioner.class": "KeyFieldBasedPartitioner"}
    assert "use mapred.partitioner.class" in stream.fail(data="a\n", settings=settings)
    assert stream.run(mapper="cat", numReduceTasks=0, settings=settings) == b"a\t\n"


def test_the_default_classes_of_java_jobs_are_no_obstacle(stream):
    defaults = {
        "inputformat": "lib.input.TextInputFormat",
        "map": "Mapper",
        "partitioner": "lib.partition.HashPartitioner",
        "reduce": "Reducer",
        "outputformat": "lib.output.TextOutputFormat",
    }
    settings = {
        f"mapreduce.job.{part}.class": f"org.apache.hadoop.mapreduce.{name}"
        for part, name in defaults.items()
    }
    assert stream.run(data="a\n", mapper="cat", settings=settings) == b"a\t\n"


@pytest.mark.parametrize("order", ["le", "be"])
def test_utf32_with_its_mark_is_named(weft, tmp_path, order):
    data = write_file(tmp_path / "in", "\ufeffa\n".encode(f"utf-32-{order}"))
    assert "is UTF-32" in weft.fail("run", "sort", data, tmp_path / "out")


def test_a_report_fetches_only_the_end_of_a_long_log(cluster, tmp_path):
    data, page = write_file(tmp_path / "in", "a\n"), tmp_path / "page.html"
    job = ["-input", data, "-output", tmp_path / "out", "-reducer", "sh -c 'seq 500000 >&2'"]
    status = cluster.json("streaming", "-mapper", "cat", *job)
    command = ["strace", "-f", "--trace=read,recvfrom", "-o", tmp_path / "trace", WEFT]
    env = {**cluster.env, "ASAN_OPTIONS": "detect_leaks=0"}
    subprocess.run([*command, "job", "status", status["id"], "--report", page], env=env, check=True)
    sizes = re.findall(r"= (\d+)$", (tmp_path / "trace").read_text(), re.M)
    assert 64 << 10 < sum(map(int, sizes)) < 1 << 20
    assert re.search(r'499999\\n500000\\n", ?"whole": ?false', page.read_text())
