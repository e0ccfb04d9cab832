"""Catches texts that would be camouflaged or restored as if they were in another language."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from camo_datasets.data.corpus import Corpus
from camo_datasets.engine.languages import LANGUAGES, common_words
from camo_datasets.errors import CamoError, flag
from camo_datasets.restore import Restorer

_SAMPLED_CHARACTERS = 1_000  # Only this much of each text is read.
_UNLISTED_SHARE = 1e-7  # A word that isn't common is taken to make up this share of the language.
_CLEARLY_LIKELIER = 0.5  # This is the lead that a language needs for the average word, in powers of ten.


def other_language(texts: Sequence[str], lang: str) -> str | None:
    """Finds another of camo's languages, if the texts' words are clearly likelier in it than in `lang`."""
    words = Counter(
        word for text in texts for word in re.findall(r"[^\W\d_]{2,}", text[:_SAMPLED_CHARACTERS].casefold())
    )
    scores = {}
    for language in LANGUAGES:
        shares = common_words(language)
        scores[language] = sum(count * math.log10(shares.get(word, _UNLISTED_SHARE)) for word, count in words.items())
    likeliest = max(scores, key=scores.__getitem__)
    return likeliest if scores[likeliest] - scores[lang] > _CLEARLY_LIKELIER * words.total() else None


def check_languages(corpus: Corpus, lang: str, restorer: Restorer | None, *, was_given: bool) -> Corpus:
    """Returns the corpus, with a note if its first rows aren't in `lang`.

    A restorer is useless in another language, so with one that is refused, unless the user chose the language.
    """
    if restorer and restorer.lang != lang:
        fix = f"Pass {flag('lang', restorer.lang)}, or use a restorer for the texts' language"
        raise CamoError(f"The restorer is for {restorer.lang!r}, and the texts are treated as {lang!r}. {fix}.")
    *_, split = corpus.splits.values()
    if not (found := other_language(next(split.batches()).texts, lang)):
        return corpus
    problem = f"The texts seem to be in {found!r}, and are treated as {lang!r}"
    if restorer and not was_given:
        raise CamoError(f"{problem}. Say which is right, as in {flag('lang', found)}.")
    note = f"{problem}, which affects the keywords and any restorer. If that is wrong, pass {flag('lang', found)}."
    return replace(corpus, notes=(*corpus.notes, note))
