"""The settings that all levels of one dataset or audit share."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import regex

from camo_datasets.checks import as_list, check_fields
from camo_datasets.engine.languages import check_language
from camo_datasets.engine.protect import check_pattern
from camo_datasets.errors import CamoError, unknown

Pattern = str | re.Pattern | regex.Pattern  # type: ignore[type-arg]

_KEYWORD_METHODS = ("yake", "random")


@dataclass(frozen=True, kw_only=True)
class CamouflageConfig:
    """How to camouflage. The values are checked, and kept in plain forms that a results file can hold.

    Args:
        seed: Decides the camouflage, and any split or sample of the data.
        lang: The language of the texts, for its stop words, syllables and word list.
        keywords: Which words to camouflage: "yake" for each text's keywords, "random", or a list of words and phrases.
        word_ratio: Camouflage this share of the words, from 0 to 1, instead of the level's number of keywords.
        protect: Regular expressions whose matches stay whole. Links and e-mail addresses always do.
    """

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
