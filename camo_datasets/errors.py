"""The error for a user's mistake, and the checks that several modules share."""

import difflib
import math
import re
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any, TypeVar

MAX_CHARACTERS = 1_000_000
_MOST_LISTED = 40

Kind = TypeVar("Kind")

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)")


class CamoError(ValueError):
    """Something the user can fix. The command line prints the message with no traceback."""


def unknown(kind: str, name: object, choices: Iterable[str]) -> CamoError:
    """The error for a misspelt name, with the nearest valid one."""
    valid = list(choices)
    nearest = difflib.get_close_matches(str(name).lower(), valid, n=1, cutoff=0.5 if len(valid) <= _MOST_LISTED else 0)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    listing = f" Choose from: {', '.join(valid)}." if len(valid) <= _MOST_LISTED else ""
    return CamoError(f"Unknown {kind} {name!r}.{hint}{listing}")


def flag(option: str, value: object = "") -> str:
    """An option as a message names it, for both kinds of user."""
    typed = f"--{option.replace('_', '-')} {value}".strip()
    return f"{typed} ({option}= in Python)"


def _wrong_value(option: str, wanted: str, value: object) -> CamoError:
    return CamoError(f"{flag(option)} must be {wanted}, not {repr(value)[:60]}.")


def check_int(option: str, value: object, least: int | None = None) -> int:
    """The value as a Python int. NumPy's integers pass, and booleans don't."""
    if isinstance(value, bool) or not isinstance(value, Integral) or (least is not None and int(value) < least):
        raise _wrong_value(option, "a whole number" + ("" if least is None else f" of at least {least}"), value)
    return int(value)


def check_float(option: str, value: object, above: float | None = None) -> float:
    """The value as a finite Python float."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if not math.isfinite(number) or (above is not None and number <= above):
        raise _wrong_value(option, "a number" + ("" if above is None else f" above {above}"), value)
    return number


def check_bool(option: str, value: object) -> bool:
    """The value as a Python bool. The string "false" would otherwise count as true."""
    if isinstance(value, Iterable) or value not in (True, False):
        raise _wrong_value(option, "True or False", value)
    return bool(value)


def check_type(option: str, value: object, kind: type[Kind]) -> Kind:
    if not isinstance(value, kind):
        raise _wrong_value(option, f"a {kind.__name__}", value)
    return value


def as_list(value: object) -> list[Any]:
    """The values of an option that takes none, one or several. A set is sorted, since its order varies between runs."""
    if value is None:
        return []
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        return [value]
    return sorted(value, key=str) if isinstance(value, set | frozenset) else list(value)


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
