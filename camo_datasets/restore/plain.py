"""How likely a token is to be ordinary writing, just as it stands."""

import regex

from camo_datasets.restore.lexicon import UNLISTED, Lexicon, foreign_words, normalize, unknown_cost

OPENERS = "\"'([{“‘«„¿¡*_@#"
CLOSERS = ".,!?:;\"')]}”’»…*_\ufffc\ufffd"
_EMOJI = r"[\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}\uFE0F\u200D--[©®Ⓜ🅰🅱🅾🅿ℹ]]"
LEAD = regex.compile(rf"(?V1)(?:\.\.+|[{regex.escape(OPENERS)}{_EMOJI}]){{0,8}}").match
TRAIL = regex.compile(rf"(?V1r)(?:&(?:amp|gt|lt);|[{regex.escape(CLOSERS)}™{_EMOJI}])*").match
UNITS = r"(?i:st|nd|rd|th|[ap]m|[kmbgxhd]|bn|ft|lbs?|[kmc][mgl]|[kmgt]b|[µμ][gml]|hrs?|yrs?|°[cf]?)"
_LETTERS = r"\p{L}[\p{L}\p{M}]*+(?:\p{Cf}++[\p{L}\p{M}]++)*+"
PIECES = regex.compile(
    rf"(?V1s)(?P<suffix>(?<=\w)['’][sS]\b)|(?P<word>{_LETTERS}(?:['’](?![sS]\b)[a-zA-Z]{{1,2}}\b)?)"
    rf"|(?P<number>[0-9]+(?:[.,:/][0-9]+)*(?:{UNITS}\b)?)|(?P<emoji>{_EMOJI}+|&(?:amp|gt|lt);)|(?P<symbol>(.)\6*)"
).finditer
_LATIN = regex.compile(r"[\p{Latin}\p{M}']+").fullmatch
_SCRIPTS = r"\p{Cyrillic} \p{Greek} \p{Armenian} \p{Georgian} \p{Lo}"
_ONE_SCRIPT = regex.compile("|".join(rf"[{script}\p{{M}}]+" for script in _SCRIPTS.split())).fullmatch
FANCY = regex.compile(r"[\p{Cf}\p{dt=Font}Ａ-Ｚａ-ｚᴀ-ᴢ⒜-ⓩ🄐-🄩🄰-🅉🅐-🅩🅰-🆉]|\p{M}{2}").search
_COSTS_BETWEEN_WORDS = {"-": 0.8, "’—–…": 1.0, "'": 1.2, "‘/": 1.5, ".": 1.8, ",": 2.0, "_": 2.2, "`": 2.5}
_BETWEEN_WORDS = {symbol: cost for symbols, cost in _COSTS_BETWEEN_WORDS.items() for symbol in symbols}


def in_other_script(word: str) -> bool:
    """Whether a word is written wholly in one script that isn't Latin."""
    return not word.isascii() and bool(_ONE_SCRIPT(word))


def word_cost(word: str, lexicon: Lexicon) -> float:
    key = normalize(word)
    if "'" in key and key not in lexicon.costs:  # An elision, as in "qu'il".
        return sum(word_cost(part, lexicon) + 0.6 for part in key.split("'"))
    if word.isascii():
        cost = lexicon.costs.get(key)
        if cost is None:
            return min(unknown_cost(key), lexicon.words.get(key, UNLISTED) + 1)
        return min(cost, lexicon.words.get(key, UNLISTED) + 1.2)
    strange = len(key) - len(key.encode("ascii", "ignore"))
    if FANCY(key):
        return unknown_cost(key) + 4 + 2.5 * strange
    listed = min(lexicon.costs.get(key, UNLISTED) - 0.5, foreign_words().get(key, UNLISTED) + 1)
    if in_other_script(word):
        return min(listed, 5.0 + strange)
    if _LATIN(key):
        return min(listed, unknown_cost(key) + 1.5 * strange - len(lexicon.accents.intersection(key)))
    return unknown_cost(key) + 1.5 + 2 * strange


def pieces(token: str, lexicon: Lexicon) -> list[tuple[int, int, bool, float]]:
    """Cut a token into words, numbers and symbols: the start, end, whether it is a word, and cost of each."""
    lead, trail = edges(token)
    found = []
    for piece in PIECES(token):
        start, end = piece.span()
        kind = piece.lastgroup
        if kind == "word":
            # "a" and "I" are common as words, but not as parts of a token.
            cost = max(word_cost(piece[0], lexicon), 3.0 if end < trail and not token[end].isspace() else 0.0)
        elif token[start].isspace():
            cost = 0.0
        elif kind == "number":
            cost = 2.5 + 1.5 * token[start - 1 : start].isalpha() + 1.5 * token[end : end + 1].isalpha()
        elif kind != "symbol" or token[start] == "\ufffd":
            cost = 1.0
        elif end <= lead or start >= trail:
            cost = 1.5 + 0.5 * (end - start) if token[start] in "*_[]{}" else 0.5 / (1 + (start > trail))
        elif end - start > 1 and token[start] in ".-?!":
            cost = 1.0 if token[start] in ".-" else 2.5
        else:
            cost = _BETWEEN_WORDS.get(token[start], 3.2) * (end - start)
        found.append((start, end, kind == "word", cost))
    return found


def edges(token: str) -> tuple[int, int]:
    """Where the punctuation that may open a word ends, and where that which may close it starts."""
    lead = 0 if token[0].isalnum() else LEAD(token).end()  # type: ignore[union-attr]
    return lead, len(token) if token[-1].isalnum() else TRAIL(token).start()  # type: ignore[union-attr]
