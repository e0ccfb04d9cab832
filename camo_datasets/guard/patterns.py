"""How often new words of each pattern turn up in some traffic.

A word's pattern is its kinds of character, such as "a0" for "is305". A tank game's chat is full of new words of that
pattern, and tweets are full of new hashtags. So the same spelling can be ordinary in one place and telling in another.
"""

import json
from collections import Counter
from collections.abc import Mapping
from functools import cache
from itertools import groupby
from pathlib import Path

from camo_datasets.guard.character_kinds import kind_of

DEFAULT_SHARES_FILE = Path(__file__).with_name("patterns.json")
LEAST_SHARE = 1e-5  # A pattern that hasn't been seen counts as having this share of all words.

_LONGEST_PATTERN = 6
_DEFAULT_WEIGHT = 5_000  # The default shares count as much as this many words of traffic.
_DECIMALS = 6


def pattern_of(word: str, *, is_listed: bool) -> str:
    """The word's kinds of character, with each run written once. A "?" marks a word that no word list has."""
    kinds = filter(None, (kind_of[char] for char in word))
    runs = [kind for kind, _ in groupby(kinds)]
    return "".join(runs[:_LONGEST_PATTERN]) + ("" if is_listed else " ?")


@cache
def default_shares() -> Mapping[str, float]:
    """Those of a mix of ordinary text, which `python -m fitting.guard` counts."""
    return json.loads(DEFAULT_SHARES_FILE.read_text("utf-8"))


def pattern_shares(counts: Counter[str], total: int, default: Mapping[str, float]) -> dict[str, float]:
    """Each pattern's share of all words, drawn towards the default where there is little traffic.

    Args:
        counts: How many of the traffic's rare words have each pattern.
        total: The number of all its words.
        default: The shares to expect with no traffic.
    """
    shares = {}
    for pattern in sorted({*counts, *default}):
        # One use is left out, so that the traffic's own texts look no more ordinary than new ones will.
        uses = max(0, counts[pattern] - 1) + _DEFAULT_WEIGHT * default.get(pattern, 0)
        shares[pattern] = round(uses / (total + _DEFAULT_WEIGHT), _DECIMALS)
    return {pattern: share for pattern, share in shares.items() if share > LEAST_SHARE}
