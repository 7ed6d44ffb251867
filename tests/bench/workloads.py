"""What is measured: a job, its input, how its answer is checked, and weft's goal."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import datasets
from answers import SortKey, ordered_digest, unordered_digest
from contenders import ROWS
from goals import CpuPerFile, FasterThan, Goal, WithinTimeOf


@dataclass(frozen=True)
class Workload:
    name: str
    job: str  # selects the contenders and their commands
    dataset: Callable[[int], Path]
    goal: Goal
    digest: Callable[[Path], str] = unordered_digest
    keeps_lines: bool = False  # the output holds the input's lines, so no peer is needed to check
    sorted_by: Mapping[str, SortKey] = field(default_factory=dict)  # by contender
    cluster_slowdown: float | None = None  # the most that a real cluster may take, over the private
    memory_limit: int | None = None  # for all of a contender's processes together


_KEYFIELD_ORDERS: Mapping[str, SortKey] = {
    "weft": lambda line: int(line.split(b"\t")[3]),
    "weft-plain": lambda line: line.rpartition(b"\t")[0],
}

WORKLOADS = (
    Workload(
        "sort-random",
        "sort",
        datasets.random_lines,
        FasterThan("duckdb", 3),
        ordered_digest,
        cluster_slowdown=1.5,
    ),
    Workload(
        "sort-text",
        "sort",
        datasets.source_text,
        FasterThan("duckdb", 3),
        ordered_digest,
        cluster_slowdown=1.5,
    ),
    Workload(
        "wordcount",
        "wordcount",
        datasets.source_text,
        FasterThan("duckdb", 5),
        cluster_slowdown=1.15,
    ),
    Workload("two-lines", "wordcount", datasets.two_lines, FasterThan("hadoop", 40)),
    Workload("streaming", "sum", datasets.web_log, FasterThan("pipeline", 4)),
    Workload("streaming-all-cores", "sum-all-cores", datasets.web_log, FasterThan("pipeline", 4)),
    Workload(
        "streaming-gzip", "sum-gzip", datasets.gzipped_web_log, FasterThan("zcat-then-weft", 1)
    ),
    Workload(
        "streaming-keyfield",
        "keyfield",
        datasets.web_log,
        WithinTimeOf("weft-plain", 1.5),
        keeps_lines=True,
        sorted_by=_KEYFIELD_ORDERS,
    ),
    Workload(
        "small-files",
        "cat",
        datasets.small_files,
        CpuPerFile(datasets.SMALL_FILE_COUNT, limit_ms=5),
        keeps_lines=True,
    ),
    *(
        Workload(
            row.name,
            row.name,
            row.dataset,
            row.goal,
            row.digest,
            sorted_by=row.sorted_by,
            memory_limit=row.memory_limit,
        )
        for row in ROWS
    ),
)
