"""wordcount and sort against plain Python."""

import collections
import random

import pytest
from harness import define, read_parts
from jobs import counters_of, hadoop_partition


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    rng = random.Random(1)
    words = [b"w%x" % rng.getrandbits(rng.randrange(1, 80)) for _ in range(150_000)]
    lines = [b" ".join(rng.choices(words, k=rng.randrange(12))) for _ in range(200_000)]
    path = tmp_path_factory.mktemp("input") / "text"
    path.write_bytes(b"\n".join(lines) + b"\n")
    return path


def counts_of(parts):
    lines = [line.split(b"\t") for part in parts for line in part.splitlines()]
    assert len({word for word, _ in lines}) == len(lines)
    return {word: int(count) for word, count in lines}


def test_wordcount(weft, text, tmp_path):
    weft.run("run", "wordcount", text, tmp_path / "out")
    assert counts_of(read_parts(tmp_path / "out")) == collections.Counter(text.read_bytes().split())


def test_sort(weft, text, tmp_path):
    weft.run("run", "sort", *define({"mapreduce.job.reduces": 5}), text, tmp_path / "out")
    parts = read_parts(tmp_path / "out")
    assert b"".join(parts).splitlines() == sorted(text.read_bytes().splitlines())
    assert len(parts) == 5 and max(map(len, parts)) < 1.5 * text.stat().st_size / 5


TINY_BUFFERS = {
    "mapreduce.task.io.sort.mb": 1,
    "mapreduce.map.sort.spill.percent": 0.5,
    "mapreduce.task.io.sort.factor": 2,
    "mapreduce.input.fileinputformat.split.maxsize": "1m",
    "mapreduce.job.reduces": 16,
    "mapreduce.reduce.memory.mb": 64,
    "mapreduce.reduce.shuffle.input.buffer.percent": 0.02,
    "mapreduce.reduce.shuffle.merge.percent": 0.3,
    "mapreduce.reduce.merge.memtomem.enabled": "true",
    "mapreduce.reduce.merge.memtomem.threshold": 2,
}


@pytest.mark.parametrize("job", ["wordcount", "sort"])
def test_tiny_buffers_take_every_path_to_the_same_answer(cluster, text, tmp_path, job):
    cluster.run("run", job, "-Dmapreduce.job.reduces=1", text, tmp_path / "roomy")
    counters = counters_of(cluster.json("run", job, *define(TINY_BUFFERS), text, tmp_path / "tiny"))
    tiny = b"".join(read_parts(tmp_path / "tiny")).splitlines()
    (roomy,) = read_parts(tmp_path / "roomy")
    assert (tiny if job == "sort" else sorted(tiny)) == roomy.splitlines()

    maps = counters["Launched map tasks"]
    assert maps == -(-text.stat().st_size // 2**20)
    assert counters["Map spills"] >= 3 * (maps - 1)
    assert counters["Map spills in the background"] >= 2 * (maps - 1)
    assert counters["Map merge passes"] >= 2 * (maps - 1)
    assert counters["Map merges that combined"] >= (maps - 1 if job == "wordcount" else 0)
    assert counters["Shuffled Maps "] == counters["Merged Map outputs"] == 16 * maps
    assert 0 < counters["Shuffle bytes over HTTP"] < counters["Reduce shuffle bytes"]
    assert counters["Reduce shuffle bytes"] == counters["Map output materialized bytes"]
    assert counters["Map outputs copied to memory"] > 0
    assert counters["Memory-to-memory merges"] > 0
    assert counters["Memory-to-disk merges"] > 0
    assert counters["Disk-to-disk merges"] > 0


@pytest.mark.parametrize(("least_spills", "combines"), [(2, 1), (1000, 0)])
def test_old_setting_names(cluster, text, tmp_path, least_spills, combines):
    settings = {
        "io.sort.mb": 4,
        "min.num.spills.for.combine": least_spills,
        "mapred.min.split.size": "1g",
        "mapred.reduce.tasks": 3,
        "mapred.job.shuffle.input.buffer.percent": 0,
    }
    status = cluster.json("run", "wordcount", *define(settings), text, tmp_path / "out")
    counters = counters_of(status)
    assert (status["maps"]["tasks"], status["reduces"]["tasks"]) == (1, 3)
    assert counters["Map spills"] > 1 and counters["Map merge passes"] == 1
    assert counters["Map merges that combined"] == combines
    assert counters["Map outputs copied to memory"] == 0
    assert counters["Map outputs copied to disk"] + counters["Map outputs read in place"] == 3


def test_words_and_counters(private, tmp_path):
    (tmp_path / "in").write_bytes(b"\xef\xbb\xbfb a\tb\x0cc\rb\r\n\n a\x0b\x00\xff  a")
    counters = counters_of(private.json("run", "wordcount", tmp_path / "in", tmp_path / "out"))
    output = b"a\t2\na\x0b\x00\xff\t1\nb\t3\nc\t1\n"
    assert read_parts(tmp_path / "out") == [output]
    expected = {
        "Map input records": 3,
        "Map output records": 7,
        "Combine input records": 7,
        "Combine output records": 4,
        "Reduce input groups": 4,
        "Reduce output records": 4,
        "Bytes Read": (tmp_path / "in").stat().st_size,
        "Bytes Written": len(output),
    }
    assert {name: counters[name] for name in expected} == expected


def test_parts_are_hadoops(private, tmp_path):
    assert hadoop_partition(b"hello", 2**31) == 127791473  # 31**5 + Java's "hello".hashCode()
    words = [f"{stem}{n}".encode() for stem in ("w", "é", "日本語" * 5) for n in range(100)]
    (tmp_path / "in").write_bytes(b" ".join(words))
    private.run("run", "wordcount", "-Dmapreduce.job.reduces=7", tmp_path / "in", tmp_path / "out")
    assert read_parts(tmp_path / "out") == [
        b"".join(word + b"\t1\n" for word in sorted(words) if hadoop_partition(word, 7) == part)
        for part in range(7)
    ]


@pytest.mark.parametrize("job", ["wordcount", "sort"])
def test_no_input_at_all(private, tmp_path, job):
    (tmp_path / "in").mkdir()
    private.run("run", job, "-Dmapreduce.job.reduces=2", tmp_path / "in", tmp_path / "out")
    assert read_parts(tmp_path / "out") == [b"", b""]


@pytest.mark.parametrize("job", ["wordcount", "sort", "distinct", "terasort"])
def test_a_job_whose_answer_needs_reducers_refuses_to_go_without(private, tmp_path, job):
    (tmp_path / "in").write_bytes(b"a b".ljust(99) + b"\n")
    said = private.fail("run", job, "-Dmapred.reduce.tasks=0", tmp_path / "in", tmp_path / "out")
    assert "needs reducers" in said and not (tmp_path / "out").exists()


def test_counts_are_right_when_the_fold_table_is_bypassed(private, tmp_path):
    """So many words come once that the table is given up. Some of them then return."""
    once = [b"%x" % number for number in range(600_000)]
    words = once + once[::5] + [b"common"] * 1000
    (tmp_path / "in").write_bytes(b"\n".join(words))
    private.run("run", "wordcount", "-Dmapred.min.split.size=1g", "in", "out", cwd=tmp_path)
    assert counts_of(read_parts(tmp_path / "out")) == collections.Counter(words)
