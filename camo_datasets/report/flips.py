"""Finds the flips, which are predictions that camouflage changed, and the words that go with them."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import islice, zip_longest
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from camo_datasets.data.spill import count_edits, in_slices, map_column, releasing
from camo_datasets.engine.level import Level
from camo_datasets.engine.levels import all_levels, get_level
from camo_datasets.results import Report
from camo_datasets.results.evasion import stopped

_MOST_WORDS = 12
_MOST_EXAMPLES = 8
_MOST_OPENING_EXAMPLES = 4
_EXCERPT = 400  # A text with more characters than this is cut.
_CONTEXT = 50  # Such a text keeps this many characters on each side of an edit.
_LEAST_CUT = 10  # Cutting fewer characters than this isn't worth the ellipsis.


class WordFlips(NamedTuple):
    """How often predictions flipped where a word was camouflaged.

    Attributes:
        word: The word, in lower case.
        rows: The number of rows in which it was camouflaged at any level.
        camouflaged: How often it was camouflaged, counting once for each row and level.
        flips: How many of those times the prediction flipped.
        expected: How many flips an average word would have had at the same levels.
    """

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
    """A row's text in pieces, with the model's answers `before` and `after` camouflage."""

    id: str
    level: str
    label: str
    before: str
    after: str
    pieces: list[Piece]


def _replaced_characters(edits: pa.ListArray) -> NDArray[Any]:
    """Counts the characters that each text's edits put in."""
    lengths = pc.utf8_length(edits.flatten().field("replacement")).to_numpy()
    return np.bincount(pc.list_parent_indices(edits).to_numpy(), lengths, len(edits))


def _shorten(text: str, head: int, tail: int) -> str:
    if len(text) <= head + tail + _LEAST_CUT:
        return text
    return f"{text[:head]} … {text[len(text) - tail :]}"


def excerpt(text: str, edits: list[dict[str, Any]]) -> list[Piece]:
    """Splits a text at its edits. A long one is cut around its first edits."""
    context = _CONTEXT if len(text) > _EXCERPT else _EXCERPT
    pieces: list[Piece] = []
    done = 0
    length = 0
    for edit in edits:
        if length > _EXCERPT:
            return [*pieces, Piece(" …", " …")]
        kept = _shorten(text[done : edit["start"]], context if pieces else 0, context)
        before = _shorten(text[edit["start"] : edit["end"]], context, 0)
        after = _shorten(edit["replacement"], context, 0)
        pieces += [Piece(kept, kept), Piece(before, after, edited=True)]
        done = edit["end"]
        length += len(kept) + len(before)
    kept = _shorten(text[done:], context, 0)
    return [*pieces, Piece(kept, kept)]


