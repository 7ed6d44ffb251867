"""Holds a command and all that it starts to one amount of memory, new page cache included."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from errors import Missing

_ROOT = Path("/sys/fs/cgroup")


def _place_for_cgroup() -> tuple[Path, str]:
    """A directory, and the name of a limit's file."""
    rows = [line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines()]
    for _, controllers, path in rows:
        if "memory" in controllers.split(","):
            return _ROOT / "memory" / path.lstrip("/"), "memory.limit_in_bytes"
    # In version 2, a cgroup that has processes cannot limit its children: make a sibling.
    return (_ROOT / rows[-1][2].lstrip("/")).parent, "memory.max"


@contextmanager
def command_prefix(limit: int | None) -> Iterator[str]:
    """What to put before a bash command."""
    if limit is None:
        yield ""
        return
    parent, limit_file = _place_for_cgroup()
    cgroup = parent / f"weft-bench-{os.getpid()}"
    try:
        try:
            cgroup.mkdir()
            (cgroup / limit_file).write_text(str(limit))
        except OSError as error:
            raise Missing(f"cannot make a memory cgroup; run as root: {error}") from error
        yield f'echo "$BASHPID" >"{cgroup}/cgroup.procs" && '
    finally:
        if cgroup.is_dir():
            cgroup.rmdir()
