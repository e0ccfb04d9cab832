import gc
import os
import pickle
import random
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.measures import profile
from camo_datasets import CamoError, Camouflager, map_spans
from camo_datasets.data.loading import load_corpus
from camo_datasets.engine import Edit, Inversion, Leetspeak, Level, apply_edits
from camo_datasets.engine.edits import compose
from camo_datasets.engine.languages import LANGUAGES
from camo_datasets.engine.levels import PAPER_LEVELS, all_levels

TEXT = "Nobody sane believes  these ridiculous clowns\tcould govern anything 🙄 bigger than a piñata"
LEVELS = list(all_levels())
OURS = [*PAPER_LEVELS, "mixed", "wild"]

pieces = st.sampled_from(["idiot", "Stupidity", " ", "\n", "İstanbul", "nin\u0303o", "don't", "a@b.co", "\ud800", ". "])
texts = st.lists(st.one_of(pieces, st.text(max_size=6)), max_size=20).map("".join)


@pytest.mark.slow
@pytest.mark.parametrize("level", LEVELS)
@given(text=texts, key=st.integers(), lang=st.sampled_from(LANGUAGES))
def test_edits_are_ordered_and_give_the_output(level, text, key, lang):
    result = Camouflager(level, lang=lang)(text, key)
    rebuilt, bounds = text, [bound for edit in result.edits for bound in (edit.start, edit.end)]
    for edit in reversed(result.edits):
        assert text[edit.start : edit.end] != edit.replacement
        rebuilt = rebuilt[: edit.start] + edit.replacement + rebuilt[edit.end :]
    assert bounds == sorted(bounds)
    assert rebuilt == result.text
    assert result.changed == (result.text != text)


@given(text=texts, level=st.sampled_from(OURS), keywords=st.sampled_from(["yake", "random", ["idiot", "niño"]]))
def test_only_words_are_edited(text, level, keywords):
    for edit in Camouflager(level, keywords=keywords)(text).edits:
        word = text[edit.start : edit.end]
        assert word[0].isalpha()
        assert word.split() == [word]


def test_the_result_is_the_same_in_another_process_from_its_first_call():
    script = """
import random, sys
from camo_datasets.engine import Camouflager
from camo_datasets.engine.levels import all_levels
LEVELS = all_levels()
state = random.getstate()
print(ascii([Camouflager(level)(sys.argv[1], int(sys.argv[2])) for level in LEVELS]), state == random.getstate())
"""
    key = next(key for key in range(99) if not Camouflager("augly")(TEXT[:30], key).text.isascii())
    command = [sys.executable, "-c", script, TEXT[:30], str(key)]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": "123"}, text=True)
    assert printed == f"{[Camouflager(level)(TEXT[:30], key) for level in LEVELS]!a} True\n"


@pytest.mark.parametrize("level", LEVELS)
def test_seed_and_key_decide_and_nothing_else_does(level):
    camouflager, state = Camouflager(level), random.getstate()
    expected = [camouflager(TEXT, key) for key in range(40)]
    assert random.getstate() == state
    assert len({result.text for result in expected}) > (
        5 if level == "whole-text" else 20
    )  # It has nine outcomes in all.
    assert Camouflager(level, seed=1).batch([TEXT] * 40) != expected
    assert pickle.loads(pickle.dumps(camouflager)).batch([TEXT] * 40) == expected
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(camouflager, [TEXT] * 40, range(40))) == expected


@pytest.mark.parametrize("level", LEVELS)
def test_links_addresses_and_protected_patterns_stay_whole(level):
    whole = [
        "https://example.com/stupid-page?x=1",
        "some.idiot@example.org",
        "www.clowns.net",
        "example.com",
        "@moderator",
    ]
    results = Camouflager(level, protect=r"@\w+").batch(
        ["ridiculous {} nonsense {} or {} at {} by {}".format(*whole)] * 30
    )
    assert all(part in result.text for result in results for part in whole)
    assert any(result.changed for result in results)


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("text", ["", " \n\t     ", "你是个白痴，真的很笨", "ты полный идиот", "🙄🙄 123 456 !!!"])
def test_text_that_cannot_be_camouflaged_is_unchanged_and_flagged(level, text):
    assert {(result.text, result.changed) for result in Camouflager(level).batch([text] * 10)} == {(text, False)}


