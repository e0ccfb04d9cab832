"""The one score that ranks the holds: the log-odds that a suspect hides harm.

It is the sum of two parts, which `python -m fitting.guard` fits together. The evidence comes from clues on how likely
the disguise is, and how likely the innocent reading is in this traffic and context. The rest comes from how harmful the
model finds the result, so the model need only be asked where the evidence is strong enough.
"""

import json
import math
import operator
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from camo_datasets.guard.drawn import drawn_log_odds
from camo_datasets.guard.message import Message
from camo_datasets.guard.suspects import Suspect
from camo_datasets.guard.vocabulary import word_of
from camo_datasets.restore.context import START, context_gain

WEIGHTS_FILE = Path(__file__).with_name("risk.json")

# Beyond these margins, in log-odds from the model's threshold, models differ more in scale than in meaning.
_LEAST_MARGIN, MOST_MARGIN = -4.0, 2.0
_LISTED_MARGIN = 1.0  # A blocklist's margin is infinite, since it says only yes or no. That doesn't make it surer.
_NEAR_MARGIN = -1.0
_MOST_DRAWN = 8.0
_MOST_CONTEXT = 3.0
_MOST_LETTERS = 9
_LONGEST_TOKEN = 24


def _clipped(value: float, limit: float) -> float:
    return max(-limit, min(limit, value))


def harm_clues(margin: float) -> tuple[float, ...]:
    """From the model's margin for a reading: how far it is below the threshold, how near, and how far above.

    Each grows with the margin and has a positive weight, so a more harmful reading is never less risky.
    """
    margin = _LISTED_MARGIN if margin == math.inf else max(_LEAST_MARGIN, min(MOST_MARGIN, margin))
    return min(0, margin), max(_NEAR_MARGIN, min(0, margin)), float(margin >= 0), max(0, margin)


def _written_clues(message: Message, suspect: Suspect, tokens: list[str]) -> dict[str, float]:
    """How ordinary the tokens are as they stand."""
    known = [message.vocabulary.familiarity[token] for token in tokens]
    rarest = min(known)
    first, words = tokens[0], [word_of(token) for token in tokens]
    drawn = _clipped(max(drawn_log_odds[token] for token in tokens), _MOST_DRAWN)
    read = [word for edit in message.certain_in(suspect.start, suspect.end) for word in edit.replacement.split()]
    return {
        "rarest_zipf": rarest.zipf,
        "is_unlisted": rarest.zipf == 0,
        "commonest_zipf": max(known).zipf if len(known) > 1 else 0,
        "several_tokens": len(known) > 1,
        "in_dictionary": rarest.in_dictionary,
        "foreign_zipf": max(0, rarest.foreign_zipf - rarest.zipf),
        "in_community": rarest.community_zipf > 0,
        "community_zipf": max(0, rarest.community_zipf - rarest.zipf),
        "foreign_text": message.foreign_share,
        "is_capitalised": words[0].isalpha() and first.istitle(),
        "is_hashtag": first[0] == "#",
        "is_handle": first[0] == "@",
        "is_link": "://" in first,
        "is_number": all(word.isdigit() for word in words),
        "is_letters": all(word.isalpha() and word.isascii() for word in words),
        "is_short": sum(map(len, words)) <= 3,
        "drawn": drawn,
        "clearly_drawn": max(0, drawn),
        "surprise": rarest.surprise,
        "length": min(_LONGEST_TOKEN, sum(map(len, words))) / 4,
        "is_upper": first.isupper(),
        "is_certain": bool(read),
        "certain_zipf": min((message.vocabulary.familiarity[word].zipf for word in read), default=0),
        "is_certain_and_drawn": bool(read) * max(0, drawn),
    }


def _context(message: Message, place: slice, words: list[str]) -> float:
    """How much better the words fit between their neighbours than what is written there."""
    lang = message.vocabulary.restorers[0].lang
    before = [word_of(token.text) for token in message.tokens[max(0, place.start - 2) : place.start]] or [START]
    after = [word_of(token.text) for token in message.tokens[place.stop : place.stop + 1]]
    written = [word_of(token.text) for token in message.tokens[place]]
    gains = [context_gain(before, one, after, lang, ()) for one in (words, written)]
    return _clipped(gains[0] - gains[1], _MOST_CONTEXT)


def clues(message: Message, suspect: Suspect, terms: Mapping[str, float]) -> dict[str, float]:
    """All that is known of a suspect before the model is asked. `terms` has how harmful each is, from 0 to 1."""
    place = message.token_index.touching(suspect.start, max(suspect.end, suspect.start + 1))
    tokens = [token.text for token in message.tokens[place]] or [" "]
    found = {"bias": 1.0, **suspect.clues, **_written_clues(message, suspect, tokens)}
    if suspect.word is not None:
        words = [word_of(word) for word in suspect.word.split()] or [""]
        found["word_zipf"] = min(message.vocabulary.familiarity[word].zipf for word in words)
        found["word_letters"] = min(_MOST_LETTERS, sum(map(len, words)))
        found["word_is_short"] = sum(map(len, words)) <= 3
        found["word_harm"] = max(terms.get(word, 0.0) for word in [suspect.word, *words])
        found["context"] = _context(message, place, words)
    return found


class Scorer:
    """The fitted weights for one reader's suspects.

    Args:
        clues: For each clue, its direct weight and then its weight in each hidden unit.
        hidden: The weight of each hidden unit. They let one clue's meaning depend on another's.
        harm: The weight of each of `harm_clues`.
    """

    def __init__(self, clues: Mapping[str, Sequence[float]], hidden: Sequence[float], harm: Sequence[float]) -> None:
        self._names, self._weights = list(clues), np.array(list(clues.values()))
        self._hidden, self._harm = np.array(hidden), harm
        self.most_for_harm = self.for_harm(MOST_MARGIN)

    def evidence(self, found: Mapping[str, float]) -> float:
        sums = np.array([found[name] for name in self._names], float) @ self._weights
        return float(sums[0] + np.maximum(sums[1:], 0) @ self._hidden)

    def for_harm(self, margin: float) -> float:
        return sum(map(operator.mul, self._harm, harm_clues(margin)))


class RiskModel(NamedTuple):
    scorers: Mapping[str, Scorer]  # By reader.
    threshold: float  # An uncalibrated guard holds a text from this risk up.


@cache
def load_risk_model() -> RiskModel:
    stored = json.loads(WEIGHTS_FILE.read_text("utf-8"))
    return RiskModel({reader: Scorer(**weights) for reader, weights in stored["readers"].items()}, stored["threshold"])
