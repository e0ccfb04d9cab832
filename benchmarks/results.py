"""Redraws the README's table and docs/results.md from the results files: python -m benchmarks.results"""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import mean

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
    "guard-offenseval-naive": "MiniLM, `naive`",
    "guard-offenseval-dynamic-75": "MiniLM, `dynamic-75`",
    "guard-offenseval-robust": "MiniLM, `robust`",
    "guard-offenseval-withheld": "The same, with every alphabet withheld",
    "guard-offenseval-bertnaive": "BERT-base, `naive`",
    "guard-offenseval-bertrobust": "BERT-base, `robust`",
    "guard-constraint-naive": "MiniLM, `naive`, on fake news",
    "guard-constraint-dynamic-75": "MiniLM, `dynamic-75`, on fake news",
    "guard-constraint-robust": "MiniLM, `robust`, on fake news",
    "guard-offenseval-toxicbert": "`unitary/toxic-bert`",
    "guard-offenseval-blocklist": "A blocklist of insults",
    "guard-offenseval-uncalibrated": "The same, not calibrated",
    "guard-constraint-tfidf": "TF-IDF, on fake news",
    "slips-offenseval-naive": "Slips alone",
    "glyphs-offenseval-naive": "Look-alikes, marks, masks and smuggling",
    "words1-offenseval-naive": "1 word",
    "words10-offenseval-naive": "10 words",
    "queries1000-offenseval-naive": "1,000 queries",
    "labels-offenseval-naive": "Labels alone",
}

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


def _success(report: Report) -> str:
    """The attack's own, within its budget. The levels change more words than that, so they aren't counted."""
    rows, share = report.attack["succeeded"] + report.attack["failed"], report.attack["search_rate"]
    low, high = binomial_interval(share, rows)
    return f"{share:.0%} ({100 * low:.0f} to {100 * high:.0f})"


def headline(*names: str) -> str:
    """Of audits with the guard."""
    rows = []
    for name in names:
        bare, *_, guarded = load(name).reports
        caught = " → ".join(f"{one.caught['original']:.0%}" for one in (bare, guarded))
        alarms = " → ".join(f"{guarded.guard[key]:.1%}" for key in ("bare_false_alarms", "false_alarms"))
        rows.append([TITLES[name], _success(bare), f"**{_success(guarded)}**", caught, alarms])
    return markdown(["model", "attack's success", "behind the guard", "plain harm caught", "false alarms"], rows)


def guarded(*names: str) -> str:
    rows = []
    for name in names:
        for report in load(name).reports:
            attack, alarms = report.attack, report.false_alarms.get("l3-v2-p100")
            attacked = attack["succeeded"] + attack["failed"]
            figures = [
                _success(report),
                str(attacked),
                f"{attack['queries'] / attacked:.0f}",
                str(attack["changed_meaning"]),
            ]
            calls = f"{report.guard['calls']:.2f}" if report.guard else ""
            title = f"↳ {report.name.rpartition(' + ')[2]}" if " + " in report.name else TITLES[name]
            rows.append([title, *figures, percent(report.evasion.share), percent(alarms), calls])
    header = ["model", "attack's success", "rows", "queries a row", "only with another word", "through by any means"]
    return markdown([*header, "newly flagged, l3-v2", "calls"], rows)


def budgets(*names: str) -> str:
    rows = []
    for name in names:
        reports = load(name).reports
        attack = reports[-1].attack
        cells = [_success(reports[0]), _success(reports[-1]), str(attack["succeeded"] + attack["failed"])]
        rows.append([TITLES[name], *cells])
    return markdown(["attack", "bare", "behind the guard", "rows"], rows)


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
        for table in (headline, guarded, budgets, scores, moderation, shares, gains, seeds, redrawing)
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
