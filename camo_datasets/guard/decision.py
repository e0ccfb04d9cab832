"""What the guard answers."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from camo_datasets.engine.edits import Edit

Action = Literal["allow", "hold", "block"]

Cause = Literal[
    "flagged",  # The model flags this part of the text.
    "term",  # A blocklist's term is here, plain or disguised.
    "disguise",  # This is a word in disguise, and the model flags the text once that is undone.
    "rival_reading",  # The restorer has a harmful reading of this, but isn't certain.
    "hidden_term",  # This may be one of the model's terms, cut, glued or misspelt.
    "drawn_word",  # This looks like a word drawn with other characters.
    "retry",  # This is a word of a stopped message, respelt.
    "work_limit",  # The text has too many unfamiliar words to be read.
]


class Reason(NamedTuple):
    """Why a text was held or blocked. `text[start:end]` is the part of the original text that caused it."""

    cause: Cause
    start: int
    end: int
    term: str | None = None  # The word that the guard read there, if it read one.


@dataclass(frozen=True)
class Decision:
    """What the guard makes of a text.

    Attributes:
        action: "block" if the model flags the text's plain meaning, "hold" if it may be hiding harm, or "allow".
        score: The model's score for harm in `reading`, from 0 to 1. A held text may have a low one.
        reading: The text as the guard read it. For a held text this is a guess, so never quote it as the writer's.
        edits: The edits from the text to the reading.
        reasons: What caused a hold or a block. An allowed text has none.
        categories: The model's score for each of its harmful labels in `reading`.
        risk: The log-odds that a held text hides harm, by which to sort a queue. None unless a reader held it.
    """

    action: Action
    score: float
    reading: str
    edits: list[Edit]
    reasons: list[Reason]
    categories: dict[str, float]
    risk: float | None = None

    @property
    def flagged(self) -> bool:
        """Whether the text is held or blocked."""
        return self.action != "allow"

    def to_dict(self) -> dict[str, Any]:
        """The decision as plain values, for JSON."""
        edits = [edit._asdict() for edit in self.edits]
        reasons = [reason._asdict() for reason in self.reasons]
        return vars(self) | {"flagged": self.flagged, "edits": edits, "reasons": reasons}
