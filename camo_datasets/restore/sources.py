"""The sources of candidates. Each takes a token's letters, and yields the words that they may be.

A source knows nothing of the others, and prices nothing. To add one, write it here and list it at the end.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, groupby, islice, product
from typing import NamedTuple

import regex
from rapidfuzz import process
from rapidfuzz.distance import OSA, Levenshtein

from camo_datasets.restore import slips
from camo_datasets.restore.explanation import Literal
from camo_datasets.restore.glyphs import LETTERS_FOR_LETTERS
from camo_datasets.restore.innocent import TAG_MARKS
from camo_datasets.restore.scoring import Candidate, Scorer
from camo_datasets.restore.settings import SETTINGS
from camo_datasets.restore.steps import Step, of_kinds
from camo_datasets.restore.word_index import ANY, LONGEST_WORD, blur

_MOST_STUCK_LETTERS = 3  # At each end of a word.
_MOST_REPEATED_LETTERS = 4
_SHORTEST_WITH_TWO_SLIPS = 5
_MOST_SOUND_CHANGES = 0.7  # For each letter of the word.
_LEAST_SWAP_COST = 1.5
_LEAST_TWO_SLIPS = 4.5
# The slips that leave a word a letter shorter, as long as it was, and a letter longer.
_SLIPS_BY_LENGTH = (
    (Step.UNDOUBLED, Step.MISSING_VOWEL, Step.MISSING_LETTER, Step.MISSING_LAST),
    (Step.WRONG_VOWEL, Step.WRONG_KEY, Step.ALIKE_LETTER),
    (Step.EXTRA_VOWEL, Step.EXTRA_LETTER, Step.EXTRA_LAST),
)
_HAS_OPERATOR = re.compile(r"[^\w@$!]").search
_HAS_INNER_CAPITAL = regex.compile(r"\p{Ll}\p{Lu}").search
_HAS_REPEAT = re.compile(r"(.)\1").search
# A digit or a symbol is more often just that than a letter, unless a listed word confirms it.
_SYMBOL_STEPS = of_kinds("leet", "known symbol", "stray symbol", "stray character", "letter for letter")
_DROPPED_SYMBOLS = of_kinds("stray symbol")


def _affordable(words: Iterable[str], literal: Literal, scorer: Scorer, step_cost: float) -> Iterator[str]:
    """Those of the words, which come likeliest first, that could still compete after steps of this cost."""
    for word in islice(words, scorer.effort.most_neighbours):
        if scorer.lexicon.least_costs[word] + step_cost > scorer.room(literal):
            return
        if word != literal.letters:
            yield word


def _least_cost(steps: Iterable[Step], literal: Literal, scorer: Scorer) -> float:
    """The least that mending a literal's spelling with one of these steps can cost."""
    costs = scorer.lexicon.weights.steps
    return min(map(costs.__getitem__, steps)) + costs[Step.MIXED_TRICKS] * bool(literal.steps)


def letter_by_letter(literal: Literal, scorer: Scorer) -> Iterator[Candidate]:
    """The letters as they stand: a rare word, a name, new slang, a compound or a hashtag."""
    letters = literal.letters
    lexicon = scorer.lexicon
    if not literal.steps or ANY in letters or letters in lexicon.by_spelling:
        return
    if letters in lexicon.costs:
        yield Candidate((letters,))
        return
    is_tag = literal.lead.endswith(TAG_MARKS)
    # With no listed word to confirm the reading, brackets and the like are far likelier to be just that.
    symbols = sum(map(_SYMBOL_STEPS.__contains__, literal.steps))
    has_operator = _HAS_OPERATOR(literal.source) or Step.DOUBLED_SEPARATOR in literal.steps
    may_be_code = symbols and literal.source.isascii() and has_operator
    if is_tag or not (may_be_code or not _DROPPED_SYMBOLS.isdisjoint(literal.steps)):
        yield Candidate((letters,), (Step.UNCONFIRMED_SYMBOL,) * symbols)
        words = lexicon.splits[letters]
        if len(words) == 2 or (words and is_tag):
            yield Candidate(words, (Step.STAYS_JOINED, *(Step.PART,) * len(words)))


def hyphenated(literal: Literal, scorer: Scorer) -> Iterator[Candidate]:
    """Listed words with hyphens between them. Only this source is given letters that keep a hyphen."""
    words = tuple(literal.letters.split("-"))
    if all(len(word) > 1 and word in scorer.lexicon.by_spelling for word in words):
        yield Candidate(words)


