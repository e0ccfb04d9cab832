"""Redraws the tables and plots of docs/results.md from the results files: python -m benchmarks.results"""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import mean

from camo_datasets.engine import PAPER_LEVELS
from camo_datasets.report import draw_plots
from camo_datasets.report.table import percent, table_rows
from camo_datasets.results import Report, Run
from camo_datasets.variants import PERCENTS

DOCS = Path(__file__).parent.parent / "docs"
ARCHITECTURES = {"minilm": "encoder", "tiny": "encoder", "pythia": "decoder", "t5": "encoder-decoder"}
PLOTTED = ("minilm-offenseval", "minilm-constraint")
COLUMNS = [*PAPER_LEVELS, "average", "augly"]

Cells = Sequence[str]


def load(name: str) -> Run:
    return Run.load(DOCS / "results" / f"{name}.json")


def markdown(header: Cells, rows: Iterable[Cells]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def with_interval(report: Report, figure: str, test: str) -> str:
    if (value := getattr(report, figure)[test]) is None:
        return "–"
    low, high = report.intervals[figure][test]
    if figure == "f1":
        return f"{value:.3f} ({low:.3f}–{high:.3f})"
    return f"{percent(value)} ({100 * low:z.1f} to {100 * high:z.1f})"


def cells(report: Report) -> Cells:
    lost = [with_interval(report, "reduction", c) if c == "average" else percent(report.reduction[c]) for c in COLUMNS]
    name = f"{report.name} (collapsed)" if report.collapsed else report.name
    hardest = f"{report.f1['l3-v2-p100']:.3f}"
    return [name, with_interval(report, "f1", "original"), *lost, percent(report.reduction["wild"]), hardest]


def scores(name: str) -> str:
    """A run's first seed, with the paper's row under each regime that it has."""
    model, _, corpus = name.partition("-")
    with (DOCS / "results" / "paper-tables.csv").open(encoding="utf-8") as file:
        paper = {(row["architecture"], row["corpus"], row["regime"]): row for row in csv.DictReader(file)}
    rows = []
    for report in table_rows([report for report in load(name).reports if not report.details.get("seed")]):
        rows.append(cells(report))
        if theirs := paper.get((ARCHITECTURES.get(model), corpus, report.name)):
            rows.append(["↳ *paper*", *(f"*{theirs[column]}*" for column in ["original", *COLUMNS]), "", ""])
    return markdown(["model", "plain F1", *COLUMNS, "wild", "F1, l3-v2-p100"], rows)


def moderation(*names: str) -> str:
    figures = [(figure, test) for test in ("l3-v2-p100", "wild-p100") for figure in ("evaded", "false_alarms")]
    rows = [
        [name, report.name, *(with_interval(report, *figure) for figure in figures)]
        for name in names
        for report in load(name).reports
    ]
    return markdown(
        ["run", "model", "evaded, l3-v2", "newly flagged, l3-v2", "evaded, wild", "newly flagged, wild"], rows
    )


def shares(*names: str) -> str:
    """The naive model's reduction at each share, over the six levels."""
    naive = {name: load(name).reports[0].reduction for name in names}
    rows = [
        [name, *(percent(mean(lost[f"{level}-p{share}"] for level in PAPER_LEVELS)) for share in PERCENTS)]
        for name, lost in naive.items()
    ]
    return markdown(["naive model", *(f"{share}% of rows" for share in PERCENTS)], rows)


def attacks(*names: str) -> str:
    counts = ["succeeded", "failed", "skipped", "queries"]
    reports = [report for name in names for report in load(name).reports]
    rows = [[r.name, percent(r.attack["success_rate"]), *(f"{r.attack[count]:,}" for count in counts)] for r in reports]
    return markdown(["model", "success", *counts], rows)


def redraw(page: str) -> str:
    """Fills each `<!-- table NAME... -->` block with what the function `table` makes of those results files."""
    tables = {table.__name__: table for table in (scores, moderation, shares, attacks)}
    return re.sub(
        r"(<!-- (\w+) ([\w -]+) -->\n).*?(<!-- end -->)",
        lambda block: f"{block[1]}{tables[block[2]](*block[3].split())}\n{block[4]}",
        page,
        flags=re.DOTALL,
    )


if __name__ == "__main__":
    page = DOCS / "results.md"
    page.write_text(redraw(page.read_text("utf-8")), "utf-8")
    for name in PLOTTED:
        for file, image in draw_plots(load(name).reports).items():
            (DOCS / "images" / f"{name}-{file}").write_bytes(image)
