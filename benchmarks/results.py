"""Redraws the tables and plots of docs/results.md from the results files: python -m benchmarks.results"""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import mean

from camo_datasets.data.configs import PERCENTS
from camo_datasets.engine.levels import PAPER_LEVELS
from camo_datasets.report.plots import draw_plots
from camo_datasets.report.seeds import across_seeds, camouflaged_f1
from camo_datasets.report.table import percent, table_rows
from camo_datasets.results import Report, Run
from camo_datasets.trainers.config import PAPER_REGIMES

DOCS = Path(__file__).parent.parent / "docs"
ARCHITECTURES = {"minilm": "encoder", "tiny": "encoder", "pythia": "decoder", "t5": "encoder-decoder"}
REGIMES = [*PAPER_REGIMES, "robust"]
COLUMNS = [*PAPER_LEVELS, "average", "augly"]

Cells = Sequence[str]


def load(name: str) -> Run:
    return Run.load(DOCS / "results" / f"{name}.json")


def first_seed(name: str) -> list[Report]:
    """A sweep's regimes in the paper's order, or an audit's reports."""
    run = load(name)
    named = {report.name: report for report in run.reports}
    return [named[regime] for regime in REGIMES if regime in named] if run.kind == "sweep" else run.reports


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
    for report in table_rows(first_seed(name)):
        rows.append(cells(report))
        if theirs := paper.get((ARCHITECTURES.get(model), corpus, report.name)):
            rows.append(["↳ *paper*", *(f"*{theirs[column]}*" for column in ["original", *COLUMNS]), "", ""])
    return markdown(["model", "plain F1", *COLUMNS, "wild", "F1, l3-v2-p100"], rows)


def moderation(*names: str) -> str:
    figures = [(figure, test) for test in ("l3-v2-p100", "wild-p100") for figure in ("evaded", "false_alarms")]
    rows = [
        [name, report.name, *(with_interval(report, *figure) for figure in figures)]
        for name in names
        for report in first_seed(name)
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
    rows = []
    for name in names:
        attack = load(f"attack-{name}").reports[0].attack
        rows.append([*name.split("-", 1), percent(attack["success_rate"]), *(f"{attack[count]:,}" for count in counts)])
    return markdown(["corpus", "model", "success", *counts], rows)


def gains(*names: str) -> str:
    """Each NAME:REGIME's F1 minus naive's, paired on the test rows."""
    tests = ["original", "l3-v2-p100", "augly-p100"]
    rows = []
    for name, regime in (pair.split(":") for pair in names):
        gaps = load(name).differences[regime]["f1"]
        rows.append([name, regime, *("{:+z.3f} ({:+z.3f} to {:+z.3f})".format(*gaps[test]) for test in tests)])
    return markdown(["run", "F1 minus naive's", "plain", *tests[1:]], rows)


def seeds(*names: str) -> str:
    tables = {name: across_seeds(load(name)) for name in names}
    return markdown(["run", *tables[names[0]].headers], ([name, *row] for name in names for row in tables[name].rows))


def redrawing(*names: str) -> str:
    """Dynamic's camouflaged F1 minus static's, at each share of training rows."""
    rows = []
    for name in names:
        f1 = {report.name: camouflaged_f1(report) for report in first_seed(name)}
        pairs = [(f1.get(f"dynamic-{share}"), f1.get(f"static-{share}")) for share in PERCENTS]
        rows.append([name, *(f"{dynamic - static:+z.3f}" if dynamic and static else "" for dynamic, static in pairs)])
    return markdown(["dynamic minus static", *(f"{share}%" for share in PERCENTS)], rows)


def redraw(page: str) -> str:
    """Fills each `<!-- table NAME... -->` block with what the function `table` makes of those results files."""
    tables = {table.__name__: table for table in (scores, moderation, shares, attacks, gains, seeds, redrawing)}
    return re.sub(
        r"(<!-- (\w+) ([\w :-]+) -->\n).*?(<!-- end -->)",
        lambda block: f"{block[1]}{tables[block[2]](*block[3].split())}\n{block[4]}",
        page,
        flags=re.DOTALL,
    )


if __name__ == "__main__":
    page = DOCS / "results.md"
    page.write_text(redraw(page.read_text("utf-8")), "utf-8")
    for name, file in re.findall(r"\(images/([\w-]+)-(f1_by_\w+\.png)\)", page.read_text("utf-8")):
        (DOCS / "images" / f"{name}-{file}").write_bytes(draw_plots(first_seed(name))[file])
