"""No process outgrows a task's memory, whatever the input."""

import subprocess
import sys

import pytest
from harness import WEFT, define, read_parts

MEMORY_MB = 48
SETTINGS = define({"mapreduce.map.memory.mb": MEMORY_MB, "mapreduce.reduce.memory.mb": MEMORY_MB})
# A child's peak starts at its parent's size, so a small process has to stand between.
MEASURE = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)
sys.exit(status)
"""
HUGE_LINE = MEMORY_MB * 2**20 // 8 - 16


def run_within_memory(private, *args):
    command = [sys.executable, "-S", "-c", MEASURE, WEFT, "run", *SETTINGS, *args]
    done = subprocess.run(command, env=private.env, capture_output=True, text=True, timeout=120)
    has_shadow_memory = b"san_init" in WEFT.read_bytes()
    assert has_shadow_memory or int(done.stdout) <= MEMORY_MB
    return done


def huge_lines():
    sizes = [HUGE_LINE * (1 + n * 7 % 10) // 10 for n in range(20)]
    return b"".join(bytes([200 - n]) * size + b"\n" for n, size in enumerate(sizes))


def distinct_words():
    return b"".join(b"%x\n" % (n * 2654435761 % 2**32) for n in range(2_000_000))


def one_word():
    return b"a\n" * 6_000_000


@pytest.mark.parametrize("make_input", [huge_lines, distinct_words, one_word])
def test_awkward_input_fits(private, tmp_path, make_input):
    data = make_input()
    (tmp_path / "in").write_bytes(data)
    for job in ("sort", "wordcount"):
        done = run_within_memory(
            private, job, "-Dmapreduce.job.reduces=1", tmp_path / "in", tmp_path / job
        )
        assert done.returncode == 0, done.stderr
    assert len(read_parts(tmp_path / "sort")[0]) == len(data)
    lines = data.count(b"\n")
    (counts,) = read_parts(tmp_path / "wordcount")
    assert counts == b"a\t%d\n" % lines or counts.count(b"\t1\n") == lines


def test_a_line_larger_than_memory_is_refused(private, tmp_path):
    with (tmp_path / "in").open("wb") as file:
        file.write(b"x" * 100)
        file.truncate(2 * MEMORY_MB * 2**20)
    done = run_within_memory(private, "wordcount", tmp_path / "in", tmp_path / "out")
    assert done.returncode == 1
    assert "mapreduce.map.memory.mb" in done.stderr and str(tmp_path / "in") in done.stderr
    assert not (tmp_path / "out").exists()
