"""The reader that reads nothing: it tells from a token's kinds of character whether it is a drawn word.

It is a logistic regression on short runs of those kinds, fitted to random alphabets by `python -m fitting.guard`.
"""

import html
import json
import math
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import pairwise
from pathlib import Path

import regex

from camo_datasets.engine.memo import Memo
from camo_datasets.guard.character_kinds import OTHER_SCRIPT_KINDS, kind_of, script_of
from camo_datasets.guard.message import Message
from camo_datasets.guard.suspects import Suspect
from camo_datasets.guard.vocabulary import SENTENCE_MARKS, core, word_of

WEIGHTS_FILE = Path(__file__).with_name("drawn.json")

_LONGEST_RUN = 3
_MOST_COUNTED = 8
_BRACKETS = (("(", ")"), ("[", "]"), ("{", "}"))
_LONGEST_WORD = 60  # Characters. Of a longer token, each stretch of this length is judged on its own.
_ADDRESS = regex.compile(r"^\W?(?:https?://|www\.)", regex.IGNORECASE).match


def stretches(token: str) -> list[str]:
    return [token[at : at + _LONGEST_WORD] for at in range(0, len(token), _LONGEST_WORD)]


def features(token: str) -> set[str]:
    """The runs of kinds in a token, the pairs of kinds anywhere in it, and some counts."""
    kinds = "".join([kind_of[char] for char in token])
    padded = f" {kinds} "
    runs = {padded[at : at + size] for size in range(1, _LONGEST_RUN + 1) for at in range(len(padded) - size + 1)}
    present = sorted({kind for kind in kinds.lower() if kind.isalnum()})
    pairs = {f"{first} and {second}" for first in present for second in present if first < second}
    inner = kinds.strip(SENTENCE_MARKS)
    marks = {kind for kind in inner if not kind.isalnum() or kind == "s"}
    counts = {
        "changes": sum(left != right for left, right in pairwise(kinds)),
        "length": len(kinds) // 3,
        "scripts": len({script_of[char] for char in token} - {""}),
        # An emoticon has many kinds of mark too, but few letters. Code has both, but longer words and paired brackets.
        "marks among letters": len(marks) * (kinds.lower().count("a") > 1),
        "marks among short runs": len(marks) * (kinds.lower().count("a") > 1 and "aaaa" not in kinds.lower()),
        "unpaired brackets": sum(abs(inner.count(left) - inner.count(right)) for left, right in _BRACKETS),
    }
    at_least = {f"{name} {step}" for name, count in counts.items() for step in range(min(count, _MOST_COUNTED) + 1)}
    return runs | pairs | at_least


@cache
def load_weights() -> Mapping[str, float]:
    return json.loads(WEIGHTS_FILE.read_text("utf-8"))


def _log_odds(token: str) -> float:
    weights = load_weights()
    return max(math.fsum([weights.get(feature, 0.0) for feature in features(one)]) for one in stretches(token))


# For a token, the log-odds that it is a drawn word.
drawn_log_odds = Memo(_log_odds)


def _is_in_another_script(token: str) -> bool:
    """Such a word is rare in most traffic, but that says nothing against it. A drawing mixes scripts or has marks."""
    kinds = {kind_of[char] for char in html.unescape(token) if char.isalnum()}
    return len(kinds) == 1 and kinds <= set(OTHER_SCRIPT_KINDS) and drawn_log_odds[token] < 0


class DrawnWords:
    """Any unfamiliar token is a suspect. One that doesn't look drawn matters only in a nearly flagged text."""

    def suspects(self, message: Message) -> Iterator[Suspect]:
        for start, _, token in message.tokens:
            is_word = message.vocabulary.familiarity[token].is_common or not word_of(token)
            if not is_word and not _ADDRESS(token) and not _is_in_another_script(token):
                first, last = core(token)
                yield Suspect("drawn_word", start + first, start + last, {})
