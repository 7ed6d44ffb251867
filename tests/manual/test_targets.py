"""The pages' `make` commands, typed in this checkout with smaller sizes and counts."""

import os
import shutil

import pytest
from harness import ROOT, run_tool
from manual import documented, replaced


def type_in_checkout(commands, **variables):
    """As from a shell, without what the make above these tests passes down."""
    ours = ("MAKE", "MFLAGS", "PYTEST_", "WEFT_BUILD")
    env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    return run_tool("bash", "-eo", "pipefail", "-c", commands, cwd=ROOT, env=env | variables)


def test_building_and_testing():
    commands = documented("CONTRIBUTING.md", "scripts/install-packages")
    assert " passed" in type_in_checkout(commands, PYTEST_ARGS="-k links_lead_somewhere")


def test_replaying_a_seed():
    type_in_checkout(documented("CONTRIBUTING.md", "simulator trace"))


def test_chaos():
    type_in_checkout(documented("docs/failures.md", "make chaos"), RUNS="2")


def test_fuzzing_and_running_a_saved_input():
    commands = replaced(documented("docs/fuzzing.md", "FUZZ_SECONDS"), {"=30": "=1"})
    type_in_checkout(commands, FUZZ_SECONDS="1")
    saved = {"csv-crash-HASH": "corpus/csv/seed-csv-0"}
    assert "Executed" in type_in_checkout(
        replaced(documented("docs/fuzzing.md", "make fuzzer"), saved)
    )


def test_the_benchmarks(tmp_path):
    small = {"--cluster 2": "--size 2MB --runs 1 --cluster 2", "--size 10GB": "--size 2MB"}
    commands = replaced(documented("docs/performance.md", "make bench"), small)
    options = "--size 2MB --runs 1 --only wordcount"
    type_in_checkout(commands, BENCH_ARGS=options, WEFT_BENCH_DIR=str(tmp_path))


@pytest.mark.skipif(not shutil.which("micromamba"), reason="it takes micromamba")
def test_the_s3_tests_and_benchmark(tmp_path):
    commands = documented("docs/storage.md", "make bench-s3")
    type_in_checkout(commands, BENCH_ARGS="--mb 5 --runs 1", WEFT_BENCH_DIR=str(tmp_path), CI="1")
