"""Our three techniques against pyleetspeak's: the same spellings, equally often."""

import importlib.util
import random
import string
from collections import Counter

import pyphen
import pytest
from hypothesis import given
from hypothesis import strategies as st

from camo_datasets import CamoError, Camouflager
from camo_datasets.engine import Inversion, Leetspeak, Punctuation
from camo_datasets.engine.languages import syllable_breaks
from camo_datasets.engine.levels.pyleetspeak import pyleetspeak_class
from camo_datasets.engine.private_import import GENERATOR, private_import

DRAWS = 6_000


def assert_alike(technique, theirs, word):
    """`theirs` takes a generator, for the choices that pyleetspeak leaves to its caller."""
    generator = random.Random(0)
    ours = Counter(technique.apply(word, generator.random, "en") for _ in range(DRAWS))
    GENERATOR.seed(1)
    oracle = Counter(theirs(generator) for _ in range(DRAWS))
    assert ours.keys() == oracle.keys()
    assert len(ours) > 1
    assert (ours - oracle).total() / DRAWS < 0.06  # Total variation; sampling alone gives up to 0.04 here.


@pytest.mark.parametrize(("word", "share"), [("Banana", 0.5), ("idiot", 0.8), ("loose", 1)])
def test_leetspeak(word, share):
    alphabet = {"a": ["4", "/\\"], "i": ["1", "!"], "o": ["0", "()"], "e": ["3"]}
    options = {"mode": None, "user_changes": alphabet, "change_prb": 0.6, "change_frq": share}
    speakers = [pyleetspeak_class("LeetSpeaker")(**options, uniform_change=uniform) for uniform in (False, True)]
    assert_alike(Leetspeak(alphabet, 0.6, share, 0.7), lambda rng: speakers[rng.random() < 0.7].text2leet(word), word)


@pytest.mark.parametrize(("word", "hyphenate"), [("fake", 0), ("information", 1), ("h4ppen", 0.5)])
def test_punctuation(word, hyphenate):
    inserter = pyleetspeak_class("PunctuationCamouflage")(uniform_change=True, punctuation=".-", lang="en")

    def theirs(rng):
        inserter.hyphenate, inserter.word_splitting = rng.random() < hyphenate, rng.random() < 0.2
        return inserter.text2punctcamo(word, rng.randrange(1, len(word)))

    assert_alike(Punctuation(".-", hyphenate, fill_all=0.2, uniform=1), theirs, word)


@pytest.mark.parametrize("word", ["information", "unbelievability", "1nformat1on"])
def test_inversion(word):
    invert = pyleetspeak_class("InversionCamouflage")().text2inversion
    assert_alike(Inversion(), lambda rng: invert(word, "en", rng.randrange(1, 4), rng.random() < 0.5), word)


@pytest.mark.parametrize("lang", ["en", "es", "fr", "it"])
@given(word=st.text(string.ascii_lowercase + "aeiouaeiouTé4|.-'", max_size=16))
def test_syllables_are_pyphens(lang, word):
    assert list(syllable_breaks(word, lang)) == pyphen.Pyphen(lang=lang).positions(word)


def test_a_missing_pyleetspeak_gives_the_install_line(monkeypatch):
    private_import.cache_clear()
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(CamoError, match=r"pip install --no-deps pyleetspeak==0\.3\.9"):
        Camouflager("pyleetspeak")
