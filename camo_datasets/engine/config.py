"""The settings that all levels of one dataset or audit share."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict

import regex

from camo_datasets.checks import as_list, check_fields
from camo_datasets.engine.languages import check_language
from camo_datasets.engine.protect import check_pattern
from camo_datasets.errors import CamoError, unknown

Pattern = str | re.Pattern | regex.Pattern  # type: ignore[type-arg]

_KEYWORD_METHODS = ("yake", "random")


class CamouflageKeywords(TypedDict, total=False):
    """`Camouflager`'s settings as `**options`, for editors and type checkers."""

    seed: int
    lang: str
    keywords: str | Sequence[str]
    word_ratio: float | None
    protect: Pattern | Sequence[Pattern] | None


@dataclass(frozen=True)
class CamouflageConfig:
    """`Camouflager`'s settings, explained there: checked, and as plain values that a results file can hold."""

    seed: int = 0
    lang: str = "en"
    keywords: str | Sequence[str] = "yake"
    word_ratio: float | None = None
    protect: Pattern | Sequence[Pattern] | None = None

    def __post_init__(self) -> None:
        check_fields(self)
        check_language(self.lang)
        patterns = [check_pattern(pattern) for pattern in as_list(self.protect)]
        vars(self)["protect"] = self.protect if isinstance(self.protect, str) else patterns
        if isinstance(self.keywords, str) and self.keywords not in _KEYWORD_METHODS:
            raise unknown("keywords option (or pass a list of words)", self.keywords, _KEYWORD_METHODS)
        if not self.keywords or not all(word.strip() for word in self.keywords):
            raise CamoError('keywords must be "yake", "random" or a list of one or more words.')
        if self.word_ratio is not None and not (isinstance(self.keywords, str) and 0 < self.word_ratio <= 1):
            raise CamoError('word_ratio must be above 0 and at most 1, with keywords="yake" or "random".')
