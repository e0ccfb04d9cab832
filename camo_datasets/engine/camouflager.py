"""Turns a text into a camouflaged text and its edits."""

import random as random_module
import re
from bisect import bisect
from collections.abc import Iterable
from itertools import accumulate

from xxhash import xxh3_64_intdigest

from camo_datasets.engine.config import Camouflage
from camo_datasets.engine.edits import Edit, Rewrite, apply_edits
from camo_datasets.engine.keywords import make_chooser
from camo_datasets.engine.levels import Level, get_level
from camo_datasets.engine.outside import augly_edits
from camo_datasets.engine.protect import link_spans, outside_spans, protected_spans
from camo_datasets.engine.techniques import Random
from camo_datasets.errors import CamoError, as_list, check_text, check_texts, check_type

Key = int | str


def draws(seed: int, key: Key, text: str) -> Random:
    """Random numbers that depend on nothing but the arguments."""
    return random_module.Random(xxh3_64_intdigest(f"{seed}\0{key}\0{text}".encode("utf-8", "surrogatepass"))).random


def _check_key(key: Key) -> Key:
    if not (isinstance(key, str) or hasattr(key, "__index__")):
        raise CamoError(f"A key must be a whole number or a string, not {type(key).__name__}.")
    return key


class Camouflager:
    """Camouflages texts at a level. The result depends only on the settings and (seed, key, text).

    Args:
        level: A level's name, such as "l2-v1", or a `Level` of your own.
        seed: Decides the camouflage, and any split or sample of the data.
        lang: The language of the texts, for its stop words, syllables and word list: en, es, fr, de, it or pt.
        keywords: Which words to camouflage: "yake" for each text's keywords, "random", or a list of words and phrases.
        word_ratio: Camouflage this share of the words, from 0 to 1, instead of the level's number of keywords.
        protect: Regular expressions whose matches stay whole. Links and e-mail addresses always do.
    """

    def __init__(
        self,
        level: str | Level = "l3-v2",
        *,
        seed: int = 0,
        lang: str = "en",
        keywords: str | Iterable[str] = "yake",
        word_ratio: float | None = None,
        protect: str | re.Pattern[str] | Iterable[str | re.Pattern[str]] | None = None,
    ) -> None:
        config = Camouflage(seed, lang, keywords, word_ratio, protect)
        self.seed, self.lang, self._protect = config.seed, config.lang, as_list(config.protect)
        keywords, word_ratio = config.keywords, config.word_ratio
        self._by_augly = level == "augly"
        if self._by_augly:
            if keywords != "yake" or word_ratio is not None:
                raise CamoError("AugLy chooses its own words: it takes neither keywords nor word_ratio.")
            return
        level = level if isinstance(level, Level) else get_level(check_type("level", level, str))
        self._chooser = make_chooser(keywords, lang, level.top, word_ratio)
        self._recipes = [[(step.name, step.apply) for step in steps] for _, steps in level.recipes]
        *bounds, total = accumulate(weight for weight, _ in level.recipes)
        self._bounds = [bound / total for bound in bounds]

    def __call__(self, text: str, key: Key = 0) -> Rewrite:
        return self._rewrite(check_text(text), _check_key(key))

    def batch(self, texts: Iterable[str], keys: Iterable[Key] | None = None) -> list[Rewrite]:
        """One result a text. The keys are the positions unless given."""
        texts = check_texts(texts)
        keys = range(len(texts)) if keys is None else [_check_key(key) for key in keys]
        if len(keys) != len(texts):
            raise CamoError(f"There are {len(texts)} texts but {len(keys)} keys.")
        return list(map(self._rewrite, texts, keys))

    def _rewrite(self, text: str, key: Key) -> Rewrite:
        random = draws(self.seed, key, text)
        if self._by_augly:
            edits = outside_spans(augly_edits(text, random), link_spans(text), len(text))
        else:
            edits = self._edit_words(text, random)
        if self._protect:
            edits = outside_spans(edits, protected_spans(text, self._protect), len(text))
        return Rewrite(apply_edits(text, edits), edits)

    def _edit_words(self, text: str, random: Random) -> list[Edit]:
        edits = []
        lang, recipes, bounds = self.lang, self._recipes, self._bounds
        for start, end, plain in self._chooser.choose(text, random):
            word, used = plain, ""
            for name, apply in recipes[bisect(bounds, random()) if bounds else 0]:
                rewritten = apply(word, random, lang)
                if rewritten != word:
                    word, used = rewritten, f"{used}+{name}" if used else name
            if word != plain:
                edits.append(Edit(start, end, word, used))
        return edits


def camouflager_for(level: str | Level, config: Camouflage) -> Camouflager:
    """One of several levels that share their settings. AugLy chooses its own words, so it gets the rest of them."""
    if level == "augly":
        return Camouflager(level, seed=config.seed, lang=config.lang, protect=config.protect)
    return Camouflager(level, **vars(config))
