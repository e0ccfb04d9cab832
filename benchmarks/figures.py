"""docs/figures.json, which holds the measured figures that the docs' tables are drawn from.

Its section "defence" has an entry for each of benchmarks/defence.py's measurements, and its section "study" has one
for each of benchmarks/study.sh's runs. Shares are fractions.
"""

import json
import tempfile
from pathlib import Path
from statistics import mean
from typing import Any

from filelock import FileLock

from camo_datasets.data.configs import PERCENTS
from camo_datasets.engine.levels import PAPER_LEVELS
from camo_datasets.files import atomic_write
from camo_datasets.report.seeds import camouflaged_f1
from camo_datasets.results import Report, Run

FILE = Path(__file__).parent.parent / "docs" / "figures.json"
LOCK_FILE = Path(tempfile.gettempdir(), "camo-figures.lock")
DECIMALS = 6
HARDEST_TEST = "l3-v2-p100"
REDUCTIONS = [*PAPER_LEVELS, "average", "augly"]

Figures = dict[str, Any]


def load(section: str) -> dict[str, Figures]:
    """A section's entries, by name."""
    return json.loads(FILE.read_bytes())[section]


def record(section: str, name: str, figures: Figures) -> None:
    """Replaces one entry and keeps the others. Several processes may do so at once."""
    rounded = json.loads(json.dumps(figures), parse_float=lambda number: round(float(number), DECIMALS))
    with FileLock(LOCK_FILE):
        sections = json.loads(FILE.read_bytes())
        sections[section][name] = rounded
        with atomic_write(FILE) as draft:
            draft.write_text(json.dumps(sections, indent=1, sort_keys=True) + "\n", "utf-8")


def of_sweep(run: Run) -> Figures:
    """The part of a sweep's results that docs/replication.md cites."""
    naive = run.reports[0]
    if naive.name != "naive":
        raise ValueError(f"The other regimes are compared with the first, which must be naive. It is {naive.name}.")
    recipe = run.settings["recipe"]
    return {
        "model": run.settings["model"],
        "corpus": run.settings["corpus"],
        "recipe": recipe["name"],
        "learning_rate": recipe["arguments"]["learning_rate"],
        "device": naive.details["device"],
        "naive_reduction_by_share": [_reduction_at(naive, share) for share in PERCENTS],
        "regimes": {report.name: _of_regime(report, run) for report in run.reports},
    }


def _reduction_at(report: Report, share: int) -> float | None:
    """The mean over the paper's six levels, with this percentage of the test rows camouflaged."""
    if report.collapsed:
        return None
    return mean(report.reduction[f"{level}-p{share}"] for level in PAPER_LEVELS)


def _of_regime(report: Report, run: Run) -> Figures:
    figures = {
        "steps": report.details["steps"],
        "collapsed": report.collapsed,
        "plain_f1": report.f1["original"],
        "camouflaged_f1": camouflaged_f1(report),
        "hardest_f1": report.f1[HARDEST_TEST],
        "reduction": {column: report.reduction[column] for column in REDUCTIONS},
        "evaded": report.evaded[HARDEST_TEST],
        "newly_flagged": report.false_alarms[HARDEST_TEST],
    }
    # Only the first seed is paired with naive's own. Each gain is [difference, low, high].
    if report.name in run.differences and report.details["seed"] == 0:
        gains = run.differences[report.name]["f1"]
        figures["gain"] = {test: gains[test] for test in ("original", HARDEST_TEST, "augly-p100")}
    return figures
