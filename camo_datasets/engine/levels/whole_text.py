"""One trick on the whole of a text: all spaced out, all joined, in one font, or upside down."""

import re
import string
from functools import partial

from camo_datasets.checks import as_list
from camo_datasets.engine.config import CamouflageConfig
from camo_datasets.engine.edits import Edit
from camo_datasets.engine.languages import get_language
from camo_datasets.engine.level import AnyLevel, Editor
from camo_datasets.engine.levels.wild import in_a_font
from camo_datasets.engine.protect import link_spans, protected_spans
from camo_datasets.engine.techniques import Random, Trick, pick

_LETTER = r"[^\W\d_]"
_WORD = re.compile(f"{_LETTER}+")
_PHRASE = re.compile(f"{_LETTER}(?:.*{_LETTER})?")  # This runs from a line's first letter to its last.
_BETWEEN_WORDS = re.compile(f"(?<={_LETTER}) (?={_LETTER})")
_TURNED = str.maketrans(string.ascii_lowercase + ",'", "ɐqɔpǝɟƃɥᴉɾʞןɯuodbɹsʇnʌʍxʎz',")


def _space_out(text: str, random: Random) -> str:
    """Two spaces between the words keep them apart."""
    return _WORD.sub(lambda word: " ".join(word[0]), _BETWEEN_WORDS.sub("  ", text))


def _join(text: str, random: Random) -> str:
    return _BETWEEN_WORDS.sub("", text)


def _turn(text: str, random: Random) -> str:
    return text.lower().translate(_TURNED)[::-1]


_TRICKS = (
    Trick("spaced-out", _space_out),
    Trick("joined", _join),
    Trick("font", in_a_font),
    Trick("upside-down", _turn),
)


def _edits(config: CamouflageConfig, text: str, random: Random) -> list[Edit]:
    trick = pick(_TRICKS, random)
    style = random()  # Every stretch gets the same draw, and so the same font.
    kept = [*link_spans(text), *protected_spans(text, as_list(config.protect))]
    end_of_text = (len(text), len(text))
    edits = []
    done = 0
    for start, end in sorted([*kept, end_of_text]):
        for phrase in _PHRASE.finditer(text, done, start):
            rewritten = trick.apply(phrase[0], lambda: style, config.lang)
            if rewritten != phrase[0] and get_language(config.lang).has_letter(phrase[0]):
                edits.append(Edit(*phrase.span(), rewritten, trick.name))
        done = max(done, end)
    return edits


class _WholeText(AnyLevel):
    """The choice of keywords doesn't apply."""

    name = "whole-text"
    about = "The whole text spaced out, joined, in one font or upside down"
    tricks = tuple([trick] for trick in _TRICKS)
    phrase_tricks = tricks

    def editor(self, config: CamouflageConfig) -> Editor:
        return partial(_edits, config)


LEVELS = [_WholeText()]
