"""The explanations by which a token means just what it says: it is a word, a name, an id, code, markup, and so on."""

import re
from collections.abc import Iterator

import regex
from anyascii import anyascii

from camo_datasets.restore.characters import (
    APOSTROPHES,
    EMOJI,
    ESCAPE,
    MARKUP,
    PADDING,
    UNUSUAL_EDGES,
    edges,
    has_letter_run,
    is_usual_sign,
    shorten_runs,
    unescape_letters,
)
from camo_datasets.restore.explanation import Explanation
from camo_datasets.restore.lexicon import UNLISTED, Lexicon, fold, foreign_words, normalize
from camo_datasets.restore.spelling import split_up
from camo_datasets.restore.weights import Steps, repeated

_UNITS = r"(?i:st|nd|rd|th|[ap]m|[kmbgxhdsp]|bn|ft|lbs?|[kmc][mgl]|[kmgt]b|[µμ][gml]|hrs?|yrs?|mins?|°[cf]?)"
_PIECES = regex.compile(
    rf"(?V1s)(?P<markup>{MARKUP}|{ESCAPE})|(?P<suffix>(?<=\w)[{APOSTROPHES}][sS]\b)|(?P<emoji>{EMOJI}+|[0-9#*]\uFE0F?\u20E3)"
    r"|(?P<word>[\p{Latin}\p{Greek}\p{Cyrillic}\p{dt=Font}&&\p{L}][\p{L}\p{M}--\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]*+"
    rf"(?:[{APOSTROPHES}](?![sS]\b)[a-zA-Z]{{1,2}}\b)?"
    r"|\p{L}[\p{L}\p{M}\u200c\u200d--\p{Latin}]*+)"
    rf"|(?P<number>[0-9]+(?:[.,:/e][0-9]+)*(?:{_UNITS}\b)?)|(?P<space>\s+)|(?P<symbol>(?P<same>.)(?P=same)*+)"
)
_LATIN = regex.compile(r"[\p{Latin}\p{M}']+").fullmatch
_ONE_SCRIPT = regex.compile(
    "|".join(rf"[\p{{{script}}}\p{{M}}\p{{Cf}}ー]+" for script in ("Cyrillic", "Greek", "Armenian", "Georgian", "Lo"))
).fullmatch
_FONT = regex.compile(r"[\p{dt=Font}Ａ-Ｚａ-ｚᴀ-ᴢ⒜-ⓩ]|\p{M}{2}").search
_ENDINGS = ("s", "es", "ed", "ly", "ing")
_HUMPS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_JOINERS = {"-": "hyphen", "—": "dash", "–": "dash", "…": "dash", "/": "slash"} | dict.fromkeys(
    APOSTROPHES, "apostrophe"
)
_JOINERS |= (
    {".": "full_stop", "_": "underscore"}
    | dict.fromkeys(",;:!?", "missing_gap")
    | dict.fromkeys('()[]{}=<>+"', "operator")
)
# Shapes of a whole token, less the punctuation around it, that explain it however its pieces look.
_SHAPES: dict[str, re.Pattern[str] | regex.Pattern[str]] = {
    "hex_id": re.compile(r"0x[0-9a-fA-F]+|(?=.*\d)(?:[0-9a-f]{6,}|[0-9A-F]{6,})(?:-[0-9a-fA-F]+)*"),
    "capitals_id": re.compile(r"(?=.*\d)(?=.*[A-Z])[A-Z0-9]+(?:[-_:][A-Z0-9]+)*s?"),
    "mixed_id": re.compile(r"(?=.*\d)(?=.*[a-z].*[A-Z])[\w-]{7,}", re.ASCII),
    "short_code": re.compile(r"[A-Za-z]{1,3}\d{1,4}[a-z]?"),
    "redaction": re.compile(r"[A-Z]\*{2,}"),
    "lower_case_redaction": re.compile(r"[a-z]\*{2,}"),
    "abbreviation": re.compile(r"(?:[A-Za-z]\.){1,2}[A-Za-z]|(?:[A-Z]\.){3,}[A-Z]|[A-Za-z][&/][A-Za-z]{1,2}"),
    "listed_letters": re.compile(r"\w(?:(?:,|;| \|| [-+*/=]) \w)+"),
    "call": re.compile(r"\w+\([\w,+-]{0,3}(?:\)[-+*/]\w+\([\w,+-]{0,3})*"),
    "face": re.compile(r"[^a-zA-Z0-9]{2,8}\)[^a-zA-Z0-9]{1,3}|([^a-zA-Z0-9])[^a-zA-Z0-9]{1,3}\1"),
    # UTF-8 that was decoded as Windows-1252, as in "donâ€™t".
    "mojibake": re.compile(r".*[Â-Åâð][\x80-\xbf€‚ƒ„†‡ˆ‰Š‹ŒŽ˜š›œžŸ].*"),
    "variable": re.compile(r"\$[a-z_]+|(?:%[-\d.]*[sdrfx]\W{0,2})+"),
    "formula": regex.compile(
        r"(?=.*\p{Greek})(?:\p{Greek}{1,2}[A-Za-z][²³\d]*|[A-Za-z]\p{Greek}\d*|[A-Z]{2,4}\p{Greek})"
    ),
}
_LONGEST_WORD = 40
_SHORT_WORD = 3

