"""A sweep's or an audit's reports, and how they are stored."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
import pyarrow.parquet as pq

from camo_datasets.checks import check_fields
from camo_datasets.data.spill import ROWS_AT_ONCE, in_slices, spill
from camo_datasets.errors import CamoError
from camo_datasets.files import PathLike, atomic_write, stored_json
from camo_datasets.results.formatting import one_line
from camo_datasets.results.report import Intervals, Report
from camo_datasets.results.table import ScoreTable

FORMAT_VERSION = 3
RESULTS_FILE = "results.json"
PREDICTIONS_FILE = "predictions.parquet"
MODEL_FOLDER = "model"
GUARD_FOLDER = "guard"

_MOST_PRINTED = 6  # Printing a run shows this many of its reports.


def report_folder(run_folder: Path, name: str) -> Path:
    """Returns the folder that has a report's predictions, and its model if it was trained."""
    return run_folder / re.sub(r"[^\w-]+", "-", name).strip("-")


@dataclass(repr=False)
class Run(ScoreTable):
    """A sweep or an audit: reports on the same tests, with what is needed to repeat them.

    Attributes:
        kind: "sweep" or "audit".
        settings: What decides the results, such as the model, the data and the levels.
        versions: The version of each library that was used.
        reports: One for each model. An audit's first is the bare model's, and the others are with a defence.
        differences: By a report's name, its figures minus the first report's, as `compare` gives them.
    """

    kind: str
    settings: dict[str, Any]
    versions: dict[str, str]
    reports: list[Report] = field(default_factory=list)
    differences: dict[str, Intervals] = field(default_factory=dict)

    def __repr__(self) -> str:
        lines = [f"Run: {self.kind} on {one_line(self.settings.get('data', 'unnamed data'))}"]
        for report in self.reports[:_MOST_PRINTED]:
            figures = [f"{name} {value}" for name, value in report.main_figures().items()]
            lines.append(f"  {one_line(report.name)}: {', '.join(figures)}")
        if len(self.reports) > _MOST_PRINTED:
            lines.append(f"  and {len(self.reports) - _MOST_PRINTED} more, which to_pandas() lists")
        return "\n".join(lines)

    def _reports(self) -> list[Report]:
        return self.reports

    def to_dict(self) -> dict[str, Any]:
        """Returns the contents of the results file."""
        reports = [report.to_dict() for report in self.reports]
        return {"format_version": FORMAT_VERSION, **vars(self), "reports": reports}

    def save(self, folder: PathLike, predictions_of: list[Report] | None = None) -> None:
        """Writes the results file, and the predictions of all reports or of those given."""
        for report in self.reports if predictions_of is None else predictions_of:
            if report.predictions is not None:
                with atomic_write(report_folder(Path(folder), report.name) / PREDICTIONS_FILE) as draft:
                    _write_predictions(report.predictions, draft)
        # The results file is written last, so that it never lists a report whose predictions aren't there.
        with atomic_write(Path(folder, RESULTS_FILE)) as draft:
            draft.write_text(json.dumps(self.to_dict(), indent=1, allow_nan=False) + "\n", "utf-8")

    @classmethod
    def load(cls, path: PathLike, *, with_predictions: bool = True) -> Self:
        """Reads a run.

        Args:
            path: A run folder, or a results file alone.
            with_predictions: Read the reports' predictions too, if they are there.
        """
        file = Path(path, RESULTS_FILE) if Path(path).is_dir() else Path(path)
        with stored_json(file, file, newest=FORMAT_VERSION, advice="Give a run folder or its results file") as stored:
            reports = [Report.from_dict(report) for report in stored["reports"]]
            run = cls(stored["kind"], stored["settings"], stored["versions"], reports, stored["differences"])
            check_fields(run)
        for report in run.reports:
            predictions = report_folder(file.parent, report.name) / PREDICTIONS_FILE
            if with_predictions and file.name == RESULTS_FILE and predictions.is_file():
                report.predictions = _read_predictions(predictions, report)
        return run


def _write_predictions(table: pa.Table, file: Path) -> None:
    with pq.ParquetWriter(file, table.schema, compression="zstd") as writer:
        for part in in_slices(table):
            writer.write_table(part)


def _read_predictions(file: Path, report: Report) -> pa.Table:
    with suppress(OSError, pa.ArrowException):
        # Reading ahead would keep the whole file in memory, and each thread would keep buffers of its own.
        with pq.ParquetFile(file, pre_buffer=False) as stored:
            batches = stored.iter_batches(ROWS_AT_ONCE, use_threads=False)
            table = pa.Table.from_batches(spill(batches), stored.schema_arrow)
        expected_rows = report.rows * (1 + len(report.changed))
        if "prediction" in table.column_names and len(table) >= expected_rows:
            return table
    raise CamoError(f"{file} is damaged or cut short. Delete it to keep the scores without their examples.")
