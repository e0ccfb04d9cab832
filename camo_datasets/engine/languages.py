"""What camo knows of each language. Adding one takes only a file in language_data/, and a word list in wordfreq."""

import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from camo_datasets.engine.alphabets import Alphabet, parse_alphabet
from camo_datasets.engine.memo import Memo
from camo_datasets.errors import unknown

_LANGUAGE_DATA = Path(__file__).with_name("language_data")
LANGUAGES = tuple(sorted(file.stem for file in _LANGUAGE_DATA.glob("*.toml")))


@dataclass(frozen=True)
class Language:
    stop_words: frozenset[str]  # yake-rust's, under the MIT licence beside the files.
    insults: frozenset[str]  # What people most often hide. The lists are model-written.
    glyphs: Alphabet  # Stand-ins for its letters, if they aren't Latin.
    hyphenation: str  # Pyphen's dictionary.
    script: str = "Latin"
    vowels: str = "aeiou"
    keyboard: str = "qwertyuiop asdfghjkl zxcvbnm"

    @cached_property
    def has_letter(self) -> Callable[[str], Any]:
        """Whether a word has a letter that can be camouflaged."""
        return re.compile(f"[A-Za-z{''.join(self.glyphs)}{''.join(self.glyphs).upper()}]").search

    @cached_property
    def letters(self) -> str:
        return self.keyboard.replace(" ", "")

    @cached_property
    def neighbouring_keys(self) -> dict[str, str]:
        """For each letter, those whose keys touch its own. Each row starts half a key further right."""
        rows = enumerate(self.keyboard.split())
        places = {key: (row, column + row / 2) for row, keys in rows for column, key in enumerate(keys)}
        return {
            key: "".join(other for other, (v, u) in places.items() if other != key and max(abs(y - v), abs(x - u)) <= 1)
            for key, (y, x) in places.items()
        }


def check_language(lang: str) -> str:
    if not isinstance(lang, str) or lang not in LANGUAGES:
        raise unknown("language (lang)", lang, LANGUAGES)
    return lang


@cache
def get_language(lang: str) -> Language:
    data = {"hyphenation": lang} | tomllib.loads((_LANGUAGE_DATA / f"{check_language(lang)}.toml").read_text("utf-8"))
    lists = {key: frozenset(data.pop(key).split()) for key in ("stop_words", "insults")}
    return Language(lists["stop_words"], lists["insults"], parse_alphabet(data.pop("glyphs", "")), **data)


def common_words(lang: str) -> dict[str, float]:
    """The words that make up at least a millionth of the language, with their shares."""
    import wordfreq

    return wordfreq.get_frequency_dict(lang, "small")


def is_other_word(word: str, spelling: str, lang: str) -> bool:
    """Whether a spelling is a common word in its own right, as "sit" is for "shit"."""
    return spelling.isalpha() and spelling.casefold() != word.casefold() and spelling.casefold() in common_words(lang)


class _Hyphenator:
    """The hyphenation points that Pyphen's patterns give, cached by runs of letters.

    Camouflaged words never repeat, but the runs between their glyphs do, and no pattern reaches across a glyph.
    """

    def __init__(self, lang: str) -> None:
        import pyphen

        self._patterns = pyphen.HyphDict(pyphen.LANGUAGES[get_language(lang).hyphenation]).patterns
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
