"""Redraws the tables in the README and the docs from docs/figures.json: python -m benchmarks.results [NAME RESULTS]

With the name of one of benchmarks/study.sh's runs and its results.json, it first puts that run's figures in the file.
A table stands between `<!-- TABLE ARGUMENT... -->` and `<!-- end -->`, where TABLE is one of the functions in `TABLES`.
"""

import argparse
import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from statistics import mean, stdev

from benchmarks import figures
from benchmarks.figures import REDUCTIONS, Figures
from camo_datasets.data.configs import PERCENTS
from camo_datasets.files import atomic_write
from camo_datasets.results import Run
from camo_datasets.results.evasion import binomial_interval

DOCS = figures.FILE.parent
PAGES = [DOCS.parent / "README.md", DOCS / "results.md", DOCS / "replication.md"]
TITLES = {
    "minilm": "MiniLM",
    "withheld": "MiniLM, if the guard knows none of the attacker's look-alike letters",
    "cut-and-glued": "MiniLM, with only cut and glued words",
    "1000-queries": "MiniLM, with 1,000 queries",
    "toxic-bert": "`unitary/toxic-bert`",
    "blocklist": "A blocklist of insults",
    "uncalibrated": "The blocklist, not calibrated",
    "spanish": "TF-IDF, on Spanish comments",
    "fake-news": "MiniLM, on fake news",
    "minilm-alike": "MiniLM, calibrated on other test rows",
    "blocklist-alike": "The blocklist, calibrated on other test rows",
    "chat": "MiniLM, on game chat",
    "chat-blocklist": "The blocklist, on game chat",
    "ordinary": "The blocklist, not calibrated, on ordinary text and code",
}
REGIMES = ["naive", "static-75", "dynamic-75", "static-100", "dynamic-100", "robust"]
# Each of the paper's architectures, with its model and with the models that start our runs' names.
PAPER_MODELS = {"encoder": "BERT-base", "decoder": "Pythia-410m", "encoder-decoder": "mBART-large-50"}
OUR_MODELS = {"encoder": ("bert", "minilm", "tiny"), "decoder": ("pythia",), "encoder-decoder": ("t5",)}

Cells = Sequence[str]


