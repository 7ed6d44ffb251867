"""At a limit of docs/limits.md a job gives the right answer, and one past it is refused.

Each function makes a job that uses `n` of something, and returns its arguments and its answer."""

import gzip
import struct
import subprocess
import tarfile
import zlib

import pytest
from harness import define, read_parts
from limits import GREEDY, KB, MB, STREAM, assert_nothing_published, cap, slow, with_conf
from streaming import ONE_MAP_A_FILE, sequence_file

MAP_ONLY = [
    *STREAM,
    "-reducer",
    "NONE",
    *define({**ONE_MAP_A_FILE, "mapreduce.map.maxattempts": 1}),
]
COPY = ["run", "distinct", "in", "out"]
LINE = b"line\n"
EDGES = []


def edge(limit, words, marks=()):
    def add(prepare):
        EDGES.append(
            pytest.param(prepare, limit, words, marks=marks, id=f"{prepare.__name__}-{limit}")
        )
        return prepare

    return add


def with_xml(home, body, name="xml"):
    xmlns = 'xmlns:xi="http://www.w3.org/2001/XInclude"'
    (home / name).write_text(f"<configuration {xmlns}>{body}</configuration>")
    return ["-conf", name]


def greedy(**wanted):
    return ["run", GREEDY, *define({f"greedy.{k}": n for k, n in wanted.items()}), "in", "out"]


@edge(16 * MB, "longer than 16 MB")
@edge(128 * MB, "longer than 128 MB", slow)
def record(home, n):
    (home / "in").write_bytes(b"x" * n + b"\n")
    return [*COPY, f"-Dmapreduce.map.memory.mb={n // MB * 8}"], b"x" * n + b"\n"


@edge(16 * MB, "longer than 16 MB")
def compressed_value_of_a_sequence_file(home, n):
    """The length before the bytes counts too."""
    value = zlib.compress(struct.pack(">i", n - 4) + bytes(n - 4), 1)
    (home / "in").write_bytes(
        sequence_file("Text", "BytesWritable", [(b"\1k", value)], deflated=True)
    )
    options = "-inputformat", "SequenceFileInputFormat", "-mapper", "wc -c"
    settings = define({"mapreduce.map.memory.mb": 128, "stream.map.input": "rawbytes"})
    return [*MAP_ONLY, *options, *settings], b"%d\t\n" % (n + len(b"size\1k"))


@edge(MB, "weft.csv.field.limit")
def quoted_field(home, n):
    field = '"' + "a,b\n".ljust(n - 1, "c") + '"'  # the first quote counts
    (home / "in").write_text(f"{field},1\n")
    options = "--separator , --no-header --key 1 --count in out"
    return ["run", "groupby", *options.split()], f"{field},1\n".encode()


def nested(n):
    """Lists around a number, which is the last level."""
    return b"\x09" * (n - 1) + b"\x01\x07" + b"\xff" * (n - 1), b"[" * (n - 1) + b"7" + b"]" * (
        n - 1
    )


@edge(1000, "1000 levels")
def typed_bytes_of_a_command(home, n):
    value, shown = nested(n)
    (home / "typed").write_bytes(b"\x01\x05" + value)
    options = "-Dstream.map.output=typedbytes", "-mapper", f"cat {home}/typed"
    return [*MAP_ONLY, *options], b"5\t" + shown + b"\n"


@edge(1000, "1000 levels")
def typed_bytes_of_a_file(home, n):
    value, shown = nested(n)
    pair = [struct.pack(">i", len(part)) + part for part in (b"\x01\x05", value)]
    name = "org.apache.hadoop.typedbytes.TypedBytesWritable"
    (home / "in").write_bytes(sequence_file(name, name, [pair]))
    options = "-inputformat", "SequenceFileAsTextInputFormat", "-mapper", "cat"
    return [*MAP_ONLY, *options], b"5\t" + shown + b"\n"


@edge(27, "128 MB")
def zstd_window_bits(home, n):
    with (home / "in.zst").open("wb") as file:
        subprocess.run(["zstd", f"--long={n}"], input=LINE, stdout=file, check=True)
    return ["run", "distinct", "in.zst", "out"], LINE


@edge(64, "at most 64 columns")
def key_columns(home, n):
    cells = [str(number) for number in range(1, 101)]
    (home / "in").write_text(("\t".join(cells) + "\n") * 2)
    answer = "\t".join(cells[:n]) + "\t2\n"
    return ["run", "groupby", "--key", ",".join(cells[:n]), "--count", "in", "out"], answer.encode()


@edge(64, "at most 64 columns")
def aggregates(home, n):
    (home / "in").write_text("k\t3\n" * 2)
    options = "--key", "1", "--sum", ",".join(["2"] * (n - 1)), "--count"
    return ["run", "groupby", *options, "in", "out"], b"k" + b"\t6" * (n - 1) + b"\t2\n"


@edge(100_000, "more than 100000 alternatives")
def alternatives(home, n):
    (home / "99999").write_bytes(LINE)
    pattern = "{" + "{0,1,2,3,4,5,6,7,8,9}" * 5 + ",x" * (n - 100_000) + "}"
    return ["run", "distinct", pattern, "out"], LINE


@edge(100_000, "from 0 to 100000", slow)
def reducers(home, n):
    return [*COPY, f"-Dmapreduce.job.reduces={n}"], LINE


