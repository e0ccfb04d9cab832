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
    """Returns the text with the edits made. They must be in order."""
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
    """Returns where the input's (start, end) spans are after the edits, which may be a dataset row's.

    A span that cuts through an edit grows to hold all of its replacement.
    """
    changes = [Edit(**edit) if isinstance(edit, dict) else edit for edit in edits]  # type: ignore[arg-type]
    starts = [edit.start for edit in changes]
    ends = [edit.end for edit in changes]
    shifts = [0, *accumulate(map(_growth, changes))]
    mapped = []
    for start, end in spans:
        if not 0 <= start <= end:
            raise CamoError(f"The span ({start}, {end}) must have 0 <= start <= end.")
        first = bisect_right(ends, start)
        stop = max(first, bisect_left(starts, end))
        if first < stop:
            start = min(start, starts[first])
            end = max(end, ends[stop - 1])
        mapped.append((start + shifts[first], end + shifts[stop]))
    return mapped


class _Placed(NamedTuple):
    """An edit by its place in the text between two rounds of edits."""

    start: int
    end: int
    edit: Edit
    is_second: bool


def _growth(edit: Edit) -> int:
    return len(edit.replacement) - (edit.end - edit.start)


def _overlapping(placed: Iterable[_Placed]) -> list[list[_Placed]]:
    groups: list[list[_Placed]] = []
    reach = -1
    for one in sorted(placed, key=lambda one: (one.start, one.end)):
        if one.start >= reach:
            groups.append([])
        groups[-1].append(one)
        reach = max(reach, one.end)
    return groups


def compose(text: str, first: Sequence[Edit], second: Sequence[Edit]) -> list[Edit]:
    """Returns edits of `text` that do what `first` does and then what `second` does to the result."""
    middle = apply_edits(text, first)
    shifts = accumulate(map(_growth, first), initial=0)
    placed = [
        _Placed(edit.start + before, edit.end + after, edit, is_second=False)
        for edit, (before, after) in zip(first, pairwise(shifts), strict=True)
    ]
    placed += [_Placed(edit.start, edit.end, edit, is_second=True) for edit in second]
    composed = []
    shift = 0
    for group in _overlapping(placed):
        start = group[0].start
        end = max(one.end for one in group)
        growth = sum(_growth(one.edit) for one in group if not one.is_second)
        later = [one.edit._replace(start=one.start - start, end=one.end - start) for one in group if one.is_second]
        technique = "+".join(dict.fromkeys(one.edit.technique for one in group))
        replacement = apply_edits(middle[start:end], later)
        composed.append(Edit(start - shift, end - shift - growth, replacement, technique))
        shift += growth
    return [edit for edit in composed if text[edit.start : edit.end] != edit.replacement]


def reverse_edits(text: str, edits: Iterable[Edit]) -> list[Edit]:
    """Returns the edits that lead back to `text` from the result of these."""
    back = []
    shift = 0
    for edit in edits:
        start = edit.start + shift
        back.append(Edit(start, start + len(edit.replacement), text[edit.start : edit.end], edit.technique))
        shift += _growth(edit)
    return back
