"""The table of scores, in the shape of the paper's Tables 3 to 5: its rows, its columns and its exports."""

import csv
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from camo_datasets.data.configs import ORIGINAL, Variant
from camo_datasets.data.reader.spellings import as_spreadsheet_text
from camo_datasets.engine.levels import PAPER_LEVELS
from camo_datasets.files import PathLike, atomic_write
from camo_datasets.results.formatting import one_line

if TYPE_CHECKING:
    import pandas as pd

    from camo_datasets.results.report import Report

# In LaTeX, a column has two headings: that of its group, and its own. The groups here have a column for each level.
_LEVEL_GROUPS = {"reduction": "Reduction in F1 (%)", "evaded": "Flagged before, passes now (%)"}
_OTHER_HEADINGS = {
    "f1": ("F1-macro", "plain"),
    "got_through": ("Got through (%)", "in all"),
    "by_levels": ("Got through (%)", "levels"),
    "by_attack": ("Got through (%)", "attack"),
    "newly_held": ("Harmless, newly (%)", "held"),
    "newly_blocked": ("Harmless, newly (%)", "blocked"),
}
# LaTeX's default font has other signs in these places, and pandas doesn't escape them.
_LATEX_SIGNS = str.maketrans({"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"})


def levels_of(reports: Sequence["Report"]) -> list[str]:
    """Returns the levels that were tested, with the paper's first."""
    tested = dict.fromkeys(level for report in reports for level in report.changed)
    from_paper = [level for level in PAPER_LEVELS if level in tested]
    others = [level for level in tested if level not in PAPER_LEVELS]
    return from_paper + others


def reduction_columns(reports: Sequence["Report"]) -> list[str]:
    """Returns the paper's levels, their average if all were tested, and then the other levels."""
    columns = levels_of(reports)
    if set(columns) >= set(PAPER_LEVELS):
        columns.insert(len(PAPER_LEVELS), "average")
    return columns


def table_rows(reports: Sequence["Report"]) -> Iterator["Report"]:
    """Yields each report, followed by its bare model's if it has one."""
    for report in reports:
        yield report
        if report.bare:
            # A report from an audit has a bare one with a name of its own. A trained model's two reports share one.
            is_named = report.is_defence_of(report.bare)
            yield report.bare if is_named else replace(report.bare, name=f"{report.name}, no {report.defence}")


def _row(report: "Report", levels: Sequence[str], reductions: Sequence[str]) -> dict[str, Any]:
    """Returns a report's figures by column. Every row has every column, so that they keep their order."""
    evasion = report.evasion
    low, high = evasion.interval if evasion else (None, None)
    cost = report.guard.cost if report.guard else None
    row: dict[str, Any] = {"rows": report.rows, "f1": report.f1.get(ORIGINAL.name)}
    for column in reductions:
        row[f"reduction_{column}"] = report.reduction.get(column)
    for level in levels:
        row[f"evaded_{level}"] = report.evaded.get(Variant(level, 100).name)
    return row | {
        "got_through": evasion.share if evasion else None,
        "got_through_low": low,
        "got_through_high": high,
        "by_levels": evasion.blind if evasion else None,
        "by_attack": report.attack.own_rate if report.attack else None,
        "newly_held": cost.held if cost else None,
        "newly_blocked": cost.blocked if cost else None,
    }


def _latex_headings(column: str) -> tuple[str, str] | None:
    """Returns a column's two headings, or None if it is left out of the printed table."""
    figure, _, level = column.partition("_")
    if figure in _LEVEL_GROUPS:
        return _LEVEL_GROUPS[figure], one_line(level)
    return _OTHER_HEADINGS.get(column)


def _latex_text(escaped: str) -> str:
    """Finishes what pandas has escaped. Without the braces, LaTeX takes a row's opening [ for an argument."""
    return "{" + escaped.translate(_LATEX_SIGNS) + "}"


def _write(text: str, path: PathLike | None) -> str:
    if path is not None:
        with atomic_write(Path(path).expanduser()) as draft:
            draft.write_text(text, "utf-8")
    return text


class ScoreTable(ABC):
    """Lets a report or a run be taken away as a table."""

    @abstractmethod
    def _reports(self) -> Sequence["Report"]:
        """Returns the reports that the table shows."""

    def to_pandas(self) -> "pd.DataFrame":
        """Returns a DataFrame with a row for each model, indexed by its name.

        Shares are fractions. A figure that wasn't measured or would mislead is NaN.
        """
        import pandas as pd  # It is slow to import, and an audit doesn't need it.

        reports = list(table_rows(self._reports()))
        reductions = reduction_columns([report for report in reports if report.f1])
        levels = levels_of([report for report in reports if not report.f1])
        names = pd.Index([report.name for report in reports], name="model")
        frame = pd.DataFrame([_row(report, levels, reductions) for report in reports], names)
        return frame.astype({column: float for column in frame.columns if column != "rows"})

    def to_csv(self, path: PathLike | None = None) -> str:
        """Returns the table as CSV. A name that a spreadsheet would run as a formula gets an apostrophe before it.

        Args:
            path: A file to write it to as well.
        """
        frame = self.to_pandas().rename(index=as_spreadsheet_text, columns=as_spreadsheet_text)
        # Names are always quoted, or a spreadsheet that splits at semicolons would find a formula in "a;=1+1".
        return _write(frame.to_csv(quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n"), path)

    def to_latex(self, path: PathLike | None = None) -> str:
        """Returns the table as a LaTeX tabular, with shares as percentages. It needs the package booktabs.

        Args:
            path: A file to write it to as well.
        """
        import pandas as pd

        frame = self.to_pandas()
        printed = {}
        for column, values in frame.items():
            headings = _latex_headings(column)
            is_unmeasured = column in _OTHER_HEADINGS and values.isna().all()
            if headings and not is_unmeasured:
                printed[headings] = [_latex_figure(column, value) for value in values]
        styler = pd.DataFrame(printed, [one_line(name) for name in frame.index]).style
        for axis in ("index", "columns"):
            styler.format_index(_latex_text, axis=axis, escape="latex")
        text = styler.to_latex(column_format="l" + "r" * len(printed), multicol_align="c", hrules=True)
        return _write(text, path)


def _latex_figure(column: str, value: float) -> str:
    if math.isnan(value):
        return "--"
    figure = f"{value:.4f}" if column == "f1" else f"{100 * value:z.1f}"
    return figure.replace("-", "$-$")
