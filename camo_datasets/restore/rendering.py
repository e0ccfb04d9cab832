"""Spells out a token's reading, in the case of the letters that its camouflaged form still shows."""

import unicodedata
from itertools import accumulate

from rapidfuzz.distance import Levenshtein

from camo_datasets.engine.edits import Edit
from camo_datasets.restore.characters import APOSTROPHES
from camo_datasets.restore.explanation import Explanation
from camo_datasets.restore.lexicon import Lexicon
from camo_datasets.restore.settings import SETTINGS
from camo_datasets.restore.steps import Step, Steps, of_kinds
from camo_datasets.restore.word_lists import fold

_GLYPH_STEPS = of_kinds("leet", "known glyph", "known symbol", "accent", "font", "look-alike", "mask", "emoji mask")
_GLYPH_STEPS |= of_kinds("guess") | {Step.PADDING, Step.EDGE_PADDING, Step.ESCAPE}
_LETTER_BY_LETTER = frozenset([Step.STAYS_JOINED, Step.UNLISTED_MEANT, Step.HYPHEN])
_SEPARATOR_STEPS = of_kinds("separator", "spaced out", "stray space", "stray symbol") | {Step.MARKUP_INSIDE}


def _letter_for_letter(source: str, word: str) -> str:
    """The word with a capital wherever its source shows one, as a hashtag needs."""
    # The case of a glyph is often chance, so only the first letter's accent is looked past.
    shown = unicodedata.normalize("NFKC", source)
    shown = fold(shown[:1]) + shown[1:]
    letters = list(word)
    for block in Levenshtein.opcodes(fold(word), "".join([char.lower()[0] for char in shown])):
        if block.tag == "equal":
            for at, char in enumerate(shown[block.dest_start : block.dest_end], block.src_start):
                if char.isupper():
                    letters[at] = letters[at].upper()
    return "".join(letters)


def _in_case_of(source: str, word: str, lexicon: Lexicon) -> str:
    """The word in lower case, in capitals or with one capital, whichever its source suggests."""
    if "'" in word:
        word = word.replace("'", next((char for char in source if char in APOSTROPHES), "'"))
    if "ß" in source[1:] and lexicon.lang == "de":  # The word lists have "ss" for it.
        word = word.replace("ss", "ß", 1)
    if source.islower():
        return word
    shown = "".join([char for char in unicodedata.normalize("NFKD", source) if char.isalpha() and char.lower() in word])
    # A glyph's case is often chance, so plain letters are believed first.
    plain = "".join([char for char in source if char.isascii() and char.lower() in word])
    if len(plain) > 1 and plain.isupper():
        return word.upper()
    if shown.isupper() and (len(shown) > 1 or shown.lower() != word[0]):
        return word.upper()
    is_scrambled = sum(map(str.isupper, shown)) == 1 and word[0].upper() in shown and len(shown) == len(word)
    return word.capitalize() if shown[:1] == word[0].upper() or is_scrambled else word


def render(explanation: Explanation, lexicon: Lexicon) -> str:
    """The token's reading under this explanation, with the marks around it."""
    if explanation.text is not None:
        return explanation.text
    if not _LETTER_BY_LETTER.isdisjoint(explanation.steps):
        word = ("-" if Step.HYPHEN in explanation.steps else "").join(explanation.words)
        spelt = _in_case_of(explanation.source, word, lexicon)
        if not spelt.isupper() and len(word) <= SETTINGS.longest_searched:
            spelt = _letter_for_letter(explanation.source, word)
    elif len(explanation.words) > 1 and sum(map(len, explanation.words)) == len(explanation.source):
        ends = accumulate(map(len, explanation.words))
        spelt = " ".join(
            _in_case_of(explanation.source[end - len(word) : end], word, lexicon)
            for word, end in zip(explanation.words, ends, strict=True)
        )
    else:
        spelt = _in_case_of(explanation.source, " ".join(explanation.words), lexicon)
    return explanation.lead + spelt + explanation.trail


def as_edit(start: int, written: str, text: str, steps: Steps) -> Edit:
    """The edit from a span as it is written to its reading, less the punctuation that they share at the ends.

    Where its `steps` aren't known, the technique is judged from the characters.
    """
    first = 0
    last = 0
    shorter = min(len(written), len(text))
    while first < shorter and written[first] == text[first] and not text[first].isalnum():
        first += 1
    while last < shorter - first and written[-1 - last] == text[-1 - last] and not text[-1 - last].isalnum():
        last += 1
    core = written[first : len(written) - last]
    meant = text[first : len(text) - last]
    has_only_additions = not core.isalnum() and "".join(filter(str.isalnum, core)) == meant and core.isprintable()
    if not _SEPARATOR_STEPS.isdisjoint(steps) or (not steps and has_only_additions):
        technique = "separators"
    elif not core.isalpha() or not _GLYPH_STEPS.isdisjoint(steps) or not (steps or core.isascii()):
        technique = "glyphs"
    else:
        technique = "spelling"
    return Edit(start + first, start + len(written) - last, meant, technique)
