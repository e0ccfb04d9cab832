"""Camouflage that is drawn anew in each epoch, for `Dataset.set_transform`."""

import multiprocessing
import os
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import fields
from multiprocessing.context import get_spawning_popen
from typing import Any

from camo_datasets.engine import Level
from camo_datasets.engine.camouflager import camouflager_for, draws
from camo_datasets.engine.config import Camouflage
from camo_datasets.errors import CamoError, check_float, check_int, check_text, unknown


class SharedEpoch:
    """The current epoch, in memory that a DataLoader's workers share, so that persistent ones see it change."""

    def __init__(self, epoch: Any = 0) -> None:
        self._cell = multiprocessing.RawArray("q", [epoch, 0]) if isinstance(epoch, int) else epoch

    @property
    def value(self) -> int:
        return self._cell[0]

    @property
    def times_set(self) -> int:
        return self._cell[1]

    def set(self, epoch: int) -> None:
        self._cell[:] = [check_int("epoch", epoch), self.times_set + 1]

    def callback(self) -> Any:
        """A `TrainerCallback` that keeps the epoch current, also when training resumes."""
        from transformers import TrainerCallback

        epoch = self

        class SetEpoch(TrainerCallback):
            def on_epoch_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
                epoch.set(int(state.epoch or 0))

        return SetEpoch()

    def __deepcopy__(self, memo: dict[int, Any]) -> "SharedEpoch":
        return self  # `datasets` copies its transform freely, and a copy would stay in its epoch for ever.

    def __reduce__(self) -> tuple[Any, ...]:
        # Shared memory can go only to a process that is being started.
        return SharedEpoch, (self._cell if get_spawning_popen() else self.value,)


class _Readings:
    """Stands in for the ids of rows that have none, by counting how often each text has come up in this epoch."""

    def __init__(self) -> None:
        self._counts: Counter[int] = Counter()
        self._counting_for: tuple[int, int] | None = None

    def key(self, text: str, epoch: SharedEpoch) -> str:
        if self._counting_for != (now := (os.getpid(), epoch.times_set)):
            self._counts, self._counting_for = Counter(), now
        earlier = self._counts[hash(text)]
        self._counts[hash(text)] += 1
        if not earlier:  # So a text that occurs once has the same draw in any process.
            return f"{epoch.value} None"
        return f"{epoch.value} {earlier} {os.environ.get('RANK')} {multiprocessing.current_process().name}"

    def __reduce__(self) -> tuple[Any, ...]:
        return _Readings, ()  # A copy starts afresh, and `datasets` gets the same fingerprint each time.


class DynamicCamouflage:
    """Camouflages each row with probability `percent`%. The result depends only on (seed, epoch, id, text).

    Give `callback()` to the Trainer, or call `set_epoch` in your own loop. `then` receives the camouflaged batch, for
    instance to tokenize it. Further keywords are those of `Camouflager`.
    """

    def __init__(
        self,
        level: str | Level = "mixed",
        percent: float = 75,
        *,
        then: Callable[[dict[str, list[Any]]], Any] | None = None,
        text_column: str = "text",
        id_column: str = "id",
        **options: Any,
    ) -> None:
        percent = check_float("percent", percent)
        if not (percent == 0 or 1 <= percent <= 100):
            raise CamoError(f"percent must be 0, or from 1 to 100 (75 for three rows in four), not {percent}.")
        settings = [option.name for option in fields(Camouflage)]
        if stray := options.keys() - settings:
            raise unknown("option", min(stray), ["level", "percent", "then", "text_column", "id_column", *settings])
        if then is not None and not callable(then):
            raise CamoError(f"then must be a function that takes the batch, not {type(then).__name__}.")
        self._camouflager = camouflager_for(level, Camouflage(**options))
        self._percent, self._then = percent, then
        self._text_column, self._id_column = text_column, id_column
        self._epoch, self._readings = SharedEpoch(), _Readings()

    def set_epoch(self, epoch: int) -> None:
        self._epoch.set(epoch)

    def callback(self) -> Any:
        return self._epoch.callback()

    def __call__(self, batch: Mapping[str, list[Any]]) -> Any:
        if self._text_column not in batch:
            raise CamoError(
                f"The batch has the columns {list(batch)}, not {self._text_column!r}. Name the column with "
                "text_column=, and with the Trainer set remove_unused_columns=False."
            )
        texts = batch[self._text_column]
        ids = batch.get(self._id_column, [None] * len(texts))
        camouflager, epoch = self._camouflager, self._epoch.value
        result = {name: list(column) for name, column in batch.items()}
        for place, (row_id, text) in enumerate(zip(ids, texts, strict=True)):
            key = f"{epoch} {row_id}" if row_id is not None else self._readings.key(check_text(text), self._epoch)
            if draws(camouflager.seed, f"select {key}", check_text(text, row_id))() * 100 < self._percent:
                rewrite = camouflager(text, key)
                result[self._text_column][place] = rewrite.text
                if "camouflaged" in result and "edits" in result:
                    result["camouflaged"][place] |= rewrite.changed
                    result["edits"][place] = [edit._asdict() for edit in rewrite.edits]
        return self._then(result) if self._then else result
