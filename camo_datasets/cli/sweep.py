"""`camo sweep`."""

import os
from collections.abc import Sequence
from typing import Any

from camo_datasets.cli.flags import one_or_list
from camo_datasets.cli.next_command import suggest_export
from camo_datasets.cli.output import show, tell
from camo_datasets.entry_points import entry_point
from camo_datasets.report.terminal import format_run
from camo_datasets.trainers import sweep as run_sweep


@entry_point(run_sweep, without=("keep_columns", "progress"))
def sweep(data: Sequence[str], **options: Any) -> None:
    """Sweeps, and prints the tables.

    Args:
        data: Files, a folder, a Hub dataset, or offenseval, constraint or demo.
    """
    run, folder = run_sweep(one_or_list(data), **options)
    if os.environ.get("RANK", "0") == "0":  # Under torchrun, only the first process prints.
        show(format_run(run))
        tell(f"Models, predictions and report.html are in {folder}")
        show(suggest_export([folder]))
