"""Compares answers whose numbers depend on the order in which they were added up."""

from pathlib import Path

from answers import blocks, unordered_digest
from errors import Failed

_Numbers = dict[bytes, float]


class NumbersWithin:
    """A digest for KEY<TAB>NUMBER lines.

    Rounding before hashing would part close numbers on either side of a boundary. So an answer
    takes the digest of the first earlier one that it is close to.
    """

    def __init__(self, tolerance: float) -> None:
        self._tolerance = tolerance
        self._seen: dict[str, _Numbers] = {}

    def __call__(self, path: Path) -> str:
        numbers = _read(path)
        for digest, earlier in self._seen.items():
            if self._close(numbers, earlier):
                return digest
        digest = f"{unordered_digest(path)}, to within {self._tolerance:g}"
        self._seen[digest] = numbers
        return digest

    def _close(self, one: _Numbers, other: _Numbers) -> bool:
        return one.keys() == other.keys() and all(
            abs(number - other[key]) <= self._tolerance for key, number in one.items()
        )


def _read(path: Path) -> _Numbers:
    rows = [line.split(b"\t") for block in blocks(path) for line in block.splitlines()]
    try:
        numbers = {key: float(number) for key, number in rows}
    except ValueError as error:
        raise Failed(f"an output line is not a key and a number: {error}") from error
    if len(numbers) != len(rows):
        raise Failed("a key occurs twice in the output")
    return numbers
