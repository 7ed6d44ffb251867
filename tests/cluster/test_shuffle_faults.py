"""Map output that is lost, damaged, different the second time, or awkward to copy."""

import random
import re
from pathlib import Path

import pytest
from fragile import FragileCluster
from harness import BUILD, define, read_parts, wait_until
from jobs import counters_of
from scripted import Job, in_reducer, records

COPY_TO_DISK = {"mapreduce.reduce.shuffle.input.buffer.percent": 0}
AFTER_ALL_MAPS = {"mapreduce.job.reduce.slowstart.completedmaps": 1}


def test_maps_of_a_lost_worker_run_again_though_reducers_hold_every_slot(tmp_path):
    with FragileCluster(tmp_path, workers=1) as cluster:
        first, last = cluster.barrier("first"), cluster.barrier("last")
        job = cluster.job([[f"!{first.command}"], records("lost"), [f"!{last.command}"]])
        first.reached()
        doomed = cluster.add_host()
        last.reached()
        cluster.arm("during-copy", "stop")
        first.open()
        cluster.await_stop("during-copy").thaw()
        doomed.kill()
        last.reached(2)
        last.open()
        counters = counters_of(job.succeeds())
        assert counters["Launched map tasks"] == 5 and counters["Killed reduce tasks"] >= 1
        assert counters["Failed map tasks"] == counters["Failed reduce tasks"] == 0
        assert counters["Map output records"] == 30


def test_maps_that_no_reducer_needs_do_not_run_again(tmp_path):
    with FragileCluster(tmp_path, workers=1) as cluster:
        first, reducing = cluster.barrier("first"), cluster.barrier("reducing")
        maps = [[f"!{first.command}", in_reducer(0, reducing.command)], records("copied")]
        job = cluster.job(maps, reduces=1, settings=AFTER_ALL_MAPS)
        first.reached()
        doomed = cluster.add_host()
        wait_until(lambda: doomed.map_outputs() and not doomed.containers(), "its map to end")
        first.open()
        reducing.reached()
        wait_until(lambda: cluster.status(job)["reduces"]["progress"] > 0.3, "news of the copies")
        doomed.kill()
        cluster.await_workers(1)
        cluster.add_host()  # room for the map
        cluster.await_workers(2)
        reducing.open()
        assert counters_of(job.succeeds())["Launched map tasks"] == 2


def test_readers_of_a_map_that_changed_run_again(tmp_path):
    with FragileCluster(tmp_path, workers=1) as cluster:
        barrier, runs = cluster.barrier(), tmp_path / "runs"
        version = f"!echo >>{runs}; for r in 0 1 2; do echo version$r $(wc -l <{runs}); done"
        job = cluster.job([[version, in_reducer(1, barrier.command)]])
        barrier.reached()
        cluster.await_done(job, "reduces", 1)
        (output,) = cluster.hosts[0].map_outputs()
        output.write_bytes(b"")  # an earlier reducer may have left it open
        barrier.open()
        counters = counters_of(job.wait())
        assert read_parts(job.output) == [b"version%d\t2\n" % number for number in range(3)]
        assert counters["Reduce output records"] == 3


def flip_a_value(data):
    at = data.rindex(b"hurt-")
    return data[:at] + b"H" + data[at + 1 :]


@pytest.mark.parametrize(
    ("damage", "reader"),
    [
        ("flipped", "remote"),
        ("flipped", "remote to disk"),
        ("flipped", "local"),
        ("flipped", "local in place"),
        ("cut short", "remote"),
        ("another map's", "remote"),
    ],
)
def test_damaged_map_output_is_made_again(tmp_path, damage, reader):
    with FragileCluster(tmp_path, workers=1) as cluster:
        barrier = cluster.barrier()
        maps = [records("hurt"), records("fine"), [f"!{barrier.command}"]]
        settings = COPY_TO_DISK if " " in reader else {}
        if "local" in reader:
            settings = {**settings, **AFTER_ALL_MAPS}
        job = cluster.job(maps, reduces=1, settings=settings)
        barrier.reached()
        hurt, fine = (cluster.hosts[0].files(f"map-{number}-0")[0] for number in (0, 1))
        data = hurt.read_bytes()
        damaged = {
            "flipped": flip_a_value(data),
            "cut short": data[:-9],
            "another map's": fine.read_bytes(),
        }
        hurt.write_bytes(damaged[damage])
        if "remote" in reader:
            cluster.arm("during-copy", "stop")
            cluster.add_host()
            cluster.await_stop("during-copy").thaw()
        barrier.open()
        counters = counters_of(job.succeeds())
        assert counters["Launched map tasks"] == 4 and counters["Shuffled Maps "] == 3


