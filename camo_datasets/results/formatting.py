"""How a figure or a user's text is written, in every medium alike."""

from collections.abc import Sequence

import regex

MISSING = "–"  # It stands for a figure that wasn't measured or would mislead.

# This matches whatever takes no room or reorders its neighbours, except the joiner and selector inside an emoji.
_INVISIBLE = regex.compile(
    r"(?![\t\r\n]|(?<=[\p{ExtPict}\p{EMod}]\ufe0f?)[\u200d\ufe0f])[\p{Cc}\p{Cs}\p{Default_Ignorable_Code_Point}]"
)


def percent(share: float | None) -> str:
    """Writes a fraction as a percentage, such as "12.5%"."""
    return MISSING if share is None else f"{share:z.1%}"


def share_with_interval(share: float, interval: Sequence[float]) -> str:
    """Writes a fraction and its interval, such as "12.5% (9.0% to 16.1%)"."""
    low, high = interval
    return f"{percent(share)} ({percent(low)} to {percent(high)})"


def visible(text: str) -> str:
    """Spells out the invisible characters in a user's text."""
    return _INVISIBLE.sub(lambda found: f"‹U+{ord(found[0]):04X}›", text)


def one_line(name: str) -> str:
    """Makes a user's name for a model or a level fit for a table's cell."""
    return " ".join(visible(name).split())
