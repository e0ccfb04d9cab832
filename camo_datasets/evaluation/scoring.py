"""A model alone or behind a defence, as a function from texts to scores. The model sees each distinct text once."""

from array import array
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from camo_datasets.models.adapter import ModelAdapter, Scores
from camo_datasets.models.matching import LabelMatcher
from camo_datasets.restore import Restorer, restored

Scorer = Callable[[Sequence[str]], Scores]

_TEXTS_AT_ONCE = 20_000


def text_key(text: str) -> int:
    """Stands for a text among remembered answers, in far less memory."""
    return xxh3_64_intdigest(text.encode())


def is_stopped(scores: Scores, matcher: LabelMatcher) -> NDArray[np.bool_]:
    """Tells whether each text is flagged, or held by a guard."""
    flagged = matcher.harmful[scores.predictions]
    return flagged if scores.held is None else flagged | scores.held


class CachedModel:
    """Remembers a model's answers. It keeps a few bytes for each text, and not the text."""

    def __init__(self, adapter: ModelAdapter) -> None:
        self.adapter = adapter
        self.matcher = adapter.matcher
        self._places: dict[int, int] = {}  # For each text's key, this has where its answer is in the arrays.
        self._predictions = array("i")
        self._harm = array("d")
        self._truncated = array("b")

    def __call__(self, texts: Sequence[str]) -> Scores:
        keys = [text_key(text) for text in texts]
        new = list({key: text for key, text in zip(keys, texts, strict=True) if key not in self._places}.items())
        for start in range(0, len(new), _TEXTS_AT_ONCE):
            self._ask(dict(new[start : start + _TEXTS_AT_ONCE]))
        places = [self._places[key] for key in keys]
        predictions = np.frombuffer(self._predictions, np.int32)[places]
        harm = np.frombuffer(self._harm)[places]
        truncated = np.frombuffer(self._truncated, bool)[places] if self._truncated else None
        return Scores(predictions, harm, truncated)

    def _ask(self, texts: dict[int, str]) -> None:
        scores = self.adapter.score(list(texts.values()))
        for key in texts:
            self._places[key] = len(self._places)
        self._predictions.extend(scores.predictions.tolist())
        self._harm.extend(scores.harm.tolist())
        if scores.truncated is not None:
            self._truncated.extend(scores.truncated.tolist())

    def behind(self, restorer: Restorer | None) -> Scorer:
        """Returns this model with the restorer, if there is one, in front of it."""
        return lambda texts: self(restored(texts, restorer))
