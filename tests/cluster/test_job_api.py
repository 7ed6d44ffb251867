"""Each part of weft/job.h, through a job that weft compiles."""

import gzip
import itertools
import random
import re

import pytest
from harness import ROOT, define, read_parts
from jobs import MAP_PER_LINE, counters_of

JOBS = ROOT / "tests/jobs"


def reducers(count):
    return f"-Dmapreduce.job.reduces={count}"


def named_outputs(out):
    files = [path for path in out.iterdir() if not path.name.startswith(("part-", "_"))]
    return {path.name: path.read_bytes() for path in files}


def test_what_a_task_sees(cluster, tmp_path):
    (tmp_path / "in").write_text("red 1\nblue 2\nred 3\n")
    (tmp_path / "shipped").write_text("hello")
    args = ["-tfirst", "--files", f"{tmp_path}/shipped#note", "--tag=last", reducers(1)]
    args += [*MAP_PER_LINE, "-Dmapred.line.input.format.linespermap=2"]
    status = cluster.json("run", JOBS / "hooks.c", *args, tmp_path / "in", tmp_path / "out")
    assert read_parts(tmp_path / "out")[0].decode().splitlines() == [
        "#reduce setup 0/1\t0",
        *[f"#colour {n}/2\tgrey" for n in range(2)],
        "#map cleanup 0/2\t2",
        "#map cleanup 1/2\t1",
        *[f"#note {n}/2\thello" for n in range(2)],
        *[f"#option {n}/2\t--tag" for n in (0, 0, 1, 1)],
        *[f"#tag {n}/2\tlast" for n in range(2)],
        "#reduce cleanup 0/1\t3",
    ]
    expected = {"red-00000": b"red 1\nred 3\n", "blue-00000": b"blue 2\n"}
    assert named_outputs(tmp_path / "out") == expected
    assert status["counters"]["Hooks"] == {"Lines": 3}
    assert "status: map 1 is set up" in cluster.run("job", "logs", status["id"]).stdout


def test_named_outputs_of_maps_and_a_default_that_the_user_overrides(cluster, tmp_path):
    (tmp_path / "in").write_text("red 1\nred 2\n")
    args = ["-q", "-Dcolour=green", *MAP_PER_LINE, "-Dmapred.output.compress=true"]
    args += ["-Dmapred.output.compression.codec=gzip", tmp_path / "in", tmp_path / "out"]
    cluster.run("run", JOBS / "hooks.c", *args)
    outputs = {
        name: gzip.decompress(data) for name, data in named_outputs(tmp_path / "out").items()
    }
    assert outputs == {"red-00000.gz": b"red 1\n", "red-00001.gz": b"red 2\n"}
    first = gzip.decompress(read_parts(tmp_path / "out")[0])
    assert first.startswith(b"#tag 0/2\t(none)\n#colour 0/2\tgreen\n")


@pytest.mark.parametrize(
    ("line", "options", "message"),
    [
        ("a/b 1", [], "'a/b' cannot name an output"),
        ("part 1", ["-q"], "byte 0: 'part' cannot name an output"),
        ("! 1", [], "weft_emit_to() is for reducers"),
        ("a 1", ["--refuse"], "hooks.c: refused as asked"),
        ("a 1", ["--quik"], "did you mean --quick?"),
    ],
)
def test_misuse(cluster, tmp_path, line, options, message):
    (tmp_path / "in").write_text(line)
    assert message in cluster.fail("run", JOBS / "hooks.c", *options, "in", "out", cwd=tmp_path)
    assert not (tmp_path / "out").exists()


def test_help_lists_the_options_of_a_job(cluster):
    text = cluster.run("run", JOBS / "hooks.c", "--help").stdout
    assert re.search(r"-t, --tag TEXT +any text", text)


