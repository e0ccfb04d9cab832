"""What one line of a blocklist means: a term, a term with wildcards, or a pattern between slashes."""

import re
import unicodedata
from typing import NamedTuple

import regex

from camo_datasets.errors import CamoError
from camo_datasets.models.folding import APOSTROPHES, fold
from camo_datasets.term_lists import LITERAL, PATTERN_FLAGS

_LONGEST_TERM = 1_000
_BETWEEN_SLASHES = re.compile(rf"/(.+)/({PATTERN_FLAGS})", re.DOTALL).fullmatch
_FLAGS = {"m": regex.MULTILINE, "s": regex.DOTALL, "x": regex.VERBOSE}
# A run of stars, as in "f***", is part of the term.
_WILDCARDS = re.compile(r"(\*(?=[^*]))?(.*?)((?<=[^*])\*)?").fullmatch
_UNWRITABLE = regex.compile(r"(?!\t)[\p{Cc}\p{Cs}\p{Zl}\p{Zp}]").search
# Only a regular expression has these. Lists are full of terms such as "a$$", "f*ck" and "sh|t", which aren't patterns.
_SURELY_A_PATTERN = re.compile(
    r"""
      \\[bwsdWSD.] | \\p\{                              # \bidiot\b
    | \w\[[^\]]+\] | \][\w\[+*?{]                       # id[i1]ot
    | \([^()]*\w[^()]*\|[^()]*\) | \(\?[:=!<a-z] | \w\)[?+*]\w  # (dumb|lame)ass
    | \w{3}\|\w{3}                                      # idiot|moron
    | (?<!\.)\.[*+](?![.*]) | \w\.\?\w                  # kill.*you
    | \w\{\d+,?\d*\} | ^\^\w\w                          # no{2,}b and ^idiot
    """,
    re.VERBOSE,
).search
# These are terms, such as "[deleted]", "18+" and "wtf?", though their writer may have meant a pattern.
could_be_a_pattern = re.compile(r"\[.+\]|[\w)][?+](?:\w|$)").search


class Term(NamedTuple):
    """A word or a phrase. It may start or end inside a word on a side that has a wildcard."""

    line: str
    spelling: str  # This is the line without its "literal:".
    folded: str  # This has no wildcards.
    open_start: bool = False
    open_end: bool = False


class Pattern(NamedTuple):
    """A regular expression, compiled for the text as it is written and for the folded text."""

    line: str
    for_original: regex.Pattern[str]
    for_folded: regex.Pattern[str]


def parse_line(line: str) -> Term | Pattern:
    """Reads a canonical line, which is one entry with no quotes, bullet or comment around it."""
    line = line.strip()
    slashed = _BETWEEN_SLASHES(line)
    if not slashed:
        line = " ".join(line.split())
    if character := _UNWRITABLE(line):
        raise CamoError(f"{line!r} has the character U+{ord(character[0]):04X}, which isn't text. Remove it.")
    if slashed:
        return _pattern(line, slashed[1], slashed[2])
    if len(line.removeprefix(LITERAL)) > _LONGEST_TERM:
        raise CamoError(f"{line[:20]!r}... has {len(line):,} characters; the limit for a term is {_LONGEST_TERM:,}.")
    if line.startswith(LITERAL):
        spelling = line.removeprefix(LITERAL).strip()
        term = Term(line, spelling, fold(spelling))
    else:
        term = _term(line)
    if not term.folded:
        raise CamoError(f"{line!r} has no visible characters, so it would match nothing.")
    return term


def literal_line(phrase: str) -> str:
    """Returns the canonical line that matches a phrase with nothing special in it."""
    phrase = " ".join(phrase.split())
    is_special = phrase.startswith((LITERAL, "/")) or "*" in fold(phrase) or _SURELY_A_PATTERN(phrase)
    return LITERAL + phrase if is_special else phrase


def _term(line: str) -> Term:
    if _SURELY_A_PATTERN(line):
        raise CamoError(
            f"{line!r} looks like a pattern. Put a pattern between slashes, as in /\\bidiots?\\b/. "
            f"To match these very characters, put {LITERAL} before them."
        )
    parts = _WILDCARDS(fold(line))
    assert parts is not None
    open_start, stem, open_end = parts.groups()
    if (open_start or open_end) and re.fullmatch("[a-z]", stem):
        raise CamoError(
            f"{line!r} would match a large share of all words. To match these very characters, write {LITERAL}{line}"
        )
    # A star that stands apart, as in "kill *", leaves the word whole.
    starts_inside = bool(open_start) and stem[0] != " "
    ends_inside = bool(open_end) and stem[-1] != " "
    return Term(line, line, stem.strip(), starts_inside, ends_inside)


def _pattern(line: str, source: str, letters: str) -> Pattern:
    flags = regex.IGNORECASE | sum(_FLAGS.get(letter, 0) for letter in letters)
    composed = unicodedata.normalize("NFC", source).translate(APOSTROPHES)
    try:
        for_original = regex.compile(source, flags)
    except (regex.error, RecursionError) as error:
        raise CamoError(f"The pattern {line!r} isn't valid: {error}.") from None
    try:
        return Pattern(line, for_original, regex.compile(composed, flags))
    except regex.error:
        # Composing can put the ends of a range of characters out of order.
        return Pattern(line, for_original, for_original)
