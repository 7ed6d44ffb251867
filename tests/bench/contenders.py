"""Who competes, and the bash command with which each does each job.

A command runs in a scratch directory, $PWD. It reads $IN and creates $OUT, a file or a directory
of parts, and may use $WEFT, $CORES, $JOBS and the variables that its `tools` return.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import library
import shapes
import tools
from measure import Environment
from rows import gnu_sort

ROWS = (*library.ROWS, *shapes.ROWS)


@dataclass(frozen=True)
class Contender:
    name: str
    commands: Mapping[str, str]  # by job; it takes part in every workload whose job is here
    tools: Callable[[], Environment] = dict
    runs_weft: bool = False  # not a peer: it always runs
    on_clusters: bool = True  # if it runs weft, it does so again under --cluster
    is_floor: bool = False  # not a peer: it does less than the job
    jvm: bool = False  # too slow to repeat on a big input

    def command(self, job: str) -> str | None:
        own = (row.commands.get(self.name) for row in ROWS if row.name == job)
        return next(own, self.commands.get(job))


def _streaming(options: str, *, settings: str = "", source: str = "$IN") -> str:
    return f'"$WEFT" streaming {settings} -input "{source}" -output "$OUT" {options}'


def _sort_and_wordcount(template: str) -> dict[str, str]:
    return {job: template.format(job=job) for job in ("sort", "wordcount")}


_CUT_AND_SUM = "-mapper 'cut -f1,4' -reducer \"awk -f '$JOBS/sum.awk'\""
_FOUR_FIELD_KEY = "-D stream.num.map.output.key.fields=4"
_BY_FOURTH_FIELD = (
    f"{_FOUR_FIELD_KEY} -D mapreduce.partition.keycomparator.options=-k4,4n"
    " -D mapreduce.job.output.key.comparator.class="
    "org.apache.hadoop.mapred.lib.KeyFieldBasedComparator"
)
_WEFT_COMMANDS = {
    **_sort_and_wordcount('"$WEFT" run {job} "$IN" "$OUT"'),
    "sum": _streaming(_CUT_AND_SUM),
    "sum-all-cores": _streaming(f'{_CUT_AND_SUM} -numReduceTasks "$(nproc)"'),
    "sum-gzip": _streaming(_CUT_AND_SUM),
    "keyfield": _streaming("-mapper cat", settings=_BY_FOURTH_FIELD),
    "cat": _streaming("-mapper cat"),
}
_PLAIN_SORT = _streaming("-mapper cat", settings=_FOUR_FIELD_KEY)
_UNZIP_FIRST = (
    f'zcat "$IN" >log.tsv && {_streaming(_CUT_AND_SUM, source="$PWD/log.tsv")} && rm log.tsv'
)

_GNU_SORT = gnu_sort("")
_SORT_AND_SUM = f'{_GNU_SORT} | awk -f "$JOBS/sum.awk" >"$OUT"'
_PIPELINE_COMMANDS = {
    "sum": f'cut -f1,4 "$IN" | {_SORT_AND_SUM}',
    "sum-all-cores": f'cut -f1,4 "$IN" | {_SORT_AND_SUM}',
    "sum-gzip": f'zcat "$IN" | cut -f1,4 | {_SORT_AND_SUM}',
}
_DUCKDB = 'cat "$JOBS/lines.sql" "$JOBS/{job}.sql" | "$DUCKDB" -bail -init /dev/null'
_HADOOP = '"$JAVA" -XX:+UseParallelGC -XX:MaxRAMPercentage=50 HadoopJobs {job} "$IN" "$OUT"'
_SPARK = (
    '"$SPARK_HOME/bin/spark-submit" --master "local[$CORES]" --driver-memory 8g'
    ' --driver-java-options -XX:+UseParallelGC --conf spark.local.dir="$PWD"'
    " --conf spark.ui.enabled=false --conf spark.driver.host=127.0.0.1"
    ' --class SparkJobs "$JAR" {job} "$IN" "$OUT"'
)

WEFT = Contender("weft", _WEFT_COMMANDS, runs_weft=True)

CONTENDERS = (
    WEFT,
    Contender("weft-plain", {"keyfield": _PLAIN_SORT}, runs_weft=True),
    Contender("zcat-then-weft", {"sum-gzip": _UNZIP_FIRST}, runs_weft=True),
    Contender("duckdb", _sort_and_wordcount(_DUCKDB), tools.duckdb),
    Contender("gnu-sort", {"sort": f'{_GNU_SORT} -o "$OUT" "$IN"'}, tools.gnu_sort),
    Contender("pipeline", _PIPELINE_COMMANDS, tools.gnu_sort),
    Contender("hadoop", _sort_and_wordcount(_HADOOP), tools.hadoop, jvm=True),
    Contender("spark", _sort_and_wordcount(_SPARK), tools.spark, jvm=True),
    # These take part only in ROWS.
    Contender("weft-one-core", {}, runs_weft=True, on_clusters=False),
    Contender("weft-built-in", {}, runs_weft=True),
    Contender("cat-then-weft", {}, runs_weft=True),
    Contender("gnu-grep", {}, tools.gnu_grep),
    Contender("hadoop-tera", {}, lambda: tools.hadoop("HadoopTera"), jvm=True),
    Contender("copy", {}, is_floor=True),
)
