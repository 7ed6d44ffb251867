"""`grep` against GNU grep, and `distinct` against `sort -u`."""

import gzip
import random

import pytest
from harness import read_parts
from jobs import gnu

WORDS = b"the The then other cat CAT concat a.b a+b (x) 12 345 0x1f -v \xe9 \x00 aa aaa".split()


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    rng = random.Random(1)
    words = WORDS * 50 + [b"rare"]
    lines = [b" ".join(rng.choices(words, k=rng.randrange(6))) for _ in range(20_000)]
    path = tmp_path_factory.mktemp("input") / "text"
    path.write_bytes(b"\n".join([*lines, b"rare"]))
    return path


def grep(weft, tmp_path, *args):
    weft.run("run", "grep", "-Dmapreduce.job.maps=4", *args, tmp_path / "out")
    return b"".join(read_parts(tmp_path / "out"))


@pytest.mark.parametrize(
    "args",
    [
        ["rare"],
        ["cat"],
        ["absent"],
        [""],
        ["-i", r"\bthe\b.*rare"],
        ["-v", "cat"],
        ["^$"],
        ["^the.*cat$"],
        [r"cat\sthe"],
        ["cat[^z]*+rare"],
        [r"(?<!\s)rare(?!\s)"],
        [r"\Arare\z"],
        [r"(\w+) \1\b"],
        ["(*NO_JIT)rare"],
        ["-o", r"\d+"],
        ["-o", "a*"],
        ["-oi", r"^the|\bcat"],
        ["-o", r"con\Kcat"],
        ["-e", "-v"],
        ["-F", "a.b a+b"],
        ["-Fi", "-e", "(X)", "-e", "rare"],
        ["-F", "rare\n0x1f 12"],
        ["-Fo", "-e", "the", "-e", "then", "-e", "her"],
        ["-Fv", "-e", "a", "-e", "the"],
    ],
    ids=" ".join,
)
def test_grep(cluster, text, tmp_path, args):
    syntax = [] if args[0].startswith("-F") else ["-P"]
    assert grep(cluster, tmp_path, *args, text) == gnu("grep", "-a", *syntax, *args, text)


def test_each_pattern_numbers_its_own_groups(cluster, text, tmp_path):
    found = grep(cluster, tmp_path, "--pattern", r"(cat) \1", r"--pattern=(12) \1", text)
    assert found == gnu("grep", "-aE", "cat cat|12 12", text)


@pytest.mark.parametrize("pattern", ["b", "b$"])
def test_windows_text_and_several_inputs(private, tmp_path, pattern):
    (tmp_path / "z").write_bytes(b"\xef\xbb\xbfb\r\n\r\na\r\nab\r\n")
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"c\ncb"))
    assert grep(private, tmp_path, pattern, tmp_path / "z", tmp_path / "a.gz") == b"b\nab\ncb\n"


def test_records_that_are_not_lines(private, tmp_path):
    (tmp_path / "in").write_text("aXbXabXb")
    args = ["-Dtextinputformat.record.delimiter=X", r"\bb", tmp_path / "in"]
    assert grep(private, tmp_path, *args) == b"b\nb\n"


def test_unicode_on_request_even_among_invalid_bytes(private, tmp_path):
    (tmp_path / "in").write_bytes("É\n".encode() + b"\xff\xc3\n\xe2 \xc3\xa9\ne\n")
    found = grep(private, tmp_path, "-i", "(*UTF)é", tmp_path / "in")
    assert found == "É\n".encode() + b"\xe2 \xc3\xa9\n"


def test_a_long_line_may_need_a_deep_stack(private, tmp_path):
    (tmp_path / "in").write_bytes(b"ab" * 100_000 + b"c\n")
    assert grep(private, tmp_path, "^(a|b)*c", tmp_path / "in") == (tmp_path / "in").read_bytes()


@pytest.mark.parametrize("options", [[], ["-v"], ["-o"]])
def test_giving_up_on_a_line_is_an_error(private, tmp_path, options):
    (tmp_path / "in").write_text("fine\n" + "a" * 60 + "!b\n")
    said = private.fail("run", "grep", *options, "(a|aa)+b", tmp_path / "in", tmp_path / "out")
    assert f"{tmp_path}/in, byte 5: cannot tell whether this line matches (match limit" in said
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("a(b in out", "grep: bad pattern: missing closing parenthesis, at byte 3 of 'a(b'"),
        ("-vo a in out", "-o with -v would write nothing"),
        ("in out", "an argument is missing; usage: weft run grep [OPTIONS] PATTERN INPUT... OUT"),
    ],
)
def test_refusals(private, tmp_path, args, message):
    (tmp_path / "in").touch()
    assert message in private.fail("run", "grep", *args.split(), cwd=tmp_path)


def test_distinct(cluster, text, tmp_path):
    settings = ["-Dmapreduce.job.maps=4", "-Dmapreduce.job.reduces=3", "-Dio.sort.mb=1"]
    cluster.run("run", "distinct", *settings, text, tmp_path / "out")
    lines = b"".join(read_parts(tmp_path / "out")).splitlines()
    assert sorted(lines) == gnu("sort", "-u", text).splitlines()
