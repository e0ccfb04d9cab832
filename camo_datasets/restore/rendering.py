"""Turn the words read in a token into edits, with their accents and case."""

import unicodedata

from camo_datasets.engine.edits import Edit
from camo_datasets.restore.lattice import Words
from camo_datasets.restore.lexicon import Lexicon, normalize
from camo_datasets.restore.plain import FANCY
from camo_datasets.restore.separators import PADDING, Variant


def word_edits(token: str, variant: Variant, words: Words, lexicon: Lexicon) -> tuple[Edit, ...]:
    """`words` are placed in the variant, and the edits in the token."""
    edits: list[Edit] = []
    places = variant.places
    for start, end, letters in words:
        shown = "".join(map(token.__getitem__, places[start:end]))
        if letters and shown.isascii() and (at := shown.lower().find(letters)) >= 0:
            around = shown[:at] + shown[at + len(letters) :]
            if not variant.technique and not any(map(str.isalnum, around)):  # Symbols beside a whole word stay.
                start, end = start + at, start + at + len(letters)
        first, stop = places[start], places[end - 1] + 1
        if stop < len(token) and (padding := PADDING.match(token, stop)):
            stop = padding.end()
        was_cut = places[end - 1] - first >= end - start
        if was_cut and not variant.spaced and (variant.technique or not start):  # The separator before it goes too.
            first = max(places[start - 1] + 1 if start else 0, edits[-1].end if edits else 0)
        source = token[first:stop]
        word = render(letters, source, lexicon) if letters else source if source.isalpha() else shown
        if normalize(word) != normalize(source) or (word != source and FANCY(source)):
            technique = variant.technique or ("spelling" if source.isascii() and source.isalpha() else "glyphs")
            edits.append(Edit(first, stop, word, technique))
    return tuple(edits)


def render(letters: str, source: str, lexicon: Lexicon) -> str:
    """Spell a word properly, in the case of the letters that its camouflaged form still shows."""
    word = " ".join(lexicon.spell(part, source) for part in letters.split())
    shown = _shown(letters, source) or _shown(letters, unicodedata.normalize("NFKD", source))
    if shown.isupper() and (len(shown) > 1 or shown.lower() != letters[0]):
        return word.upper()
    return word.capitalize() if shown[:1].isupper() and shown[0].lower() == letters[0] else word


def _shown(letters: str, source: str) -> str:
    return "".join([char for char in source if char.isalpha() and char.lower() in letters])
