"""Times weft beside its peers and compares their answers. Try --help."""

import signal
import sys

import options
import recovery
import report
import runner
from errors import Missing
from results import Comparison
from workloads import WORKLOADS


def main() -> int:
    chosen = options.parse()
    print(report.heading(chosen), flush=True)
    comparisons: list[Comparison] = []
    for workload in WORKLOADS:
        if workload.name in chosen.only:
            comparisons.append(runner.compare(workload, chosen))
            print(f"\n{report.table(comparisons[-1])}", flush=True)
    outcomes: list[recovery.Outcome] = []
    if recovery.NAME in chosen.only:
        print(f"\n{report.recovery_heading()}", flush=True)
        try:
            for outcome in recovery.measure(chosen.weft, chosen.runs):
                outcomes.append(outcome)
                print(report.recovery_row(outcome), flush=True)
        except Missing as missing:
            print(f"  skipped: {missing}")
    if chosen.json:
        chosen.json.write_text(report.as_json(comparisons, outcomes, chosen) + "\n")
    agree = all(comparison.ok for comparison in comparisons)
    return 0 if agree and not any(outcome.failed for outcome in outcomes) else 1


if __name__ == "__main__":
    # Unwinding is what stops the daemons and removes the scratch files.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
