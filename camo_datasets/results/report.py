"""One model's scores."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import pyarrow as pa

from camo_datasets.errors import check_fields

WITH_RESTORER = " + restorer"  # Ends the name of an audit's second report.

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
    unrestored: "Report | None" = None  # For a model with a restorer: its scores without it.
    details: dict[str, Any] = field(default_factory=dict)  # How it was trained, and with which libraries.
    # One row for each test row and level: row, id, label, rank, level, text, edits, prediction, truncated.
    predictions: pa.Table | None = field(default=None, compare=False, repr=False)
    run_folder: Path | None = field(default=None, compare=False, repr=False)  # Where `audit` wrote it, if it did.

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
        scores = {item.name: getattr(self, item.name) for item in fields(self) if item.compare}
        return scores | {"unrestored": self.unrestored and self.unrestored.to_dict()}

    @classmethod
    def from_dict(cls, scores: dict[str, Any]) -> "Report":
        scores = scores | {"unrestored": scores["unrestored"] and cls.from_dict(scores["unrestored"])}
        report = cls(**scores)
        check_fields(report)
        if "original" not in report.f1:
            raise ValueError("It has no scores.")
        return report
