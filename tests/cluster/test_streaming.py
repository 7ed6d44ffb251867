"""Features of `weft streaming` that the recorded cases leave out."""

import collections
import random
import re
import shlex
import struct
import tarfile
import zipfile
from decimal import Decimal
from pathlib import Path

import pytest
from harness import ROOT, read_parts
from streaming import BY_FIELDS, SORT_OPTIONS, Stream, sequence_file, splits_of

SUM = "awk -F '\t' '$1 != k && NR > 1 {print k FS s; s = 0} {k = $1; s += $2} END {print k FS s}'"
SMALL_BUFFER = {"mapreduce.task.io.sort.mb": 1}


def numbered_words(count):
    rng = random.Random(1)
    return "".join(f"w{rng.randrange(count // 20)}\t{n}\n" for n in range(count))


def test_the_example(weft, tmp_path):
    source = (ROOT / "examples/streaming/traffic.py").read_text()
    words = shlex.split(re.search(r"weft (streaming .*?)\n\n", source, re.S)[1].replace("\\\n", ""))
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    assert "Malformed lines=1\n" in weft.run(*words, cwd=tmp_path).stderr
    totals = b"/index.html\t10240\n/logo.png\t20480\n/search\t1742\n"
    assert read_parts(tmp_path / "traffic") == [totals]


@pytest.mark.parametrize(
    "job",
    [
        "-mapper cat -reducer cat -numReduceTasks 3",
        "-mapper cat -numReduceTasks 0",
        "-mapper cat -numReduceTasks 4 -totalOrder",
        f"-mapper cat -combiner {shlex.quote(SUM)} -numReduceTasks 2",
    ],
)
def test_files_do_not_depend_on_the_slots(stream, cluster, tmp_path, job):
    words, settings = shlex.split(job), {**splits_of(500_000), **SMALL_BUFFER}
    stream.write("in/data", numbered_words(200_000))
    one, eight = (
        stream.parts(*words, settings={**settings, "weft.private.slots": n}) for n in (1, 8)
    )
    assert one == eight and len(one) > 1 and all(one)
    shared = Stream(cluster, tmp_path / "shared")
    assert shared.parts(*words, input=stream.dir / "in", settings=settings) == one


def test_the_values_of_a_key_come_in_input_order(stream):
    data = numbered_words(100_000)
    output = stream.run(data=data, mapper="cat", settings={**splits_of(300_000), **SMALL_BUFFER})
    assert output.decode().splitlines() == sorted(data.splitlines(), key=lambda x: x.split()[0])


def test_a_combiner_runs_beside_the_mapper_under_another_order(stream):
    data = "".join(f"{n % 1000}\t1\n" for n in range(150_000))
    settings = {**SMALL_BUFFER, **BY_FIELDS, SORT_OPTIONS: "-nr"}
    output = stream.run(data=data, mapper="cat", combiner=SUM, reducer=SUM, settings=settings)
    assert output == b"".join(b"%d\t150\n" % n for n in reversed(range(1000)))
    assert stream.counter("Map spills in the background") > 1
    assert stream.counter("Reduce input records") == 1000


def numeric(field):
    digits = re.match(rb"-?\d*(\.\d*)?", field)[0].decode()
    return Decimal(digits) if re.search(r"\d", digits) else 0


@pytest.mark.parametrize("flags", [("", "n"), ("r", "nr"), ("n", ""), ("nr", "r")])
def test_key_fields_sort_as_a_model_does(stream, flags):
    rng = random.Random(2)
    pieces = [b"-", b".", b"0", b"1", b"9", b"10", b"\0", b"\1", b"\2", b"\xff", b"7" * 62]
    fields = [b"".join(rng.choices(pieces, k=rng.randrange(5))) for _ in range(150)]
    rows = [(*rng.choices(fields, k=2), b"%d" % n) for n in range(5000)]
    settings = {
        **BY_FIELDS,
        SORT_OPTIONS: f"-k1,1{flags[0]} -k2,2{flags[1]}",
        "map.output.key.field.separator": ",",
    }
    output = stream.run(data=b"\n".join(map(b",".join, rows)), mapper="cat", settings=settings)
    for i in (1, 0):
        value = numeric if "n" in flags[i] else bytes
        rows.sort(key=lambda row, i=i, value=value: value(row[i]), reverse="r" in flags[i])
    assert output == b"".join(b",".join(row) + b"\t\n" for row in rows)


