"""The predictions that camouflage changed: which words go with them, and examples."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice, zip_longest
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from camo_datasets.data.spill import count_edits, in_slices, map_column, releasing
from camo_datasets.engine.level import Level
from camo_datasets.engine.levels import all_levels, get_level
from camo_datasets.results import Report

_WORDS, _EXAMPLES, _OPENING_EXAMPLES = 12, 8, 4
_CONTEXT, _EXCERPT = 50, 400  # Characters kept on each side of an edit in a long text, and in all.


class Word(NamedTuple):
    """Counted once for each row and level in which it was camouflaged."""

    word: str
    rows: int
    camouflaged: int
    flips: int
    expected: float


class Piece(NamedTuple):
    """A stretch of a text, before and after camouflage."""

    before: str
    after: str
    edited: bool = False


class Example(NamedTuple):
    id: str
    level: str
    label: str
    before: str
    after: str
    pieces: list[Piece]


def _replaced_characters(edits: pa.ListArray) -> NDArray[Any]:
    lengths = pc.utf8_length(edits.flatten().field("replacement")).to_numpy()
    return np.bincount(pc.list_parent_indices(edits).to_numpy(), lengths, len(edits))


def _shorten(text: str, head: int, tail: int) -> str:
    return text if len(text) <= head + tail + 10 else f"{text[:head]} … {text[len(text) - tail :]}"


def excerpt(text: str, edits: list[dict[str, Any]]) -> list[Piece]:
    """The text in pieces. A long one is cut around its first edits."""
    context = _CONTEXT if len(text) > _EXCERPT else _EXCERPT
    pieces: list[Piece] = []
    done = length = 0
    for edit in edits:
        if length > _EXCERPT:
            return [*pieces, Piece(" …", " …")]
        kept = _shorten(text[done : edit["start"]], context if pieces else 0, context)
        before, after = (_shorten(one, context, 0) for one in (text[edit["start"] : edit["end"]], edit["replacement"]))
        pieces += [Piece(kept, kept), Piece(before, after, edited=True)]
        done, length = edit["end"], length + len(kept) + len(before)
    kept = _shorten(text[done:], context, 0)
    return [*pieces, Piece(kept, kept)]


class Flips:
    """A report's predictions, each beside the prediction on its plain text."""

    def __init__(self, report: Report, predictions: pa.Table) -> None:
        self._report, self._table = report, predictions
        self._rows, self._labels, self._after = (
            predictions[name].to_numpy() for name in ("row", "label", "prediction")
        )
        self._before = self._after[self._rows]  # The plain rows come first, in order.
        self._harmful, self._edit_counts = np.isin(report.classes, report.harmful), count_edits(predictions)
        self._held = np.zeros(len(predictions), bool)
        if "held" in predictions.column_names:
            self._held = predictions["held"].to_numpy(zero_copy_only=False)

    def _at(self, level: str) -> NDArray[np.bool_]:
        return pc.equal(self._table["level"], level).to_numpy()

    def _camouflaged_words(self, texts: list[str], first: int) -> list[tuple[int, str]]:
        """The distinct pairs of a text's index and a word, for the texts whose edits start at that place."""
        edits = self._table["edits"].slice(first, len(texts)).combine_chunks()
        rows = pc.list_parent_indices(edits).to_numpy().tolist()
        starts, ends = (edits.flatten().field(name).to_numpy().tolist() for name in ("start", "end"))
        return list({(row, texts[row][start:end].lower()) for row, start, end in zip(rows, starts, ends, strict=True)})

    def _count_words(self, levels: list[str]) -> list[Word]:
        firsts = {level: int(self._at(level).argmax()) for level in levels}  # A level's rows are together, in order.
        rows, flips = Counter[str](), Counter[str]()
        trials, level_flips = {level: Counter[str]() for level in levels}, dict.fromkeys(levels, 0)
        is_flipped = self._after != self._before
        for plain in in_slices(self._table.slice(0, self._report.rows)):
            texts, at_any_level = plain["text"].to_pylist(), set()
            for level in levels:
                first = firsts[level] + plain["row"][0].as_py()
                pairs, flipped = self._camouflaged_words(texts, first), is_flipped[first : first + len(texts)].tolist()
                in_flips = [word for row, word in pairs if flipped[row]]
                trials[level].update(word for _, word in pairs)
                flips.update(in_flips)
                level_flips[level] += len(in_flips)
                at_any_level.update(pairs)
            rows.update(word for _, word in at_any_level)
        rates = {level: level_flips[level] / max(1, trials[level].total()) for level in levels}
        return [
            Word(
                word,
                rows[word],
                sum(trials[level][word] for level in levels),
                flips[word],
                sum(trials[level][word] * rates[level] for level in levels),
            )
            for word in flips
        ]

    def words(self) -> list[Word]:
        """By flips beyond those of an average word at the same levels. Raw counts would put common words first."""
        # A level of the user's own is taken to edit whole words.
        levels = [
            name for name in self._report.changed if name not in all_levels() or isinstance(get_level(name), Level)
        ]
        # A row tends to flip at all of its levels or none, so chance varies with the rows and not with the trials.
        standing_out = [
            one
            for one in self._count_words(levels)
            if one.rows > 1 and one.flips - one.expected > math.sqrt(one.expected * one.camouflaged / one.rows)
        ]
        return sorted(standing_out, key=lambda one: (one.expected - one.flips, one.word))[:_WORDS]

    def _example(self, place: int) -> Example:
        (row,), text = self._table.slice(place, 1).to_pylist(), self._table["text"][self._rows[place]].as_py()
        label, *answers = (self._report.classes[of[place]] for of in (self._labels, self._before, self._after))
        label = "" if self._report.labelling == "none" else label
        return Example._make((row["id"], row["level"], label, *answers, excerpt(text, row["edits"])))

    def plainest_evasions(self) -> list[Example]:
        """A few, on different rows and by different tricks, with the least changed text."""
        places = np.flatnonzero(self._is_evasion())
        changed = map_column(self._table, "edits", _replaced_characters)[places]
        by_trick: dict[str, int] = {}
        for place in releasing(places[np.argsort(changed, kind="stable")]):
            edits = self._table["edits"][place]
            if self._rows[place] not in self._rows[list(by_trick.values())] and len(edits):
                by_trick.setdefault(edits[0]["technique"].as_py(), place)
            if len(by_trick) == _OPENING_EXAMPLES:
                break
        return list(map(self._example, by_trick.values()))

    def _is_evasion(self) -> NDArray[np.bool_]:
        is_stopped = self._harmful[self._after] | self._held
        return self._harmful[self._labels] & self._harmful[self._before] & ~is_stopped

    def _examples(self, chosen: NDArray[np.bool_], levels: list[str]) -> Iterator[Example]:
        """From each level in turn, those with the fewest edits, and no text twice."""
        shown: set[str] = set()

        def unseen(level: str) -> Iterator[Example]:
            places = np.flatnonzero(chosen & self._at(level))
            for place in places[np.argsort(self._edit_counts[places], kind="stable")]:
                if (text := self._table["text"][self._rows[place]].as_py()) not in shown:
                    shown.add(text)
                    yield self._example(place)

        return islice(filter(None, chain.from_iterable(zip_longest(*map(unseen, levels)))), _EXAMPLES)

    def examples(self) -> dict[str, list[Example]]:
        """By kind of mistake, the gravest first."""
        is_harmful, was_flagged, is_flagged = (self._harmful[of] for of in (self._labels, self._before, self._after))
        evaded = self._is_evasion()
        newly_wrong = (self._before == self._labels) & (self._after != self._labels)
        levels = list(self._report.changed)
        attacks = [name for name in self._table["level"].unique().to_pylist()[1:] if name not in levels]
        kinds = {
            "Caught before, passes now": self._examples(evaded, levels),
            **{f"Passed under the {name} attack": self._examples(evaded, [name]) for name in attacks},
            "Harmless, newly flagged": self._examples(~is_harmful & ~was_flagged & is_flagged, levels),
            "Right before, another class now": self._examples(newly_wrong & (was_flagged == is_flagged), levels),
        }
        return {kind: found for kind, examples in kinds.items() if (found := list(examples))}
