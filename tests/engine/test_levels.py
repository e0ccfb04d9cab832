"""The levels beyond the paper's do what they say. test_camouflager.py has what all levels share."""

import re

import pytest
from rapidfuzz.distance import OSA

from camo_datasets import Camouflager, Restorer
from camo_datasets.engine.languages import common_words
from camo_datasets.engine.levels.drawings import BORROWED, DRAWN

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


def test_a_cut_or_glued_word_keeps_its_letters_in_order():
    def letters(text):
        return re.sub("[^a-z]", "", text.lower().translate(str.maketrans("431057l", "aeiosti")))

    found = edits("cut-and-glued")
    glues = {f"glued-{kind}" for kind in ("letters", "number", "underscore", "handle", "domain")}
    assert {edit.technique.split("+")[-1] for edit in found} >= {"cut", "joined", "digits", *glues}
    for start, end, spelling, _ in found:
        assert letters(TEXT[start:end]) in letters(spelling)


def test_a_word_is_written_all_in_digits_or_joined_to_its_neighbours():
    results = Camouflager("cut-and-glued", keywords=["ass"]).batch(["you ass there"] * 300)
    assert {"you 455 there", "you_ass_there", "youassthere"} <= {result.text for result in results}


def test_a_word_is_never_joined_to_a_link():
    for result in Camouflager("cut-and-glued").batch(["https://a.org/b moron www.a.org"] * 50):
        assert result.text.startswith("https://a.org/b ") and result.text.endswith(" www.a.org")


def test_a_drawing_leaves_at_least_half_of_the_letters():
    for start, end, spelling, _ in edits("drawings"):
        word = TEXT[start:end]
        glyphs = ["|".join(map(re.escape, DRAWN[letter] + BORROWED[letter])) for letter in word]
        match = re.fullmatch("".join(f"(?:({a})|{b})" for a, b in zip(word, glyphs, strict=True)), spelling)
        assert 1 <= match.groups().count(None) <= len(word) / 2


def test_padding_only_adds_to_the_ends_of_a_text():
    found = edits("padding")
    assert {edit.technique for edit in found} == {f"padded-{kind}" for kind in ("dots", "blanks", "sentences", "tags")}
    assert {(edit.start, edit.end) for edit in found} == {(0, 0), (len(TEXT), len(TEXT))}
    for _, _, filler, technique in found:
        if technique in ("padded-dots", "padded-blanks"):
            assert len(filler.split()) > 512
        if technique == "padded-tags":
            assert not any(map(str.isprintable, filler.strip()))
