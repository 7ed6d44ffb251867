"""A job on S3, beside downloading with rclone, running locally and uploading with rclone.

The store is a MinIO on loopback, which shares the cores. Both sides get the same job and settings,
take turns, and must leave the same objects.
"""

import argparse
import os
import secrets
import shutil
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cache
import datasets
from answers import unordered_digest
from cluster import free_addresses
from errors import Failed, Missing
from measure import Environment, Process, weft_environment

_TOOLS = Path(__file__).resolve().parents[2] / "build/minio"
_GET_TOOLS = f"micromamba create -y -p {_TOOLS} -c conda-forge minio-server rclone"
_TIMEOUT_SECONDS = 3600
_READY_SECONDS = 30


@dataclass(frozen=True)
class Workload:
    name: str
    job: str  # reads $IN and writes $OUT
    dataset: Callable[[int], Path]


WORKLOADS = (
    Workload("wordcount", 'run wordcount "$IN" "$OUT"', datasets.source_text),
    Workload("sort", 'run sort "$IN" "$OUT"', datasets.random_lines),
    Workload(
        "streaming",
        'streaming -mapper "cut -f1" -reducer "uniq -c" -input "$IN" -output "$OUT"',
        datasets.web_log,
    ),
    Workload("small-files", 'run wordcount "$IN" "$OUT"', datasets.small_files),
    Workload("two-lines", 'run wordcount "$IN" "$OUT"', datasets.two_lines),
)
_WAYS = {
    "direct": 'IN=s3://bench/in OUT=s3://bench/out; "$WEFT" {job}',
    "rclone": 'IN=in OUT=out; rclone copy store:bench/in in && "$WEFT" {job} &&'
    " rclone copy out store:bench/out",
}


def _run(command: str, env: Environment, directory: Path) -> float:
    return Process(command, env, directory / "log").wait(_TIMEOUT_SECONDS).wall_seconds


def _environment(weft: Path, address: str) -> Environment:
    env = {k: v for k, v in weft_environment(weft).items() if not k.startswith(("AWS_", "RCLONE_"))}
    key, secret, url = "bench", secrets.token_hex(16), f"http://{address}"
    remote = {"TYPE": "s3", "PROVIDER": "Minio", "ENDPOINT": url, "ENV_AUTH": "true"}
    return {
        **env,
        **{f"RCLONE_CONFIG_STORE_{name}": value for name, value in remote.items()},
        **dict.fromkeys(
            ("RCLONE_CONFIG", "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"), os.devnull
        ),
        **dict.fromkeys(("MINIO_ROOT_USER", "AWS_ACCESS_KEY_ID"), key),
        **dict.fromkeys(("MINIO_ROOT_PASSWORD", "AWS_SECRET_ACCESS_KEY"), secret),
        **dict.fromkeys(("MINIO_UPDATE", "MINIO_BROWSER"), "off"),
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ENDPOINT_URL": url,
        "PATH": f"{_TOOLS}/bin:{env['PATH']}",
        "no_proxy": "*",
    }


@contextmanager
def _store(weft: Path, directory: Path) -> Iterator[Environment]:
    [address] = free_addresses(1)
    env = _environment(weft, address)
    if not all(shutil.which(name, path=env["PATH"]) for name in ("minio", "rclone")):
        raise Missing(f"no minio or no rclone: {_GET_TOOLS}")
    (directory / "data/bench").mkdir(parents=True)
    command = f"exec minio server --quiet --address {address} data"
    server = Process(command, {**env, "HOME": str(directory)}, directory / "minio.log")
    try:
        deadline = time.monotonic() + _READY_SECONDS
        while True:
            try:
                _run('"$WEFT" fs -ls s3://bench', env, directory)
                break
            except Failed:
                if time.monotonic() > deadline:
                    raise
        yield env
    finally:
        server.stop()


def _measure(
    workload: Workload, size: int, runs: int, env: Environment, directory: Path
) -> dict[str, list[float]]:
    _run('"$WEFT" fs -rm -r -f s3://bench/in', env, directory)
    _run(
        'rclone copy "$DATA" store:bench/in',
        {**env, "DATA": str(workload.dataset(size))},
        directory,
    )
    times: dict[str, list[float]] = {way: [] for way in _WAYS}
    digests = set()
    for run in range(runs):
        for way, command in _WAYS.items():
            _run('rm -rf in out; "$WEFT" fs -rm -r -f s3://bench/out; sync', env, directory)
            times[way].append(_run(command.format(job=workload.job), env, directory))
            if run == 0:
                _run("rm -rf out; rclone copy store:bench/out out", env, directory)
                digests.add(unordered_digest(directory / "out"))
    if len(digests) != 1:
        raise Failed(f"{workload.name}: the two ways give different output")
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Example: %(prog)s --mb 100")
    parser.add_argument("--weft", type=Path, default=Path("build/weft"))
    parser.add_argument("--mb", type=int, default=1000, help="the size of the large inputs")
    parser.add_argument("--runs", type=int, default=3, help="of which the median is shown")
    parser.add_argument("--only", nargs="+", choices=[each.name for each in WORKLOADS])
    options = parser.parse_args()
    with cache.scratch_directory() as name, _store(options.weft, Path(name)) as env:
        print("| Job | On S3, s | With rclone, s | Ratio | At most 1 |\n|---|---|---|---|---|")
        for workload in WORKLOADS:
            if options.only and workload.name not in options.only:
                continue
            times = _measure(workload, options.mb * 10**6, options.runs, env, Path(name))
            direct, copied = (statistics.median(times[way]) for way in _WAYS)
            cells = f"{direct:.2f} | {copied:.2f} | {direct / copied:.2f}"
            verdict = "met" if direct <= copied else "MISSED"
            print(f"| {workload.name} | {cells} | {verdict} |", flush=True)


if __name__ == "__main__":
    try:
        main()
    except (Missing, Failed) as problem:
        sys.exit(str(problem))
