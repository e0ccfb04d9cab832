"""What the model is shown: each epoch's rows, camouflaged for the regime and grouped by length."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import torch

from camo_datasets.data.configs import row_ranks
from camo_datasets.data.transform import DynamicCamouflage
from camo_datasets.models.encoding import Encoder
from camo_datasets.restore import Restorer, restored
from camo_datasets.trainers.config import CamoConfig, parse_regime

Example = dict[str, Any]

_BATCHES_GROUPED = 50


def encode(
    texts: Sequence[str], labels: Sequence[int | None], encoder: Encoder, restorer: Restorer | None
) -> list[Example]:
    rows = encoder.encode(restored(texts, restorer))
    return [{"input_ids": ids, "labels": label} for ids, label in zip(rows, labels, strict=True)]


def collate(encoder: Encoder, examples: list[Example]) -> dict[str, Any]:
    batch: dict[str, Any] = encoder.pad([example["input_ids"] for example in examples])
    if examples[0]["labels"] is not None:
        batch["labels"] = torch.tensor([example["labels"] for example in examples])
    if "text" in examples[0]:
        batch["texts"] = [example["text"] for example in examples]
    return batch


@dataclass(eq=False)
class Epochs(torch.utils.data.Dataset):
    """Item i is the i-th example of the camouflage's current epoch.

    Camouflage changes a text's length, so the rows are grouped after it is drawn, fifty batches at a time. An item
    depends only on (seed, epoch, i), so workers, several processes and a resumed run all agree.
    """

    texts: Sequence[str]
    labels: Sequence[int]
    args: CamoConfig
    camouflage: DynamicCamouflage
    encoder: Encoder
    restorer: Restorer | None

    def __post_init__(self) -> None:
        self._batch = self.args.train_batch_size * self.args.world_size
        self._latest: dict[tuple[int, int], list[Example]] = {}

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: int) -> Example:
        group, place = divmod(index, self._batch * _BATCHES_GROUPED)
        key = self.camouflage.epoch, group
        if key not in self._latest:
            self._latest = {key: self._make_group(*key)}
        return self._latest[key][place]

    def _make_group(self, epoch: int, group: int) -> list[Example]:
        seed, size = f"{self.args.camouflage_seed} {epoch}", self._batch * _BATCHES_GROUPED
        rows = _epoch_order(len(self), seed)[group * size : (group + 1) * size]
        examples = self._plain(rows) if self.args.regime == "robust" else self.examples(rows, epoch)
        whole = len(examples) // self._batch
        batches = [*row_ranks(whole, f"batches {seed} {group}").tolist(), whole]
        return [example for batch in batches for example in examples[batch * self._batch : (batch + 1) * self._batch]]

    def _plain(self, rows: Sequence[int]) -> list[Example]:
        """With their texts, which the adversary disguises once it can see the model of that step."""
        texts = [self.texts[row] for row in rows]
        examples = encode(texts, [self.labels[row] for row in rows], self.encoder, None)
        return _by_length([example | {"text": text} for example, text in zip(examples, texts, strict=True)])

    def examples(self, rows: Sequence[int], epoch: int) -> list[Example]:
        """These rows as the regime's camouflage has them in that epoch, sorted by length."""
        epoch = 0 if parse_regime(self.args.regime).kind == "static" else epoch
        drawn = ((self.camouflage.draw(self.texts[row], row, epoch), self.texts[row]) for row in rows)
        texts = [rewrite.text if rewrite else plain for rewrite, plain in drawn]
        return _by_length(encode(texts, [self.labels[row] for row in rows], self.encoder, self.restorer))


def _by_length(examples: list[Example]) -> list[Example]:
    return sorted(examples, key=lambda example: len(example["input_ids"]), reverse=True)


@lru_cache(maxsize=1)
def _epoch_order(rows: int, seed: str) -> list[int]:
    return row_ranks(rows, f"order {seed}").tolist()