@pytest.fixture(scope="module")
def rows():
    """In input order."""
    rng = random.Random(1)
    texts = ["", "\0", "a", "a\0", "a\0\0", "a\1", "ab", "b", "\x7f"]
    groups = texts + [f"{letter}{n}" for letter in "xyz" for n in range(60)]
    doubles = [-float("inf"), -1e100, -1.5, 0, 1e-300, 2, float("inf")]
    integers = [-(2**63), -1, 0, 255, 256, 2**63 - 1]
    return [(*map(rng.choice, (groups, doubles, texts, integers)), n) for n in range(20_000)]


def text_of(rows):
    return "".join("{},{:g},{},{},{}\n".format(*row) for row in rows)


def reduced(rows, take):
    for column, descending in [(3, False), (2, True), (1, False), (0, True)]:
        rows = sorted(rows, key=lambda row, column=column: row[column], reverse=descending)
    groups = itertools.groupby(rows, key=lambda row: row[0])
    return "".join(f"group {name}\n" + text_of(list(rest)[:take]) for name, rest in groups).encode()


def run_ordered(cluster, tmp_path, rows, *options):
    (tmp_path / "in").write_text(text_of(rows))
    args = [*options, "-Dmapreduce.job.maps=3", reducers(4), tmp_path / "in", tmp_path / "out"]
    status = cluster.json("run", JOBS / "ordered.c", *args)
    assert counters_of(status)["Mapped"] == len(rows)
    return read_parts(tmp_path / "out")


@pytest.mark.parametrize("take", [0, 2, 10**6])
def test_groups_in_total_order(cluster, tmp_path, rows, take):
    parts = run_ordered(cluster, tmp_path, rows, "--total", "--take", take)
    assert b"".join(parts) == reduced(rows, take) and all(parts)


def test_groups_with_a_partitioner(cluster, tmp_path, rows):
    assert run_ordered(cluster, tmp_path, rows, "--by-first-byte", "--take", 3) == [
        reduced([row for row in rows if ord(row[0][:1] or "\0") % 4 == part], 3)
        for part in range(4)
    ]


def test_a_job_that_contradicts_itself(cluster, tmp_path):
    (tmp_path / "in").touch()
    args = ["--total", "--by-first-byte", tmp_path / "in", tmp_path / "out"]
    assert "cannot have both partition and total_order" in cluster.fail(
        "run", JOBS / "ordered.c", *args
    )


MARKED = b">one\ntwo>>three>\0>" + b"long" * 9 + b">a>b>end"


def marked_records(data):
    return [(found[1], found.start()) for found in re.finditer(b">([^>]*)", data)]


def written(records):
    return b"".join(b"<%s@%d>" % record for record in records)


