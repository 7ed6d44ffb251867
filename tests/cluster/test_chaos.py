"""A share of `make chaos`."""

import os
import subprocess
import sys

from harness import ROOT

RUNS = 16  # one for each kind of fault


def test_chaos():
    options = [f"--runs={RUNS}", f"--parallel={RUNS}"]
    done = subprocess.run(
        [sys.executable, ROOT / "tests/chaos/chaos.py", *options],
        env={**os.environ, "PYTHONPATH": str(ROOT / "tests/cluster")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
