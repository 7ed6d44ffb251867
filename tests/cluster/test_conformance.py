"""The cases recorded from Hadoop Streaming, in tests/conformance."""

import shlex
import subprocess
import sys

import pytest
from harness import ROOT, WEFT

SUITE = ROOT / "tests/conformance"
CASES = [case.parent.name for case in SUITE.glob("cases/*/case.json")]


@pytest.mark.parametrize("group", sorted({case.partition("-")[0] for case in CASES}))
def test_recorded_cases(weft, group):
    command = ["--cmd", shlex.join([str(WEFT), "streaming"]), "-j", "2", f"{group}-*"]
    done = subprocess.run(
        [sys.executable, SUITE / "run", *command], env=weft.env, capture_output=True, text=True
    )
    count = sum(case.startswith(f"{group}-") for case in CASES)
    assert done.stdout == f"{count} passed, 0 failed\n", done.stdout + done.stderr
