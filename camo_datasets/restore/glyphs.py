"""What each character, or short run of characters, may stand for."""

import json
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from anyascii import anyascii

from camo_datasets.engine.alphabets import ADVANCED, BASIC, Alphabet, parse_alphabet
from camo_datasets.engine.memo import Memo
from camo_datasets.restore.characters import APOSTROPHES, is_emoji, is_usual_sign
from camo_datasets.restore.lexicon import Lexicon, fold
from camo_datasets.restore.weights import Steps, Weights
from camo_datasets.restore.word_index import ANY

Sightings = tuple[tuple[str, str, int], ...]  # A glyph, the letter it stood for, and how often.

_LEET = parse_alphabet(
    "a 4 @\nb 8\nc (\ne 3 €\ng 6 9\nh #\ni 1 ! | l\nl 1 | I\no 0\ns 5 $ z\nt 7 +\nu v\nz 2\nf ph\nm rn\nw vv"
)
# The alphabets of "fancy text" sites that Unicode doesn't relate to Latin, each from a to z.
FANCY_ALPHABETS = (
    "卂乃匚刀乇千Ꮆ卄丨ﾌҜㄥ爪几ㄖ卩Ɋ尺丂ㄒㄩᐯ山乂ㄚ乙",
    "ᗩᗷᑕᗪᕮᖴǤᕼᓰᒍᛕᒪᗰᑎᗝᑭᑫᖇᔕ丅ᑌᐯᗯ᙭Ƴᘔ",
    "ค๒ς๔єŦﻮђเןкɭ๓ภ๏קợгรՇยשฬאץչ",
    "αв¢∂єƒﻭнιנкℓмησρ۹яѕтυνωχуչ",
)
_LAST_EUROPEAN_LETTER = "ž"
_NAMED_LETTER = re.compile(
    r"(?:LATIN|REGIONAL).*? ([A-Z])(?: WITH .*| [A-Z -]{3,})?$|(?:CAPITAL|SMALL) ([A-Z])$"
).search


class Arc(NamedTuple):
    """One reading of the characters at some place. Empty `letters` drop them, and ANY is any one letter."""

    cost: float
    width: int
    letters: str
    steps: Steps


def _unicode_readings(char: str) -> Iterator[tuple[str, str]]:
    """Letters that Unicode's data relates to a character, each with the step that it would take."""
    from confusable_homoglyphs.confusables import confusables_data

    base = "".join(part for part in unicodedata.normalize("NFKD", char) if part.isalnum())
    is_font = unicodedata.decomposition(char).startswith("<")
    yield base, "font" if is_font else "accent"
    if len(char.casefold()) > 1:  # The word lists have "ss" for "ß".
        yield char.casefold(), "accent"
    # The accents of Europe's languages are often innocent, unlike the rarer variants of a letter.
    if char > _LAST_EUROPEAN_LETTER and (named := _NAMED_LETTER(unicodedata.name(char, ""))):
        yield named[1] or named[2], "letter_variant"
    for form, step in ((char, "look_alike"), (base, "look_alike"), (char.swapcase(), "loose_look_alike")):
        for twin in confusables_data.get(form, ()) if not is_font else ():
            yield twin["c"].strip("\u200e"), step
            if twin["c"] == "l":  # Unicode files every upright stroke under "l".
                yield "i", step
    if not is_emoji(char):
        yield anyascii(char).strip("()"), "transliteration"


