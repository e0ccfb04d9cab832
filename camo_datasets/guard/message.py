"""One text as the guard's readers see it: unwrapped, with its doubtful spans and what is certain of them."""

import html
import math
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from heapq import nlargest
from typing import NamedTuple

import regex

from camo_datasets.checks import LONE_SURROGATE
from camo_datasets.engine.edits import Edit, Rewrite, apply_edits, compose, map_spans, reverse_edits
from camo_datasets.guard.passages import Span
from camo_datasets.guard.skeleton import letter_of, skeleton
from camo_datasets.guard.vocabulary import BILLION_ZIPF, SENTENCE_MARKS, TOKEN, Vocabulary, word_of
from camo_datasets.models.terms import Terms
from camo_datasets.restore import Doubt
from camo_datasets.restore.characters import EMOJI
from camo_datasets.restore.rendering import as_edit

NEAR_CERTAIN = 0.9  # The guard blocks on a reading that the restorer gives this probability.
ACCIDENTS = ("escape", "half_emoji")  # These edits undo what software does to a text, and not its writer.

_SETTLED = 0.98  # A disguise that is read with this probability doesn't count as a drawing.
# Web forms escape spaces and apostrophes, which are the gaps in a phrase.
_ESCAPED_GAP = re.compile(r"&(?:nbsp|apos|rsquo|#0*(?:39|160|8217)|#x0*(?:27|a0|2019));", re.IGNORECASE)
_IS_EMOJI = regex.compile(f"(?V1){EMOJI}").fullmatch
_MASKS = f"*#_- {SENTENCE_MARKS}"
_HIDDEN = "hidden_message"
_ODDEST_KEPT = 6


class Token(NamedTuple):
    start: int
    end: int
    text: str


class SpanIndex:
    """Spans that don't overlap each other, in order, for finding those that touch another span."""

    def __init__(self, spans: Iterable[Sequence[object]]) -> None:
        self._starts: list[int] = []
        self._ends: list[int] = []
        for start, end, *_ in spans:
            self._starts.append(start)  # type: ignore[arg-type]
            self._ends.append(end)  # type: ignore[arg-type]

    def touching(self, start: int, end: int) -> slice:
        return slice(bisect_left(self._ends, start + 1), bisect_left(self._starts, end))


def without_overlaps(edits: Iterable[Edit], gap: int = 0) -> list[Edit]:
    """The edits in the text's order. Of two that overlap or are nearer than `gap`, the one given first is kept."""
    kept: list[Edit] = []
    taken: set[int] = set()
    for edit in edits:
        places = range(edit.start, max(edit.end, edit.start + 1) + gap)
        if taken.isdisjoint(places):
            taken.update(places)
            kept.append(edit)
    return sorted(kept)


def _certainty(doubt: Doubt) -> float:
    """The probability of the likeliest reading's words. Readings that differ from it only in their marks count too."""
    letters = [[char for char in reading.text.lower() if char.isalnum()] for reading in doubt.readings]
    return sum(reading.probability for reading, own in zip(doubt.readings, letters, strict=True) if own == letters[0])


def _spells(written: str, word: str) -> bool:
    """Whether a spelling has the word's letters, and no symbol that might stand for one more."""
    symbols = (char for char in written if not char.isascii() and unicodedata.category(char).startswith("S"))
    return skeleton(written) == skeleton(word) and all(letter_of[symbol] for symbol in symbols)


def _mended(text: str) -> list[Edit]:
    """Undoes what happens to a text on its way: escaped spaces and apostrophes, and an emoji that is cut in half."""
    gaps = [Edit(*gap.span(), html.unescape(gap[0]), "escape") for gap in _ESCAPED_GAP.finditer(text)]
    return sorted(gaps + [Edit(*half.span(), "\ufffd", "half_emoji") for half in LONE_SURROGATE.finditer(text)])


def _without_carriers(text: str, layers: list[Edit]) -> list[Edit]:
    """An emoji that carries a hidden word stands in that word's place, so the word replaces it."""
    widened = []
    done = 0
    for edit in layers:
        is_carried = _HIDDEN in edit.technique and edit.start > done and _IS_EMOJI(text[edit.start - 1])
        widened.append(edit._replace(start=edit.start - 1) if is_carried else edit)
        done = edit.end
    return widened


