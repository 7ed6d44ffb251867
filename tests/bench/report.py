"""Shows comparisons as a table and as JSON."""

import json
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import asdict

import recovery
from datasets import size_label
from goals import Verdict
from options import CORES, Options
from results import Comparison, Result

_ROW = "  {:<32}{:>10}{:>12}{:>10}{:>10}{:>6}"


def heading(options: Options) -> str:
    return (
        f"{size_label(options.size)} inputs on {CORES} cores. The goals are set for 1GB.\n"
        "Times are medians; CPU covers all processes, the peak only the largest one."
    )


def table(comparison: Comparison) -> str:
    name = comparison.workload.name
    if comparison.skipped:
        return f"{name}: skipped: {comparison.skipped}"
    lines = [name, _ROW.format("", "wall s", "over weft", "CPU s", "peak MB", "runs")]
    lines += (_row(comparison, result) for result in comparison.results)
    lines += _answer_lines(comparison)
    lines += (
        f"  goal for {label}, {comparison.workload.goal}: {_verdict_text(verdict)}"
        for label, verdict in comparison.verdicts().items()
    )
    if judged := comparison.cluster_verdict():
        lines.append(f"  goal for the real cluster, {judged[0]}: {_verdict_text(judged[1])}")
    return "\n".join(lines)


def recovery_heading() -> str:
    return (
        f"{recovery.NAME}: {recovery.MAPS} maps that sleep {recovery.MAP_SECONDS} s, on workers of"
        f" one slot; faults strike at {recovery.STRIKE_SECONDS:g} s"
    )


def recovery_row(outcome: recovery.Outcome) -> str:
    if outcome.failed:
        return _reason_row(outcome.name, f"FAILED: {outcome.failed}")
    goal = f"   {outcome.goal}: {_verdict_text(outcome.verdict)}" if outcome.goal else ""
    return f"  {outcome.name:<32}{outcome.seconds:>8.2f} s{goal}"


def as_json(
    comparisons: Sequence[Comparison], outcomes: Sequence[recovery.Outcome], options: Options
) -> str:
    results = {
        "size": options.size,
        "cores": CORES,
        "workloads": [_comparison_json(comparison) for comparison in comparisons],
        recovery.NAME: [asdict(outcome) for outcome in outcomes],
    }
    return json.dumps(results, indent=2)


def _reason_row(label: str, reason: str) -> str:
    return f"  {label:<32}{textwrap.indent(reason, ' ' * 6).lstrip()}"


def _row(comparison: Comparison, result: Result) -> str:
    usage = result.usage
    if not usage:
        reason = f"FAILED: {result.failed}" if result.failed else f"skipped: {result.skipped}"
        return _reason_row(result.label, reason)
    ratio = comparison.ratio(result)
    return _ROW.format(
        result.label,
        f"{usage.wall_seconds:.3f}",
        f"{ratio:.2f}x" if ratio else "-",
        f"{usage.cpu_seconds:.3f}",
        f"{usage.peak_bytes / 1e6:.0f}",
        len(result.wall_samples),
    )


def _answer_lines(comparison: Comparison) -> Iterator[str]:
    answers = comparison.answers
    if not comparison.agree:
        yield "  ANSWERS DIFFER"
        yield from (f"    {label}: {answer}" for label, answer in answers.items())
    elif comparison.checked and len(answers) > 1:
        yield f"  answers agree: {next(iter(answers.values()))}"
    else:
        yield "  answers not checked: nothing independent to compare"


def _verdict_text(verdict: Verdict | None) -> str:
    if verdict is None:
        return "not judged"
    return f"{verdict.measured}, {'met' if verdict.met else 'not met'}"


def _comparison_json(comparison: Comparison) -> dict[str, object]:
    verdicts = comparison.verdicts()
    return {
        "name": comparison.workload.name,
        "ok": comparison.ok,
        "skipped": comparison.skipped,
        "goal": str(comparison.workload.goal),
        "verdicts": {label: verdict and asdict(verdict) for label, verdict in verdicts.items()},
        "contenders": [
            {
                "name": result.contender.name,
                "workers": result.workers,
                **(asdict(result.usage) if result.usage else {}),
                "wall_samples": result.wall_samples,
                "over_weft": comparison.ratio(result),
                "answer": result.answer,
                "skipped": result.skipped,
                "failed": result.failed,
            }
            for result in comparison.results
        ],
    }