@edge(100, "limited to 100 steps", slow)
def steps(home, n):
    chain = "".join(f"{{ STEP, .next = later + {i + 1} }}, " for i in range(n - 2))
    (home / "steps.c").write_text(f"""#include <weft/job.h>
        static void map(struct weft_task *task, const struct weft_record *record)
        {{ weft_emit(task, record->value, weft_text(".")); }}
        #define STEP .map = map, .map_only = true
        static const struct weft_job later[] = {{ {chain} {{ STEP }} }};
        WEFT_JOB(STEP, .next = later);""")
    return ["run", "steps.c", "in", "out"], b"line" + b"\t." * n + b"\n"


@edge(256, "limited to 256 named outputs")
def named_outputs(home, n):
    return greedy(outputs=n), b"line.\n"


@edge(10_000, "limited to 10000 counters")
def task_counters(home, n):
    return greedy(counters=n, name=256), b"line.\n"


@edge(256, "limited to 256 bytes")
def counter_name(home, n):
    return greedy(counters=1, name=n), b"line.\n"


@edge(20_000, "a job is limited to 20000 counters")
def job_counters(home, n):
    (home / "in").write_text(f"1 7000\n7001 14000\n14001 {n}\n")
    line = f"reporter:counter:{'g' * 256},%0256g,1"
    (home / "count").write_text(f"read _ range; seq -f {line} $range >&2; echo done")
    options = "-inputformat", "n-line", "-files", "count", "-mapper", "count"
    return [*MAP_ONLY, *options], b"done\t\n" * 3


@edge(10_000, "the limit is 10000 settings")
def settings(home, n):
    return [*COPY, *with_conf(home, (f"my.{number}=1" for number in range(n)))], LINE


@edge(16 * MB, "16777216")
def settings_file(home, n):
    return [*COPY, *with_conf(home, ["#" * n])], LINE


@edge(64 * MB, "67108864", slow)
def xml_file(home, n):
    with_xml(home, "")
    options = with_xml(home, " " * (n - (home / "xml").stat().st_size))
    return [*MAP_ONLY, *options, "-mapper", "cat"], b"line\t\n"


@edge(8, "8 deep")
def xml_includes(home, n):
    with_xml(home, '<property name="deep" value="found"/>', "0")
    for depth in range(1, n + 1):
        options = with_xml(home, f'<xi:include href="{depth - 1}"/>', str(depth))
    return [*MAP_ONLY, *options, "-mapper", "printenv deep"], b"found\t\n"


@edge(1000, "1000 replacements")
def replacements(home, n):
    options = *define({"a": "x", "b": "${a}" * n}), "-mapper", "printenv b"
    return [*MAP_ONLY, *options], b"x" * n + b"\t\n"


@edge(16 * MB, "16 MB")
def expanded_setting(home, n):
    """What is replaced counts too."""
    values = {"a": "x" * (MB - len("${a")), "b": "x" * (n - 16 * MB) + "${a}" * 16}
    conf = with_xml(home, "".join(f'<property name="{k}" value="{v}"/>' for k, v in values.items()))
    options = "-Dstream.jobconf.truncate.limit=100", "-mapper", "printenv b"
    return [*MAP_ONLY, *conf, *options], b"x" * 100 + b"\t\n"


@edge(4 * KB, "limited to 4096 bytes")
def job_name(home, n):
    options = f"-Dmapreduce.job.name={'n' * n}", "-mapper", "printenv mapreduce_job_name"
    return [*MAP_ONLY, *options], b"n" * n + b"\t\n"


@edge(50_000, "a job can ship 50000 files", slow)
def shipped_files(home, n):
    (home / "many").mkdir()
    for number in range(n):
        (home / f"many/{number}").write_text(f"{number}\n")
    return [*MAP_ONLY, "-files", "many", "-mapper", "sh -c 'ls many/ | wc -l'"], b"%d\t\n" % n


@edge(1_000_000, "1000000 entries", slow)
def archive_entries(home, n):
    with gzip.open(home / "a.tgz", "wb", compresslevel=1) as file:
        file.writelines(tarfile.TarInfo(str(number)).tobuf() for number in range(n))
        file.write(bytes(KB))
    options = "-archives", "a.tgz#a", "-mapper", "sh -c 'ls -U a/ | wc -l'"
    return [*MAP_ONLY, *options], b"%d\t\n" % n


@edge(32 << 30, "32768 MB")
def archive_bytes(home, n):
    with (home / "hole").open("wb") as file:
        file.truncate(n)
    subprocess.run(["tar", "cSf", "a.tar", "hole"], cwd=home, check=True)
    return [*MAP_ONLY, "-archives", "a.tar#a", "-mapper", "stat -c %s a/hole"], b"%d\t\n" % n


@pytest.mark.parametrize(("prepare", "limit", "words"), EDGES)
def test_at_a_limit_and_one_past_it(private, tmp_path, prepare, limit, words):
    at, past = tmp_path / "at", tmp_path / "past"
    for home in at, past:
        home.mkdir()
        (home / "in").write_bytes(LINE)
    arguments, answer = prepare(at, limit)
    private.run(*arguments, cwd=at, preexec_fn=cap, timeout=900)
    is_right = b"".join(read_parts(at / "out")) == answer  # too long for pytest to show
    assert is_right
    assert words in private.fail(
        *prepare(past, limit + 1)[0], cwd=past, preexec_fn=cap, timeout=900
    )
    assert_nothing_published(past)
