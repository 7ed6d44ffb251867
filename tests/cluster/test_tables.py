"""groupby, join and topk against Python's csv and decimal."""

import collections
import csv
import decimal
import gzip
import io
import itertools
import random
from decimal import Decimal

import pytest
from harness import define, read_parts
from jobs import counters_of

CSV = ["--separator", ",", "--header"]
KEYS = ["a", "b", " b", "é", "", "x,y", 'say "hi"', "two\nlines", '",\n"', "\r\n", "\0"]
NAMES = ["key", "n", "note, long"]


@pytest.fixture(autouse=True)
def exact_decimals():
    with decimal.localcontext(prec=80, rounding=decimal.ROUND_HALF_UP):
        yield


def splits(size):
    return define({"mapreduce.input.fileinputformat.split.maxsize": size})


def reducers(count):
    return define({"mapreduce.job.reduces": count})


@pytest.fixture
def run(cluster, tmp_path):
    """Runs a job, and returns its parts. An argument that is bytes becomes a file."""
    numbers = itertools.count()

    def arguments(args):
        for arg in args:
            if isinstance(arg, bytes):
                path = tmp_path / f"in-{next(numbers)}"
                path.write_bytes(arg)
                arg = path
            yield arg

    def run(*args, fails=False):
        output = tmp_path / f"out-{next(numbers)}"
        if fails:
            said = cluster.fail("run", *arguments(args), output)
            assert not output.exists()
            return said
        run.counters = counters_of(cluster.json("run", *arguments(args), output))
        return read_parts(output)

    return run


def rows_of(parts):
    return list(csv.reader(io.StringIO(b"".join(parts).decode(), newline="")))


def random_number(rng):
    digits = rng.randrange(10 ** rng.randrange(1, 17)) * rng.choice([1, 1, -1])
    fixed = f"{Decimal(digits).scaleb(-rng.randrange(27)):f}"
    return rng.choice(["", str(digits), str(digits), fixed, f"{digits % 999}.5e-3", "7", "7.0"])


def random_rows(rng, count, keys=KEYS):
    return [[rng.choice(keys), random_number(rng), rng.choice(KEYS) + "."] for _ in range(count)]


def write_files(rng, directory, rows, count=3):
    """Each in its own style, and all but the first with the columns in their own order."""
    directory.mkdir()
    for number in range(count):
        order = rng.sample(range(3), 3) if number else range(3)
        text = io.StringIO(newline="")
        text.write(rng.choice(["", "\ufeff", "\n"]))
        writer = csv.writer(text, quoting=rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]))
        writer.writerows([row[i] for i in order] for row in [NAMES, *rows[number::count]])
        data = (text.getvalue() + rng.choice(["", "\n", ",,\n"])).encode()
        if number == 2:
            (directory / "2.csv.gz").write_bytes(gzip.compress(data))
        else:
            (directory / f"{number}.csv").write_bytes(data)
    return directory


def summarize(key, cells):
    numbers = [Decimal(cell) for cell in cells if cell]
    if not numbers:
        return [key, "", str(len(cells)), "", "", ""]
    total = sum(numbers)
    places = min(15 - total.as_tuple().exponent, 25)
    mean = (total / len(numbers)).quantize(Decimal(1).scaleb(-places)).normalize() + 0
    longest_first = sorted(numbers, key=lambda number: number.as_tuple().exponent)
    results = [total, Decimal(len(cells)), max(longest_first), min(longest_first), mean]
    return [key, *(f"{result:f}" for result in results)]


@pytest.mark.parametrize("seed", range(3))
def test_groupby_is_the_same_at_every_split_size(run, tmp_path, seed):
    rng = random.Random(seed)
    rows = random_rows(rng, [8, 40, 3000][seed])
    table = write_files(rng, tmp_path / "table", rows)
    groups = collections.defaultdict(list)
    for key, number, _ in rows:
        groups[key].append(number)
    expected = sorted(summarize(*group) for group in groups.items())
    options = ["--key=key", "--sum=n", "--count", "--max=2", "--min=n", "--mean=n"]
    for size in [[1, 2, 3, 5], [7, 16, 50, 333], [999, "1m"]][seed]:
        parts = run("groupby", *CSV, *options, *splits(size), *reducers(2), table)
        assert sorted(rows_of(parts)) == expected, size


