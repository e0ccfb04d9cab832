"""Finds a table's text and label columns."""

import logging
import re
from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

from camo_datasets.checks import as_list
from camo_datasets.data.options import DataOptions
from camo_datasets.data.reader.formats import BATCH_ROWS, Table
from camo_datasets.data.reader.problems import option_needed
from camo_datasets.errors import CamoError, flag
from camo_datasets.labels import label_name

logger = logging.getLogger(__name__)

# The first of each wins outright. Two of the others in one file are ambiguous.
_USUAL_NAMES = {
    "text": "text body comment comment_text content full_text message post sentence tweet tweet_text".split(),
    "label": "label class is_toxic labels toxic verdict".split(),
}
_ID_NAMES = ("id", "", "index", "unnamed:_0")
_AUTHOR_NAMES = (
    "author channel from name nick room sender speaker user user_id username".split()
)  # Chat logs have these.
_MOST_CLASSES_UNNAMED = 10  # This limits a column that is taken for the labels only because there is no other.
_MOST_TITLE_ROWS = 20
_SEPARATORS = "[,;\t|]"


class Columns(NamedTuple):
    """The header's cells, and the position of each column that is read."""

    header: list[Any]
    text: int
    labels: list[int]  # There may be none, one, or several that each say yes or no.
    id: int | None
    kept: list[int]
    declared_classes: tuple[str, ...]  # A source whose labels are numbers may say what they stand for.

    @property
    def label(self) -> int | None:
        return self.labels[0] if self.labels else None


def is_blank(cell: object) -> bool:
    if isinstance(cell, str):
        return not cell.strip()
    return cell is None or cell != cell  # Only NaN differs from itself.


def skip_to_header(table: Table, name: str) -> list[Any]:
    for _, cells in table.rows:
        if not all(map(is_blank, cells)):
            return list(cells)
    raise CamoError(f"{name} is empty.")


def find_columns(table: Table, name: str, options: DataOptions, *, needs_label: bool | None) -> Columns:
    """If `needs_label` is None, the labels are read if there is a column of them."""
    finder = _Finder(table, name, options)
    # A camouflaged dataset of ours is read for its plain text.
    is_ours = {"original_text", "camouflaged", "edits"} <= set(finder.names)
    text = finder.find_text("original_text" if is_ours and options.text_column is None else options.text_column)
    labels = []
    if needs_label is not False and not options.unlabelled:
        may_lack = needs_label is None and not (options.label_threshold or options.drop_unlabelled)
        labels = finder.find_labels(may_lack=may_lack)
    if text in labels:
        raise CamoError(f"{name}: the texts and the labels can't be one column.")
    kept = [finder.named("keep_columns", column) for column in as_list(options.keep_columns)]
    row_id = finder.names.index("id") if "id" in finder.names else None
    label_type = table.features.get(finder.header[labels[0]]) if len(labels) == 1 else None
    return Columns(finder.header, text, labels, row_id, kept, tuple(getattr(label_type, "names", ())))


def column_name(cell: object) -> str:
    return "_".join(str(cell).casefold().split())


def has_header(lines: Sequence[str]) -> bool:
    """Whether a text file's first lines hold a row of column names, and not only messages."""
    for place, line in enumerate(lines):
        names = [column_name(cell.strip().strip('"')) for cell in re.split(_SEPARATORS, line)]
        if len(names) == 1:
            is_header = place == 0 and names[0] in _USUAL_NAMES["text"]
        else:
            # Under a title, it could as well be a message such as "thanks, post", which has a space after its comma.
            is_usual = not {*_USUAL_NAMES["text"], *_USUAL_NAMES["label"]}.isdisjoint(names)
            is_header = is_usual and (place == 0 or ", " not in line)
        if is_header:
            return True
    return False


def _could_be(role: str, cells: Sequence[Any]) -> bool:
    """Whether these look like texts, or like labels. A timestamp or a counter is neither."""
    values = [str(cell) for cell in cells if not is_blank(cell)]
    if role == "text":
        return 2 * sum(any(map(str.isalpha, value)) for value in values) >= len(values)
    return len(set(map(label_name, values))) <= min(_MOST_CLASSES_UNNAMED, max(2, len(values) // 2))


class _Finder:
    def __init__(self, table: Table, name: str, options: DataOptions) -> None:
        self.header = skip_to_header(table, name)
        self.names = [column_name(cell) for cell in self.header]
        self._rows = table.rows
        self._name = name
        self._options = options

    def named(self, option: str, column: str | int) -> int:
        places = [place for place, found in enumerate(self.names) if found == column_name(column)]
        if len(places) > 1:
            raise CamoError(f"{self._name} has {len(places)} columns called {column!r}. Rename all but one.")
        if not places:
            raise self._no_column(f"no column {column!r}", option)
        return places[0]

    def find_text(self, given: str | int | None) -> int:
        if given is not None:
            return self.named("text_column", given)
        if (found := self._guess("text")) is None:
            raise self._no_column("no obvious text column", "text_column")
        return found

    def find_labels(self, *, may_lack: bool) -> list[int]:
        if given := self._options.named_label_columns:
            return [self.named("label_column", column) for column in given]
        if (found := self._guess("label")) is not None:
            return [found]
        if not may_lack or set(_USUAL_NAMES["label"]).intersection(self.names):
            raise self._no_column("no obvious label column", "label_column")
        return []

    def _guess(self, role: str) -> int | None:
        option = f"{role}_column"
        if role in self.names:
            return self.named(option, role)
        usual = [name for name in _USUAL_NAMES[role] if name in self.names]
        candidates = [name for name in self.names if name not in _ID_NAMES]
        if len(usual) == 1:
            if len(candidates) > 2:
                logger.warning("%s: taking %r as the %s column.", self._name, usual[0], role)
            return self.named(option, usual[0])
        # If there are two columns, this takes the one that isn't the other role's.
        other = "label" if role == "text" else "text"
        other_given = self._options.named_label_columns if other == "label" else self._options.text_column
        taken = [column_name(column) for column in as_list(other_given)] or _USUAL_NAMES[other]
        free = [self.names.index(name) for name in candidates if name not in (*taken, *_AUTHOR_NAMES)]
        if len(candidates) == 2 and len(free) == 1:
            head = list(islice(self._rows, BATCH_ROWS))
            self._rows = iter(head)
            if _could_be(role, [cells[free[0]] for _, cells in head if len(cells) > free[0]]):
                return free[0]
        return None

    def _no_column(self, problem: str, option: str) -> CamoError:
        known = {*_USUAL_NAMES["text"], *_USUAL_NAMES["label"], column_name(self._options.text_column)}
        for number, cells in islice(self._rows, _MOST_TITLE_ROWS):
            names = [column_name(name) for cell in cells for name in re.split(_SEPARATORS, str(cell))]
            if len(known.intersection(names)) > 1 or set(names).intersection(_USUAL_NAMES["text"]):
                return option_needed(
                    f"{self._name} has {problem}, but row {number} looks like the header",
                    "header_row",
                    f"If a title stands above it, pass {flag('header_row', number)}",
                    "If a title stands above it, delete that",
                )
        found = [str(cell)[:40] for cell in self.header[:30]]
        return option_needed(
            f"{self._name} has {problem}; its first row is {found}",
            option,
            f"Name one with {flag(option, 'NAME')}",
            f"Call one {option.removesuffix('_column')!r}",
        )
