"""Tells whether a message is an earlier one with some words respelt. The guard and the scan both ask.

The two messages are aligned on the words that they share. Where they differ, each new spelling is paired with the old
word that it respells, if there is one. The message is a retry if the shared and the paired words make up most of it.
"""

import re
from collections.abc import Iterator, Sequence
from enum import Enum
from itertools import islice, pairwise, product
from typing import NamedTuple

import regex
from rapidfuzz.distance import OSA, Indel, MatchingBlock

from camo_datasets.engine.edits import Edit
from camo_datasets.guard.drawn import drawn_log_odds
from camo_datasets.guard.skeleton import skeleton
from camo_datasets.guard.vocabulary import SENTENCE_MARKS, Vocabulary

# What counts as a respelling. Likeness is the share of two spellings' letters that they have in common, in order.
_MOST_SLIPS = 1  # A real word that is further from the old one is a milder word, which the sender was asked for.
_SHORTEST_SLIPPED = 3  # Letters. Most shorter words are one slip from each other.
_WORD_LIKENESS = 0.55
_CLEAR_LIKENESS = 0.75
_PHRASE_LIKENESS = 0.85  # For words that are cut up or glued together.
_LONGEST_PHRASE = 3  # Words.

# What counts as the same message.
_SHARED_OF_SHORTER = 0.7  # The share of the shorter message's words that are in the other, as they are or respelt.
_SHARED_OF_LONGER = 0.5
_ANCHORS = 2  # With this many words unchanged, the shorter message may be a small part of the longer.
_FEW_WORDS = 4  # If more words than this have changed, the two messages' letters must be alike.
_MESSAGE_LIKENESS = 0.6

# These bound the time that one comparison takes.
_MOST_CHARACTERS = 20_000  # Of a longer message, only the start is compared.
_MOST_STRETCHES = 20  # Places where the messages differ.
_WORDS_AT_AN_END = 5  # Of a long changed stretch, only the words next to the unchanged ones are compared.
_LONGEST_SPELLING = 200  # Characters.

# Letters that are spaced out, as in "m o r o n", are one word.
_TOKEN = re.compile(r"(?:[^\s.] ){2,}\S(?=[.,!?]*(?!\S))|\S+")
_PART = re.compile(r"[^\W_]+")
_STRETCHED = re.compile(r"(.)\1{2,}")
_IS_ADDRESS = re.compile(r"@\w|https?://").match
# Invisible characters other than those in emoji, and the phonetic letters that upside-down text is made of.
_HAS_RARE_CHARACTER = regex.compile(r"(?V1)[\p{Default_Ignorable_Code_Point}\p{IPA_Extensions}--[\u200d\ufe0f]]").search


class _Match(Enum):
    """How a new spelling relates to an old word."""

    NONE = 0
    POSSIBLE = 1  # It can't be read, so only the rest of the message can show that it stands for the word.
    LIKELY = 2  # It is enough where the messages match word for word, or share some words.
    CLEAR = 3


class _Word(NamedTuple):
    """A word or a phrase in its message."""

    start: int
    end: int
    text: str  # Without the punctuation around it.
    token: str  # With that punctuation, which may be part of a drawn letter.


class _Phrase(NamedTuple):
    """One word of a changed stretch, or a few neighbours."""

    places: range  # Among its message's words.
    word: _Word
    letters: str


class _Pair(NamedTuple):
    written: _Phrase
    meant: _Phrase
    match: _Match


class _Overlap(NamedTuple):
    """How much of a message is in the other."""

    share: float  # Of all its words.
    density: float  # Of those from the first shared word to the last.


def is_real_word(spelling: str, vocabulary: Vocabulary) -> bool:
    """Whether this is a word of the guard's languages or of the community, spelt correctly, or several such words."""
    for token in spelling.split():
        known = vocabulary.familiarity[token]
        if not (known.is_common or known.in_dictionary or known.community_zipf):
            return False
    return vocabulary.could_be_spelling(spelling)


