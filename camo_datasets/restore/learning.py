"""Learn a domain's words from its texts, and glyphs from pairs of plain and camouflaged text."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from camo_datasets.engine.edits import apply_edits
from camo_datasets.engine.protect import link_spans
from camo_datasets.restore.characters import CLOSERS, OPENERS, has_letter_run
from camo_datasets.restore.decoder import Decoder
from camo_datasets.restore.glyphs import Sightings
from camo_datasets.restore.lexicon import Vocabulary, normalize
from camo_datasets.restore.reading import find_edits

_FEWEST_TEXTS = 3
_MOST_WORDS = 50_000
_LONGEST_LEARNT_WORD = 30
_LONGEST_GLYPH = 5
_ROUNDS = 4
_MOST_RARER_THAN_A_PART = 6
_MOST_MEANINGS = 20  # A letter must have one in this many of a glyph's sightings.


def learn_words(texts: Iterable[str], decoder: Decoder, known: Vocabulary) -> Vocabulary:
    """The words that are in several different texts and aren't camouflage, with the number of texts for each."""
    counts: Counter[str] = Counter()
    # Copies of one message that differ in links, handles or numbers count once.
    for words in {frozenset(_plain_words(text, decoder)) for text in texts}:
        counts.update(words)
    learnt = Counter(dict(known))
    for word, count in counts.items():
        if count >= _FEWEST_TEXTS and not _is_misspelt(word, counts, decoder):
            learnt[word] += count
    return tuple(sorted(sorted(learnt.items(), key=lambda item: (-item[1], item[0]))[:_MOST_WORDS]))


def _plain_words(text: str, decoder: Decoder) -> Iterator[str]:
    # Spelling is judged later, on the counts: a domain's own words look like misspellings at first.
    edits = [edit._replace(replacement="0") for edit in find_edits(text, decoder) if edit.technique != "spelling"]
    characters = list(apply_edits(text, edits))
    for start, end in link_spans("".join(characters)):
        characters[start:end] = "0" * (end - start)
    for token in re.sub(r"@ ?\w+", "0", "".join(characters)).split():
        word = normalize(token.lstrip(OPENERS).rstrip(CLOSERS))
        native = set(word) <= decoder.lexicon.letters | decoder.lexicon.accents
        if native and word.isalpha() and len(word) <= _LONGEST_LEARNT_WORD:
            yield word


def _is_misspelt(word: str, counts: Counter[str], decoder: Decoder) -> bool:
    meant = apply_edits(word, find_edits(word, decoder))
    is_stretched = has_letter_run(word) is not None
    return meant != word and (counts[meant] >= counts[word] or meant in decoder.lexicon.insults or is_stretched)


def learn_sightings(pairs: Iterable[tuple[str, str]], known: Sightings) -> Sightings:
    """Which glyph stood for which letter. Each round's glyphs line up more words for the next."""
    words = sorted({pair for plain, hidden in pairs for pair in _changed_words(plain.split(), hidden.split())})
    counts: Counter[tuple[str, str]] = Counter()
    for _ in range(_ROUNDS):
        seen = Counter(found for plain, hidden in words for found in set(_line_up(plain, hidden, counts)))
        totals: Counter[str] = Counter()
        for (glyph, _), count in seen.items():
            totals[glyph] += count
        counts = Counter()
        for (glyph, letter), count in seen.items():
            # A glyph with a separator beside it is far rarer than the glyph alone.
            shorter = max(seen[glyph[1:], letter], seen[glyph[:-1], letter])
            is_distinctive = len(glyph) == 1 and not glyph.isascii()
            fewest = max(1 if is_distinctive else 2, shorter / _MOST_RARER_THAN_A_PART, totals[glyph] / _MOST_MEANINGS)
            if count >= fewest:
                counts[glyph, letter] = count
    counts.update({(glyph, letter): count for glyph, letter, count in known})
    return tuple(sorted((glyph, letter, count) for (glyph, letter), count in counts.items()))


def _changed_words(plain: list[str], hidden: list[str]) -> Iterator[tuple[str, str]]:
    if len(plain) == len(hidden):
        for before, after in zip(plain, hidden, strict=True):
            if before != after and before.isascii() and len(before) <= _LONGEST_LEARNT_WORD:
                yield before.lower(), after


def _line_up(plain: str, hidden: str, known: Counter[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """The glyphs whose place is certain, because all that comes before and after them is accounted for."""

    def fits(glyph: str, letter: str) -> bool:
        return glyph.lower() == letter or (glyph, letter) in known

    if len(plain) == len(hidden) and all(fits(g, c) or not g.isascii() for g, c in zip(hidden, plain, strict=True)):
        found = list(zip(hidden, plain, strict=True))
    else:
        widths = range(_LONGEST_GLYPH, 0, -1)
        starts = [0]
        ends = [len(hidden)]
        for letter in plain:
            at = starts[-1]
            width = next((n for n in widths if at + n <= len(hidden) and fits(hidden[at : at + n], letter)), 0)
            if not width:
                break
            starts.append(at + width)
        for letter in reversed(plain):
            at = ends[-1]
            width = next((n for n in widths if n <= at and fits(hidden[at - n : at], letter)), 0)
            if not width:
                break
            ends.append(at - width)
        last = len(plain) - 1
        places = range(max(0, len(plain) - len(ends)), min(len(plain), len(starts)))
        found = [(hidden[starts[at] : ends[last - at]], plain[at]) for at in places]
    for glyph, letter in found:
        # A letter with marks around it is still the letter, but "gee" is a glyph.
        shows_letter = letter in glyph.lower() and not (glyph.isalpha() and glyph.isascii() and len(glyph) > 2)
        if letter.isalpha() and 0 < len(glyph) <= _LONGEST_GLYPH and not shows_letter:
            yield glyph, letter
