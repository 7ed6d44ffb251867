"""Runs of tests/jobs/scripted.c, whose input says what each task does."""

import collections
import fcntl
import json
import subprocess

from harness import BUILD, define, read_parts, wait_until

SCRIPTED = BUILD / "tests/jobs/scripted.so"
NO_BACKUPS = {"mapreduce.map.speculative": "false", "mapreduce.reduce.speculative": "false"}


def records(name, count=30):
    """Lines for one map, with keys for each of up to ten reducers."""
    return [f"key{number % 100} {name}-{number}" for number in range(count)]


def plain_maps(count):
    return [records(f"map{number}") for number in range(count)]


def in_reducer(number, command):
    return f"?{command} #{number}"


class Barrier:
    """Holds the tasks that run its `command` until it opens."""

    def __init__(self, path):
        self.lock = path.open("w")
        fcntl.flock(self.lock, fcntl.LOCK_EX)
        self.log = path.with_suffix(".arrivals")
        self.log.touch()
        self.command = f"echo $PPID >>{self.log}; flock -s {path} true"

    def arrivals(self):
        return [int(pid) for pid in self.log.read_text().split()]

    def reached(self, count=1):
        """Return the containers that have come, in order, once there are `count`."""
        wait_until(lambda: len(self.arrivals()) >= count, f"{count} tasks at {self.log.stem}")
        return self.arrivals()

    def open(self):
        self.lock.close()


class Job:
    """A running `weft run`, with one map for each list of lines in `maps`. Without `backups`, a
    task that a test holds up gets no speculative attempt."""

    def __init__(
        self, client, directory, maps, reduces=3, settings=None, output=None, backups=False
    ):
        self.maps, self.reduces = maps, reduces
        self.input, self.output = directory / "in", output or directory / "out"
        self.input.mkdir(parents=True)
        for number, lines in enumerate(maps):
            (self.input / f"{number:03}").write_text("".join(f"{line}\n" for line in lines))
        settings = {
            "weft.rules": "hadoop",  # which gives each file a map
            "mapreduce.job.maps": 1,
            "mapreduce.job.reduces": reduces,
            **({} if backups else NO_BACKUPS),
            **(settings or {}),
        }
        self.stdout, self.stderr = directory / "client.json", directory / "client.log"
        with self.stdout.open("w") as stdout, self.stderr.open("w") as stderr:
            args = [SCRIPTED, "--json", *define(settings), self.input, self.output]
            self.client = client.start("run", *args, stdout=stdout, stderr=stderr)

    @property
    def id(self):
        def announced():
            return self.stderr.read_text().partition("Running job: ")[2].split()

        return wait_until(announced, "the job's id")[0]

    def ended(self):
        return self.client.poll() is not None

    def wait(self, seconds=60):
        """Return the final status."""
        try:
            self.client.wait(seconds)
        except subprocess.TimeoutExpired:
            self.client.kill()
            raise AssertionError(f"the job hangs:\n{self.stderr.read_text()}") from None
        assert self.stdout.read_text(), self.stderr.read_text()
        status = json.loads(self.stdout.read_text())
        succeeded = status["state"] == "SUCCEEDED"
        assert (self.client.returncode == 0) == succeeded, self.stderr.read_text()
        return status

    def succeeds(self):
        """Wait for the right output, and return the status. Commands must have printed nothing."""
        status = self.wait()
        assert status["state"] == "SUCCEEDED", self.stderr.read_text()
        assert read_parts(self.output) == self.expected_parts()
        return status

    def fails(self):
        """Wait for the job to fail without output, and return what the client said."""
        assert self.wait()["state"] == "FAILED"
        assert not self.output.exists()
        return self.stderr.read_text()

    def expected_parts(self):
        pairs = [[line.split(" ") for line in lines if line[0] not in "!?+"] for lines in self.maps]
        if not self.reduces:
            return ["".join(f"{key}\t{value}\n" for key, value in part).encode() for part in pairs]
        groups, parts = collections.defaultdict(list), [b""] * self.reduces
        for key, value in sum(pairs, []):
            groups[key].append(value)
        for key in sorted(groups):
            parts[int(key[-1]) % self.reduces] += f"{key}\t{','.join(groups[key])}\n".encode()
        return parts
