"""One model's scores."""

from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

import pyarrow as pa

from camo_datasets.checks import check_fields
from camo_datasets.data.configs import tests_for
from camo_datasets.data.corpus import Labelling
from camo_datasets.results.evasion import Evasion, binomial_interval
from camo_datasets.results.records import AttackFigures, GuardFigures

WITH_RESTORER, WITH_GUARD = " + restorer", " + guard"  # They end the names of an audit's further reports.
_BARE_KEY = "unrestored"  # A results file stores `Report.bare` under this key.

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
    f1: dict[str, float]  # Empty unless the rows are fully labelled, like `reduction`.
    reduction: Figures
    caught: Figures  # Of the harmful rows, those flagged.
    evaded: Figures  # Of the harmful rows flagged before camouflage, those that now pass.
    false_alarms: Figures  # Of the harmless rows, those newly flagged.
    truncated: Figures  # Of all rows, those longer than the model reads. Empty if that is unknown.
    changed: dict[str, float]  # By level: of all rows, those that camouflage changed.
    intervals: Intervals  # 95%, by paired bootstrap: intervals["reduction"]["average"] is [low, high].
    collapsed: bool = False
    notes: list[str] = field(default_factory=list)
    labelling: Labelling = "full"  # With "none", the bare model's answers for the plain rows stand in for labels.
    evasion: Evasion | None = None  # The headline.
    attack: AttackFigures | None = None
    replay: dict[str, Any] | None = None  # The pairs of a file of spellings, scored as they are.
    by_label: dict[str, Any] | None = None  # The headline for each of several label columns.
    guard: GuardFigures | None = None
    held: Figures = field(default_factory=dict)  # Of all rows, those that a guard holds. F1 counts them as passed.
    bare: "Report | None" = None  # For a model with a restorer or a guard: its scores without.
    details: dict[str, Any] = field(default_factory=dict)  # How it was trained, and with which libraries.
    # One row for each test row and level: row, id, label, rank, level, text, edits and prediction. Where they apply,
    # also truncated, unanswered and attacked, and for a guard held and bare_prediction.
    predictions: pa.Table | None = field(default=None, compare=False, repr=False)
    run_folder: Path | None = field(default=None, compare=False, repr=False)  # Where `audit` wrote it, if it did.

    def highest(self, figure: str) -> str | None:
        """The camouflaged test in which a figure is highest."""
        shares = getattr(self, figure)
        tests = [test.name for test in tests_for(list(self.changed))[1:] if shares.get(test.name) is not None]
        return max(tests, key=shares.__getitem__, default=None)

    @property
    def worst(self) -> str | None:
        """The camouflaged test with the lowest F1 or, if there is no F1, in which most rows pass."""
        return self.highest("reduction" if self.f1 else "evaded")

    @property
    def at_chance(self) -> bool:
        return bool(self.f1) and self.f1["original"] <= 1 / len(self.classes)

    @property
    def unrestored(self) -> "Report | None":
        """Another name for `bare`."""
        return self.bare

    def to_dict(self) -> dict[str, Any]:
        """The scores, with no text from the data."""
        scores = {item.name: getattr(self, item.name) for item in fields(self) if item.compare}
        records = {name: asdict(scores[name]) for name in ("evasion", "attack", "guard") if scores[name]}
        del scores["bare"]
        return scores | records | {_BARE_KEY: self.bare and self.bare.to_dict()}

    @classmethod
    def from_dict(cls, scores: dict[str, Any]) -> "Report":
        scores = dict(scores)
        bare = scores.pop(_BARE_KEY)
        evasion, attack, guard = (scores.get(name) for name in ("evasion", "attack", "guard"))
        nested: dict[str, Any] = {
            "evasion": evasion and Evasion(**evasion),
            "attack": attack and AttackFigures(**attack),
            "guard": guard and GuardFigures.from_dict(guard),
            "bare": bare and cls.from_dict(bare),
        }
        report = cls(**scores | nested)
        check_fields(report)
        if "original" not in (report.f1 if report.labelling == "full" else report.caught):
            raise ValueError("It has no scores.")
        if "evasion" not in scores:
            report.evasion = _evasion_in_format_1(report)
        return report


def _evasion_in_format_1(report: Report) -> Evasion | None:
    """That format has no headline, so the higher of the worst test's share and the attack's stands in for it."""
    if not (test := report.highest("evaded")):
        return None
    blind, attack = report.evaded[test] or 0.0, report.attack
    rows = dict(zip(report.classes, report.details.get("class_rows", ()), strict=False))
    caught = round(sum(rows.get(name, 0) for name in report.harmful) * (report.caught["original"] or 0))
    caught = attack.rows if attack else caught
    share = max(blind, (attack and attack.success_rate) or 0)
    ends = binomial_interval(share, caught) if caught else report.intervals["evaded"][test]
    return Evasion(share, ends, caught, blind)
