"""Reports side by side, from one run or several."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from camo_datasets.results import Report, Run
from camo_datasets.results.bootstrap import compare
from camo_datasets.results.report import Intervals


class Difference(NamedTuple):
    """`report` minus `baseline`. `gaps` is None if the predictions that pair them are missing."""

    report: Report
    baseline: Report
    gaps: Intervals | None


def same_tests(reports: Iterable[Report]) -> bool:
    return len({report.tests_digest for report in reports}) == 1


def named_apart(runs: Sequence[Run], labels: Sequence[str] = ()) -> list[Run]:
    """If two reports share a name, every name gains its run's label, or its number if the labels don't differ."""
    names = [report.name for run in runs for report in run.reports]
    if len(set(names)) == len(names):
        return list(runs)
    if len(set(labels)) < len(runs):
        labels = [f"run {place + 1}" for place in range(len(runs))]
    return [
        replace(
            run,
            reports=[replace(report, name=f"{report.name} ({label})") for report in run.reports],
            differences={f"{name} ({label})": gaps for name, gaps in run.differences.items()},
        )
        for run, label in zip(runs, labels, strict=True)
    ]


def differences(runs: Sequence[Run]) -> Iterator[Difference]:
    """Each report against the first that had the same tests, or failing that against the first of its run."""
    baselines: dict[str, Report] = {}
    for run in runs:
        for report in run.reports:
            baseline = baselines.setdefault(report.tests_digest, report)
            if report is baseline:
                continue
            can_pair = report.predictions is not None and baseline.predictions is not None
            if report.name in run.differences and (baseline is run.reports[0] or not can_pair):
                yield Difference(report, run.reports[0], run.differences[report.name])
            elif can_pair:
                gaps = compare(report, baseline)
                if (report.classes, report.harmful) != (baseline.classes, baseline.harmful):
                    # The other figures depend on what counts as harm.
                    gaps = {figure: gaps[figure] for figure in gaps.keys() & {"f1", "reduction"}}
                yield Difference(report, baseline, gaps)
            else:
                yield Difference(report, baseline, None)
