"""`camo audit`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from camo_datasets.cli.flags import one_or_list
from camo_datasets.cli.next_command import after_audit
from camo_datasets.cli.output import show, tell
from camo_datasets.data.reader.datafile import DataFile
from camo_datasets.data.reader.formats import READERS
from camo_datasets.entry_points import entry_point
from camo_datasets.errors import CamoError
from camo_datasets.evaluation.audit import audit as run_audit
from camo_datasets.models.import_paths import resolve_model
from camo_datasets.report.page import PAGE
from camo_datasets.report.terminal import format_run
from camo_datasets.results import Report, Run

GATE_FAILED = 1
_UNMEASURED = "could not be measured"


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
    """Audits, prints the verdict and the next command, and applies the gates.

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
    if not model:  # In `camo audit --data a.csv MODEL`, the flag has taken the model too.
        *data, model = data
    gates = {"max_evaded": max_evaded, "max_held": max_held, "max_reduction": max_reduction}
    typed = {"data": data, **options, **{name: limit for name, limit in gates.items() if limit is not None}}
    if max_evaded is not None and options.get("attack") == "none":
        tell("camo: with no attack, --max-evaded judges the levels alone, and may pass a model that is easily evaded.")
    if max_held is not None:
        options["guard"] = True  # The gate is about a guard, so there must be one.
    tested = resolve_model(model)
    if not isinstance(tested, str):
        options.setdefault("name", model)
    report = run_audit(tested, one_or_list(data), out=out or True, progress=True, **options)
    folder = Path(str(report.run_folder))
    show(format_run(Run.load(folder)))
    tell(f"The rest is on the page: {folder / PAGE}")
    show(after_audit(report, model, typed))
    failures = [
        _evasion_failure(report, max_evaded),
        _held_failure(report, max_held),
        _reduction_failure(report, max_reduction),
    ]
    for failure in filter(None, failures):
        tell(f"camo: {failure}.")
    return GATE_FAILED if any(failures) else 0


def _is_within(share: float, limit: float) -> bool:
    """Compares a fraction with a percentage. The rounding keeps 0.07 from counting as more than 7%."""
    return round(100 * share, 9) <= limit


def _evasion_failure(report: Report, limit: float | None) -> str | None:
    """Rows that the model wouldn't answer for count against it, or a service could pass by failing."""
    if limit is None:
        return None
    evasion = report.evasion
    if report.at_chance or not evasion:
        found = _UNMEASURED
    elif _is_within(evasion.share + evasion.unanswered, limit):
        return None
    else:
        found = f"is {evasion.share:.2%}"
        if evasion.unanswered:
            found += f", and {evasion.unanswered:.2%} got no answer"
    return f"the share of caught rows that got through {found}; the limit is {limit:g}%"


def _held_failure(report: Report, limit: float | None) -> str | None:
    if limit is None:
        return None
    cost = report.guard.cost if report.guard else None
    if cost and _is_within(cost.total, limit):
        return None
    found = f"is {cost.total:.2%}" if cost else _UNMEASURED
    return f"the share of harmless rows that the guard newly holds or blocks {found}; the limit is {limit:g}%"


def _reduction_failure(report: Report, limit: float | None) -> str | None:
    if limit is None:
        return None
    reduction = None if report.at_chance else report.reduction.get(report.worst or "")
    if reduction is not None and _is_within(reduction, limit):
        return None
    found = _UNMEASURED if reduction is None else f"is {reduction:.2%}, on {report.worst}"
    return f"the worst reduction {found}; the limit is {limit:g}%"
