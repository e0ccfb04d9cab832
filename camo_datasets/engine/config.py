"""The settings that all levels of one dataset or audit share."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from camo_datasets.engine.languages import check_language
from camo_datasets.engine.protect import check_pattern
from camo_datasets.errors import CamoError, as_list, check_float, check_int, unknown

_KEYWORD_METHODS = ("yake", "random")


@dataclass(frozen=True)
class Camouflage:
    """The keyword arguments of `Camouflager`, checked, and as plain values that a results file can hold."""

    seed: int = 0
    lang: str = "en"
    keywords: str | Iterable[str] = "yake"
    word_ratio: float | None = None
    protect: Any = None

    def __post_init__(self) -> None:
        # Stored runs hold one pattern as it was given, alone or in a list, and must compare equal when resumed.
        patterns = [check_pattern(pattern) for pattern in as_list(self.protect)]
        vars(self).update(
            seed=check_int("seed", self.seed),
            lang=check_language(self.lang),
            keywords=_check_keywords(self.keywords),
            word_ratio=None if self.word_ratio is None else check_float("word_ratio", self.word_ratio, above=0),
            protect=self.protect if isinstance(self.protect, str) else patterns,
        )
        if self.word_ratio and not (isinstance(self.keywords, str) and self.word_ratio <= 1):
            raise CamoError('word_ratio must be above 0 and at most 1, with keywords="yake" or "random".')


def _check_keywords(keywords: object) -> str | list[str]:
    if isinstance(keywords, str):
        if keywords not in _KEYWORD_METHODS:
            raise unknown("keywords option (or pass a list of words)", keywords, _KEYWORD_METHODS)
        return keywords
    words = as_list(keywords)
    if not words or not all(isinstance(word, str) and word.strip() for word in words):
        raise CamoError('keywords must be "yake", "random" or a list of one or more words.')
    return [str(word) for word in words]
