"""The reader that reads nothing: it tells from a token's kinds of character whether it is a drawn word.

It is a logistic regression on short runs of those kinds, fitted to random alphabets by `python -m fitting.guard`.
"""

import json
import math
import unicodedata
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import pairwise
from pathlib import Path

import regex

from camo_datasets.engine.memo import Memo
from camo_datasets.guard.message import Message
from camo_datasets.guard.suspects import Suspect
from camo_datasets.guard.vocabulary import SENTENCE_MARKS, core, word_of

WEIGHTS_FILE = Path(__file__).with_name("drawn.json")

_LONGEST_RUN = 3
_MOST_COUNTED = 8
_BRACKETS = (("(", ")"), ("[", "]"), ("{", "}"))
_LONGEST_WORD = 60  # Characters. Of a longer token, each stretch of this length is judged on its own.
_OTHER_SCRIPTS = "Cyrillic Greek Arabic Hebrew Devanagari Bengali Tamil Telugu Gujarati Kannada Malayalam Gurmukhi"
_UNSPACED_SCRIPTS = "Han Hiragana Katakana Hangul Thai"  # Latin words stand in these with no space around them.


def _script_pattern(scripts: str) -> str:
    return "".join(rf"\p{{scx={script}}}" for script in scripts.split())


# Each kind is named by one letter, and the first that fits a character is its kind. An ASCII mark is a kind of its own.
_KINDS = {
    "a": r"[a-z]",
    "A": r"[A-Z]",
    "0": r"[0-9]",
    "e": r"[\p{Latin}&&[\u00c0-\u017f\u01a0-\u01b0\u0218-\u021b\u1ea0-\u1ef9]]",  # Everyday accented letters.
    "p": r"[\u00a1\u00a3\u00ab\u00b0\u00b4\u00b7\u00bb\u00bf\u2010-\u2027\u20ac\u3000-\u303f]",  # Everyday punctuation.
    "j": r"[\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}]",
    "": r"[\p{M}\p{Cf}\p{Default_Ignorable_Code_Point}]",
    "l": r"\p{Latin}",
    "c": r"[\u0400-\u045f\u0490\u0491]",
    "u": f"[{_script_pattern(_UNSPACED_SCRIPTS)}]",
    "o": f"[{_script_pattern(_OTHER_SCRIPTS)}]",
    "r": r"\p{L}",  # A letter of a rarer script.
    "s": r"[^\x00-\x7f]",
}
_PATTERNS = {kind: regex.compile(f"(?V1){pattern}") for kind, pattern in _KINDS.items()}
_ADDRESS = regex.compile(r"^\W?(?:https?://|www\.)", regex.IGNORECASE).match


def _plain(char: str) -> str:
    """A letter in a fancy font is that letter."""
    plain = unicodedata.normalize("NFKC", char)
    return plain if len(plain) == 1 else char


def _kind(char: str) -> str:
    char = _plain(char)
    return next((kind for kind, pattern in _PATTERNS.items() if pattern.match(char)), char)


_kinds = Memo(_kind)


def _script(char: str) -> str:
    """The first word of a letter's name, such as LATIN, is near enough. Japanese mixes its three scripts."""
    return (
        "" if _kinds[char] in ("", "u") or not char.isalpha() else unicodedata.name(_plain(char), "").partition(" ")[0]
    )


_scripts = Memo(_script)


def stretches(token: str) -> list[str]:
    return [token[at : at + _LONGEST_WORD] for at in range(0, len(token), _LONGEST_WORD)]


def features(token: str) -> set[str]:
    """The runs of kinds in a token, the pairs of kinds anywhere in it, and some counts."""
    kinds = "".join([_kinds[char] for char in token])
    padded = f" {kinds} "
    runs = {padded[at : at + size] for size in range(1, _LONGEST_RUN + 1) for at in range(len(padded) - size + 1)}
    present = sorted({kind for kind in kinds.lower() if kind.isalnum()})
    pairs = {f"{first} and {second}" for first in present for second in present if first < second}
    inner = kinds.strip(SENTENCE_MARKS)
    marks = {kind for kind in inner if not kind.isalnum() or kind == "s"}
    counts = {
        "changes": sum(left != right for left, right in pairwise(kinds)),
        "length": len(kinds) // 3,
        "scripts": len({_scripts[char] for char in token} - {""}),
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


class DrawnWords:
    """Any unfamiliar token is a suspect. One that doesn't look drawn matters only in a nearly flagged text."""

    def suspects(self, message: Message) -> Iterator[Suspect]:
        for start, _, token in message.tokens:
            is_word = message.vocabulary.familiarity[token].is_common or not word_of(token)
            if not is_word and not _ADDRESS(token):
                first, last = core(token)
                yield Suspect("drawn_word", start + first, start + last, {})
