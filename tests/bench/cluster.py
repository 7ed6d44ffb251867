"""A real weft cluster on loopback, for as long as one contender is measured."""

import json
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from errors import Failed
from measure import Environment, Process, Usage

_READY_SECONDS = 30
_FLAGS = '--master "$WEFT_MASTER" --secret-file "$WEFT_SECRET_FILE"'


@dataclass
class Cluster:
    env: Environment  # sends weft's commands to this cluster
    usages: list[Usage] = field(default_factory=list)  # one per daemon, once it has stopped


@contextmanager
def running(workers: int, slots: int, env: Environment, directory: Path) -> Iterator[Cluster]:
    listen, status = _free_addresses(2)
    secret = directory / "conf/secret"
    Process('"$WEFT" init conf', env, directory / "init.log").wait(_READY_SECONDS)
    cluster = Cluster({**env, "WEFT_MASTER": listen, "WEFT_SECRET_FILE": str(secret)})
    daemons: list[Process] = []
    with ExitStack() as stack:

        def start(name: str, arguments: str) -> None:
            daemon = Process(f'exec "$WEFT" {arguments}', cluster.env, directory / f"{name}.log")
            stack.callback(lambda: cluster.usages.append(daemon.stop()))
            daemons.append(daemon)

        start(
            "master",
            f'master --state "$PWD/state" --listen {listen} --status {status}'
            ' --secret-file "$WEFT_SECRET_FILE"',
        )
        _await_workers(0, daemons, cluster.env, directory)
        for name in (f"worker-{number}" for number in range(workers)):
            start(name, f'worker --scratch "$PWD/{name}" --slots {slots} {_FLAGS}')
        _await_workers(workers, daemons, cluster.env, directory)
        yield cluster


def _free_addresses(count: int) -> list[str]:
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
