"""The table of the paper's Tables 3 to 5, as figures that any medium can draw."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from camo_datasets.engine import PAPER_LEVELS
from camo_datasets.results import Report


def reduction_columns(reports: Sequence[Report]) -> list[str]:
    """The paper's levels and their average, then the levels that are outside it."""
    present = dict.fromkeys(level for report in reports for level in report.changed)
    paper = [level for level in PAPER_LEVELS if level in present]
    average = ["average"] if len(paper) == len(PAPER_LEVELS) else []
    return [*paper, *average, *(level for level in present if level not in paper)]


def table_rows(reports: Sequence[Report]) -> Iterator[Report]:
    """Each report, followed by its scores without its restorer if it has one."""
    for report in reports:
        yield report
        if report.unrestored:
            yield replace(report.unrestored, name=f"{report.name}, no restorer")


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:z.1%}"