_Account = tuple[float, Steps]  # The cost leaves out that of the steps.


def _case(word: str) -> str:
    if word.istitle():
        return "name"
    return "capitals" if word.isupper() else "lower_case" if word.islower() else "odd_case"


def _listed(word: str, key: str, lexicon: Lexicon) -> Iterator[_Account]:
    """It is in this language's word list, or in another's."""
    cost = lexicon.costs.get(key, UNLISTED)
    if cost < UNLISTED:
        doubts = {
            "rarity": lexicon.rarity(cost),
            "short": len(key) <= _SHORT_WORD,
            "listed_only": bool(lexicon.dictionary_steps(key)),
            "letter_run": bool(has_letter_run(key)),
        }
        yield cost, (f"listed_{_case(word)}", *repeated(doubts))
    elif "'" in key:  # An elision, as in "qu'il".
        yield sum(lexicon.costs.get(part, UNLISTED) for part in key.split("'")), ("word", "apostrophe")
    if (abroad := foreign_words().get(key, UNLISTED)) < cost:
        kind = "foreign_word" if key.isascii() else "accented_foreign_word" if _LATIN(key) else "other_script_word"
        yield abroad, (kind,)


def _unlisted(word: str, key: str, lexicon: Lexicon) -> Iterator[_Account]:
    """It is a word that no list has, and its letters say how likely that is."""
    folded = fold(key)
    if strange := sum(letter not in lexicon.letters for letter in folded.replace("'", "")):
        if _ONE_SCRIPT(word) or (_LATIN(word) and lexicon.language.script != "Latin"):
            yield 0.0, repeated({"other_script": 1, "other_script_letter": strange})
        else:
            yield 0.0, repeated({"mixed_scripts": 1, "odd_letter": strange, "mixed_letter": len(key)})
        return
    oddities = {
        "unlisted_accent": sum(letter not in lexicon.letters and letter not in lexicon.accents for letter in key),
        "letter_run": bool(has_letter_run(key)),
        "unlikely_spelling": round(lexicon.spelling_cost(folded)),
        "unlisted_letter": len(key),
    }
    yield 0.0, (f"unlisted_{_case(word)}", *repeated(oddities))


def _derived(word: str, key: str, lexicon: Lexicon) -> Iterator[_Account]:
    """It is made of listed words: an inflection, an identifier in camel case, or a compound."""
    costs = lexicon.costs
    if _case(word) == "odd_case" and (humps := [hump.lower() for hump in _HUMPS.findall(word)]):
        cost = sum(min(costs.get(hump, UNLISTED), lexicon.spelling_cost(hump)) for hump in humps)
        yield cost, repeated({"camel_case": 1, "hump": len(humps)})
    elif key not in costs:
        for ending in _ENDINGS:
            if key.endswith(ending) and (stem := key.removesuffix(ending)) in costs:
                yield costs[stem], ("inflected",)
        if len(parts := split_up(key, lexicon)) == 2:
            commonest = lexicon.weights.settings["commonest_compound_part"]
            yield sum(max(costs[part], commonest) for part in parts), ("compound",)


