"""The likeliest reading of one token, and how much likelier it is than the token as written."""

import re
from functools import lru_cache
from typing import NamedTuple

import regex

from camo_datasets.engine.edits import Edit, apply_edits
from camo_datasets.restore.caution import WEAK_GAIN, tempered
from camo_datasets.restore.glyphs import ANY, Glyphs
from camo_datasets.restore.lattice import Lattice, Literal, Path
from camo_datasets.restore.lexicon import UNLISTED, Lexicon, foreign_words, normalize, unknown_cost
from camo_datasets.restore.plain import CLOSERS, FANCY, OPENERS, UNITS, in_other_script, pieces
from camo_datasets.restore.rendering import word_edits
from camo_datasets.restore.separators import unpadded, variants
from camo_datasets.restore.spelling import completed, reordered, unmasked

LEAST_GAIN = -1.0  # No text is suspect enough for a reading that gains less.
_LONGEST_TOKEN = 80
_TRUSTED = 6.0  # A word commoner than this is never a misspelling.
_HASHTAG_JOINT = 0.3
_SPACED_JOINT = 1.5

_QUOTES = OPENERS.replace("@", "").replace("#", "")
_ORDINARY = re.compile(
    r"#(?!.*(.)\1\1)[A-Za-z]{10,}[0-9]*|#[A-Za-z]{4,}[0-9]{2,}"
    r"|&(?:amp|gt|lt);?|(?:[A-Z]\.){1,2}[A-Z]|[A-Z]{1,3}-?[0-9]{2,}s?"
    rf"|(?:[-+~<>#v]|(?:US|Rs)?[$€£¥₹]?)[0-9]++(?:[-+.,:/x%$€–][0-9]*+)*+(?:{UNITS}|[spT])?"
).fullmatch
_MAY_HOLD_WORD = regex.compile(r"[\p{L}\p{N}\p{Other_Alphabetic}]|[|/\\]\S{3}|[\u2100-\u23ff]\S").search
# Any handle but those that may be the "@USER" placeholder or begin with "@ss".
_HANDLE = re.compile(r"[-.]?@(?![userv35z_]+\b|[s5]{2})\w+[.,!?:]*", re.ASCII | re.IGNORECASE).fullmatch
_PLAIN_TAG = re.compile(r"#(?!.*(.)\1\1)[A-Za-z]+[.,!?:]*").fullmatch
_PLAIN_WORD = re.compile(r"(?i:(?!(?:.*(?:(.)(?=\1)|[vz]|ph|rn)){2}))[A-Za-z][a-z]*[.,?:;]?").fullmatch
_PHRASE = re.compile(r"(?:[0-9]+-)?[a-z]{4,}(?:[-/—][a-z]{4,})*(?:'s|-[0-9]+)?").fullmatch
_PHRASE_WORDS = re.compile("[a-z]{4,}").findall


class Reading(NamedTuple):
    gain: float = 0.0  # What the edits take off the token's cost.
    edits: tuple[Edit, ...] = ()
    native: int = 0  # 1 for a common word of the language, -1 for a word of another.
    # What the token would add to a word that spaces have cut up, and what it costs to read that as a word instead.
    fragment: Literal = (0.0, 0, 0, "")


