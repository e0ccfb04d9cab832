"""What each character, or short run of characters, may stand for."""

import json
import math
import re
import string
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from anyascii import anyascii

from camo_datasets.engine.alphabets import ADVANCED, BASIC, Alphabet, parse_alphabet
from camo_datasets.engine.memo import Memo
from camo_datasets.restore.characters import APOSTROPHES, is_emoji, is_usual_sign
from camo_datasets.restore.lexicon import Lexicon
from camo_datasets.restore.steps import Step, Steps
from camo_datasets.restore.word_index import ANY
from camo_datasets.restore.word_lists import fold

Sightings = tuple[tuple[str, str, int], ...]  # A glyph, the letter it stood for, and how often.
_Meaning = tuple[str, Step, float]  # A glyph's letters, the step to them, and any further cost.

SIGHTINGS_FILE = Path(__file__).with_name("sightings.json")
LETTERS_FOR_LETTERS = {"l": "i", "I": "l", "z": "s", "v": "u", "ph": "f", "rn": "m", "vv": "w"}

_LEET = parse_alphabet("a 4 @\nb 8\nc (\ne 3 €\ng 6 9\nh #\ni 1 ! |\nl 1 |\no 0\ns 5 $\nt 7 +\nz 2")
# The alphabets of "fancy text" sites that Unicode doesn't relate to Latin, each from a to z.
FANCY_ALPHABETS = (
    "卂乃匚刀乇千Ꮆ卄丨ﾌҜㄥ爪几ㄖ卩Ɋ尺丂ㄒㄩᐯ山乂ㄚ乙",
    "ᗩᗷᑕᗪᕮᖴǤᕼᓰᒍᛕᒪᗰᑎᗝᑭᑫᖇᔕ丅ᑌᐯᗯ᙭Ƴᘔ",
    "ค๒ς๔єŦﻮђเןкɭ๓ภ๏קợгรՇยשฬאץչ",
    "αв¢∂єƒﻭнιנкℓмησρ۹яѕтυνωχуչ",
)
_SENTENCE_MARKS = frozenset("!?.,:;()\"'#@")
_LAST_EUROPEAN_LETTER = "ž"
_NAMED_LETTER = re.compile(
    r"(?:LATIN|REGIONAL).*? ([A-Z])(?: WITH .*| [A-Z -]{3,})?$|(?:CAPITAL|SMALL) ([A-Z])$"
).search
_UNSIGHTED_COST = 1.2  # For a glyph that has been sighted, but never as this letter.
_MISREADING_COST = 1.2  # For a guess at a character that plainly looks like some letter.


class Arc(NamedTuple):
    """One reading of the characters at some place. Empty `letters` drop them, and ANY is any one letter."""

    cost: float
    width: int
    letters: str
    steps: Steps


@cache
def load_sightings() -> Sightings:
    """What the fit saw in the paper's data, and in real tweets."""
    return tuple(map(tuple, json.loads(SIGHTINGS_FILE.read_bytes())))


def _look_alikes(char: str, step: Step) -> Iterator[tuple[str, Step]]:
    from confusable_homoglyphs.confusables import confusables_data

    for twin in confusables_data.get(char, ()):
        yield twin["c"].strip("\u200e"), step
        if twin["c"] == "l":  # Unicode files every upright stroke under "l".
            yield "i", step


def _unicode_meanings(char: str) -> Iterator[tuple[str, Step]]:
    """Letters that Unicode's data relates to a character, each with the step that it would take."""
    base = "".join(part for part in unicodedata.normalize("NFKD", char) if part.isalnum())
    is_font = unicodedata.decomposition(char).startswith("<")
    if base != char or char <= _LAST_EUROPEAN_LETTER:  # Such as "ø", which Unicode doesn't take apart.
        yield base, Step.FONT if is_font else Step.ACCENT
    if len(char.casefold()) > 1:  # The word lists have "ss" for "ß".
        yield char.casefold(), Step.ACCENT
    # The accents of Europe's languages are often innocent, unlike the rarer variants of a letter.
    if char > _LAST_EUROPEAN_LETTER and (named := _NAMED_LETTER(unicodedata.name(char, ""))):
        yield named[1] or named[2], Step.LETTER_VARIANT
    if not is_font:
        yield from _look_alikes(char, Step.LOOK_ALIKE)
        yield from _look_alikes(base, Step.LOOK_ALIKE)
        yield from _look_alikes(char.swapcase(), Step.LOOSE_LOOK_ALIKE)
    if not is_emoji(char):
        yield anyascii(char).strip("()"), Step.TRANSLITERATION