def test_text_with_no_keyword_is_unchanged():
    assert not Camouflager("l3-v2")("it is what it is").changed


@pytest.mark.parametrize("word", ["niño", "nin\u0303o"])
def test_accents_are_kept(word):
    level = Level("test", [Leetspeak({"n": ("#",), "o": ("0",)}, change_prb=1)])
    assert Camouflager(level, lang="es")(f"el {word}").text == "el #iñ0"


def test_a_level_of_ones_own():
    class Backwards:
        name = "backwards"

        def apply(self, word, random, lang):
            return word[::-1]

    result = Camouflager(Level("mine", [Inversion(), Backwards()], top=1))("a monkey")
    assert result.edits == [Edit(2, 8, "nomyek", "inversion+backwards")]


def test_wild_does_what_people_do():
    used = {
        name
        for result in Camouflager("wild").batch([TEXT] * 100)
        for e in result.edits
        for name in e.technique.split("+")
    }
    assert used == {"repeat", "case", "drop", "swap", "spacing", "mask", "invisible", "font", "leetspeak"}


@pytest.mark.parametrize("unit", ["a", "a.", "a-", "@", "a@", "word ", "a\u0301", ". "])
def test_a_million_characters_of_anything_finish(unit):
    text = unit * (1_000_000 // len(unit))
    result = Camouflager("l1-v1")(text)
    assert apply_edits(text, result.edits) == result.text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Camouflager().batch(["fine", None]), "row 1 is missing"),
        (lambda: Camouflager().batch(["fine", float("nan")]), "row 1 is missing"),
        (lambda: Camouflager().batch(["fine", "fine", b"bytes"]), "row 2 must be a string, not bytes"),
        (lambda: Camouflager().batch(["x" * 1_000_001]), "row 0 has 1,000,001 characters"),
        (lambda: Camouflager().batch("one text"), "list of texts"),
        (lambda: Camouflager()("text", key=object()), "key"),
        (lambda: Camouflager(lang="xx"), "lang"),
        (lambda: Camouflager("l3v2"), "Did you mean 'l3-v2'"),
        (lambda: Camouflager(seed=None), "seed"),
        (lambda: Camouflager(protect=["("]), "protect"),
        (lambda: Camouflager(protect=[3]), "protect"),
        (lambda: Camouflager(seed=1.5), "seed"),
        (lambda: Camouflager(word_ratio="half"), "word_ratio"),
        (lambda: Camouflager(["l1-v1"]), "level"),
        (lambda: Camouflager(protect=r"(\w+\s?)+@")("word " * 50_000 + "! @"), "took over 2 s"),
        (lambda: Leetspeak(change_prb=80), "change_prb"),
    ],
)
def test_mistakes_name_the_row_or_option(call, message):
    with pytest.raises(CamoError, match=message):
        call()


# words_changed, length_ratio, non_ascii and punctuation of the authors' validation rows.
AUTHORS_PROFILES = {
    "l1-v1": (0.261, 1.001, 0.076, 0.006),
    "l1-v2": (0.429, 1.001, 0.129, 0.011),
    "l2-v1": (0.273, 1.099, 0.106, 0.110),
    "l2-v2": (0.452, 1.182, 0.186, 0.204),
    "l3-v1": (0.272, 1.113, 0.096, 0.130),
    "l3-v2": (0.452, 1.207, 0.168, 0.241),
    "augly": (0.757, 1.201, 0.028, 0.197),
}
TOLERANCES = {"words_changed": 0.03, "length_ratio": 0.04, "non_ascii": 0.03, "punctuation": 0.05}


def test_levels_are_as_heavy_as_the_authors(data_dir):
    plain = load_corpus("offenseval").splits["validation"].texts()
    for level, theirs in AUTHORS_PROFILES.items():
        ours = profile(plain, [result.text for result in Camouflager(level).batch(plain)])
        for (measure, tolerance), expected in zip(TOLERANCES.items(), theirs, strict=True):
            assert ours[measure] == pytest.approx(expected, abs=tolerance), (level, measure)


def test_spans_follow_the_edits():
    edits = [Edit(4, 9, "1d|_|10t", "x"), Edit(13, 13, "!", "x")]
    text = apply_edits("you idiot of Leeds", edits)
    spans = map_spans([(0, 3), (4, 9), (5, 7), (10, 13), (13, 18), (0, 18)], [edit._asdict() for edit in edits])
    assert [text[start:end] for start, end in spans] == ["you", "1d|_|10t", "1d|_|10t", "of ", "Leeds", text]


