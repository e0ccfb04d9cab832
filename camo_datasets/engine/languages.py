"""What the engine knows of each language: its stop words and its syllables."""

import re
from functools import cache

import pyphen
from yake_rust import Yake

from camo_datasets.engine.memo import Memo
from camo_datasets.errors import unknown

_HYPHENATION = {"en": "en_US", "es": "es", "fr": "fr", "de": "de_DE", "it": "it_IT", "pt": "pt_PT"}
LANGUAGES = tuple(_HYPHENATION)


def check_language(lang: str) -> str:
    if lang not in LANGUAGES:
        raise unknown("language (lang)", lang, LANGUAGES)
    return lang


@cache
def stop_words(lang: str) -> frozenset[str]:
    return frozenset(Yake(language=lang).stopwords)


class _Hyphenator:
    """Pyphen's hyphenation points, cached by runs of letters.

    Camouflaged words never repeat, but the runs between their glyphs do, and no pattern reaches across a glyph.
    """

    def __init__(self, lang: str) -> None:
        self._patterns = pyphen.HyphDict(pyphen.LANGUAGES[_HYPHENATION[lang]])
        letters = "".join(set("".join(self._patterns.patterns)))
        self.split = re.compile(f"[^{re.escape(letters)}]").split
        self.points = Memo(self._points)

    def _points(self, run: str) -> list[int]:
        # The padding keeps Pyphen from taking the ends of the run for the ends of a word.
        points = self._patterns.positions(f"\0{run}\0")
        self._patterns.cache.clear()  # Pyphen would keep every word for ever.
        return [point - 1 for point in points]


_hyphenator = cache(_Hyphenator)


def syllable_breaks(word: str, lang: str) -> list[int]:
    """The hyphenation points of a word, plain or camouflaged, at least two characters from either end."""
    breaks: list[int] = []
    last = len(word) - 2
    if last >= 2:
        hyphenator = _hyphenator(lang)
        points = hyphenator.points
        offset = -1
        for run in hyphenator.split(f".{word.lower()}."):  # Patterns write the ends of a word as dots.
            for point in points[run]:
                if 2 <= offset + point <= last:
                    breaks.append(offset + point)
            offset += len(run) + 1
    return breaks
