"""`camo report`."""

from pathlib import Path
from typing import Any

from camo_datasets.cli.flags import add_command
from camo_datasets.cli.output import show, tell
from camo_datasets.errors import CamoError

_DEFAULT_OUT = Path("runs", "comparison")


def _report(paths: list[Path], out: Path | None = None) -> None:
    from camo_datasets.report import REPORT_FILES, format_run, named_apart, same_tests, write_report
    from camo_datasets.results import RESULTS_FILE, Run

    runs = [Run.load(path) for path in paths]
    for path, run in zip(paths, runs, strict=True):
        if not run.reports:
            raise CamoError(f"{path} has no scores yet. Repeat its command to finish it.")
    homes = [(path.parent if path.name == RESULTS_FILE else path).resolve() for path in paths]
    in_place = homes[0] if len(homes) == 1 and homes[0].is_dir() else None
    folder = out or in_place or _DEFAULT_OUT
    if folder.resolve() != in_place and (
        folder.is_file() or any(file.name not in REPORT_FILES for file in folder.glob("[!.]*"))
    ):
        raise CamoError(f"{folder} holds a run or other files. Choose another --out.")
    runs = named_apart(runs, [home.name for home in homes])
    page = write_report(runs, folder)
    for run in runs:
        show(format_run(run))
    if not same_tests(report for run in runs for report in run.reports):
        show("The runs had different tests, so their figures can't be compared.")
    tell(f"The report is {page}")


def add_commands(commands: Any) -> None:
    parser = add_command(commands, "report", _report, "Redraw a run's report, or compare several runs in one.")
    parser.add_argument("paths", nargs="+", type=Path, metavar="RUN", help="a run's folder, or a results file")
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help=f"default: the folder of a single run, or else {_DEFAULT_OUT}"
    )
