"""How likely a token's shape is in honest text.

A shape has one character for each piece of the token. `Hello,` has the shape `T,`, and `a[s]*s` has `a[a]*a`. Each
register (prose, code and identifiers) has a trigram model of shapes, counted from examples by `python -m fitting`.
"""

import json
import math
import re
from collections import Counter
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import regex

from camo_datasets.engine.memo import Memo
from camo_datasets.restore.characters import (
    APOSTROPHES,
    ESCAPE,
    MARKUP,
    PADDING,
    is_emoji,
    is_usual_sign,
    unescape_letters,
)

SHAPES_FILE = Path(__file__).with_name("shapes.json")
REGISTERS = ("prose", "code", "identifier")

# The classes of pieces. A keyboard's symbol is its own class.
LONE_LETTERS = "aA"
LETTER_PAIRS = "bBt"  # In lower case, in capitals, and any other two.
WORDS = "wWTM"  # In lower case, in capitals, with one capital, and in mixed case.
LONE_GREEK, GREEK, CYRILLIC, OTHER_SCRIPT = "g", "G", "C", "o"
DIGIT, NUMBER = "0", "9"
EMOJI, SIGN, TAG = "e", "s", "k"
ODD = "x"  # An invisible character, a letter in a font, an escaped letter or a rare sign.

ShapeCounts = Mapping[str, Mapping[str, int]]  # By register, how often each three classes stood in a row.
Piece = tuple[str, str]  # Its class and its characters.

DEAREST_MARK = 2.5  # Whatever the counts say, no mark beside a word costs more than this.
# The fit finds the counts too sure of what is unusual, and discounts a token's shape. Marks need the like discount.
_MARK_DISCOUNT = 0.7
_RARITY_OF_CODE = 1.5

_START, _END = "S", "E"
_CLASS_COUNT = 60
_SMOOTHING = 2.0  # The weight of the shorter context, in counts, for each class that has followed the longer one.
# What it costs to say which member of its class a piece is.
_MEMBER_COSTS = {DIGIT: 0.9, NUMBER: 2.2, EMOJI: 1.5, SIGN: 1.3, TAG: 1.0, LONE_GREEK: 1.2}
_MARK = "m"  # A combining mark, before it is known what it sits on.
_FONT = regex.compile(r"[\p{dt=Font}Ａ-Ｚａ-ｚᴀ-ᴢ⒜-ⓩ\U0001F130-\U0001F189]").match
_SCRIPT = regex.compile(
    r"(?P<Latin>\p{Latin})|(?P<Greek>[\p{Greek}µ])|(?P<Cyrillic>\p{Cyrillic})|(?P<Mark>\p{M})"
).match
_TAGS = re.compile(f"{MARKUP}|{ESCAPE}").finditer
_MAY_HOLD_TAG = re.compile(r"[<\[&%\\§\x1b]").search
# A symbol that is repeated is two pieces, however long the run is.
_RUNS = re.compile(
    r"(?:[aA]m?)+|g[gm]*|C[Cm]*|o[omj]*|0+(?:vm)?|e[emjv]*|k+|[sx]v|(.)(?:\1*(?=\1))?", re.DOTALL
).finditer
_JOINERS = {"\u200c": "j", "\u200d": "j", "\ufe0f": "v"}  # These are ordinary after an emoji, and in some scripts.
_LIKE_ASCII = dict.fromkeys(APOSTROPHES, "'") | dict.fromkeys("“”«»„", '"') | {"…": ".", "–": "-", "—": "-"}


def _class_of_letters(letters: str) -> str:
    if len(letters) == 1:
        return "A" if letters.isupper() else "a"
    if letters.islower():
        return "b" if len(letters) == 2 else "w"
    if letters.isupper():
        return "B" if len(letters) == 2 else "W"
    if len(letters) == 2:
        return "t"
    return "T" if letters.istitle() else "M"


