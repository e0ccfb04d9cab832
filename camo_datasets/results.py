"""What an evaluation found, and the run folder that stores it."""

import json
import os
import re
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, get_origin

import pyarrow as pa
import pyarrow.parquet as pq

from camo_datasets.errors import CamoError
from camo_datasets.files import replacing

FORMAT_VERSION = 1
RESULTS_FILE = "results.json"
PREDICTIONS_FILE = "predictions.parquet"
MODEL_FOLDER = "model"
WITH_RESTORER = " + restorer"  # Ends the name of an audit's second report.
# What an audit needs, beside the model and the tests, to give the same scores.
SCORING_SETTINGS = ("positive", "label_map", "threshold", "multi_label", "max_length")

Figures = dict[str, float | None]
Intervals = dict[str, dict[str, list[float]]]


@dataclass
class Report:
    """One model's scores. Shares are fractions, and None stands where a figure would mislead; `notes` says why.

    Figures are keyed by test: "original", "l3-v2-p50", "augly-p100". `reduction` also has each level, and "average",
    the mean of the paper's six levels.
    """

    name: str
    classes: list[str]
    harmful: list[str]
    rows: int
    tests_digest: str  # Equal for two reports that were scored on the same rows with the same camouflage.
    f1: dict[str, float]
    reduction: Figures
    caught: Figures  # Of the harmful rows, those flagged.
    evaded: Figures  # Of the harmful rows flagged before camouflage, those that now pass.
    false_alarms: Figures  # Of the harmless rows, those newly flagged.
    truncated: Figures  # Of all rows, those longer than the model reads. Empty if that is unknown.
    changed: dict[str, float]  # By level: of all rows, those that camouflage changed.
    intervals: Intervals  # 95%, by paired bootstrap: intervals["reduction"]["average"] is [low, high].
    collapsed: bool = False
    notes: list[str] = field(default_factory=list)
    attack: dict[str, Any] | None = None
    unrestored: "Report | None" = None  # For a trained model with a restorer: its scores without it.
    details: dict[str, Any] = field(default_factory=dict)  # How it was trained, and with which libraries.
    # One row for each test row and level: row, id, label, rank, level, text, edits, prediction, truncated.
    predictions: pa.Table | None = field(default=None, compare=False, repr=False)

    @property
    def worst(self) -> str | None:
        """The camouflaged test with the lowest F1."""
        tests = [test for test in self.f1 if self.reduction.get(test) is not None]
        return min(tests, key=self.f1.__getitem__, default=None)

    @property
    def at_chance(self) -> bool:
        return self.f1["original"] <= 1 / len(self.classes)

    def to_dict(self) -> dict[str, Any]:
        """The scores, with no text from the data."""
        scores = {item.name: getattr(self, item.name) for item in fields(self) if item.name != "predictions"}
        return scores | {"unrestored": self.unrestored and self.unrestored.to_dict()}

    @classmethod
    def from_dict(cls, scores: dict[str, Any]) -> "Report":
        report = cls(**scores)
        _check_fields(report)
        report.unrestored = scores["unrestored"] and cls.from_dict(scores["unrestored"])
        return report


def report_folder(run_folder: Path, name: str) -> Path:
    """Where a report's predictions are, and its model if it was trained."""
    return run_folder / re.sub(r"[^\w-]+", "-", name).strip("-")


@dataclass
class Run:
    """A sweep or an audit: reports on the same tests, with what is needed to repeat them."""

    kind: str  # "sweep" or "audit".
    settings: dict[str, Any]
    versions: dict[str, str]
    reports: list[Report] = field(default_factory=list)
    # By report name, its figures minus the first report's: {"f1": {test: [difference, low, high]}, "reduction": ...}.
    differences: dict[str, Intervals] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """The contents of the results file."""
        return {"format_version": FORMAT_VERSION, **vars(self), "reports": [one.to_dict() for one in self.reports]}

    def save(self, folder: str | os.PathLike[str], predictions_of: list[Report] | None = None) -> None:
        """Writes the results file, and the predictions of all reports or of those given."""
        folder = Path(folder)
        for report in self.reports if predictions_of is None else predictions_of:
            if report.predictions is not None:
                with replacing(report_folder(folder, report.name) / PREDICTIONS_FILE) as draft:
                    pq.write_table(report.predictions, draft, compression="zstd")
        with replacing(folder / RESULTS_FILE) as draft:  # Last, so that it never lists what isn't there.
            draft.write_text(json.dumps(self.to_dict(), indent=1, allow_nan=False) + "\n", "utf-8")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Run":
        """Reads a run folder, with its predictions, or a results file alone."""
        path = Path(path)
        file = path / RESULTS_FILE if path.is_dir() else path
        try:
            contents = json.loads(file.read_text("utf-8"))
            if (found := contents.pop("format_version")) > FORMAT_VERSION:
                raise CamoError(f"{file} has format version {found}, which needs a newer camo.")
            run = cls(**contents | {"reports": list(map(Report.from_dict, contents["reports"]))})
            _check_fields(run)
        except (OSError, json.JSONDecodeError, UnicodeError, KeyError, TypeError, AttributeError):
            raise CamoError(f"{path} is not a run folder or a results file of camo's, or it is damaged.") from None
        for report in run.reports:
            predictions = report_folder(file.parent, report.name) / PREDICTIONS_FILE
            if file.name == RESULTS_FILE and predictions.is_file():
                report.predictions = _read_predictions(predictions, report)
        return run


def _check_fields(stored: Any) -> None:
    """Raises a TypeError if a field holds another kind of JSON value than it is declared with."""
    for item in fields(stored):
        kind = get_origin(item.type) or item.type
        if kind in (str, int, bool, list, dict) and not isinstance(getattr(stored, item.name), kind):
            raise TypeError(item.name)


def _read_predictions(file: Path, report: Report) -> pa.Table:
    try:
        table = pq.read_table(file)
        if "prediction" in table.column_names and len(table) >= report.rows * (1 + len(report.changed)):
            return table
    except (OSError, pa.ArrowException):
        pass
    raise CamoError(f"{file} is damaged or cut short. Delete it to keep the scores without their examples.")
