"""The six tuning problems: each is cured, or found and explained."""

import gzip
import random

import pytest
from harness import define, read_parts

CAT = ["-mapper", "cat"]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """`even` and `skewed` have 400,000 lines of 30 bytes; half of the latter's have one key."""
    folder, rng = tmp_path_factory.mktemp("tuning"), random.Random(2)
    lines = [b"%014x\t%014x\n" % (rng.getrandbits(56), n) for n in range(400_000)]
    (folder / "even").write_bytes(b"".join(lines))
    lines[::2] = [b"the-common-key\t%014x\n" % n for n in range(200_000)]
    (folder / "skewed").write_bytes(b"".join(lines))
    return folder


def findings(status):
    return {finding["problem"]: finding for finding in status["findings"]}


def run(weft, job, source, output, **settings):
    return weft.json("run", job, *define(settings), source, output)


def stream(cluster, source, output, *args):
    cluster.run("streaming", *args, "-input", source, "-output", output)
    return cluster.json("job", "status", cluster.json("job", "list")[-1]["id"])


def test_healthy_jobs_have_no_finding(cluster, data, tmp_path):
    assert findings(run(cluster, "sort", data / "even", tmp_path / "a")) == {}
    assert findings(stream(cluster, data / "even", tmp_path / "b", *CAT)) == {}
    status = run(cluster, "wordcount", data / "skewed", tmp_path / "c")
    assert findings(status) == {}
    assert "No tuning problem" in cluster.run("job", "explain", status["id"]).stdout
    times = cluster.json("job", "explain", status["id"])["task_ms"]
    assert times["read and map"] > 0 and min(times.values()) >= 0


def test_skew_names_the_key_and_its_share(cluster, data, tmp_path):
    status = stream(cluster, data / "skewed", tmp_path / "out", *CAT, "-numReduceTasks", 4)
    assert "'the-common-key' has at least 50%" in findings(status)["skew"]["evidence"]
    assert "the-common-key" in cluster.run("job", "explain", status["id"]).stdout


def test_task_counts_follow_the_input_and_the_cluster(cluster, data, tmp_path):
    status = run(cluster, "sort", data / "even", tmp_path / "large")
    assert (status["maps"]["tasks"], status["reduces"]["tasks"]) == (3, 3)
    (tmp_path / "tiny").write_text("b\na\n")
    status = run(cluster, "sort", tmp_path / "tiny", tmp_path / "small")
    assert (status["maps"]["tasks"], status["reduces"]["tasks"]) == (1, 1)


@pytest.mark.parametrize(
    ("setting", "advice"),
    [("mapreduce.job.reduces", "mapreduce.job.reduces=3"), ("mapreduce.job.maps", "minsize")],
)
def test_too_many_tasks(cluster, data, tmp_path, setting, advice):
    status = run(cluster, "sort", data / "even", tmp_path / "out", **{setting: 220})
    assert advice in findings(status)["task count"]["advice"]


def test_too_few_reducers(cluster, tmp_path):
    (tmp_path / "in").write_bytes((b"k\t" + b"v" * 99_997 + b"\n") * 700)
    status = stream(cluster, tmp_path / "in", tmp_path / "out", *CAT, "-reducer", "wc -l")
    assert findings(status)["task count"]["advice"] == "set mapreduce.job.reduces=3"


def test_a_long_map_is_found_and_told_at_the_end(private, tmp_path):
    (tmp_path / "in").write_text("0\n0\n3\n0\n")
    said = private.run(
        *["streaming", "-Dweft.private.slots=2", "-inputformat", "NLineInputFormat"],
        *["-mapper", "sh -c 'read offset seconds; sleep $seconds'"],
        *["-input", tmp_path / "in", "-output", tmp_path / "out"],
    ).stderr
    assert "weft: long map cost about" in said and "the reducers waited for map 2" in said


def test_small_files_are_packed_or_reported(cluster, tmp_path):
    (tmp_path / "in").mkdir()
    for n in range(220):
        (tmp_path / f"in/{n}").write_text(f"word{n % 7}\n")
    status = run(cluster, "wordcount", tmp_path / "in", tmp_path / "packed")
    assert (status["maps"]["tasks"], findings(status)) == (1, {})
    status = stream(cluster, tmp_path / "in", tmp_path / "each", *CAT)
    advice = findings(status)["small files"]["advice"].split(" add ")[1].split()
    status = stream(cluster, tmp_path / "in", tmp_path / "advised", *CAT, *advice)
    assert (status["maps"]["tasks"], findings(status)) == (1, {})
    assert read_parts(tmp_path / "advised") == read_parts(tmp_path / "each")


def test_an_unsplittable_file_is_announced_and_starts_first(private, data, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a").write_text("small\n")
    (tmp_path / "in/z.gz").write_bytes(gzip.compress((data / "even").read_bytes(), 0))
    said = private.run(
        *["streaming", "-Dweft.private.slots=1", "-Dfs.local.block.size=1m", "-mapper"],
        f"sh -c 'cat >/dev/null; basename $mapreduce_map_input_file >>{tmp_path}/order'",
        *["-input", tmp_path / "in", "-output", tmp_path / "out"],
    ).stderr
    assert "z.gz" in said
    assert (tmp_path / "order").read_text() == "z.gz\na\n"
    settings = {"weft.private.slots": 4, "fs.local.block.size": "1m"}
    status = run(private, "sort", tmp_path / "in", tmp_path / "sorted", **settings)
    assert "z.gz" in findings(status)["unsplittable file"]["evidence"]


def test_spills_follow_the_memory_or_are_reported(private, data, tmp_path):
    status = run(private, "sort", data / "even", tmp_path / "default")
    assert status["counters"]["weft"]["Map spills"] == status["maps"]["tasks"]
    settings = {"io.sort.mb": 1, "weft.private.slots": 2}
    status = run(private, "sort", data / "even", tmp_path / "tiny", **settings)
    assert findings(status)["many spills"]["advice"] == "raise mapreduce.task.io.sort.mb"


@pytest.mark.parametrize("kind", ["inner", "full"])
def test_join_spreads_a_common_key(private, tmp_path, kind):
    left = [f"{'common' if n % 2 else n}\tleft {n}" for n in range(40_000)]
    right = ["common\ta", "common\tb", "lonely\tc", *(f"{n}\tr" for n in range(0, 40_000, 2))]
    for name, rows in ("left", left), ("right", right):
        (tmp_path / name).write_text("".join(f"{row}\n" for row in rows))
    private.run(
        *["run", "join", "--key", 1, "--type", kind, "--broadcast", "none"],
        *["-Dmapreduce.job.reduces=8", tmp_path / "left", tmp_path / "right", tmp_path / "out"],
    )
    expected = [f"{row}\t{x}" for row in left for x in ("ab" if "common" in row else "r")]
    expected += ["lonely\t\tc"] * (kind == "full")
    parts = [part.decode().splitlines() for part in read_parts(tmp_path / "out")]
    assert sorted(row for part in parts for row in part) == sorted(expected)
    assert max(map(len, parts)) < 1.3 * len(expected) / 8
