"""The text measures in which the project's figures are stated."""

import re
import string
from collections import Counter
from collections.abc import Sequence

# How far a level's profile may be from that of the paper's data.
TOLERANCE = {"words_changed": 0.03, "length_ratio": 0.04, "non_ascii": 0.03, "punctuation": 0.05}


def profile(originals: Sequence[str], camouflaged: Sequence[str]) -> dict[str, float]:
    """How heavy a camouflage is. `non_ascii` and `punctuation` are characters added per original character."""
    tokens = changed = 0
    for plain, hidden in zip(originals, camouflaged, strict=True):
        before = Counter(plain.split())
        tokens += before.total()
        changed += (before - Counter(hidden.split())).total()
    size = sum(map(len, originals))
    added = Counter("".join(camouflaged))
    added.subtract("".join(originals))
    return {
        "words_changed": changed / tokens,
        "length_ratio": sum(map(len, camouflaged)) / size,
        "non_ascii": sum(count for char, count in added.items() if not char.isascii()) / size,
        "punctuation": sum(added[char] for char in string.punctuation) / size,
    }


def words(text: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", text.casefold()))


def recovery(originals: Sequence[str], camouflaged: Sequence[str], restored: Sequence[str]) -> float:
    """The share of the words lost to camouflage that restoring brings back."""
    lost = still_lost = 0
    for plain, hidden, result in zip(originals, camouflaged, restored, strict=True):
        wanted = words(plain)
        missing = wanted - words(hidden)
        lost += missing.total()
        still_lost += (missing & (wanted - words(result))).total()
    return (lost - still_lost) / lost


def damage(originals: Sequence[str], restored: Sequence[str]) -> float:
    """The share of the words in plain text that restoring changes."""
    total = changed = 0
    for plain, result in zip(originals, restored, strict=True):
        wanted = words(plain)
        total += wanted.total()
        changed += (wanted - words(result)).total()
    return changed / total
