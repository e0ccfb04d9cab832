"""The table of steps, the fitted files, and the parts of the search."""

import json
import sys
from random import Random

import pytest
from rapidfuzz.distance import Levenshtein

from camo_datasets import CamoError, Restorer
from camo_datasets.engine.alphabets import ADVANCED
from camo_datasets.restore.glyphs import FANCY_ALPHABETS, Glyphs, load_sightings
from camo_datasets.restore.steps import KINDS, Step, Style
from camo_datasets.restore.weights import WEIGHTS_FILE
from camo_datasets.restore.word_index import WordIndex

RESTORER = Restorer()


def test_the_shipped_weights_were_fitted_to_the_present_table_of_steps():
    stored = json.loads(WEIGHTS_FILE.read_bytes())
    assert list(stored["steps"]) == [step.name for step in Step]
    assert list(stored["styles"]) == [style.name for style in Style]
    assert all(set(costs) <= set(KINDS) for costs in stored["styles"].values())


def test_every_step_is_used_somewhere():
    source = "".join(file.read_text("utf-8") for file in WEIGHTS_FILE.parent.glob("*.py") if file.name != "steps.py")
    assert [step.name for step in Step if f"Step.{step.name}" not in source] == []


def test_explain_gives_the_rivals_and_what_each_costs():
    rivals = RESTORER.explain("1d10t!")
    assert rivals[0].text == "idiot!" and {"words", "leet", "insult"} <= rivals[0].terms.keys()
    assert "1d10t!" in [one.text for one in rivals]
    assert [one.cost for one in rivals] == sorted(one.cost for one in rivals)
    assert all(sum(one.terms.values()) == pytest.approx(one.cost) for one in rivals)
    assert RESTORER.explain("k i l l")[0].text == "kill"


@pytest.mark.parametrize("text", ["", "two words"])
def test_explain_takes_one_token(text):
    with pytest.raises(CamoError, match="one token"):
        RESTORER.explain(text)


def test_one_slip_finds_just_the_words_at_that_distance():
    random = Random(0)
    words = sorted({"".join(random.choices("abc", k=random.randint(1, 6))) for _ in range(400)})
    index = WordIndex(words, "abc", common=50)
    for letters in random.sample(words, 60):
        found = {word for shift in (-1, 0, 1) for word in index.one_slip_away(letters, len(letters) + shift)}
        assert found - {letters} == {word for word in words if Levenshtein.distance(word, letters) == 1}


@pytest.mark.slow
@pytest.mark.parametrize("lang", ["en", "ru"])
def test_withholding_the_alphabets_leaves_only_unicode_and_the_commonest_leetspeak(lang):
    lexicon = Restorer(lang)._decoder.lexicon
    alphabets = [*ADVANCED.values(), *FANCY_ALPHABETS, *lexicon.language.glyphs.values()]
    glyphs = {glyph for glyph, _, _ in load_sightings()}.union(*alphabets)
    known = set(filter(Glyphs(lexicon, False, ()).is_known, glyphs))
    assert known <= {*"0123456789@(€#!|$+", "l", "I", "z", "v", "ph", "rn", "vv"}


@pytest.mark.slow
@pytest.mark.parametrize("characters", ["nrie***", "/\\|_()[]<>^-", "ꙮЖ⊙ab*"])
def test_the_work_for_a_token_is_bounded_however_many_words_it_could_be(characters):
    """Calls are counted, not timed."""
    random = Random(0)
    text = " ".join("".join(random.choices(characters, k=random.randint(4, 40))) for _ in range(60))
    RESTORER.analyse("1d10t")
    calls = []
    sys.setprofile(lambda frame, event, _: calls.append(None) if event == "call" else None)
    try:
        RESTORER.analyse(text)
    finally:
        sys.setprofile(None)
    assert len(calls) < 400 * len(text)
