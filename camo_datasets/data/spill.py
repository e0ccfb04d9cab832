"""Keeps the texts and edits of a large table in a temporary file, so that only those being read take memory."""

import mmap
import tempfile
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any, TypeVar
from weakref import WeakSet

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

ROWS_AT_ONCE = 10_000

_SPILLED_COLUMNS = ("text", "edits")
_MOST_BYTES_IN_MEMORY = 32_000_000

Part = TypeVar("Part")

_mapped_files: WeakSet[mmap.mmap] = WeakSet()


def spill(batches: Iterable[pa.RecordBatch]) -> list[pa.RecordBatch]:
    """Returns the same batches.

    If they are large, they are mapped from a file that has no name, and goes when they do.
    """
    source = iter(batches)
    first = []
    size = 0
    for batch in source:
        first.append(batch)
        size += batch.nbytes
        if size > _MOST_BYTES_IN_MEMORY:
            return _through_a_file(chain(first, source), batch.schema)
    return first


def _through_a_file(batches: Iterable[pa.RecordBatch], schema: pa.Schema) -> list[pa.RecordBatch]:
    names = [name for name in schema.names if name in _SPILLED_COLUMNS]
    kept = []
    with tempfile.TemporaryFile() as file:
        with pa.ipc.new_stream(file, pa.schema(map(schema.field, names))) as writer:
            for batch in batches:
                writer.write_batch(batch.select(names))
                kept.append(batch.drop_columns(names))
        file.flush()
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    _mapped_files.add(mapped)
    joined = []
    read_back = releasing(pa.ipc.open_stream(pa.py_buffer(mapped)))
    for in_memory, on_disk in zip(kept, read_back, strict=True):
        columns = [on_disk[name] if name in names else in_memory[name] for name in schema.names]
        joined.append(pa.record_batch(columns, schema))
    return joined


def releasing(parts: Iterable[Part]) -> Iterator[Part]:
    """Yields the parts. Whatever was read from the files for one is given back before the next."""
    for part in parts:
        yield part
        if hasattr(mmap, "MADV_DONTNEED"):  # Windows lacks it.
            for mapped in list(_mapped_files):
                mapped.madvise(mmap.MADV_DONTNEED)


def in_slices(table: pa.Table) -> Iterator[pa.Table]:
    """Yields a table a slice at a time. Read a spilled table this way, or all of it ends up in memory."""
    return releasing(table.slice(start, ROWS_AT_ONCE) for start in range(0, len(table), ROWS_AT_ONCE))


def map_column(table: pa.Table, name: str, function: Callable[[pa.Array], Any]) -> NDArray[Any]:
    """Returns the function's value for each cell of the column. It is given a slice of the column at a time."""
    return np.concatenate([function(part[name].combine_chunks()) for part in in_slices(table)])


def count_edits(table: pa.Table) -> NDArray[np.int32]:
    return map_column(table, "edits", pc.list_value_length)