class Decoder:
    def __init__(self, lexicon: Lexicon, glyphs: Glyphs) -> None:
        self.lexicon, self._glyphs, self._foreign = lexicon, glyphs, foreign_words()
        self._cached = lru_cache(maxsize=50_000)(self._read)

    def read_all(self, tokens: list[str]) -> list[Reading]:
        all_short = max(map(len, tokens), default=0) <= _LONGEST_TOKEN
        return list(map(self._cached if all_short else self.read, tokens))

    def read(self, token: str) -> Reading:
        if len(token) <= _LONGEST_TOKEN:
            return self._cached(token)
        # Only padding makes a word this long.
        bare = "".join(map(token.__getitem__, unpadded(token)))
        reading = self._cached(bare) if len(bare) <= _LONGEST_TOKEN else Reading()
        if reading.gain <= 0 and reading.native <= 0:
            return Reading()
        word = apply_edits(bare, reading.edits if reading.gain > 0 else ())
        padded = token.strip(CLOSERS) != word.strip(CLOSERS)
        return Reading(_LONGEST_TOKEN, (Edit(0, len(token), word, "separators"),) * padded)

    def written_cost(self, token: str) -> float:
        """The cost of a token taken at face value."""
        return sum(piece[3] for piece in pieces(token[:_LONGEST_TOKEN], self.lexicon))

    def _read(self, token: str) -> Reading:
        opened = token.lstrip(OPENERS)
        core = opened.rstrip(CLOSERS)
        key = normalize(core)
        cost = self.lexicon.costs.get(key, UNLISTED)
        abroad = self._foreign.get(key, UNLISTED)
        foreign = (abroad < 6 and abroad < cost - 1.5) or in_other_script(core)
        native = -1 if foreign else int(cost < 5 and core.isalpha())
        lead = len(token) - len(opened)
        alone = cost if cost < UNLISTED else unknown_cost(key)
        fragment = (alone, lead, lead + len(core), key if key.isalpha() else "")
        if self._is_plain(token, core, key, cost) or len(places := unpadded(token)) < (1 if FANCY(token) else 2):
            return Reading(0.0, (), native, fragment)

        written = self.written_cost(token)
        if cost < UNLISTED and core.isascii() and "*" not in token:
            # The rarer a listed word is, the likelier it is a misspelling.
            written = min(written, cost + 0.5 * (len(token) - len(core))) + 0.5 * max(cost - _TRUSTED, 0)
        is_word = core.isascii() and core.isalpha() and not _may_hide_letters(token)
        best = written - (WEAK_GAIN if is_word else LEAST_GAIN)
        edits: tuple[Edit, ...] = ()
        for variant in variants(token, places):
            lattice = Lattice("".join(map(token.__getitem__, variant.places)), self._glyphs, self.lexicon)
            hashtag = lattice.token[0] == "#" and len(lattice.token) > 6
            joint = _SPACED_JOINT if variant.spaced else _HASHTAG_JOINT if hashtag else None
            literals = lattice.literals()
            least, start, end, letters = literals[0]
            path = self._best_path(lattice, literals, best - variant.cost, joint)
            if path:
                best, edits = path.cost + variant.cost, word_edits(token, variant, path.words, self.lexicon)
            if not variant.technique and start < end:
                fragment = (min(best, written) - least, places[start], places[end - 1] + 1, letters)
            convincing = path and path.cost < min(least, len(letters)) + _TRUSTED
            if convincing and not variant.spaced and len(token) - len(lattice.token) > 2:
                break
        gain = tempered(written - best, token, core, edits, self.lexicon) if edits else 0.0
        return Reading(gain, edits, native, fragment)

    def _is_plain(self, token: str, core: str, key: str, cost: float) -> bool:
        if cost < _TRUSTED and key.replace("'", "").isalpha() and (len(core) > 3 or not _may_hide_letters(token)):
            return core.isascii() or not FANCY(core)
        if core.isascii() and core.isalpha() and cost < _TRUSTED + max(0.7 * (len(core) > 6), token.istitle()):
            return len(core) > 3 or not _may_hide_letters(token)  # Few misspelt names or long words are this common.
        if _PHRASE(key) and all(self.lexicon.costs.get(word, UNLISTED) < _TRUSTED for word in _PHRASE_WORDS(key)):
            return True
        if _HANDLE(token):
            return "a" + key not in self.lexicon.abuse
        return bool(_ORDINARY(token.lstrip(_QUOTES).rstrip(CLOSERS))) or not _MAY_HOLD_WORD(token)

    def _best_path(self, lattice: Lattice, literals: list[Literal], limit: float, joint: float | None) -> Path | None:
        lexicon = self.lexicon
        least, start, end, letters = literals[0]
        if least + 1.5 >= limit:
            return None
        # Quick guesses come first. They settle most tokens, and bound the search for the rest.
        guesses = [(limit, 0, 0, "")]
        guesses += [(c + lattice.word_cost(w, s, e), s, e, w) for c, s, e, w in literals if w in lexicon.words]
        guesses += unmasked(lattice.token, lexicon)
        settled = min(guesses)[0] < least + 5.3 and ANY not in letters
        if not settled and len(letters) > 2:
            exact = letters == lattice.token[start:end].lower()
            if ANY not in letters and not exact:
                cost = min(unknown_cost(letters), lexicon.costs.get(letters, UNLISTED) + 0.5)
                guesses.append((least + cost + 0.3, start, end, letters))
            mended = completed(letters, lexicon, split=exact and lattice.token[0] not in "#@")
            guesses += [(least + cost + (0 if exact else 2), start, end, word) for cost, word in mended]
            for cost, start, end, letters in literals:
                guesses += [(cost + extra, start, end, word) for extra, word in reordered(letters, lexicon, exact)]
        cost, start, end, word = min(guesses)
        # With one repeat or look-alike at most, plain letters have no readings beyond the guesses.
        plain = _PLAIN_TAG(lattice.token) or _PLAIN_WORD(lattice.token)
        path = None if settled or plain else lattice.search(cost, joint)
        return path or (Path(cost, ((start, end, word),)) if word else None)


def _may_hide_letters(token: str) -> bool:
    return "*" in token or token[0] in "@#_"