@pytest.mark.parametrize("size", [1, 2, 3, 5, 8, 9, 17, len(MARKED) - 1, len(MARKED)])
def test_own_formats_at_many_split_sizes(cluster, tmp_path, size):
    (tmp_path / "in").write_bytes(MARKED)
    args = [f"-Dmapred.max.split.size={size}", tmp_path / "in", tmp_path / "out"]
    counters = counters_of(cluster.json("run", JOBS / "own_formats.c", *args))
    records = marked_records(MARKED)
    assert b"".join(read_parts(tmp_path / "out")) == written(records)
    copies = b"".join(data for _, data in sorted(named_outputs(tmp_path / "out").items()))
    assert copies == b"".join(b"<%s@>" % text for text, _ in records)
    assert counters["Ranges"] == -(-len(MARKED) // size)
    assert counters["Map input records"] == counters["Map output records"] == len(records)


@pytest.mark.parametrize(("name", "options"), [("in.gz", []), ("in", ["--whole"])])
def test_own_reader_gets_some_files_whole(cluster, tmp_path, name, options):
    (tmp_path / name).write_bytes(MARKED if options else gzip.compress(MARKED))
    args = [*options, "-Dmapred.max.split.size=5", tmp_path / name, tmp_path / "out"]
    cluster.run("run", JOBS / "own_formats.c", *args)
    assert read_parts(tmp_path / "out") == [written(marked_records(MARKED))]


@pytest.mark.parametrize("name", ["in", "in.gz"])
def test_own_reader_is_sampled_for_total_order(cluster, tmp_path, name):
    rng = random.Random(1)
    data = b"".join(b">%x" % rng.getrandbits(20) for _ in range(15_000))
    (tmp_path / name).write_bytes(data if name == "in" else gzip.compress(data))
    args = ["--sort", reducers(3), tmp_path / name, tmp_path / "out"]
    cluster.run("run", JOBS / "own_formats.c", *args)
    parts = read_parts(tmp_path / "out")
    assert b"".join(parts) == written(sorted(marked_records(data)))
    assert min(map(len, parts)) > 0.8 * max(map(len, parts))


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("in", b">ok>bad>", "in, byte 3: a bad record"),
        ("in.gz", gzip.compress(MARKED)[:-12], "in.gz"),
    ],
    ids=["rejected", "cut short"],
)
def test_bad_input_for_an_own_reader(cluster, tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    said = cluster.fail("run", JOBS / "own_formats.c", name, "out", cwd=tmp_path)
    assert message in said.partition("failed: ")[2].splitlines()[0]


def test_several_inputs_and_a_side_input(cluster, tmp_path):
    (tmp_path / "side").mkdir()
    files = {"left": "k\nl\n", "right": "k\nr\n", "side/1": "s\nstop\nunread\n"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    size = (tmp_path / "side/2.gz").write_bytes(gzip.compress(b"t\nu"))
    job = ["run", JOBS / "several_inputs.c", "left", "side", "right"]
    cluster.run(*job, "out", cwd=tmp_path)
    assert read_parts(tmp_path / "out") == [
        b"/1\t14\n/2.gz\t%d\ninputs\t3\nk\tleft\nk\tright\nl\tleft\nr\tright\n"
        b"s\t1\nstop\t1\nt\t1\ntail\tu\nu\t1\n" % size
    ]
    assert "has no map for that many inputs" in cluster.fail(*job, "left", "again", cwd=tmp_path)
    (tmp_path / "side/1").write_text("s\nbad\n")
    assert "side/1, byte 2: a bad record" in cluster.fail(*job, "again", cwd=tmp_path)


@pytest.mark.parametrize(
    ("where", "how", "report"),
    [
        ("map", "segfault", "(Segmentation fault) at byte 5 of {}"),
        ("map", "abort", "(Aborted) at byte 5 of {}"),
        ("map", "overflow", "(Segmentation fault) at byte 5 of {}"),
        ("combine", "overflow", "(Segmentation fault) at the key 'boom'"),
        ("reduce", "segfault", "(Segmentation fault) at the key 'boom'"),
        ("read", "segfault", "(Segmentation fault) at byte 77 of {}"),
        ("reader", "segfault", "(Segmentation fault) reading {} from byte 0"),
    ],
)
def test_a_crash_says_where_it_was(cluster, tmp_path, where, how, report):
    (tmp_path / "in").write_text("fine\nboom\n" + "more\n" * 10_000)
    settings = {"where": where, "how": how, "io.sort.mb": 1, "io.sort.spill.percent": 0.1}
    settings |= {"mapreduce.map.maxattempts": 1, "mapreduce.reduce.maxattempts": 1}
    said = cluster.fail("run", JOBS / "crashing.c", *define(settings), "in", "out", cwd=tmp_path)
    assert "The job crashed " + report.format(tmp_path / "in") in said
    assert re.search(r"#\d (recurse|crash_at_boom)\S* at crashing\.c:\d+", said)
    if how == "segfault":
        source = (JOBS / "crashing.c").read_text()
        line = source[: source.index("/* the segfault */")].count("\n") + 1
        assert re.search(rf"#0 crash_at_boom\S* at crashing\.c:{line}\b", said)