class Flips:
    """A report's predictions, each beside the prediction on its plain text."""

    def __init__(self, report: Report, predictions: pa.Table) -> None:
        self._report = report
        self._table = predictions
        self._rows = predictions["row"].to_numpy()
        self._labels = predictions["label"].to_numpy()
        self._after = predictions["prediction"].to_numpy()
        self._before = self._after[self._rows]  # The plain rows come first, in order.
        self._harmful = np.isin(report.classes, report.harmful)
        self._edit_counts = count_edits(predictions)

    def _at(self, level: str) -> NDArray[np.bool_]:
        return pc.equal(self._table["level"], level).to_numpy()

    def _camouflaged_words(self, texts: list[str], first: int) -> list[tuple[int, str]]:
        """Returns the distinct pairs of a text's index and an edited word. The texts' edits start at row `first`."""
        edits = self._table["edits"].slice(first, len(texts)).combine_chunks()
        rows = pc.list_parent_indices(edits).to_numpy().tolist()
        starts = edits.flatten().field("start").to_numpy().tolist()
        ends = edits.flatten().field("end").to_numpy().tolist()
        return list({(row, texts[row][start:end].lower()) for row, start, end in zip(rows, starts, ends, strict=True)})

    def _count_words(self, levels: list[str]) -> list[WordFlips]:
        firsts = {level: int(self._at(level).argmax()) for level in levels}  # A level's rows are together, in order.
        rows = Counter[str]()
        flips = Counter[str]()
        trials = {level: Counter[str]() for level in levels}
        level_flips = dict.fromkeys(levels, 0)
        is_flipped = self._after != self._before
        for plain in in_slices(self._table.slice(0, self._report.rows)):
            texts = plain["text"].to_pylist()
            at_any_level = set()
            for level in levels:
                first = firsts[level] + plain["row"][0].as_py()
                pairs = self._camouflaged_words(texts, first)
                flipped = is_flipped[first : first + len(texts)].tolist()
                in_flips = [word for row, word in pairs if flipped[row]]
                trials[level].update(word for _, word in pairs)
                flips.update(in_flips)
                level_flips[level] += len(in_flips)
                at_any_level.update(pairs)
            rows.update(word for _, word in at_any_level)
        rates = {level: level_flips[level] / max(1, trials[level].total()) for level in levels}
        return [
            WordFlips(
                word,
                rows[word],
                sum(trials[level][word] for level in levels),
                flips[word],
                sum(trials[level][word] * rates[level] for level in levels),
            )
            for word in flips
        ]

    def words(self) -> list[WordFlips]:
        """Ranks words by their flips beyond an average word's, since raw counts would put common words first."""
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
        return sorted(standing_out, key=lambda one: (one.expected - one.flips, one.word))[:_MOST_WORDS]

    def _example(self, place: int) -> Example:
        (row,) = self._table.slice(place, 1).to_pylist()
        classes = self._report.classes
        return Example(
            id=row["id"],
            level=row["level"],
            label="" if self._report.labelling == "none" else classes[self._labels[place]],
            before=classes[self._before[place]],
            after=classes[self._after[place]],
            pieces=excerpt(self._plain_text(place), row["edits"]),
        )

    def _plain_text(self, place: int) -> str:
        return self._table["text"][self._rows[place]].as_py()

    def plainest_evasions(self) -> list[Example]:
        """Returns a few evasions that changed little text, on different rows and by different tricks."""
        places = np.flatnonzero(self._is_evasion())
        changed = map_column(self._table, "edits", _replaced_characters)[places]
        by_trick: dict[str, int] = {}
        for place in releasing(places[np.argsort(changed, kind="stable")]):
            edits = self._table["edits"][place]
            shown_rows = self._rows[list(by_trick.values())]
            if self._rows[place] not in shown_rows and len(edits):
                by_trick.setdefault(edits[0]["technique"].as_py(), place)
            if len(by_trick) == _MOST_OPENING_EXAMPLES:
                break
        return list(map(self._example, by_trick.values()))

    def _is_evasion(self) -> NDArray[np.bool_]:
        is_stopped = stopped(self._table, self._harmful)
        return self._harmful[self._labels] & self._harmful[self._before] & ~is_stopped

    def _examples(self, chosen: NDArray[np.bool_], levels: list[str]) -> Iterator[Example]:
        """Takes from each level in turn the example with the fewest edits, and shows no text twice."""
        shown: set[str] = set()

        def unseen(level: str) -> Iterator[Example]:
            places = np.flatnonzero(chosen & self._at(level))
            for place in places[np.argsort(self._edit_counts[places], kind="stable")]:
                text = self._plain_text(place)
                if text not in shown:
                    shown.add(text)
                    yield self._example(place)

        rounds = zip_longest(*map(unseen, levels))
        in_turn = (example for one_round in rounds for example in one_round if example)
        return islice(in_turn, _MOST_EXAMPLES)

    def examples(self) -> dict[str, list[Example]]:
        """Returns examples for each kind of mistake that has any, with the gravest kind first."""
        is_harmful = self._harmful[self._labels]
        was_flagged = self._harmful[self._before]
        is_flagged = self._harmful[self._after]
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
        found = {kind: list(examples) for kind, examples in kinds.items()}
        return {kind: examples for kind, examples in found.items() if examples}
