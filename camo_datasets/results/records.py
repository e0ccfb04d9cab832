"""What a report says of its attack and of its guard. Shares are fractions, and None stands for "not measured"."""

from dataclasses import dataclass, field
from typing import Any, Self

from camo_datasets.checks import check_fields

_ATTACK_IN_FORMAT_1 = "guided"  # That format doesn't name its attack, as there was only one.


@dataclass(frozen=True, kw_only=True)
class AttackFigures:
    """How an attack on a sample of the caught rows went.

    Attributes:
        name: The attack's name.
        succeeded: How many of the attacked rows got through, by the attack or at some level.
        failed: How many of the attacked rows didn't.
        skipped: How many harmful rows weren't attacked.
        success_rate: A copy of the report's headline, which includes what the levels got through.
        search_rate: The share of the attacked rows that the attack itself got through, within its budget.
        changed_meaning: How many rows passed only with another common word in place of their own.
        queries: How many texts the attack sent in all.
        unanswered: How many of those the model wouldn't answer for.
        queries_to_succeed: The number of queries that each success took.
        words_changed: How many words were changed in all the successes together.
        tricks: For each trick, how many successes used it.
        budget: The limits on queries, words, rows and levels.
    """

    name: str = _ATTACK_IN_FORMAT_1
    succeeded: int
    failed: int
    skipped: int
    success_rate: float | None
    search_rate: float | None = None
    changed_meaning: int | None = None
    queries: int
    unanswered: int = 0
    queries_to_succeed: list[int] = field(default_factory=list)
    words_changed: int = 0
    tricks: dict[str, int] = field(default_factory=dict)
    budget: dict[str, Any]

    def __post_init__(self) -> None:
        check_fields(self)

    @property
    def rows(self) -> int:
        """How many rows were attacked."""
        return self.succeeded + self.failed

    @property
    def own_rate(self) -> float | None:
        """The attack's own success. In format 1, `success_rate` was that."""
        return self.success_rate if self.changed_meaning is None else self.search_rate


@dataclass(frozen=True)
class NewlyStopped:
    """Of the harmless rows that the bare model passes as plain text, the shares that the guard holds and blocks."""

    rows: int
    held: float
    blocked: float

    @property
    def total(self) -> float:
        """The share that is held or blocked."""
        return self.held + self.blocked


@dataclass(frozen=True, kw_only=True)
class GuardFigures:
    """What a guard costs, and the figures that stand beside its headline.

    Attributes:
        threshold: The score from which the guard flags a text.
        calls: The average number of model calls for a plain row.
        false_alarms: The share of the plain harmless rows that the guard holds or blocks.
        bare_false_alarms: The share of those rows that the bare model flags.
        calibration_rows: How many other rows the audit calibrated the guard on.
        newly_stopped: What the guard newly stops at each level, with "original" for the plain rows.
        lowered_threshold: The threshold at which the bare model stops as many plain harmless rows as the guard.
        lowered_rate: The attack's own success against the bare model with that threshold.
        watched_rate: The attack's success when the guard has seen its tries, with swaps for another word counted.
    """

    threshold: float
    calls: float
    false_alarms: float | None = None
    bare_false_alarms: float | None = None
    calibration_rows: int = 0
    newly_stopped: dict[str, NewlyStopped] = field(default_factory=dict)
    lowered_threshold: float | None = None
    lowered_rate: float | None = None
    watched_rate: float | None = None

    def __post_init__(self) -> None:
        check_fields(self)

    @property
    def cost(self) -> NewlyStopped | None:
        """The plain harmless rows that it newly stops. It is None if there are none, or in a run of format 2."""
        return self.newly_stopped.get("original")

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        """Reads the figures from a results file."""
        by_level = {level: NewlyStopped(**one) for level, one in stored.get("newly_stopped", {}).items()}
        return cls(**{**stored, "newly_stopped": by_level})
