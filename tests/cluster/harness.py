"""Real weft processes for the tests."""

import json
import os
import signal
import socket
import subprocess
import time
from collections import deque
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("WEFT_BUILD", ROOT / "build"))
WEFT = BUILD / "weft"
IS_SANITIZED = BUILD.name.startswith(("address", "thread"))

# A script's `make test &` ignores SIGINT. Daemons would inherit that, and miss one as they start.
signal.signal(signal.SIGINT, signal.default_int_handler)


def wait_until(condition, what, seconds=30):
    """Return the first true value of condition()."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.01)
    return value


reserved_ports = deque()


def free_address():
    """Its port stays bound, so that the kernel gives it to nobody else, and a server that sets
    SO_REUSEADDR can still listen there."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    reserved_ports.append(holder)
    if len(reserved_ports) > 200:
        reserved_ports.popleft().close()
    return f"127.0.0.1:{holder.getsockname()[1]}"


def read_parts(output):
    assert (output / "_SUCCESS").exists()
    return [part.read_bytes() for part in sorted(output.glob("part-*"))]


def write_file(path, content):
    """Of text or bytes, with the directories above it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def run_tool(*command, **options):
    """All that a program prints, which must succeed."""
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def define(settings):
    return [f"-D{name}={value}" for name, value in settings.items()]


class Client:
    """Runs weft commands. With no master in `env`, jobs get a private cluster."""

    def __init__(self, home):
        self.home = home
        self.scratch = home / "tmp"
        self.scratch.mkdir(parents=True)
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(("WEFT_", "AWS_"))}
        self.env.update(AWS_CONFIG_FILE=os.devnull, AWS_SHARED_CREDENTIALS_FILE=os.devnull)
        self.env.update(TMPDIR=str(self.scratch), XDG_STATE_HOME=str(home / "state-home"))
        self.env.update(XDG_CACHE_HOME=str(home / "cache-home"))

    def start(self, *args, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "env": self.env, **options}
        return subprocess.Popen([WEFT, *map(str, args)], text=True, errors="replace", **options)

    def attempt(self, *args, timeout=120, **options):
        with self.start(*args, **options) as process:
            try:
                stdout, stderr = process.communicate(timeout=timeout)
            finally:
                process.kill()
        return subprocess.CompletedProcess(args, process.returncode, stdout, stderr)

    def run(self, *args, **options):
        done = self.attempt(*args, **options)
        assert done.returncode == 0, done.stderr
        return done

    def fail(self, *args, **options):
        """Run a command that must fail, and return what it said."""
        done = self.attempt(*args, **options)
        assert done.returncode > 0, done.stderr
        return done.stderr

    def json(self, *args, **options):
        return json.loads(self.run(*args, "--json", **options).stdout)


class Cluster(Client):
    """A master and workers on loopback, and a client of theirs. Use it in a `with`."""

    def __init__(self, home, workers=3, slots=1):
        super().__init__(home)
        self.address, self.status_address = free_address(), free_address()
        self.run("init", home)
        self.env.update(WEFT_MASTER=self.address, WEFT_SECRET_FILE=str(home / "secret"))
        self.daemons, self.workers = [], []
        self.start_master()
        for _ in range(workers):
            self.start_worker("--slots", slots)

    def daemon(self, name, *args, **options):
        with (self.home / f"{name}.log").open("a") as log:
            self.daemons.append(self.start(*args, stdout=log, stderr=log, **options))
        return self.daemons[-1]

    def start_master(self, **options):
        args = ["--state", self.home / "state", "--listen", self.address]
        self.master = self.daemon(
            "master", "master", *args, "--status", self.status_address, **options
        )

    def kill_master(self):
        self.master.kill()
        self.master.wait()

    def restart_master(self, workers):
        self.kill_master()
        self.start_master()
        self.await_workers(workers)

    def start_worker(self, *args, name=None, **options):
        """The same name gives the same scratch directory, as for a restart."""
        name = name or f"worker-{len(self.workers)}"
        self.workers.append(
            self.daemon(name, "worker", "--scratch", self.home / name, *args, **options)
        )
        return self.workers[-1]

    def await_workers(self, count):
        def joined():
            done = self.attempt("node", "list", "--json")
            return done.returncode == 0 and len(json.loads(done.stdout)) == count

        wait_until(joined, f"{count} workers")

    def __enter__(self):
        try:
            self.await_workers(len(self.workers))
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for daemon in self.daemons:
            daemon.send_signal(signal.SIGINT)  # SIGTERM would have a worker drain
        for daemon in self.daemons:
            try:
                daemon.wait(20)
            finally:
                daemon.kill()
        for log in self.home.glob("*.log"):
            text = log.read_text(errors="replace")
            assert "Sanitizer" not in text and "runtime error" not in text, text
