"""The command line."""

import argparse
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import recovery
from contenders import CONTENDERS
from datasets import UNITS
from workloads import WORKLOADS

CORES = len(os.sched_getaffinity(0))

_EPILOG = """\
example: make bench BENCH_ARGS='--size 100MB --only sort-text,wordcount --peers duckdb'

environment:
  WEFT_BENCH_DIR    datasets, compiled jobs and scratch space (default: ~/.cache/weft-bench)
  WEFT_BENCH_PEERS  a prefix whose bin/ is searched before PATH (default: $WEFT_BENCH_DIR/peers)

The exit status is 1 if a contender fails or answers differ. A missed goal does not change it.
"""


@dataclass(frozen=True)
class Options:
    size: int
    only: Sequence[str]
    peers: Sequence[str]
    runs: int
    weft: Path
    cluster: int
    slots: int
    timeout: int
    json: Path | None


def parse() -> Options:
    parser = argparse.ArgumentParser(
        description="Times weft beside its peers and compares their answers.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument

    def add_subset(flag: str, what: str, names: Sequence[str]) -> None:
        text = f"{what} to run (default: all): {', '.join(names)}"
        add(flag, type=_subset_of(names), default=names, metavar="A,B", help=text)

    add("--size", type=_size, default="1GB", help="of each input (default: %(default)s)")
    add_subset("--only", "workloads", [*(workload.name for workload in WORKLOADS), recovery.NAME])
    add_subset("--peers", "peers ('' for none)", [c.name for c in CONTENDERS if not c.runs_weft])
    add("--runs", type=_count, default=3, metavar="N", help="timed runs (default: %(default)s)")
    add("--weft", type=Path, default="build/weft", metavar="PATH", help="default: %(default)s")
    add("--cluster", type=_count, default=0, metavar="N", help="also run weft on N local workers")
    add("--slots", type=_count, default=CORES, metavar="N", help="per worker (default: the cores)")
    add("--timeout", type=_count, default=3600, metavar="SECONDS", help="per run (%(default)s)")
    add("--json", type=Path, metavar="FILE", help="also write the results here")
    options = Options(**vars(parser.parse_args()))
    if not (options.weft.is_file() and os.access(options.weft, os.X_OK)):
        parser.error(f"{options.weft} is not a program: run make, or name one with --weft")
    if options.json and not options.json.parent.is_dir():
        parser.error(f"--json: {options.json.parent} is not a directory")
    return options


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def _size(text: str) -> int:
    match = re.fullmatch(rf"(\d+)({'|'.join(UNITS)})", text.upper())
    if not match:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 100MB or 1GB")
    return _count(match[1]) * UNITS[match[2]]


def _subset_of(names: Sequence[str]) -> Callable[[str], list[str]]:
    def subset(text: str) -> list[str]:
        chosen = text.split(",") if text else []
        for name in chosen:
            if name not in names:
                raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(names)}")
        return chosen

    return subset