class Shapes:
    """Cuts tokens into pieces, and gives their shapes' costs. `script` is the language's own, besides Latin."""

    def __init__(self, counts: ShapeCounts, script: str = "Latin") -> None:
        self._script = script
        self._models = [_Trigrams(counts[register]) for register in REGISTERS]
        self._classes = Memo(self._class_of, characters=200_000)
        self._trigram_costs = Memo(lambda trigram: [model.cost(trigram) for model in self._models])
        self.costs = Memo(self._costs, characters=500_000)
        # What some punctuation before a word, or after it, adds to the word's cost.
        self.lead_costs = Memo(lambda marks: self._edge_cost(marks, "{}w"), characters=200_000)
        self.trail_costs = Memo(lambda marks: self._edge_cost(marks, "w{}"), characters=200_000)

    def _class_of(self, char: str) -> str:
        if char.isspace():
            return " "
        if char.isascii() and char.isprintable():
            return DIGIT if char.isdigit() else _class_of_letters(char) if char.isalpha() else char
        if known := _LIKE_ASCII.get(char) or _JOINERS.get(char):
            return known
        if is_emoji(char):
            return EMOJI
        if _FONT(char):
            return ODD
        script = found.lastgroup if (found := _SCRIPT(char)) else None
        if script == "Mark":
            return _MARK
        if PADDING.match(char):
            return ODD
        if not char.isalpha():
            return DIGIT if char.isdecimal() else SIGN if is_usual_sign(char) or char.isnumeric() else ODD
        if script in ("Latin", self._script):
            return _class_of_letters(char)
        return LONE_GREEK if script == "Greek" else CYRILLIC if script == "Cyrillic" else OTHER_SCRIPT

    def pieces(self, token: str) -> list[Piece]:
        """The token's runs of letters, numbers, tags and marks."""
        classes = list(map(self._classes.__getitem__, token))
        for tag in _TAGS(token) if _MAY_HOLD_TAG(token) else ():
            own = TAG if unescape_letters(tag[0]) == tag[0] else ODD
            classes[tag.start() : tag.end()] = own * len(tag[0])
        pieces = []
        for run in _RUNS("".join(classes)):
            start, end = run.span()
            own, text = classes[start], token[start:end]
            if own in LONE_LETTERS:
                own = _class_of_letters(text)
            elif own in "mjv":
                own = ODD
            elif end - start > 1:
                own = NUMBER if own == DIGIT else GREEK if own == LONE_GREEK else own
            pieces.append((own, text))
        return pieces

    def shape(self, token: str) -> str:
        return "".join([own for own, _ in self.pieces(token)])

    def _costs(self, shape: str) -> list[float]:
        """The shape's cost in each register. It leaves out which words and which odd characters the pieces are."""
        members = sum([_MEMBER_COSTS.get(own, 0.0) for own in shape])
        rows = map(self._trigram_costs.__getitem__, trigrams(shape))
        return [sum(column) + members for column in zip(*rows, strict=True)]

    def _edge_cost(self, marks: str, around: str) -> float:
        shape = self.shape(marks)
        prose, code, _ = self.costs[around.format(shape)]
        return min(_MARK_DISCOUNT * min(prose, code + _RARITY_OF_CODE), DEAREST_MARK * len(shape))

    def joint_cost(self, marks: str) -> float:
        """What it costs to join two words with these marks."""
        return self._edge_cost(marks, "w{}w")


def trigrams(shape: str) -> list[str]:
    padded = f"{_START}{_START}{shape}{_END}"
    return [padded[at : at + 3] for at in range(len(shape) + 1)]


class _Trigrams:
    """An interpolated trigram model of the classes."""

    def __init__(self, counts: Mapping[str, int]) -> None:
        self._counts: Counter[str] = Counter()
        for trigram, count in counts.items():
            for gram in (trigram, trigram[1:], trigram[2]):
                self._counts[gram] += count
        # For each context, its count and the weight of the shorter context.
        self._contexts: dict[str, tuple[int, float]] = {}
        for gram, count in self._counts.items():
            total, weight = self._contexts.get(gram[:-1], (0, 0.0))
            self._contexts[gram[:-1]] = (total + count, weight + _SMOOTHING)
        self._shorter = Memo(self._probability)

    def _probability(self, gram: str) -> float:
        shorter = self._shorter[gram[1:]] if len(gram) > 1 else 1 / _CLASS_COUNT
        total, weight = self._contexts.get(gram[:-1], (0, _SMOOTHING))
        return (self._counts.get(gram, 0) + weight * shorter) / (total + weight)

    def cost(self, trigram: str) -> float:
        return -math.log10(self._probability(trigram))


@cache
def load_shape_counts() -> ShapeCounts:
    return json.loads(SHAPES_FILE.read_bytes())
