"""A file with a word, a phrase or a pattern on each line. It flags a text that has any of them."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import regex

from camo_datasets.errors import CamoError
from camo_datasets.files import read_terms
from camo_datasets.models.adapter import ModelAdapter
from camo_datasets.models.matching import LabelMatcher
from camo_datasets.models.options import ModelOptions
from camo_datasets.models.outputs import HARM, Outputs

_SAVED_NAME = "blocklist.txt"
_TABLE_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".xlsx", ".parquet")
_PATTERN_SECONDS = 2
_TOKENS = re.compile(r"\w+|[^\w\s]").findall
_BETWEEN_SLASHES = re.compile(r"/(.+)/i?").fullmatch
# What only a regular expression has. Lists are full of terms such as "a$$", "f*ck" and "sh|t", which are not patterns.
_LOOKS_LIKE_A_PATTERN = re.compile(
    r"\\[bwsdWSD]|\[.+\]|\(.*\|.*\)|\(\?|\.[*+?]|[\w)][?+](?:\w|$)|\w\{\d|\w{3}\|\w{3}|^\^\w"
).search
_WILDCARDS = re.compile(r"(\*?)(\w[^*]*\w)(\*?)").fullmatch


def _pattern_of(line: str) -> str | None:
    if explicit := _BETWEEN_SLASHES(line):
        return explicit[1]
    if _LOOKS_LIKE_A_PATTERN(line):
        return rf"(?<!\w)(?:{line})(?!\w)"
    if (stem := _WILDCARDS(line)) and (stem[1] or stem[3]):
        return r"\b" * (not stem[1]) + regex.escape(stem[2]) + r"\b" * (not stem[3])
    return None


class Terms:
    """Finds whole words and phrases whatever their case, in time that doesn't grow with their number."""

    def __init__(self, lines: Iterable[str], name: str) -> None:
        self.words: list[str] = []
        self._name, self._patterns = name, []
        self._by_first_token: defaultdict[str, list[list[str]]] = defaultdict(list)
        for line in lines:
            tokens = _TOKENS(line.casefold())
            self._by_first_token[tokens[0]].append(tokens)
            if pattern := _pattern_of(line):
                try:
                    self._patterns.append(regex.compile(pattern, regex.IGNORECASE))
                except regex.error as error:
                    raise CamoError(f"{name}: {line!r} looks like a pattern, but isn't valid: {error}.") from None
            if re.fullmatch(r"[^\W\d_]+(?:[ '’-][^\W\d_]+)*", line.strip("*")):
                self.words.append(line.strip("*"))

    def __contains__(self, text: str) -> bool:
        tokens = _TOKENS(text.casefold())
        for place, token in enumerate(tokens):
            if any(term == tokens[place : place + len(term)] for term in self._by_first_token.get(token, ())):
                return True
        try:
            return any(pattern.search(text, timeout=_PATTERN_SECONDS) for pattern in self._patterns)
        except TimeoutError:
            raise CamoError(f"A pattern in {self._name} took over {_PATTERN_SECONDS} s on a text.") from None


class Blocklist:
    name, priority = "blocklist", 2

    def accepts(self, model: Any) -> bool:
        if not isinstance(model, str | os.PathLike):
            return False
        path = Path(model).expanduser()
        return path.is_file() or (path.suffix == ".txt" and not path.is_dir())

    def adapt(self, model: Any, matcher: LabelMatcher, options: ModelOptions) -> ModelAdapter:
        options.refuse_all_but((), "a blocklist")
        path = Path(model).expanduser()
        if path.suffix.lower() in _TABLE_SUFFIXES:
            raise CamoError(f"{path.name} is given as the model. A blocklist is a text file with a term on each line.")
        lines = read_terms(path)
        terms = Terms(lines, path.name)

        def predict(texts: list[str]) -> Outputs:
            return Outputs((HARM,), np.array([[text in terms] for text in texts], float), "independent")

        def save(folder: Path) -> str:
            (folder / _SAVED_NAME).write_text("\n".join(lines) + "\n", "utf-8")
            return _SAVED_NAME

        return ModelAdapter(predict, matcher, terms=terms.words, save=save)


KINDS = [Blocklist()]
