"""The paper's outside test: the real AugLy, made to depend on our draws alone."""

import re
from functools import cache
from typing import Any

from camo_datasets.engine.config import CamouflageConfig
from camo_datasets.engine.edits import Edit
from camo_datasets.engine.level import AnyLevel, Editor
from camo_datasets.engine.private_import import GENERATOR, private_import, seeded
from camo_datasets.engine.protect import link_spans, outside_spans
from camo_datasets.engine.techniques import Random, pick
from camo_datasets.errors import needs_full_install

# AugLy and the search for its edits are slower than linear, so a long text goes in pieces that end between words.
_PIECES = re.compile(r"\S(?:.{0,2000}(?<=\S)(?!\S)|.{0,2000})", re.DOTALL).finditer


@cache
def _recipes() -> list[list[Any]]:
    with seeded(lambda: 0.0):  # Importing it draws from the generator too.
        replacer = private_import("augly.text.augmenters.letter_replacement").LetterReplacementAugmenter
        inserter = private_import("augly.text.augmenters.insertion").InsertionAugmenter

    def replacing_letters(table: str | None) -> Any:
        # These are the defaults of `replace_similar_chars` and its Unicode twin. Calling those would rebuild their
        # tables each time.
        augmenter = replacer(2, 1, 1000, 0.3, 1, 1000, 0.3, table, None)
        augmenter.sample = GENERATOR.sample  # It inherits one from nlpaug that uses the global generator.
        return augmenter.substitute

    similar = replacing_letters(None)
    similar_unicode = replacing_letters(private_import("augly.utils").UNICODE_MAPPING_PATH)
    punctuate = inserter("punctuation", "all", cadence=4).insert_chars
    return [[similar], [similar_unicode], [punctuate], [similar, punctuate], [similar_unicode, punctuate]]


def _edits(text: str, random: Random) -> list[Edit]:
    """Draws one of the paper's five AugLy recipes, and returns its edits."""
    edits: list[Edit] = []
    recipes = _recipes()
    with seeded(random):
        recipe = pick(recipes, random)
        for piece in _PIECES(text):
            before = piece[0]
            after = before
            if re.search("[A-Za-z]", before):
                for step in recipe:
                    after = step(after)
            if "".join(before.split()) != "".join(after.split()):  # AugLy re-spaces text that it doesn't camouflage.
                edits += _differences(before, after, piece.start())
    return outside_spans(edits, link_spans(text), len(text))


def _differences(before: str, after: str, offset: int) -> list[Edit]:
    from rapidfuzz.distance import Levenshtein

    edits: list[Edit] = []
    for kind, start, end, new_start, new_end in Levenshtein.opcodes(before, after).as_list():
        if kind != "equal":
            edit = Edit(offset + start, offset + end, after[new_start:new_end], "augly")
            if edits and edits[-1].end == edit.start:
                previous = edits.pop()
                edit = Edit(previous.start, edit.end, previous.replacement + edit.replacement, "augly")
            edits.append(edit)
    return edits


class _AugLy(AnyLevel):
    """It edits characters all through a text, so the choice of keywords doesn't apply."""

    name = "augly"
    about = "AugLy's look-alike characters and punctuation"
    held_out = True

    def editor(self, config: CamouflageConfig) -> Editor:
        with needs_full_install():
            _recipes()
        return _edits


LEVELS = [_AugLy()]
