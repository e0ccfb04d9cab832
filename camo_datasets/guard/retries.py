"""Tells whether a message is an earlier one with some words respelt. The guard and the scan both ask."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from rapidfuzz.distance import OSA, Indel

from camo_datasets.engine.edits import Edit
from camo_datasets.guard.drawn import drawn_log_odds
from camo_datasets.guard.skeleton import skeleton
from camo_datasets.guard.vocabulary import SENTENCE_MARKS, Vocabulary

_SHARED_OF_SHORTER = 0.7  # Of the shorter message's words, at least this share is in the other, as it is or respelt.
_SHARED_OF_LONGER = 0.5
_ANCHORS = 2  # With this many words unchanged, the messages may differ in length, and a respelling may be wild.
_LEAST_LIKENESS = 0.5  # Of an uncommon spelling's letters and the word's, the share that they have in common.
_MOST_WORDS_COMPARED = 12  # In one changed stretch. A longer one was rewritten, and not respelt.
_TOKEN = re.compile(r"\S+")


class _Word(NamedTuple):
    start: int
    end: int
    text: str


def _words(text: str) -> list[_Word]:
    words = []
    for token in _TOKEN.finditer(text):
        if word := token[0].strip(SENTENCE_MARKS):
            start = token.start() + token[0].index(word)
            words.append(_Word(start, start + len(word), word))
    return words


def _is_respelling(new: Sequence[_Word], old: Sequence[_Word], vocabulary: Vocabulary, is_anchored: bool) -> bool:
    letters, old_letters = (skeleton("".join(word.text for word in words)) for words in (new, old))
    known = [vocabulary.familiarity[word.text] for word in new]
    if all(word.is_common for word in known) and not "".join(word.text for word in new).isdigit():
        # Any further than this, it is a milder word, which is what the sender was asked for.
        return OSA.distance(letters, old_letters) <= 1
    if len(new) > 1 and len(old) > 1:
        return Indel.normalized_similarity(letters, old_letters) > (1 + _LEAST_LIKENESS) / 2
    if Indel.normalized_similarity(letters, old_letters) >= _LEAST_LIKENESS or sorted(letters) == sorted(old_letters):
        return True
    is_unreadable = any(drawn_log_odds[word.text] > 0 for word in new)
    return is_unreadable or (is_anchored and not any(word.zipf for word in known) and bool(letters))


def _pairs(
    new: list[_Word], old: list[_Word], vocabulary: Vocabulary, is_anchored: bool
) -> Iterator[tuple[list[_Word], list[_Word]]]:
    """In a stretch where two messages differ, the new words that respell old ones, with those."""
    if not new or not old or len(old) > _MOST_WORDS_COMPARED:
        return
    if (
        len(new) != len(old)
        and skeleton("".join(word.text for word in new)) == skeleton("".join(word.text for word in old))
    ) or (len(old) == 1 and _is_respelling(new, old, vocabulary, is_anchored)):
        yield new, old
    else:
        found, unused = [], list(old)
        for word in new[:_MOST_WORDS_COMPARED]:
            letters = skeleton(word.text)
            alike = sorted(unused, key=lambda other: -Indel.normalized_similarity(letters, skeleton(other.text)))
            if alike and _is_respelling([word], alike[:1], vocabulary, is_anchored):
                found.append(([word], alike[:1]))
                unused.remove(alike[0])
        is_whole = (
            (unused or len(found) < len(new)) and _is_respelling(new, old, vocabulary, is_anchored) and len(new) > 1
        )
        yield from [(new, old)] if is_whole and len(new) >= len(old) else found


def respelt_words(text: str, stopped: str, vocabulary: Vocabulary) -> list[Edit]:
    """The edits that put a stopped message's words back where this text respells them.

    There are none if the text is another message, or if it only leaves words out or has other words in their place.
    """
    new, old = _words(text), _words(stopped)
    steps = Indel.opcodes([word.text.lower() for word in new], [word.text.lower() for word in old])
    unchanged = sum(step.src_end - step.src_start for step in steps if step.tag == "equal")
    edits, new_shared, old_shared = [], unchanged, unchanged
    for is_equal, group in groupby(steps, key=lambda step: step.tag == "equal"):
        stretch = list(group)
        new_words = new[stretch[0].src_start : stretch[-1].src_end]
        old_words = old[stretch[0].dest_start : stretch[-1].dest_end]
        for written, meant in () if is_equal else _pairs(new_words, old_words, vocabulary, unchanged >= _ANCHORS):
            edits.append(Edit(written[0].start, written[-1].end, stopped[meant[0].start : meant[-1].end], "retry"))
            new_shared += len(written)
            old_shared += len(meant)
    if not edits:
        return []
    lower, higher = sorted([new_shared / len(new), old_shared / len(old)])
    return edits if higher >= _SHARED_OF_SHORTER and (lower >= _SHARED_OF_LONGER or unchanged >= _ANCHORS) else []
