"""Inputs of awkward shapes. The rules of datasets.py hold here too."""

import itertools
import shutil
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

from cache import cached
from datasets import UNITS, cached_lines
from errors import Missing

_SEED = 1973
_ROWS_PER_BLOCK = 20_000
_FILLER = " " + "0123456789abcdef" * 4 + "\n"
_HOSTS = ("www.example.com", "www.example.org", "static.example.com")
_FOLDERS = ("catalogue/household/kitchen", "catalogue/household/garden", "help/articles/2026")
_ALPHABETS = (
    "абвгдежзиклмнопрстуфхцчшщыэюя",
    "αβγδεζηθικλμνξοπρστυφχψω",
    "".join(map(chr, range(0x4E00, 0x4F00))),
    "aábcçdeéèfghiïjklmnñoöprsßtuü",
)
_VOCABULARY = 500_000


def ascending(size: int) -> Path:
    return _rows("ascending-{}.txt", size, lambda row: f"{row * 7:014}{_FILLER}")


def descending(size: int) -> Path:
    return _rows("descending-{}.txt", size, lambda row: f"{10**13 - row * 7:014}{_FILLER}")


def all_equal(size: int) -> Path:
    return _rows("equal-{}.txt", size, lambda _: f"one and the same line{_FILLER}")


def distinct_words(size: int) -> Path:
    """No word occurs twice, so combining gains nothing."""

    def line(row: int) -> str:
        words = (number * 0x9E3779B97F4B % 2**48 for number in range(8 * row, 8 * row + 8))
        return " ".join(f"{word:012x}" for word in words) + "\n"

    return _rows("distinct-words-{}.txt", size, line)


def urls(size: int) -> Path:
    """Neighbours in sorted order share some 80 bytes."""
    random = Random(_SEED)

    def line(_: int) -> str:
        return (
            f"https://{random.choice(_HOSTS)}/{random.choice(_FOLDERS)}/index.html"
            f"?source=newsletter&item={random.getrandbits(24)}&visit={random.getrandbits(32):x}\n"
        )

    return _rows("urls-{}.txt", size, line)


def non_ascii(size: int) -> Path:
    """Lines of Zipf-distributed words in four scripts."""

    def blocks() -> Iterator[bytes]:
        random = Random(_SEED)
        words = [
            "".join(random.choices(random.choice(_ALPHABETS), k=random.randint(2, 9)))
            for _ in range(_VOCABULARY)
        ]
        weights = list(itertools.accumulate(1 / rank for rank in range(1, _VOCABULARY + 1)))
        while True:
            drawn = random.choices(words, cum_weights=weights, k=8 * _ROWS_PER_BLOCK)
            lines = (" ".join(drawn[at : at + 8]) + "\n" for at in range(0, len(drawn), 8))
            yield "".join(lines).encode()

    return cached_lines("non-ascii-{}.txt", size, blocks)


def long_records(size: int) -> Path:
    """Lines of a megabyte."""

    def blocks() -> Iterator[bytes]:
        random = Random(_SEED)
        while True:
            yield random.randbytes(UNITS["MB"] // 2).hex().encode()[1:] + b"\n"

    return cached_lines("long-records-{}.txt", size, blocks)


def compressed(
    dataset: Callable[[int], Path], program: str, suffix: str, files: int = 1
) -> Callable[[int], Path]:
    """A directory with the dataset cut into `files` parts, each compressed by `program`."""

    def make(size: int) -> Path:
        if not shutil.which(program):
            raise Missing(f"no {program}: apt-get install {program}")
        plain = dataset(size)

        def write(directory: Path) -> None:
            directory.mkdir()
            command = ["split", f"--number=l/{files}", f"--filter={program} >$FILE.{suffix}"]
            subprocess.run([*command, str(plain)], cwd=directory, check=True)

        return cached(f"{plain.stem}-in-{files}-{suffix}", write)

    return make


def _rows(name: str, size: int, line: Callable[[int], str]) -> Path:
    def blocks() -> Iterator[bytes]:
        for first in itertools.count(0, _ROWS_PER_BLOCK):
            yield "".join(map(line, range(first, first + _ROWS_PER_BLOCK))).encode()

    return cached_lines(name, size, blocks)
