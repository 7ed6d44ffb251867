"""A row for each built-in job and example: its input, its goal and every contender's command.

Where the project sets no goal of its own, a row asks weft to keep up with the fastest peer.
"""

import shlex
from pathlib import Path

import datasets
import library_datasets as inputs
from answers import ordered_digest
from goals import KEEPS_UP, FasterThan, WithinTimeOf
from rows import Row, duckdb, gnu_sort, weft
from tolerance import NumbersWithin


def _example(name: str) -> str:
    return shlex.quote(str(Path(__file__).resolve().parents[2] / "examples" / name))


def _gnu_sort(options: str) -> str:
    return gnu_sort(f'-o "$OUT" {options}')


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
        {"weft": weft("groupby --key 1 --sum 4"), "duckdb": duckdb("log", "groupby")},
    ),
    Row(
        "topk",
        datasets.web_log,
        KEEPS_UP,
        {"weft": weft("topk --key 4 --top 100"), "duckdb": duckdb("log", "topk")},
        ordered_digest,
    ),
    Row(
        "join",
        inputs.log_and_users,
        KEEPS_UP,
        {
            "weft": weft("join --key 1", '"$IN/log.tsv" "$IN/users.tsv"'),
            "duckdb": duckdb("join"),
        },
    ),
    Row(
        "sort-keys",
        datasets.web_log,
        KEEPS_UP,
        {
            "weft": weft(f"sort {_SORT_KEYS}"),
            "duckdb": duckdb("log", "sort_keys"),
            "gnu-sort": _gnu_sort(f'{_SORT_KEYS} "$IN"'),
        },
        ordered_digest,
    ),
    Row(
        "distinct",
        datasets.source_text,
        KEEPS_UP,
        {
            "weft": weft("distinct"),
            "duckdb": duckdb("lines", "distinct"),
            "gnu-sort": _gnu_sort('-u "$IN"'),
        },
    ),
    Row(
        "grep-regex",
        datasets.source_text,
        KEEPS_UP,
        {"weft": weft(f"grep {_REGEX}"), "gnu-grep": _gnu_grep(f"-E {_REGEX}")},
        ordered_digest,
    ),
    Row(
        "grep-fixed",
        datasets.source_text,
        KEEPS_UP,
        {"weft": weft(f"grep {_FIXED}"), "gnu-grep": _gnu_grep(_FIXED)},
        ordered_digest,
    ),
    Row(
        "teragen",
        inputs.tera_records,
        KEEPS_UP,
        {
            "weft": weft("teragen", f"--rows {_TERA_ROWS}"),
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
        KEEPS_UP,
        {"weft": weft("terasort"), "hadoop-tera": _hadoop("terasort")},
        ordered_digest,
    ),
    Row(
        "teravalidate",
        inputs.sorted_tera_records,
        KEEPS_UP,
        {"weft": weft("teravalidate"), "hadoop-tera": _hadoop("teravalidate")},
        ordered_digest,
    ),
    # The untimed first run fills the compile cache. The wordcount row checks the built-in's answer.
    Row(
        "example-wordcount",
        datasets.source_text,
        WithinTimeOf("weft-built-in", 1.05),
        {"weft": weft(_example("wordcount.c")), "weft-built-in": weft("wordcount")},
    ),
    Row(
        "example-mean",
        datasets.web_log,
        KEEPS_UP,
        {"weft": weft(_example("mean.c")), "duckdb": duckdb("log", "mean")},
    ),
    Row(
        "example-secondary-sort",
        datasets.web_log,
        KEEPS_UP,
        {"weft": weft(_example("secondary_sort.c")), "duckdb": duckdb("log", "secondary_sort")},
    ),
    Row(
        "example-inverted-index",
        inputs.log_in_16_files,
        KEEPS_UP,
        {"weft": weft(_example("inverted_index.c")), "duckdb": duckdb("inverted_index")},
    ),
    Row(
        "example-pagerank",
        inputs.links,
        KEEPS_UP,
        {"weft": weft(_example("pagerank.c")), "duckdb": duckdb("pagerank")},
        NumbersWithin(1e-5),  # rounding may end one side a round earlier, which moves ranks by 1e-6
        sorted_by={"weft": lambda line: -float(line.split(b"\t")[1])},
    ),
    Row(
        "example-traffic",
        inputs.access_log,
        KEEPS_UP,
        {
            "weft": f'"$WEFT" streaming -files {_TRAFFIC} -input "$IN" -output "$OUT"'
            " -mapper 'traffic.py map' -combiner 'traffic.py sum' -reducer 'traffic.py sum'",
            "pipeline": f'{_TRAFFIC} map <"$IN" | {gnu_sort("")} | {_TRAFFIC} sum >"$OUT"',
        },
    ),
    Row(
        "many-files",
        inputs.many_files,
        WithinTimeOf("cat-then-weft", 2),
        {
            "weft": weft("wordcount"),
            "cat-then-weft": _after_cat(weft("wordcount")),
            "duckdb": _after_cat(duckdb("lines", "wordcount")),
        },
    ),
)
