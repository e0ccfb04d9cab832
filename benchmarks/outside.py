"""Other people's text, in two halves. Only the development half is ever fitted to, or looked at."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any, NamedTuple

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


class Pair(NamedTuple):
    original: str
    text: str
    kind: str = ""


def path_of(name: str) -> Path:
    file = "reference/authors_validation" if name in AUTHORS_LEVELS else name
    return Path(os.environ["CAMO_DATA_DIR"], f"{file}.jsonl")


def read_rows(name: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path_of(name).read_bytes().splitlines()]


def is_development(key: str) -> bool:
    return hashlib.sha256(key.encode()).digest()[0] % 2 == 0


def pairs(name: str, *, development: bool) -> list[Pair]:
    """Half of one of the PAIRED files, or of the paper's validation rows at one of AUTHORS_LEVELS."""
    if name in AUTHORS_LEVELS:
        rows = read_rows(name)[not development :: 2]
        return [Pair(row["original"], row[name], name) for row in rows]
    found = []
    for row in read_rows(name):
        lost = words(row["original"]) - words(row["text"])
        key = max(lost, key=len, default="") if PAIRED[name] else row["original"]
        if is_development(key) == development:
            found.append(Pair(row["original"], row["text"], row.get("kind", "")))
    return found


def ordinary(*, development: bool) -> dict[str, list[str]]:
    """Undisguised texts, by kind."""
    kinds: dict[str, list[str]] = {}
    for row in read_rows("outside/ordinary"):
        if is_development(row["text"]) == development:
            kinds.setdefault(row["kind"], []).append(row["text"])
    return kinds
