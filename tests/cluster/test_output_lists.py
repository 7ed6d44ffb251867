"""A job of over 1,000 maps, whose reducers learn the outputs' names from the workers."""

import pytest
from fragile import FragileCluster
from jobs import counters_of

MAPS, REDUCES = 1010, 3
NAMED = "Map outputs named by their worker"


def remove_list(cluster, host):
    host.files("outputs-1")[0].unlink()


def swap_entries(cluster, host):
    (path,) = host.files("outputs-1")
    entries = path.read_bytes()
    path.write_bytes(entries[8:16] + entries[:8] + entries[16:])


def damage_output(cluster, host):
    host.map_outputs()[0].write_bytes(b"")


def kill_app_master(cluster, host):
    cluster.containers("appmaster")[0].kill()


def kill_worker(cluster, host):
    host.kill()


@pytest.mark.parametrize(
    "fault", [None, remove_list, swap_entries, damage_output, kill_app_master, kill_worker]
)
def test_each_output_is_read_once_and_in_order(tmp_path, fault):
    with FragileCluster(tmp_path, workers=2) as cluster:
        first, last = cluster.barrier("first"), cluster.barrier("last")
        maps = [[f"key{number % 10} {number}"] for number in range(MAPS)]
        maps[0].append(f"!{first.command}")
        maps[1].append(f"!{last.command}")  # so the other worker runs all the rest
        settings = {"mapreduce.job.reduce.slowstart.completedmaps": 1}
        job = cluster.job(maps, reduces=REDUCES, settings=settings)
        job.maps = [maps[number] for number in sorted(range(MAPS), key="{:03}".format)]
        first.reached()
        last.reached()
        first.open()
        cluster.await_done(job, "maps", MAPS - 1)
        host = next(host for host in cluster.hosts if host.files("outputs-1"))
        if fault:
            fault(cluster, host)
        last.open()
        counters = counters_of(job.succeeds())
        assert counters["Shuffled Maps "] == MAPS * REDUCES
        if fault in (remove_list, swap_entries):
            assert counters[NAMED] == 0 and counters["Launched map tasks"] == MAPS
        elif fault is damage_output:
            assert counters["Launched map tasks"] == MAPS + 1
        else:
            assert counters[NAMED] >= (MAPS - 1) * REDUCES
