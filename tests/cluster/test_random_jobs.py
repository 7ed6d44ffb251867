"""Random jobs, settings and inputs against a plain sequential MapReduce.

A failure repeats with its seed. RANDOM_JOBS=500 in the environment tries more seeds."""

import collections
import itertools
import os
import random
import struct

import pytest
from harness import BUILD, define, read_parts
from jobs import counters_of, hadoop_partition

BOM = b"\xef\xbb\xbf"
SHAPES = list(itertools.product(["NONE", "FOLD", "COMBINE"], ["HASH", "PARTITION", "RANGES"]))
CHOICES = {
    "mapreduce.task.io.sort.mb": [1, 1, 2],
    "mapreduce.map.sort.spill.percent": [0.01, 0.05, 0.5, 1],
    "mapreduce.task.io.sort.factor": [2, 3, 10],
    "mapreduce.map.combine.minspills": [0, 3, 100],
    "mapreduce.map.output.compress": ["true", "false"],
    "mapreduce.map.output.compress.codec": ["lz4", "zstd"],
    "mapreduce.job.reduce.slowstart.completedmaps": [0, 0.5, 1],
    "mapreduce.reduce.shuffle.parallelcopies": [1, 2, 5],
    "mapreduce.reduce.shuffle.input.buffer.percent": [0, 0.00001, 0.0002, 0.7],
    "mapreduce.reduce.shuffle.memory.limit.percent": [0.05, 0.25, 1],
    "mapreduce.reduce.shuffle.merge.percent": [0, 0.3, 1],
    "mapreduce.reduce.merge.memtomem.enabled": ["true", "false"],
    "mapreduce.reduce.merge.memtomem.threshold": [2, 3],
}


def random_file(rng, keys, huge):
    count = rng.choice([0, 1, 30, 3000, 10000])
    lines = [key + b" " + b"v%d" % n * (n % 4) for n, key in enumerate(rng.choices(keys, k=count))]
    extras = [b"", b"\r", b"a\rb", BOM, *keys[:5]] if count else []
    if huge:  # larger than the sort buffer, as a key or as a value
        extras.append(rng.choice([b"", keys[0] + b" "]) + b"x" * 2_200_000)
    for line in extras:
        lines.insert(rng.randint(0, len(lines)), line)
    ending = rng.choice([b"\n", b"\r\n"])
    final = rng.choice([b"", ending]) if lines else b""
    return rng.choice([b"", b"", BOM]) + ending.join(lines) + final


def random_files(rng):
    prefixes = [b"", b"p" * rng.randrange(40), b"p" * rng.randrange(300)]
    keys = [
        rng.choice(prefixes) + bytes(rng.choices(b"\0\tpq\xff", k=rng.randrange(9)))
        for _ in range(rng.choice([1, 20, 5000]))
    ]
    return [random_file(rng, keys, rng.random() < 0.15) for _ in range(rng.randint(1, 4))]


def lines_of(data):
    *ended, last = data.removeprefix(BOM).split(b"\n")
    return [line.removesuffix(b"\r") for line in ended] + ([last] if last else [])


def digest(values):
    code, scale = 0, 1
    for value in values:
        code, scale = (code * 1000003 + len(value)) % 2**64, scale * 1000003 % 2**64
    return struct.pack("=QQ", code, scale)


def text_of(groups, shrink):
    """What shaped.c writes for (key, values) pairs."""
    return b"".join(
        key + (b"\t" + value if value else b"") + b"\n"
        for key, values in groups
        for value in (values if shrink == "NONE" else [digest(values)])
    )


def expected_parts(records, shrink, partitioning, reduces):
    """Where weft chooses the cuts between parts, there is one part here."""
    if reduces == 0:
        return [text_of(((key, [value]) for key, value in records), shrink)]
    groups = collections.defaultdict(list)
    for key, value in records:
        groups[key].append(value)
    parts = [[] for _ in range(1 if partitioning == "RANGES" else reduces)]
    for key in sorted(groups):
        number = hadoop_partition(key, reduces) if partitioning == "HASH" else len(key)
        parts[number % len(parts)].append((key, groups[key]))
    return [text_of(part, shrink) for part in parts]


@pytest.mark.parametrize("seed", range(int(os.environ.get("RANDOM_JOBS", 36))))
def test_random_job(request, tmp_path, seed):
    rng = random.Random(seed)
    shrink, partitioning = SHAPES[seed % len(SHAPES)]
    files = random_files(rng)
    (tmp_path / "in").mkdir()
    for number, data in enumerate(files):
        (tmp_path / "in" / str(number)).write_bytes(data)
    settings = {name: rng.choice(values) for name, values in CHOICES.items()}
    reduces = settings["mapreduce.job.reduces"] = rng.choice([0, 1, 2, 3, 7])
    split_size = sum(map(len, files)) // rng.choice([1, 2, 7, 40]) + 1
    settings["mapreduce.input.fileinputformat.split.maxsize"] = split_size

    weft = request.getfixturevalue(rng.choice(["private", "cluster"]))
    job = BUILD / f"tests/jobs/shaped-{shrink}-{partitioning}.so"
    status = weft.json("run", job, *define(settings), tmp_path / "in", tmp_path / "out")

    parts = read_parts(tmp_path / "out")
    assert len(parts) == (reduces or status["maps"]["tasks"])
    if reduces == 0 or partitioning == "RANGES":
        parts = [b"".join(parts)]
    cut_lines = (line.partition(b" ") for data in files for line in lines_of(data))
    records = [(key, space + rest) for key, space, rest in cut_lines]
    same = parts == expected_parts(records, shrink, partitioning, reduces)
    assert same, settings  # pytest would take minutes to show the difference
    assert counters_of(status)["Map input records"] == len(records)
    assert status["failures"] == []
