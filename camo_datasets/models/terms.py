"""Finds a blocklist's terms in a text."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from camo_datasets.errors import CamoError
from camo_datasets.models.automaton import Automaton
from camo_datasets.models.folding import Alignment, fold
from camo_datasets.models.term_syntax import Pattern, Term, literal_line, parse_line

_PATTERN_SECONDS = 2
_DOTLESS_I = "\u0131"
_PUNCTUATION_TO_SPACES = bytes(code if chr(code).isalnum() else ord(" ") for code in range(256))
_EVERY_I = re.compile(f"[iIİ{_DOTLESS_I}]").findall


class Hit(NamedTuple):
    """A term, as the list spells it, and the span of the original text that it matched."""

    term: str
    start: int
    end: int


class Terms:
    """Finds words and phrases in time that is linear in the text, and doesn't grow with their number.

    Args:
        lines: Each is a term, a term with `*` at either end, a pattern between slashes, or `literal:` and a term in
            which nothing is special. Commas, quotes and `#` are part of the term.

    Attributes:
        lines: The lines, each once, with their spaces tidied.
        words: The terms and the wildcards' stems, normalised. Patterns are left out.
    """

    def __init__(self, lines: Iterable[str]) -> None:
        entries = {entry.line: entry for entry in map(parse_line, lines)}
        terms = [entry for entry in entries.values() if isinstance(entry, Term)]
        self.lines = list(entries)
        self.words = list(dict.fromkeys(term.folded for term in terms))
        self._patterns = [entry for entry in entries.values() if isinstance(entry, Pattern)]
        self._by_key: dict[str, list[Term]] = {}
        for term in terms:
            self._by_key.setdefault(_search_key(term.folded), []).append(term)
        self._automaton = Automaton(self._by_key)
        self._needed_words = _needed_words(terms)

    @classmethod
    def literal(cls, phrases: Iterable[str]) -> "Terms":
        """Returns terms in which nothing is special: stars and slashes stand for themselves."""
        return cls(map(literal_line, phrases))

    def find(self, text: str) -> list[Hit]:
        """Finds every hit, overlapping ones too, in order of start. One pattern's hits don't overlap each other."""
        hits = set(self._hits(text))
        return sorted(hits, key=lambda hit: (hit.start, hit.end, hit.term))

    def __contains__(self, text: str) -> bool:
        return next(self._hits(text), None) is not None

    def _may_hold_a_term(self, text: str, folded: str) -> bool:
        """Runs a quick test that spares most ASCII texts the search."""
        if self._needed_words is None or not text.isascii():
            return True
        return not self._needed_words.isdisjoint(_ascii_words(folded))

    def _hits(self, text: str) -> Iterator[Hit]:
        folded = fold(text)
        alignment = None
        candidates = self._automaton.search(_search_key(folded)) if self._may_hold_a_term(text, folded) else ()
        for key, end in candidates:
            # Most texts hold no term, and are never aligned.
            alignment = alignment or Alignment(text, folded)
            start = end - len(key)
            for term in self._by_key[key]:
                if (term.open_start or alignment.starts_word(start)) and (term.open_end or alignment.ends_word(end)):
                    hit = Hit(term.spelling, *alignment.span(start, end))
                    if _dots_agree(term.spelling, text[hit.start : hit.end]):
                        yield hit
        for pattern in self._patterns:
            try:
                for match in pattern.for_original.finditer(text, timeout=_PATTERN_SECONDS):
                    yield Hit(pattern.line, *match.span())
                if text.isascii() and pattern.line.isascii():
                    continue
                for match in pattern.for_folded.finditer(folded, timeout=_PATTERN_SECONDS):
                    alignment = alignment or Alignment(text, folded)
                    yield Hit(pattern.line, *alignment.span(*match.span()))
            except TimeoutError:
                raise CamoError(f"The pattern {pattern.line!r} took over {_PATTERN_SECONDS} s on a text.") from None


def _ascii_words(text: str) -> list[bytes]:
    return text.encode().translate(_PUNCTUATION_TO_SPACES).split()


def _needed_words(terms: list[Term]) -> set[bytes] | None:
    """Returns words of which an ASCII text must have one to hold a term.

    It is None if some term needs no whole word.
    """
    needed = set()
    for term in terms:
        key = _search_key(term.folded)
        if key.isascii():
            words = _ascii_words(key)
            if term.open_start or term.open_end or not words:
                return None
            needed.add(max(words, key=len))
    return needed


def _search_key(folded: str) -> str:
    """A capital I is the capital of both Turkish i's, so the search takes them as one, and `_dots_agree` decides."""
    return folded.replace(_DOTLESS_I, "i")


def _dots_agree(term: str, found: str) -> bool:
    """Whether no dotless i in one stands for a dotted i in the other, as they make different words."""
    if _DOTLESS_I not in term + found:
        return True
    pairs = zip(_EVERY_I(term), _EVERY_I(found), strict=False)
    return all("I" in pair or pair.count(_DOTLESS_I) != 1 for pair in pairs)
