"""The chance in training, which the intervals leave out: each regime's figures over its seeds."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import mean, stdev
from typing import NamedTuple

from camo_datasets.engine.levels import PAPER_LEVELS
from camo_datasets.report.table import reduction_columns
from camo_datasets.results import Report, Run


class SeedTable(NamedTuple):
    headers: list[str]
    rows: list[list[str]]  # One for each regime that has several seeds.


def _spread(values: Sequence[float | None], scale: int, form: str) -> str:
    """A dash if any seed lacks the figure: a mean of the others would hide that one collapsed."""
    found = [scale * value for value in values if value is not None]
    return form.format(mean(found), stdev(found)) if len(found) == len(values) else "–"


def camouflaged_f1(report: Report) -> float | None:
    """The mean F1 of the paper's 30 tests. A small reduction from a low start doesn't flatter it."""
    lost = report.reduction.get("average")
    return None if lost is None else report.f1["original"] * (1 - lost)


def across_seeds(run: Run) -> SeedTable:
    """Means and sample standard deviations."""
    regimes: dict[str, list[Report]] = defaultdict(list)
    for report in run.reports:
        if "regime" in report.details:
            regimes[report.details["regime"]].append(report)
    columns = reduction_columns(run.reports)
    columns = [name for name in columns if name not in PAPER_LEVELS or "average" not in columns]
    rows = [
        [
            regime,
            str(len(reports)),
            _spread([report.f1["original"] for report in reports], 1, "{:.3f} ± {:.3f}"),
            _spread([camouflaged_f1(report) for report in reports], 1, "{:.3f} ± {:.3f}"),
            *(_spread([report.reduction[name] for report in reports], 100, "{:z.1f}% ± {:.1f}") for name in columns),
        ]
        for regime, reports in regimes.items()
        if len(reports) > 1
    ]
    return SeedTable(["regime", "seeds", "plain F1", "camouflaged F1", *columns], rows)
