"""Other people's generators, AugLy and pyleetspeak, made to depend on our draws alone."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

from rapidfuzz.distance import Levenshtein

from camo_datasets.engine.edits import Edit
from camo_datasets.engine.private_import import GENERATOR, private_import, seeded
from camo_datasets.engine.techniques import Random, Technique
from camo_datasets.engine.words import has_latin_letter
from camo_datasets.errors import CamoError

# AugLy and the search for its edits are slower than linear, so a long text goes in pieces that end between words.
_PIECES = re.compile(r"\S(?:.{0,2000}(?<=\S)(?!\S)|.{0,2000})", re.DOTALL).finditer


def _draw_seed(random: Random) -> int:
    return int(random() * 2**53)


@cache
def _augly_recipes() -> list[list[Any]]:
    with seeded(0):  # Importing it draws from the generator too.
        replacer = private_import("augly.text.augmenters.letter_replacement").LetterReplacementAugmenter
        inserter = private_import("augly.text.augmenters.insertion").InsertionAugmenter

    def replacing_letters(table: str | None) -> Any:
        # The defaults of `replace_similar_chars` and its Unicode twin, which would rebuild their tables on every call.
        augmenter = replacer(2, 1, 1000, 0.3, 1, 1000, 0.3, table, None)
        augmenter.sample = GENERATOR.sample  # It inherits one from nlpaug that uses the global generator.
        return augmenter.substitute

    similar = replacing_letters(None)
    similar_unicode = replacing_letters(private_import("augly.utils").UNICODE_MAPPING_PATH)
    punctuate = inserter("punctuation", "all", cadence=4).insert_chars
    return [[similar], [similar_unicode], [punctuate], [similar, punctuate], [similar_unicode, punctuate]]


def augly_edits(text: str, random: Random) -> list[Edit]:
    """The edits of one of the paper's five AugLy recipes."""
    edits: list[Edit] = []
    recipes = _augly_recipes()
    with seeded(_draw_seed(random)):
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


def pyleetspeak_class(name: str) -> Any:
    """One of pyleetspeak's technique classes."""
    try:
        private_import("pyleetspeak.InversionCamouflage")  # Release 0.1.0, which a plain install gives, lacks it.
        return getattr(private_import(f"pyleetspeak.{name}"), name)
    except (ImportError, FileNotFoundError):
        raise CamoError("The pyleetspeak level needs: pip install --no-deps pyleetspeak==0.3.9 Unidecode") from None


@dataclass(frozen=True)
class _Pyleetspeak:
    """The technique `name`, with the alphabet `mode` and the defaults of pyleetspeak's augmenter."""

    name: str
    mode: str = ""

    def apply(self, word: str, random: Random, lang: str) -> str:
        seed = 1 + _draw_seed(random)  # To pyleetspeak, 0 means unseeded.
        with seeded(_draw_seed(random)):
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
