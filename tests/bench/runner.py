"""Puts the contenders through one workload."""

import os
import shutil
import statistics
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import answers
import cache
import cluster
import memory_limit
import tools
from contenders import CONTENDERS
from errors import Failed, Missing
from measure import Environment, Process, Usage, weft_environment
from options import CORES, Options
from results import Comparison, Result
from workloads import Workload

# A first run shorter than this is only a warm-up: fresh memory and cold caches would distort it.
_WARM_UP_SECONDS = 10
_BIG_INPUT_BYTES = 50_000_000


def compare(workload: Workload, options: Options) -> Comparison:
    try:
        source = workload.dataset(options.size)
    except Missing as missing:
        return Comparison(workload, skipped=str(missing))
    results = list(_entries(workload, options))
    for result in results:
        try:
            with cache.scratch_directory() as scratch:
                _Trial(workload, result, options, source, Path(scratch)).run()
        except Missing as missing:
            result.skipped = str(missing)
        except Failed as failure:
            result.failed = str(failure)
    expected = workload.digest(source) if workload.keeps_lines else None
    return Comparison(workload, results, expected)


def _entries(workload: Workload, options: Options) -> Iterator[Result]:
    for contender in CONTENDERS:
        wanted = contender.runs_weft or contender.name in options.peers
        if wanted and contender.command(workload.job):
            yield Result(contender, workers=0)
            on_clusters = contender.runs_weft and contender.on_clusters
            if on_clusters and options.cluster and not workload.memory_limit:
                yield Result(contender, workers=options.cluster)


class _Trial:
    """One contender's back-to-back runs, which fill in its Result."""

    def __init__(
        self, workload: Workload, result: Result, options: Options, source: Path, scratch: Path
    ) -> None:
        self.workload = workload
        self.result = result
        self.options = options
        self.source = source
        self.scratch = scratch
        self.output = scratch / "output"
        self.jobs_run = 0

    def run(self) -> None:
        env = self._environment()
        deque(answers.blocks(self.source), maxlen=0)  # brings the input into the page cache
        daemons: list[Usage] = []
        if workers := self.result.workers:
            with cluster.running([{}] * workers, self.options.slots, env, self.scratch) as running:
                samples = self._sample(running.env)
            daemons = running.usages
        else:
            samples = self._sample(env)

        if key := self.workload.sorted_by.get(self.result.contender.name):
            answers.check_order(self.output, key)
        self.result.answer = self.workload.digest(self.output)
        self.result.wall_samples = [sample.wall_seconds for sample in samples]
        # Daemons are accounted for only when they exit, so each job is charged an equal share.
        daemon_cpu = sum(daemon.cpu_seconds for daemon in daemons) / self.jobs_run
        self.result.usage = Usage(
            wall_seconds=statistics.median(self.result.wall_samples),
            cpu_seconds=statistics.median(sample.cpu_seconds for sample in samples) + daemon_cpu,
            peak_bytes=max(usage.peak_bytes for usage in samples + daemons),
        )

    def _environment(self) -> Environment:
        return {
            **weft_environment(self.options.weft),
            "IN": str(self.source),
            "OUT": str(self.output),
            "CORES": str(CORES),
            "JOBS": str(tools.JOBS),
            **self.result.contender.tools(),
        }

    def _sample(self, env: Environment) -> list[Usage]:
        first = self._run_job(env)
        if self.result.contender.jvm and self.source.stat().st_size >= _BIG_INPUT_BYTES:
            return [first]
        samples = [first] if first.wall_seconds >= _WARM_UP_SECONDS else []
        while len(samples) < self.options.runs:
            samples.append(self._run_job(env))
        return samples

    def _run_job(self, env: Environment) -> Usage:
        if self.output.is_dir():
            shutil.rmtree(self.output)
        self.output.unlink(missing_ok=True)
        os.sync()  # earlier runs' write-back must not land in this one's time
        self.jobs_run += 1
        command = self.result.contender.command(self.workload.job)
        assert command
        with memory_limit.command_prefix(self.workload.memory_limit) as prefix:
            process = Process(prefix + command, env, self.scratch / "job.log")
            return process.wait(self.options.timeout)