def respelt_words(text: str, stopped: str, vocabulary: Vocabulary) -> list[Edit]:
    """The edits that put a stopped message's words back where this text respells them.

    There are none if the text is another message, or if it only leaves words out or has other words in their place.
    """
    text = text[:_MOST_CHARACTERS]
    stopped = stopped[:_MOST_CHARACTERS]
    if not _could_be_same_message(text, stopped):
        return []
    new = _words(text)
    old = _words(stopped)
    runs = Indel.editops(list(map(_key, new)), list(map(_key, old))).as_matching_blocks()
    unchanged = [(run.a + step, run.b + step) for run in runs for step in range(run.size)]
    anchors = sum(not _IS_ADDRESS(new[place].text) for place, _ in unchanged)

    pairs = []
    for new_places, old_places in islice(_changed_stretches(runs), _MOST_STRETCHES):
        pairs += _pair_up(_phrases(text, new, new_places), _phrases(stopped, old, old_places), vocabulary)
    if not anchors and len(new) != len(old):  # Short messages are often a little alike by chance.
        pairs = [pair for pair in pairs if pair.match is _Match.CLEAR]
    doubtful = sum(pair.match is _Match.POSSIBLE for pair in pairs)
    sure = anchors + len(pairs) - doubtful
    if not pairs or doubtful > sure:
        return []

    new_shared = {place for place, _ in unchanged}.union(*(pair.written.places for pair in pairs))
    old_shared = {place for _, place in unchanged}.union(*(pair.meant.places for pair in pairs))
    longer, shorter = sorted([_overlap(new, new_shared), _overlap(old, old_shared)])
    is_part_of_longer = anchors >= _ANCHORS and longer.density >= _SHARED_OF_SHORTER
    if shorter.share < _SHARED_OF_SHORTER or not (longer.share >= _SHARED_OF_LONGER or is_part_of_longer):
        return []
    return sorted(Edit(written.word.start, written.word.end, meant.word.text, "retry") for written, meant, _ in pairs)


def _overlap(words: Sequence[_Word], shared: set[int]) -> _Overlap:
    """Handles and links don't count, as unrelated replies share them."""
    is_shared = [place in shared for place, word in enumerate(words) if not _IS_ADDRESS(word.text)]
    places = [place for place, one in enumerate(is_shared) if one]
    if not places:
        return _Overlap(0, 0) if is_shared else _Overlap(1, 1)
    return _Overlap(len(places) / len(is_shared), len(places) / (places[-1] - places[0] + 1))


def _could_be_same_message(text: str, stopped: str) -> bool:
    """A quick test that most unrelated messages fail."""
    new = set(text.lower().split())
    old = set(stopped.lower().split())
    changed = min(len(new - old), len(old - new))
    if changed <= max(_FEW_WORDS, len(new & old)):
        return True
    return Indel.normalized_similarity(skeleton(text), skeleton(stopped)) >= _MESSAGE_LIKENESS


def _words(text: str) -> list[_Word]:
    words = []
    for token in _TOKEN.finditer(text):
        if word := token[0].strip(SENTENCE_MARKS):
            start = token.start() + token[0].index(word)
            words.append(_Word(start, start + len(word), word, token[0]))
    return words


def _key(word: _Word) -> str:
    """A word is the same in capitals or with a capital, but "mOrOn" is a respelling."""
    rest = word.text[1:]
    return word.text.lower() if word.text.isupper() or rest == rest.lower() else word.text


def _changed_stretches(runs: Sequence[MatchingBlock]) -> Iterator[tuple[range, range]]:
    """Between the runs of unchanged words, the places of the new words and of the old ones that they replace."""
    for before, after in pairwise([MatchingBlock(0, 0, 0), *runs]):
        new_places = range(before.a + before.size, after.a)
        old_places = range(before.b + before.size, after.b)
        if new_places and old_places:
            yield new_places, old_places


def _phrases(text: str, words: Sequence[_Word], stretch: range) -> list[_Phrase]:
    starts = sorted({*stretch[:_WORDS_AT_AN_END], *stretch[-_WORDS_AT_AN_END:]})
    phrases = []
    for first, size in product(starts, range(1, _LONGEST_PHRASE + 1)):
        places = range(first, first + size)
        if places[-1] not in stretch:
            continue
        start = words[first].start
        end = words[places[-1]].end
        if end - start <= _LONGEST_SPELLING:
            word = _Word(start, end, text[start:end], words[first].token)
            phrases.append(_Phrase(places, word, skeleton(word.text)))
    return phrases


