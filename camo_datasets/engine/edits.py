"""A rewritten text, and the edits that lead to it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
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
        if start < done:
            raise CamoError("Edits must be in order, and must not overlap.")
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


def compose(text: str, first: Sequence[Edit], second: Sequence[Edit]) -> list[Edit]:
    """The edits of `text` that do what `first` does and then `second`, whose places are in the result of `first`."""
    middle = apply_edits(text, first)
    shifts = [0, *accumulate(len(edit.replacement) - (edit.end - edit.start) for edit in first)]
    # Every edit by its place in the middle text, with how much longer it made that text. Those that overlap are joined.
    placed = [
        (e.start + shift, e.end + later, later - shift, e, False)
        for e, (shift, later) in zip(first, pairwise(shifts), strict=True)
    ]
    placed += [(edit.start, edit.end, 0, edit, True) for edit in second]
    groups: list[list[tuple[int, int, int, Edit, bool]]] = []
    reach = -1
    for item in sorted(placed, key=lambda item: item[:2]):
        if item[0] >= reach:
            groups.append([])
        groups[-1].append(item)
        reach = max(reach, item[1])
    composed, shift = [], 0
    for group in groups:
        start, end, growth = group[0][0], max(item[1] for item in group), sum(item[2] for item in group)
        later = [
            edit._replace(start=edit.start - start, end=edit.end - start) for *_, edit, is_second in group if is_second
        ]
        technique = "+".join(dict.fromkeys(item[3].technique for item in group))
        composed.append(Edit(start - shift, end - shift - growth, apply_edits(middle[start:end], later), technique))
        shift += growth
    return [edit for edit in composed if text[edit.start : edit.end] != edit.replacement]
