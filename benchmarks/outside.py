"""Other people's text, in three parts.

Half is for fitting. A quarter is for validation, which may be looked at and guards the tests. The last quarter is the
test part, from which the published figures come: score it once, when the work is done.
"""

import hashlib
import json
import os
from itertools import cycle
from pathlib import Path
from typing import Any, Literal, NamedTuple

from benchmarks.measures import words

AUTHORS_LEVELS = ("l1-v1", "l1-v2", "l2-v1", "l2-v2", "l3-v1", "l3-v2", "augly")
# By file, whether it is split by its disguised word. These are made from a few templates, so their sentences recur.
PAIRED = {
    "outside/zeroe": False,
    "outside/typos": False,
    "outside/homoglyphs": True,
    "outside/hatemoji": True,
    "human/hatecheck": True,
    "human/noisyhate": False,
}
OTHER_LANGUAGES = {lang: f"human/hatecheck_{lang}" for lang in ("es", "fr", "de", "it", "pt")}

Part = Literal["fit", "validation", "test"]
_AUTHORS_PARTS = ("fit", "validation", "fit", "test")  # Their rows take turns.


class Pair(NamedTuple):
    original: str
    text: str
    kind: str = ""


def path_of(name: str) -> Path:
    file = "reference/authors_validation" if name in AUTHORS_LEVELS else name
    return Path(os.environ["CAMO_DATA_DIR"], f"{file}.jsonl")


def read_rows(name: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path_of(name).read_bytes().splitlines()]


def part_of(key: str) -> Part:
    first, second, *_ = hashlib.sha256(key.encode()).digest()
    return "fit" if first % 2 == 0 else "validation" if second % 2 == 0 else "test"


def pairs_in(name: str, part: Part) -> list[Pair]:
    """A part of one of the PAIRED or OTHER_LANGUAGES files, or of the paper's rows at one of AUTHORS_LEVELS."""
    if name in AUTHORS_LEVELS:
        rows = zip(read_rows(name), cycle(_AUTHORS_PARTS))
        return [Pair(row["original"], row[name], name) for row, own in rows if own == part]
    is_from_templates = name in OTHER_LANGUAGES.values() or PAIRED[name]
    found = []
    for row in read_rows(name):
        lost = words(row["original"]) - words(row["text"])
        key = max(lost, key=len, default="") if is_from_templates else row["original"]
        if part_of(key) == part:
            found.append(Pair(row["original"], row["text"], row.get("kind", "")))
    return found


def texts_in(name: str, part: Part) -> list[str]:
    """A part of a file of unpaired texts."""
    return [row["text"] for row in read_rows(name) if part_of(row["text"]) == part]


def ordinary_in(part: Part) -> dict[str, list[str]]:
    """Undisguised texts, by kind."""
    kinds: dict[str, list[str]] = {}
    for row in read_rows("outside/ordinary"):
        if part_of(row["text"]) == part:
            kinds.setdefault(row["kind"], []).append(row["text"])
    return kinds


def is_development(key: str) -> bool:
    return part_of(key) == "fit"


def _half(development: bool) -> tuple[Part, ...]:
    return ("fit",) if development else ("validation", "test")


def pairs(name: str, *, development: bool) -> list[Pair]:
    """The half that the restorer is fitted to, or all the rest."""
    return [pair for part in _half(development) for pair in pairs_in(name, part)]


def ordinary(*, development: bool) -> dict[str, list[str]]:
    """The half that the restorer is fitted to, or all the rest."""
    parts = [ordinary_in(part) for part in _half(development)]
    return {kind: [text for part in parts for text in part[kind]] for kind in parts[0]}
