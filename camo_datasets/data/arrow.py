"""Rewritten texts as Arrow columns."""

from collections.abc import Iterable

import pyarrow as pa

from camo_datasets.engine import Edit, Rewrite

EDIT_TYPE = pa.struct({"start": pa.int32(), "end": pa.int32(), "replacement": pa.string(), "technique": pa.string()})


def to_arrow(rewrites: Iterable[Rewrite]) -> tuple[pa.Array, pa.ListArray]:
    """Returns the texts and the edits as columns.

    No record is kept once it has been read, since thousands of live ones would set off the garbage collector.
    """
    texts = []
    offsets = [0]
    fields: list[int | str] = []  # This has the fields of all the edits, one after another.
    width = len(Edit._fields)
    for text, edits in rewrites:
        texts.append(text)
        for edit in edits:
            fields += edit
        offsets.append(len(fields) // width)
    columns = [pa.array(fields[place::width], field.type) for place, field in enumerate(EDIT_TYPE)]
    flat = pa.StructArray.from_arrays(columns, fields=list(EDIT_TYPE))
    return pa.array(texts, pa.string()), pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), flat)
