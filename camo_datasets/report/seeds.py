"""Sums up each regime over its seeds. That shows the chance in training, which the intervals leave out."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import mean, stdev
from typing import NamedTuple

from camo_datasets.data.configs import ORIGINAL
from camo_datasets.engine.levels import PAPER_LEVELS
from camo_datasets.results import Report, Run
from camo_datasets.results.formatting import MISSING
from camo_datasets.results.table import reduction_columns


class SeedTable(NamedTuple):
    """It has a row for each regime that was trained with several seeds."""

    headers: list[str]
    rows: list[list[str]]


def _spread(values: Sequence[float | None], *, as_percent: bool = False) -> str:
    """Writes a mean and a standard deviation. If one seed has collapsed, a mean of the others would hide that."""
    found = [value for value in values if value is not None]
    if len(found) < len(values):
        return MISSING
    if as_percent:
        points = [100 * value for value in found]
        return f"{mean(points):z.1f}% ± {stdev(points):.1f}"
    return f"{mean(found):.3f} ± {stdev(found):.3f}"


def camouflaged_f1(report: Report) -> float | None:
    """Returns the mean F1 of the paper's 30 tests. Unlike a reduction, it doesn't flatter a model that starts low."""
    lost = report.reduction.get("average")
    return None if lost is None else report.f1[ORIGINAL.name] * (1 - lost)


def across_seeds(run: Run) -> SeedTable:
    """Returns each regime's means and sample standard deviations."""
    regimes: dict[str, list[Report]] = defaultdict(list)
    for report in run.reports:
        if "regime" in report.details:
            regimes[report.details["regime"]].append(report)
    columns = reduction_columns(run.reports)
    if "average" in columns:
        columns = [name for name in columns if name not in PAPER_LEVELS]
    rows = []
    for regime, reports in regimes.items():
        if len(reports) > 1:
            plain = _spread([report.f1[ORIGINAL.name] for report in reports])
            camouflaged = _spread([camouflaged_f1(report) for report in reports])
            lost = [_spread([report.reduction[name] for report in reports], as_percent=True) for name in columns]
            rows.append([regime, str(len(reports)), plain, camouflaged, *lost])
    return SeedTable(["regime", "seeds", "plain F1", "camouflaged F1", *columns], rows)
