"""`camo audit`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from camo_datasets.cli.flags import one_or_list
from camo_datasets.cli.output import show, tell
from camo_datasets.data.reader.datafile import DataFile
from camo_datasets.data.reader.formats import READERS
from camo_datasets.entry_points import entry_point
from camo_datasets.errors import CamoError
from camo_datasets.evaluation.audit import audit as run_audit
from camo_datasets.guard import is_guard_folder
from camo_datasets.models.import_paths import resolve_model
from camo_datasets.report.terminal import format_run
from camo_datasets.results import Run
from camo_datasets.results.report import Report
from camo_datasets.results.run import GUARD_FOLDER

GATE_FAILED = 1


@entry_point(run_audit, without=("keep_columns", "progress"))
def audit(
    model: str = "",
    *,
    data: Sequence[str],
    out: str = "",
    max_evaded: float | None = None,
    max_held: float | None = None,
    max_reduction: float | None = None,
    **options: Any,
) -> int:
    """Audits, prints the tables, and applies the gates.

    Args:
        model: A Hub id, a folder, a blocklist file, a URL, or module:function from texts to labels or scores.
        data: Files, a folder, a Hub dataset, or offenseval, constraint or demo.
        out: The run's folder. The default is under runs/, named for its settings.
        max_evaded: The recommended gate: exit with 1 if over this percentage of the caught rows got through.
        max_held: Exit with 1 if the guard newly holds or blocks over this percentage of the harmless rows.
        max_reduction: Exit with 1 if any test's reduction in F1 is over this percentage.
    """
    if not model and (len(data) == 1 or DataFile(Path(data[-1])).suffix in READERS):
        raise CamoError("Name the model, as in camo audit MODEL --data FILE.")
    if not model:  # As in `camo audit --data a.csv MODEL`.
        *data, model = data
    if max_evaded is not None and options.get("attack") == "none":
        tell("camo: with no attack, --max-evaded judges the levels alone, and may pass a model that is easily evaded.")
    if max_held is not None:
        options["guard"] = True  # The gate is about a guard, so there must be one.
    if not isinstance(tested := resolve_model(model), str):
        options = {"name": model, **options}
    report = run_audit(tested, one_or_list(data), out=out or True, progress=True, **options)
    show(format_run(Run.load(str(report.run_folder), with_predictions=False)))
    tell(f"Predictions and report.html are in {report.run_folder}")
    if is_guard_folder(guard := Path(str(report.run_folder), GUARD_FOLDER)):
        tell(f"The guard is in {guard}")
    failures = [
        _evasion_failure(report, max_evaded),
        _held_failure(report, max_held),
        _reduction_failure(report, max_reduction),
    ]
    for failure in filter(None, failures):
        tell(f"camo: {failure}.")
    return GATE_FAILED if any(failures) else 0


def _evasion_failure(report: Report, limit: float | None) -> str | None:
    """Rows that the model wouldn't answer for count against it, or a service could pass by failing."""
    evasion = None if report.at_chance else report.evasion
    if limit is None or (evasion and round(100 * (evasion.share + evasion.unanswered), 9) <= limit):
        return None
    found = f"is {evasion.share:.2%}" if evasion else "could not be measured"
    silent = f", and {evasion.unanswered:.2%} got no answer" if evasion and evasion.unanswered else ""
    return f"the share of caught rows that got through {found}{silent}; the limit is {limit:g}%"


def _held_failure(report: Report, limit: float | None) -> str | None:
    cost = report.guard and report.guard.cost
    if limit is None or (cost and round(100 * cost.total, 9) <= limit):
        return None
    found = f"is {cost.total:.2%}" if cost else "could not be measured"
    return f"the share of harmless rows that the guard newly holds or blocks {found}; the limit is {limit:g}%"


def _reduction_failure(report: Report, limit: float | None) -> str | None:
    reduction = None if report.at_chance else report.reduction.get(report.worst or "")
    if limit is None or (reduction is not None and 100 * reduction <= limit):
        return None
    found = "could not be measured" if reduction is None else f"is {reduction:.2%}, on {report.worst}"
    return f"the worst reduction {found}; the limit is {limit:g}%"
