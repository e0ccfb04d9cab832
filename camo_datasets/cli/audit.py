"""`camo audit`."""

import pkgutil
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from camo_datasets.cli.flags import one_or_list
from camo_datasets.cli.output import show, tell
from camo_datasets.data.entry_points import entry_point
from camo_datasets.data.reader.datafile import DataFile
from camo_datasets.data.reader.formats import READERS
from camo_datasets.errors import CamoError
from camo_datasets.evaluation.audit import audit as run_audit
from camo_datasets.report.terminal import format_run
from camo_datasets.results import Run

GATE_FAILED = 1

_IMPORT_PATH = re.compile(r"(?:\./)?([\w./]+?)(?:\.py)?:([\w.]+)")


def _import(module: str, name: str) -> Any:
    sys.path.insert(0, str(Path.cwd()))  # As `python -m` does, so that the user's own file is found.
    try:
        return pkgutil.resolve_name(f"{module.replace('/', '.')}:{name}")
    except (Exception, SystemExit) as error:
        raise CamoError(f"{module}:{name} can't be imported from this folder: {error!r}.") from None


@entry_point(run_audit, without=("keep_columns", "progress"))
def audit(
    model: str = "", *, data: Sequence[str], out: str = "", max_reduction: float | None = None, **options: Any
) -> int:
    """Audits, prints the tables, and applies the gate.

    Args:
        model: A Hub id, a folder, or module:function from texts to labels or scores.
        data: Files, a folder, a Hub dataset, or offenseval, constraint or demo.
        out: The run's folder. The default is under runs/, named for its settings.
        max_reduction: Exit with 1 if any test's reduction in F1 is over this percentage.
    """
    if not model and (len(data) == 1 or DataFile(Path(data[-1])).suffix in READERS):
        raise CamoError("Name the model, as in camo audit MODEL --data FILE.")
    if not model:  # As in `camo audit --data a.csv MODEL`.
        *data, model = data
    tested = model
    if function := _IMPORT_PATH.fullmatch(model):
        tested, options = _import(*function.groups()), {"name": model, **options}
    report = run_audit(tested, one_or_list(data), out=out or True, progress=True, **options)
    show(format_run(Run.load(str(report.run_folder))))
    tell(f"Predictions and report.html are in {report.run_folder}")
    worst = None if report.at_chance else report.worst
    reduction = report.reduction[worst] if worst else None
    if max_reduction is None or (reduction is not None and 100 * reduction <= max_reduction):
        return 0
    found = "could not be measured" if reduction is None else f"is {reduction:.2%}, on {worst}"
    tell(f"camo: the worst reduction {found}; the limit is {max_reduction:g}%.")
    return GATE_FAILED
