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


def is_stopped(scores: Scores, matcher: LabelMatcher) -> NDArray[np.bool_]:
    """Whether each text is flagged, or held by a guard."""
    flagged = matcher.harmful[scores.predictions]
    return flagged if scores.held is None else flagged | scores.held


class CachedModel:
    """It keeps a few bytes for each text, and not the text."""

    def __init__(self, adapter: ModelAdapter) -> None:
        self.adapter, self.matcher = adapter, adapter.matcher
        self._places: dict[int, int] = {}
        self._predictions, self._harm, self._truncated = array("i"), array("d"), array("b")

    def __call__(self, texts: Sequence[str]) -> Scores:
        keys = [xxh3_64_intdigest(text.encode()) for text in texts]
        new = list({key: text for key, text in zip(keys, texts, strict=True) if key not in self._places}.items())
        for start in range(0, len(new), _TEXTS_AT_ONCE):
            batch = dict(new[start : start + _TEXTS_AT_ONCE])
            scores = self.adapter.score(list(batch.values()))
            self._places.update({key: place for place, key in enumerate(batch, len(self._places))})
            self._predictions.extend(scores.predictions.tolist())
            self._harm.extend(scores.harm.tolist())
            self._truncated.extend([] if scores.truncated is None else scores.truncated.tolist())
        places = [self._places[key] for key in keys]
        truncated = np.frombuffer(self._truncated, bool)[places] if self._truncated else None
        return Scores(np.frombuffer(self._predictions, np.int32)[places], np.frombuffer(self._harm)[places], truncated)

    def behind(self, restorer: Restorer | None) -> Scorer:
        return lambda texts: self(restored(texts, restorer))
