"""Jobs of several steps."""

import gzip
import random

import pytest
from harness import BUILD, ROOT, Cluster, define, read_parts, wait_until

COUNTDOWN = BUILD / "tests/jobs/countdown.so"
RELAY = BUILD / "tests/jobs/relay.so"


@pytest.fixture
def numbers(tmp_path):
    (tmp_path / "data").mkdir()
    path = tmp_path / "data/numbers"
    path.write_text("".join(f"{n % 5} line {n}\n" for n in range(300)))
    return path


EXPECTED = "".join(sorted(f"0 line {n},0,1,2,3\n" for n in range(300))).encode()


def held_in_round_two(cluster, numbers):
    settings = {"countdown.hold": 2, "countdown.gate": cluster.home / "gate"}
    args = [COUNTDOWN, *define(settings), numbers, numbers.parent / "out"]
    job = cluster.run("run", "--detach", *args).stdout.strip()
    wait_until((cluster.home / "gate.reached").exists, "a map of the third round")
    assert cluster.json("job", "status", job)["round"] == 3
    return job


def test_a_step_repeats_until_its_counter_is_zero(weft, numbers):
    out = numbers.parent / "out"
    status = weft.json("run", COUNTDOWN, "-Dmapreduce.job.reduces=3", numbers, out)
    assert b"".join(read_parts(out)) == EXPECTED
    assert sorted(path.name for path in numbers.parent.iterdir()) == ["numbers", "out"]
    assert status["counters"]["countdown"] == {"above zero": 180 + 120 + 60}
    assert status["counters"]["Map-Reduce Framework"]["Map input records"] == 5 * 300


def test_rounds_are_limited_and_only_the_last_step_is_compressed(private, numbers):
    numbers.write_text("100\n")
    out = numbers.parent / "out"
    settings = {"mapred.output.compress": "true", "mapred.output.compression.codec": "gzip"}
    assert "most_rounds" in private.run("run", COUNTDOWN, *define(settings), numbers, out).stderr
    assert gzip.decompress((out / "part-00000.gz").read_bytes()) == b"92,0,1,2,3,4,5,6,7\n"


def test_a_failed_step_is_named_and_nothing_is_published(weft, numbers):
    said = weft.fail("run", COUNTDOWN, "-Dcountdown.fail=2", numbers, numbers.parent / "out")
    assert "step 1, round 3: this round is refused" in said
    assert list(numbers.parent.iterdir()) == [numbers]


def test_earlier_rounds_are_dropped_and_a_kill_leaves_nothing(tmp_path, numbers):
    with Cluster(tmp_path / "cluster", workers=1) as cluster:
        job = held_in_round_two(cluster, numbers)
        (staging,) = numbers.parent.glob(".weft-*")
        assert [path.name for path in staging.glob("output-*")] == ["output-2"]
        assert list(staging.glob("attempt_*")) == []
        wait_until(lambda: not list(cluster.home.rglob("map-*")), "old map output to go")
        cluster.run("job", "kill", job)
        assert list(numbers.parent.iterdir()) == [numbers]


def test_a_job_goes_on_from_its_step_after_losing_master_and_workers(tmp_path, numbers):
    with Cluster(tmp_path / "cluster", workers=1) as cluster:
        job = held_in_round_two(cluster, numbers)
        cluster.workers[0].kill()
        cluster.await_workers(0)
        cluster.kill_master()
        (cluster.home / "gate").touch()
        cluster.start_master()
        cluster.start_worker()
        cluster.await_workers(1)
        status = cluster.json("job", "wait", job)
    assert b"".join(read_parts(numbers.parent / "out")) == EXPECTED
    assert status["counters"]["countdown"] == {"above zero": 180 + 120 + 60}


def test_pagerank(private, tmp_path):
    rng = random.Random(5)
    links = [(f"p{rng.randrange(40)}", f"p{int(rng.random() ** 2 * 50)}") for _ in range(120)]
    (tmp_path / "links").write_text("".join(f"{a}\t{b}\n" for a, b in links))
    ranks = {page: 1.0 for link in links for page in link}
    outgoing = {page: sum(a == page for a, _ in links) for page in ranks}
    for _ in range(200):
        ranks = {
            page: 0.15 + 0.85 * sum(ranks[a] / outgoing[a] for a, b in links if b == page)
            for page in ranks
        }
    private.env["XDG_CACHE_HOME"] = str(tmp_path / "cache")
    private.run("run", ROOT / "examples/pagerank.c", tmp_path / "links", tmp_path / "out")
    rows = [line.split() for line in b"".join(read_parts(tmp_path / "out")).decode().splitlines()]
    assert {page: float(rank) for page, rank in rows} == pytest.approx(ranks, abs=1e-4)
    assert [float(rank) for _, rank in rows] == sorted((float(r) for _, r in rows), reverse=True)


def test_a_repeated_first_step_refuses_a_record_delimiter(private, numbers):
    delimiter = "-Dtextinputformat.record.delimiter=;"
    said = private.fail("run", COUNTDOWN, delimiter, numbers, numbers.parent / "out")
    assert "repeats on its own lines" in said


AWKWARD = [b"\xef\xbb\xbfa", b"\xff\xfe", b"\x1f\x8b\x08", b"a\r", b"a\nb\r\n", b"\x10J\x10", b""]


def test_every_byte_passes_between_steps(private, tmp_path):
    rng = random.Random(1)
    (tmp_path / "in").mkdir()
    written = []
    for number, first in enumerate(AWKWARD):
        records = [first, *AWKWARD, *(rng.randbytes(rng.randrange(150)) for _ in range(40))]
        written += [record.hex() for record in records]
        (tmp_path / f"in/{number}").write_text("".join(f"{r.hex()}\n" for r in records))
    small_splits = "-Dmapreduce.input.fileinputformat.split.maxsize=2000"
    private.run("run", RELAY, small_splits, tmp_path / "in", tmp_path / "out")
    assert b"".join(read_parts(tmp_path / "out")).decode().splitlines() == written


def test_a_repeated_last_step_refuses_what_it_would_misread(private, tmp_path):
    (tmp_path / "in").write_text("61\n")
    for tail, words in ("0d", "ends in CR"), ("0a62", "holds a line break"):
        args = [f"-Drelay.tail={tail}", tmp_path / "in", tmp_path / "out"]
        assert words in private.fail("run", RELAY, *args)
