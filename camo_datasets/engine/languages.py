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

_SHORTEST_END = 2  # A word is not broken nearer than this to either end.


@dataclass(frozen=True)
class Language:
    """One language's file.

    Attributes:
        stop_words: These are yake-rust's, under the MIT licence beside the files.
        insults: The words that people most often hide. The lists are model-written.
        glyphs: Stand-ins for its letters, if they aren't Latin.
        hyphenation: The name of Pyphen's dictionary.
        script: The Unicode script of its letters.
        vowels: Its vowels, in lower case.
        keyboard: The rows of its usual keyboard, with a space between them.
    """

    stop_words: frozenset[str]
    insults: frozenset[str]
    glyphs: Alphabet
    hyphenation: str
    script: str = "Latin"
    vowels: str = "aeiou"
    keyboard: str = "qwertyuiop asdfghjkl zxcvbnm"

    @cached_property
    def has_letter(self) -> Callable[[str], Any]:
        """Whether a word has a letter that can be camouflaged."""
        own = "".join(self.glyphs)
        return re.compile(f"[A-Za-z{own}{own.upper()}]").search

    @cached_property
    def letters(self) -> str:
        return self.keyboard.replace(" ", "")

    @cached_property
    def neighbouring_keys(self) -> dict[str, str]:
        """Gives, for each letter, those whose keys touch its own."""
        rows = enumerate(self.keyboard.split())
        # Each row starts half a key further to the right.
        places = {key: (row, column + row / 2) for row, keys in rows for column, key in enumerate(keys)}

        def touch(key: str, other: str) -> bool:
            row, column = places[key]
            other_row, other_column = places[other]
            return key != other and abs(row - other_row) <= 1 and abs(column - other_column) <= 1

        return {key: "".join(other for other in places if touch(key, other)) for key in places}


def check_language(lang: str) -> str:
    if not isinstance(lang, str) or lang not in LANGUAGES:
        raise unknown("language (lang)", lang, LANGUAGES)
    return lang


@cache
def get_language(lang: str) -> Language:
    file = _LANGUAGE_DATA / f"{check_language(lang)}.toml"
    data = tomllib.loads(file.read_text("utf-8"))
    return Language(
        stop_words=frozenset(data.pop("stop_words").split()),
        insults=frozenset(data.pop("insults").split()),
        glyphs=parse_alphabet(data.pop("glyphs", "")),
        hyphenation=data.pop("hyphenation", lang),
        **data,
    )


def common_words(lang: str) -> dict[str, float]:
    """Returns the words that make up at least a millionth of the language, with their shares."""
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
        self._longest = max(map(len, self._patterns))
        self._prefixes = {pattern[:length] for pattern in self._patterns for length in range(1, len(pattern) + 1)}
        characters = "".join(set("".join(self._patterns)))
        self.split = re.compile(f"[^{re.escape(characters)}]").split
        self.marks = Memo(self._marks)

    def _marks(self, run: str) -> str:
        """Returns "-" for each place that is a point and a space for each that isn't, up to the glyph after the run.

        This is Liang's algorithm. Pyphen's own loop is three times as slow, and keeps every word for ever.
        """
        weights = [0] * (len(run) + 2)
        for start in range(len(run)):
            piece = ""
            for letter in run[start : start + self._longest]:
                piece += letter
                if piece not in self._prefixes:
                    break
                if piece in self._patterns:
                    offset, values = self._patterns[piece]
                    for place, value in enumerate(values, start + offset):
                        if value > weights[place]:
                            weights[place] = value
        return "".join(["-" if weight % 2 else " " for weight in weights[:-1]])


def _places_of_points(marks: str) -> tuple[int, ...]:
    return tuple([place for place, mark in enumerate(marks, _SHORTEST_END) if mark == "-"])


_hyphenator = cache(_Hyphenator)
_breaks = Memo(_places_of_points, characters=500_000)


def syllable_breaks(word: str, lang: str) -> tuple[int, ...]:
    """Returns the hyphenation points of a word, plain or camouflaged, at least two characters from either end."""
    if len(word) < 2 * _SHORTEST_END:
        return ()
    hyphenator = _hyphenator(lang)
    runs = hyphenator.split(f".{word.lower()}.")  # Patterns write the ends of a word as dots.
    marks = "".join(map(hyphenator.marks.__getitem__, runs))
    # The first mark is that of the opening dot.
    return _breaks[marks[1 + _SHORTEST_END : len(word)]]
