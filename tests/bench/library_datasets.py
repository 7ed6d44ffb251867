"""Seeded inputs that only the rows of library.py use. The rules of datasets.py hold here too."""

import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from random import Random

from cache import cached
from datasets import UNITS, size_label, web_log

TERA_RECORD_BYTES = 100

_SEED = 2004
_JOINED_USERS = 100_000
_COUNTRIES = ("BR", "CN", "DE", "FR", "IN", "JP", "NG", "US")
_MANY_FILES = 100_000
_LINK_BYTES = 22
_LINKS_PER_PAGE = 10
_TERA_MULTIPLIER = 0x2360ED051FC65DA44385DF649FCCF645
_TERA_INCREMENT = 0x4A696D47726179524950202020202001


def log_and_users(size: int) -> Path:
    """A directory with log.tsv, and users.tsv: user, name and country of its first users."""
    log = web_log(size)

    def users() -> Iterator[bytes]:
        random = Random(_SEED)
        seen: set[str] = set()
        for user, *_ in _log_rows(log):
            if user not in seen:
                seen.add(user)
                yield f"{user}\tCustomer {len(seen)}\t{random.choice(_COUNTRIES)}\n".encode()
                if len(seen) == _JOINED_USERS:
                    return

    def write(directory: Path) -> None:
        directory.mkdir()
        (directory / "log.tsv").hardlink_to(log)
        _write(users, directory / "users.tsv")

    return cached(f"log-and-users-{size_label(size)}", write)


def log_in_16_files(size: int) -> Path:
    return _split_log(size, 16)


def many_files(_size: int) -> Path:
    """Each holds about a kilobyte of the web log."""
    return _split_log(_MANY_FILES * UNITS["KB"], _MANY_FILES)


def access_log(size: int) -> Path:
    """A twentieth of the web log, as Python is to parse it, in the Common Log Format."""

    def lines() -> Iterator[bytes]:
        left = size // 20
        for user, seconds, page, sent, status in _log_rows(web_log(size)):
            when = time.strftime("%d/%b/%Y:%H:%M:%S +0000", time.gmtime(int(seconds)))
            line = f'192.0.2.1 - {user} [{when}] "GET {page} HTTP/1.1" {status} {sent}\n'
            yield line.encode()
            left -= len(line)
            if left <= 0:
                return

    return _cached_file("access-for-{}.log", size, lines)


def links(size: int) -> Path:
    """FROM<TAB>TO, with Zipf targets. About a fiftieth of `size`, as it is read in every round."""

    def lines() -> Iterator[bytes]:
        random = Random(_SEED)
        count = 1 + size // 50 // _LINK_BYTES
        pages = 2 + count // _LINKS_PER_PAGE
        for _ in range(count):
            yield b"page%06d\tpage%06d\n" % (random.randrange(pages), int(pages ** random.random()))

    return _cached_file("links-for-{}.tsv", size, lines)


def tera_records(size: int) -> Path:
    """What TeraGen writes, made without weft."""

    def records() -> Iterator[bytes]:
        # Each hex digit of the filler is written four times; this does a third of them at once.
        fillers = ["".join(digit * 4 for digit in f"{n:04X}").encode() for n in range(1 << 16)]
        random = 0
        for row in range(size // TERA_RECORD_BYTES):
            random = (random * _TERA_MULTIPLIER + _TERA_INCREMENT) & (2**128 - 1)
            yield b"%b\x00\x11%032X\x88\x99\xaa\xbb%b%b%b\xcc\xdd\xee\xff" % (
                (random >> 48).to_bytes(10, "big"),
                row,
                fillers[random >> 32 & 0xFFFF],
                fillers[random >> 16 & 0xFFFF],
                fillers[random & 0xFFFF],
            )

    return _cached_file("tera-{}.bin", size, records)


def sorted_tera_records(size: int) -> Path:
    def records() -> list[bytes]:
        with tera_records(size).open("rb") as file:
            return sorted(iter(partial(file.read, TERA_RECORD_BYTES), b""))

    return _cached_file("tera-sorted-{}.bin", size, records)


def _log_rows(log: Path) -> Iterator[list[str]]:
    with log.open() as file:
        yield from map(str.split, file)


def _split_log(size: int, count: int) -> Path:
    def write(directory: Path) -> None:
        directory.mkdir()
        with web_log(size).open("rb") as log:
            for number in range(count):
                missing = max(0, size * (number + 1) // count - log.tell() - 1)
                name = f"{number:0{len(str(count - 1))}}.tsv"
                (directory / name).write_bytes(log.read(missing) + log.readline())

    return cached(f"weblog-{size_label(size)}-in-{count}", write)


def _cached_file(name: str, size: int, pieces: Callable[[], Iterable[bytes]]) -> Path:
    return cached(name.format(size_label(size)), partial(_write, pieces))


def _write(pieces: Callable[[], Iterable[bytes]], path: Path) -> None:
    with path.open("wb") as file:
        file.writelines(pieces())
