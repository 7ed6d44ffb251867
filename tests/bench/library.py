"""A row for each built-in job and example: its input, its goal and every contender's command.

contenders.py says what a command may use. Where the project sets no goal of its own, a row asks
weft to keep up with the fastest peer.
"""

import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import datasets
import library_datasets as inputs
from answers import SortKey, ordered_digest, unordered_digest
from goals import FasterThan, Goal, WithinTimeOf
from tolerance import NumbersWithin


@dataclass(frozen=True)
class Row:
    """A Workload that brings its own commands."""

    name: str
    dataset: Callable[[int], Path]
    goal: Goal
    commands: Mapping[str, str]  # by contender
    digest: Callable[[Path], str] = unordered_digest
    sorted_by: Mapping[str, SortKey] = field(default_factory=dict)


def commands_of(contender: str) -> dict[str, str]:
    return {row.name: row.commands[contender] for row in ROWS if contender in row.commands}


def _example(name: str) -> str:
    return shlex.quote(str(Path(__file__).resolve().parents[2] / "examples" / name))


def _weft(job: str, operands: str = '"$IN"') -> str:
    return f'"$WEFT" run {job} {operands} "$OUT"'


def _duckdb(*scripts: str) -> str:
    paths = " ".join(f'"$JOBS/{script}.sql"' for script in scripts)
    return f'cat {paths} | "$DUCKDB" -bail -init /dev/null'


def _gnu_sort(options: str) -> str:
    return f'"$SORT" -S 8G --parallel="$CORES" -T . -o "$OUT" {options}'


def _gnu_grep(options: str) -> str:
    return f'"$GREP" --text {options} "$IN" >"$OUT" || [ $? = 1 ]'  # 1 is for no match


def _hadoop(job: str, operand: str = '"$IN"') -> str:
    return f'"$JAVA" -XX:+UseParallelGC -XX:MaxRAMPercentage=50 HadoopTera {job} {operand} "$OUT"'


def _after_cat(command: str) -> str:
    """Runs `command` with the files of the directory $IN joined into one."""
    return f'(cd "$IN" && ls | xargs cat) >joined && IN="$PWD/joined" && {command} && rm joined'


_SORT_KEYS = r"-t $'\t' -k4,4nr -k1,1"
_REGEX = r"'mutex_\w+\(&dev'"
_FIXED = "-F spin_lock_irqsave"
_TERA_ROWS = f'$(($(stat -c %s "$IN") / {inputs.TERA_RECORD_BYTES}))'
_TRAFFIC = _example("streaming/traffic.py")

