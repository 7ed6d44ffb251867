"""What faults cost a job. Its maps only sleep, so that two cores can stand for four workers."""

import math
import signal
import statistics
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import cache
import cluster
from errors import Failed, Missing
from goals import Verdict
from measure import Process, weft_environment

NAME = "recovery"
MAPS, MAP_SECONDS = 12, 1
STRIKE_SECONDS = 1.5 * MAP_SECONDS  # each worker has one map done and another half done

_JOB = (
    '"$WEFT" run "$JOB" -D weft.rules=hadoop -D mapreduce.job.maps=1 -D mapreduce.job.reduces=1'
    " -D mapreduce.map.speculative={speculative} in out"
)
_IDEAL = "the ideal schedule"
# A lost worker's output goes with it, so in the end the other three run every map.
_IDEAL_SECONDS = math.ceil(MAPS / 3) * MAP_SECONDS
_TIMEOUT_SECONDS = 120

Strike = Callable[[cluster.Cluster], None]


@dataclass(frozen=True)
class Bound:
    """On a time, in terms of another."""

    baseline: str
    extra_seconds: float = 0
    factor: float = 1
    at_least: bool = False

    def __str__(self) -> str:
        margin = f"{self.extra_seconds:g} s over" if self.extra_seconds else f"{self.factor:g}x"
        return f"at {'least' if self.at_least else 'most'} {margin} {self.baseline}"

    def judge(self, seconds: float, baseline: float) -> Verdict:
        text = (
            f"{seconds - baseline:+.2f} s" if self.extra_seconds else f"{seconds / baseline:.2f}x"
        )
        limit = baseline * self.factor + self.extra_seconds
        return Verdict(text, seconds >= limit if self.at_least else seconds <= limit)


@dataclass(frozen=True)
class Scenario:
    name: str
    goal: Bound | None = None
    strike: Strike | None = None
    slowness: tuple[int, ...] = (1, 1, 1, 1)  # of each worker
    speculative: bool = True


def _signal_worker(number: signal.Signals, *, with_app_master: bool) -> Strike:
    def strike(running: cluster.Cluster) -> None:
        workers = (w for w in running.workers if cluster.has_app_master(w) == with_app_master)
        next(workers).signal_tree(number)

    return strike


_CALM = Scenario("four workers")
_THREE = Scenario("three workers", slowness=(1, 1, 1))
SCENARIOS = (
    _CALM,
    _THREE,
    Scenario(
        "a worker killed", Bound(_IDEAL, 1), _signal_worker(signal.SIGKILL, with_app_master=False)
    ),
    Scenario(
        "the AppMaster's worker killed",
        Bound(_IDEAL, 1),
        _signal_worker(signal.SIGKILL, with_app_master=True),
    ),
    Scenario(
        "the AppMaster's worker frozen",
        Bound(_IDEAL, 10),
        _signal_worker(signal.SIGSTOP, with_app_master=True),
    ),
    Scenario(
        "the master killed and restarted", Bound(_CALM.name, 1), cluster.Cluster.restart_master
    ),
    Scenario("a worker 10x slow", Bound(_THREE.name, factor=1.3), slowness=(1, 1, 1, 10)),
    Scenario(
        "the same, without speculation",
        Bound(_THREE.name, factor=2, at_least=True),
        slowness=(1, 1, 1, 10),
        speculative=False,
    ),
)


@dataclass
class Outcome:
    name: str
    samples: list[float] = field(default_factory=list)
    seconds: float | None = None  # their median
    goal: str | None = None
    verdict: Verdict | None = None
    failed: str | None = None


def measure(weft: Path, runs: int) -> Iterator[Outcome]:
    job = weft.resolve().parent / "tests/jobs/scripted.so"
    if not job.exists():
        raise Missing(f"{job} is not built; `make bench` builds it")
    env = {**weft_environment(weft), "JOB": str(job)}
    baselines = {_IDEAL: float(_IDEAL_SECONDS)}
    for scenario in SCENARIOS:
        goal = scenario.goal
        outcome = Outcome(scenario.name, goal=str(goal) if goal else None)
        try:
            outcome.samples = [_time(scenario, env) for _ in range(runs)]
        except Failed as failure:
            outcome.failed = str(failure)
        else:
            outcome.seconds = baselines[scenario.name] = statistics.median(outcome.samples)
            if goal and goal.baseline in baselines:
                outcome.verdict = goal.judge(outcome.seconds, baselines[goal.baseline])
        yield outcome


def _time(scenario: Scenario, env: Mapping[str, str]) -> float:
    with cache.scratch_directory() as name:
        directory = Path(name)
        (directory / "in").mkdir()
        for number in range(MAPS):
            (directory / f"in/{number:02}").write_text(f"!sleep $MAP_SECONDS\nmaps {number}\n")
        # Tasks inherit their worker's environment.
        workers = [{"MAP_SECONDS": str(MAP_SECONDS * slowness)} for slowness in scenario.slowness]
        with cluster.running(workers, 1, env, directory) as running:
            command = _JOB.format(speculative=str(scenario.speculative).lower())
            job = Process(command, running.env, directory / "job.log")
            if scenario.strike:
                time.sleep(STRIKE_SECONDS)
                scenario.strike(running)
            seconds = job.wait(_TIMEOUT_SECONDS).wall_seconds
        answer = (directory / "out/part-00000").read_text()
    if answer != f"maps\t{','.join(map(str, range(MAPS)))}\n":
        raise Failed(f"wrong answer: {answer!r}")
    return seconds
