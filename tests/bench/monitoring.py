"""The status listener with a long history and a large job, and what polling it costs a job."""

import argparse
import http.client
import json
import os
import random
import shutil
import socket
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cluster
from measure import Environment, weft_environment
from pages import page_times

POLLS_PER_SECOND = 100
MOST_SLOWDOWN = 0.03
SUBMITTERS = 4
REQUESTS_TIMED = 9


@dataclass(frozen=True)
class Bench:
    env: Environment
    directory: Path

    def weft(self, *arguments: str) -> Any:
        command = [self.env["WEFT"], *arguments, "--json"]
        done = subprocess.run(command, env=self.env, cwd=self.directory, capture_output=True)
        if done.returncode:
            raise SystemExit(done.stderr.decode(errors="replace"))
        return json.loads(done.stdout)

    def job(self, *arguments: str, output: str = "out") -> str:
        job: str = self.weft("run", *arguments, output)["id"]
        shutil.rmtree(self.directory / output)
        return job


class Listener:
    def __init__(self, link: str) -> None:
        self.address, self.credential = link.split("/")[2], link.partition("#")[2]

    def read(self, path: str) -> bytes:
        connection = http.client.HTTPConnection(self.address)
        connection.request("GET", path, headers={"Authorization": f"Bearer {self.credential}"})
        reply = connection.getresponse()
        body = reply.read()
        connection.close()
        if reply.status != http.client.OK:
            raise SystemExit(f"{path}: {body!r}")
        return body

    def read_timeline(self, job: str) -> int:
        attempts, page = 0, {"cursor": 0, "more": True}
        while page["more"]:
            text = self.read(f"/api/v1/jobs/{job}/timeline?cursor={page['cursor']}")
            whole = json.loads(text)
            attempts, page = attempts + len(whole["ended"]), whole
        return attempts

    @contextmanager
    def polled(self, path: str) -> Iterator[None]:
        """From a bare socket, as the poller's own work shares the cores with the job."""
        request = f"GET {path} HTTP/1.1\r\nHost: {self.address}\r\n"
        request += f"Authorization: Bearer {self.credential}\r\n\r\n"
        host, port = self.address.split(":")
        stop = threading.Event()

        def poll() -> float:
            with socket.create_connection((host, int(port))) as connection:
                replies, started, count = connection.makefile("rb"), time.monotonic(), 0
                while not stop.wait(started + count / POLLS_PER_SECOND - time.monotonic()):
                    connection.sendall(request.encode())
                    head = b"".join(iter(replies.readline, b"\r\n"))
                    assert head.startswith(b"HTTP/1.1 200"), head
                    replies.read(int(head.partition(b"Content-Length: ")[2].split()[0]))
                    count += 1
                return count / (time.monotonic() - started)

        with ThreadPoolExecutor(1) as pool:
            rate = pool.submit(poll)
            try:
                yield
            finally:
                stop.set()
        if rate.result() < 0.9 * POLLS_PER_SECOND:
            raise SystemExit(f"{path} answered only {rate.result():.0f} times a second")


