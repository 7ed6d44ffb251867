"""What a user is told when a streaming job's scripts, options or input are wrong."""

import gzip
import os
import shlex
import zipfile

import pytest
from streaming import BY_FIELDS, SORT_OPTIONS, Stream

UPPER = "import sys\nsys.stdout.write(sys.stdin.read().upper())\n"
BOM = "\ufeff"


def test_a_failing_script_is_reported_once_with_its_context(weft, tmp_path):
    stream = Stream(weft, tmp_path / "job")
    stream.write("map.py", "import sys\nfor line in sys.stdin:\n    int(line)\n")
    said = stream.fail(data="1\nten\n", mapper="python3 map.py", files="map.py")
    assert said.count("the mapper `python3 map.py` exited with status 1") == 1
    assert said.count("ValueError") == 1 and str(stream.dir / "in/data") in said
    assert stream.counter("Failed map tasks") == 4


@pytest.mark.parametrize(
    ("step", "command", "cause"),
    [
        ("mapper", "sh -c 'kill -SEGV $$'", "was killed by signal 11"),
        ("mapper", "sh -c 'kill 0'", "was killed by signal 15"),
        ("combiner", "sh -c 'exit 7'", "exited with status 7"),
        ("reducer", "sh -c 'exit 7'", "exited with status 7"),
    ],
)
def test_the_exit_is_the_cause_and_not_the_broken_pipe(stream, step, command, cause):
    said = stream.fail(data="a line\n" * 300_000, **{"mapper": "cat", step: command})
    assert f"the {step} `{command}` {cause}" in said and "pipe" not in said


def test_reading_everything_draws_no_remark(stream):
    stream.run(data="a\n", mapper="cat", reducer="cat")
    assert "weft:" not in stream.said


def test_a_failed_task_can_be_replayed_with_a_fixed_script(stream):
    stream.write("map.sh", "echo $WORD >&2; exit 3\n")
    said = stream.fail(data="a\n", mapper="map.sh", files="map.sh", cmdenv="WORD=marker")
    replay = next(line for line in said.splitlines() if "weft job replay" in line)
    arguments = shlex.split(replay[replay.index("job replay") :])
    assert "marker" in stream.client.fail(*arguments)
    said = stream.client.fail(*arguments, "--files", stream.write("fixed.sh", "cat\n"))
    assert "to replace map.sh, write PATH#map.sh" in said
    said = stream.client.run(*arguments, "--files", stream.write("map.sh", "cat\n")).stderr
    assert "replaces none" not in said


@pytest.mark.parametrize(
    ("script", "command", "cause"),
    [
        (None, "no-such-tool -x", "no-such-tool is not found among the shipped files or on this"),
        (None, "/opt/no/such", "/opt/no/such is not found on this worker"),
        (None, "python3 -u absent.py", "absent.py is not found among the shipped files"),
        (None, "/etc/passwd", "give it the execute bit"),
        ("#!/usr/bin/python0\n", "job", "asks for the interpreter '/usr/bin/python0'"),
        ("#!/usr/bin/env python0\n", "job", "asks for the interpreter 'python0'"),
        ("#!/usr/bin/env python3 -u\n", "job", "env -S"),
        ("\x7fELF\0\0\0\0", "job", "built for another kind of machine"),
    ],
)
def test_a_program_that_cannot_start_is_explained_and_not_retried(stream, script, command, cause):
    stream.write("job", script or "")
    assert cause in stream.fail(data="a\n", mapper=command, files="job")
    assert "worker" in stream.said and stream.counter("Launched map tasks") == 1


def test_a_missing_reducer_is_found_before_the_maps_are_done(stream):
    said = stream.fail(data="a\n", mapper="sleep 600", reducer="no-such-tool")
    assert "the reducer `no-such-tool`" in said


@pytest.mark.parametrize(
    ("name", "script", "cause"),
    [
        ("job.sh", "#!/bin/sh\r\ncat\r\n", "Windows line ends (CRLF)"),
        ("job.sh", BOM + "#!/usr/bin/env bash\ncat\n", "byte order mark"),
        ("job.py", UPPER, "does not start with a #! line"),
        ("job.py", UPPER.encode("utf-16"), "UTF-16"),
        ("job.py", "#!/usr/bin/env python3\rpass\r", "end in CR"),
    ],
)
def test_a_script_that_can_run_nowhere_is_refused_at_submission(stream, name, script, cause):
    stream.write(name, script)
    said = stream.fail(data="a\n", mapper="cat", reducer=name, files=name)
    assert name in said and cause in said and len(said.splitlines()) == 1


