"""Runs shell commands and accounts for the time and memory of their whole process tree.

A child of Python starts with Python's size as its ru_maxrss, even across exec. So a small shell
forks the command and exits, and this process, as a subreaper, inherits the command and waits for
it. The command is held at a pipe until the clock starts, so the shell's start-up is not timed.
"""

import ctypes
import os
import select
import signal
import subprocess
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from errors import Failed

Environment = Mapping[str, str]

_PR_SET_CHILD_SUBREAPER = 36
_LAUNCHER = '(read -r; eval "$1" </dev/null) <&0 >&2 & echo $!'
_STOP_SECONDS = 10
_LOG_TAIL_LINES = 10


@dataclass(frozen=True)
class Usage:
    wall_seconds: float
    cpu_seconds: float
    peak_bytes: int  # resident, of the largest single process


def weft_environment(weft: Path) -> Environment:
    # The caller's WEFT_MASTER or WEFT_CONF would send the job to some other cluster.
    inherited = {name: os.environ[name] for name in os.environ if not name.startswith("WEFT_")}
    return {**inherited, "LC_ALL": "C", "WEFT": str(weft.resolve())}


def _tree(pid: int) -> list[int]:
    pids = [pid]
    with suppress(OSError):  # it has ended
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                pids += _tree(int(child))
    return pids


class Process:
    """A running bash command, with its output in `log`. End it with wait() or stop()."""

    def __init__(self, command: str, env: Environment, log: Path) -> None:
        if ctypes.CDLL(None, use_errno=True).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
            raise OSError(ctypes.get_errno(), "cannot become a subreaper")
        self._log = log
        with log.open("wb") as log_file:
            launcher = subprocess.Popen(
                ["bash", "-uo", "pipefail", "-c", _LAUNCHER, "bench", command],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log_file,
                cwd=log.parent,
                env=env,
                start_new_session=True,
            )
        assert launcher.stdin and launcher.stdout
        with launcher.stdin, launcher.stdout:  # closing stdin lets the command go
            self._pid = int(launcher.stdout.readline())
            self._group = launcher.pid
            launcher.wait()
            self._pidfd = os.pidfd_open(self._pid)
            self._started = time.perf_counter()

    def ends_within(self, seconds: float) -> bool:
        return bool(select.select([self._pidfd], [], [], seconds)[0])

    def failure(self, what: str) -> Failed:
        tail = self._log.read_text(errors="replace").splitlines()[-_LOG_TAIL_LINES:]
        return Failed("\n".join([what, *tail]))

    def wait(self, timeout: float) -> Usage:
        """Raises Failed unless the command exits with status 0 in time."""
        try:
            if not self.ends_within(timeout):
                raise self.failure(f"still running after {timeout:g} s")
        except BaseException:  # Ctrl-C too, which does not reach another session by itself
            self.stop()
            raise
        status, usage = self._reap()
        if status != 0:
            raise self.failure(f"exit status {status}")
        return usage

    def tree(self) -> list[int]:
        """Its pid, then those of its descendants."""
        return _tree(self._pid)

    def signal_tree(self, number: signal.Signals) -> None:
        """As if it had happened to the whole host."""
        for pid in self.tree():
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    def stop(self) -> Usage:
        self._signal(signal.SIGTERM)
        self._signal(signal.SIGCONT)
        if not self.ends_within(_STOP_SECONDS):
            self._signal(signal.SIGKILL)
        return self._reap()[1]

    def _signal(self, number: signal.Signals) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._group, number)

    def _reap(self) -> tuple[int, Usage]:
        _, status, own = os.wait4(self._pid, 0)
        wall = time.perf_counter() - self._started
        os.close(self._pidfd)
        # Descendants that nobody waited for are now our children, and count as well.
        usages = [own]
        deadline = time.monotonic() + _STOP_SECONDS
        with suppress(ChildProcessError):
            while True:
                pid, _, orphan = os.wait4(-self._group, os.WNOHANG)
                if pid:
                    usages.append(orphan)
                elif time.monotonic() > deadline:
                    self._signal(signal.SIGKILL)
                time.sleep(0.001)
        cpu = sum(usage.ru_utime + usage.ru_stime for usage in usages)
        peak = max(usage.ru_maxrss for usage in usages) * 1024
        return os.waitstatus_to_exitcode(status), Usage(wall, cpu, peak)
