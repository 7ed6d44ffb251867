"""Reduces an output to a digest, so that contenders' answers can be compared."""

import hashlib
import itertools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from errors import Failed

SortKey = Callable[[bytes], Any]

_BLOCK_BYTES = 1 << 20


def blocks(path: Path) -> Iterator[bytes]:
    """Blocks of whole lines from a file, or from a directory's data files in name order."""
    if not path.exists():
        raise Failed("wrote no output")
    for part in sorted(path.glob("[!._]*")) if path.is_dir() else [path]:
        with part.open("rb") as file:
            while block := file.read(_BLOCK_BYTES):
                yield block + file.readline()


def ordered_digest(path: Path) -> str:
    digest = hashlib.sha256()
    size = 0
    for block in blocks(path):
        digest.update(block)
        size += len(block)
    return f"{size} bytes, digest {digest.hexdigest()[:16]}"


def unordered_digest(path: Path) -> str:
    """Python seeds `hash` afresh in each process, so compare these within one benchmark only."""
    count = total = 0
    for block in blocks(path):
        lines = block.splitlines(keepends=True)
        count += len(lines)
        total += sum(map(hash, lines))
    return f"{count} lines, digest {total % 2**64:016x}"


def check_order(path: Path, key: SortKey) -> None:
    lines = itertools.chain.from_iterable(map(bytes.splitlines, blocks(path)))
    try:
        for number, (before, after) in enumerate(itertools.pairwise(map(key, lines)), start=2):
            if after < before:
                raise Failed(f"output line {number} is out of order")
    except (IndexError, ValueError) as error:
        raise Failed(f"an output line has no valid key: {error}") from error