@pytest.mark.parametrize("words", [["-totalOrder"], ["-partitioner", "TotalOrderPartitioner"]])
def test_total_order_samples_keys_in_the_job_s_order(stream, words):
    numbers = random.Random(3).sample(range(-50_000, 50_000), 40_000)
    mapper = "sh -c 'cat; echo reporter:counter:Maps,run,1 >&2'"
    parts = stream.parts(
        *words,
        data="\n".join(map(str, numbers)),
        mapper=mapper,
        numReduceTasks=4,
        settings={**BY_FIELDS, SORT_OPTIONS: "-nr"},
    )
    assert [int(n) for n in b"".join(parts).split()] == sorted(numbers, reverse=True)
    assert all(5000 < part.count(b"\n") < 15_000 for part in parts)
    assert stream.counter("run") == 1


def test_a_partition_file_is_shipped_and_must_fit_the_job(stream):
    stream.write("cuts", sequence_file("Text", "NullWritable", [(b"\1m", b"")]))
    job = {
        "mapper": "cat",
        "partitioner": "TotalOrderPartitioner",
        "settings": {"total.order.partitioner.path": "cuts"},
    }
    assert stream.parts(data="z\na\nm\n", numReduceTasks=2, **job) == [b"a\t\n", b"m\t\nz\t\n"]
    assert "right for -numReduceTasks 2" in stream.fail(numReduceTasks=3, **job)
    stream.write("cuts", sequence_file("Text", "NullWritable", [(b"\1m", b""), (b"\1p", b"")]))
    assert "right for -numReduceTasks 3" in stream.fail(numReduceTasks=2, **job)
    stream.write("cuts", sequence_file("IntWritable", "NullWritable", [(bytes(4), b"")]))
    assert "its keys are" in stream.fail(numReduceTasks=2, **job)


@pytest.mark.parametrize(("key_class", "code"), [("IntWritable", ">i"), ("DoubleWritable", ">d")])
def test_numbers_as_keys_sort_by_value(stream, key_class, code):
    keys = [3, -1, 256, 0, -300]
    data = sequence_file(key_class, "NullWritable", [(struct.pack(code, k), b"") for k in keys])
    output = stream.run(data=data, inputformat="SequenceFileInputFormat")
    assert [float(key) for key in output.split()] == sorted(keys)
    stream.write("in/other", sequence_file("Text", "Text", [(b"\1a", b"\1b")]))
    assert "in/other holds" in stream.fail(inputformat="SequenceFileInputFormat")


def test_offsets_can_be_sorted_downward(stream):
    order = {"mapred.output.key.comparator.class": "LongWritable$DecreasingComparator"}
    assert stream.parts(data="ab\nc\nd\ne\n", numReduceTasks=2, settings=order) == [
        b"0\tab\n",
        b"7\te\n5\td\n3\tc\n",
    ]


def test_typed_bytes_pass_through_a_sequence_file(stream):
    def string(text):
        return b"\7" + struct.pack(">i", len(text)) + text

    nested = (
        b"\x08\0\0\0\2" + b"\x09\2\1\1\xff\xff" + b"\x0a\0\0\0\1" + string(b"k") + b"\3\0\0\0\5"
    )
    records = string(b"a") + nested + string(b"b") + b"\0\0\0\0\2\0\xfe"
    stream.write("records", records + string(b"c") + b"\6" + struct.pack(">d", 1e7))
    stored = stream.run(
        data="",
        mapper="cat records",
        files="records",
        io="typedbytes",
        outputformat="SequenceFileOutputFormat",
    )
    assert b"typedbytes.TypedBytesWritable" in stored
    stream.write("in/text", "line\n")
    output = stream.run(
        data=stored,
        mapper="cat",
        reducer="cat",
        io="typedbytes",
        inputformat="org.apache.hadoop.streaming.AutoInputFormat",
    )
    assert output == b"0\tline\na\t[[true, -1], {k=5}]\nb\t00fe\nc\t1.0E7\n"