@given(text=texts, level=st.sampled_from(OURS))
def test_edited_and_untouched_spans_both_map_exactly(text, level):
    result = Camouflager(level)(text)
    bounds = [0, *(bound for edit in result.edits for bound in edit[:2]), len(text)]
    gaps = list(zip(bounds[::2], bounds[1::2], strict=True))
    words = [edit[:2] for edit in result.edits]
    assert [result.text[a:b] for a, b in map_spans(gaps, result.edits)] == [text[a:b] for a, b in gaps]
    assert [result.text[a:b] for a, b in map_spans(words, result.edits)] == [e.replacement for e in result.edits]


def test_options_may_be_numpy_numbers_none_or_compiled_patterns():
    expected = Camouflager(seed=3, word_ratio=0.5, protect="(?i)CLOWNS")(TEXT)
    assert "clowns" in expected.text
    for library in (re, regex):
        protect = library.compile("CLOWNS", library.IGNORECASE | library.ASCII)
        assert Camouflager(seed=np.int8(3), word_ratio=np.float32(0.5), protect=protect)(TEXT) == expected
    assert Camouflager(protect=None)(TEXT) == Camouflager()(TEXT)


def test_a_pattern_that_hangs_pythons_own_engine_ends():
    with suppress(CamoError):
        assert Camouflager(protect=r"(\w+\s?)+@")(TEXT).changed


@pytest.mark.parametrize("inner", ["l1-v1", "augly"])
def test_a_technique_may_call_another_camouflager(inner):
    class Nested:
        name = "nested"

        def apply(self, word, random, lang):
            Camouflager(inner)("something else")
            return f"{word}{random()}"

    results = [Camouflager(Level("mine", [Nested()]), seed=seed)("clowns").text for seed in range(20)]
    assert len(set(results)) == 20


@pytest.mark.parametrize("level", ["augly", "pyleetspeak"])
def test_other_peoples_generators_and_the_global_one_never_meet(level):
    expected, drawn, done = Camouflager(level).batch([TEXT] * 200), [], threading.Event()

    def draw():
        while not done.wait(1e-5):
            drawn.append(random.random())

    random.seed(7)
    with ThreadPoolExecutor(1) as thread:
        thread.submit(draw)
        found = Camouflager(level).batch([TEXT] * 200)
        done.set()
    undisturbed = random.Random(7)
    assert found == expected
    assert drawn and drawn == [undisturbed.random() for _ in drawn]


def test_augly_needs_no_libmagic_and_leaves_the_process_as_it_was():
    script = """
import ctypes.util, os, sys
from camo_datasets import Camouflager
sys.modules["magic"] = None  # Importing it fails, as it does with no libmagic.
before = dict(os.environ), ctypes.util.find_library, ctypes.CDLL
assert any(result.changed for result in Camouflager("augly").batch(["ridiculous clowns"] * 9))
assert before == (dict(os.environ), ctypes.util.find_library, ctypes.CDLL)
print(*(name for name in sys.modules if name.startswith(("augly", "pylibmagic", "torch"))))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "\n"


def test_garbage_collection_is_left_on():
    class Probe:
        name = "probe"

        def apply(self, word, random, lang):
            return str(gc.isenabled())

    with ThreadPoolExecutor(8) as threads:
        batches = list(threads.map(Camouflager(Level("probe", [Probe()])).batch, [["clowns"] * 50] * 32))
    assert {result.text for batch in batches for result in batch} == {"True"}
    assert gc.isenabled()


def test_edits_out_of_order_are_refused():
    with pytest.raises(CamoError, match="in order"):
        apply_edits("you idiot", [Edit(4, 9, "x", ""), Edit(0, 3, "y", "")])


@given(text=texts, levels=st.tuples(st.sampled_from(["augly", "l3-v2", "wild"]), st.sampled_from(["augly", "l2-v2"])))
def test_composed_edits_do_what_two_passes_do(text, levels):
    first = Camouflager(levels[0])(text)
    second = Camouflager(levels[1])(first.text)
    assert apply_edits(text, compose(text, first.edits, second.edits)) == second.text
