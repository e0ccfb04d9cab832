"""The error for a user's mistake, and the checks that several modules share."""

import difflib
import re
from collections.abc import Iterable

MAX_CHARACTERS = 1_000_000

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)")


class CamoError(ValueError):
    """Something the user can fix. The command line prints the message with no traceback."""


def unknown(kind: str, name: object, choices: Iterable[str]) -> CamoError:
    """The error for a misspelt name, with the nearest valid one."""
    valid = list(choices)
    nearest = difflib.get_close_matches(str(name).lower(), valid, n=1, cutoff=0.5 if len(valid) <= 20 else 0)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    listing = f" Choose from: {', '.join(valid)}." if len(valid) <= 20 else ""
    return CamoError(f"Unknown {kind} {name!r}.{hint}{listing}")


def check_text(text: object, row: object = None) -> str:
    """Return `text` if it is a string within the size limit; else say what is wrong, and in which row."""
    if isinstance(text, str) and len(text) <= MAX_CHARACTERS:
        return text
    subject = "The text" if row is None else f"The text in row {row}"
    if isinstance(text, str):
        raise CamoError(f"{subject} has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}.")
    if text is None or (isinstance(text, float) and text != text):
        raise CamoError(f"{subject} is missing.")
    raise CamoError(f"{subject} must be a string, not {type(text).__name__}.")


def check_texts(texts: Iterable[object]) -> list[str]:
    if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        raise CamoError(f"Expected a list of texts, not {type(texts).__name__}.")
    return [check_text(text, row) for row, text in enumerate(texts)]


def printable(text: str) -> str:
    """A user's text with its control characters spelt out, so that a terminal doesn't act on them."""
    return _CONTROL.sub(lambda control: ascii(control[0])[1:-1], text)
