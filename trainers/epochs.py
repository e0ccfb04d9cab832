"""What the model is shown: each epoch's rows, camouflaged for the regime and grouped by length."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from camo_datasets.engine import Camouflager, Level
from camo_datasets.engine.levels import get_level
from camo_datasets.models import Encoder
from camo_datasets.restore import Restorer, restored
from camo_datasets.trainers.config import CamoConfig, parse_regime
from camo_datasets.transform import SharedEpoch
from camo_datasets.variants import row_ranks, selected

Example = dict[str, Any]

_BATCHES_GROUPED = 50
_ROBUST_MIX = {"mixed": 0.5, "l3-v2": 0.25, "wild": 0.25}


def _robust_level() -> Level:
    mix = [(share * weight, steps) for name, share in _ROBUST_MIX.items() for weight, steps in get_level(name).recipes]
    return Level("robust", mix=mix)


def encode(
    texts: Sequence[str], labels: Sequence[int | None], encoder: Encoder, restorer: Restorer | None
) -> list[Example]:
    rows = encoder.encode(restored(texts, restorer))
    return [{"input_ids": ids, "labels": label} for ids, label in zip(rows, labels, strict=True)]


class Draws:
    """A split's texts as a regime has them in each epoch. Static and dynamic differ only in the redrawing."""

    def __init__(self, texts: Sequence[str], args: CamoConfig, lang: str = "en") -> None:
        self.texts, self.regime = texts, parse_regime(args.regime)
        self.seed = args.seed if args.data_seed is None else args.data_seed
        level = _robust_level() if self.regime.kind == "robust" else args.level
        self._camouflager = Camouflager(level, seed=self.seed, lang=lang)
        self._selection: tuple[int, NDArray[np.bool_]] | None = None

    def of(self, rows: Sequence[int], epoch: int) -> list[str]:
        # The first epoch is the builder's config for the same level, share and seed.
        epoch = 0 if self.regime.kind == "static" else epoch
        if self._selection is None or self._selection[0] != epoch:
            ranks = row_ranks(len(self.texts), f"{self.seed} {epoch}" if epoch else self.seed)
            self._selection = epoch, selected(ranks, len(ranks), self.regime.percent)
        chosen, texts = self._selection[1], self.texts
        return [
            self._camouflager(texts[row], f"{epoch} {row}" if epoch else row).text if chosen[row] else texts[row]
            for row in rows
        ]


class Epochs(torch.utils.data.Dataset):
    """Item i is the i-th example of the current epoch.

    Camouflage changes a text's length, so the rows are grouped after it is drawn, fifty batches at a time. An item
    depends only on (seed, epoch, i), so workers, several processes and a resumed run all agree.
    """

    def __init__(
        self, draws: Draws, labels: Sequence[int], args: CamoConfig, encoder: Encoder, restorer: Restorer | None
    ) -> None:
        self.epoch = SharedEpoch()
        self._draws, self._labels = draws, labels
        self._encoder, self._restorer = encoder, restorer
        self._raw_share = args.raw_share
        self._batch = args.train_batch_size * args.world_size
        self._order: tuple[int, NDArray[np.int64]] | None = None
        self._group: tuple[tuple[int, int], list[Example]] | None = None

    def __len__(self) -> int:
        return len(self._labels)

    def __getitem__(self, index: int) -> Example:
        group, place = divmod(index, self._batch * _BATCHES_GROUPED)
        key = self.epoch.value, group
        if self._group is None or self._group[0] != key:
            self._group = key, self._make_group(*key)
        return self._group[1][place]

    def _make_group(self, epoch: int, group: int) -> list[Example]:
        seed, size = f"{self._draws.seed} {epoch}", self._batch * _BATCHES_GROUPED
        if self._order is None or self._order[0] != epoch:
            self._order = epoch, row_ranks(len(self), f"order {seed}")
        rows = self._order[1][group * size : (group + 1) * size].tolist()
        # The rows are in random order, so the first ones are a fair sample to leave unrestored.
        raw = round(self._raw_share * len(rows))
        examples = self._examples(rows[:raw], epoch, None) if self._restorer else []
        examples += self._examples(rows[len(examples) :], epoch, self._restorer)
        whole = len(examples) // self._batch
        batches = [*row_ranks(whole, f"batches {seed} {group}").tolist(), whole]
        return [example for batch in batches for example in examples[batch * self._batch : (batch + 1) * self._batch]]

    def _examples(self, rows: list[int], epoch: int, restorer: Restorer | None) -> list[Example]:
        examples = encode(self._draws.of(rows, epoch), [self._labels[row] for row in rows], self._encoder, restorer)
        # The unrestored rows come first and run from long to short, so that no batch holds both extremes.
        return sorted(examples, key=lambda example: len(example["input_ids"]), reverse=restorer is None)


class Collator:
    def __init__(self, encoder: Encoder) -> None:
        self._pad = encoder.pad

    def __call__(self, examples: list[Example]) -> dict[str, Any]:
        batch: dict[str, Any] = self._pad([example["input_ids"] for example in examples])
        if examples[0]["labels"] is not None:
            batch["labels"] = torch.tensor([example["labels"] for example in examples])
        return batch
