"""The one reader of users' data: finds the columns, checks each row, and gives each label one spelling."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from camo_datasets.corpora.formats import Cells, declared_features, is_unicode, read_cells
from camo_datasets.corpora.labels import label_name
from camo_datasets.corpora.options import DataOptions, flag
from camo_datasets.errors import CamoError, check_text

logger = logging.getLogger(__name__)

# The first of each wins outright. Two of the others in one file are ambiguous.
_USUAL_NAMES = {
    "text": "text body comment comment_text content message post sentence tweet tweet_text".split(),
    "label": "label class is_toxic labels toxic verdict".split(),
}
_FRACTION = re.compile(r"[+-]?\d*[.,]\d+(?:e[+-]?\d+)?")
_ID_NAMES = ("id", "", "index", "unnamed:_0")

_label_name = lru_cache(maxsize=4096, typed=True)(label_name)


class Record(NamedTuple):
    id: str
    text: str
    label: str
    kept: tuple[str | None, ...]


def _column_name(cell: object) -> str:
    return "_".join(str(cell).casefold().split())


def _is_empty(cells: Sequence[Any]) -> bool:
    return all(cell is None or (isinstance(cell, str) and not cell.strip()) for cell in cells)


class Reader:
    """The records of one source. Each pass reads it anew, so a large file is never held in memory."""

    def __init__(self, source: Any, options: DataOptions, *, needs_label: bool = True) -> None:
        self._source, self._options = source, options
        self.name = source.name if isinstance(source, Path) else "The data"
        self.dropped: Counter[str] = Counter()
        self._header = self._skip_to_header(read_cells(source, options))
        self._names = list(map(_column_name, self._header))
        # A camouflaged dataset of ours is read for its plain text.
        is_ours = {"original_text", "camouflaged", "edits"} <= set(self._names)
        self._text = self._find("text", options.text_column or ("original_text" if is_ours else None))
        self._label = self._find("label", options.label_column) if needs_label else None
        if self._text == self._label:
            raise CamoError(f"{self.name}: the texts and the labels can't be one column.")
        self._kept = [self._named("keep_columns", name) for name in options.keep_columns]
        self._id = self._names.index("id") if "id" in self._names else None
        label_type = None if self._label is None else declared_features(source).get(self._header[self._label])
        self.declared_classes: tuple[str, ...] = tuple(getattr(label_type, "names", ()))

    def _skip_to_header(self, rows: Cells) -> Sequence[Any]:
        for _, cells in rows:
            if not _is_empty(cells):
                return cells
        raise CamoError(f"{self.name} is empty.")

    def _named(self, option: str, name: str) -> int:
        places = [place for place, found in enumerate(self._names) if found == _column_name(name)]
        if len(places) > 1:
            raise CamoError(f"{self.name} has {len(places)} columns called {name!r}. Rename all but one.")
        if not places:
            raise self._no_column(f"no column {name!r}", option)
        return places[0]

    def _find(self, role: str, given: str | None) -> int:
        usual = [name for name in _USUAL_NAMES[role] if name in self._names]
        if not given and role not in usual and len(usual) == 1 and len(set(self._names).difference(_ID_NAMES)) > 2:
            logger.warning("%s: taking %r as the %s column.", self.name, usual[0], role)
        if given or role in usual or len(usual) == 1:
            return self._named(f"{role}_column", given or usual[0])
        # Of two columns, the one that isn't the other role's.
        other = "label" if role == "text" else "text"
        other_given = getattr(self._options, f"{other}_column")
        taken = [_column_name(other_given)] if other_given else _USUAL_NAMES[other]
        candidates = [name for name in self._names if name not in _ID_NAMES]
        free = [name for name in candidates if name not in taken]
        if len(candidates) == 2 and len(free) == 1:
            return self._names.index(free[0])
        raise self._no_column(f"no obvious {role} column", f"{role}_column")

    def _no_column(self, problem: str, option: str) -> CamoError:
        known = {*_USUAL_NAMES["text"], *_USUAL_NAMES["label"], _column_name(self._options.text_column)}
        rows = read_cells(self._source, self._options)
        self._skip_to_header(rows)
        for number, cells in islice(rows, 20):
            names = [_column_name(name) for cell in cells for name in re.split("[,;\t|]", str(cell))]
            if len(known.intersection(names)) > 1 or set(names).intersection(_USUAL_NAMES["text"]):
                fix = f"If a title stands above it, pass {flag('header_row', number)}"
                return CamoError(f"{self.name} has {problem}, but row {number} looks like the header. {fix}.")
        found = [str(cell)[:40] for cell in self._header[:30]]
        return CamoError(f"{self.name} has {problem}; its first row is {found}. Name one with {flag(option, 'NAME')}.")

    def _read_label(self, cell: Any, number: int) -> str | None:
        if self.declared_classes:
            return self.declared_classes[cell] if cell is not None and cell >= 0 else None
        if isinstance(cell, list | dict):
            raise CamoError(f"{self.name}, row {number}: a row has one label, not a {type(cell).__name__}.")
        label = _label_name(cell)
        if label and not label.isalnum() and _FRACTION.fullmatch(label):
            fix = f"Turn the scores into classes, or choose another column with {flag('label_column', 'NAME')}"
            raise CamoError(f"{self.name}, row {number}: the label {label} is a score. {fix}.")
        return label

    def _check_width(self, cells: Sequence[Any], number: int) -> Sequence[Any]:
        width = len(self._header)
        if len(cells) > width and not _is_empty(cells[width:]):
            fix = "A text that holds the separator must be in quotes"
            raise CamoError(f"{self.name}, row {number}: {len(cells)} cells under {width} column names. {fix}.")
        return [*cells, *[None] * (width - len(cells))]

    def __iter__(self) -> Iterator[Record]:
        self.dropped = Counter()
        rows = read_cells(self._source, self._options)
        self._skip_to_header(rows)
        position = 0
        with_text: set[str] = set()
        first_blank: dict[str, int] = {}
        for number, cells in rows:
            if len(cells) != len(self._header):
                cells = self._check_width(cells, number)
            text = cells[self._text]
            if (not isinstance(text, str) or not text.strip()) and _is_empty(cells):
                self.dropped["empty"] += 1
                continue
            try:
                check_text(text, number)
            except CamoError as error:
                raise CamoError(f"{self.name}: {error}") from None
            if not (text.isascii() or is_unicode(text)):
                raise CamoError(f"{self.name}, row {number}: the text has half of a surrogate pair. Mend or remove it.")
            if text == self._header[self._text] and list(cells) == list(self._header):
                self.dropped["repeated header"] += 1
                continue
            label = "" if self._label is None else self._read_label(cells[self._label], number)
            if label is None:
                if not self._options.drop_unlabelled:
                    fix = f"Label it, or leave out such rows with {flag('drop_unlabelled')}"
                    raise CamoError(f"{self.name}, row {number}: the label is missing. {fix}.")
                self.dropped["no label"] += 1
                continue
            if text.strip():
                with_text.add(label)
            else:
                first_blank.setdefault(label, number)
            kept = tuple([None if cells[place] is None else str(cells[place]) for place in self._kept])
            yield Record(str(position if self._id is None else cells[self._id]), text, label, kept)
            position += 1
        if label := next((label for label in first_blank if label and label not in with_text), None):
            fix = "If it is a total or a note, remove it; otherwise check " + flag("text_column", "NAME")
            raise CamoError(f"{self.name}, row {first_blank[label]}: no row labelled {label!r} has a text. {fix}.")