class Message:
    """A text with the restorer's view of it.

    Attributes:
        text: The text without the tricks that cover all of it, such as reversal. Readers' spans are in this.
        doubts: Its doubtful spans, less those in a phrase that the user allows.
        certain: The edits that undo a disguise with near certainty.
        likely: The other edits that undo a disguise in the restorer's likeliest reading.
    """

    def __init__(self, original: str, vocabulary: Vocabulary, allowed: Terms) -> None:
        self.original = original
        self.vocabulary = vocabulary
        self._layers = _mended(original)
        self.text = apply_edits(original, self._layers)
        first, *others = vocabulary.restorers
        analysis = first.analyse(self.text)
        layers = _without_carriers(self.text, analysis.unwrapped.edits)
        self.has_hidden_text = any(_HIDDEN in edit.technique for edit in layers)
        if layers:
            self.text = apply_edits(self.text, layers)
            self._layers = compose(original, self._layers, layers)
        analyses = [
            restorer.analyse(self.text) for restorer in (vocabulary.restorers if self.has_hidden_text else others)
        ]
        doubts = [] if self.has_hidden_text else analysis.doubts
        doubts += [doubt for one in analyses if not one.unwrapped.changed for doubt in one.doubts]
        self._allowed = {place for hit in allowed.find(self.text) for place in range(hit.start, hit.end)}
        self.doubts = [doubt for doubt in doubts if not self.is_allowed(doubt.start, doubt.end)]
        self._certainties = dict(self._disguises())
        likeliest_first = sorted(self._certainties, key=self._certainties.__getitem__, reverse=True)
        self.certain = without_overlaps(edit for edit in likeliest_first if self._certainties[edit] >= NEAR_CERTAIN)
        self.likely = without_overlaps(edit for edit in likeliest_first if self._certainties[edit] < NEAR_CERTAIN)
        self._certain_index = SpanIndex(self.certain)

    def _disguises(self) -> Iterator[tuple[Edit, float]]:
        """The likeliest reading of each span that can't be a correct spelling, with its probability."""
        for doubt in self.doubts:
            written = self.text[doubt.start : doubt.end]
            meant = doubt.readings[0].text
            # A row of stars could be any word, however likely one of them is.
            if meant != written and written.strip(_MASKS) and not self.vocabulary.could_be_spelling(written):
                yield as_edit(doubt.start, written, meant, ()), _certainty(doubt)

    def is_allowed(self, start: int, end: int) -> bool:
        """Whether a span touches one of the user's own words or phrases."""
        return bool(self._allowed) and not self._allowed.isdisjoint(range(start, end))

    def is_settled(self, start: int, end: int, *, is_read: bool) -> bool:
        """Whether a span is inside a disguise that the restorer has read so surely that it is no suspect.

        Args:
            start: The span's start.
            end: Its end.
            is_read: A reader has its own reading of it, which only a word spelt letter for letter rules out.
        """
        for edit in self.certain_in(start, end):
            words = edit.replacement.split()
            are_words = all(word_of(word)[:1].isalpha() and self.vocabulary.familiarity[word].is_word for word in words)
            if edit.start <= start and end <= edit.end and are_words:
                written = self.text[edit.start : edit.end]
                # Several words may be one word in pieces, even if they have its very letters.
                is_spelt = _spells(written, edit.replacement) and (len(words) == 1 or not is_read)
                return is_spelt or (not is_read and self._certainties[edit] >= _SETTLED)
        return False

    def doubt_in(self, start: int, end: int) -> float:
        """The chance that the least sure of a span's certain readings is wrong, or 1 if the span has none."""
        return max((1 - self._certainties[edit] for edit in self.certain_in(start, end)), default=1.0)

    def certain_in(self, start: int, end: int) -> list[Edit]:
        return self.certain[self._certain_index.touching(start, end)]

    @cached_property
    def tokens(self) -> list[Token]:
        return [Token(*found.span(), found[0]) for found in TOKEN.finditer(self.text)]

    @cached_property
    def token_index(self) -> SpanIndex:
        return SpanIndex(self.tokens)

    @cached_property
    def foreign_share(self) -> float:
        """The share of the words that are far commoner in another language, in which most odd words are innocent."""
        known = [self.vocabulary.familiarity[token.text] for token in self.tokens if word_of(token.text).isalpha()]
        return sum(word.foreign_zipf > word.zipf + 1 for word in known) / (len(known) + 1)

    @cached_property
    def oddest_tokens(self) -> list[tuple[float, int]]:
        """The few tokens whose patterns are least expected in a text of this length, as (oddness, place)."""
        allowed_for = BILLION_ZIPF - math.log10(len(self.tokens) or 1)
        zipfs = (self.vocabulary.familiarity[token.text].pattern_zipf for token in self.tokens)
        return nlargest(_ODDEST_KEPT, ((max(0, allowed_for - zipf), place) for place, zipf in enumerate(zipfs)))

    def read(self, span: Span, edits: Sequence[Edit] = ()) -> str:
        """A part of the text with these edits, and with the certain ones that they leave room for."""
        all_edits = without_overlaps([*edits, *self.certain_in(*span)])
        start = min([span[0], *(edit.start for edit in all_edits[:1])])
        end = max([span[1], *(edit.end for edit in all_edits[-1:])])
        moved = [edit._replace(start=edit.start - start, end=edit.end - start) for edit in all_edits]
        return apply_edits(self.text[start:end], moved)

    def rewrite(self, edits: Iterable[Edit]) -> Rewrite:
        """The text with just these edits, as a rewrite of the original."""
        kept = without_overlaps(edits)
        return Rewrite(
            apply_edits(self.text, kept), compose(self.original, self._layers, kept) if self._layers else kept
        )

    def in_original(self, spans: Iterable[Span]) -> list[Span]:
        return map_spans(spans, reverse_edits(self.original, self._layers))
