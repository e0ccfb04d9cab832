"""A run's figures for a terminal."""

import io
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from camo_datasets.errors import printable
from camo_datasets.report.seeds import across_seeds
from camo_datasets.report.table import describe_rows, percent, reduction_columns, table_rows, with_interval
from camo_datasets.results import Report, Run


def _table(title: str, headers: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    table = Table(title=title, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for place, header in enumerate(headers):
        table.add_column(header, justify="right" if place else "left", no_wrap=True)
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    return table


def _scores(report: Report, columns: Sequence[str]) -> list[str]:
    missing = "collapsed" if report.collapsed else "–"
    worst = f"{report.f1[report.worst]:.3f} {report.worst}" if report.worst else missing
    return [report.name, f"{report.f1['original']:.4f}", *(percent(report.reduction[name]) for name in columns), worst]


def _tables(run: Run) -> Iterable[Table]:
    reports = list(table_rows(run.reports))
    columns = reduction_columns(reports)
    yield _table(
        f"F1-macro on the {reports[0].rows:,} plain test rows, and its reduction under camouflage",
        ["model", "F1", *columns, "worst test"],
        (_scores(report, columns) for report in reports),
    )
    yield _table(
        "With 95% intervals. The last three are on the worst test.",
        ["model", "average reduction", "caught before, passes now", "harmless, newly flagged", "truncated"],
        (
            [
                report.name,
                with_interval(report, "reduction", "average"),
                *(with_interval(report, figure, report.worst) for figure in ("evaded", "false_alarms")),
                percent(report.truncated.get(report.worst or "")),
            ]
            for report in reports
        ),
    )
    if (seeds := across_seeds(run)).rows:
        yield _table("Over the training seeds: mean ± standard deviation", *seeds)
    if attacks := {report.name: report.attack for report in reports if report.attack}:
        counts = ["succeeded", "failed", "skipped", "queries"]
        budget = attacks[min(attacks)]["budget"]
        yield _table(
            f"The attack, with up to {budget['queries']} queries and {budget['words']} words a text",
            ["model", "success", *counts],
            ([name, percent(a["success_rate"]), *(f"{a[count]:,}" for count in counts)] for name, a in attacks.items()),
        )


def format_run(run: Run) -> str:
    # Wide enough that no figure is ever cut short; a narrow terminal wraps the lines instead.
    console = Console(file=(text := io.StringIO()), width=400, highlight=False, markup=False, emoji=False)
    for table in _tables(run):
        console.print(table)
    for name, differences in run.differences.items():
        if gap := differences["reduction"].get("average"):
            points, low, high = (f"{100 * value:+z.1f}" for value in gap)
            baseline = run.reports[0].name
            console.print(printable(f"{name} against {baseline}: average reduction {points} points ({low} to {high})."))
    for note in dict.fromkeys(note for report in run.reports for note in (describe_rows(report), *report.notes)):
        console.print(printable(note), soft_wrap=True)
    return text.getvalue().rstrip("\n")