def _word(word: str, lexicon: Lexicon) -> list[_Account]:
    """The rival accounts of a run of letters."""
    if len(word) > _LONGEST_WORD and len(word := shorten_runs(word)) > _LONGEST_WORD:
        return [(0.0, ("odd_letter",) * len(word) if _LATIN(word) or _FONT(word) else ("other_script",))]
    key = normalize(word)
    if not word.isascii() and _FONT(word):
        return [(lexicon.spelling_cost(fold(normalize(anyascii(word)))), ("odd_letter",) * len(key))]
    if lexicon.is_trusted(key):
        return [(lexicon.costs[key], ("word",))]
    key = key if key in lexicon.costs else shorten_runs(key)
    accounts = list(_listed(word, key, lexicon))
    if lexicon.costs.get(key, UNLISTED) >= lexicon.weights.settings["rare_from"]:
        accounts += _unlisted(word, key, lexicon)
        accounts += _derived(word, key, lexicon) if lexicon.letters.issuperset(key.replace("'", "")) else ()
    return accounts


def _symbol(token: str, start: int, end: int, lead: int, trail: int) -> Steps:
    symbol = token[start]
    if PADDING.match(symbol):
        return ("invisible",)
    if end <= lead or start >= trail:
        return ("edge_punctuation",) * (end == lead or start == trail) + ("edge_symbol",) * (symbol in UNUSUAL_EDGES)
    if end - start > 1 and symbol in ".-?!":
        return ("dash",)
    kind = "inner_symbol" if symbol.isascii() else "inner_sign" if is_usual_sign(symbol) else "rare_sign"
    return (_JOINERS.get(symbol, kind),) * (end - start)


def _piece_by_piece(token: str, lead: int, trail: int, lexicon: Lexicon) -> tuple[list[_Account], list[str]]:
    """The token as a row of words, numbers and symbols. It gives the rival accounts of the last word, and the words."""
    cost, steps, words = 0.0, list[str](), list[str]()
    rivals: list[_Account] = [(0.0, ())]
    for piece in _PIECES.finditer(token):
        kind, (start, end) = piece.lastgroup, piece.span()
        if kind == "word":
            earlier = min(rivals, key=lambda account: account[0] + lexicon.weights.cost(account[1]))
            cost += earlier[0]
            steps += earlier[1]
            rivals = _word(piece[0], lexicon)
            words.append(normalize(piece[0][:_LONGEST_WORD]))
            steps += ["lone_letter"] * (end - start == 1 and trail - lead > 1)
        elif kind == "symbol":
            steps += _symbol(token, start, end, lead, trail)
        elif kind in ("number", "emoji"):
            before, after = token[start - 1 : start].isalpha(), token[end : end + 1].isalpha()
            steps += repeated({kind: 1, f"{kind}_after_letter": before, f"{kind}_before_letter": after})
        elif kind == "markup" and unescape_letters(piece[0]).isalpha():
            steps.append("invisible")  # An escaped letter is as odd as that.
        elif kind != "space":
            steps.append(str(kind))
    return [(cost + own, (*steps, *own_steps)) for own, own_steps in rivals], words


def _by_shape(token: str, lead: int, trail: int) -> Iterator[_Account]:
    core = token[lead : len(token.rstrip(".,!?:;\"')")) if "*" in token else trail]
    names = []
    if len(core) <= 2 * _LONGEST_WORD and not (core.isascii() and core.isalpha()):
        names = [name for name, shape in _SHAPES.items() if shape.fullmatch(core)]
    if token[lead - 1 : lead] in ("@", "#") and core.replace("_", "").isalnum() and core.isascii():
        names.append("handle" if token[lead - 1] == "@" else "hashtag")
    for name in names:
        has_run = core.isalpha() and bool(has_letter_run(core))
        yield 0.0, repeated({name: 1, f"{name}_character": len(core), "letter_run": has_run})
    if not any(map(str.isalnum, token)) and not _FONT(token):
        yield 0.0, ("only_symbols",)


def as_written(token: str, lexicon: Lexicon) -> list[Explanation]:
    """The token's innocent explanations, the likeliest first."""
    lead, trail = edges(token)
    accounts, words = _piece_by_piece(token, lead, trail, lexicon)
    accounts += _by_shape(token, lead, trail)
    cost = lexicon.weights.cost
    return sorted(Explanation(own + cost(steps), steps, tuple(words), text=token) for own, steps in accounts)
