"""One run of the chaos test: a new cluster, a job, some faults, and the verdict."""

import random
import re
import time
from contextlib import ExitStack

from faults import FAULTS, after
from fragile import FragileCluster
from harness import read_parts
from jobs import counters_of
from namespaces import Network, SmallDisk
from scripted import in_reducer, records

MOST_FAULTS = 3  # a fourth may rightly use up a task's or the AppMaster's attempts
HANG_SECONDS = 120
JOB_SECONDS = 0.7  # roughly, without faults
SHAPES = [(3, False), (3, True), (0, False)]  # reducers, and whether the maps toss
DATA_COUNTERS = re.compile(
    r"(Map|Reduce) (input|output) .*|Bytes (Read|Written)|Shuffled Maps |keys|maps"
)

# Each attempt of a map sends its own random number to every reducer, and all must get the same one.
_TOSS = "!n=$(od -An -N8 -tx8 /dev/urandom); for r in 0 1 2; do echo toss$r$n; done"
_TOSSED = re.compile(rb"^toss\d\t(.*)\n", re.MULTILINE)


def start_job(cluster, reduces, tosses, settings):
    maps = [["!sleep 0.15", "+maps", *records(f"map{number}", 300)] for number in range(6)]
    for number in range(reduces):
        maps[0].append(in_reducer(number, f"sleep 0.{1 + number}"))
    for lines in maps if tosses else []:
        lines.append(_TOSS)
    return cluster.job(maps, reduces=reduces, settings=settings, backups=True)


def result_of(job, status):
    """What a job with faults must share with one without."""
    parts = read_parts(job.output)
    tosses = {tuple(_TOSSED.findall(part)) for part in parts}
    assert len(tosses) == 1, f"reducers read different versions of a map: {tosses}"
    counters = counters_of(status)
    return {
        "files": sorted(path.name for path in job.output.iterdir()),
        "parts": [_TOSSED.sub(b"", part) for part in parts],
        "counters": {name: n for name, n in counters.items() if DATA_COUNTERS.fullmatch(name)},
    }


def fault_free_result(home, shape):
    with FragileCluster(home) as cluster:
        job = start_job(cluster, *shape, {})
        result = result_of(job, job.wait())
        assert result["parts"] == job.expected_parts()
        return result


class Run:
    """The seed fixes the job, the faults and their moments; not how processes interleave."""

    def __init__(self, seed, home, fault_names):
        self.home, self.rng = home, random.Random(seed)
        weights = [FAULTS[name].weight for name in fault_names]
        self.names = [fault_names[seed % len(fault_names)]]  # so that a few runs try each kind
        self.names += self.rng.choices(fault_names, weights, k=self.rng.randrange(MOST_FAULTS))
        self.shape = self.rng.choices(SHAPES, [2, 2, 1])[0]
        self.settings = {
            "mapreduce.job.reduce.slowstart.completedmaps": self.rng.choice([0.05, 1]),
            "mapreduce.reduce.shuffle.input.buffer.percent": self.rng.choice([0.7, 0.7, 0]),
        }
        self.story, self.waiting = [], []
        self.struck = set()  # the faults that found something to strike
        self.may_be_killed = self.must_be_killed = False
        self.started = time.monotonic()

    def note(self, event):
        self.story.append(f"{time.monotonic() - self.started:7.3f} s  {event}")
        self.struck.add(self.current)

    def begin(self, fault, rng, delay=0):
        self.waiting.append((fault.title, fault(self, rng), after(delay)))

    def _step(self, everything):
        waiting, self.waiting = self.waiting, []
        for self.current, steps, condition in waiting:
            if everything or condition():
                condition = next(steps, None)
            if condition:
                self.waiting.append((self.current, steps, condition))

    def _set_up(self, stack):
        self.home.mkdir()
        needs = {FAULTS[name].needs for name in self.names}
        weak, disks, network = self.rng.randrange(3), {}, None
        if "disk" in needs:
            self.disk = stack.enter_context(SmallDisk(self.home / "disk", 48))
            disks[weak] = [self.disk.path]
        if "network" in needs:
            names = ["master", "worker-0", "worker-1", "worker-2"]
            network = stack.enter_context(Network(names))
        self.cluster = stack.enter_context(FragileCluster(self.home, disks=disks, network=network))
        self.weak_host = self.cluster.hosts[weak]

    def _torment(self):
        """Returns the output's identity and files as they were first seen."""
        output, first_seen = self.job.output, None
        self.started = time.monotonic()
        for name in self.names:
            rng = random.Random(self.rng.random())
            delay = 0 if name == "at-commit-point" else rng.uniform(0, JOB_SECONDS)
            self.begin(FAULTS[name], rng, delay)
        hangs = after(HANG_SECONDS)
        while not self.job.ended() and not hangs():
            self._step(everything=False)
            if not first_seen and output.exists():
                first_seen = output.stat().st_ino, read_parts(output)
            time.sleep(0.01 if time.monotonic() - self.started < 3 else 0.04)
        return first_seen

    def execute(self, expected):
        """Raises AssertionError if the run fails. `expected` has the result for each shape."""
        with ExitStack() as stack:
            self._set_up(stack)
            self.job = job = start_job(self.cluster, *self.shape, self.settings)
            self.story.append(f"{job.id}: {self.shape}, {self.settings}")
            first_seen = self._torment()
            status = job.wait(0)
            struck = set(self.struck)
            self.story.append(f"{time.monotonic() - self.started:7.3f} s  {status['state']}")
            while self.waiting:
                self._step(everything=True)
            self.struck = struck
            self.cluster.await_tidy()
            for daemon in [self.cluster.master, *(host.daemon for host in self.cluster.hosts)]:
                assert daemon.poll() is None, f"{daemon.args[1]} exited with {daemon.returncode}"

            if self.may_be_killed and status["state"] == "KILLED":
                assert not first_seen and not job.output.exists(), "a killed job has output"
                return
            assert not self.must_be_killed, "the kill was accepted, yet the job was not killed"
            assert status["state"] == "SUCCEEDED", job.stderr.read_text()
            result = result_of(job, status)
            for what, value in expected[self.shape].items():
                shown = "" if what == "parts" else f": {result[what]}, not {value}"
                assert result[what] == value, f"wrong {what}{shown}"
            last_seen = job.output.stat().st_ino, read_parts(job.output)
            assert first_seen in (None, last_seen), "the output changed after it appeared"
