"""Splits a text into words, and says which of them can be camouflaged."""

import re
import string
import unicodedata
from dataclasses import dataclass
from functools import cache, partial

from camo_datasets.engine.edits import Edit, apply_edits
from camo_datasets.engine.languages import Language, get_language
from camo_datasets.engine.memo import Memo
from camo_datasets.engine.protect import link_spans

_RUN = r"[^\W_]++(?:[\u0300-\u036f]++[^\W_]*+)*+"
_SPLIT = re.compile(rf"({_RUN}(?:[-.'’]{_RUN})*+)").split
_SPLIT_ASCII = re.compile(r"([A-Za-z0-9]++(?:[-.'][A-Za-z0-9]++)*+)").split
_ENDING = re.compile(r"(?:n['’]t|['’](?:s|d|m|ll|re|ve))$")
_ARTICLE = re.compile(r"(?:[cdjlmnst]|qu|un|(?:a|da|de|ne|su)ll)['’](?=\w)", re.IGNORECASE)
_PUNCTUATION = frozenset(string.punctuation)
_MARKS = str.maketrans("", "", "-.'’")
_ENTITIES = ("&amp;", "&gt;", "&lt;")
_SHORTEST_WORD = 2
_LONGEST_WORD = 100
_SHORTEST_CONTENT_WORD = 3  # YAKE takes a shorter word for a stop word, and drops no plural "s" from one this short.

# These are the values of `Token.casing`.
UNCASED = 0
CAPITALISED = 1
ACRONYM = 2


@dataclass(slots=True)
class Token:
    """What is known of a run of letters and digits, wherever it stands.

    Attributes:
        word: The part to camouflage, with its accents composed. It is empty if there is none.
        start: Where that part starts in the token. "Trump's" and "l'idiot" have more around it.
        end: Where that part ends.
        keyword: The word in lower case. It is empty if the word can't be a keyword.
        term: What YAKE counts, which is the same for the singular and the plural.
        is_content: False for a stop word.
        is_word: False for a number or a code.
        casing: `UNCASED`, `CAPITALISED` or `ACRONYM`.
    """

    word: str
    start: int
    end: int
    keyword: str
    term: str
    is_content: bool
    is_word: bool
    casing: int


def _without_clitics(token: str, lang: str) -> tuple[int, int]:
    """Returns the span that is left without an English ending, such as 's, or another language's article."""
    if lang == "en":
        return 0, len(_ENDING.sub("", token)) or len(token)
    article = _ARTICLE.match(token)
    return article.end() if article else 0, len(token)


def _casing(token: str, marks: int) -> int:
    if token.isupper() and not marks:
        return ACRONYM
    return CAPITALISED if token[0].isupper() and token[1:].islower() else UNCASED


def _read_token(lang: str, language: Language, token: str) -> Token:
    start = 0
    end = len(token)
    marks = 0
    is_word = token.isalpha()
    if not is_word:
        start, end = _without_clitics(token, lang)
        token = unicodedata.normalize("NFC", token[start:end])
        kinds_of_mark = _PUNCTUATION.intersection(token)
        marks = sum(map(token.count, kinds_of_mark))
        is_word = token.translate(_MARKS).isalpha() and len(kinds_of_mark) <= 1
    lower = token.lower()
    term = lower.removesuffix("s") if len(lower) > _SHORTEST_CONTENT_WORD else lower
    is_stop_word = lower in language.stop_words or term in language.stop_words
    is_content = not is_stop_word and len(term) - marks >= _SHORTEST_CONTENT_WORD
    can_be_camouflaged = is_word and _SHORTEST_WORD <= len(token) <= _LONGEST_WORD and language.has_letter(token)
    word = token if can_be_camouflaged else ""
    keyword = lower if word and is_content else ""
    return Token(word, start, end, keyword, term, is_content, is_word, _casing(token, marks))


@cache
def _tokens(lang: str) -> Memo[Token]:
    return Memo(partial(_read_token, lang, get_language(lang)))


def blank_links(text: str) -> str:
    """Overwrites each link and e-mail address, so that no word is found in one."""
    links = link_spans(text)
    if not links:
        return text
    return apply_edits(text, [Edit(start, end, "_" * (end - start), "") for start, end in links])


def split_words(text: str, lang: str) -> tuple[list[str], list[Token]]:
    """Returns the text's parts, which are gaps and tokens in turn, and what is known of each token.

    Links and entities such as `&amp;` are blanked, and so are in the gaps.
    """
    text = blank_links(text)
    if "&" in text:
        for entity in _ENTITIES:
            text = text.replace(entity, "_" * len(entity))
    parts = _SPLIT_ASCII(text) if text.isascii() else _SPLIT(text)
    return parts, list(map(_tokens(lang).__getitem__, parts[1::2]))
