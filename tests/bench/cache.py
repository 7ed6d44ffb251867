"""The directory that keeps datasets and compiled jobs from one benchmark to the next."""

import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

ROOT = Path(os.environ.get("WEFT_BENCH_DIR") or "~/.cache/weft-bench").expanduser().resolve()


def scratch_directory() -> tempfile.TemporaryDirectory[str]:
    """A temporary directory on the cache's disk, as the system's own may be a small tmpfs."""
    ROOT.mkdir(parents=True, exist_ok=True)
    return tempfile.TemporaryDirectory(prefix="scratch-", dir=ROOT)


def cached(name: str, make: Callable[[Path], object]) -> Path:
    """The entry `name`, made if absent. An interrupted `make` leaves no half entry."""
    path = ROOT / name
    if not path.exists():
        with scratch_directory() as scratch:
            print(f"making {path}", file=sys.stderr)
            draft = Path(scratch, name)
            make(draft)
            draft.rename(path)
    return path
