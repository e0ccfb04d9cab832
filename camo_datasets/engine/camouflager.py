"""Turns a text into a camouflaged text and its edits."""

import gc
import re
import threading
from bisect import bisect
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import accumulate
from random import Random as Generator

from xxhash import xxh3_64_intdigest

from camo_datasets.engine.edits import Edit, Rewrite, apply_edits
from camo_datasets.engine.keywords import make_chooser
from camo_datasets.engine.languages import check_language
from camo_datasets.engine.levels import Level, get_level
from camo_datasets.engine.outside import augly_edits
from camo_datasets.engine.protect import link_spans, outside_spans
from camo_datasets.engine.techniques import Random
from camo_datasets.errors import CamoError, check_text, check_texts

Key = int | str

_new = tuple.__new__  # Half the cost of calling a named tuple's class.


class _PerThread(threading.local):
    def __init__(self) -> None:
        generator = Generator(0)
        self.reseed, self.random = super(Generator, generator).seed, generator.random


_generator = _PerThread()


def draws(seed: int, key: Key, text: str) -> Random:
    """Random numbers that depend on nothing but the arguments. They last until this thread's next call."""
    _generator.reseed(xxh3_64_intdigest(f"{seed}\0{key}\0{text}".encode("utf-8", "surrogatepass")))
    return _generator.random


@contextmanager
def no_collection() -> Iterator[None]:
    """A batch makes many tuples and no cycles, and the collector would spend a third of the time looking for some."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Camouflager:
    """Camouflages texts at a level. The result depends only on the settings and (seed, key, text).

    `keywords` is "yake", "random" or a list of words. `word_ratio` picks a share of the words rather than the level's
    top keywords. Links and e-mail addresses stay whole, and so does whatever the `protect` patterns match.
    """

    def __init__(
        self,
        level: str | Level = "l3-v2",
        *,
        seed: int = 0,
        lang: str = "en",
        keywords: str | Iterable[str] = "yake",
        word_ratio: float | None = None,
        protect: str | Iterable[str] = (),
    ) -> None:
        if not hasattr(seed, "__index__"):
            raise CamoError(f"seed must be a whole number, not {seed!r}.")
        self.seed, self.lang = int(seed), check_language(lang)
        try:
            self._protect = [re.compile(pattern) for pattern in ([protect] if isinstance(protect, str) else protect)]
        except re.error as error:
            raise CamoError(f"The protect pattern {error.pattern!r} is not a regular expression: {error}.") from None
        self._by_augly = level == "augly"
        if self._by_augly:
            if keywords != "yake" or word_ratio is not None:
                raise CamoError("AugLy chooses its own words: it takes neither keywords nor word_ratio.")
            return
        level = level if isinstance(level, Level) else get_level(level)
        self._chooser = make_chooser(keywords, lang, level.top, word_ratio)
        self._recipes = [[(step.name, step.apply) for step in steps] for _, steps in level.recipes]
        *bounds, total = accumulate(weight for weight, _ in level.recipes)
        self._bounds = [bound / total for bound in bounds]

    def __call__(self, text: str, key: Key = 0) -> Rewrite:
        if not (isinstance(key, str) or hasattr(key, "__index__")):
            raise CamoError(f"key must be a whole number or a string, not {type(key).__name__}.")
        return self._rewrite(check_text(text), key)

    def batch(self, texts: Iterable[str], keys: Iterable[Key] | None = None) -> list[Rewrite]:
        """One result a text. The keys are the positions unless given."""
        texts = check_texts(texts)
        keys = range(len(texts)) if keys is None else list(keys)
        if len(keys) != len(texts):
            raise CamoError(f"There are {len(texts)} texts but {len(keys)} keys.")
        with no_collection():
            return list(map(self._rewrite, texts, keys))

    def _rewrite(self, text: str, key: Key) -> Rewrite:
        random = draws(self.seed, key, text)
        if self._by_augly:
            edits = outside_spans(augly_edits(text, random), link_spans(text), len(text))
        else:
            edits = self._edit_words(text, random)
        if self._protect:
            spans = [match.span() for pattern in self._protect for match in pattern.finditer(text)]
            edits = outside_spans(edits, spans, len(text))
        return _new(Rewrite, (apply_edits(text, edits), edits))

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
                edits.append(_new(Edit, (start, end, word, used)))
        return edits
