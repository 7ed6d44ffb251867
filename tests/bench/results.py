"""What came of a workload, and what follows from it: whether answers agree and goals are met."""

from dataclasses import dataclass, field

from contenders import WEFT, Contender
from goals import FASTEST_PEER, Verdict, WithinTimeOf
from measure import Usage
from workloads import Workload


@dataclass
class Result:
    """One contender on one workload. It has either a usage and an answer, or a reason."""

    contender: Contender
    workers: int  # of the real cluster it ran on, or 0
    usage: Usage | None = None  # median times, highest peak
    wall_samples: list[float] = field(default_factory=list)
    answer: str | None = None
    skipped: str | None = None
    failed: str | None = None

    @property
    def label(self) -> str:
        return self.contender.name + (f" (cluster of {self.workers})" if self.workers else "")


@dataclass
class Comparison:
    workload: Workload
    results: list[Result] = field(default_factory=list)  # weft on its private cluster first
    expected: str | None = None  # the answer, where the input alone gives it
    skipped: str | None = None

    @property
    def answers(self) -> dict[str, str]:
        given = {result.label: result.answer for result in self.results if result.answer}
        return {"the input": self.expected, **given} if self.expected else given

    @property
    def agree(self) -> bool:
        return len(set(self.answers.values())) <= 1

    @property
    def checked(self) -> bool:
        """Whether some answer owes nothing to weft."""
        peers = (result for result in self.results if not result.contender.runs_weft)
        return bool(self.expected) or any(peer.answer for peer in peers)

    @property
    def ok(self) -> bool:
        return self.agree and not any(result.failed for result in self.results)

    def ratio(self, result: Result) -> float | None:
        """Its time over that of weft on the private cluster."""
        weft = self.results[0].usage
        return result.usage.wall_seconds / weft.wall_seconds if result.usage and weft else None

    def verdicts(self) -> dict[str, Verdict | None]:
        return {r.label: self._judge(r) for r in self.results if r.contender is WEFT}

    def _judge(self, weft: Result) -> Verdict | None:
        if not weft.usage or not self.agree:  # a wrong answer meets no goal
            return None
        # A rival that is itself weft must have run on the same kind of cluster.
        others = {
            other.contender.name: other.usage
            for other in self.results
            if other.usage and (other.workers == weft.workers or not other.contender.runs_weft)
        }
        peers = [
            other.usage
            for other in self.results
            if other.usage and not (other.contender.runs_weft or other.contender.is_floor)
        ]
        if peers:
            others[FASTEST_PEER] = min(peers, key=lambda usage: usage.wall_seconds)
        return self.workload.goal.judge(weft.usage, others)

    def cluster_verdict(self) -> tuple[WithinTimeOf, Verdict | None] | None:
        """How weft on a real cluster did against its private one, where that has a goal."""
        times = [r.usage for r in self.results if r.contender is WEFT and r.usage]
        if not self.workload.cluster_slowdown or len(times) != 2 or not self.agree:
            return None
        goal = WithinTimeOf("the private cluster", self.workload.cluster_slowdown)
        return goal, goal.judge(times[1], {goal.rival: times[0]})
