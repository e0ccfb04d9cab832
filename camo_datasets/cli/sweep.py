"""`camo sweep`."""

import os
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


def _sweep(data: list[str], **options: Any) -> None:
    from camo_datasets.report import format_run
    from camo_datasets.trainers import sweep

    run, folder = sweep(one_or_list(data), **options)
    if os.environ.get("RANK", "0") == "0":
        show(format_run(run))
        tell(f"Models, predictions and report.html are in {folder}")


def add_commands(commands: Any) -> None:
    parser = add_command(commands, "sweep", _sweep, "Train regimes side by side, and score each under camouflage.")
    parser.add_argument("data", nargs="+", metavar="CORPUS", help=DATA_HELP)
    parser.add_argument("--model", help="a Hub id or a folder (default: sentence-transformers/all-MiniLM-L6-v2)")
    add_list(
        parser,
        "--regimes",
        "naive, static-P, dynamic-P, robust, or paper for its eleven (default: naive dynamic-75 robust)",
    )
    add_list(parser, "--seeds", "train each regime with each of these seeds (default: 0)", int, "SEED")
    parser.add_argument("--recipe", help="short (default), or paper for its Table 2")
    parser.add_argument("--epochs", type=float)
    parser.add_argument("--learning-rate", type=float)
    parser.add_argument("--batch-size", type=int)
    parser.add_argument(
        "--train-limit", type=int, metavar="ROWS", help="train on a sample, and validate on a quarter as many"
    )
    add_scoring_flags(parser)
    add_data_flags(parser, leave_out=("keep_columns",))
    add_camouflage_flags(parser)
