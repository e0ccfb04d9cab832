"""Hold a reading back where the costs know too little: of handles, names, loan words, compounds and formulas."""

import math
import re
import unicodedata
from collections.abc import Sequence

from anyascii import anyascii

from camo_datasets.engine.edits import Edit
from camo_datasets.restore.lexicon import UNLISTED, Lexicon, foreign_words, normalize
from camo_datasets.restore.plain import CLOSERS, FANCY

WEAK_GAIN = 0.4  # Enough only in a text that is clearly camouflaged.
_NAME = 1.2

_HANDLE = re.compile(r"\.?@[A-Za-z0-9_]+").fullmatch
_STRETCHED = re.compile(r"(.)\1\1").search
_COMPOUND = re.compile(r"(\w+?)[-/_'’()](\w+)(?:\.[a-z]+)?").fullmatch
_CODE = re.compile(r"[0-9]{2,}[a-z]+|[a-z]+([0-9])(?!\1)[0-9]+s?|[a-z]{1,2}[0-9]|[a-z][&|+=*][a-z]").fullmatch


def tempered(gain: float, token: str, core: str, edits: Sequence[Edit], lexicon: Lexicon) -> float:
    """The gain to trust for these edits of a token. `core` is the token less the punctuation around it."""
    words = [word for edit in edits for word in anyascii(edit.replacement).lower().split()] or [""]
    rarest = max(lexicon.words.get(word, math.inf) for word in words)
    rude = not lexicon.abuse.isdisjoint(words)
    core, key = unicodedata.normalize("NFC", core), normalize(core)
    if _HANDLE(token.rstrip(CLOSERS)):
        # A handle is a name, unless it is the corpora's placeholder or its "@" is a glyph, as in "@sshole".
        return gain if words == ["user"] or (rude and edits[0].start == 0) else -math.inf
    if core.isascii() and core.isalpha():
        camel_case = len(words) > 1 and not (core[1:].islower() or core.isupper())
        cut_short = token.endswith(("…", "...")) and words[0].startswith(key)
        hashtag = token[0] == "#" and not _STRETCHED(key)
        if (camel_case or cut_short or hashtag) and not rude:
            return -math.inf
        name = core.istitle() and (len(words) > 1 or rarest + _NAME * rude > 4.5)
        acronym = len(core) < 5 and core[:3].isupper() and not rude
        return gain - _NAME * (name or acronym) - 0.3 * (len(core) < 4)
    if rude or words == ["user"] or (len(core) > 1 and FANCY(core)):
        return gain
    if core.isalpha():
        loan_word = key in foreign_words() or key in lexicon.costs
        doubtful = loan_word or len(core) == 1 or len(words[0]) < len(core) < 6 or (core.istitle() and rarest > 5.5)
    else:
        size = sum(map(len, words))
        scrap = size < 5 and (sum(map(str.isalpha, core)) < 2 or (core.isascii() and rarest > 2.5 + size))
        doubtful = scrap or bool(_CODE(key)) or _is_compound(key, lexicon)
    return min(gain, WEAK_GAIN) if doubtful or rarest == math.inf else gain


def _is_compound(key: str, lexicon: Lexicon) -> bool:
    """Whether both sides of a hyphen or the like are words: "e-mail" and "anti-malarial", but not "vac-cine"."""
    if not (parts := _COMPOUND(key)):
        return False
    return all(lexicon.costs.get(part, UNLISTED) < (7 if len(part) > 3 else 5.3) for part in parts.groups())
