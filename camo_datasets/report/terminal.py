"""A run's figures for a terminal."""

import io
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from camo_datasets.errors import printable
from camo_datasets.report.seeds import across_seeds
from camo_datasets.report.table import (
    LABEL_HEADERS,
    describe_rows,
    extra_figures,
    label_rows,
    levels_of,
    percent,
    reduction_columns,
    table_rows,
    with_interval,
)
from camo_datasets.report.verdict import headline, verdict
from camo_datasets.results import Report, Run


def _table(title: str, headers: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    table = Table(title=Text(title), title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for place, header in enumerate(headers):
        table.add_column(header, justify="right" if place else "left", no_wrap=True)
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    return table


def _scores(report: Report, columns: Sequence[str]) -> list[str]:
    missing = "collapsed" if report.collapsed else "–"
    worst = f"{report.f1[report.worst]:.3f} {report.worst}" if report.worst else missing
    return [report.name, f"{report.f1['original']:.4f}", *(percent(report.reduction[name]) for name in columns), worst]


def _f1_tables(run: Run, reports: Sequence[Report]) -> Iterable[Table]:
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


def _evasion(report: Report) -> list[str]:
    assert report.evasion is not None
    cells = [report.name, headline(report), f"{report.evasion.caught:,}", percent(report.evasion.blind)]
    if not (attack := report.attack) or not attack.rows:
        return [*cells, "not run"]
    other_word = "–" if attack.changed_meaning is None else str(attack.changed_meaning)
    return [*cells, percent(attack.own_rate), f"{attack.rows:,}", f"{attack.queries / attack.rows:.1f}", other_word]


def _tables(run: Run) -> Iterable[Table]:
    reports = list(table_rows(run.reports))
    if reports[0].f1:
        yield from _f1_tables(run, reports)
    else:
        levels = levels_of(reports)
        cells = ([one.name, *(percent(one.evaded.get(f"{level}-p100")) for level in levels)] for one in reports)
        yield _table("Flagged before, passes now", ["model", *levels], cells)
    for report in (one for one in reports if one.by_label):
        yield _table(
            f"By label column: {printable(report.name)}", list(map(str.lower, LABEL_HEADERS)), label_rows(report)
        )
    if evaded := [report for report in reports if report.evasion]:
        headers = ["model", "by any means", "caught rows", "by the levels", "by the attack"]
        headers += ["rows attacked", "queries a row", "only with another word"] * any(one.attack for one in evaded)
        yield _table("Of the caught rows, those that got through", headers, map(_evasion, evaded))


def format_run(run: Run) -> str:
    # Wide enough that no figure is ever cut short; a narrow terminal wraps the lines instead.
    console = Console(file=(text := io.StringIO()), width=400, highlight=False, markup=False, emoji=False)
    for table in _tables(run):
        console.print(table)
    for name, differences in run.differences.items():
        if gap := differences.get("reduction", {}).get("average"):
            points, low, high = (f"{100 * value:+z.1f}" for value in gap)
            baseline = run.reports[0].name
            console.print(printable(f"{name} against {baseline}: average reduction {points} points ({low} to {high})."))
    notes = (note for one in run.reports for note in (describe_rows(one), *extra_figures(one), *one.notes))
    for line in (*dict.fromkeys(notes), "", verdict(run.reports)):
        console.print(printable(line), soft_wrap=True)
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())
