"""teragen, terasort and teravalidate, against the Sort Benchmark's definitions in Python."""

import zlib

import pytest
from harness import read_parts


def records(count):
    random = 0
    for row in range(count):
        random = random * 0x2360ED051FC65DA44385DF649FCCF645 + 0x4A696D47726179524950202020202001
        random %= 2**128
        filler = "".join(4 * digit for digit in f"{random % 2**48:012X}").encode()
        key = random.to_bytes(16, "big")[:10]
        yield b"%s\x00\x11%032X\x88\x99\xaa\xbb%s\xcc\xdd\xee\xff" % (key, row, filler)


def report(rows):
    return [b"checksum\t%x\nrecords\t%d\n" % (sum(map(zlib.crc32, rows)), len(rows))]


@pytest.mark.parametrize(("count", "maps"), [(0, 1), (3, 5), (5000, 1), (5000, 7)])
def test_generate_sort_and_validate(cluster, tmp_path, count, maps):
    rows = list(records(count))
    made, ordered = tmp_path / "made", tmp_path / "ordered"
    tasks = f"-Dmapreduce.job.maps={maps}"
    cluster.run("run", "teragen", tasks, "--rows", count, made)
    assert len(read_parts(made)) == maps and b"".join(read_parts(made)) == b"".join(rows)
    cluster.run("run", "terasort", tasks, "-Dmapreduce.job.reduces=4", made, ordered)
    assert b"".join(read_parts(ordered)) == b"".join(sorted(rows))
    cluster.run("run", "teravalidate", tasks, ordered, tmp_path / "after")
    cluster.run("run", "teravalidate", "--any-order", made, tmp_path / "before")
    assert read_parts(tmp_path / "after") == read_parts(tmp_path / "before") == report(rows)


def test_a_million_rows_have_the_checksum_that_hadoop_reports(private, tmp_path):
    private.run("run", "teragen", 1_000_000, tmp_path / "made")
    private.run("run", "teravalidate", "--any-order", tmp_path / "made", tmp_path / "out")
    (tmp_path / "made/part-00000").unlink()
    assert read_parts(tmp_path / "out") == [b"checksum\t7a27e2d0d55de\nrecords\t1000000\n"]


@pytest.mark.parametrize("maps", [1, 4, 20])
@pytest.mark.parametrize(("swapped", "where"), [(3, "a, byte 300"), (10, "c, byte 0")])
def test_disorder_within_and_across_parts(cluster, tmp_path, maps, swapped, where):
    rows = sorted(records(20))
    rows[swapped - 1], rows[swapped] = rows[swapped], rows[swapped - 1]
    (tmp_path / "in").mkdir()
    for name, part in {"a": rows[:10], "b": [], "c": rows[10:]}.items():
        (tmp_path / "in" / name).write_bytes(b"".join(part))
    args = [f"-Dmapreduce.job.maps={maps}", tmp_path / "in", tmp_path / "out"]
    assert f"in/{where}: this record's key is smaller" in cluster.fail("run", "teravalidate", *args)


def test_only_the_key_has_to_be_in_order(private, tmp_path):
    rows = [b"k" * 10 + payload * 90 for payload in (b"z", b"a")]
    (tmp_path / "in").write_bytes(b"".join(rows))
    private.run("run", "teravalidate", tmp_path / "in", tmp_path / "out")
    assert read_parts(tmp_path / "out") == report(rows)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("teragen --rows 1e6 out", "--rows is '1e6' but must be a whole number"),
        ("teragen --rows 1 in out", "this job takes no input"),
        ("terasort in out", "the file ends 50 bytes into the record at byte 100"),
        ("teravalidate -Dmapred.reduce.tasks=0 in out", "is 0 but must be 1 for this job"),
    ],
)
def test_refusals(private, tmp_path, args, message):
    (tmp_path / "in").write_bytes(bytes(150))
    assert message in private.fail("run", *args.split(), cwd=tmp_path)