class Glyphs:
    """The letters that glyphs stand for, from Unicode's data, leetspeak, the generators' alphabets and sightings.

    Args:
        lexicon: It has the language's letters, and the weights.
        alphabets: False withholds the alphabets of this project and of the fancy text sites.
        sightings: Glyphs that were seen to stand for letters.
    """

    def __init__(self, lexicon: Lexicon, alphabets: bool, sightings: Sightings) -> None:
        self._lexicon = lexicon
        self._known: dict[str, list[_Meaning]] = {}
        self._sighted: Counter[str] = Counter()
        for glyph, _, count in sightings:
            self._sighted[glyph] += count
        for glyph, letter, count in sightings:
            self._add(glyph, letter, math.log10(self._sighted[glyph] / count))
        leet: Alphabet = _LEET
        if lexicon.language.glyphs:
            # A language in another script has its own stand-ins, which are this project's alphabet for it.
            leet = lexicon.language.glyphs if alphabets else {}
        for letter, glyphs in leet.items():
            for glyph in glyphs:
                self._known.setdefault(glyph, []).append((letter, Step.LEET, 0.0))
        for glyph, letter in LETTERS_FOR_LETTERS.items():
            self._known.setdefault(glyph, []).append((letter, Step.LETTER_FOR_LETTER, 0.0))
        if alphabets:
            for letter, glyph in _generators_glyphs():
                self._add(glyph, letter, _UNSIGHTED_COST * (glyph in self._sighted))
        self.of_character = Memo(self._arcs, characters=200_000)
        self.at_an_edge = Memo(self._edge_arcs, characters=200_000)
        self.longer: dict[str, list[tuple[str, Arc]]] = {}  # Glyphs of several characters, by their first two.
        for glyph, meanings in self._known.items():
            if len(glyph) > 1:
                self.longer.setdefault(glyph[:2], []).extend((glyph, arc) for arc in self._cheapest(glyph, meanings))
        # Reading the commonest characters now keeps the time of the first few texts like that of the rest.
        for char in "".join(self._known):
            self.of_character[char]

    def is_known(self, glyph: str) -> bool:
        return glyph in self._known

    def _add(self, glyph: str, letter: str, cost: float) -> None:
        if self._lexicon.letters.issuperset(glyph.lower()):
            step = Step.LETTERS_AS_GLYPH
        elif len(glyph) > 1:
            step = Step.KNOWN_DRAWING
        else:
            step = Step.KNOWN_SYMBOL if glyph.isascii() else Step.KNOWN_GLYPH
        self._known.setdefault(glyph, []).append((letter, step, cost))

    def arc(self, width: int, letters: str, step: Step, cost: float = 0.0) -> Arc:
        return Arc(self._lexicon.weights.steps[step] + cost, width, letters, (step,))

    def _cheapest(self, glyph: str, meanings: list[_Meaning]) -> list[Arc]:
        """An arc for each distinct meaning in this language's letters, the cheapest first.

        Of several steps to one letter the most general is taken, whatever its cost. Or else the fit would credit
        the same glyph now to one step and now to another.
        """
        arcs: dict[str, Arc] = {}
        for letters, step, cost in sorted(meanings, key=lambda meaning: _precedence(*meaning[1:])):
            letters = fold(letters.lower())
            if letters in (ANY, "") or (len(letters) <= 2 and self._lexicon.letters.issuperset(letters)):
                arcs.setdefault(letters, self.arc(len(glyph), letters, step, cost))
        return sorted(arcs.values(), key=lambda arc: arc.cost)

    def _edge_arcs(self, mark: str) -> tuple[Arc, ...]:
        """Punctuation beside a word may be a letter, but is never just dropped."""
        steps = (Step.MARK_AS_LETTER,) * (mark in _SENTENCE_MARKS)
        cost = self._lexicon.weights.cost(steps)
        return tuple(
            Arc(arc.cost + cost, 1, arc.letters, arc.steps + steps) for arc in self.of_character[mark] if arc.letters
        )

    def _arcs(self, char: str) -> tuple[Arc, ...]:
        lexicon = self._lexicon
        meanings = list(self._known.get(char, ()))
        own = fold(char.casefold())
        if char.lower() in lexicon.letters or char.lower() in lexicon.accents or (char, lexicon.lang) == ("ß", "de"):
            # An accent that the language has may still be a disguise, as in "ídíótá". The scorer decides by the word.
            return (Arc(0.0, 1, own, ()), *(arc for arc in self._cheapest(char, meanings) if arc.letters != own))
        if char in APOSTROPHES:
            return (Arc(0.0, 1, "'", ()), self.arc(1, "", Step.STRAY_SYMBOL), self.arc(1, ANY, Step.UNKNOWN_SYMBOL))
        if not char.isascii() or char.isalpha():
            sighted = {letter for letter, _, _ in meanings} if char in self._sighted else None
            for letters, step in _unicode_meanings(char):
                is_unsighted = sighted is not None and letters.lower() not in sighted
                if letters:
                    meanings.append((letters, step, _UNSIGHTED_COST * is_unsighted))
            meanings += [(letter, Step.LOOSE_LOOK_ALIKE, 0.0) for letter, _, _ in self._known.get(char.swapcase(), ())]
        if char == "*":
            unknown = Step.MASK
        elif is_emoji(char):
            unknown = Step.EMOJI_MASK
        elif char.isascii():
            unknown = Step.UNKNOWN_DIGIT if char.isdigit() else Step.UNKNOWN_SYMBOL
        else:
            unknown = Step.MISREAD_GLYPH if self._cheapest(char, meanings) else Step.UNKNOWN_GLYPH
        is_letter = char.isalnum() or any(step in (Step.FONT, Step.LETTER_VARIANT) for _, step, _ in meanings)
        if is_letter:
            dropped = Step.STRAY_CHARACTER
        elif is_emoji(char):
            dropped = Step.STRAY_EMOJI
        else:
            dropped = Step.STRAY_SYMBOL if is_usual_sign(char) else Step.STRAY_CHARACTER
        arcs = self._cheapest(char, [*meanings, (ANY, unknown, 0.0), ("", dropped, 0.0)])
        if char.isalpha() and arcs[0].steps[0].kind != "guess":
            # A character that plainly looks like one letter is seldom meant as another.
            arcs = [
                arc._replace(cost=arc.cost + _MISREADING_COST) if arc.steps[0].kind == "guess" else arc for arc in arcs
            ]
        return tuple(sorted(arcs, key=lambda arc: arc.cost))


_MOST_GENERAL = (Step.LEET, Step.ACCENT, Step.FONT, Step.LETTER_VARIANT, Step.LOOK_ALIKE, Step.LETTER_FOR_LETTER)


def _precedence(step: Step, cost: float) -> tuple[int, float]:
    return _MOST_GENERAL.index(step) if step in _MOST_GENERAL else len(_MOST_GENERAL), step.rough_cost + cost


def _generators_glyphs() -> Iterator[tuple[str, str]]:
    """Each letter with each of its glyphs, in this project's alphabets and those of the fancy text sites."""
    for alphabet in (BASIC, ADVANCED):
        for letter, glyphs in alphabet.items():
            yield from ((letter, glyph) for glyph in glyphs)
    for fancy in FANCY_ALPHABETS:
        yield from zip(string.ascii_lowercase, fancy, strict=True)
