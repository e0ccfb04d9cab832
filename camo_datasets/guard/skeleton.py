"""A spelling's skeleton: the letters that a person would see in it, with all else left out.

It uses only Unicode's data and the leetspeak that everyone knows, and none of the generators' alphabets.
"""

import unicodedata

from anyascii import anyascii

from camo_datasets.engine.memo import Memo

# "1", "|" and "I" may each stand for "i" or for "l", so those two letters are one in a skeleton.
_LOOKS_LIKE = {
    "a": "4@",
    "b": "8",
    "c": "(<",
    "e": "3€",
    "g": "69",
    "i": "1!|l",
    "o": "0",
    "s": "5$",
    "t": "7+",
    "z": "2",
}
_LEET = {glyph: letter for letter, glyphs in _LOOKS_LIKE.items() for glyph in glyphs}
_DECORATIVE_CATEGORIES = ("Mn", "Me", "Cf", "Cc", "Lm", "Sk")  # Accents, invisible characters and modifiers.


def _look_alike(char: str) -> str | None:
    """The Latin letter that Unicode says this character can be mistaken for."""
    from confusable_homoglyphs.confusables import confusables_data

    twins = (twin["c"] for form in (char, char.swapcase()) for twin in confusables_data.get(form, ()))
    return next((twin.lower() for twin in twins if len(twin) == 1 and twin.isascii() and twin.isalpha()), None)


def _letter(char: str) -> str:
    base = unicodedata.normalize("NFKD", char)[0]
    if base.isascii():
        return _LEET.get(base.lower(), base.lower() if base.isalpha() else "")
    if char in _LEET or unicodedata.category(char) in _DECORATIVE_CATEGORIES:
        return _LEET.get(char, "")
    plain = _look_alike(base)
    if plain is None and "LATIN" in unicodedata.name(base, ""):
        plain = anyascii(base).strip("()[]")[:1].lower()
    if plain and plain.isalpha():
        return _LEET.get(plain, plain)
    return base.lower()[0] if base.isalpha() else ""


# For a character, the one letter that it may stand for, or "" if it stands for none.
letter_of = Memo(_letter)
_ASCII = {code: _letter(chr(code)) or None for code in range(128)}


def skeleton(spelling: str) -> str:
    """For instance, "1.d.!.0.t" and "Idiot" both have the skeleton "idiot"."""
    return spelling.translate(_ASCII) if spelling.isascii() else "".join([letter_of[char] for char in spelling])