def test_groupby_on_a_plain_log(private, tmp_path):
    rng = random.Random(1)
    rows = [
        (f'"u{rng.randrange(999)}', rng.getrandbits(rng.randrange(1, 45))) for _ in range(99999)
    ]
    (tmp_path / "log").write_text("".join(f"{user}\t/{'p' * (n % 90)}\t{n}\n" for user, n in rows))
    private.run("run", "groupby", "--key", 1, "--sum", 3, tmp_path / "log", tmp_path / "out")
    sums = collections.Counter()
    for user, n in rows:
        sums[user] += n
    lines = b"".join(read_parts(tmp_path / "out")).decode().splitlines()
    assert sorted(lines) == sorted(f"{user}\t{n}" for user, n in sums.items())


MOST = b"%d" % (2**63 - 1)
LEAST = b"%d" % -(2**63)


@pytest.mark.parametrize(
    ("options", "table", "expected"),
    [
        ("--key 2,1 --count", b"a\tx\nb\tx\na\tx", b"x\ta\t2\nx\tb\t1\n"),
        ("--key 2 --key 1 --count", b"a\tx\r\n\r\n\t\r\n  \r\na\t\r\n", b"\ta\t1\nx\ta\t1\n"),
        ("--sum 1,2 --mean 1 --separator \\t", b"1.50\t-1\n +2.5 \t.25\n", b"4.00\t-0.75\t2\n"),
        ("--sum 1", b"%s\n%s\n-%s\n" % (MOST, MOST, MOST), MOST + b"\n"),
        ("--min 1 --mean 1", b"%s\n%s\n" % (LEAST, LEAST), b"%s\t%s\n" % (LEAST, LEAST)),
        ("--sum 1", b"1e3\n-1E+2\n0e999999999999\n", b"900\n"),
        ("--key 1 --count --quotes", b'"a"\t1\na\t2\n"b\tc"\t3\n', b'"b\tc"\t1\na\t2\n'),
        ("--key 1 --count --separator ; --no-quotes", b'5";1\n', b'5";1\n'),
        ("--key 1 --count --separator tab", b"a,b\n", b"a,b\t1\n"),
        ("--key 1 --count --no-header", b"a\t-\na\t1\n", b"a\t2\n"),
        ("--key 1 --count --no-header", b"a\t\t\na\tb\tc\n", b"a\t2\n"),
        ("--key 1 --sum 3 --ragged", b"a\na\tb\t2\tc\n", b"a\t2\n"),
        ("--key 1 --count", b"\n", b""),
        ("--key k --sum n --header", "k\xa0\tn\na\t\xa01 \na\t\xa0\n".encode(), b"a\t1\n"),
        ("--sum n --header --separator ,", b"k,\tn\na,\t1\n", b"1\n"),
        ("--count --header", b"\xef\xbb\xbfk\tn\na\t-\nb\t1\n", b"2\n"),
        ("--count --header", b"k\tn\n\na\t-\n\nb\t1\n", b"2\n"),
        ("--key 2 --count --no-header --separator ,", b"a;1,5\n", b"5,1\n"),
        ("--key k --sum 2020 --header", b"k \t2020\na\t1\n", b"a\t1\n"),
        (
            "--key k --count --sum a,b --header --output-header --separator ,",
            b'"k","a,b"\nx,1\n',
            b'k,count,"sum(a,b)"\nx,1,1\n',
        ),
    ],
)
def test_groupby_forms(run, options, table, expected):
    assert run("groupby", *options.split(), table) == [expected]


SUM = "groupby --key 1 --sum 2"
COUNT = "groupby --key 1 --count"