@pytest.mark.parametrize(
    "script",
    [
        "#!/usr/bin/env python3\n" + UPPER,
        ("#!/usr/bin/env python3\n" + UPPER).replace("\n", "\r\n"),
        BOM + "#! /usr/bin/env python3 \n" + UPPER,
        "tr a-z A-Z\n",
    ],
)
def test_a_script_runs_without_the_execute_bit_and_however_it_was_saved(stream, script):
    path = stream.write("job", script)
    assert stream.run(data="a\n", mapper="./job", files="job") == b"A\t\n"
    assert not path.stat().st_mode & 0o111


@pytest.mark.parametrize("command", ["bin/map.py", "python3 bin/map.py"])
def test_a_script_must_be_shipped_and_may_then_go_by_its_path(stream, command):
    stream.write("bin/map.py", "#!/usr/bin/env python3\n" + UPPER)
    assert "add -files bin/map.py" in stream.fail(data="a\n", mapper=command)
    assert stream.run(mapper=command, files="bin/map.py") == b"A\t\n"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("-maper cat", "did you mean -mapper?"),
        ("-numreducetasks 2", "did you mean -numReduceTasks?"),
        ("-mapper python3 map.py", "'map.py' after -mapper; put quotes around"),
        ("-files a, b", "'b' after -files; put commas, and no spaces"),
        ("-input in \u2013mapper cat", "typographic dash"),
        ("-mapper -reducer cat", "-mapper needs COMMAND"),
        ("-mapper", "-mapper needs COMMAND"),
        ("-mapper ''", "-mapper: the command is empty"),
        ('-mapper "awk \'{print}"', "a ' is never closed"),
        ("-numReduceTasks two", "-numReduceTasks: mapreduce.job.reduces is 'two'"),
        ("-D mapreduce.job.reduces", "write NAME=VALUE"),
        ("-cmdenv A", "-cmdenv A: write NAME=VALUE"),
        ("-D a=${b} -D b=x${a}", "refer to itself"),
        ("-D stream.map.output.field.separator=", "is empty"),
        ("-io json", "one of: text keyonlytext rawbytes typedbytes"),
        ("-files absent.txt", "absent.txt: No such file"),
        ("-file absent.txt", "absent.txt: No such file"),
        ("-files in/data#a -archives in/data#a", "would both be a"),
        ("-archives in", "-files ships directories"),
        ("-conf in/data", "in/data, line 1: not Hadoop's XML"),
        ("-mapper com.example.WordMapper", "no mapper com.example.WordMapper; it has Identity"),
        ("-reducer org.apache.hadoop.mapred.lib.InverseMapper", "it has IdentityReducer"),
        ("-partitioner com.example.ByDay", "no partitioner com.example.ByDay; it has Hash"),
        ("-D mapred.output.key.comparator.class=a.B", "no comparator a.B"),
        ("-inputreader com.example.Reader,a=b", "no input reader com.example.Reader"),
        ("-outputformat com.example.Out", "no output format com.example.Out"),
        ("-mapper FieldSelectionMapReduce -D map.output.key.value.fields.spec=a:b", "such as 2,0"),
        ("-totalOrder -partitioner HashPartitioner", "leave out -partitioner"),
    ],
)
def test_a_wrong_argument_is_named_in_one_line(stream, words, cause):
    said = stream.fail(*shlex.split(words), data="a\n")
    assert cause in said and len(said.splitlines()) == 1


@pytest.mark.parametrize("options", ["-k", "-k1,x", "-k1.0", "-f", "k1", "-k1,1 -t,"])
def test_wrong_key_field_options_are_refused(stream, options):
    assert SORT_OPTIONS in stream.fail(data="a\n", settings={**BY_FIELDS, SORT_OPTIONS: options})


def test_a_mistyped_setting_draws_a_remark(stream):
    stream.run(data="a\n", settings={"stream.num.map.output.key.field": 2})
    assert "did you mean stream.num.map.output.key.fields?" in stream.said


def test_an_escape_in_a_separator_draws_a_remark(stream):
    settings = {"stream.map.output.field.separator": "\\t"}
    assert stream.run(data="a\\tb\n", mapper="cat", settings=settings) == b"a\tb\n"
    assert "is taken as typed, backslash and all" in stream.said


def test_a_subdirectory_is_named_with_the_setting_that_helps(stream):
    stream.write("in/2024/a", "a\n")
    assert "in/2024" in stream.fail() and "input.dir.recursive=true" in stream.said


def test_a_skipped_file_is_named(stream):
    stream.write("in/_draft", "b\n")
    assert stream.run(data="a\n", mapper="cat") == b"a\t\n" and "in/_draft" in stream.said


