"""The kinds of job in a soak. Each makes its own input, and checks how the job ended."""

import collections
import json
import random
import signal
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness import BUILD, ROOT, Cluster, read_parts, wait_until

Status = dict[str, Any]
TWO_TRIES = "-Dmapreduce.map.maxattempts=2"


class Trial:
    """One job's directory, with random lines of words in the files of `input`."""

    def __init__(self, cluster: Cluster, home: Path, seed: str) -> None:
        self.cluster, self.home, self.random = cluster, home, random.Random(seed)
        self.input, self.output = home / "in", home / "out"
        self.input.mkdir(parents=True)
        self.shape = [f"-Dmapreduce.job.{kind}={self.pick(1, 3)}" for kind in ("maps", "reduces")]
        self.lines = [self._line() for _ in range(self.pick(10, 2000))]
        self.write(self.lines)

    def pick(self, least: int, most: int) -> int:
        return self.random.randint(least, most)

    def _line(self) -> str:
        return " ".join(f"w{self.pick(0, 300)}" for _ in range(self.pick(1, 6)))

    def write(self, lines: list[str]) -> None:
        for name, share in ("a", lines[:5]), ("b", lines[5:]):
            (self.input / name).write_text("".join(f"{line}\n" for line in share))

    def run(self, *job: object) -> list[object]:
        """The arguments of `weft run`."""
        return ["run", *job, *self.shape, self.input, self.output]

    def stream(self, *options: object) -> list[object]:
        return ["streaming", *self.shape, "-input", self.input, "-output", self.output, *options]

    def succeeds(self, args: list[object], lines: list[str], in_order: bool = True) -> Status:
        status: Status = self.cluster.json(*args)
        written = b"".join(read_parts(self.output)).decode().splitlines()
        assert written == lines if in_order else sorted(written) == sorted(lines), "wrong answer"
        return status

    def fails(self, args: list[object], cause: str) -> Status:
        done = self.cluster.attempt(*args, "--json")
        assert done.returncode == 1 and cause in done.stderr, done.stderr
        return self.ended_as("FAILED", json.loads(done.stdout))

    def ended_as(self, state: str, status: Status) -> Status:
        assert status["state"] == state, status
        assert not self.output.exists(), f"a {state} job has output"
        return status

    def word_counts(self) -> list[str]:
        counts = collections.Counter(" ".join(self.lines).split())
        return [f"{word}\t{count}" for word, count in counts.items()]

    def endless(self) -> list[object]:
        return self.stream("-mapper", f"sh -c 'touch {self.home}/started; exec sleep 600'")

    def await_start(self) -> None:
        wait_until((self.home / "started").exists, "a map to start", 120)

    def kill(self, job: str) -> Status:
        self.cluster.run("job", "kill", job)
        return self.ended_as("KILLED", self.cluster.json("job", "status", job))


def wordcount(trial: Trial) -> Status:
    return trial.succeeds(trial.run("wordcount"), trial.word_counts(), in_order=False)


def sort(trial: Trial) -> Status:
    args = trial.run("sort", "-Dmapreduce.map.output.compress=true")
    return trial.succeeds(args, sorted(trial.lines))


def grep(trial: Trial) -> Status:
    return trial.succeeds(trial.run("grep", "w7"), [line for line in trial.lines if "w7" in line])


def groupby(trial: Trial) -> Status:
    trial.write([f"{word}\t1" for word in " ".join(trial.lines).split()])
    args = trial.run("groupby", "--key", 1, "--sum", 2)
    return trial.succeeds(args, trial.word_counts(), in_order=False)


def c_job(trial: Trial) -> Status:
    args = trial.run(ROOT / "examples/wordcount.c")
    return trial.succeeds(args, trial.word_counts(), in_order=False)


def several_steps(trial: Trial) -> Status:
    starts = {f"n{number}": trial.pick(1, 3) for number in range(8)}
    trial.write([f"{start} {name}" for name, start in starts.items()])
    args = trial.run(BUILD / "tests/jobs/countdown.so")
    rounds = ",".join(map(str, range(max(starts.values()))))
    return trial.succeeds(args, [f"0 {name},{rounds}" for name in starts])


def streaming(trial: Trial) -> Status:
    """It ships a script that no other job has, and writes a log and a counter."""
    script = trial.home / "words.sh"
    script.write_text(f"""echo in {trial.home} >&2
        echo reporter:counter:soak,{trial.home.name},1 >&2
        tr ' ' '\\n' | sed 's/.*/LongValueSum:&\\t1/'\n""")
    args = trial.stream("-files", script, "-mapper", "sh words.sh", "-reducer", "aggregate")
    return trial.succeeds(args, trial.word_counts(), in_order=False)


def killed_task(trial: Trial) -> Status:
    """The first map to start kills its container."""
    mapper = f"sh -c 'if mkdir {trial.home}/once; then kill -9 $PPID; else cat; fi'"
    lines = [f"{line}\t" for line in trial.lines]
    return trial.succeeds(trial.stream("-mapper", mapper), lines, in_order=False)


def failing_command(trial: Trial) -> Status:
    return trial.fails(trial.stream(TWO_TRIES, "-mapper", "sh -c 'echo no >&2; exit 7'"), "7")


def failing_reducer(trial: Trial) -> Status:
    args = trial.run(BUILD / "tests/jobs/picky.so", f"-Dpicky.reduce={trial.lines[0]}")
    return trial.fails(args, "will not reduce this")


def damaged_input(trial: Trial) -> Status:
    (trial.input / "a").rename(trial.input / "a.gz")
    return trial.fails(trial.run("wordcount"), "a.gz")


def killed_at_once(trial: Trial) -> Status:
    return trial.kill(trial.cluster.json(*trial.endless(), "--detach")["id"])


def killed_while_running(trial: Trial) -> Status:
    job = trial.cluster.json(*trial.endless(), "--detach")["id"]
    trial.await_start()
    return trial.kill(job)


def interrupted(trial: Trial) -> Status:
    with trial.cluster.start(*trial.endless(), "--json") as client:
        try:
            trial.await_start()
            client.send_signal(signal.SIGINT)
            stdout, _ = client.communicate(timeout=120)
        finally:
            client.kill()
    return trial.ended_as("KILLED", json.loads(stdout))


Kind = Callable[[Trial], Status]

# Twenty jobs, of which three fail and three are killed.
MIX: list[Kind] = [
    *[wordcount, sort, c_job, several_steps] * 2,
    *[streaming] * 3,
    *[grep, groupby, killed_task],
    *[failing_command, failing_reducer, damaged_input],
    *[killed_at_once, killed_while_running, interrupted],
]
