"""`camo report`."""

from collections.abc import Sequence
from pathlib import Path

from camo_datasets.cli.output import show, tell
from camo_datasets.errors import CamoError
from camo_datasets.report.comparison import named_apart, same_tests
from camo_datasets.report.page import REPORT_FILES, write_report
from camo_datasets.report.terminal import format_run
from camo_datasets.results.run import RESULTS_FILE, Run


def report(runs: Sequence[str], *, out: str = "") -> None:
    """Draws the page, and prints the tables.

    Args:
        runs: Run folders, or results files.
        out: The page's folder. The default is that of a single run, or else runs/comparison.
    """
    loaded = [Run.load(path) for path in runs]
    if unfinished := [path for path, run in zip(runs, loaded, strict=True) if not run.reports]:
        raise CamoError(f"{unfinished[0]} has no scores yet. Repeat its command to finish it.")
    homes = [(path.parent if path.name == RESULTS_FILE else path).resolve() for path in map(Path, runs)]
    own_folder = homes[0] if len(homes) == 1 and homes[0].is_dir() else None
    folder = Path(out or own_folder or "runs/comparison")
    is_taken = folder.is_file() or any(file.name not in REPORT_FILES for file in folder.glob("[!.]*"))
    if is_taken and folder.resolve() != own_folder:
        raise CamoError(f"{folder} holds a run or other files. Choose another --out.")
    loaded = named_apart(loaded, [home.name for home in homes])
    page = write_report(loaded, folder)
    show("\n".join(map(format_run, loaded)))
    if not same_tests(report for run in loaded for report in run.reports):
        show("The runs had different tests, so their figures can't be compared.")
    tell(f"The report is {page}")