@pytest.mark.parametrize("name", ["a,b", "[1]*", "caf\u00e9 {x}", "-x", "50%"])
def test_awkward_names_are_read(stream, name):
    assert stream.run(input=stream.write(name, "a\n"), mapper="cat") == b"a\t\n"


@pytest.mark.parametrize("mapper", ["cat", "head -1"])
def test_damage_fails_the_job_even_where_the_mapper_does_not_look(stream, mapper):
    stream.write("in/log.gz", gzip.compress(b"a line\n" * 500_000)[:-20])
    assert "in/log.gz" in stream.fail(mapper=mapper)


def test_a_large_gzip_file_is_said_to_be_unsplittable(stream):
    stream.write("in/big.gz", gzip.compress(os.urandom(1_500_000).hex("\n", 40).encode(), 1))
    stream.run(mapper="wc -l", settings={"mapred.min.split.size": 1, "mapred.map.tasks": 8})
    assert "big.gz" in stream.said and "cannot be split" in stream.said


def test_a_line_without_end_is_refused_before_it_fills_memory(stream):
    said = stream.fail(data="", mapper="cat /dev/zero", settings={"mapreduce.map.memory.mb": 64})
    assert "mapreduce.map.memory.mb" in said


def test_an_archive_cannot_write_outside_its_directory(stream):
    with zipfile.ZipFile(stream.dir / "bad.zip", "w") as archive:
        archive.writestr("../escaped", "x")
    assert "-archives bad.zip" in stream.fail(data="a\n", mapper="cat", archives="bad.zip")
    assert stream.counter("Launched map tasks") == 1


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("Sum:a\t1", "the key 'Sum:a' must start with one of LongValueSum:"),
        ("LongValueSum:a\t1.5", "'1.5', which is not a whole number"),
        ("LongValueMax:a\t9223372036854775808", "not a whole number of 64 bits"),
        ("DoubleValueSum:a\t1,5", "'1,5', which is not a number"),
        ("ValueHistogram:a\tx\ty", "a tab and a count"),
    ],
)
def test_aggregate_names_the_record_that_it_cannot_use(stream, line, cause):
    assert cause in stream.fail(data=line, mapper="cat", reducer="aggregate")


@pytest.mark.parametrize(
    ("io", "mapper", "cause"),
    [
        ("typedbytes", r"printf '\40'", "something that is not typedbytes"),
        ("typedbytes", "head -c 11", "only part of a record of typedbytes"),
        ("typedbytes", "sh -c 'head -c 11; exit 3'", "exited with status 3"),
        ("rawbytes", "head -c 13", "only part of a record of rawbytes"),
    ],
)
def test_broken_binary_output_is_explained(stream, io, mapper, cause):
    assert cause in stream.fail(data="a\n", mapper=mapper, io=io)


def test_a_leftover_that_might_still_write_is_waited_for_or_fails_the_job(stream):
    mapper = "sh -c 'cat; (%s; echo late) &'"
    assert stream.run(data="a\n", mapper=mapper % "sleep 1.5") == b"a\t\nlate\t\n"
    endless = "while sleep 0.1; do echo reporter:status:alive >&2; done"
    assert "it left sh idle with its standard output open" in stream.fail(mapper=mapper % endless)


@pytest.mark.parametrize(
    ("command", "hints"),
    [
        ("cat | sort", {"no shell"}),
        ("grep absent", {"no match"}),
        ("grep -E (", set()),
        ("sh -c 'cat | false'", set()),
    ],
)
def test_common_slips_in_a_command_get_a_hint(stream, command, hints):
    said = stream.fail(data="a\n", mapper=command)
    assert {hint for hint in ("no shell", "no match") if hint in said} == hints


def test_a_class_that_would_change_the_result_is_never_ignored(stream):
    grouping = "mapred.output.value.groupfn.class"
    for name in grouping, "mapreduce.job.combiner.group.comparator.class":
        said = stream.fail(data="a\n", mapper="cat", settings={name: "my.FirstField"})
        assert "grouping comparator" in said and "my.FirstField" in said
    assert "glob" in stream.fail(mapper="cat", settings={"mapred.input.pathFilter.class": "my.F"})
    assert stream.run(mapper="cat", settings={grouping: "KeyFieldBasedComparator"}) == b"a\t\n"
    assert "groups only equal keys" in stream.said


def test_settings_that_are_too_large_together_name_the_remedy(stream):
    stream.write("large", "".join(f"v{number}={'x' * 120_000}\n" for number in range(60)))
    job = {"data": "a\n", "mapper": "cat", "reducer": "NONE"}
    remedy = "stream.jobconf.truncate.limit"
    assert remedy in stream.fail("--conf", "large", **job)
    assert stream.run("--conf", "large", settings={remedy: 1000}, **job) == b"a\t\n"
