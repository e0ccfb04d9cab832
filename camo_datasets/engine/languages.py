"""What the engine knows of each language: its stop words and its syllables."""

import re
from functools import cache
from pathlib import Path

import pyphen

from camo_datasets.engine.memo import Memo
from camo_datasets.errors import unknown

# The lists are those of yake-rust, under the MIT licence beside them. A language is supported if it has one.
_STOP_WORDS = Path(__file__).with_name("stop_words")
LANGUAGES = tuple(sorted(file.stem for file in _STOP_WORDS.glob("*.txt")))


def check_language(lang: str) -> str:
    if not isinstance(lang, str) or lang not in LANGUAGES:
        raise unknown("language (lang)", lang, LANGUAGES)
    return lang


@cache
def stop_words(lang: str) -> frozenset[str]:
    return frozenset((_STOP_WORDS / f"{lang}.txt").read_text("utf-8").split())


class _Hyphenator:
    """The hyphenation points that Pyphen's patterns give, cached by runs of letters.

    Camouflaged words never repeat, but the runs between their glyphs do, and no pattern reaches across a glyph.
    """

    def __init__(self, lang: str) -> None:
        self._patterns = pyphen.HyphDict(pyphen.LANGUAGES[lang]).patterns
        self._prefixes = {pattern[:length] for pattern in self._patterns for length in range(1, len(pattern) + 1)}
        self.split = re.compile(f"[^{re.escape(''.join(set(''.join(self._patterns))))}]").split
        self.marks = Memo(self._marks)

    def _marks(self, run: str) -> str:
        """A "-" for each place that is a point and a space for each that isn't, up to the glyph after the run.

        This is Liang's algorithm. Pyphen's own loop is three times as slow, and keeps every word for ever.
        """
        weights = [0] * (len(run) + 2)
        for start in range(len(run)):
            stop = start + 1
            while stop <= len(run) and (piece := run[start:stop]) in self._prefixes:
                if piece in self._patterns:
                    offset, values = self._patterns[piece]
                    for place, value in enumerate(values, start + offset):
                        if value > weights[place]:
                            weights[place] = value
                stop += 1
        return "".join(["-" if weight % 2 else " " for weight in weights[:-1]])


_hyphenator = cache(_Hyphenator)
_breaks = Memo(lambda marks: tuple(place for place, mark in enumerate(marks, 2) if mark == "-"), characters=500_000)


def syllable_breaks(word: str, lang: str) -> tuple[int, ...]:
    """The hyphenation points of a word, plain or camouflaged, at least two characters from either end."""
    hyphenator = _hyphenator(lang)
    runs = hyphenator.split(f".{word.lower()}.")  # Patterns write the ends of a word as dots.
    marks = ""
    for run in runs:
        marks += hyphenator.marks[run]
    return _breaks[marks[3 : len(word)]]
