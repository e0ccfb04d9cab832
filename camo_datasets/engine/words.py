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
_LONGEST_WORD = 100


@dataclass(slots=True)
class Token:
    word: str  # The part to camouflage, with its accents composed; empty if there is none.
    start: int  # Where that part is in the token: "Trump's" and "l'idiot" have more around it.
    end: int
    keyword: str  # The word in lower case; empty if it can't be a keyword.
    term: str  # What YAKE counts: singular and plural are one.
    is_content: bool  # Not a stop word.
    is_word: bool  # Not a number or a code.
    casing: int  # 1 for a capitalised word, 2 for an acronym.


def _read_token(lang: str, language: Language, token: str) -> Token:
    start, end, marks = 0, len(token), 0
    if not (is_word := token.isalpha()):
        if lang == "en":
            end = len(_ENDING.sub("", token)) or end
        elif article := _ARTICLE.match(token):
            start = article.end()
        token = unicodedata.normalize("NFC", token[start:end])
        marks = sum(map(token.count, _PUNCTUATION.intersection(token)))
        is_word = token.translate(_MARKS).isalpha() and len(_PUNCTUATION.intersection(token)) <= 1
    lower = token.lower()
    term = lower[:-1] if len(lower) > 3 and lower[-1] == "s" else lower
    is_content = not (lower in language.stop_words or term in language.stop_words or len(term) - marks < 3)
    casing = 2 if token.isupper() and not marks else int(token[0].isupper() and token[1:].islower())
    word = token if is_word and 2 <= len(token) <= _LONGEST_WORD and language.has_letter(token) else ""
    return Token(word, start, end, lower if word and is_content else "", term, is_content, is_word, casing)


@cache
def _tokens(lang: str) -> Memo[Token]:
    return Memo(partial(_read_token, lang, get_language(lang)))


def blank_links(text: str) -> str:
    """The text with each link and e-mail address overwritten, so that no word is found in one."""
    links = link_spans(text)
    return apply_edits(text, [Edit(start, end, "_" * (end - start), "") for start, end in links]) if links else text


def split_words(text: str, lang: str) -> tuple[list[str], list[Token]]:
    """The text as gaps and tokens in turn, and what each token is. Links and `&amp;` are blanked into the gaps."""
    text = blank_links(text)
    if "&" in text:
        text = text.replace("&amp;", "_____").replace("&gt;", "____").replace("&lt;", "____")
    parts = _SPLIT_ASCII(text) if text.isascii() else _SPLIT(text)
    tokens = _tokens(lang)
    return parts, [tokens[part] for part in parts[1::2]]
