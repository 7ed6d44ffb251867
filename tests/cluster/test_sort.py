"""The options of `sort`, against GNU sort."""

import random

import pytest
from harness import define, read_parts
from jobs import gnu

SMALL_TASKS = define({"mapreduce.job.maps": 3, "mapreduce.job.reduces": 3})
PIECES = [
    *b"0 -0 00 0.0 -.0 . - -. 1 01 1. 1.0 1.10 1.01 -1 -1.5 -1.50 .5 -.5 10 9 100 +1 1e3".split(),
    *b"1.2.3 --1 1- 12 120 12.1 a A ab aB Ab b z Z _ [ ` { \xe9 \xff \x00 a\x00 \x00\x01".split(),
    *[sign + digit * size for sign in (b"", b"-") for digit in (b"1", b"9") for size in (20, 21)],
    *[sign + b"7" * size for sign in (b"", b"-") for size in (125, 126, 127, 255, 256, 300)],
    b"0." + b"0" * 40 + b"1",
    b"",
]
GAPS = [b" ", b" ", b"\t", b"  ", b" \t", b",", b",", b", ", b",,", b""]
LONG_FORMS = {
    "b": "--ignore-leading-blanks",
    "f": "--ignore-case",
    "n": "--numeric-sort",
    "r": "--reverse",
    "s": "--stable",
    "u": "--unique",
}


def random_lines(rng):
    def line():
        pieces = [rng.choice(GAPS) + rng.choice(PIECES) for _ in range(rng.randrange(5))]
        return b"".join([rng.choice(PIECES + [b""] * 20), *pieces]) + b"\n"

    return b"".join(rng.choices([line() for _ in range(600)], k=900))


def some_of(rng, letters, chance):
    return "".join(letter for letter in letters if rng.random() < chance)


def random_key(rng):
    def position(field, least_byte):
        byte = f".{rng.randint(least_byte, 4)}" if rng.random() < 0.3 else ""
        return f"{field}{byte}{some_of(rng, 'bfnr', 0.15)}"

    field = rng.randint(1, 4)
    end = max(field + rng.choice([-1, 0, 0, 0, 1, 2]), 1)
    return position(field, 1) + ("," + position(end, 0) if rng.random() < 0.7 else "")


def random_options(rng):
    letters = some_of(rng, LONG_FORMS, 0.25)
    options = [rng.choice([["-t", ","], ["-t,"], ["--field-separator= "], ["-t\\0"], [], [], []])]
    for _ in range(rng.randrange(4)):
        key = random_key(rng)
        options.append(rng.choice([["-k", key], [f"-k{key}"], ["--key", key], [f"--key={key}"]]))
    if letters and rng.random() < 0.5:
        options.append([f"-{letters}"])
    else:
        options += [[rng.choice([f"-{letter}", LONG_FORMS[letter]])] for letter in letters]
    rng.shuffle(options)
    return [word for option in options for word in option]


def check(weft, directory, data, options):
    (directory / "in").write_bytes(data)
    weft.run("run", "sort", *options, *SMALL_TASKS, directory / "in", directory / "out")
    lines = b"".join(read_parts(directory / "out")).split(b"\n")
    assert lines == gnu("sort", *options, directory / "in").split(b"\n"), options


@pytest.mark.parametrize("seed", range(60))
def test_random_options(cluster, tmp_path, seed):
    rng = random.Random(seed)
    check(cluster, tmp_path, random_lines(rng), random_options(rng))


@pytest.mark.parametrize(
    "options",
    [
        "-n",
        "-r",
        "-u",
        "-ru",
        "-s",
        "-nr",
        "-nu",
        "-k2,2nr",
        "-rnk2",
        "-nrt , -sk 2",
        "-k" + "9" * 30,
    ],
)
def test_common_options(cluster, tmp_path, options):
    check(cluster, tmp_path, random_lines(random.Random(0)), options.split())


@pytest.mark.parametrize("options", [[], ["-k2,2n"], ["-r"]])
def test_a_line_that_is_half_the_input_is_spread(cluster, tmp_path, options):
    rng = random.Random(1)
    lines = [b"%08x %06d\n" % (rng.getrandbits(32), rng.randrange(10**6)) for _ in range(100_000)]
    lines += [b"77777777 500000\n"] * len(lines)
    rng.shuffle(lines)
    (tmp_path / "in").write_bytes(b"".join(lines))
    cluster.run(
        "run", "sort", *options, "-Dmapreduce.job.reduces=16", tmp_path / "in", tmp_path / "out"
    )
    parts = read_parts(tmp_path / "out")
    assert b"".join(parts) == gnu("sort", *options, tmp_path / "in")
    sizes = [part.count(b"\n") for part in parts]
    assert len(sizes) == 16 and max(sizes) <= 1.3 * len(lines) / 16


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-k0", "-k 0: fields and characters are counted from 1"),
        ("-k1.0", "counted from 1"),
        ("-k1,0", "counted from 1"),
        ("-k1,", "write FIELD"),
        ("-k2g", "flags from b, f, n and r"),
        ("-t ab", "-t is 'ab' but must be one byte"),
        ("-t, -t:", "two different separators"),
        ("-nx", "unknown option -nx"),
        ("-nk", "--key needs KEY"),
        ("-n -Dmapreduce.job.reduces=0", "needs reducers"),
    ],
)
def test_refusals(private, tmp_path, options, message):
    (tmp_path / "in").touch()
    assert message in private.fail(
        "run", "sort", tmp_path / "in", tmp_path / "out", *options.split()
    )


def test_lines_longer_than_the_ranges_of_a_sample_are_spread_over_the_reducers(private, tmp_path):
    generator = random.Random(7)
    lines = [generator.randbytes(8).hex().encode() + b"x" * 49_983 + b"\n" for _ in range(800)]
    (tmp_path / "in").write_bytes(b"".join(lines))
    private.run("run", "sort", "-Dmapreduce.job.reduces=8", tmp_path / "in", tmp_path / "out")
    parts = read_parts(tmp_path / "out")
    assert b"".join(parts) == b"".join(sorted(lines))
    assert all(30 < part.count(b"\n") < 170 for part in parts)
