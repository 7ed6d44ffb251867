"""The jobs in examples/, against plain Python."""

import collections
import random

import pytest
from harness import ROOT, define, read_parts
from jobs import counters_of

EXAMPLES = ROOT / "examples"
MANY_SPILLS = define(
    {
        "mapreduce.job.maps": 3,
        "mapreduce.job.reduces": 3,
        "mapreduce.task.io.sort.mb": 1,
        "mapreduce.map.sort.spill.percent": 0.02,
    }
)


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    rng = random.Random(1)
    directory = tmp_path_factory.mktemp("logs")
    for day in range(5):
        rows = [
            f"u{rng.getrandbits(rng.randrange(1, 12))}\t{rng.randint(-300, 300)}\t"
            f"/{rng.randrange(3000)}\t{rng.randint(-10, 10 ** rng.randrange(12))}\n"
            for _ in range(3000)
        ]
        (directory / f"day{day}").write_text("".join(rows))
    return directory


def rows_of(logs):
    for path in sorted(logs.iterdir()):
        for line in path.read_text().splitlines():
            yield path.name, line.split("\t")


def by_user(logs):
    users = collections.defaultdict(list)
    for _, row in rows_of(logs):
        users[row[0]].append(row)
    return users


def check(cluster, name, logs, out, expected):
    status = cluster.json("run", EXAMPLES / name, *MANY_SPILLS, logs, out)
    lines = b"".join(read_parts(out)).decode().splitlines()
    assert sorted(lines) == sorted(f"{key}\t{value}" for key, value in expected.items())
    return counters_of(status)


def test_wordcount(cluster, logs, tmp_path):
    expected = collections.Counter(word for _, row in rows_of(logs) for word in row)
    check(cluster, "wordcount.c", logs, tmp_path / "out", expected)
    assert (EXAMPLES / "wordcount.c").read_text().count("\n") <= 30


def test_inverted_index(cluster, logs, tmp_path):
    files = collections.defaultdict(set)
    for name, row in rows_of(logs):
        for word in row:
            files[word].add(name)
    expected = {word: ",".join(sorted(names)) for word, names in files.items()}
    check(cluster, "inverted_index.c", logs, tmp_path / "out", expected)


def test_secondary_sort(cluster, logs, tmp_path):
    expected = {
        user: " ".join(row[2] for row in sorted(rows, key=lambda row: -int(row[1])))
        for user, rows in by_user(logs).items()
    }
    counters = check(cluster, "secondary_sort.c", logs, tmp_path / "out", expected)
    assert counters["Reduce input groups"] == len(expected)


def test_mean(cluster, logs, tmp_path):
    expected = {
        user: f"{sum(int(row[3]) for row in rows) / len(rows):.3f}"
        for user, rows in by_user(logs).items()
    }
    counters = check(cluster, "mean.c", logs, tmp_path / "out", expected)
    assert counters["Map merges that combined"] > 0


def test_a_bad_number_is_named(cluster, tmp_path):
    (tmp_path / "in").write_text("u\t1\t/\t5\nu\t1\t/\t5x\n")
    said = cluster.fail("run", EXAMPLES / "mean.c", tmp_path / "in", tmp_path / "out")
    assert f"{tmp_path}/in, byte 8: column 4 is not a whole number" in said
    (tmp_path / "in").write_text("u\t1\t/\t5\n\n")
    said = cluster.fail("run", EXAMPLES / "mean.c", tmp_path / "in", tmp_path / "out")
    assert "the line is blank" in said