class Glyphs:
    """Readings from Unicode's data, from common leetspeak, and from the generators' alphabets and sightings."""

    def __init__(self, lexicon: Lexicon, weights: Weights, alphabets: bool, sightings: Sightings) -> None:
        self._lexicon, self._weights = lexicon, weights
        self._known: dict[str, list[tuple[str, str, float]]] = {}  # By glyph: its letter, its step, a further cost.
        self._add(lexicon.language.glyphs or _LEET, "leet")
        for alphabet in FANCY_ALPHABETS:
            self._add(dict(zip("abcdefghijklmnopqrstuvwxyz", zip(alphabet), strict=True)), "known_glyph")
        if alphabets:
            self._add(BASIC, "known_glyph")
            self._add(ADVANCED, "known_glyph")
            self._add_sightings(json.loads(Path(__file__).with_name("sightings.json").read_bytes()))
        self._add_sightings(sightings)
        self.of_character = Memo(self._arcs, characters=200_000)
        self.longer: dict[str, list[tuple[str, Arc]]] = {}  # Glyphs of several characters, by their first two.
        for glyph, readings in self._known.items():
            if len(glyph) > 1:
                self.longer.setdefault(glyph[:2], []).extend((glyph, arc) for arc in self._cheapest(glyph, readings))

    def _add(self, alphabet: Alphabet, step: str, cost: float = 0.0) -> None:
        for letter, glyphs in alphabet.items():
            for glyph in glyphs:
                is_ordinary = self._lexicon.letters.issuperset(glyph.lower())
                own_step = ("letter_for_letter" if step == "leet" else "letters_as_glyph") if is_ordinary else step
                self._known.setdefault(glyph, []).append((letter, own_step, cost))

    def _add_sightings(self, sightings: Sightings) -> None:
        totals: Counter[str] = Counter()
        for glyph, _, count in sightings:
            totals[glyph] += count
        for glyph, letter, count in sightings:
            self._add({letter: (glyph,)}, "known_glyph", math.log10(totals[glyph] / count))

    def arc(self, width: int, letters: str, step: str, cost: float = 0.0) -> Arc:
        return Arc(self._weights.steps[step] + cost, width, letters, (step,))

    def _cheapest(self, glyph: str, readings: list[tuple[str, str, float]]) -> list[Arc]:
        """An arc for each distinct reading in this language's letters, the cheapest first."""
        arcs: dict[str, Arc] = {}
        for arc in sorted(self.arc(len(glyph), fold(letters.lower()), step, cost) for letters, step, cost in readings):
            if arc.letters in (ANY, "") or (len(arc.letters) <= 2 and self._lexicon.letters.issuperset(arc.letters)):
                arcs.setdefault(arc.letters, arc)
        return list(arcs.values())

    def _arcs(self, char: str) -> tuple[Arc, ...]:
        readings = list(self._known.get(char, ()))
        own = fold(char.lower())
        if own in self._lexicon.letters and (
            char.isascii() or own == char.lower() or char.lower() in self._lexicon.accents
        ):
            # An accent that the language has may still be a disguise, as in "ídíótá". The word decides.
            plain = Arc(0.0, 1, own, ()) if own == char.lower() else self.arc(1, own, "accent")
            return (plain, *(arc for arc in self._cheapest(char, readings) if arc.letters != own))
        if char in APOSTROPHES:
            return (Arc(0.0, 1, "'", ()), self.arc(1, "", "stray_symbol"), self.arc(1, ANY, "unknown_symbol"))
        if not char.isascii() or char.isalpha():
            readings += [(letters, step, 0.0) for letters, step in _unicode_readings(char) if letters]
            readings += [(letter, "loose_look_alike", 0.0) for letter, _, _ in self._known.get(char.swapcase(), ())]
        if char == "*" or is_emoji(char):
            unknown = "mask" if char == "*" else "emoji_mask"
        elif char.isascii():
            unknown = "unknown_symbol"
        else:
            unknown = "misread_glyph" if self._cheapest(char, readings) else "unknown_glyph"
        is_letter = char.isalnum() or any(step in ("font", "letter_variant") for _, step, _ in readings)
        dropped = "stray_symbol" if not is_letter and (is_usual_sign(char) or is_emoji(char)) else "stray_character"
        return tuple(self._cheapest(char, [*readings, (ANY, unknown, 0.0), ("", dropped, 0.0)]))