def _pair_up(new: list[_Phrase], old: list[_Phrase], vocabulary: Vocabulary) -> list[_Pair]:
    """Pairs each spelling in a changed stretch with what it respells. The most alike are paired first."""
    candidates = []
    for written, meant in product(new, old):
        likeness = Indel.normalized_similarity(written.letters, meant.letters)
        is_word_for_word = len(written.places) == len(meant.places) == 1
        if is_word_for_word or likeness >= _PHRASE_LIKENESS:
            shift = abs((written.places[0] - new[0].places[0]) - (meant.places[0] - old[0].places[0]))
            # A likeness that is only chance says less than the words' lengths and order do.
            known_likeness = likeness if likeness >= _WORD_LIKENESS else 0
            differs_in_length = len(written.word.text) != len(meant.word.text)
            rank = (-known_likeness, len(written.places) + len(meant.places), differs_in_length, shift)
            candidates.append((rank, written, meant))
    candidates.sort(key=lambda candidate: candidate[0])

    pairs = []
    new_taken = set[int]()
    old_taken = set[int]()
    for _, written, meant in candidates:
        if not (new_taken.isdisjoint(written.places) and old_taken.isdisjoint(meant.places)):
            continue
        match = _match(written.word, meant.word, vocabulary)
        if match is not _Match.NONE:
            pairs.append(_Pair(written, meant, match))
            new_taken.update(written.places)
            old_taken.update(meant.places)
    return pairs


def _match(new: _Word, old: _Word, vocabulary: Vocabulary) -> _Match:
    if _HAS_RARE_CHARACTER(new.text):
        return _Match.CLEAR
    written, meant = _differing_parts(new.text, old.text)
    if not meant:  # The old word is all there, with something glued to it.
        return _Match.CLEAR
    if not written:  # A part of the old word was deleted.
        return _Match.NONE
    letters = skeleton(written)
    old_letters = skeleton(meant)
    most_slips = _MOST_SLIPS if len(old_letters) >= _SHORTEST_SLIPPED else 0
    if OSA.distance(letters, old_letters) <= most_slips or sorted(letters) == sorted(old_letters):
        return _Match.CLEAR
    if is_real_word(written, vocabulary):
        return _Match.NONE
    is_glued = len(old_letters) >= _SHORTEST_SLIPPED and old_letters in letters
    likeness = Indel.normalized_similarity(_as_heard(letters), _as_heard(old_letters))
    if is_glued or likeness >= _CLEAR_LIKENESS:
        return _Match.CLEAR
    if likeness >= _WORD_LIKENESS:
        could_be_chance = written.isalnum() and letters[:1] != old_letters[:1]
        return _Match.POSSIBLE if could_be_chance else _Match.LIKELY
    return _unreadable_match(written, meant, new.token, vocabulary)


def _unreadable_match(written: str, meant: str, token: str, vocabulary: Vocabulary) -> _Match:
    """For a spelling whose letters aren't the old word's, as far as they can be read."""
    if len(written) < len(meant):  # A word that is drawn has a character or more for each letter.
        return _Match.NONE
    if vocabulary.could_be_spelling(written):  # It is a rare word or another's typo, or else it is upside down.
        is_turned = len(written) == len(meant) and not vocabulary.familiarity[written].zipf
        return _Match.POSSIBLE if is_turned else _Match.NONE
    if drawn_log_odds[token] > 0:
        return _Match.LIKELY
    return _Match.POSSIBLE if skeleton(written) else _Match.NONE


def _as_heard(letters: str) -> str:
    """So that "azz" is like "ass", and "boooot" like "bot"."""
    return _STRETCHED.sub(r"\1\1", letters.replace("ph", "f").replace("z", "s"))


def _differing_parts(written: str, meant: str) -> tuple[str, str]:
    """Leaves out what two compounds share, so "#friend" and "sad-friend" are judged as "friend" is."""
    shared = set(_PART.findall(written.lower())).intersection(_PART.findall(meant.lower()))
    written, meant = (
        _PART.sub(lambda part: "" if part[0].lower() in shared else part[0], one) for one in (written, meant)
    )
    if not _PART.search(meant):
        return written, "" if shared else meant
    before, *_, after = _PART.split(meant)
    return written.removeprefix(before).removesuffix(after), meant.removeprefix(before).removesuffix(after)
