"""What a cluster at rest holds, and whether that has grown."""

import contextlib
import re
import statistics
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Gauge:
    """It counts as flat if it ends within `share` of where it settled, plus `slack`."""

    name: str
    share: float
    slack: float


# The allowances are for what the last few jobs leave: free heap, idle connections, and histories
# of different sizes.
MEMORY = Gauge("memory, KB", 0.1, 256)
DESCRIPTORS = Gauge("descriptors", 0, 2)
THREADS = Gauge("threads", 0, 0)
DISK = Gauge("disk, KB", 0.1, 64)
FILES = Gauge("files", 0.1, 0)
LATENCY = Gauge("latency, ms", 0.25, 1)

Readings = dict[tuple[str, Gauge], float]


def sizes_below(directory: Path) -> list[int]:
    """The master removes old histories in the background, so a walk may have to start again."""
    while True:
        with contextlib.suppress(FileNotFoundError):
            return [path.lstat().st_size for path in directory.rglob("*")]


def read_daemon(name: str, pid: int, directory: Path) -> Readings:
    status = dict(re.findall(r"(\w+):\s+(\d+)", Path(f"/proc/{pid}/status").read_text()))
    sizes = sizes_below(directory)
    return {
        (name, MEMORY): int(status["RssAnon"]) + int(status["VmSwap"]),
        (name, DESCRIPTORS): len(list(Path(f"/proc/{pid}/fd").iterdir())),
        (name, THREADS): int(status["Threads"]),
        (name, DISK): sum(sizes) / 1024,
        (name, FILES): len(sizes),
    }


def has_grown(gauge: Gauge, values: list[float]) -> bool:
    """Whether the last three readings are all above where it settled after two rounds."""
    settled, last = statistics.median(values[2:5]), min(values[-3:])
    return last > settled * (1 + gauge.share) + gauge.slack


def report(rounds: list[Readings]) -> bool:
    """Prints a row for each gauge, and returns whether all are flat."""
    flat = True
    for owner, gauge in rounds[0]:
        values = [readings[owner, gauge] for readings in rounds]
        grown = has_grown(gauge, values)
        flat &= not grown
        row = "".join(f"{value:7.{1 if gauge is LATENCY else 0}f}" for value in values)
        print(f"{owner:<10}{gauge.name:<12}{row}  {'GROWS' if grown else 'flat'}")
    return flat
