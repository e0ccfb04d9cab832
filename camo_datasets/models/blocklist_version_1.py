"""Reads the blocklist in a guard folder of format 1, whose lines had another syntax."""

import re
from pathlib import Path

import regex

from camo_datasets.errors import CamoError
from camo_datasets.files import PathLike
from camo_datasets.models.folding import fold
from camo_datasets.models.term_syntax import literal_line
from camo_datasets.models.terms import Terms
from camo_datasets.term_lists import read_text

# These are the rules of format 1, so they never change.
_COMMENT = re.compile("#+( |$)").match
_TOKENS = re.compile(r"\w+|[^\w\s]").findall
_BETWEEN_SLASHES = re.compile(r"/(.+)/i?").fullmatch
_BARE_PATTERN = re.compile(
    r"\\[bwsdWSD]|\[.+\]|\(.*\|.*\)|\(\?|\.[*+?]|[\w)][?+](?:\w|$)|\w\{\d|\w{3}\|\w{3}|^\^\w"
).search
_WILDCARDS = re.compile(r"(?P<open_start>\*?)(?P<text>\w[^*]*\w)(?P<open_end>\*?)").fullmatch
_PLAIN_WORDS = re.compile(r"[\w ]+").fullmatch
_IS_WORD = re.compile(r"\w").match
# This is what `re` means by \w. To `regex`, which runs the patterns, a mark is a word character too.
_WORD_CHARACTER = r"[\p{L}\p{N}_]"
_CONTROL = regex.compile(r"\p{Cc}")


def read_version_1(path: PathLike) -> Terms:
    """Reads the terms of a format 1 blocklist.txt, rewritten in today's syntax so that they match what they matched."""
    file = Path(path).expanduser()
    lines = [" ".join(line.split()) for line in read_text(file).splitlines()]
    lines = [line for line in lines if line and not _COMMENT(line)]
    if not lines:
        raise CamoError(f"{file} has no terms.")
    return Terms(rewritten for line in lines for rewritten in _rewrite(line))


def _rewrite(line: str) -> list[str]:
    """Every line matched its own characters, and some were a pattern or a wildcard as well."""
    tokens = _TOKENS(line)
    if slashed := _BETWEEN_SLASHES(line):
        return _patterns(slashed[1], _with_any_spacing(tokens))
    if _BARE_PATTERN(line):
        return _patterns(rf"(?<!\w)(?:{line})(?!\w)", _with_any_spacing(tokens))
    if (stem := _WILDCARDS(line)) and (stem["open_start"] or stem["open_end"]):
        if _PLAIN_WORDS(stem["text"]):
            return [line]
        before = "" if stem["open_start"] else r"\b"
        after = "" if stem["open_end"] else r"\b"
        wildcard = before + regex.escape(stem["text"]) + after
        return _patterns(wildcard, _with_any_spacing(tokens))
    if not fold(line) or _CONTROL.search(line):
        return _patterns(_with_any_spacing(tokens))
    if len(tokens) == 1 or _PLAIN_WORDS(line):
        return [literal_line(line)]
    return [literal_line(line), *_patterns(_with_any_spacing(tokens))]


def _patterns(*sources: str) -> list[str]:
    return [f"/{_CONTROL.sub(_escape, source)}/" for source in sources]


def _with_any_spacing(tokens: list[str]) -> str:
    """Spaces around punctuation didn't count, so "f*ck" matched "f * ck"."""
    parts = [
        rf"(?<!{_WORD_CHARACTER}){token}(?!{_WORD_CHARACTER})" if _IS_WORD(token) else regex.escape(token)
        for token in tokens
    ]
    return "(?f)" + r"\s*".join(parts)


def _escape(control: regex.Match[str]) -> str:
    return rf"\x{ord(control[0]):02x}"