def seconds_of(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def show(label: str, figure: str) -> None:
    print(f"{label:<58} {figure}", flush=True)


def show_memory(label: str, running: cluster.Cluster) -> None:
    status = Path(f"/proc/{running.master.tree()[0]}/status").read_text()
    show(label, f"{int(status.partition('RssAnon:')[2].split()[0]) / 1024:8.1f} MiB")


def fill_history(bench: Bench, running: cluster.Cluster, jobs: int) -> None:
    def tiny_job(number: int) -> str:
        return bench.job(
            "wordcount", f"-Dmapred.job.name=tiny {number}", "tiny", output=f"{number}"
        )

    (bench.directory / "tiny").write_text("a b a\n")
    with ThreadPoolExecutor(SUBMITTERS) as pool:
        for first, last in (0, jobs // 2), (jobs // 2, jobs):
            list(pool.map(tiny_job, range(first, last)))
            show_memory(f"the master's own memory after {last} jobs", running)


def measure_calls(bench: Bench, listener: Listener, job: str, jobs: int) -> None:
    for path in (
        "/status",
        "/metrics",
        "/api/v1/jobs",
        f"/api/v1/jobs?offset={max(jobs - 100, 0)}",
        "/api/v1/jobs?q=tiny+1&state=SUCCEEDED",
        "/ws/v1/cluster/apps",
        "/api/v1/jobs/JOB",
        "/api/v1/jobs/JOB/timeline",
        "/api/v1/jobs/JOB/attempts?state=FAILED",
        "/api/v1/jobs/JOB/tasks",
    ):
        read = partial(listener.read, path.replace("JOB", job))
        median = statistics.median(seconds_of(read) for _ in range(REQUESTS_TIMED))
        show(path, f"{1000 * median:8.1f} ms")
    label = f"the whole timeline, {listener.read_timeline(job)} attempts, parsed"
    show(label, f"{1000 * seconds_of(lambda: listener.read_timeline(job)):8.1f} ms")
    show("weft job list --json", f"{1000 * seconds_of(lambda: bench.weft('job', 'list')):8.1f} ms")


def measure_polling(bench: Bench, listener: Listener, megabytes: int, rounds: int) -> bool:
    words = [f"{random.Random(i).getrandbits(40):x}" for i in range(200_000)]
    pick = random.Random(0).choices
    block = "".join(" ".join(pick(words, k=9)) + "\n" for _ in range(100_000)).encode()
    with (bench.directory / "text").open("wb") as text:
        while text.tell() < megabytes << 20:
            text.write(block)
    paths = ["", "/status", "/metrics"]
    times: dict[str, list[float]] = {path: [] for path in paths}
    bench.job("wordcount", "text")
    for turn in range(rounds):
        for path in paths[turn % 3 :] + paths[: turn % 3]:
            with listener.polled(path) if path else nullcontext():
                times[path].append(seconds_of(lambda: bench.job("wordcount", "text")))
    alone = times.pop("")
    spread = f"{min(alone):.2f} to {max(alone):.2f}"
    show(
        f"wordcount of {megabytes} MiB, not polled", f"{statistics.median(alone):8.2f} s ({spread})"
    )
    slowdowns = {
        path: statistics.median(a / b for a, b in zip(polled, alone, strict=True)) - 1
        for path, polled in times.items()
    }
    for path, slowdown in slowdowns.items():
        show(f"with {path} polled {POLLS_PER_SECOND} times a second", f"{100 * slowdown:+8.1f} %")
    return max(slowdowns.values()) < MOST_SLOWDOWN


def measure_restart(listener: Listener, running: cluster.Cluster) -> None:
    def restart() -> None:
        running.restart_master()
        while True:
            with suppress(ConnectionError):
                listener.read("/api/v1/jobs")
                return
            time.sleep(0.001)

    show("from killing the master to a list of jobs", f"{1000 * seconds_of(restart):8.1f} ms")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weft", type=Path, default=Path("build/weft"))
    parser.add_argument("--jobs", type=int, default=10_000, help="in history")
    parser.add_argument("--tasks", type=int, default=50_000, help="of the large job")
    parser.add_argument("--megabytes", type=int, default=1024, help="input of the polled job")
    parser.add_argument("--rounds", type=int, default=15, help="of that job, polled and not")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="weft-monitoring-", dir="/var/tmp") as name:
        directory, slots = Path(name), len(os.sched_getaffinity(0))
        with cluster.running([{}], slots, weft_environment(options.weft), directory) as running:
            bench = Bench(running.env, directory)
            link = bench.weft("ui")["url"]
            listener = Listener(link)
            fill_history(bench, running, options.jobs)
            (directory / "lines").write_text("word\n" * options.tasks)
            job = bench.job("wordcount", "-Dmapred.input.format.class=n-line", "lines")
            kept = json.loads(listener.read("/api/v1/cluster"))["history"]
            show(f"history of {kept['jobs']} jobs", f"{kept['bytes'] / (1 << 20):8.1f} MiB")
            measure_calls(bench, listener, job, options.jobs)
            for label, seconds in page_times(link, job).items():
                show(label, f"{1000 * seconds:8.1f} ms")
            is_cheap = measure_polling(bench, listener, options.megabytes, options.rounds)
            measure_restart(listener, running)
    print(f"Polling {'meets' if is_cheap else 'MISSES'} its goal of under {MOST_SLOWDOWN:.0%}.")
    return 0 if is_cheap else 1


if __name__ == "__main__":
    raise SystemExit(main())
