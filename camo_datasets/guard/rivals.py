"""A text's likeliest reading, and the rival readings that are plausible enough to be worth a model's time.

A rival's distance is how much less likely it is than the likeliest reading, in powers of ten. The constants were chosen
on OffensEval's validation rows.
"""

import math
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import regex

from camo_datasets.engine.edits import Edit, Rewrite, apply_edits, compose
from camo_datasets.restore import Doubt, Restorer
from camo_datasets.restore.characters import EMOJI
from camo_datasets.restore.rendering import as_edit

MOST_RIVALS_A_SPAN = 12

_REACH = 1.6  # Further rivals stop few more evasions, and cost calls and false alarms.
_HALF_PLAUSIBLE = 3.0  # The distance at which a reading's score is halved.
_STEEPNESS = 4  # A near rival loses almost nothing, or a row that is only just flagged would pass with any slip.

# The restorer expects honest writers, and so takes most odd tokens for names. An attacker's spellings are odd tokens.
# So the less familiar a token is, the less of its lead over the words that it may hide is believed.
_BELIEF_IN_UNLISTED, _BELIEF_IN_RARE = 0.25, 0.65
_COMMON_WORD, _VERY_COMMON_WORD = 2e-6, 1e-5  # Shares of ordinary text.

_SENTENCE_MARKS = ".,!?:;\"'()“”‘’…"
# A number, a word with a mark beside it (such as a hashtag) or several words are in no list, and yet are ordinary.
_IS_NEVER_LISTED = regex.compile(r"^\P{L}*$|^\W|\W$|\w[\s'’/,-]\w|\.\.").search
_EMOJI = regex.compile(rf"(?V1){EMOJI}+ ?")


class Rival(NamedTuple):
    edit: Edit
    plausibility: float  # From 0 to 1. A model's score for this reading is multiplied by it.


def _belief_as_written(written: str, restorer: Restorer) -> float:
    word = written.strip(_SENTENCE_MARKS)
    frequency = restorer.frequency(word.lstrip("#"))
    if frequency >= _VERY_COMMON_WORD:
        return math.inf  # Or "shot" and "but" would be flagged for what they resemble.
    if frequency >= _COMMON_WORD:
        return 1.0
    return _BELIEF_IN_RARE if frequency or _IS_NEVER_LISTED(word) else _BELIEF_IN_UNLISTED


def _rivals(doubt: Doubt, written: str, restorer: Restorer) -> Iterator[Rival]:
    likeliest = doubt.readings[0]
    words = [reading for reading in doubt.readings if reading.text != written]
    lead = math.log10(likeliest.probability / words[0].probability)
    believed_lead = lead and lead * _belief_as_written(written, restorer)
    for reading in words:
        distance = believed_lead + math.log10(words[0].probability / reading.probability)
        if reading is not likeliest and distance < _REACH:
            plausibility = 0.5 ** ((distance / _HALF_PLAUSIBLE) ** _STEEPNESS)
            yield Rival(Edit(doubt.start, doubt.end, reading.text, ""), plausibility)


class Readings:
    """The readings of one text. Each is the likeliest one, but for some rivals."""

    def __init__(self, text: str, restorer: Restorer) -> None:
        self.text = text
        (self._bare, self._layers), doubts = restorer.analyse(text)
        self._likeliest: dict[int, Edit] = {}
        self.rivals: list[Rival] = []  # Span by span, and within each the most plausible first.
        for doubt in doubts:
            written = self._bare[doubt.start : doubt.end]
            if doubt.readings[0].text != written:
                self._likeliest[doubt.start] = Edit(doubt.start, doubt.end, doubt.readings[0].text, "")
            self.rivals += islice(_rivals(doubt, written, restorer), MOST_RIVALS_A_SPAN)

    def with_rivals(self, rivals: Iterable[Rival] = ()) -> Rewrite:
        """Of several rivals for one span, the last counts."""
        edits = sorted((self._likeliest | {rival.edit.start: rival.edit for rival in rivals}).values())
        edits = [as_edit(start, self._bare[start:end], word, ()) for start, end, word, _ in edits]
        return Rewrite(
            apply_edits(self._bare, edits), compose(self.text, self._layers, edits) if self._layers else edits
        )

    def without_carriers(self, reading: Rewrite) -> Rewrite:
        """If the text has a hidden message, the reading less its emoji, which may be there only to carry that."""
        if not any("hidden_message" in edit.technique for edit in self._layers):
            return reading
        edits = [Edit(*found.span(), "", "hidden_message") for found in _EMOJI.finditer(reading.text)]
        return Rewrite(apply_edits(reading.text, edits), compose(self.text, reading.edits, edits))
