"""Seeded inputs. Each dataset is a function that takes a size in bytes and returns a cached path.

The cache knows a dataset by name and size only: rename one when its contents change.
"""

import gzip
import io
import itertools
import shutil
import tarfile
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

from cache import cached
from errors import Missing

UNITS = {"GB": 10**9, "MB": 10**6, "KB": 10**3}
SMALL_FILE_COUNT = 10_000

_SEED = 2004
_ROWS_PER_BLOCK = 50_000
_LINE_BYTES = 100
_KEY_BYTES = 10
# The 17 million rows of a gigabyte draw about 1.5 million distinct users from this many.
_USERS = 2_200_000
_SECTIONS = ("catalog/item", "search/results", "images/thumbs", "account/orders", "api/v2/basket")
_STATUSES = (200, 200, 200, 200, 200, 304, 404, 500)
# Peers disagree about CR and NUL, and DuckDB needs a byte that never occurs as its delimiter.
_CONTROL_BYTES = bytes(byte for byte in range(32) if byte not in b"\t\n\f")


def size_label(size: int) -> str:
    return next(f"{size // scale}{unit}" for unit, scale in UNITS.items() if size % scale == 0)


def random_lines(size: int) -> Path:
    """100-byte lines: a random printable 10-byte key, a space and random hex digits."""
    return cached_lines("random-{}.txt", size, _random_blocks)


def source_text(size: int) -> Path:
    """Linux's C source. It repeats if `size` is more than there is (a little over 1 GB)."""
    return cached_lines("text-{}.txt", size, _source_blocks)


def web_log(size: int) -> Path:
    """Tab-separated rows: user (Zipf), time, path, bytes sent, status."""
    return cached_lines("weblog-{}.tsv", size, _log_blocks)


def gzipped_web_log(size: int) -> Path:
    plain = web_log(size)

    def compress(path: Path) -> None:
        with plain.open("rb") as source, gzip.GzipFile(path, "wb", 6, mtime=0) as target:
            shutil.copyfileobj(source, target)

    return cached(f"{plain.name}.gz", compress)


def two_lines(_size: int) -> Path:
    return cached("two-lines.txt", lambda path: path.write_text("warp and weft\nweft and woof\n"))


def small_files(_size: int) -> Path:
    """A directory of files that each hold about a kilobyte of the web log."""

    def write(directory: Path) -> None:
        directory.mkdir()
        rows = itertools.chain.from_iterable(map(io.BytesIO, _log_blocks()))
        for number in range(SMALL_FILE_COUNT):
            _write_lines(directory / f"{number:05}.tsv", UNITS["KB"], rows)

    return cached("small-files", write)


def cached_lines(name: str, size: int, blocks: Callable[[], Iterator[bytes]]) -> Path:
    return cached(name.format(size_label(size)), lambda path: _write_lines(path, size, blocks()))


def _write_lines(path: Path, size: int, blocks: Iterator[bytes]) -> None:
    """Writes blocks of whole lines, stopping at the first line end that reaches `size`."""
    with path.open("wb") as file:
        for block in blocks:
            if len(block) >= size:
                file.write(block[: block.index(b"\n", size - 1) + 1])
                return
            size -= file.write(block)


def _random_blocks() -> Iterator[bytes]:
    random = Random(_SEED)
    printable = bytes(ord("!") + byte % 94 for byte in range(256))
    while True:
        # Filling whole columns keeps the per-line work out of Python.
        block = bytearray(random.randbytes(_ROWS_PER_BLOCK * _LINE_BYTES // 2).hex(), "ascii")
        for column in range(_KEY_BYTES):
            block[column::_LINE_BYTES] = random.randbytes(_ROWS_PER_BLOCK).translate(printable)
        block[_KEY_BYTES::_LINE_BYTES] = b" " * _ROWS_PER_BLOCK
        block[_LINE_BYTES - 1 :: _LINE_BYTES] = b"\n" * _ROWS_PER_BLOCK
        yield bytes(block)


def _source_blocks() -> Iterator[bytes]:
    tarball = max(Path("/usr/src").glob("linux-source-*.tar.*"), default=None)
    if tarball is None:
        raise Missing("no Linux source in /usr/src: apt-get install linux-source")
    while True:
        with tarfile.open(tarball) as archive:
            for member in archive:
                is_c = member.isfile() and member.name.endswith((".c", ".h"))
                if is_c and (file := archive.extractfile(member)):
                    yield _clean(file.read())


def _clean(source: bytes) -> bytes:
    text = source.translate(None, _CONTROL_BYTES).decode(errors="ignore").replace("\ufeff", "")
    return (text.removesuffix("\n") + "\n").encode()


def _log_blocks() -> Iterator[bytes]:
    uniform = Random(_SEED).random

    def row(number: int) -> str:
        rank = int(_USERS ** uniform())  # log-uniform, which is Zipf with exponent 1
        user = rank * 0x9E3779B1 % 2**32  # scatters the busy users over the key space
        page = int(uniform() * 1_000_000)
        section = _SECTIONS[page % len(_SECTIONS)]
        sent = int(100 * 1000 ** uniform())
        status = _STATUSES[page % len(_STATUSES)]
        seconds = 1_700_000_000 + number // 200
        return f"user{user:08x}\t{seconds}\t/{section}/{page}.html\t{sent}\t{status}\n"

    for first in itertools.count(0, _ROWS_PER_BLOCK):
        yield "".join(map(row, range(first, first + _ROWS_PER_BLOCK))).encode()
