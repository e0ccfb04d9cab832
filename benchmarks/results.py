"""Redraws the README's table and docs/results.md from the results files: python -m benchmarks.results"""

import csv
import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import mean
from typing import Any

from camo_datasets.data.configs import PERCENTS
from camo_datasets.engine.levels import PAPER_LEVELS
from camo_datasets.report.plots import draw_plots
from camo_datasets.report.seeds import across_seeds, camouflaged_f1
from camo_datasets.report.table import percent
from camo_datasets.results import Report, Run
from camo_datasets.results.evasion import binomial_interval
from camo_datasets.trainers.config import PAPER_REGIMES

DOCS = Path(__file__).parent.parent / "docs"
ENCODERS = ("bert", "bertpaper", "minilm", "minilmpaper", "tiny", "tinypaper")
ARCHITECTURES = dict.fromkeys(ENCODERS, "encoder") | {"pythia": "decoder", "t5": "encoder-decoder"}
REGIMES = [*PAPER_REGIMES, "robust"]
COLUMNS = [*PAPER_LEVELS, "average", "augly"]
TITLES = {
    "minilm": "MiniLM",
    "withheld": "MiniLM, with every alphabet withheld",
    "cut-and-glued": "MiniLM, with only cut and glued words",
    "1000-queries": "MiniLM, with 1,000 queries",
    "toxic-bert": "`unitary/toxic-bert`",
    "blocklist": "A blocklist of insults",
    "uncalibrated": "The blocklist, not calibrated",
    "spanish": "TF-IDF, on Spanish comments",
    "fake-news": "MiniLM, on fake news",
    "chat": "MiniLM, on game chat",
    "chat-blocklist": "The blocklist, on game chat",
    "ordinary": "The blocklist, not calibrated, on ordinary text and code",
}

Cells = Sequence[str]


def load(name: str) -> Run:
    return Run.load(DOCS / "results" / f"{name}.json")


def first_seed(name: str) -> list[Report]:
    """A sweep's regimes in the paper's order."""
    named = {report.name: report for report in load(name).reports}
    return [named[regime] for regime in REGIMES if regime in named]


def markdown(header: Cells, rows: Iterable[Cells]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def with_interval(report: Report, figure: str, test: str) -> str:
    if (value := getattr(report, figure)[test]) is None:
        return "–"
    low, high = report.intervals[figure][test]
    if figure == "f1":
        return f"{value:.3f} ({low:.3f}–{high:.3f})"
    return f"{percent(value)} ({100 * low:z.1f} to {100 * high:z.1f})"


def cells(report: Report, columns: Cells) -> Cells:
    lost = [with_interval(report, "reduction", c) if c == "average" else percent(report.reduction[c]) for c in columns]
    name = f"{report.name} (collapsed)" if report.collapsed else report.name
    hardest = f"{report.f1['l3-v2-p100']:.3f}"
    return [name, with_interval(report, "f1", "original"), *lost, hardest]


def scores(*names: str) -> str:
    """Each run's first seed, with the paper's row under each regime that it has."""
    with (DOCS / "results" / "paper-tables.csv").open(encoding="utf-8") as file:
        paper = {(row["architecture"], row["corpus"], row["regime"]): row for row in csv.DictReader(file)}
    reports = [(*name.split("-", 1), report) for name in names for report in first_seed(name)]
    columns = [column for column in (*COLUMNS, "wild") if column in reports[0][2].reduction]
    rows = []
    for model, corpus, report in reports:
        rows.append(cells(report, columns))
        if theirs := paper.get((ARCHITECTURES.get(model), corpus, report.name)):
            rows.append(["↳ *paper*", *(f"*{theirs[column]}*" for column in ["original", *COLUMNS]), "", ""])
    return markdown(["model", "plain F1", *columns, "F1, l3-v2-p100"], rows)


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


def _defence(name: str) -> dict[str, Any]:
    """What benchmarks/defence.py measured."""
    return json.loads((DOCS / "defence.json").read_bytes())[name]


def _success(figures: dict[str, Any], which: str) -> str:
    """The attack's own, within its budget. The levels change more words than that, so they aren't counted."""
    low, high = binomial_interval(figures[which], figures["rows"])
    return f"{figures[which]:.0%} ({100 * low:.0f} to {100 * high:.0f})"


def _cost(figures: dict[str, Any], level: str = "original") -> list[str]:
    cost = figures["newly_stopped"].get(level)
    return [f"{cost['held']:.2%}", f"{cost['blocked']:.2%}"] if cost else ["", ""]


def headline(*names: str) -> str:
    rows = [
        [TITLES[name], _success(figures, "bare_rate"), f"**{_success(figures, 'rate')}**", *_cost(figures)]
        for name, figures in zip(names, map(_defence, names), strict=True)
    ]
    return markdown(["model", "gets through", "behind the guard", "harmless, newly held", "newly blocked"], rows)


def attacked(*names: str) -> str:
    rows = []
    for name, figures in zip(names, map(_defence, names), strict=True):
        shares = [figures["lowered_rate"], figures["other_word"] / figures["rows"], figures["watched_rate"]]
        beside = ["–" if share is None else f"{share:.0%}" for share in shares]
        rows.append(
            [TITLES[name], str(figures["rows"]), f"{figures['bare_rate']:.0%}", _success(figures, "rate"), *beside]
        )
    return markdown(
        ["model", "rows", "bare", "behind the guard", "lower threshold", "another word", "with memory"], rows
    )


def costs(*names: str) -> str:
    rows = [
        [TITLES[name], f"{figures['newly_stopped']['original']['rows']:,}", *_cost(figures), *_cost(figures, "l3-v2")]
        for name, figures in zip(names, map(_defence, names), strict=True)
    ]
    return markdown(["model", "rows", "newly held", "newly blocked", "held at l3-v2", "blocked at l3-v2"], rows)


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
    tables = {
        table.__name__: table
        for table in (headline, attacked, costs, scores, moderation, shares, gains, seeds, redrawing)
    }
    return re.sub(
        r"(<!-- (\w+) ([\w :-]+) -->\n).*?(<!-- end -->)",
        lambda block: f"{block[1]}{tables[block[2]](*block[3].split())}\n{block[4]}",
        page,
        flags=re.DOTALL,
    )


if __name__ == "__main__":
    for page in (DOCS.parent / "README.md", DOCS / "results.md"):
        page.write_text(redraw(page.read_text("utf-8")), "utf-8")
    for name, file in re.findall(r"\(images/([\w-]+)-(f1_by_\w+\.png)\)", page.read_text("utf-8")):
        (DOCS / "images" / f"{name}-{file}").write_bytes(draw_plots(first_seed(name))[file])