@pytest.mark.parametrize(
    ("command", "tables", "words"),
    [
        (SUM, [b"a\t1\nb\t1x\n"], "in-1, byte 4: column 2: '1x' is not a number"),
        (SUM, [b"a\t1\nb\t%d\n" % 2**63], "byte 4: column 2: '9223372036854775808' overflows"),
        (SUM, [b"a\t1\na\t%s\n" % MOST], "column 2 for the key 'a' overflows"),
        (SUM, [b"a\t1e-27\n"], "more than 26 decimals"),
        (SUM, [b"a\t1,5\n"], "decimal comma"),
        (SUM + " --separator ,", [b"a,1\nb,1,5\n"], "decimal comma"),
        (SUM, [b"a\t1\nb\n"], "byte 4: the row 'b' has 1 field,"),
        (SUM, [b'a\t1\n"b\tc"\t1\n'], "give --quotes"),
        (SUM + " --separator ,", [b'a,1\n5" pipe,1\n'], "byte 5: a quote"),
        (SUM, [b"a\t1\rb\t2\r"], "a CR that no LF follows"),
        (SUM, ["a\t1\n".encode("utf-16")], "UTF-16"),
        (COUNT, [b"a,1\n"], "--separator"),
        (COUNT + " --separator ,", [b"a;1\n"], "--separator"),
        (COUNT, [b"name\tage\na\t1\n"], "give --header"),
        (COUNT, [b"Report\na\t1\n"], "looks like a title"),
        (COUNT, [b"Report\t\t\na\tb\tc\n"], "looks like a title"),
        (SUM, [b'"a"\t"1"\n'], "give --quotes"),
        (COUNT + " --header", [b"Report\t\nk\tn\na\t1\n"], "looks like a title"),
        (COUNT + " --header", [b"k\tn\na\t1\nk\tn\n"], "the header comes again"),
        (COUNT + " --header", [b"\xef\xbb\xbfk\tn\na\t1\n" * 2], "the header comes again"),
        ("groupby --key ab --count --header", [b"Ab\tAB\n"], "2 columns of"),
        (COUNT + " --header", [b"k\tn\na\t1\n", b"k\tm\na\t1\n"], "the same columns"),
        (COUNT + " --header", [b"k\tn\na\t1\n", b"n\tn\na\t1\n"], "the same columns"),
        (COUNT + " --header --separator ,", [b"Sales, 2020\n\nk,n\na,1\n"], "like a title"),
        (COUNT + " --header --ragged", [b"Sales\nk\tn\na\t1\n"], "like a title"),
        (COUNT + " --separator ,", [b"Sales,\nk,n\na,1\n"], "like a title"),
        (COUNT + " --separator ,", [b"a;1,5\nb;2,5\n"], "give --separator ';'"),
        (COUNT + " --separator ,", [b'a, "b"\n'], "a space stands between"),
        (COUNT + " --separator ,", [b'\xef\xbb\xbf"a",1\n' * 2], "a byte order mark stands"),
        (COUNT + " --separator ,", [b"a,1\na,1,\n"], "the separator at its end"),
        (SUM, ["a\t1\u202f000\n".encode()], "no-break space"),
        (COUNT, [b"a\t1\n", b"Sales\t\nk\tn\na\t1\n"], "like a title"),
        (COUNT + " --header", [b"k\tn\n", b"Sales\n\nk\tn\n"], "like a title"),
        (COUNT, [b"a\t1\n", b"a\t1\r\r\n"], "a CR that no LF follows"),
        (COUNT + " --ragged", [b"a\t1\n", b"a,1\n"], "another separator"),
        (COUNT, [b"a\t1\n"] * 70 + [b"k\tn\na\t1\n"], "names of columns"),
        ("topk --key 2", [b"a\t1\n", b"a;1\n"], "another separator"),
        (COUNT + " --separator ab", [b""], "--separator is 'ab'"),
        (COUNT + " -Dmapreduce.job.reduces=0", [b""], "needs reducers"),
        (COUNT + " --quotes -Dmapred.input.format.class=text", [b""], "to be 'csv'"),
        ("groupby --key 3 --count", [b"a\t1\n"], "no such column"),
        ("groupby --key k --count", [b"k\t1\n"], "add --header"),
        ("groupby --key k --count --header", [b"k\tk\n"], "2 columns of"),
        ("groupby --key 1", [b""], "say what to work out"),
        ("join --key 1", [b""], "two inputs"),
        ("join --left-key 1", [b"", b""], "--right-key"),
        ("join --key 1 --type outer", [b"", b""], "inner, left or full"),
        ("join --key 1 --type full --broadcast right", [b"", b""], "unmatched rows"),
        ("join --key 1 --broadcast right", [b"a\t1\n", b"a\t1\nb\n"], "in-2, byte 4: the row"),
        ("topk --key 1 --top 0", [b""], "--top is '0'"),
        ("topk", [b""], "one --key"),
        ("topk --key 1 -Dmapreduce.job.reduces=2", [b""], "one sorted part"),
    ],
)
def test_refusals_name_the_cause(run, command, tables, words):
    assert words in run(*command.split(), *tables, fails=True)


