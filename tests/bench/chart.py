"""Draws the results of `bench.py --json FILE` as SVG: chart.py FILE WORKLOAD... >chart.svg"""

import json
import sys
from collections.abc import Iterator
from html import escape
from pathlib import Path

_WIDTH, _LABEL_WIDTH, _NUMBER_WIDTH, _ROW_HEIGHT = 720, 170, 70, 18
_STYLE = (
    "text{font:13px sans-serif;fill:#222}.title{font-weight:bold}"
    ".page{fill:#fff}.weft{fill:#0b6bcb}.peer{fill:#a3abb5}"
)


def _group(title: str, times: dict[str, float], top: int) -> Iterator[str]:
    """Each group has its own scale."""
    yield f'<text class="title" x="10" y="{top + 13}">{escape(title)}</text>'
    scale = (_WIDTH - _LABEL_WIDTH - _NUMBER_WIDTH) / max(times.values())
    for row, (name, seconds) in enumerate(sorted(times.items(), key=lambda item: item[1]), 1):
        y, width = top + row * _ROW_HEIGHT, seconds * scale
        kind = "weft" if name.startswith("weft") else "peer"
        yield f'<text x="24" y="{y + 13}">{escape(name)}</text>'
        place = f'x="{_LABEL_WIDTH}" y="{y + 2}"'
        yield f'<rect class="{kind}" {place} width="{width:.0f}" height="14"/>'
        yield f'<text x="{_LABEL_WIDTH + width + 6:.0f}" y="{y + 13}">{seconds:.3g} s</text>'


def main(results: str, *names: str) -> None:
    workloads = {each["name"]: each for each in json.loads(Path(results).read_text())["workloads"]}
    shapes: list[str] = []
    top = 8
    for name in names:
        times = {
            each["name"] + (f", {each['workers']} workers" if each["workers"] else ""): seconds
            for each in workloads[name]["contenders"]
            if (seconds := each.get("wall_seconds"))
        }
        shapes += _group(name, times, top)
        top += (len(times) + 1) * _ROW_HEIGHT + 10
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{top}">')
    print(f'<style>{_STYLE}</style>\n<rect class="page" width="100%" height="100%"/>')
    print(*shapes, "</svg>", sep="\n")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
