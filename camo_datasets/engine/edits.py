"""A rewritten text, and the edits that lead to it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from camo_datasets.errors import CamoError


class Edit(NamedTuple):
    """Replace `input[start:end]` with `replacement`. Several techniques are joined with "+"."""

    start: int
    end: int
    replacement: str
    technique: str


class Rewrite(NamedTuple):
    """What camouflaging or restoring made of a text. The edits are in order and don't overlap."""

    text: str
    edits: list[Edit]

    @property
    def changed(self) -> bool:
        return bool(self.edits)


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    pieces = []
    done = 0
    for start, end, replacement, _ in edits:
        pieces.append(text[done:start])
        pieces.append(replacement)
        done = end
    pieces.append(text[done:])
    return "".join(pieces)


def map_spans(spans: Iterable[Sequence[int]], edits: Iterable[Edit | dict[str, int | str]]) -> list[tuple[int, int]]:
    """Where the input's (start, end) spans are after the edits, which may be a dataset row's.

    A span that cuts through an edit grows to hold all of its replacement.
    """
    changes = [Edit(**edit) if isinstance(edit, dict) else edit for edit in edits]  # type: ignore[arg-type]
    starts, ends = [edit.start for edit in changes], [edit.end for edit in changes]
    shifts = [0, *accumulate(len(edit.replacement) - (edit.end - edit.start) for edit in changes)]
    mapped = []
    for start, end in spans:
        if not 0 <= start <= end:
            raise CamoError(f"The span ({start}, {end}) must have 0 <= start <= end.")
        first = bisect_right(ends, start)
        stop = max(first, bisect_left(starts, end))
        if first < stop:
            start, end = min(start, starts[first]), max(end, ends[stop - 1])
        mapped.append((start + shifts[first], end + shifts[stop]))
    return mapped
