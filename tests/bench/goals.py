"""The kinds of goal that weft can be held to on a workload."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from measure import Usage

FASTEST_PEER = "the fastest peer"  # stands among the others, beside its own name


@dataclass(frozen=True)
class Verdict:
    measured: str
    met: bool


class Goal(Protocol):
    """Its str() states the goal."""

    def judge(self, weft: Usage, others: Mapping[str, Usage]) -> Verdict | None:
        """None if the contender to compare with has no time."""


@dataclass(frozen=True)
class FasterThan:
    rival: str
    factor: float

    def __str__(self) -> str:
        return f"at least {self.factor:g}x as fast as {self.rival}"

    def judge(self, weft: Usage, others: Mapping[str, Usage]) -> Verdict | None:
        if self.rival not in others:
            return None
        speedup = others[self.rival].wall_seconds / weft.wall_seconds
        return Verdict(f"{speedup:.2f}x", speedup >= self.factor)


@dataclass(frozen=True)
class FasterThanPeers:
    factor: float

    def __str__(self) -> str:
        return f"at least {self.factor:g}x as fast as the fastest peer"

    def judge(self, weft: Usage, others: Mapping[str, Usage]) -> Verdict | None:
        return FasterThan(FASTEST_PEER, self.factor).judge(weft, others)


KEEPS_UP = FasterThanPeers(1)


@dataclass(frozen=True)
class WithinTimeOf:
    rival: str
    factor: float

    def __str__(self) -> str:
        return f"at most {self.factor:g}x the time of {self.rival}"

    def judge(self, weft: Usage, others: Mapping[str, Usage]) -> Verdict | None:
        if self.rival not in others:
            return None
        slowdown = weft.wall_seconds / others[self.rival].wall_seconds
        return Verdict(f"{slowdown:.2f}x", slowdown <= self.factor)


@dataclass(frozen=True)
class CpuPerFile:
    files: int
    limit_ms: float

    def __str__(self) -> str:
        return f"under {self.limit_ms:g} ms of CPU per file"

    def judge(self, weft: Usage, others: Mapping[str, Usage]) -> Verdict | None:
        per_file = weft.cpu_seconds * 1000 / self.files
        return Verdict(f"{per_file:.2f} ms", per_file < self.limit_ms)
