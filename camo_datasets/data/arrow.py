"""Rewritten texts as Arrow columns."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import pyarrow as pa

from camo_datasets.engine import Rewrite

EDIT_TYPE = pa.struct({"start": pa.int32(), "end": pa.int32(), "replacement": pa.string(), "technique": pa.string()})


def to_arrow(rewrites: Sequence[Rewrite]) -> tuple[pa.Array, pa.ListArray]:
    """The texts and the edits, as columns."""
    edits = [rewrite[1] for rewrite in rewrites]
    offsets = pa.array(np.cumsum([0, *map(len, edits)]), pa.int32())
    flat = pa.array(list(chain.from_iterable(edits)), EDIT_TYPE)
    return pa.array([rewrite[0] for rewrite in rewrites], pa.string()), pa.ListArray.from_arrays(offsets, flat)
