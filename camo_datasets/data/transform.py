"""Camouflage that is drawn anew in each epoch, for `Dataset.set_transform` and for `CamoTrainer`."""

import multiprocessing
import os
from collections import Counter
from collections.abc import Callable, Mapping
from multiprocessing.context import get_spawning_popen
from typing import Any

from camo_datasets.checks import check_option, check_text
from camo_datasets.engine.camouflager import Camouflager, seeded_random
from camo_datasets.engine.config import CamouflageConfig
from camo_datasets.engine.edits import Rewrite
from camo_datasets.engine.level import AnyLevel
from camo_datasets.entry_points import entry_point
from camo_datasets.errors import CamoError


class _SharedEpoch:
    """The epoch and how often it has been set, in memory that a DataLoader's persistent workers share."""

    def __init__(self, cells: Any = (0, 0)) -> None:
        self.cells = multiprocessing.RawArray("q", cells) if isinstance(cells, tuple) else cells

    def __deepcopy__(self, memo: dict[int, Any]) -> "_SharedEpoch":
        return self  # `datasets` copies its transform freely, and a copy would stay in its epoch for ever.

    def __reduce__(self) -> tuple[Any, ...]:
        # Shared memory can go only to a process that is being started.
        return _SharedEpoch, (self.cells if get_spawning_popen() else (self.cells[0], 0),)


class _TextCounter:
    """Stands in for the ids of rows that have none, by counting how often each text has come up in this epoch."""

    def __init__(self) -> None:
        self._counts: Counter[int] = Counter()
        self._counting_for = (0, 0)  # These are a process id, and how often the epoch had been set.

    def next_id(self, text: str, times_set: int) -> str | None:
        if self._counting_for != (os.getpid(), times_set):
            self._counts = Counter()
            self._counting_for = (os.getpid(), times_set)
        earlier = self._counts[hash(text)]
        self._counts[hash(text)] += 1
        # A text that occurs once gets the same draw in any process.
        if not earlier:
            return None
        return f"{earlier} {os.environ.get('RANK')} {multiprocessing.current_process().name}"

    def __reduce__(self) -> tuple[Any, ...]:
        return _TextCounter, ()  # A copy starts afresh, so that `datasets` gets the same fingerprint each time.


class DynamicCamouflage:
    """A transform whose result for a row depends only on the seed, the epoch, and the row's id and text.

    Give `callback()` to the Trainer, or call `set_epoch` in your own loop.
    """

    @entry_point(CamouflageConfig)
    def __init__(
        self,
        level: str | AnyLevel = "mixed",
        percent: float = 75,
        *,
        then: Callable[[dict[str, list[Any]]], Any] | None = None,
        text_column: str = "text",
        id_column: str = "id",
        **options: Any,
    ) -> None:
        """Makes the transform.

        Args:
            level: The level to camouflage at, as for `Camouflager`.
            percent: Each row's chance of being camouflaged in an epoch: 75 for three rows in four.
            then: A function that gets the camouflaged batch, for instance to tokenize it.
            text_column: The column to camouflage.
            id_column: The column that tells rows apart. Without it, a text gets a new draw each time that it comes up.
        """
        if not (percent == 0 or 1 <= percent <= 100):
            raise CamoError(f"percent must be 0, or from 1 to 100 (75 for three rows in four), not {percent}.")
        self._camouflager = Camouflager(level, **options)
        self._percent = percent
        self._then = then
        self._text_column = text_column
        self._id_column = id_column
        self._shared = _SharedEpoch()
        self._counter = _TextCounter()

    @property
    def epoch(self) -> int:
        return self._shared.cells[0]

    def set_epoch(self, epoch: int) -> None:
        """Starts an epoch, in this process and in a DataLoader's workers."""
        _, times_set = self._shared.cells
        self._shared.cells[:] = [check_option("epoch", epoch, int), times_set + 1]

    def callback(self) -> Any:
        """Makes a `TrainerCallback` that keeps the epoch current, also when training resumes."""
        from transformers import TrainerCallback

        set_epoch = self.set_epoch

        class SetEpoch(TrainerCallback):
            def on_epoch_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
                set_epoch(int(state.epoch or 0))

        return SetEpoch()

    def draw(self, text: str, row_id: object, epoch: int) -> Rewrite | None:
        """Draws one row's camouflage in an epoch, or None if the row stays plain."""
        key = f"{epoch} {row_id}"
        seed = self._camouflager.config.seed
        is_chosen = self._percent == 100 or seeded_random(seed, f"select {key}", text)() * 100 < self._percent
        return self._camouflager(text, key) if is_chosen else None

    def __call__(self, batch: Mapping[str, list[Any]]) -> Any:
        if self._text_column not in batch:
            raise CamoError(
                f"The batch has the columns {list(batch)}, not {self._text_column!r}. Name the column with "
                "text_column=, and with the Trainer set remove_unused_columns=False."
            )
        texts = batch[self._text_column]
        epoch, times_set = self._shared.cells
        result = {name: list(column) for name, column in batch.items()}
        ids = batch.get(self._id_column, [None] * len(texts))
        for place, (row_id, text) in enumerate(zip(ids, texts, strict=True)):
            check_text(text, row_id)
            key = self._counter.next_id(text, times_set) if row_id is None else row_id
            if rewrite := self.draw(text, key, epoch):
                result[self._text_column][place] = rewrite.text
                if "camouflaged" in result and "edits" in result:
                    result["camouflaged"][place] |= rewrite.changed
                    result["edits"][place] = [edit._asdict() for edit in rewrite.edits]
        return self._then(result) if self._then else result
