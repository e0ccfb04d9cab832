"""What each character, or short run of characters, may stand for."""

import json
import math
import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from importlib.resources import files

from anyascii import anyascii

from camo_datasets.engine.alphabets import ADVANCED, BASIC
from camo_datasets.restore.plain import FANCY

Sightings = tuple[tuple[str, str, int], ...]  # A glyph, the letter it stood for, and how often.
ANY = "?"  # The reading of a glyph that may be any letter. An empty reading drops the glyph.

_COMMON = "4a @a 8b (c 3e €e 6g 9g #h 1i !i |i li 1l |l Il 0o 5s $s zs 7t +t vu 2z"
_COMMON_RUNS = {"ph": "f", "rn": "m", "vv": "w"}
_NAMED_LETTER = re.compile(r"LATIN .*?\b([A-Z])\b(?: WITH .*)?$|(?:CAPITAL|SMALL) ([A-Z])$").search


def _unicode_readings(char: str) -> Iterator[tuple[str, float]]:
    from confusable_homoglyphs.confusables import confusables_data

    base = "".join(part for part in unicodedata.normalize("NFKD", char) if not unicodedata.combining(part))
    yield base, 0.8
    if named := _NAMED_LETTER(unicodedata.name(char, "")):
        yield named[1] or named[2], 1.1
    for form, cost in ((char, 1.1), (base, 1.3), (char.swapcase(), 1.8)):
        for twin in confusables_data.get(form, ()) if not form.isascii() else ():
            if len(letter := anyascii(twin["c"])) == 1 and twin["c"][0].isascii():
                yield letter, cost
                if letter == "l":  # Unicode files every upright stroke under "l".
                    yield "i", cost
    if len(sound := anyascii(char).strip("()")) <= 2:
        yield sound, 2.0


class Glyphs:
    """Readings from Unicode's data, from common leetspeak, and from the given alphabets and sightings."""

    def __init__(self, alphabets: bool, sightings: Sightings) -> None:
        self._table: dict[str, dict[str, float]] = {}
        for glyph, letter in _COMMON.split():  # type: ignore[str-unpack]
            self._add(glyph, letter, 1.1 if letter in "lz" else 1.0)
        for glyph, letter in _COMMON_RUNS.items():
            self._add(glyph, letter, 1.0)
        if alphabets:
            for letter, glyphs in (*BASIC.items(), *ADVANCED.items()):
                for glyph in glyphs:
                    self._add(glyph, letter, 1.25)
            self._add_sightings(json.loads(files(__package__).joinpath("sightings.json").read_bytes()))
        self._add_sightings(sightings)
        self.runs: dict[str, list[tuple[str, str, float]]] = {}  # Longer glyphs, by their first two characters.
        for glyph, readings in self._table.items():
            if len(glyph) > 1:
                self.runs.setdefault(glyph[:2], []).extend((glyph, *reading) for reading in readings.items())
        self.readings = lru_cache(maxsize=8192)(self._readings)

    def _add(self, glyph: str, letter: str, cost: float) -> None:
        if glyph.isascii() and glyph.isalpha():
            cost += 1.8  # Letters nearly always mean themselves.
        readings = self._table.setdefault(glyph, {})
        readings[letter] = min(cost, readings.get(letter, cost))

    def _add_sightings(self, sightings: Sightings) -> None:
        most: dict[str, int] = {}
        for glyph, _, count in sightings:
            most[glyph] = max(count, most.get(glyph, 0))
        for glyph, letter, count in sightings:
            self._add(glyph, letter, 1.0 + 0.5 * math.log10(most[glyph] / count))

    def _readings(self, char: str) -> tuple[tuple[int, str, float], ...]:
        """What a character may be read as: its width of 1, the letters and the cost."""
        readings = dict(self._table.get(char, ()))
        if char in "'’":
            readings["'"] = 0.0
        elif char.isascii() and char.isalpha():
            return ((1, char.lower(), 0.0), *((1, *reading) for reading in readings.items()))
        elif not char.isascii():
            other_case = ((letter, cost + 0.7) for letter, cost in self._table.get(char.swapcase(), {}).items())
            for letters, cost in (*_unicode_readings(char), *other_case):
                if letters.isascii() and letters.isalpha():
                    readings[letters.lower()] = min(cost, readings.get(letters.lower(), cost))
        if readings and not char.isascii() and FANCY(char):  # Only the font has changed.
            return tuple(
                (1, letters, cost) for letters, cost in readings.items() if cost <= min(readings.values()) + 0.4
            )
        unread = not readings and not char.isascii()
        readings[ANY] = 1.5 if char == "*" else 3.8 if char.isascii() else 2.5 if unread else 4.3
        readings[""] = 4.5 if char.isalnum() else 2.3 if char.isascii() else 3.0
        return tuple((1, *reading) for reading in readings.items())
