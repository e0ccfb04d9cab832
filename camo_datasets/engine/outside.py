"""Other people's generators, AugLy and pyleetspeak, made to depend on our draws alone."""

import importlib
import importlib.util
import random as global_random
import re
import sys
import threading
import types
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from rapidfuzz.distance import Levenshtein

from camo_datasets.engine.edits import Edit
from camo_datasets.engine.techniques import Random, Technique
from camo_datasets.engine.words import has_latin_letter
from camo_datasets.errors import CamoError

_GLOBAL_RANDOM = threading.Lock()
# AugLy and the search for its edits are slower than linear, so a long text goes in pieces that end between words.
_PIECES = re.compile(r"\S(?:.{0,2000}(?<=\S)(?!\S)|.{0,2000})", re.DOTALL).finditer


@contextmanager
def _seeded(random: Random) -> Iterator[None]:
    """Both libraries draw from Python's global generator, so lend it to them and put it back as it was."""
    with _GLOBAL_RANDOM:
        state = global_random.getstate()
        global_random.seed(int(random() * 2**53))
        try:
            yield
        finally:
            global_random.setstate(state)


@cache
def _augly_recipes() -> list[list[Any]]:
    with _seeded(lambda: 0.0):  # Importing it draws from the global generator too.
        import pylibmagic  # noqa: F401  # AugLy needs libmagic, which importing this supplies.

        # isort: split
        from augly.text.augmenters import InsertionAugmenter, LetterReplacementAugmenter
        from augly.utils import UNICODE_MAPPING_PATH

    # The defaults of `replace_similar_chars` and its Unicode twin, which would rebuild their tables on every call.
    similar, similar_unicode = (
        LetterReplacementAugmenter(2, 1, 1000, 0.3, 1, 1000, 0.3, mapping, None).substitute
        for mapping in (None, UNICODE_MAPPING_PATH)
    )
    punctuate = InsertionAugmenter("punctuation", "all", cadence=4).insert_chars
    return [[similar], [similar_unicode], [punctuate], [similar, punctuate], [similar_unicode, punctuate]]


def augly_edits(text: str, random: Random) -> list[Edit]:
    """The edits of one of the paper's five AugLy recipes."""
    edits: list[Edit] = []
    recipes = _augly_recipes()
    with _seeded(random):
        recipe = recipes[int(random() * len(recipes))]
        for piece in _PIECES(text):
            before = after = piece[0]
            if has_latin_letter(before):
                for step in recipe:
                    after = step(after)
            if "".join(before.split()) != "".join(after.split()):  # AugLy re-spaces text that it doesn't camouflage.
                edits += _differences(before, after, piece.start())
    return edits


def _differences(before: str, after: str, offset: int) -> list[Edit]:
    edits: list[Edit] = []
    for kind, start, end, new_start, new_end in Levenshtein.opcodes(before, after).as_list():
        if kind != "equal":
            edit = Edit(offset + start, offset + end, after[new_start:new_end], "augly")
            if edits and edits[-1].end == edit.start:
                previous = edits.pop()
                edit = Edit(previous.start, edit.end, previous.replacement + edit.replacement, "augly")
            edits.append(edit)
    return edits


@cache
def pyleetspeak_class(name: str) -> Any:
    """One of pyleetspeak's technique classes, loaded without its `__init__`, which imports spaCy and downloads data."""
    spec = importlib.util.find_spec("pyleetspeak")
    folder = Path(spec.origin).parent if spec and spec.origin else None
    if not (folder and (folder / "InversionCamouflage.py").exists() and importlib.util.find_spec("unidecode")):
        raise CamoError("The pyleetspeak level needs: pip install --no-deps pyleetspeak==0.3.9 Unidecode")
    package = sys.modules.setdefault("_camo_pyleetspeak", types.ModuleType("_camo_pyleetspeak"))
    package.__path__ = [str(folder)]
    return getattr(importlib.import_module(f"_camo_pyleetspeak.{name}"), name)


@dataclass(frozen=True)
class _Pyleetspeak:
    """The technique `name`, with the alphabet `mode` and the defaults of pyleetspeak's augmenter."""

    name: str
    mode: str = ""

    def apply(self, word: str, random: Random, lang: str) -> str:
        seed = 1 + int(random() * 2**53)  # To pyleetspeak, 0 means unseeded.
        with _seeded(random), warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            if self.name == "leetspeak":
                speaker = pyleetspeak_class("LeetSpeaker")(self.mode, seed=seed, uniform_change=random() < 0.6)
                return speaker.text2leet(word)
            if self.name == "punctuation":
                options = {"hyphenate": 0.5, "uniform_change": 0.6, "word_splitting": 0.5}
                drawn = {option: random() < chance for option, chance in options.items()}
                inserter = pyleetspeak_class("PunctuationCamouflage")(seed, lang=lang, **drawn)
                # It fails on words with more slots than it has symbols.
                return inserter.text2punctcamo(word, 1 + int(random() * (len(word) - 1))) if len(word) <= 32 else word
            inverter = pyleetspeak_class("InversionCamouflage")(seed)
            return inverter.text2inversion(word, lang, 1 + int(random() * 3), random() < 0.5)


def pyleetspeak_recipes() -> list[tuple[float, tuple[Technique, ...]]]:
    """The mix that pyleetspeak's augmenter draws by default, with its own alphabets."""
    pyleetspeak_class("LeetSpeaker")
    modes = {"basic": 0.25, "covid_basic": 0.25, "intermediate": 0.2, "covid_intermediate": 0.2, "advanced": 0.1}
    leetspeak = {mode: _Pyleetspeak("leetspeak", mode) for mode in modes}
    punctuation = _Pyleetspeak("punctuation")
    return [
        *((0.405 * share, (leetspeak[mode],)) for mode, share in modes.items()),
        (0.225, (punctuation,)),
        (0.135, (leetspeak["basic"], punctuation)),
        (0.135, (leetspeak["covid_basic"], punctuation)),
        (0.1, (_Pyleetspeak("inversion"),)),
    ]
