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
        self._batch_size = self.args.train_batch_size * self.args.world_size
        self._latest: dict[tuple[int, int], list[Example]] = {}

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: int) -> Example:
        group, place = divmod(index, self._batch_size * _BATCHES_GROUPED)
        epoch = self.camouflage.epoch
        if (epoch, group) not in self._latest:
            self._latest = {(epoch, group): self._make_group(epoch, group)}
        return self._latest[epoch, group][place]

    def _make_group(self, epoch: int, group: int) -> list[Example]:
        """Cuts a group's rows into batches of like length, and shuffles the batches."""
        seed = f"{self.args.camouflage_seed} {epoch}"
        group_size = self._batch_size * _BATCHES_GROUPED
        rows = _epoch_order(len(self), seed)[group * group_size : (group + 1) * group_size]
        examples = self._plain(rows) if self.args.regime == "robust" else self.examples(rows, epoch)
        whole_batches = len(examples) // self._batch_size
        order = row_ranks(whole_batches, f"batches {seed} {group}").tolist()
        shuffled = []
        # A batch that isn't whole stays last, or it would shift the edges of those after it.
        for batch in [*order, whole_batches]:
            shuffled += examples[batch * self._batch_size : (batch + 1) * self._batch_size]
        return shuffled

    def _plain(self, rows: Sequence[int]) -> list[Example]:
        """Keeps the rows' texts in their examples. The adversary disguises them once it sees the model of that step."""
        texts = [self.texts[row] for row in rows]
        examples = encode(texts, [self.labels[row] for row in rows], self.encoder, None)
        return _by_length([example | {"text": text} for example, text in zip(examples, texts, strict=True)])

    def examples(self, rows: Sequence[int], epoch: int) -> list[Example]:
        """Returns these rows as the regime's camouflage has them in that epoch, sorted by length."""
        if parse_regime(self.args.regime).kind == "static":
            epoch = 0
        texts = []
        for row in rows:
            rewrite = self.camouflage.draw(self.texts[row], row, epoch)
            texts.append(rewrite.text if rewrite else self.texts[row])
        return _by_length(encode(texts, [self.labels[row] for row in rows], self.encoder, self.restorer))


def _by_length(examples: list[Example]) -> list[Example]:
    return sorted(examples, key=lambda example: len(example["input_ids"]), reverse=True)


@lru_cache(maxsize=1)
def _epoch_order(rows: int, seed: str) -> list[int]:
    return row_ranks(rows, f"order {seed}").tolist()
