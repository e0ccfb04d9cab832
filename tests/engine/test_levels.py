"""The levels beyond the paper's do what they say. test_camouflager.py has what all levels share."""

import json
from pathlib import Path

import pytest
from rapidfuzz.distance import OSA

from camo_datasets import Camouflager, Restorer, restore
from camo_datasets.engine.alphabets import ADVANCED
from camo_datasets.engine.languages import common_words
from camo_datasets.engine.levels.rare_glyphs import RARE
from camo_datasets.restore.glyphs import FANCY_ALPHABETS

TEXT = "what a pathetic excuse from that shit liar"


def edits(level):
    return [edit for key in range(200) for edit in Camouflager(level)(TEXT, key).edits]


def test_a_typo_is_one_inner_slip_and_never_another_common_word():
    found = edits("typos")
    assert len({edit.technique for edit in found}) == 6
    for start, end, spelling, _ in found:
        assert OSA.distance(TEXT[start:end], spelling) == 1
        assert (spelling[0], spelling[-1]) == (TEXT[start], TEXT[end - 1])
        assert spelling not in common_words("en")


def test_the_rare_glyphs_are_in_nothing_that_the_restorer_knows():
    sightings = json.loads(Path(restore.__file__).with_name("sightings.json").read_bytes())
    known = {glyph for glyph, _, _ in sightings}.union(*ADVANCED.values(), *FANCY_ALPHABETS)
    assert known.isdisjoint(glyph for glyphs in RARE.values() for glyph in glyphs)


@pytest.mark.parametrize(("level", "tricks"), [("smuggling", 5), ("whole-text", 4)])
def test_each_trick_keeps_the_words(level, tricks):
    by_trick = {edit.technique: (edit.replacement, TEXT[edit.start : edit.end]) for edit in edits(level)}
    assert len(by_trick) == tricks
    for hidden, plain in by_trick.values():
        assert Restorer()(hidden).text.replace("🙂", "").split() == plain.split()


def test_a_whole_text_trick_goes_round_links_and_protected_words():
    for key in range(20):
        hidden = Camouflager("whole-text", protect="KEEP")("see this https://a.org/b and KEEP that one", key).text
        assert " https://a.org/b " in hidden and " KEEP " in hidden and "see this" not in hidden
