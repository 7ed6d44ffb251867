"""Runs jobs on real clusters while killing, freezing, starving and cutting off their parts."""

import argparse
import collections
import shutil
import sys
import tempfile
import time
import traceback
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from faults import FAULTS
from namespaces import why_no_namespaces
from run import SHAPES, Run, fault_free_result


def parse_options():
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="example: make chaos RUNS=1 CHAOS_ARGS='--seed 17 --verbose'"
    )
    add = parser.add_argument
    add("--runs", type=int, default=300, help="default: %(default)s")
    add("--seed", type=int, default=1, help="of the first run; the next count up from it")
    add("--parallel", type=int, default=12, help="runs at once (default: %(default)s)")
    add(
        "--only",
        nargs="+",
        choices=FAULTS,
        default=list(FAULTS),
        metavar="FAULT",
        help="%(choices)s",
    )
    add("--verbose", action="store_true", help="tell the story of every run")
    options = parser.parse_args()
    if min(options.runs, options.parallel) < 1:
        parser.error("--runs and --parallel must be at least 1")
    return options


def possible_faults(names):
    reason = why_no_namespaces()
    skipped = [name for name in names if reason and FAULTS[name].needs]
    if skipped:
        print(f"skipping {', '.join(skipped)}: {reason}")
    return [name for name in names if name not in skipped]


def try_seed(seed, root, names, expected):
    """Returns whether it passed, the faults that struck, and the story."""
    run = Run(seed, root / str(seed), names)
    try:
        run.execute(expected)
    except Exception as error:
        cause = str(error) if isinstance(error, AssertionError) else ""
        story = [*run.story, cause or traceback.format_exc(), f"logs are in {run.home}"]
        return False, run.struck, story
    shutil.rmtree(run.home)
    return True, run.struck, run.story


def main():
    options = parse_options()
    names = possible_faults(options.only)
    if not names:
        return 1
    started, root = time.monotonic(), Path(tempfile.mkdtemp(prefix="weft-chaos-"))
    expected = {
        shape: fault_free_result(root / f"calm-{i}", shape) for i, shape in enumerate(SHAPES)
    }
    seeds = range(options.seed, options.seed + options.runs)
    failed, strikes = [], collections.Counter()
    with ProcessPoolExecutor(options.parallel) as pool:
        futures = [pool.submit(try_seed, seed, root, names, expected) for seed in seeds]
        try:
            for seed, future in zip(seeds, futures, strict=True):
                passed, struck, story = future.result()
                strikes.update(struck)
                failed += [] if passed else [seed]
                if options.verbose or not passed:
                    verdict = "passed" if passed else "FAILED"
                    print(f"seed {seed} {verdict}", *story, sep="\n  ", flush=True)
        finally:
            pool.shutdown(cancel_futures=True)
    print(f"{time.monotonic() - started:.0f} s. Runs in which each fault struck before the end:")
    for name in names:
        print(f"  {name:<28}{strikes[name]:>4}")
    if failed:
        print("Failed seeds:", *failed)
    else:
        shutil.rmtree(root)
    print(f"{len(seeds) - len(failed)} passed, {len(failed)} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
