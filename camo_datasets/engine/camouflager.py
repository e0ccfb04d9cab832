"""Turns a text into a camouflaged text and its edits."""

import random
from collections.abc import Iterable
from typing import Any, Self

from xxhash import xxh3_64_intdigest

from camo_datasets.checks import as_list, check_text, check_texts
from camo_datasets.engine.config import CamouflageConfig
from camo_datasets.engine.edits import Rewrite, apply_edits
from camo_datasets.engine.level import AnyLevel
from camo_datasets.engine.levels import get_level
from camo_datasets.engine.protect import outside_spans, protected_spans
from camo_datasets.engine.techniques import Random
from camo_datasets.entry_points import entry_point
from camo_datasets.errors import CamoError

Key = int | str


def seeded_random(seed: int, key: Key, text: str) -> Random:
    """Returns random numbers that depend on nothing but the arguments."""
    if not (isinstance(key, str) or hasattr(key, "__index__")):
        raise CamoError(f"A key must be a whole number or a string, not {type(key).__name__}.")
    material = f"{seed}\0{key}\0{text}".encode("utf-8", "surrogatepass")
    return random.Random(xxh3_64_intdigest(material)).random


class Camouflager:
    """Camouflages texts at a level. The result depends only on the settings, the key and the text."""

    @entry_point(CamouflageConfig)
    def __init__(self, level: str | AnyLevel = "l3-v2", **options: Any) -> None:
        """Prepares the level.

        Args:
            level: A level's name, such as "l2-v1", or a `Level` of your own.
        """
        self.config = CamouflageConfig(**options)
        self._editor = get_level(level).editor(self.config)
        self._protect = as_list(self.config.protect)

    @classmethod
    def from_config(cls, level: str | AnyLevel, config: CamouflageConfig) -> Self:
        return cls(level, **vars(config))

    def __call__(self, text: str, key: Key = 0) -> Rewrite:
        """Returns the camouflaged text and its edits. Another `key`, such as the row's number, gives another draw."""
        edits = self._editor(check_text(text), seeded_random(self.config.seed, key, text))
        if self._protect:
            edits = outside_spans(edits, protected_spans(text, self._protect), len(text))
        return Rewrite(apply_edits(text, edits), edits)

    def batch(self, texts: Iterable[str], keys: Iterable[Key] | None = None) -> list[Rewrite]:
        """Returns one result for each text. The keys are the texts' positions unless given."""
        texts = check_texts(texts)
        keys = range(len(texts)) if keys is None else list(keys)
        if len(keys) != len(texts):
            raise CamoError(f"There are {len(texts)} texts but {len(keys)} keys.")
        return list(map(self, texts, keys))