ROWS = (
    Row(
        "groupby",
        datasets.web_log,
        FasterThan("duckdb", 3),
        {"weft": _weft("groupby --key 1 --sum 4"), "duckdb": _duckdb("log", "groupby")},
    ),
    Row(
        "topk",
        datasets.web_log,
        FasterThan("duckdb", 1),
        {"weft": _weft("topk --key 4 --top 100"), "duckdb": _duckdb("log", "topk")},
        ordered_digest,
    ),
    Row(
        "join",
        inputs.log_and_users,
        FasterThan("duckdb", 1),
        {
            "weft": _weft("join --key 1", '"$IN/log.tsv" "$IN/users.tsv"'),
            "duckdb": _duckdb("join"),
        },
    ),
    Row(
        "sort-keys",
        datasets.web_log,
        FasterThan("duckdb", 1),
        {
            "weft": _weft(f"sort {_SORT_KEYS}"),
            "duckdb": _duckdb("log", "sort_keys"),
            "gnu-sort": _gnu_sort(f'{_SORT_KEYS} "$IN"'),
        },
        ordered_digest,
    ),
    Row(
        "distinct",
        datasets.source_text,
        FasterThan("duckdb", 1),
        {
            "weft": _weft("distinct"),
            "duckdb": _duckdb("lines", "distinct"),
            "gnu-sort": _gnu_sort('-u "$IN"'),
        },
    ),
    Row(
        "grep-regex",
        datasets.source_text,
        FasterThan("gnu-grep", 1),
        {"weft": _weft(f"grep {_REGEX}"), "gnu-grep": _gnu_grep(f"-E {_REGEX}")},
        ordered_digest,
    ),
    Row(
        "grep-fixed",
        datasets.source_text,
        FasterThan("gnu-grep", 1),
        {"weft": _weft(f"grep {_FIXED}"), "gnu-grep": _gnu_grep(_FIXED)},
        ordered_digest,
    ),
    Row(
        "teragen",
        inputs.tera_records,
        FasterThan("hadoop-tera", 1),
        {
            "weft": _weft("teragen", f"--rows {_TERA_ROWS}"),
            "hadoop-tera": _hadoop("teragen", _TERA_ROWS),
            # A floor, not a rival: it only copies the finished records, and syncs as weft does.
            "copy": 'cp --reflink=never "$IN" "$OUT" && sync "$OUT"',
        },
        ordered_digest,
    ),
    # Any byte may occur in a key, so neither DuckDB nor GNU sort can read these records.
    Row(
        "terasort",
        inputs.tera_records,
        FasterThan("hadoop-tera", 1),
        {"weft": _weft("terasort"), "hadoop-tera": _hadoop("terasort")},
        ordered_digest,
    ),
    Row(
        "teravalidate",
        inputs.sorted_tera_records,
        FasterThan("hadoop-tera", 1),
        {"weft": _weft("teravalidate"), "hadoop-tera": _hadoop("teravalidate")},
        ordered_digest,
    ),
    # The untimed first run fills the compile cache. The wordcount row checks the built-in's answer.
    Row(
        "example-wordcount",
        datasets.source_text,
        WithinTimeOf("weft-built-in", 1.05),
        {"weft": _weft(_example("wordcount.c")), "weft-built-in": _weft("wordcount")},
    ),
    Row(
        "example-mean",
        datasets.web_log,
        FasterThan("duckdb", 1),
        {"weft": _weft(_example("mean.c")), "duckdb": _duckdb("log", "mean")},
    ),
    Row(
        "example-secondary-sort",
        datasets.web_log,
        FasterThan("duckdb", 1),
        {"weft": _weft(_example("secondary_sort.c")), "duckdb": _duckdb("log", "secondary_sort")},
    ),
    Row(
        "example-inverted-index",
        inputs.log_in_16_files,
        FasterThan("duckdb", 1),
        {"weft": _weft(_example("inverted_index.c")), "duckdb": _duckdb("inverted_index")},
    ),
    Row(
        "example-pagerank",
        inputs.links,
        FasterThan("duckdb", 1),
        {"weft": _weft(_example("pagerank.c")), "duckdb": _duckdb("pagerank")},
        NumbersWithin(1e-5),  # rounding may end one side a round earlier, which moves ranks by 1e-6
        sorted_by={"weft": lambda line: -float(line.split(b"\t")[1])},
    ),
    Row(
        "example-traffic",
        inputs.access_log,
        FasterThan("pipeline", 1),
        {
            "weft": f'"$WEFT" streaming -files {_TRAFFIC} -input "$IN" -output "$OUT"'
            " -mapper 'traffic.py map' -combiner 'traffic.py sum' -reducer 'traffic.py sum'",
            "pipeline": f'{_TRAFFIC} map <"$IN" | "$SORT" -S 8G --parallel="$CORES" -T .'
            f' | {_TRAFFIC} sum >"$OUT"',
        },
    ),
    Row(
        "many-files",
        inputs.many_files,
        WithinTimeOf("cat-then-weft", 2),
        {
            "weft": _weft("wordcount"),
            "cat-then-weft": _after_cat(_weft("wordcount")),
            "duckdb": _after_cat(_duckdb("lines", "wordcount")),
        },
    ),
)
