"""How likely a token's shape is in honest text.

A shape has one character for each piece of the token. `Hello,` has the shape `T,`, and `a[s]*s` has `a[a]*a`. Each
register (prose, code and identifiers) has a trigram model of shapes, counted from examples by `python -m fitting`.
"""

import json
import re
import string
from collections.abc import Mapping, Sequence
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
    may_hold_markup,
    unescape_letters,
)
from camo_datasets.restore.letter_model import smoothed_costs

SHAPES_FILE = Path(__file__).with_name("shapes.json")
REGISTERS = ("prose", "code", "identifier")

# The classes of pieces. A keyboard's symbol is its own class.
LONE_LETTERS = "aA"
LETTER_PAIRS = "bBt"  # In lower case, in capitals, and any other two.
WORDS = "wWTM"  # In lower case, in capitals, with one capital, and in mixed case.
LONE_GREEK = "g"
GREEK = "G"
CYRILLIC = "C"
OTHER_SCRIPT = "o"
DIGIT = "0"
NUMBER = "9"
EMOJI = "e"
SIGN = "s"
MARKED_UP = "k"  # An HTML tag, a colour code or an innocent escape.
ODD = "x"  # An invisible character, a letter in a font, an escaped letter or a rare sign.

ShapeCounts = Mapping[str, Mapping[str, int]]  # By register, how often each three classes stood in a row.
Piece = tuple[str, str]  # Its class and its characters.

DEAREST_MARK = 2.5  # Whatever the counts say, no mark beside a word costs more than this.
# The fit finds the counts too sure of what is unusual, and discounts a token's shape. Marks need the like discount.
_MARK_DISCOUNT = 0.7
_RARITY_OF_CODE = 1.5

_START = "S"
_END = "E"
_LETTER_CLASSES = LONE_LETTERS + LETTER_PAIRS + WORDS + LONE_GREEK + GREEK + CYRILLIC + OTHER_SCRIPT
_CLASSES = _START + _END + " " + string.punctuation + _LETTER_CLASSES + DIGIT + NUMBER + EMOJI + SIGN + MARKED_UP + ODD
_CODES = {own: code for code, own in enumerate(_CLASSES)}
_SMOOTHING = 2.0
# What it costs to say which member of its class a piece is.
_MEMBER_COSTS = {DIGIT: 0.9, NUMBER: 2.2, EMOJI: 1.5, SIGN: 1.3, MARKED_UP: 1.0, LONE_GREEK: 1.2}
_CLASS_OF_SCRIPT: dict[str | None, str] = {"Greek": LONE_GREEK, "Cyrillic": CYRILLIC}
_CLASS_OF_RUN = {DIGIT: NUMBER, LONE_GREEK: GREEK}
_MARK = "m"  # A combining mark, before it is known what it sits on.
_FONT = regex.compile(r"[\p{dt=Font}Ａ-Ｚａ-ｚᴀ-ᴢ⒜-ⓩ\U0001F130-\U0001F189]").match
_SCRIPT = regex.compile(
    r"(?P<Latin>\p{Latin})|(?P<Greek>[\p{Greek}µ])|(?P<Cyrillic>\p{Cyrillic})|(?P<Mark>\p{M})"
).match
_MARKUP_OR_ESCAPE = re.compile(f"{MARKUP}|{ESCAPE}")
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
        self._models = [_trigram_costs(counts[register]) for register in REGISTERS]
        self._classes = Memo(self._class_of, characters=200_000)
        self.costs = Memo(self._costs, characters=500_000)
        # What some punctuation before a word, or after it, adds to the word's cost.
        self.lead_costs = Memo(lambda marks: self._edge_cost(marks, "{}w"), characters=200_000)
        self.trail_costs = Memo(lambda marks: self._edge_cost(marks, "w{}"), characters=200_000)

    def _class_of(self, char: str) -> str:
        if char.isspace():
            return " "
        if char.isascii() and char.isprintable():
            if char.isalpha():
                return _class_of_letters(char)
            return DIGIT if char.isdigit() else char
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
        if char.isdecimal():
            return DIGIT
        if not char.isalpha():
            return SIGN if is_usual_sign(char) or char.isnumeric() else ODD
        if script in ("Latin", self._script):
            return _class_of_letters(char)
        return _CLASS_OF_SCRIPT.get(script, OTHER_SCRIPT)

    def pieces(self, token: str) -> list[Piece]:
        """The token's runs of letters, numbers, markup and marks."""
        classes = list(map(self._classes.__getitem__, token))
        if may_hold_markup(token):
            for found in _MARKUP_OR_ESCAPE.finditer(token):
                own = MARKED_UP if unescape_letters(found[0]) == found[0] else ODD
                classes[found.start() : found.end()] = own * len(found[0])
        pieces = []
        for run in _RUNS("".join(classes)):
            start, end = run.span()
            own = classes[start]
            text = token[start:end]
            if own in LONE_LETTERS:
                own = _class_of_letters(text)
            elif own in "mjv":
                own = ODD
            elif end - start > 1:
                own = _CLASS_OF_RUN.get(own, own)
            pieces.append((own, text))
        return pieces

    def shape(self, token: str) -> str:
        return "".join([own for own, _ in self.pieces(token)])

    def _costs(self, shape: str) -> list[float]:
        """The shape's cost in each register. It leaves out which words and which odd characters the pieces are."""
        size = len(_CLASSES)
        members = 0.0
        trigram = 0  # The last three classes as a number. The start's code is 0.
        places = []
        for own in shape + _END:
            members += _MEMBER_COSTS.get(own, 0.0)
            trigram = trigram % size**2 * size + _CODES[own]
            places.append(trigram)
        return [sum(map(costs.__getitem__, places), members) for costs in self._models]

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


def _trigram_costs(counts: Mapping[str, int]) -> Sequence[float]:
    import numpy as np

    table = np.zeros((len(_CLASSES),) * 3)
    for trigram, count in counts.items():
        table[tuple(_CODES[own] for own in trigram)] = count
    return smoothed_costs(table, _SMOOTHING)


@cache
def load_shape_counts() -> ShapeCounts:
    return json.loads(SHAPES_FILE.read_bytes())
