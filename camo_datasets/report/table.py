"""The table of the paper's Tables 3 to 5, as figures that any medium can draw."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import regex

from camo_datasets.engine.levels import PAPER_LEVELS
from camo_datasets.results import Report

# What takes no room or reorders its neighbours, but for the joiner and selector that are parts of an emoji.
_INVISIBLE = regex.compile(
    r"(?![\t\r\n]|(?<=[\p{ExtPict}\p{EMod}]\ufe0f?)[\u200d\ufe0f])[\p{Cc}\p{Cs}\p{Default_Ignorable_Code_Point}]"
)


def levels_of(reports: Sequence[Report]) -> list[str]:
    """The levels that were tested, the paper's first."""
    present = dict.fromkeys(level for report in reports for level in report.changed)
    return list(dict.fromkeys([*(level for level in PAPER_LEVELS if level in present), *present]))


def reduction_columns(reports: Sequence[Report]) -> list[str]:
    """The paper's levels and their average, then the levels that are outside it."""
    columns = levels_of(reports)
    if set(columns) >= set(PAPER_LEVELS):
        columns.insert(len(PAPER_LEVELS), "average")
    return columns


def table_rows(reports: Sequence[Report]) -> Iterator[Report]:
    """Each report, followed by its scores without its restorer if it has one."""
    for report in reports:
        yield report
        if report.unrestored:
            yield replace(report.unrestored, name=f"{report.name}, no restorer")


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:z.1%}"


def with_interval(report: Report, figure: str, test: str | None) -> str:
    """A share and its 95% interval."""
    ends = report.intervals.get(figure, {}).get(test or "")
    return f"{percent(getattr(report, figure)[test])} ({' to '.join(map(percent, ends))})" if ends else "–"


def visible(text: str) -> str:
    """A user's text with its invisible characters spelt out."""
    return _INVISIBLE.sub(lambda found: f"‹U+{ord(found[0]):04X}›", text)


def describe_rows(report: Report) -> str:
    """The classes that were found, with their rows. Older results have no counts."""
    counts = report.details.get("class_rows") or [None] * len(report.classes)
    classes = [
        f"{name!r}" + ("" if count is None else f": {count:,}") + (" (harmful)" if name in report.harmful else "")
        for name, count in zip(report.classes, counts, strict=True)
    ]
    return f"Scored {report.rows:,} rows, in the classes {', '.join(classes)}."
