"""The attacker that the robust regime trains against."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import Any

import torch
from xxhash import xxh32_intdigest

from camo_datasets.attack.disguises import Disguises, Target, likeliest_words
from camo_datasets.attack.search import Budget
from camo_datasets.data.transform import DynamicCamouflage
from camo_datasets.engine import apply_edits
from camo_datasets.engine.config import CamouflageConfig
from camo_datasets.models.encoding import Encoder
from camo_datasets.restore import Restorer
from camo_datasets.trainers.config import CamoConfig
from camo_datasets.trainers.epochs import collate, encode

_MOST_PROBED_WORDS = 8  # The model is asked about this many words of each text, the rarest first.
_MOST_COPIES = 2  # One row is at most this many of a batch's raw ones.


def _class_by_class(labels: Sequence[int]) -> list[int]:
    """Takes the rows from each class in turn. A class that runs out goes round again."""
    by_class = []
    for own in sorted(set(labels)):
        rows = [row for row, label in enumerate(labels) if label == own]
        by_class.append(rows * _MOST_COPIES)
    return [row for turn in zip_longest(*by_class) for row in turn if row is not None]


@dataclass(frozen=True)
class Adversary:
    """Turns a batch of plain rows into one to train on.

    Each row becomes the worst of several disguises, as the restorer reads it. Some rows are added again, camouflaged
    throughout and left raw. The draws depend only on the seed, the epoch, the batch and the model's weights.
    """

    # It gives each class's log-probability, from the model as it is at this step.
    log_probabilities: Callable[[dict[str, torch.Tensor]], torch.Tensor]
    camouflage: DynamicCamouflage
    budget: Budget
    encoder: Encoder
    restorer: Restorer
    args: CamoConfig

    def __call__(self, batch: dict[str, Any]) -> dict[str, Any]:
        texts = batch["texts"]
        labels = batch["labels"].tolist()
        # With the classes in their usual shares, a model learns that whatever it can't read is the commonest class.
        raw_rows = _class_by_class(labels)[: round(self.args.raw_share * len(texts))]
        shown = [*self._worst(texts, labels), *self._raw(texts, raw_rows)]
        shown_labels = labels + [labels[row] for row in raw_rows]
        return collate(self.encoder, encode(shown, shown_labels, self.encoder, None))

    def _raw(self, texts: Sequence[str], rows: Sequence[int]) -> Iterable[str]:
        copies: Counter[int] = Counter()
        for row in rows:
            copies[row] += 1
            drawn = self.camouflage.draw(texts[row], copies[row], self.camouflage.epoch)
            yield drawn.text if drawn else texts[row]

    def _scores(self, texts: Iterable[str]) -> dict[str, list[float]]:
        """Scores the texts in exactly one call, since the processes that share a model must make equally many."""
        distinct = list(dict.fromkeys(["", *texts]))
        scores = self.log_probabilities(self.encoder.pad(self.encoder.encode(distinct)))
        return dict(zip(distinct, scores.tolist(), strict=True))

    def _worst(self, texts: Sequence[str], labels: Sequence[int]) -> list[str]:
        """Picks, for each text, the restored disguise with which the model finds its label least likely."""
        if not self.args.disguises:
            return [self.restorer(text).text for text in texts]
        seed = xxh32_intdigest(f"{self.args.camouflage_seed} {self.camouflage.epoch}".encode())
        config = CamouflageConfig(seed=seed, lang=self.restorer.lang)
        words = self._leant_on(texts, labels, config)
        drawn = [self._restored_disguises(text, own, config) for text, own in zip(texts, words, strict=True)]
        scores = self._scores(text for own in drawn if len(own) > 1 for text in own)
        return [
            own[0] if len(own) == 1 else min(own, key=lambda text: scores[text][label])
            for own, label in zip(drawn, labels, strict=True)
        ]

    def _leant_on(self, texts: Sequence[str], labels: Sequence[int], config: CamouflageConfig) -> list[list[Target]]:
        """Finds each text's words that, on their own, most sway the model towards its label."""
        words = [likeliest_words(text, config)[:_MOST_PROBED_WORDS] for text in texts]
        scores = self._scores(word.text for own in words for word in own)
        return [
            sorted(own, key=lambda word: -scores[word.text][label])[: self.budget.words]
            for own, label in zip(words, labels, strict=True)
        ]

    def _restored_disguises(self, text: str, words: Sequence[Target], config: CamouflageConfig) -> list[str]:
        """Draws disguises, and restores them. If the restorer undoes them all, the only result is the text itself."""
        disguises = Disguises(text, self.budget, config)
        spellings = zip(*(disguises.of(*word) for word in words), strict=False)
        drawn = [apply_edits(text, sorted(edits)) for edits in islice(spellings, self.args.disguises)] or [text]
        return list(dict.fromkeys(self.restorer(one).text for one in drawn))