def reordered(literal: Literal, scorer: Scorer) -> Iterator[Candidate]:
    """The words with the same letters. Among glyphs, an "i" may be an "l", and so on."""
    letters = literal.letters
    takes_final_mark = Step.MARK_AS_LETTER in literal.steps and literal.source.endswith("!")
    seen = blur(letters) if literal.steps else letters
    for word in _affordable(scorer.lexicon.index.anagrams(letters), literal, scorer, _LEAST_SWAP_COST):
        meant = blur(word) if literal.steps else word
        # If the word starts as it should, a final "!" is likelier a mark than a letter that has moved.
        if takes_final_mark and seen[0] == meant[0]:
            continue
        if seen != meant and sorted(seen) == sorted(meant):
            yield Candidate((word,), slips.reordering(seen, meant))


def respelt(literal: Literal, scorer: Scorer) -> Iterator[Candidate]:
    """A plain token in which letters stand for one that they look like, as in "fvck" and "rnoron"."""
    if literal.steps:
        return
    for glyph, letter in LETTERS_FOR_LETTERS.items():
        shown = literal.source if glyph.isupper() else literal.letters
        if glyph in shown and (word := shown.replace(glyph, letter).lower()) in scorer.lexicon.by_spelling:
            yield Candidate((word,), (Step.LETTER_FOR_LETTER,))


def unstretched(literal: Literal, scorer: Scorer) -> Iterator[Candidate]:
    """A word with letters repeated, as in "looosserr"."""
    if not _HAS_REPEAT(literal.letters):
        return
    runs = ["".join(run) for _, run in groupby(literal.letters)]
    if sum([len(run) > 1 for run in runs]) > _MOST_REPEATED_LETTERS:
        options: Iterable[tuple[str, ...]] = [tuple(run[0] for run in runs)]
    else:
        options = product(*[dict.fromkeys((run[0], run[:2])) for run in runs])
    for kept in options:
        word = "".join(kept)
        if word != literal.letters and word in scorer.lexicon.by_spelling:
            lengths = [len(run) for run, own in zip(runs, kept, strict=True) if run != own]
            first = Step.STRETCHED if max(lengths) > 2 else Step.DOUBLED
            yield Candidate((word,), (first, *(Step.REPEATED_AGAIN,) * (len(lengths) - 1)))


def one_slip(literal: Literal, scorer: Scorer) -> Iterator[Candidate]:
    """The words that are one wrong, extra or missing letter away."""
    for shift, steps in zip((1, 0, -1), _SLIPS_BY_LENGTH, strict=True):
        cost = _least_cost(steps, literal, scorer)
        if scorer.room(literal) < cost + SETTINGS.least_word_cost:
            continue
        words = scorer.lexicon.index.one_slip_away(literal.letters, len(literal.letters) + shift)
        for word in _affordable(words, literal, scorer, cost):
            # Leaving out an apostrophe is ordinary, and no slip.
            if word.replace("'", "") != literal.letters:
                yield Candidate((word,), slips.typing_slips(literal.letters, word, scorer.lexicon.language))


def by_sound(literal: Literal, scorer: Scorer) -> Iterator[Candidate]:
    """The words that sound alike and are spelt much the same."""
    letters = literal.letters
    lexicon = scorer.lexicon
    alike = islice(lexicon.sounds.alike(letters), 4 * scorer.effort.most_neighbours)
    close = (word for word in alike if Levenshtein.distance(letters, word) <= _MOST_SOUND_CHANGES * len(word))
    for word in _affordable(close, literal, scorer, _least_cost([Step.BY_SOUND], literal, scorer)):
        if word.replace("'", "") != letters:
            yield Candidate((word,), slips.sound_changes(letters, word, lexicon.language))
    if scorer.effort.hears_loosely and len(letters) > 2 and not lexicon.is_trusted(letters):
        for word in lexicon.sounds.nearly_alike(letters, scorer.effort.most_neighbours):
            yield Candidate((word,), (Step.OTHER_SOUND, *slips.sound_changes(letters, word, lexicon.language)))


