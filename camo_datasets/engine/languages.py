"""What the engine knows of each language: its stop words and its syllables."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache

import pyphen
from yake_rust import Yake

from camo_datasets.engine.memo import Memo
from camo_datasets.errors import unknown

LANGUAGES = ("en", "es", "fr", "de", "it", "pt")

_SAMPLED_TEXTS = 1_000
_UNLISTED_SHARE = 1e-7
_CLEARLY_LIKELIER = 0.5  # For the average word, in powers of ten.


def check_language(lang: str) -> str:
    if not isinstance(lang, str) or lang not in LANGUAGES:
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
    return _breaks["".join(map(hyphenator.marks.__getitem__, runs))[3 : len(word)]]


def other_language(texts: Sequence[str], lang: str) -> str | None:
    """Another of camo's languages, if the texts' words are clearly likelier in it than in `lang`."""
    import wordfreq

    sample = texts[:: 1 + len(texts) // _SAMPLED_TEXTS]
    words = Counter(word for text in sample for word in re.findall(r"[^\W\d_]{2,}", text[:1_000].casefold()))
    likelihoods = {}
    for language in LANGUAGES:
        shares = wordfreq.get_frequency_dict(language, "small")
        likelihoods[language] = sum(
            count * math.log10(shares.get(word, _UNLISTED_SHARE)) for word, count in words.items()
        )
    likeliest = max(likelihoods, key=likelihoods.__getitem__)
    return likeliest if likelihoods[likeliest] - likelihoods[lang] > _CLEARLY_LIKELIER * words.total() else None
