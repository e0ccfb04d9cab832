"""The parts of a text that are never edited."""

import re

from camo_datasets.engine.edits import Edit

# Each alternative starts only at the start of a run, which keeps the search linear on any input.
_LINK = re.compile(
    r"(?:https?://|ftp://|(?<![\w.])www\.)\S+"
    r"|(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+"
    r"|(?<![\w.-])(?:[a-z0-9-]+\.)+(?:(?:com|org|net|edu|gov|io|co\.uk)\b(?:/\S*)?|[a-z]{2,4}/\S+)",
    re.IGNORECASE,
)
_MAY_HOLD_LINK = re.compile(r"\.(?<=\w\.)\w|://").search


def link_spans(text: str) -> list[tuple[int, int]]:
    """Where the links and e-mail addresses are."""
    return [link.span() for link in _LINK.finditer(text)] if _MAY_HOLD_LINK(text) else []


def outside_spans(edits: list[Edit], spans: list[tuple[int, int]], length: int) -> list[Edit]:
    """The edits that reach into none of the spans."""
    if not spans:
        return edits
    covered = bytearray(length + 1)
    for start, end in spans:
        covered[start:end] = b"\1" * (end - start)
    # An insertion has no width, so it is judged by its two neighbours.
    return [e for e in edits if 1 not in (covered[e.start : e.end] or covered[max(e.start - 1, 0) : e.end + 1])]
