"""A real weft cluster on loopback, for as long as one contender is measured."""

import json
import signal
import socket
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from errors import Failed
from measure import Environment, Process, Usage

_READY_SECONDS = 30
_FLAGS = '--master "$WEFT_MASTER" --secret-file "$WEFT_SECRET_FILE"'


class Cluster:
    def __init__(self, env: Environment, directory: Path, stack: ExitStack) -> None:
        listen, self._status = free_addresses(2)
        secret = directory / "conf/secret"
        # Sends weft's commands to this cluster.
        self.env = {**env, "WEFT_MASTER": listen, "WEFT_SECRET_FILE": str(secret)}
        self.usages: list[Usage] = []  # one per daemon, once it has stopped
        self.workers: list[Process] = []
        self._directory, self._stack = directory, stack
        self.master = self._start_master()

    def add_worker(self, slots: int, env: Environment) -> None:
        name = f"worker-{len(self.workers)}"
        arguments = f'worker --scratch "$PWD/{name}" --slots {slots} {_FLAGS}'
        self.workers.append(self._start(name, arguments, env))

    def restart_master(self) -> None:
        self.master.signal_tree(signal.SIGKILL)
        self.master.ends_within(_READY_SECONDS)
        self.master = self._start_master()

    def _start_master(self) -> Process:
        arguments = (
            f'master --state "$PWD/state" --listen "$WEFT_MASTER" --status {self._status}'
            ' --secret-file "$WEFT_SECRET_FILE"'
        )
        return self._start("master", arguments, {})

    def _start(self, name: str, arguments: str, env: Environment) -> Process:
        log = self._directory / f"{name}.log"
        daemon = Process(f'exec "$WEFT" {arguments}', {**self.env, **env}, log)
        self._stack.callback(lambda: self.usages.append(daemon.stop()))
        return daemon


@contextmanager
def running(
    workers: Sequence[Environment], slots: int, env: Environment, directory: Path
) -> Iterator[Cluster]:
    """`workers` has what to add to each one's environment."""
    Process('"$WEFT" init conf', env, directory / "init.log").wait(_READY_SECONDS)
    with ExitStack() as stack:
        cluster = Cluster(env, directory, stack)
        _await_workers(0, [cluster.master], cluster.env, directory)
        for worker_env in workers:
            cluster.add_worker(slots, worker_env)
        _await_workers(len(workers), [cluster.master, *cluster.workers], cluster.env, directory)
        yield cluster


def has_app_master(worker: Process) -> bool:
    for pid in worker.tree():
        with suppress(OSError):  # it has ended
            if Path(f"/proc/{pid}/cmdline").read_bytes().startswith(b"weft\0appmaster"):
                return True
    return False


def free_addresses(count: int) -> list[str]:
    with ExitStack() as stack:  # held together, so that the ports differ
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        ports = [listener.getsockname()[1] for listener in held]
    return [f"127.0.0.1:{port}" for port in ports]


def _await_workers(count: int, daemons: list[Process], env: Environment, directory: Path) -> None:
    command = f'"$WEFT" node list --json {_FLAGS} >nodes.json'
    deadline = time.monotonic() + _READY_SECONDS
    while time.monotonic() < deadline:
        with suppress(Failed, json.JSONDecodeError):  # the master may not be listening yet
            Process(command, env, directory / "nodes.log").wait(_READY_SECONDS)
            if len(json.loads((directory / "nodes.json").read_text())) == count:
                return
        for daemon in daemons:
            if daemon.ends_within(0):
                raise daemon.failure("a daemon exited while the cluster was starting")
        time.sleep(0.05)
    raise daemons[-1].failure(f"the master did not list {count} workers in {_READY_SECONDS} s")
