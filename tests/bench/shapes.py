"""Rows that put the same few jobs through awkward inputs, task counts and limits."""

import os
from collections.abc import Callable
from pathlib import Path

import datasets
import shape_datasets as inputs
from answers import ordered_digest
from goals import KEEPS_UP, FasterThan, FasterThanPeers
from rows import Row, duckdb, gnu_sort, weft

Dataset = Callable[[int], Path]


def _sort(name: str, dataset: Dataset, options: str = "") -> Row:
    commands = {
        "weft": weft(f"sort {options}"),
        "duckdb": duckdb("lines", "sort"),
        "gnu-sort": gnu_sort('-o "$OUT" "$IN"'),
    }
    return Row(f"sort-{name}", dataset, KEEPS_UP, commands, ordered_digest)


def _wordcount(name: str, dataset: Dataset, options: str = "") -> Row:
    commands = {"weft": weft(f"wordcount {options}"), "duckdb": duckdb("lines", "wordcount")}
    return Row(f"wordcount-{name}", dataset, KEEPS_UP, commands)


def _compressed(program: str, suffix: str, files: int) -> list[Row]:
    """Sorts, which the peers must finish reading for, and sums, which leave little but reading."""
    dataset = inputs.compressed(datasets.web_log, program, suffix, files)
    name = f"{program}-in-{files}" if files > 1 else program
    unpack = f'{program} -dc "$IN"/* | '
    # DuckDB does not read bzip2.
    source = 'IN="$IN/*"; ' if program != "bzip2" else f"{unpack}cat >plain && IN=plain && "
    sort = {
        "weft": weft("sort"),
        "duckdb": source + duckdb("lines", "sort"),
        "gnu-sort": unpack + gnu_sort('-o "$OUT"'),
    }
    groupby = {"weft": weft("groupby --key 1 --sum 4"), "duckdb": source + duckdb("log", "groupby")}
    return [
        Row(f"sort-{name}", dataset, KEEPS_UP, sort, ordered_digest),
        Row(f"groupby-{name}", dataset, KEEPS_UP, groupby),
    ]


def _tasks(maps: int, reducers: int) -> str:
    least = "-D mapreduce.input.fileinputformat.split.minsize=1"
    return f"-D mapreduce.job.maps={maps} {least} -D mapreduce.job.reduces={reducers}"


_ONE_CORE = f"taskset -c {min(os.sched_getaffinity(0))} "


def _on_one_core(name: str, dataset: Dataset, job: str) -> Row:
    commands = {"weft": weft(job), "weft-one-core": _ONE_CORE + weft(job)}
    return Row(f"{name}-by-cores", dataset, FasterThan("weft-one-core", 1.8), commands)


ROWS = (
    _sort("ascending", inputs.ascending),
    _sort("descending", inputs.descending),
    _sort("all-equal", inputs.all_equal),
    _sort("urls", inputs.urls),
    _sort("non-ascii", inputs.non_ascii),
    _sort("long-records", inputs.long_records),
    _wordcount("all-equal", inputs.all_equal),
    _wordcount("all-distinct", inputs.distinct_words),
    _wordcount("urls", inputs.urls),
    _wordcount("non-ascii", inputs.non_ascii),
    _wordcount("long-records", inputs.long_records),
    *_compressed("gzip", "gz", 16),
    *_compressed("gzip", "gz", 1),
    *_compressed("zstd", "zst", 1),
    *_compressed("bzip2", "bz2", 1),
    _sort("1-reducer", datasets.random_lines, "-D mapreduce.job.reduces=1"),
    _sort("1000-reducers", datasets.random_lines, "-D mapreduce.job.reduces=1000"),
    _sort("2000-by-500", datasets.random_lines, _tasks(2000, 500)),
    _wordcount("1000-reducers", datasets.source_text, "-D mapreduce.job.reduces=1000"),
    Row(
        "sort-in-1gb",
        datasets.random_lines,
        FasterThanPeers(2),
        {
            "weft": weft("sort"),
            "duckdb": duckdb("in_1gb", "lines", "sort"),
            "gnu-sort": gnu_sort('-o "$OUT" "$IN"', memory="800M"),
        },
        ordered_digest,
        memory_limit=10**9,
    ),
    _on_one_core("sort", datasets.random_lines, "sort"),
    _on_one_core("wordcount", datasets.source_text, "wordcount"),
)
