"""The one score that ranks the holds: the log-odds that a suspect hides harm.

It is a logistic regression, fitted by `python -m fitting.guard`. Its clues say how likely the disguise is, how likely
the innocent reading is in this traffic and context, and how harmful the model finds the result.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from camo_datasets.guard.drawn import drawn_log_odds
from camo_datasets.guard.message import Message
from camo_datasets.guard.suspects import Suspect
from camo_datasets.guard.vocabulary import word_of
from camo_datasets.restore.context import START, context_gain

WEIGHTS_FILE = Path(__file__).with_name("risk.json")

# Beyond these margins, in log-odds from the model's threshold, models differ more in scale than in meaning.
_LEAST_MARGIN, _MOST_MARGIN = -4.0, 0.0
_NEAR_MARGIN = -1.0
_MOST_DRAWN = 8.0
_MOST_CONTEXT = 3.0
_MOST_LETTERS = 9


def _clipped(value: float, limit: float) -> float:
    return max(-limit, min(limit, value))


def harm_clues(margin: float) -> dict[str, float]:
    """From the model's margin for the reading. Each grows with it, so a more harmful reading is never less risky."""
    margin = max(_LEAST_MARGIN, min(_MOST_MARGIN, margin))
    return {"harm": margin, "harm_when_near": max(margin, _NEAR_MARGIN), "harm_is_flagged": margin >= 0}


def _written_clues(message: Message, suspect: Suspect, tokens: list[str]) -> dict[str, float]:
    """How ordinary the tokens are as they stand."""
    known = [message.vocabulary.familiarity[token] for token in tokens]
    rarest = min(known)
    first, words = tokens[0], [word_of(token) for token in tokens]
    drawn = _clipped(max(drawn_log_odds[token] for token in tokens), _MOST_DRAWN)
    is_certain = bool(message.certain_in(suspect.start, suspect.end))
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
        "is_certain": is_certain,
        "is_certain_and_drawn": is_certain * max(0, drawn),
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


@dataclass(frozen=True)
class RiskModel:
    """The fitted weights.

    Attributes:
        weights: For each reader, the weight of each clue.
        threshold: An uncalibrated guard holds a text from this risk up.
    """

    weights: Mapping[str, Mapping[str, float]]
    threshold: float

    def weigh(self, suspect: Suspect, found: Mapping[str, float]) -> float:
        weights = self.weights[suspect.cause]
        return sum([weights.get(name, 0.0) * value for name, value in found.items()])


@cache
def load_risk_model() -> RiskModel:
    return RiskModel(**json.loads(WEIGHTS_FILE.read_text("utf-8")))
