"""Writes a corpus's variants as Parquet, in one pass over each split and in as many processes as asked."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from math import ceil
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from joblib import Parallel, delayed
from tqdm.auto import tqdm

from camo_datasets.data.configs import Variant
from camo_datasets.data.corpus import Corpus, Rows
from camo_datasets.data.export.manifest import content_hash
from camo_datasets.data.tables import VariantTables
from camo_datasets.data.workers import end_with_parent
from camo_datasets.engine.config import CamouflageConfig
from camo_datasets.errors import CamoError

_BATCHES_A_FILE = 50  # A writer's memory grows with its file.
_SMALLEST_PART = 500
_EXAMPLE_LENGTH = 160
_PARQUET = {"compression": "zstd", "use_dictionary": ["label", "edits.list.element.technique"]}


def _shortened(text: str) -> str:
    return text if len(text) <= _EXAMPLE_LENGTH else f"{text[:_EXAMPLE_LENGTH]}…"


@dataclass
class Written:
    """One variant of some rows."""

    files: list[tuple[Path, str]] = field(default_factory=list)  # They are in order, each with its hash.
    changed: int = 0
    example: list[str] = field(default_factory=list)

    def note(self, table: pa.Table) -> None:
        changed = table["camouflaged"].to_numpy()
        self.changed += int(changed.sum())
        if not self.example and changed.any():
            row = int(changed.argmax())
            self.example = [_shortened(table[column][row].as_py()) for column in ("original_text", "text")]

    def extend(self, later: "Written") -> None:
        self.files += later.files
        self.changed += later.changed
        self.example = self.example or later.example


class _Part(NamedTuple):
    split: str
    start: int
    stop: int


@dataclass(frozen=True)
class Writer:
    corpus: Corpus
    camouflage: CamouflageConfig
    variants: Sequence[Variant]
    staging: Path

    def write(self, processes: int) -> dict[str, dict[Variant, Written]]:
        """Writes the files of each split and variant."""
        parts = []
        for name, split in self.corpus.splits.items():
            count = min(processes, ceil(len(split) / _SMALLEST_PART))
            # Each process gets one run of rows, because reaching a row means reading all before it.
            parts += [_Part(name, *ends) for ends in split.parts(count)]
        try:
            parallel = Parallel(processes, max_nbytes=None, initializer=end_with_parent, initargs=(os.getpid(),))
            done = parallel(delayed(self._write)(part) for part in parts)
        except BrokenProcessPool:
            raise CamoError("A worker process died, perhaps for lack of memory. Try a lower --num-proc.") from None
        splits = {part.split: {variant: Written() for variant in self.variants} for part in parts}
        for part, by_variant in zip(parts, done, strict=True):
            for variant, written in by_variant.items():
                splits[part.split][variant].extend(written)
        return splits

    def _batches(self, part: _Part) -> Iterator[Rows]:
        # The parts of a split advance together, so the first stands for all.
        disable = True if part.start else None  # With None, tqdm shows the bar only in a terminal.
        with tqdm(desc=part.split, total=part.stop, leave=False, delay=2, disable=disable) as bar:
            for rows in self.corpus.splits[part.split].batches(part.start, part.stop):
                yield rows
                bar.update(len(rows.texts))

    def _write(self, part: _Part) -> dict[Variant, Written]:
        tables = VariantTables(self.corpus, part.split, self.variants, self.camouflage)
        written = {variant: Written() for variant in self.variants}
        batches = map(tables.of, self._batches(part))
        open_file = partial(pq.ParquetWriter, schema=tables.schema, **_PARQUET)
        for number, first in enumerate(batches):
            paths = {one: self.staging / f"{one.name}-{part.split}-{part.start}-{number}" for one in self.variants}
            with ExitStack() as stack:
                files = {one: stack.enter_context(open_file(path)) for one, path in paths.items()}
                later = islice(batches, _BATCHES_A_FILE - 1)
                for variant, table in chain(first, chain.from_iterable(later)):
                    files[variant].write_table(table)
                    written[variant].note(table)
            for variant, path in paths.items():
                written[variant].files.append((path, content_hash(path)))
        return written
