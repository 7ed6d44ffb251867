"""wordcount and sort against plain Python."""

import collections
import random

import pytest
from harness import define, read_parts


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
