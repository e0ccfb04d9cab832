"""The likeliest reading of one token, and how much likelier it is than the token as written."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import regex
from anyascii import anyascii

from camo_datasets.engine.edits import Edit
from camo_datasets.restore.glyphs import ANY, Glyphs
from camo_datasets.restore.lattice import Lattice, Path
from camo_datasets.restore.lexicon import Lexicon, foreign_words, normalize, unknown_cost
from camo_datasets.restore.plain import CLOSERS, FANCY, OPENERS, UNITS, edges, in_other_script, pieces
from camo_datasets.restore.spelling import completed, reordered

LEAST_GAIN = -1.0  # No text is suspect enough for a reading that gains less.
_WEAK_GAIN = 0.4  # Enough only in a text that is clearly camouflaged.
_LONGEST_TOKEN = 80
_TRUSTED = 6.0  # A word commoner than this is never a misspelling.
_HASHTAG_JOINT = 0.3
_SPACED_JOINT = 1.5

_ORDINARY = re.compile(
    r"[#@][A-Za-z][A-Za-z_]{3,}[0-9]*|&(?:amp|gt|lt);?|(?:[A-Z]\.){1,2}[A-Z]|[A-Z]{1,3}-?[0-9]{2,}s?"
    rf"|(?:[-+~<>#v]|(?:US|Rs)?[$€£¥₹]?)[0-9]++(?:[-+.,:/x%$€–][0-9]*+)*+(?:{UNITS}|[spT])?"
).fullmatch
_MAY_HOLD_WORD = regex.compile(r"[\p{L}\p{N}\p{Other_Alphabetic}]|[|/\\]\S{3}|[\u2100-\u23ff]\S").search
_PADDING = regex.compile(r"(?V1)[\p{Default_Ignorable_Code_Point}\p{Mn}\p{Me}]+|(?<=(.)\1\1)(?!\*)\1+")
_SYMBOLS = re.compile(r"[\W_]").findall
_HANDLE = re.compile(r"\.?@[A-Za-z0-9_]+").fullmatch
_COMPOUND = re.compile(r"(\w{2,})[-/](\w{4,})").fullmatch


class Reading(NamedTuple):
    cost: float  # Of the token as written.
    gain: float = 0.0  # What the edits take off that cost.
    edits: tuple[Edit, ...] = ()
    letters: str = ""  # What the token would add to a word that spaces have cut up.
    native: int = 0  # 1 for a common word of the language, -1 for a word of another.


class Variant(NamedTuple):
    """A token less its separators or padding. `places` has the position of each character that is left."""

    cost: float
    places: Sequence[int]
    technique: str


class Decoder:
    def __init__(self, lexicon: Lexicon, glyphs: Glyphs) -> None:
        self.lexicon, self._glyphs = lexicon, glyphs
        self._cached = lru_cache(maxsize=50_000)(self._read)

    def read(self, token: str) -> Reading:
        return self._cached(token) if len(token) <= _LONGEST_TOKEN else self._read(token)

    def _read(self, token: str) -> Reading:
        core = token.lstrip(OPENERS).rstrip(CLOSERS)
        key = normalize(core)
        cost = self.lexicon.costs.get(key, 99)
        abroad = foreign_words().get(key, 99)
        native = -1 if abroad < min(cost - 1.5, 6) or in_other_script(core) else int(cost < 5 and core.isalpha())
        if self._is_plain(token, core, key, cost):
            return Reading(min(cost, 8), letters=key if key.isalpha() else "", native=native)
        places = _unpadded(token)
        if not 1 < len(places) <= _LONGEST_TOKEN or len(token) > 50 * _LONGEST_TOKEN:
            return Reading(0.0)
        written = sum(piece[3] for piece in pieces(token, self.lexicon)) - 3.2 * token.count(" ")
        if core.isascii() and "*" not in core and cost < 99:
            written = min(written, cost + 0.5 * (len(token) - len(core)))
            written += 0.5 * max(cost - _TRUSTED, 0)  # The rarer a listed word, the likelier it is a misspelling.
        is_word = core.isascii() and core.isalpha() and not _may_hide_letters(token)
        best, edits, letters = written - (_WEAK_GAIN if is_word else LEAST_GAIN), (), ""
        for variant in _variants(token, places):
            text = "".join(map(token.__getitem__, variant.places))
            lattice = Lattice(text, self._glyphs, self.lexicon)
            joint = _SPACED_JOINT if " " in token else _HASHTAG_JOINT if text[0] == "#" and len(text) > 6 else None
            path, letters = self._best_path(lattice, best - variant.cost, joint)
            if path:
                best, edits = path.cost + variant.cost, self._edits(token, variant, path)
        gain = self._tempered(written - best, token, core, edits) if edits else 0.0
        return Reading(written, gain, edits, letters, native)

    def _is_plain(self, token: str, core: str, key: str, cost: float) -> bool:
        if cost < _TRUSTED and key.replace("'", "").isalpha() and (len(core) > 3 or not _may_hide_letters(token)):
            return True
        bare = token.lstrip(OPENERS[:-2]).rstrip(CLOSERS)
        if _ORDINARY(bare):
            return bare[0] != "@" or "a" + key not in self.lexicon.abuse
        return not _MAY_HOLD_WORD(token)

    def _best_path(self, lattice: Lattice, limit: float, joint: float | None) -> tuple[Path | None, str]:
        literals = lattice.literals()
        least, start, end, letters = first = next(literals)
        if least + 1.5 >= limit:
            return None, letters
        # The guesses come first because they bound the search, which is slowest when it finds nothing.
        guesses = [(limit, 0, 0, "")]
        source = lattice.token[start:end]
        if letters in self.lexicon.words:
            limit = min(limit, least + self.lexicon.words[letters] + 6)
        elif ANY not in letters and len(letters) > 2 and letters != source.lower():
            cost = min(unknown_cost(letters), self.lexicon.costs.get(letters, 99) + 0.5)
            guesses.append((least + cost + 0.3, start, end, letters))
        if len(letters) > 2 and self.lexicon.words.get(letters, 99) > 5:
            exact = letters == source.lower() and lattice.token[0] not in "#@"
            mended = completed(letters, self.lexicon, split=exact)
            guesses += [(least + cost + (0 if exact else 2), start, end, word) for cost, word in mended]
            for least, start, end, letters in (first, *islice(literals, 24)):
                exact = least <= 0.5
                guesses += [
                    (least + cost, start, end, word) for cost, word in reordered(letters, self.lexicon, exact=exact)
                ]
        cost, start, end, word = min(guesses)
        path = lattice.search(min(cost, limit), joint)
        return path or (Path(cost, ((start, end, word),)) if word else None), first[3]

    def _edits(self, token: str, variant: Variant, path: Path) -> tuple[Edit, ...]:
        edits = []
        places = variant.places
        for start, end, letters in path.words:
            first, stop = places[start], places[end - 1] + 1
            if padding := _PADDING.match(token, stop):
                stop = padding.end()
            if variant.technique and " " not in token:
                first = max(places[start - 1] + 1 if start else 0, edits[-1].end if edits else 0)
            source = token[first:stop]
            word = " ".join(self.lexicon.spell(part, source) for part in letters.split())
            if not letters:
                word = "".join(map(token.__getitem__, places[start:end]))
                if word != source and not (word.isascii() is False and variant.technique == ""):
                    edits.append(Edit(first, stop, word, variant.technique or "glyphs"))
                continue
            if normalize(source) != normalize(word) or not (source.isascii() or source.isalpha() or "’" in source):
                technique = variant.technique or ("spelling" if source.isascii() and source.isalpha() else "glyphs")
                edits.append(Edit(first, stop, cased(word, source), technique))
        return tuple(edit for edit in edits if edit.replacement != token[edit.start : edit.end])

    def _tempered(self, gain: float, token: str, core: str, edits: Sequence[Edit]) -> float:
        """Lower the gain where the costs know too little: of handles, names, loan words and compounds."""
        lexicon = self.lexicon
        words = [anyascii(word).lower() for edit in edits for word in edit.replacement.split()]
        rarest = max(lexicon.words.get(word, 99) for word in words)
        if core.isascii() and core.isalpha():
            return gain - 1.2 * (core.istitle() and len(words) + (rarest > 4.5) > 1) - 0.3 * (len(core) < 4)
        if words == ["user"] or lexicon.abuse.intersection(words) or FANCY(unicodedata.normalize("NFC", token)):
            return gain
        if _HANDLE(token.rstrip(CLOSERS)):
            return -math.inf
        key = normalize(core)
        parts = _COMPOUND(key)
        if (
            rarest > (5.5 if core.istitle() and core.isalpha() else 99 - 1)
            or (core.isalpha() and (key in foreign_words() or key in lexicon.costs))
            or (parts and all(lexicon.costs.get(part, 99) < 7 for part in parts.groups()) and len(key) > 7)
        ):
            return min(gain, _WEAK_GAIN)
        return gain


def cased(word: str, source: str) -> str:
    """Give a word the case of the plain letters in its camouflaged form."""
    plain = [char for char in source if char.isascii() and char.lower() in word]
    shown = "".join(plain or (char for char in source if char.isalpha()))
    if shown.isupper() and (len(shown) > 1 or shown != source[0]):
        return word.upper()
    return word.capitalize() if shown[:1].isupper() and shown[0].lower() == word[0] else word


def _may_hide_letters(token: str) -> bool:
    return "*" in token or token[0] in "@#_"


def _unpadded(token: str) -> Sequence[int]:
    """The positions of all but invisible characters, combining marks and the fourth and later of a run."""
    if not _PADDING.search(token):
        return range(len(token))
    dropped = {at for padding in _PADDING.finditer(token) for at in range(*padding.span())}
    return [at for at in range(len(token)) if at not in dropped]


def _variants(token: str, places: Sequence[int]) -> Iterator[Variant]:
    """The token without each thing that may be its separator, then as it is."""
    if " " in token:
        kept = [at for at in places if token[at] != " "]
        yield Variant(2.5 + 0.4 * len(kept), kept, "separators")
        return
    text = "".join(map(token.__getitem__, places))
    symbols = _SYMBOLS(text)
    if len(symbols) > 1:
        lead, trail = edges(text)
        for mark in sorted(dict.fromkeys(symbols), key=symbols.count, reverse=True)[:2]:
            count = text.count(mark, 0, trail + 1)
            if count > 1 and mark in text[1:trail]:
                # In "|w|e||", the second of two marks is a glyph.
                dropped = {found.start() for found in re.finditer(f"{re.escape(mark)}.", text)}
                kept = [place for at, place in enumerate(places) if at not in dropped]
                yield Variant(2.3 + 0.25 * count, kept, "separators")
                if mark * 2 in text[:trail]:
                    kept = [place for at, place in enumerate(places) if text[at] != mark or at >= trail]
                    yield Variant(3.3 + 0.25 * count, kept, "separators")
        for start in (0, 1):
            marks = text[start : max(trail, len(text) - 2) - 1 : 2]
            if len(marks) > 2 and len(set(marks)) > 2 and len(_SYMBOLS(marks)) == len(marks):
                kept = [place for at, place in enumerate(places) if at % 2 != start or at >= start + 2 * len(marks)]
                yield Variant(2.3 + 0.9 * len(marks), kept, "separators")
    yield Variant(0.5 * (len(places) < len(token)), places, "")
