#!/usr/bin/env python3
"""The bytes served for each page of a web log, as a streaming job.

    weft streaming -files examples/streaming/traffic.py \
        -input examples/streaming/access.log -output traffic \
        -mapper 'traffic.py map' -combiner 'traffic.py sum' -reducer 'traffic.py sum' \
        -D traffic.status=200

It also runs without weft:

    ./traffic.py map <access.log | LC_ALL=C sort | ./traffic.py sum
"""

import itertools
import os
import re
import sys
from collections.abc import Iterable, Iterator

Record = tuple[bytes, int]

REQUEST = re.compile(rb'"[A-Z]+ (?P<page>[^\s?"]+)[^"]*" (?P<status>\d{3}) (?P<size>\d+|-)')


def map_requests(lines: Iterable[bytes]) -> Iterator[Record]:
    wanted = os.environb.get(b"traffic_status")  # settings arrive with _ for each dot
    malformed = 0
    for line in lines:
        request = REQUEST.search(line)
        if not request:
            malformed += 1
        elif wanted in (None, request["status"]):
            yield request["page"], 0 if request["size"] == b"-" else int(request["size"])
    print(f"reporter:counter:Traffic,Malformed lines,{malformed}", file=sys.stderr)


def sum_sizes(lines: Iterable[bytes]) -> Iterator[Record]:
    """The lines come sorted by key, so those of one page are next to each other."""
    records = (line.split(b"\t") for line in lines)
    for page, group in itertools.groupby(records, key=lambda record: record[0]):
        yield page, sum(int(size) for _, size in group)


def main() -> None:
    steps = {"map": map_requests, "sum": sum_sizes}
    if len(sys.argv) != 2 or sys.argv[1] not in steps:
        sys.exit("usage: traffic.py map|sum")
    records = steps[sys.argv[1]](sys.stdin.buffer)
    sys.stdout.buffer.writelines(b"%s\t%d\n" % record for record in records)


if __name__ == "__main__":
    main()