AS_BYTES = "-Dweft.input.allow.binary=true"


@pytest.mark.parametrize(
    ("command", "tables", "words", "remedy", "expected"),
    [
        (COUNT, [b"a\t1\n", b"k\tn\na\t1\n"], "names of", "--no-header", b"a\t2\nk\t1\n"),
        (COUNT, [b'"a"\n', b"a\n"], "in quotes", "--no-quotes", b'"a"\t1\na\t1\n'),
        ("join --key 1", [b'"a"\t1\n', b"a\t2\n"], "in quotes", "--quotes", b"a\t1\t2\n"),
        ("join --key 2 --separator ,", [b"1,a\n", b"2, a\n"], "a space after", AS_BYTES, b""),
        (COUNT, [b"\xc3\xa9\n", b"\xe9\n"], "not UTF-8", AS_BYTES, b"\xc3\xa9\t1\n\xe9\t1\n"),
        (
            "join --key 1 --header",
            [b"k\tn\na\t1\nb\t2\n", b"a\tx\nb\ty\n"],
            "both inputs need one",
            "--right-key=a",
            b"b\t2\ty\n",
        ),
    ],
)
def test_files_saved_differently(run, command, tables, words, remedy, expected):
    assert words in run(*command.split(), *tables, fails=True)
    assert b"".join(run(*command.split(), remedy, *tables)) == expected


def test_a_short_part_with_a_column_of_text_and_numbers_has_no_header(run):
    assert run(*COUNT.split(), b"a\tx\nb\ty\n", b"a\tz\nb\t1\n") == [b"a\t2\nb\t2\n"]


def test_odd_keys_are_no_sign_of_another_form(run):
    odd = b'1\t"a"\n1\t b\n1\t\xe9\n1\t\xc3\xa9\n1\t\\N\n'
    tables = odd, b"x\t\n", b"", "1\té\n".encode()
    assert run("groupby", "--key", 2, "--count", *tables)[0].count(b"\n") == 6


def test_a_csv_file_of_one_column_needs_its_separator(run, tmp_path):
    (tmp_path / "a.CSV").write_text('"a"\na\n')
    assert "--separator" in run(*COUNT.split(), tmp_path / "a.CSV", fails=True)


def joined(kind, left, right):
    def matches(row, others):
        return [other for other in others if row[0] and other[0] == row[0]]

    rows = [row + other[1:] for row in left for other in matches(row, right)]
    if kind != "inner":
        rows += [[*row, "", ""] for row in left if not matches(row, right)]
    if kind == "full":
        rows += [[row[0], "", "", *row[1:]] for row in right if not matches(row, left)]
    return sorted(rows)


@pytest.mark.parametrize(
    ("kind", "broadcasts"),
    [("inner", ["left", "right", "none"]), ("left", ["right", "none"]), ("full", ["none"])],
)
@pytest.mark.parametrize("sizes", [(60, 20), (20, 60)])
def test_join_gives_the_same_rows_by_each_method(run, tmp_path, kind, broadcasts, sizes):
    rng = random.Random(sizes[0])
    left, right = random_rows(rng, sizes[0], KEYS[2:]), random_rows(rng, sizes[1], KEYS[:-2])
    tables = write_files(rng, tmp_path / "l", left), write_files(rng, tmp_path / "r", right)
    for broadcast in broadcasts:
        options = ["--type", kind, "--broadcast", broadcast, "--key", "key", *splits(150)]
        parts = run("join", *CSV, *options, *reducers(3), *tables)
        assert sorted(rows_of(parts)) == joined(kind, left, right), broadcast


