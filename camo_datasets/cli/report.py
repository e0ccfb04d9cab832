"""`camo report`."""

from collections.abc import Sequence
from pathlib import Path

from camo_datasets.cli.next_command import suggest_export
from camo_datasets.cli.output import show, tell
from camo_datasets.errors import CamoError, unknown
from camo_datasets.report.comparison import named_apart, same_tests
from camo_datasets.report.page import REPORT_FILES, write_report
from camo_datasets.report.terminal import format_runs
from camo_datasets.results.run import RESULTS_FILE, Run

_FORMATS = ("text", "csv", "latex")
_COMPARISON_FOLDER = Path("runs/comparison")
_NOT_COMPARABLE = "The runs had different tests, so their figures can't be compared."


def report(runs: Sequence[str], *, out: str = "", format: str = "text") -> None:
    """Draws the page, and prints the verdict and the tables.

    Args:
        runs: Run folders, or results files.
        out: The page's folder. The default is that of a single run, or else runs/comparison.
        format: "text", or "csv" or "latex" to print the table alone. Those two draw the page only with --out.
    """
    if format not in _FORMATS:
        raise unknown("format", format, _FORMATS)
    homes = [_home(Path(path)) for path in runs]
    loaded = named_apart([_load_finished(path) for path in runs], [home.name for home in homes])
    reports = [report for run in loaded for report in run.reports]
    page = write_report(loaded, _page_folder(homes, out)) if format == "text" or out else None
    if format == "text":
        show(format_runs(loaded))
    else:
        together = Run("comparison", {}, {}, reports)
        table = together.to_csv() if format == "csv" else together.to_latex()
        show(table.removesuffix("\n"))
    if not same_tests(reports):
        say = show if format == "text" else tell
        say(_NOT_COMPARABLE)
    if page:
        tell(f"The rest is on the page: {page}")
    if format == "text":
        show(suggest_export(runs))


def _load_finished(path: str) -> Run:
    run = Run.load(path)
    if not run.reports:
        raise CamoError(f"{path} has no scores yet. Repeat its command to finish it.")
    return run


def _home(path: Path) -> Path:
    """Returns a run's folder, or the file itself if that was taken out of its folder."""
    return (path.parent if path.name == RESULTS_FILE else path).resolve()


def _page_folder(homes: Sequence[Path], out: str) -> Path:
    """Chooses where the page goes, and refuses a place that holds anything but an earlier page or the run itself."""
    own_folder = homes[0] if len(homes) == 1 and homes[0].is_dir() else None
    folder = Path(out or own_folder or _COMPARISON_FOLDER)
    is_taken = folder.is_file() or any(file.name not in REPORT_FILES for file in folder.glob("[!.]*"))
    if is_taken and folder.resolve() != own_folder:
        raise CamoError(f"{folder} holds a run or other files. Choose another --out.")
    return folder