def markdown(header: Cells, rows: Iterable[Cells]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def _percent(share: float | None, decimals: int = 1) -> str:
    return "–" if share is None else f"{share:z.{decimals}%}"


def _entries(section: str, names: Sequence[str]) -> list[tuple[str, Figures]]:
    entries = figures.load(section)
    return [(name, entries[name]) for name in names]


def _success(entry: Figures, which: str) -> str:
    """The attack's own success, within its budget. The levels change more words than that, so they aren't counted."""
    low, high = binomial_interval(entry[which], entry["rows"])
    return f"{entry[which]:.0%} ({100 * low:.0f} to {100 * high:.0f})"


def _cost(entry: Figures, level: str = "original") -> list[str]:
    cost = entry["newly_stopped"].get(level)
    return [f"{cost['held']:.2%}", f"{cost['blocked']:.2%}"] if cost else ["", ""]


def headline(*names: str) -> str:
    """The README's table: the attack's success, bare and guarded, and the guard's cost."""
    rows = [
        [TITLES[name], _success(entry, "bare_rate"), f"**{_success(entry, 'rate')}**", *_cost(entry)]
        for name, entry in _entries("defence", names)
    ]
    return markdown(
        ["model", "gets through, no guard", "with the guard", "harmless tweets held", "harmless tweets blocked"], rows
    )


def attacked(*names: str) -> str:
    """The attack's success, with the figures that stand beside the guard's."""
    rows = []
    for name, entry in _entries("defence", names):
        beside = [entry["lowered_rate"], entry["other_word"] / entry["rows"], entry["watched_rate"]]
        rates = [_percent(entry["bare_rate"], 0), _success(entry, "rate"), *(_percent(share, 0) for share in beside)]
        rows.append([TITLES[name], str(entry["rows"]), *rates])
    header = ["model", "rows", "bare", "behind the guard", "lower threshold", "another word", "with memory"]
    return markdown(header, rows)


def costs(*names: str) -> str:
    """The harmless rows that each guard stops."""
    rows = [
        [TITLES[name], f"{entry['newly_stopped']['original']['rows']:,}", *_cost(entry), *_cost(entry, "l3-v2")]
        for name, entry in _entries("defence", names)
    ]
    return markdown(["model", "rows", "newly held", "newly blocked", "held at l3-v2", "blocked at l3-v2"], rows)


def _regimes(run: Figures) -> list[tuple[str, Figures]]:
    """A run's regimes with their first seed, in the order of `REGIMES`."""
    return [(name, run["regimes"][name]) for name in REGIMES if name in run["regimes"]]


def runs() -> str:
    """How each run of the study was made."""
    rows = []
    for name, run in figures.load("study").items():
        steps = sorted({regime["steps"] for regime in run["regimes"].values()})
        length = f"{steps[0]:,}" if len(steps) == 1 else f"{steps[0]:,} to {steps[-1]:,}"
        rate = f"{run['learning_rate']:.0e}".replace("e-0", "e-")
        rows.append([name, f"`{run['model']}`", run["recipe"], rate, length, run["device"]])
    return markdown(["run", "model", "recipe", "learning rate", "steps", "device"], rows)


def _paper_rows(architecture: str, corpus: str, regimes: set[str]) -> Iterator[Cells]:
    with (DOCS / "paper-tables.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if row["architecture"] == architecture and row["corpus"] == corpus and row["regime"] in regimes:
                cells = [f"the paper's {PAPER_MODELS[architecture]}", row["regime"], row["original"]]
                cells += [row[column] for column in REDUCTIONS]
                yield [*(f"*{cell}*" for cell in cells), ""]


def _our_rows(name: str, run: Figures) -> Iterator[Cells]:
    for regime, entry in _regimes(run):
        title = f"{regime} (collapsed)" if entry["collapsed"] else regime
        reductions = [_percent(entry["reduction"][column]) for column in REDUCTIONS]
        yield [name, title, f"{entry['plain_f1']:.3f}", *reductions, f"{entry['hardest_f1']:.3f}"]


def scores(corpus: str) -> str:
    """For each architecture that we ran on a corpus, the paper's rows and then ours."""
    on_corpus = {name: run for name, run in figures.load("study").items() if run["corpus"] == corpus}
    rows: list[Cells] = []
    for architecture, models in OUR_MODELS.items():
        ours = {name: run for name, run in on_corpus.items() if name.startswith(models)}
        rows += _paper_rows(architecture, corpus, {regime for run in ours.values() for regime in run["regimes"]})
        for name, run in ours.items():
            rows += _our_rows(name, run)
    return markdown(["run", "regime", "plain F1", *REDUCTIONS, "hardest F1"], rows)


def shares(*names: str) -> str:
    """The naive model's reduction, by the share of the test rows that are camouflaged."""
    rows = [[name, *map(_percent, run["naive_reduction_by_share"])] for name, run in _entries("study", names)]
    return markdown(["run", *(f"{share}% of rows" for share in PERCENTS)], rows)


def _over_seeds(run: Figures, regime: str) -> str:
    """A further seed of a regime has a name such as "naive-seed1"."""
    found = [entry["camouflaged_f1"] for name, entry in run["regimes"].items() if name.split("-seed")[0] == regime]
    if not found:
        return ""
    if None in found:
        return "collapsed"
    return f"{mean(found):.3f} ± {stdev(found):.3f}" if len(found) > 1 else f"{found[0]:.3f}"


def redrawing(*names: str) -> str:
    """Camouflaged F1 with no camouflage in training, with one draw of it, and with a draw for each epoch."""
    regimes = ["naive", "static-75", "dynamic-75"]
    rows = [[name, *(_over_seeds(run, regime) for regime in regimes)] for name, run in _entries("study", names)]
    return markdown(["run", *regimes], rows)


def gains(*regimes: str) -> str:
    """These regimes' F1 minus naive's, paired on the test rows, in every run that has them."""
    tests = ["original", figures.HARDEST_TEST, "augly-p100"]
    rows = []
    for regime in regimes:
        for name, run in figures.load("study").items():
            if entry := run["regimes"].get(regime):
                cells = ["{:+z.3f} ({:+z.3f} to {:+z.3f})".format(*entry["gain"][test]) for test in tests]
                rows.append([regime, name, *cells])
    return markdown(["regime", "run", "plain", "hardest", "AugLy"], rows)


def moderation(*names: str) -> str:
    """What the hardest test does to the harmful rows and to the harmless ones."""
    rows = [
        [name, regime, _percent(entry["evaded"]), _percent(entry["newly_flagged"])]
        for name, run in _entries("study", names)
        for regime, entry in _regimes(run)
    ]
    return markdown(["run", "regime", "evaded", "newly flagged"], rows)


TABLES = {
    table.__name__: table for table in (headline, attacked, costs, runs, scores, shares, redrawing, gains, moderation)
}
_BLOCK = re.compile(r"(?P<start><!-- (?P<table>\w+)(?P<arguments>[\w :-]*) -->\n).*?<!-- end -->", re.DOTALL)


def _draw(block: re.Match[str]) -> str:
    table = TABLES[block["table"]](*block["arguments"].split())
    return f"{block['start']}{table}\n<!-- end -->"


def redraw(page: str) -> str:
    """The page with each of its marked tables drawn afresh."""
    return _BLOCK.sub(_draw, page)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", help="A run of the study, such as bert-offenseval.")
    parser.add_argument("results", nargs="?", help="Its results.json, or its run folder.")
    options = parser.parse_args()
    if options.name:
        if not options.results:
            parser.error("Give the run's results file after its name.")
        run = Run.load(options.results, with_predictions=False)
        figures.record("study", options.name, figures.of_sweep(run))
    for page in PAGES:
        with atomic_write(page) as draft:  # Another run may be reading the page.
            draft.write_text(redraw(page.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    main()
