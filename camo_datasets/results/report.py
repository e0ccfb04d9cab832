"""One model's scores."""

from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from camo_datasets.checks import check_fields
from camo_datasets.data.configs import ORIGINAL, tests_for
from camo_datasets.data.corpus import Labelling
from camo_datasets.results.evasion import Evasion, binomial_interval, share_of_harmless_stopped
from camo_datasets.results.formatting import one_line, percent, share_with_interval
from camo_datasets.results.records import AttackFigures, GuardFigures
from camo_datasets.results.table import ScoreTable

# An audit names a defended model's report by adding one of these to the model's name.
WITH_RESTORER = " + restorer"
WITH_GUARD = " + guard"

_BARE_KEY = "unrestored"  # A results file stores `Report.bare` under this key.

Figures = dict[str, float | None]
Intervals = dict[str, dict[str, list[float]]]


@dataclass(repr=False)
class Report(ScoreTable):
    """One model's scores. Shares are fractions, and None stands where a figure would mislead; `notes` says why.

    Figures are keyed by test, such as "original", "l3-v2-p50" and "augly-p100".

    Attributes:
        name: What the model is called in tables.
        classes: The data's labels.
        harmful: The labels that mean harm.
        rows: The number of test rows.
        tests_digest: It is equal for two reports that were scored on the same rows with the same camouflage.
        f1: F1-macro. It is empty unless the rows are fully labelled, and so is `reduction`.
        reduction: The share of the plain F1 that is lost. It also has a key for each level, and "average" for the
            mean of the paper's six levels.
        caught: The share of the harmful rows that are flagged.
        evaded: The share that now pass, of the harmful rows that were flagged before camouflage.
        false_alarms: The share of the harmless rows that are newly flagged.
        truncated: The share of all rows that are longer than the model reads. It is empty if that is unknown.
        changed: For each level, the share of all rows that camouflage changed.
        intervals: 95% intervals by figure and test, so `intervals["reduction"]["average"]` is [low, high].
        collapsed: Whether the model gives one answer for nearly every plain row.
        notes: Sentences on anything that bears on the figures.
        labelling: Which labels the rows have. With "none", the bare model's plain answers stand in for them.
        evasion: The headline, which is the share of the caught rows that got through by any means.
        attack: How the attack went, if there was one.
        replay: The figures for a file of spellings, whose pairs are scored as they are.
        by_label: The headline for each of several label columns.
        guard: What the guard costs, if the model is behind one.
        held: The share of all rows that a guard holds. F1 counts those rows as passed.
        bare: If the model is behind a restorer or a guard, this is its report without one.
        details: How the model was trained, and with which libraries.
        predictions: A row for each test row and level, with the columns row, id, label, rank, level, text, edits and
            prediction. Where they apply, it also has truncated, unanswered, attacked, held and bare_prediction.
        run_folder: Where `audit` wrote the run, if it did.
    """

    name: str
    classes: list[str]
    harmful: list[str]
    rows: int
    tests_digest: str
    f1: dict[str, float]
    reduction: Figures
    caught: Figures
    evaded: Figures
    false_alarms: Figures
    truncated: Figures
    changed: dict[str, float]
    intervals: Intervals
    collapsed: bool = False
    notes: list[str] = field(default_factory=list)
    labelling: Labelling = "full"
    evasion: Evasion | None = None
    attack: AttackFigures | None = None
    replay: dict[str, Any] | None = None
    by_label: dict[str, Any] | None = None
    guard: GuardFigures | None = None
    held: Figures = field(default_factory=dict)
    bare: "Report | None" = None
    details: dict[str, Any] = field(default_factory=dict)
    predictions: pa.Table | None = field(default=None, compare=False)
    run_folder: Path | None = field(default=None, compare=False)

    def __repr__(self) -> str:
        lines = [f"Report: {one_line(self.name)}, on {self.rows:,} rows"]
        bare_figures = self.bare.main_figures() if self.bare else {}
        for name, value in self.main_figures().items():
            beside = f"; bare: {bare_figures[name]}" if name in bare_figures else ""
            lines.append(f"  {name}: {value}{beside}")
        if self.notes:
            lines.append(f"  notes: {len(self.notes)}, in .notes")
        return "\n".join(lines)

    def _reports(self) -> list["Report"]:
        return [self]

    def main_figures(self) -> dict[str, str]:
        """Returns the few figures that printing a report or a run shows, by name."""
        figures = {}
        if self.evasion:
            name = "got through" if self.attack else "got through with no attack"
            figures[name] = share_with_interval(self.evasion.share, self.evasion.interval)
        if self.guard and self.guard.cost:
            figures["harmless rows newly stopped"] = percent(self.guard.cost.total)
        if self.f1:
            warning = " (collapsed)" if self.collapsed else ""
            figures["plain F1"] = f"{self.f1[ORIGINAL.name]:.4f}{warning}"
        else:
            figures["caught"] = percent(self.caught.get(ORIGINAL.name))
        if self.f1 and self.worst:
            figures["worst F1"] = f"{self.f1[self.worst]:.4f} ({one_line(self.worst)})"
        return figures

    def highest(self, figure: str) -> str | None:
        """Returns the camouflaged test in which a figure, such as "evaded", is highest."""
        shares = getattr(self, figure)
        camouflaged = [test.name for test in tests_for(list(self.changed)) if test != ORIGINAL]
        measured = [test for test in camouflaged if shares.get(test) is not None]
        return max(measured, key=lambda test: shares[test], default=None)

    @property
    def worst(self) -> str | None:
        """The camouflaged test with the lowest F1 or, if there is no F1, in which most rows pass."""
        return self.highest("reduction" if self.f1 else "evaded")

    @property
    def at_chance(self) -> bool:
        """Whether the plain F1 is no better than guessing would give."""
        return bool(self.f1) and self.f1[ORIGINAL.name] <= 1 / len(self.classes)

    @property
    def harmless_stopped(self) -> float | None:
        """The share of the plain harmless rows that are flagged or held. Without a guard, it needs `predictions`."""
        if self.labelling != "full" or not self.harmful:
            return None
        if self.guard:
            return self.guard.false_alarms
        if self.predictions is None:
            return None
        return share_of_harmless_stopped(self.predictions.slice(0, self.rows), np.isin(self.classes, self.harmful))

    @property
    def defence(self) -> Literal["guard", "restorer"] | None:
        """What stands in front of the model, if anything."""
        if self.guard:
            return "guard"
        if self.bare or self.name.endswith(WITH_RESTORER):
            return "restorer"
        return None

    def is_defence_of(self, other: "Report") -> bool:
        """Says whether an audit made this report by putting a defence in front of the other report's model."""
        return self.name in (other.name + WITH_RESTORER, other.name + WITH_GUARD)

    @property
    def unrestored(self) -> "Report | None":
        """Another name for `bare`."""
        return self.bare

    def to_dict(self) -> dict[str, Any]:
        """Returns the scores as a results file stores them, with no text from the data."""
        stored = {}
        for item in fields(self):
            value = getattr(self, item.name)
            if item.name == "bare":
                stored[_BARE_KEY] = value.to_dict() if value else None
            elif isinstance(value, Evasion | AttackFigures | GuardFigures):
                stored[item.name] = asdict(value)
            elif item.compare:
                stored[item.name] = value
        return stored

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Report":
        """Reads what `to_dict` gave, in any version of the format."""
        values = dict(stored)
        if bare := values.pop(_BARE_KEY):
            values["bare"] = cls.from_dict(bare)
        if evasion := stored.get("evasion"):
            values["evasion"] = Evasion(**evasion)
        if attack := stored.get("attack"):
            values["attack"] = AttackFigures(**attack)
        if guard := stored.get("guard"):
            values["guard"] = GuardFigures.from_dict(guard)
        report = cls(**values)
        check_fields(report)
        main_figure = report.f1 if report.labelling == "full" else report.caught
        if ORIGINAL.name not in main_figure:
            raise ValueError("It has no scores.")
        if "evasion" not in stored:
            report.evasion = _evasion_in_format_1(report)
        return report


def _evasion_in_format_1(report: Report) -> Evasion | None:
    """Format 1 has no headline, so the higher of the worst test's share and the attack's stands in for it."""
    test = report.highest("evaded")
    if test is None:
        return None
    blind = report.evaded[test] or 0.0
    if report.attack:
        caught = report.attack.rows
        share = max(blind, report.attack.success_rate or 0)
    else:
        class_rows = dict(zip(report.classes, report.details.get("class_rows", ()), strict=False))
        harmful_rows = sum(class_rows.get(name, 0) for name in report.harmful)
        caught = round(harmful_rows * (report.caught[ORIGINAL.name] or 0))
        share = blind
    interval = binomial_interval(share, caught) if caught else report.intervals["evaded"][test]
    return Evasion(share, interval, caught, blind)
