"""Jobs that read and write S3."""

import bz2
import gzip
import random
import re
import shlex

import pytest
from harness import BUILD, WEFT, Cluster, define, read_parts
from s3_fixtures import aim, lines_of, word_counts
from s3_proxy import at_random, cut_reply, once, stall

ODD_NAMES = [
    *("a b", "a+b", "100%", "%41", "k=v&x", "é日本", "tab\there", "bell\a", "line\nbreak", "cr\r"),
    *("<&>\"'", "q?x#y", "back\\slash", "[x]{a,b}*", "~", " lead", "trail "),
]
SPLIT = "mapreduce.input.fileinputformat.split.maxsize"
REDUCES = "mapreduce.job.reduces"


def text(size, seed=1):
    """Lines of 64 bytes."""
    digits = random.Random(seed).randbytes(size // 2).hex().encode()
    return b"".join(digits[at : at + 63] + b"\n" for at in range(0, size, 64))


def test_three_workers_over_a_thousand_odd_keys_and_injected_errors(tmp_path, store, proxy, bucket):
    rng = random.Random(2)
    names = ODD_NAMES + [f"day={n} x" for n in range(990)]
    texts = {f"in/{n}": b"w%d w%d\n" % (rng.randrange(99), i) for i, n in enumerate(names)}
    bucket.put({**texts, "in/": b"", "in/_SUCCESS": b"", "in/sub_$folder$": b"", "in2": b"other\n"})
    with Cluster(tmp_path) as cluster:
        aim(cluster, store, proxy.url)
        proxy.rule = at_random(0.03)
        three = define({REDUCES: 3, SPLIT: 2000})
        cluster.run("run", "wordcount", *three, bucket / "in", bucket / "a b+%/é")
        assert lines_of(bucket.parts("a b+%/é")) == word_counts(texts.values())
        assert len(proxy.of_kind("head", "/in/")) == 0

        cluster.run("run", "sort", *three, bucket / "in/*", f"s3a://{bucket.name}/sorted/")
        assert b"".join(bucket.parts("sorted")) == b"".join(sorted(texts.values()))

        combined = "org.apache.hadoop.mapred.lib.CombineTextInputFormat"
        job = ["-inputformat", combined, "-mapper", "cut -f2", "-reducer", "cat"]
        paths = ["-input", bucket / "in", "-output", bucket / "streamed"]
        cluster.run("streaming", *three, *job, *paths)
        expected = [line + b"\t" for line in lines_of(texts.values())]
        assert lines_of(bucket.parts("streamed")) == expected
    assert proxy.faults > 50


def test_large_objects_are_read_in_ranges_and_written_in_parts(s3, proxy, bucket):
    data = text(12 << 20)
    bucket.put({"in": data})
    proxy.rule = once(cut_reply, lambda r: r.kind == "get" and "Range" in r.headers)
    settings = define({SPLIT: "2m", REDUCES: 1, "fs.s3a.multipart.size": "5m"})
    s3.run("run", "distinct", *settings, bucket / "in", bucket / "out")
    assert bucket.parts("out") == [b"".join(sorted(data.splitlines(keepends=True)))]
    reads = proxy.of_kind("get", "/in")
    assert all("If-Match" in read.headers for read in reads)
    assert len(data) <= sum(read.reply_size for read in reads) < 1.01 * len(data)
    assert len(proxy.of_kind("part", "/part-")) == 3
    assert len({request.port for request in proxy.requests}) < len(proxy.requests) / 2


def test_compressed_and_sequence_files_in_splits(s3, bucket):
    data = text(600_000)
    bucket.put({"in/a.bz2": bz2.compress(data, 1), "in/b.gz": gzip.compress(data, 1), "in/c": b""})
    sequence = define({SPLIT: "100k", "mapred.output.format.class": "sequence"})
    s3.run("run", "distinct", *sequence, bucket / "in", bucket / "seq")
    automatic = define({SPLIT: "100k", "mapred.input.format.class": "auto", REDUCES: 0})
    job = ["-mapper", "cut -f1", "-input", bucket / "seq", "-output", bucket / "out"]
    s3.run("streaming", *automatic, "-Dmapreduce.job.maps=4", *job)
    assert [line.strip() for line in lines_of(bucket.parts("out"))] == lines_of([data])


def test_an_object_that_changes_fails_the_job(s3, proxy, bucket):
    bucket.put({"in": b"old\n"})

    def replace(handler):
        bucket.put({"in": b"new\n"})
        handler.answer(*handler.forward())

    proxy.rule = once(replace, lambda request: "Range" in request.headers)
    assert "has changed" in s3.fail("run", "wordcount", bucket / "in", bucket / "out")
    assert bucket.keys() == ["in"] and bucket.open_uploads() == []


def test_a_stall_is_retried_and_is_not_the_tasks_hang(s3, proxy, bucket):
    bucket.put({"in": b"word\n"})
    proxy.rule = once(stall, lambda request: "Range" in request.headers)
    settings = {"weft.s3.stall.ms": 1600, "mapred.task.timeout": 1400, "mapred.map.max.attempts": 1}
    s3.run("run", "wordcount", *define(settings), bucket / "in", bucket / "out")
    assert bucket.parts("out") == [b"word\t1\n"] and proxy.faults == 1


def test_a_task_that_fails_does_not_wait_for_what_it_was_reading_ahead(s3, proxy, bucket):
    bucket.put({"in.gz": gzip.compress(b"a\tb\n" * 150_000 + text(5 << 20), 1)})
    later = re.compile("bytes=[1-9]")
    proxy.rule = lambda request: stall if later.match(request.headers.get("Range", "")) else None
    settings = {"weft.s3.stall.ms": 3600000, "mapred.map.max.attempts": 1}
    job = ["-input", bucket / "in.gz", "-output", bucket / "out", *define(settings)]
    assert "status 3" in s3.fail("streaming", *job, "-mapper", "sh -c 'sleep .3; exit 3'")


def test_globs_list_by_their_prefix_and_directories_nest(s3, proxy, bucket, tmp_path):
    keys = ["logs/2024-01/a", "logs/2024-02/b", "logs/2024-02/deep/c", "logs/2023/d", "logs/2024-x"]
    bucket.put({**{key: f"{key}\n".encode() for key in keys}, "logs/2024-03/": b""})
    s3.run("run", "distinct", bucket / "logs/2024-*/?", tmp_path / "out")
    assert lines_of(read_parts(tmp_path / "out")) == [key.encode() for key in keys[:2]]
    prefixes = {request.query["prefix"][0] for request in proxy.of_kind("list")}
    assert all(prefix.startswith("logs/2024-") for prefix in prefixes)

    assert "subdirectory" in s3.fail("run", "distinct", bucket / "logs", tmp_path / "no")
    s3.run(
        "run", "distinct", "-Dmapred.input.dir.recursive=true", bucket / "logs", tmp_path / "all"
    )
    assert lines_of(read_parts(tmp_path / "all")) == sorted(key.encode() for key in keys)


def listing(*keys):
    """A rule that lists keys which Amazon can hold and MinIO cannot."""

    def rule(request):
        prefix = request.query.get("prefix", [""])[0]
        flat = "delimiter" not in request.query
        items = [
            f"<Contents><Key>{key}</Key><Size>2</Size></Contents>"
            if flat or not slash
            else f"<CommonPrefixes><Prefix>{prefix}{name}/</Prefix></CommonPrefixes>"
            for key in keys
            if key.startswith(prefix)
            for name, slash, _ in [key[len(prefix) :].partition("/")]
        ]
        body = f"<ListBucketResult>{''.join(items)}</ListBucketResult>".encode()
        return (lambda handler: handler.answer(200, [], body)) if request.kind == "list" else None

    return rule


def test_keys_that_are_no_paths_are_refused_by_name(s3, proxy, bucket, tmp_path):
    bucket.put({"in/a": b"a\n"})
    for typed in "in//a", "in/../in/a", "./in":
        assert bucket / typed in s3.fail("run", "sort", bucket / typed, tmp_path / "out")
    proxy.rule = listing("in/a", "in//b")
    assert bucket / "in//" in s3.fail("run", "sort", bucket / "in", tmp_path / "out")
    proxy.rule = listing("in/a", "in/../../escaped")
    assert bucket / "in/.." in s3.fail("fs", "-get", bucket / "in", s3.home / "copy")
    assert list(tmp_path.rglob("escaped")) == []
    proxy.rule = listing("in/a", "in/a/child")
    assert "both an object and a prefix" in s3.fail(
        "run", "sort", bucket / "in/a", tmp_path / "out"
    )


def test_missing_input_and_existing_output(s3, bucket):
    bucket.put({"in": b"a\n", "old/x": b"", "marked/": b"", "outside": b""})
    assert "No such file" in s3.fail("run", "sort", bucket / "i", bucket / "out")
    assert "matches no file" in s3.fail("run", "sort", bucket / "x*", bucket / "out")
    for taken in "old", "marked", "in", "":
        assert "already exists" in s3.fail("run", "sort", bucket / "in", bucket / taken)
    assert "is an object" in s3.fail("run", "sort", bucket / "in", bucket / "in/a/out")
    assert "750 bytes" in s3.fail("run", "sort", bucket / "in", bucket / ("long/" * 200))
    s3.run("run", "sort", bucket / "in", bucket / "out")
    assert bucket.parts("out") == [b"a\n"]


def test_steps_that_repeat(s3, proxy, bucket):
    bucket.put({"in": b"".join(b"%d line %d\n" % (n % 3, n) for n in range(30))})
    proxy.rule = at_random(0.05)
    countdown = BUILD / "tests/jobs/countdown.so"
    s3.run("run", countdown, f"-D{REDUCES}=2", bucket / "in", bucket / "out")
    assert lines_of(bucket.parts("out")) == sorted(b"0 line %d,0,1" % n for n in range(30))


@pytest.mark.parametrize("job", ["join", "named outputs"])
def test_s3_gives_what_a_file_system_does(s3, bucket, tmp_path, job):
    tables = {"left": b"red 1\ta\nblue 2\tb\n", "right": b"blue 2\tx\nred 3\ty\n"}
    bucket.put(tables)
    for name, rows in tables.items():
        (tmp_path / name).write_bytes(rows)
    args = ["join", "--key", 1] if job == "join" else [BUILD / "tests/jobs/hooks.so"]
    for place in tmp_path, bucket:
        s3.run("run", *args, place / "left", place / "right", place / "out")
    expected = {f"out/{path.name}": path.read_bytes() for path in (tmp_path / "out").iterdir()}
    assert {key: bucket.get(key) for key in bucket.keys("out/")} == expected
    assert any(expected.values()) and bucket.leftovers() == []


def test_side_files_and_a_tasks_own_transfers(s3, bucket):
    bucket.put({"in": b"a\n", "lib/x y": b"side\n", "lib/sub/z": b"deep\n", "more": b"fetched\n"})
    script = (
        f"cat 'lib/x y' lib/sub/z one; {WEFT} fs -copyToLocal {bucket / 'more'} got; cat got; "
        f"{WEFT} fs -put got $mapreduce_task_output_dir/extra"
    )
    bucket.put({"run.sh": script.encode()})
    files = ",".join([bucket / "lib", bucket / "in#one", bucket / "run.sh"])
    paths = ["-input", bucket / "in", "-output", bucket / "out", "-numReduceTasks", 0]
    s3.run("streaming", "-files", files, "-Dmapred.map.tasks=1", "-mapper", "sh run.sh", *paths)
    assert bucket.get("out/part-00000").split() == [b"side", b"deep", b"a", b"fetched"]
    assert bucket.get("out/extra") == b"fetched\n" and bucket.leftovers() == []


def test_a_failed_job_leaves_nothing_and_can_be_replayed(s3, bucket):
    bucket.put({"in": b"a\nb\n"})
    reducer = shlex.join(["sh", "-c", 'echo "saw $(wc -l)" >&2; exit 3'])
    job = ["-input", bucket / "in", "-output", bucket / "out", "-reducer", reducer]
    said = s3.fail("streaming", "-Dmapreduce.reduce.maxattempts=2", "-mapper", "cat", *job)
    assert bucket.keys() == ["in"] and bucket.open_uploads() == []
    job_id = said[said.index("job_") :].split()[0]
    assert "saw 2" in s3.fail("job", "replay", job_id)
