"""A workload that brings its own commands, and the pieces that those are made of.

contenders.py says what a command may use.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from answers import SortKey, unordered_digest
from goals import Goal


@dataclass(frozen=True)
class Row:
    name: str
    dataset: Callable[[int], Path]
    goal: Goal
    commands: Mapping[str, str]  # by contender
    digest: Callable[[Path], str] = unordered_digest
    sorted_by: Mapping[str, SortKey] = field(default_factory=dict)
    memory_limit: int | None = None


def weft(job: str, operands: str = '"$IN"') -> str:
    return f'"$WEFT" run {job} {operands} "$OUT"'


def duckdb(*scripts: str) -> str:
    paths = " ".join(f'"$JOBS/{script}.sql"' for script in scripts)
    return f'cat {paths} | "$DUCKDB" -bail -init /dev/null'


def gnu_sort(options: str, memory: str = "8G") -> str:
    return f'"$SORT" -S {memory} --parallel="$CORES" -T . {options}'