def run_together(literal: Literal, scorer: Scorer) -> Iterator[Candidate]:
    """Several words without the spaces between them."""
    lexicon = scorer.lexicon
    # A hashtag hides nothing by this, unless it holds an insult. Looking for one is quicker than splitting.
    is_tag = literal.lead.endswith(TAG_MARKS)
    if ANY in literal.letters or (is_tag and not any(map(literal.letters.__contains__, lexicon.sought_spellings))):
        return
    words = lexicon.splits[literal.letters]
    if not words or (is_tag and not any(map(lexicon.is_sought, words))):
        return
    steps = (Step.RUN_TOGETHER, *(Step.MISSING_SPACE,) * (len(words) - 1))
    if _HAS_INNER_CAPITAL(literal.source):
        starts = accumulate(map(len, words[:-1]), initial=0)
        is_title = not literal.steps and all(literal.source[start : start + 1].isupper() for start in starts)
        # Nor does a name in which a capital starts each word, as in code.
        if is_title and not any(map(lexicon.is_sought, words)):
            return
        steps += (Step.SPLIT_TITLE if is_title else Step.SPLIT_AT_CAPITALS,)
    yield Candidate(words, steps)


def without_vowels(literal: Literal, scorer: Scorer) -> Iterator[Candidate]:
    """The words that are these letters and some vowels."""
    words = scorer.lexicon.sounds.by_consonants.get(literal.letters, ())
    for word in _affordable(words, literal, scorer, _least_cost([Step.NO_VOWELS], literal, scorer)):
        yield Candidate((word,), (Step.NO_VOWELS, *(Step.DROPPED_VOWEL,) * (len(word) - len(literal.letters))))


def with_stuck_letters(literal: Literal, scorer: Scorer) -> Iterator[Candidate]:
    """An insult or a user's term with letters stuck to its ends, as in "xxidiotxx"."""
    letters = literal.letters
    for before, after in product(range(_MOST_STUCK_LETTERS + 1), repeat=2):
        word = letters[before : len(letters) - after]
        if 1 < before + after < len(word) and word in scorer.lexicon.sought_spellings:
            yield Candidate((word,), (Step.STUCK_LETTERS, *(Step.STUCK_LETTER,) * (before + after)))


def two_slips(literal: Literal, scorer: Scorer) -> Iterator[Candidate]:
    """The common words that start with the same letter, and are two slips away."""
    letters = literal.letters
    lexicon = scorer.lexicon
    if len(letters) >= _SHORTEST_WITH_TWO_SLIPS:
        near = process.extract(letters, lexicon.by_initial.get(letters[0], ()), scorer=OSA.distance, score_cutoff=2)
        for word in _affordable([word for word, count, _ in near if count == 2], literal, scorer, _LEAST_TWO_SLIPS):
            yield Candidate((word,), slips.typing_slips(letters, word, lexicon.language))


def with_a_watched_stem(literal: Literal, scorer: Scorer) -> Iterator[Candidate]:
    """An inflection that no list has, of a word that filters look for, with two letters of its stem swapped."""
    letters = literal.letters
    has_stem = scorer.lexicon.has_watched_stem
    if has_stem(letters) or ANY in letters:
        return
    for at in range(1, len(letters) - 1):
        word = letters[:at] + letters[at + 1] + letters[at] + letters[at + 2 :]
        if has_stem(word) and word not in scorer.lexicon.by_spelling:
            yield Candidate((word,), (Step.SWAPPED_LETTERS,))


class Source(NamedTuple):
    """A row of the table of sources.

    Args:
        find: The source itself.
        least_cost: It is asked only if a reading may cost this much, for its words and steps, and still compete.
        longest: The most letters that it can make sense of.
        is_guessing: It changes letters that can be seen. So it isn't asked about a token that has many glyphs as well,
            and for the likeliest reading, not about a hashtag or a handle.
    """

    find: Callable[[Literal, Scorer], Iterable[Candidate]]
    least_cost: float
    longest: int = LONGEST_WORD
    is_guessing: bool = False


_ANY_LENGTH = 10**9

# These keep every letter. They are quick and often right, so they go first, and spare the searches that follow.
REORDERED = Source(reordered, 4.0)
HYPHENATED = Source(hyphenated, 4.0, _ANY_LENGTH)
LETTER_BY_LETTER = Source(letter_by_letter, 4.0, _ANY_LENGTH)
MENDING_SOURCES = (
    Source(unstretched, 3.0, 3 * LONGEST_WORD),
    Source(respelt, 4.0, is_guessing=True),
    Source(one_slip, 3.5, is_guessing=True),
    Source(run_together, 6.0, _ANY_LENGTH),
    Source(without_vowels, 4.0, is_guessing=True),
    Source(by_sound, 5.5, is_guessing=True),
    Source(with_stuck_letters, 7.0, is_guessing=True),
    Source(two_slips, 9.0, is_guessing=True),
    Source(with_a_watched_stem, 11.0, is_guessing=True),
)
