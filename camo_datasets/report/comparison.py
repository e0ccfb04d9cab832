"""Reports side by side, from one run or several."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from camo_datasets.results import Report, Run
from camo_datasets.results.bootstrap import compare
from camo_datasets.results.report import Intervals


class Difference(NamedTuple):
    """The figures of `report` minus those of `baseline`. `gaps` is None if their predictions are missing."""

    report: Report
    baseline: Report
    gaps: Intervals | None


def same_tests(reports: Iterable[Report]) -> bool:
    """Says whether all were scored on the same rows with the same camouflage."""
    return len({report.tests_digest for report in reports}) == 1


def tries_defences(reports: Sequence[Report]) -> bool:
    """Says whether these are of one model: first bare, and then behind one or more defences."""
    bare, *others = reports
    return bool(others) and all(report.is_defence_of(bare) for report in others)


def named_apart(runs: Sequence[Run], labels: Sequence[str] = ()) -> list[Run]:
    """If two reports share a name, every name gains its run's label, or its number if the labels don't differ."""
    names = [report.name for run in runs for report in run.reports]
    if len(set(names)) == len(names):
        return list(runs)
    if len(set(labels)) < len(runs):
        labels = [f"run {place + 1}" for place in range(len(runs))]
    return [_labelled(run, label) for run, label in zip(runs, labels, strict=True)]


def _labelled(run: Run, label: str) -> Run:
    reports = [replace(report, name=f"{report.name} ({label})") for report in run.reports]
    gaps = {f"{name} ({label})": own for name, own in run.differences.items()}
    return replace(run, reports=reports, differences=gaps)


def differences(runs: Sequence[Run]) -> Iterator[Difference]:
    """Compares each report with the first that had the same tests or, failing that, with the first of its run."""
    baselines: dict[str, Report] = {}
    for run in runs:
        for report in run.reports:
            baseline = baselines.setdefault(report.tests_digest, report)
            if report is baseline:
                continue
            can_pair = report.predictions is not None and baseline.predictions is not None
            if report.name in run.differences and (baseline is run.reports[0] or not can_pair):
                yield Difference(report, run.reports[0], run.differences[report.name])
            else:
                yield Difference(report, baseline, _gaps(report, baseline) if can_pair else None)


def _gaps(report: Report, baseline: Report) -> Intervals:
    gaps = compare(report, baseline)
    if report.classes == baseline.classes and report.harmful == baseline.harmful:
        return gaps
    # The other figures depend on what counts as harm, so only these can be compared.
    return {figure: gaps[figure] for figure in ("f1", "reduction") if figure in gaps}