@pytest.mark.parametrize("broadcast", ["right", "none"])
def test_join_on_several_columns_in_different_places(run, broadcast):
    options = f"--left-key b,a --right-key 1,2 --type left --broadcast {broadcast}".split()
    left, right = b"a\tv\tb\n1\tp\t2\n\tq\t2\n", b"x\ty\tw\n2\t1\tr\n2\t\ts\n"
    [part] = run("join", *options, "--header", "--output-header", left, right)
    header, *rows = part.splitlines()
    assert (header, sorted(rows)) == (b"b\ta\tv\tw", [b"2\t\tq\t", b"2\t1\tp\tr"])


def test_join_with_an_empty_side(run):
    assert run("join", "--key", 1, "--type", "left", b"a\t1\n", b"") == [b"a\t1\n"]
    assert run("join", "--key", 1, "--type", "full", b"", b"a\t1\n") == [b"a\t1\n"]


def test_join_broadcasts_only_what_is_small_once_unpacked(run, tmp_path):
    left, memory = b"a\t1\n" * 5000, define({"mapreduce.map.memory.mb": 64})
    for padding, shuffled in [(10, 0), (2 << 20, 5001)]:
        (tmp_path / "right.gz").write_bytes(gzip.compress(b"b\t" + b"x" * padding))
        assert not any(run("join", "--key", 1, *memory, left, tmp_path / "right.gz"))
        assert run.counters["Reduce input records"] == shuffled


def test_join_holds_a_large_key_on_disk(run):
    held = [b"%d" % i * 2000 for i in range(900)]
    left = b"".join(b"k\t%s\n" % row for row in held) + b"m\tonly\n"
    right = b"k\t1\nk\t2\nm\t3\n" + b"z\t%s\n" % (b"0" * 999) * 6000
    parts = run("join", "--key", 1, "--broadcast", "none", left, right)
    expected = [b"k\t%s\t%d" % (row, n) for row in held for n in (1, 2)] + [b"m\tonly\t3"]
    assert sorted(b"".join(parts).splitlines()) == sorted(expected)


@pytest.mark.parametrize(("top", "smallest"), [(1, False), (700, True), (700, False), (9999, True)])
def test_topk(run, tmp_path, top, smallest):
    rng = random.Random(top)
    rows = random_rows(rng, 4000)
    table = write_files(rng, tmp_path / "table", rows)

    def rank(row):
        csv.writer(line := io.StringIO(newline="")).writerow(row)
        return Decimal(row[1]) * (1 if smallest else -1), line.getvalue().encode()

    expected = sorted((row for row in rows if row[1]), key=rank)[:top]
    options = ["--key", "n", "--top", top, "--output-header", *["--smallest"] * smallest]
    for size in [5000, "1m"]:
        [part] = run("topk", *CSV, *options, *splits(size), table)
        assert rows_of([part]) == [NAMES, *expected]


@pytest.mark.parametrize("top", [10, 40_000])
def test_topk_when_every_row_beats_the_last(run, top):
    lines = [b"%d\n" % n for n in range(140_000)]
    assert run("topk", "--key", 1, "--top", top, b"".join(lines)) == [b"".join(lines[::-1][:top])]
    assert top > 10 or run.counters["Map output records"] == top


def test_names_match_in_any_case_unless_it_tells_them_apart(run):
    files = b'Name,"Sum, net"\nada,1\n', b'"SUM, NET",NAME\n2,ada\n'
    assert run("groupby", *CSV, "--key", "name", "--sum", "sum, net", *files) == [b"ada,3\n"]
    assert run("groupby", *CSV, "--key", "N", "--sum", "n", b"n,N\n1,a\n") == [b"a,1\n"]


def test_byte_order_marks_of_joined_files_are_no_part_of_a_key(run):
    assert run("groupby", "--key", 1, "--sum", 2, b"\xef\xbb\xbfada\t1\n" * 2) == [b"ada\t2\n"]


def test_words_in_options_may_be_in_any_case(run):
    options = "--type", "LEFT", "--broadcast", "Right", "--separator", "TAB", "--key", 1
    assert b"".join(run("join", *options, b"a\t1\nb\t2\n", b"a\tx\n")) == b"a\t1\tx\nb\t2\t\n"
    assert "--broadcast LEFT: this join keeps" in run(
        "join", *options, "--broadcast", "LEFT", b"a\t1\n", b"a\tx\n", fails=True
    )