@pytest.mark.parametrize("in_memory", ["false", "true"])
def test_a_storm_of_copies_into_tiny_buffers(tmp_path, in_memory):
    rng = random.Random(1)
    maps = [records(f"map{n}".ljust(40, "x"), rng.choice([10, 100, 3000])) for n in range(24)]
    settings = {
        "mapreduce.reduce.memory.mb": 32,
        "mapreduce.reduce.shuffle.input.buffer.percent": 0.001,
        "mapreduce.reduce.shuffle.memory.limit.percent": 0.5,
        "mapreduce.reduce.merge.memtomem.enabled": in_memory,
        "mapreduce.reduce.merge.memtomem.threshold": 2,
    }
    with FragileCluster(tmp_path, slots=4) as cluster:
        spread = cluster.barrier("spread")  # or one quick worker might run every map
        maps[:12] = [[f"!{spread.command}", *lines] for lines in maps[:12]]
        job = cluster.job(maps, reduces=10, settings=settings)
        spread.reached(12)
        spread.open()
        counters = counters_of(job.succeeds())
        assert counters["Failed Shuffles"] == 0 and counters["Shuffled Maps "] == 24 * 10
        assert counters["Map outputs copied to disk"] and counters["Map outputs copied to memory"]
        cluster.await_tidy()
        for host in cluster.hosts:
            files = Path(f"/proc/{host.daemon.pid}/fd")
            wait_until(lambda files=files: len(list(files.iterdir())) < 24, "files to be closed")


def peak_megabytes(host):
    return (
        int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{host.daemon.pid}/status").read_text())[1])
        >> 10
    )


def test_a_stalled_reader_holds_up_no_other(tmp_path):
    with FragileCluster(tmp_path, workers=1) as cluster:
        barrier, server = cluster.barrier(), cluster.hosts[0]
        large = '!yes "key0 $(printf %01000d 0)" | head -n 40000'
        job = cluster.job([[large, *records("map")], [f"!{barrier.command}"]], reduces=2)
        barrier.reached()
        before = peak_megabytes(server)
        cluster.arm("during-copy", "stop")
        cluster.add_host()
        reader = cluster.await_stop("during-copy")
        cluster.add_host()
        barrier.open()
        cluster.await_done(job, "reduces", 1)
        assert peak_megabytes(server) - before < 30
        reader.thaw()
        counters = counters_of(job.wait())
        assert counters["Reduce input records"] == 40030 and counters["Launched map tasks"] == 2


def test_a_record_larger_than_the_sort_buffer_arrives_whole(private, tmp_path):
    maps = [[*records("before"), f"key1 {'x' * (3 << 20)}", *records("after")]]
    Job(private, tmp_path, maps, settings={"mapreduce.task.io.sort.mb": 1}).succeeds()


@pytest.mark.parametrize(
    ("settings", "combines"),
    [
        ({}, "once"),
        ({"mapreduce.task.io.sort.mb": 1, "mapreduce.map.combine.minspills": 1}, "again"),
        ({"joining.invert": 1}, "never"),
    ],
)
def test_the_answer_does_not_depend_on_the_combiner(private, tmp_path, settings, combines):
    keys, count = "abcdefghij", 100_000
    (tmp_path / "in").write_text("".join(f"{keys[n % 10]} {n}\n" for n in range(count)))
    settings = define({"mapreduce.job.reduces": 1, "mapreduce.job.maps": 1, **settings})
    job = BUILD / "tests/jobs/joining.so"
    status = private.json("run", job, *settings, tmp_path / "in", tmp_path / "out")
    lines = (f"{key}\t{','.join(map(str, range(n, count, 10)))}\n" for n, key in enumerate(keys))
    assert read_parts(tmp_path / "out") == ["".join(lines).encode()]
    combined = counters_of(status)["Combine input records"]
    assert combines == ("never" if not combined else "once" if combined == count else "again")
