"""The jobs of tests/jobs, and what the tests need to judge a job's result."""

import collections
import os
import subprocess
from pathlib import Path

from harness import BUILD, define, wait_until

OBEY = BUILD / "tests/jobs/obey.so"
MAP_PER_LINE = define({"mapred.input.format.class": "n-line"})


def counters_of(status):
    """A job's counters by name, without their groups. One that is absent is 0."""
    groups = status["counters"].values()
    return collections.Counter({name: n for group in groups for name, n in group.items()})


def gnu(*command):
    """The output of one of the system's tools, in the C locale."""
    done = subprocess.run(command, capture_output=True, env={**os.environ, "LC_ALL": "C"})
    assert done.returncode in (0, 1) and not done.stderr, done.stderr  # 1 is grep's "none"
    return done.stdout


def hadoop_partition(key, count):
    """HashPartitioner for a Text key."""
    code = 1
    for byte in key:
        code = (31 * code + (byte - 256 if byte > 127 else byte)) & 0xFFFFFFFF
    return (code & 0x7FFFFFFF) % count


def write_orders(directory, *orders):
    """An input file for OBEY."""
    path = directory / "orders"
    path.write_text("".join(f"{order}\n" for order in orders))
    return path


def detach(cluster, directory, orders, *options):
    """Start OBEY with a map for each order, and return the job's id."""
    paths = write_orders(directory, *orders), directory / "out"
    return cluster.run("run", OBEY, "--detach", *MAP_PER_LINE, *options, *paths).stdout.strip()


class Gate:
    """Holds the maps that get its `order` until it opens, at the latest when its `with` ends."""

    def __init__(self, directory):
        self.path = directory / "gate"
        self.order = f"wait {self.path}"

    def await_maps(self, count):
        """Return the process ids of the maps at the gate."""

        def arrived():
            pids = [int(path.suffix[1:]) for path in self.path.parent.glob("gate.*")]
            return len(pids) >= count and pids

        return wait_until(arrived, f"{count} maps at the gate")

    def open(self):
        self.path.touch()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.open()


Process = collections.namedtuple("Process", "pid parent argv")


def processes_of(client):
    """The living processes that `client` started, and theirs, known by their environment."""
    marker = f"TMPDIR={client.scratch}".encode()
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            if marker in (entry / "environ").read_bytes().split(b"\0"):
                parent = int((entry / "stat").read_text().rpartition(")")[2].split()[1])
                argv = (entry / "cmdline").read_text().split("\0")[:-1]
                found.append(Process(int(entry.name), parent, argv))
        except OSError:  # it has ended, or is another user's
            continue
    return found
