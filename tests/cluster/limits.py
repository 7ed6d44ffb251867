"""What the tests of docs/limits.md share."""

import os
import resource

import pytest
from harness import BUILD, WEFT

KB, MB = 1 << 10, 1 << 20
GREEDY = BUILD / "tests/jobs/greedy.so"
STREAM = ["streaming", "-input", "in", "-output", "out"]
HAS_SHADOW_MEMORY = b"san_init" in WEFT.read_bytes()
slow = pytest.mark.skipif(not os.environ.get("ALL_LIMITS"), reason="set ALL_LIMITS=1")


def cap():
    """For each process. Processor time, unlike the clock, does not depend on the machine's load."""
    if not HAS_SHADOW_MEMORY:
        seconds = 300 if os.environ.get("ALL_LIMITS") else 20
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))


def with_conf(home, lines):
    (home / "conf").write_text("\n".join(lines))
    return ["--conf", "conf"]


def assert_nothing_published(home):
    assert not list(home.glob("out")) + list(home.glob(".weft-*"))
