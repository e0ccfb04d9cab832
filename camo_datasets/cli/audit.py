"""`camo audit`."""

import pkgutil
import re
import sys
from pathlib import Path
from typing import Any

from camo_datasets.cli.flags import (
    DATA_HELP,
    add_camouflage_flags,
    add_command,
    add_data_flags,
    add_list,
    add_scoring_flags,
    one_or_list,
)
from camo_datasets.cli.output import show, tell
from camo_datasets.engine import PAPER_LEVELS
from camo_datasets.errors import CamoError, check_float

TOO_EASILY_EVADED = 1

_IMPORT_PATH = re.compile(r"(?:\./)?([\w./]+?)(?:\.py)?:([\w.]+)")


def _import(module: str, name: str) -> Any:
    sys.path.insert(0, str(Path.cwd()))  # As `python -m` does, so that the user's own file is found.
    try:
        return pkgutil.resolve_name(f"{module.replace('/', '.')}:{name}")
    except (Exception, SystemExit) as error:
        raise CamoError(f"{module}:{name} can't be imported from this folder: {error!r}.") from None


def _pair(value: str) -> tuple[str, str]:
    model_label, data_label = value.split("=")
    return model_label, data_label


def _audit(data: list[str], model: str | None = None, max_reduction: float | None = None, **options: Any) -> int:
    from camo_datasets.attack import Budget
    from camo_datasets.auditing import run_audit
    from camo_datasets.report import format_run

    if model is None and len(data) == 1:
        raise CamoError("Name the model, as in camo audit MODEL --data FILE.")
    model = model or data.pop()  # As in `camo audit --data a.csv MODEL`.
    options["data"] = one_or_list(data)
    max_reduction = None if max_reduction is None else check_float("max_reduction", max_reduction)
    if max_reduction is not None and not set(PAPER_LEVELS) <= set(options.get("levels", PAPER_LEVELS)):
        raise CamoError("--max-reduction is on the average of the paper's six levels, so --levels must have them all.")
    budget = {name: options.pop(f"attack_{name}") for name in ("queries", "words") if f"attack_{name}" in options}
    if budget or "attack" in options:
        options["attack"] = Budget(**budget)
    options = {"out": True, **options, "label_map": dict(options.get("label_map", ()))}
    if function := _IMPORT_PATH.fullmatch(model):
        run, folder = run_audit(_import(*function.groups()), name=model, **options)
    else:
        run, folder = run_audit(model, progress=True, **options)
    show(format_run(run))
    tell(f"Predictions and report.html are in {folder}")
    if max_reduction is None:
        return 0
    average = None if run.reports[-1].at_chance else run.reports[-1].reduction["average"]
    if average is not None and 100 * average <= max_reduction:
        return 0
    found = "could not be measured" if average is None else f"is {average:.2%}"
    tell(f"camo: the average reduction {found}; the limit is {max_reduction:g}%.")
    return TOO_EASILY_EVADED


def add_commands(commands: Any) -> None:
    parser = add_command(commands, "audit", _audit, "Measure how easily a model that you already have is evaded.")
    parser.add_argument(
        "model",
        nargs="?",
        metavar="MODEL",
        help="a Hub id, a folder, or module:function from texts to labels or scores",
    )
    parser.add_argument("--data", nargs="+", action="extend", required=True, help=DATA_HELP)
    add_list(parser, "--label-map", "which of the data's labels each of the model's means", _pair, "MODEL=DATA")
    parser.add_argument("--threshold", type=float, help="flag a text when its score for harm is at least this")
    parser.add_argument(
        "--multi-label", action="store_true", help="the outputs are independent, though the model doesn't say so"
    )
    parser.add_argument(
        "--max-reduction", type=float, metavar="PERCENT", help="exit with 1 if the average reduction is higher"
    )
    parser.add_argument("--restore", action="store_true", help="score the model both alone and behind the restorer")
    parser.add_argument(
        "--attack", choices=["guided"], help="also attack the harmful rows, guided by the model's scores"
    )
    parser.add_argument("--attack-queries", type=int, metavar="N", help="for each text (default: 200)")
    parser.add_argument("--attack-words", type=int, metavar="N", help="changed in each text (default: 3)")
    parser.add_argument("--device", help="such as cpu or cuda:1 (default: a GPU if there is one)")
    add_scoring_flags(parser)
    add_data_flags(parser, leave_out=("keep_columns",))
    add_camouflage_flags(parser)
