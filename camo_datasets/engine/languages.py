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
    """Pyphen's hyphenation points, cached by runs of letters.

    Camouflaged words never repeat, but the runs between their glyphs do, and no pattern reaches across a glyph.
    """

    def __init__(self, lang: str) -> None:
        self._patterns = pyphen.HyphDict(pyphen.LANGUAGES[lang])
        letters = "".join(set("".join(self._patterns.patterns)))
        self.split = re.compile(f"[^{re.escape(letters)}]").split
        self.marks = Memo(self._marks)

    def _marks(self, run: str) -> str:
        """A "-" for each place that is a point and a space for each that isn't, up to the glyph after the run."""
        # The padding keeps Pyphen from taking the ends of the run for the ends of a word.
        points = self._patterns.positions(f"\0{run}\0")
        self._patterns.cache.clear()  # Pyphen would keep every word for ever.
        marks = [" "] * (len(run) + 3)
        for point in points:
            marks[point] = "-"
        return "".join(marks[1:-1])


_hyphenator = cache(_Hyphenator)
_breaks = Memo(lambda marks: tuple(place for place, mark in enumerate(marks, 2) if mark == "-"), characters=500_000)


def syllable_breaks(word: str, lang: str) -> tuple[int, ...]:
    """The hyphenation points of a word, plain or camouflaged, at least two characters from either end."""
    hyphenator = _hyphenator(lang)
    runs = hyphenator.split(f".{word.lower()}.")  # Patterns write the ends of a word as dots.
    marks = "".join([hyphenator.marks[run] for run in runs])
    return _breaks[marks[3 : len(word)]]
