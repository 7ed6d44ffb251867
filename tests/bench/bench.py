"""Times weft beside its peers and compares their answers. Try --help."""

import signal
import sys

import options
import report
import runner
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
    if chosen.json:
        chosen.json.write_text(report.as_json(comparisons, chosen) + "\n")
    return 0 if all(comparison.ok for comparison in comparisons) else 1


if __name__ == "__main__":
    # Unwinding is what stops the daemons and removes the scratch files.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