def test_aggregates_survive_many_spills(stream):
    values = [str(n * n % 1009) for n in range(20_000)]
    kinds = ["LongValueSum:s", "UniqValueCount:u", "ValueHistogram:h", "StringValueMin:m"]
    data = "".join(f"{kind}\t{value}\n" for value in values for kind in kinds)
    output = stream.run(data=data, mapper="cat", reducer="aggregate", settings=SMALL_BUFFER)
    counts = sorted(collections.Counter(values).values())
    histogram = [len(counts), counts[0], counts[len(counts) // 2], counts[-1], 20_000 / len(counts)]
    expected = f"s\t{sum(map(int, values))}\nm\t0\nu\t{len(counts)}\nh\t"
    assert output.decode().startswith(expected + "\t".join(map(str, histogram)))
    assert stream.counter("Map spills") > 2


def test_the_trailing_tab_can_be_switched_off(stream):
    settings = {"weft.output.trailing.separator": "false"}
    assert stream.run(data="a\nb\tc\n", mapper="cat", settings=settings) == b"a\nb\tc\n"


def test_small_files_can_share_maps(stream):
    for n in range(200):
        stream.write(f"in/{n}", "x" * 99 + "\n")
    stream.run(
        mapper="cat",
        inputformat="CombineTextInputFormat",
        settings={"mapred.max.split.size": 10_000},
    )
    assert stream.counter("Launched map tasks") == 2 and stream.counter("Map input records") == 200


def test_older_and_idle_options_are_accepted_in_any_order(stream):
    stream.write("side", "from a file\n")
    with tarfile.open(stream.dir / "kit.tgz", "w:gz") as archive:
        archive.add(stream.write("member", "from an archive\n"), "member")
    words = (
        "--mapper 'sh -c \"cat s kit/member; echo $a $b\"' -jobconf a=1 -D a=0 -D b=2 "
        f"-cacheFile file://{stream.dir}/side#s -cacheArchive kit.tgz#kit -fs file:/// -jt local "
        "-libjars x.jar -mapdebug x -mapper false -verbose"
    )
    done = stream.client.run(*stream.arguments(shlex.split(words), "", {}, {}), cwd=stream.dir)
    assert read_parts(stream.out) == [b"1 2\t\nfrom a file\t\nfrom an archive\t\n"]
    assert "STREAM: a=1\n" in done.stdout
    assert "-libjars has no effect" in done.stderr and "-mapper is given twice" in done.stderr
    assert "-inputformat" in stream.client.run("streaming", "-info").stdout


def test_values_are_read_as_java_reads_them(stream):
    settings = {"io.sort.spill.percent": "0.5f", "stream.map.output": "KeyOnlyText"}
    assert stream.run(data="a\n", mapper="cat", reducer="NONE", settings=settings) == b"a\n"


def test_background_returns_the_job_s_id(cluster, tmp_path):
    stream = Stream(cluster, tmp_path / "job")
    arguments = stream.arguments(["-background"], "a\n", {}, {"mapper": "cat"})
    cluster.run("job", "wait", cluster.run(*arguments, cwd=stream.dir).stdout.strip())
    assert read_parts(stream.out) == [b"a\t\n"]


def test_xml_settings_have_includes_and_final_values(stream):
    def configuration(body):
        return f'<configuration xmlns:xi="http://www.w3.org/2001/XInclude">{body}</configuration>'

    stream.write("conf/base.xml", configuration('<property name="a" value="base" final="true"/>'))
    body = """<xi:include href="base.xml"/>
        <xi:include href="absent.xml"><xi:fallback>
          <property><name>b</name><value>${env.UNSET_NAME:-fallback}</value></property>
        </xi:fallback></xi:include>
        <property><name>a</name><value>late</value></property>
        <property><name>n</name><value>2</value></property>
        <property><name> mapred.reduce.tasks </name><value>${n}</value></property>"""
    stream.write("conf/job.xml", configuration(body).encode("utf-16"))
    job = {"data": "", "mapper": "printenv a b", "conf": "conf/job.xml"}
    parts = stream.parts(**job)
    assert len(parts) == 2 and sorted(b"".join(parts).split()) == [b"base", b"fallback"]
    stream.write("conf/job.xml", configuration('<xi:include href="absent.xml"/>'))
    assert "absent.xml, which is missing" in stream.fail(**job)
    stream.write("conf/job.xml", configuration('<xi:include href="job.xml"/>'))
    assert "include each other" in stream.fail(**job)


def test_the_environment_has_the_job_s_variables_and_no_secret(cluster, tmp_path):
    stream = Stream(cluster, tmp_path / "job")
    settings = {
        "mapreduce.map.env": "A=1,B=${A}:$A",
        "mapreduce.map.env.C": "x,y",
        "long": "z" * 999,
        "stream.jobconf.truncate.limit": 500,
    }
    output = stream.run(data="", mapper="env", cmdenv="A=2", settings=settings).decode()
    assert {"A=2", "B=1:1", "C=x,y", "long=" + "z" * 500} <= set(output.split("\t\n"))
    assert f"mapreduce_input_fileinputformat_inputdir=file:{stream.dir}/in\t" in output
    assert "WEFT_" not in output and (cluster.home / "secret").read_text().strip() not in output


def test_a_setting_may_refer_to_what_only_a_task_knows(stream):
    settings = {
        "a": "${mapreduce.task.ismap}/${mapreduce.job.reduces}",
        "b": "${HOME}/${a}",
        "mapred.map.tasks": 9,
    }
    mapper = "printenv a b c mapreduce_task_timeout mapreduce_job_maps"
    output = stream.run(
        data="",
        mapper=mapper,
        reducer="NONE",
        settings=settings,
        cmdenv="c=${mapred.task.partition}",
    )
    assert output.split() == [b"true/0", b"${HOME}/${a}", b"0", b"600000", b"1"]


def test_each_attempt_has_a_clean_directory_that_is_removed(cluster, tmp_path):
    stream = Stream(cluster, tmp_path / "job")
    with zipfile.ZipFile(stream.dir / "kit.zip", "w") as archive:
        archive.writestr("run", '#!/bin/sh\nset -e\nmkdir mine "$TMPDIR/mine"\npwd; echo $TMPDIR\n')
    for n in range(8):
        stream.write(f"in/{n}", "")
    directories = stream.run(mapper="kit/run", archives="kit.zip#kit").decode().split()
    assert len(set(directories)) == 16 and not any(Path(path).exists() for path in directories)
    assert stream.counter("Failed map tasks") == 0


def test_side_files_are_published_with_the_output(stream):
    mapper = "sh -c 'cat >\"${mapreduce_task_output_dir#file:}/side-$mapreduce_task_partition\"'"
    stream.run(data="a\n", mapper=mapper, reducer="NONE")
    assert (stream.out / "side-0").read_text() == "a\n"


@pytest.mark.parametrize("leftover", ["sleep 600", "setsid sleep 600 >/dev/null"])
def test_what_a_command_leaves_behind_ends_with_its_task(stream, leftover):
    reducer = "sh -c 'read pid rest; test -e /proc/$pid && echo alive || echo gone'"
    output = stream.run(data="", mapper=f"sh -c '{leftover} & echo $!'", reducer=reducer)
    assert output == b"gone\t\n"


def test_a_busy_leftover_s_output_counts(stream):
    stream.write(
        "late.py",
        "import time\nt = time.time()\nwhile time.time() < t + 1.5:\n"
        "    sum(range(100_000)), time.sleep(0.02)\nprint('late')\n",
    )
    assert stream.run(data="", mapper="sh -c 'python3 late.py &'", files="late.py") == b"late\t\n"


def test_all_three_pipes_flow_at_once(stream):
    mapper = (
        'awk \'{print; print > "/dev/stderr"; print "reporter:counter:G,n,1" > "/dev/stderr"}\''
    )
    data = numbered_words(100_000)
    assert stream.run(data=data, mapper=mapper, reducer="NONE") == data.encode()
    assert stream.counter("n") == 100_000


def test_reports_are_taken_out_of_the_log(stream):
    lines = r"say:status:busy\r\nsay:counter:G,n,+2\rshown 1\nsay:counter:G\nsay:counter:G,n,3"
    job = {"data": "", "settings": {"stream.stderr.reporter.prefix": "say:"}, "files": "job"}
    stream.write("job", f"printf '{lines}' >&2; exit $1")
    stream.run(mapper="job 0", **job)
    assert stream.counter("n") == 5
    said = stream.fail(mapper="job 1", **job)
    assert "shown 1" in said and "say:counter:G\n" in said and "G,n" not in said
    assert "    status: busy\n" in said


def test_too_many_counters_do_not_fail_the_job(stream):
    mapper = "sh -c 'seq -f reporter:counter:G,c%g,1 10005 >&2; cat'"
    assert stream.run(data="a\n", mapper=mapper) == b"a\t\n"
    assert "5 counter lines were dropped" in stream.said


def test_tasks_share_the_directories_that_they_make_in_the_output(stream):
    stream.write("in/other", "b\n")
    stream.write(
        "map.sh", 'cd "${mapred_work_output_dir#file:}"; mkdir -p x/y; read k; echo $k >x/y/$k'
    )
    stream.run(data="a\n", mapper="map.sh", files="map.sh", reducer="NONE")
    made = {path.name: path.read_text() for path in (stream.out / "x/y").iterdir()}
    assert made == {"a": "a\n", "b": "b\n"}
    mapper = "sh -c 'cat >\"${mapred_work_output_dir#file:}/same\"'"
    assert "two tasks wrote an output file named same" in stream.fail(mapper=mapper, reducer="NONE")


@pytest.mark.parametrize(
    ("key_class", "code", "hashes"),
    [
        ("BooleanWritable", "?", {False: 1, True: 0}),
        ("FloatWritable", ">f", {1.0: 0x3F800000, -2.5: 0xC0200000, 3.0: 0x40400000}),
        ("DoubleWritable", ">d", {1.0: 0, 0.1: 0x9999999A, 0.3: 0x33333333}),
    ],
)
def test_keys_go_where_their_hash_code_in_java_says(stream, key_class, code, hashes):
    records = [(struct.pack(code, key), b"") for key in hashes]
    data = sequence_file(key_class, "NullWritable", records)
    parts = stream.parts(data=data, inputformat="SequenceFileInputFormat", numReduceTasks=7)
    found = {key: number for number, part in enumerate(parts) for key in part.decode().split()}
    assert found == {str(key).lower(): (java & 0x7FFFFFFF) % 7 for key, java in hashes.items()}


def test_text_can_be_sorted_downward(stream):
    order = {"mapred.output.key.comparator.class": "LongWritable$DecreasingComparator"}
    keys = [b"\xff", b"b", b"ab", b"a b", b"a\0", b"a", b""]
    data = b"".join(key + b"\tv\n" for key in keys[::2] + keys[1::2])
    output = stream.run(data=data, mapper="cat", numReduceTasks=1, settings=order)
    assert output == b"".join(key + b"\tv\n" for key in keys)


def test_a_reducer_s_input_may_have_a_long_separator(stream):
    settings = {"stream.reduce.input.field.separator": " => "}
    output = stream.run(
        data="b\t2\na\t1\n", mapper="cat", reducer="cat", numReduceTasks=1, settings=settings
    )
    assert output == b"a => 1\t\nb => 2\t\n"


def test_text_is_summed_as_numbers_or_refused(stream):
    job = {"mapper": "cat", "reducer": "LongSumReducer", "combiner": "LongSumReducer"}
    assert stream.run(data="a\t5\nb\t1\na\t-7\n", numReduceTasks=1, **job) == b"a\t-2\nb\t1\n"
    assert "a whole number" in stream.fail(data="a\t1.5\n", **job)


def test_a_selection_without_a_key_takes_its_values_as_the_key(stream):
    settings = {"map.output.key.value.fields.spec": ":2,,0"}
    job = {"mapper": "FieldSelectionMapReduce", "reducer": "NONE", "settings": settings}
    assert stream.run(data="a\tb\tc\n", **job) == b"c\ta\t\n"


def test_xml_that_would_be_read_in_part_is_refused(stream):
    stream.write("more.xml", '<property name="a" value="1"/>')
    entity = '<!DOCTYPE configuration [<!ENTITY more SYSTEM "more.xml">]>'
    for text, words in [
        (f"{entity}<configuration>&more;</configuration>", "external entity"),
        ("<project/>", "<project>, not <configuration>"),
    ]:
        stream.write("job.xml", text)
        assert words in stream.fail(data="a\n", conf="job.xml")
