"""Sorts characters into a few kinds, so that what is learnt of one holds for all the others of its kind."""

import unicodedata

import regex

from camo_datasets.engine.memo import Memo

_OTHER_SCRIPTS = "Cyrillic Greek Arabic Hebrew Devanagari Bengali Tamil Telugu Gujarati Kannada Malayalam Gurmukhi"
_UNSPACED_SCRIPTS = "Han Hiragana Katakana Hangul Thai"  # Latin words stand in these with no space around them.


def _script_pattern(scripts: str) -> str:
    return "".join(rf"\p{{scx={script}}}" for script in scripts.split())


# Each kind is named by one letter, and the first that fits a character is its kind. An ASCII mark is a kind of its own.
_KINDS = {
    "a": r"[a-z]",
    "A": r"[A-Z]",
    "0": r"[0-9]",
    "e": r"[\p{Latin}&&[\u00c0-\u017f\u01a0-\u01b0\u0218-\u021b\u1ea0-\u1ef9]]",  # Everyday accented letters.
    "p": r"[\u00a1\u00a3\u00ab\u00b0\u00b4\u00b7\u00bb\u00bf\u2010-\u2027\u20ac\u3000-\u303f]",  # Everyday punctuation.
    "j": r"[\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}]",
    "": r"[\p{M}\p{Cf}\p{Default_Ignorable_Code_Point}]",
    "l": r"\p{Latin}",
    "c": r"[\u0400-\u045f\u0490\u0491]",
    "u": f"[{_script_pattern(_UNSPACED_SCRIPTS)}]",
    "o": f"[{_script_pattern(_OTHER_SCRIPTS)}]",
    "r": r"\p{L}",  # A letter of a rarer script.
    "s": r"[^\x00-\x7f]",
}
EMOJI_KIND = "j"
OTHER_SCRIPT_KINDS = "cuo"
EVERYDAY_KINDS = "aAp"  # The named kinds of letter and mark that plain English text has.
_PATTERNS = {kind: regex.compile(f"(?V1){pattern}") for kind, pattern in _KINDS.items()}


def _plain(char: str) -> str:
    """A letter in a fancy font is that letter."""
    plain = unicodedata.normalize("NFKC", char)
    return plain if len(plain) == 1 else char


def _kind(char: str) -> str:
    char = _plain(char)
    return next((kind for kind, pattern in _PATTERNS.items() if pattern.match(char)), char)


kind_of = Memo(_kind)


def _script(char: str) -> str:
    """The first word of a letter's name, such as LATIN, is near enough. Japanese mixes its three scripts."""
    return (
        "" if kind_of[char] in ("", "u") or not char.isalpha() else unicodedata.name(_plain(char), "").partition(" ")[0]
    )


script_of = Memo(_script)
