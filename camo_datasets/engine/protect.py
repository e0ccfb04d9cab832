"""The parts of a text that are never edited."""

import re
from collections.abc import Iterable

import regex

from camo_datasets.engine.edits import Edit
from camo_datasets.errors import CamoError

_PATTERN_SECONDS = 2  # One pattern may take this long on one text. A sound one needs a fraction of that.
_INLINE_FLAGS = {"a": "ASCII", "i": "IGNORECASE", "m": "MULTILINE", "s": "DOTALL", "x": "VERBOSE"}

# Each alternative starts only at the start of a run, which keeps the search linear on any input.
_LINK = re.compile(
    r"(?:https?://|ftp://|(?<![\w.])www\.)\S+"
    r"|(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+"
    r"|(?<![\w.-])(?:[a-z0-9-]+\.)+(?:(?:com|org|net|edu|gov|io|co\.uk)\b(?:/\S*)?|[a-z]{2,4}/\S+)",
    re.IGNORECASE,
)
_MAY_HOLD_LINK = re.compile(r"\.(?<=\w\.)\w|://").search


def link_spans(text: str) -> list[tuple[int, int]]:
    """Returns where the links and e-mail addresses are."""
    if not _MAY_HOLD_LINK(text):
        return []
    return [link.span() for link in _LINK.finditer(text)]


def check_pattern(pattern: object) -> str:
    """Returns a user's pattern as text, which a results file can hold. A compiled one keeps its flags."""
    if isinstance(pattern, re.Pattern | regex.Pattern):
        library = re if isinstance(pattern, re.Pattern) else regex
        flags = "".join(letter for letter, name in _INLINE_FLAGS.items() if pattern.flags & getattr(library, name))
        pattern = f"(?{flags}){pattern.pattern}" if flags else pattern.pattern
    if not isinstance(pattern, str):
        raise CamoError(f"A protect pattern must be a regular expression, not {pattern!r}.")
    try:
        regex.compile(pattern)
    except regex.error as error:
        raise CamoError(f"The protect pattern {pattern!r} is not a regular expression: {error}.") from None
    return pattern


def protected_spans(text: str, patterns: Iterable[str]) -> list[tuple[int, int]]:
    """Returns where the user's patterns match."""
    spans = []
    for pattern in patterns:
        try:
            spans += [match.span() for match in regex.finditer(pattern, text, timeout=_PATTERN_SECONDS)]
        except TimeoutError:
            fix = "Simplify it: a repeat inside a repeat, as in (a+)+, can take for ever"
            raise CamoError(
                f"The protect pattern {pattern!r} took over {_PATTERN_SECONDS} s on a text. {fix}."
            ) from None
    return spans


def outside_spans(edits: list[Edit], spans: list[tuple[int, int]], length: int) -> list[Edit]:
    """Returns the edits that reach into none of the spans."""
    if not spans:
        return edits
    covered = bytearray(length + 1)
    for start, end in spans:
        covered[start:end] = b"\1" * (end - start)

    def is_covered(edit: Edit) -> bool:
        if edit.start == edit.end:  # An insertion has no width, so it is judged by its two neighbours.
            return any(covered[max(edit.start - 1, 0) : edit.end + 1])
        return any(covered[edit.start : edit.end])

    return [edit for edit in edits if not is_covered(edit)]
