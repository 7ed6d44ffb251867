"""Runs mixed jobs through one cluster, checks each answer, and fails if the cluster grows."""

import argparse
import collections
import random
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from gauges import LATENCY, Readings, read_daemon, report
from harness import Cluster, wait_until
from jobs import processes_of
from mix import MIX, Kind, Trial
from status_client import monitor_of

ROUNDS = 10
PROBES = 15


class ForgetfulCluster(Cluster):  # type: ignore[misc]
    """Its history is full after `kept` jobs."""

    def __init__(self, home: Path, kept: int) -> None:
        self.kept = kept
        super().__init__(home, workers=3, slots=2)

    def start_master(self, **options: Any) -> None:
        conf = self.home / "master.conf"
        conf.write_text(f"weft.history.jobs = {self.kept}\n")
        super().start_master(env={**self.env, "WEFT_CONF": str(conf)}, **options)


def least_ms(action: Callable[[int], object]) -> float:
    """Work that has grown slows every try, while a busy machine slows only some."""
    times = []
    for number in range(PROBES):
        started = time.monotonic()
        action(number)
        times.append(time.monotonic() - started)
    return min(times) * 1000


class Soak:
    def __init__(self, cluster: ForgetfulCluster, seed: int) -> None:
        self.cluster, self.seed, self.api = cluster, seed, monitor_of(cluster)
        self.data: Path = cluster.home / "data"

    def run_job(self, number: int, kind: Kind) -> str:
        """Returns its last state. A job that goes wrong keeps its directory."""
        trial = Trial(self.cluster, self.data / str(number), f"{self.seed}/{number}")
        try:
            status = kind(trial)
            assert self.api.job(status["id"])["state"] == status["state"]
            self.api.job(status["id"], "/timeline")
            wait_until(lambda: not any(trial.home.glob(".weft-*")), "its staging place to go")
        except Exception as error:
            raise AssertionError(f"job {number}, {kind.__name__}, in {trial.home}") from error
        shutil.rmtree(trial.home)
        return str(status["state"])

    def await_rest(self) -> None:
        daemons = {daemon.pid for daemon in self.cluster.daemons}
        home = self.cluster.home
        wait_until(
            lambda: {process.pid for process in processes_of(self.cluster)} == daemons,
            "the daemons, and no other process",
        )
        wait_until(lambda: not any(home.glob("worker-*/weft-jobs/job_*")), "scratch files to go")
        wait_until(lambda: not any(home.glob("state/staging/job_*")), "staged files to go")
        metrics = self.api.metrics()
        assert metrics["weft_slots_used"] == metrics["weft_workers_lost_total"] == 0, metrics

    def read_daemons(self) -> Readings:
        home = self.cluster.home
        readings = read_daemon("master", self.cluster.master.pid, home / "state")
        for number, worker in enumerate(self.cluster.workers):
            readings |= read_daemon(f"worker-{number}", worker.pid, home / f"worker-{number}")
        return readings

    def read_latencies(self) -> Readings:
        home = self.data / "probe"
        home.mkdir()
        (home / "in").write_text("two words\n")
        job = least_ms(lambda n: self.cluster.run("run", "wordcount", home / "in", home / str(n)))
        page = least_ms(lambda _: self.api.get("/status"))
        self.await_rest()
        shutil.rmtree(home)
        return {("tiny job", LATENCY): job, ("/status", LATENCY): page}

    def run(self, jobs: int, parallel: int) -> list[Readings]:
        """Returns the readings at rest after each round."""
        shuffler, started = random.Random(self.seed), time.monotonic()
        kinds = [kind for _ in range(0, jobs, len(MIX)) for kind in shuffler.sample(MIX, len(MIX))]
        states: collections.Counter[str] = collections.Counter()
        rounds = []
        with ThreadPoolExecutor(parallel) as pool:
            for done in range(ROUNDS):
                numbers = range(jobs * done // ROUNDS, jobs * (done + 1) // ROUNDS)
                states.update(pool.map(lambda n: self.run_job(n, kinds[n]), numbers))
                self.await_rest()
                rounds.append(self.read_daemons() | self.read_latencies())
                tally = ", ".join(f"{n} {state.lower()}" for state, n in sorted(states.items()))
                print(f"{time.monotonic() - started:5.0f} s: {tally}", flush=True)
        return rounds


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="example: make soak JOBS=600 SOAK_ARGS='--seed 7'"
    )
    parser.add_argument("--jobs", type=int, default=10000, help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=1, help="for the jobs' order and inputs")
    parser.add_argument("--parallel", type=int, default=4, help="jobs at once; default: 4")
    options = parser.parse_args()
    if options.jobs < 600 or not 1 <= options.parallel <= 5:
        parser.error("give at least 600 --jobs, and a --parallel from 1 to 5")
    return options


def main() -> int:
    options = parse_options()
    home = Path(tempfile.mkdtemp(prefix="weft-soak-", dir="/var/tmp"))
    kept = min(options.jobs // ROUNDS, 1000)
    print(f"{options.jobs} jobs, with a history of {kept}. A failure keeps {home}", flush=True)
    with ForgetfulCluster(home, kept) as cluster:
        rounds = Soak(cluster, options.seed).run(options.jobs, options.parallel)
    print(f"Each ended as it should. At rest after each of {ROUNDS} rounds:")
    if not report(rounds):
        return 1
    shutil.rmtree(home)
    return 0


if __name__ == "__main__":
    sys.exit(main())
