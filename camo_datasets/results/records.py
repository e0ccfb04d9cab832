"""What a report says of its attack and of its guard. Shares are fractions, and None stands for "not measured"."""

from dataclasses import dataclass, field
from typing import Any, Self

from camo_datasets.checks import check_fields

_ATTACK_IN_FORMAT_1 = "guided"  # That format doesn't name its attack, as there was only one.


@dataclass(frozen=True, kw_only=True)
class AttackFigures:
    """How an attack on a sample of the caught rows went.

    Attributes:
        name: The attack.
        succeeded: The attacked rows that got through, by the attack or at some level.
        failed: The other attacked rows.
        skipped: The harmful rows that weren't attacked.
        success_rate: The report's headline, which includes what the levels got through.
        search_rate: The attack's own success, within its budget.
        changed_meaning: The rows that passed only with another common word in place of their own.
        queries: All the texts that it sent.
        unanswered: Those that the model wouldn't answer for.
        queries_to_succeed: For each success, how many it took.
        words_changed: In all its successes.
        tricks: By trick, the successes that used it.
        budget: Its queries, words, rows and levels.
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
        return self.held + self.blocked


@dataclass(frozen=True, kw_only=True)
class GuardFigures:
    """What a guard costs, and the figures that stand beside its headline.

    Attributes:
        threshold: The score from which it flags a text.
        calls: The model calls for a plain row, on average.
        false_alarms: Of all the plain harmless rows, those that it holds or blocks.
        bare_false_alarms: Those that the bare model flags.
        calibration_rows: How many other rows the audit calibrated it on.
        newly_stopped: By level, with "original" for the plain rows.
        lowered_threshold: The threshold at which the bare model stops as many plain harmless rows as the guard.
        lowered_rate: The attack's own success against the bare model with that threshold.
        watched_rate: Its success when the guard has seen its tries, with swaps for another word counted.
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
        by_level = {level: NewlyStopped(**one) for level, one in stored.get("newly_stopped", {}).items()}
        nested: dict[str, Any] = {"newly_stopped": by_level}
        return cls(**stored | nested)
