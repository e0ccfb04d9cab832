"""The one reader of users' data: checks each row, counts those that it leaves out, and spells each label one way."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import count
from numbers import Real
from typing import Any, NamedTuple

from camo_datasets.data.options import DataOptions
from camo_datasets.data.reader.columns import Columns, find_columns, is_blank, skip_to_header
from camo_datasets.data.reader.datafile import DataFile, is_unicode
from camo_datasets.data.reader.formats import number_as_text, read_table
from camo_datasets.errors import CamoError, check_text, flag
from camo_datasets.models.labels import label_name

_FRACTION = re.compile(r"[+-]?\d*[.,]\d+(?:e[+-]?\d+)?")
# Only invisible characters, or what a spreadsheet leaves of a text that it took for a formula, such as "=) you idiot".
_NO_TEXT = re.compile(
    r"[\s\0\u200b-\u200f\u2060\ufeff]*+(?:#NAME\?|#N/A|#(?:VALUE|REF|DIV/0|NUM|NULL|SPILL|CALC|ERROR)!|Err:5\d\d)?\s*"
)

_cached_label_name = lru_cache(maxsize=4096, typed=True)(label_name)


class Record(NamedTuple):
    id: str
    text: str
    label: str
    kept: tuple[str | None, ...]  # The kept columns, and then the label in each label column if there are several.


def _name_of(source: Any) -> str:
    return source.name if isinstance(source, DataFile) else "The data"


class Reader:
    """The records of some tables, one after another. Each pass reads them anew, so no large file is held in memory.

    Args:
        sources: Whatever `read_table` reads. Each has its own header.
        options: What the user has said about the data.
        needs_label: If false, every record's label is "". If None, that is so only where there is no column of them.
    """

    def __init__(self, sources: Sequence[Any], options: DataOptions, *, needs_label: bool | None = True) -> None:
        self.name = _name_of(sources[0])
        self.dropped: Counter[str] = Counter()  # In the latest pass, by reason.
        self._sources, self._options = sources, options
        self.columns = [
            find_columns(read_table(source, options), _name_of(source), options, needs_label=needs_label)
            for source in sources
        ]
        self.declared_classes, self.is_labelled = self.columns[0].declared_classes, bool(self.columns[0].labels)
        if any(bool(columns.labels) != self.is_labelled for columns in self.columns):
            raise CamoError(f"Only some of the files have labels. To read none, pass {flag('unlabelled')}.")

    def __iter__(self) -> Iterator[Record]:
        self.dropped = Counter()
        positions = count()
        for source, columns in zip(self._sources, self.columns, strict=True):
            yield from self._records(source, columns, positions)

    def _records(self, source: Any, columns: Columns, positions: Iterator[int]) -> Iterator[Record]:
        table, name, header = read_table(source, self._options), _name_of(source), columns.header
        if skip_to_header(table, name) != header:
            raise data_changed(name)
        quotes = _QuoteCheck(columns, table.delimiter if self._options.literal_quotes is None else "")
        width = _usable_width(columns) if table.delimiter else len(header)
        for number, cells in table.rows:
            try:
                if all(map(is_blank, cells)):
                    self.dropped["empty"] += 1
                    continue
                if cells == header:
                    self.dropped["repeated header"] += 1
                    continue
                if len(cells) != width:
                    cells = _fit(cells, columns, width)
                text = read_text(cells[columns.text])
                if text is None:
                    self.dropped["no text"] += 1
                    next(positions)
                    continue
                label, marks = self._read_label(cells, columns)
                if label is None:
                    self.dropped["no label"] += 1
                    continue
            except CamoError as error:
                raise CamoError(f"{name}, row {number}: {error}") from None
            quotes.note(number, cells, label)
            row_id = next(positions) if columns.id is None else cells[columns.id]
            kept = tuple([None if cells[place] is None else str(cells[place]) for place in columns.kept])
            yield Record(str(row_id), text, label, kept + marks)
        quotes.conclude(name)

    def _read_label(self, cells: Sequence[Any], columns: Columns) -> tuple[str | None, tuple[str | None, ...]]:
        """The row's label and, if it comes from several columns, what each of them says."""
        threshold, marks = self._options.label_threshold, tuple[str | None, ...]()
        if len(columns.labels) > 1:
            marks = tuple(_read_yes_or_no(cells[place], threshold) for place in columns.labels)
            label = "1" if "1" in marks else None if None in marks else "0"
        elif columns.label is None:
            label = ""
        elif threshold is None:
            label = read_label(cells[columns.label], columns.declared_classes)
        else:
            label = _read_yes_or_no(cells[columns.label], threshold)
        if label is None and not self._options.drop_unlabelled:
            raise CamoError(f"the label is missing. Label it, or leave out such rows with {flag('drop_unlabelled')}.")
        return label, marks


def data_changed(name: str) -> CamoError:
    return CamoError(f"The data changed while it was being read ({name}). Work on a copy that nothing writes to.")


def read_text(cell: Any) -> str | None:
    if is_blank(cell):
        return None
    if not isinstance(cell, str) and isinstance(cell, Real) and not isinstance(cell, bool):
        return number_as_text(cell)
    text = check_text(cell)
    if not (text.isascii() or is_unicode(text)):
        raise CamoError("the text has half of a surrogate pair. Mend or remove it.")
    return None if _NO_TEXT.fullmatch(text) else text


def read_label(cell: Any, declared_classes: Sequence[str]) -> str | None:
    """The class in a label's cell, or None if it has none."""
    if declared_classes:
        return declared_classes[cell] if cell is not None and cell >= 0 else None
    if isinstance(cell, list | dict):
        raise CamoError(f"a row has one label, not a {type(cell).__name__}.")
    label = _cached_label_name(cell)
    if label and not label.isalnum() and _FRACTION.fullmatch(label):
        fix = f"Say where harm starts with {flag('label_threshold', 0.5)}, or choose another --label-column"
        raise CamoError(f"the label {label} is a score. {fix}.")
    return label


def _read_yes_or_no(cell: Any, threshold: float | None) -> str | None:
    """Gives "1" or "0", from one of those or, with a threshold, from a score. None if missing, as with Jigsaw's -1."""
    name = read_label(cell, ()) if threshold is None else label_name(str(cell))
    if cell is None or name in (None, "-1"):
        return None
    with suppress(ValueError):
        score = float({"yes": "1", "no": "0"}.get(name, name).replace(",", "."))
        if 0 <= score <= 1:
            return str(int(score >= (threshold or 1)))
    raise CamoError(f"the label {name[:40]!r} must be {'0 or 1' if threshold is None else 'a score from 0 to 1'}.")


def _usable_width(columns: Columns) -> int:
    """The header's width, less any nameless last columns straight after the text, which may have run into them."""
    runs_on = all(map(is_blank, columns.header[columns.text + 1 :]))
    return columns.text + 1 if runs_on else len(columns.header)


def _fit(cells: Sequence[Any], columns: Columns, width: int) -> Sequence[Any]:
    """A row with too many or too few cells, padded or cut to the header's width if that can't lose any of the text."""
    # After an ignored last column, even an empty surplus cell may have been pushed there by a separator in the text.
    may_end_in_separators = width - 1 in (columns.text, *columns.labels)
    is_long = len(cells) > width and not (may_end_in_separators and all(map(is_blank, cells[width:])))
    if is_long or len(cells) <= columns.text:
        fix = "A text that holds the separator or a line break must be in quotes"
        raise CamoError(f"{len(cells)} cells under {width} column names. {fix}.")
    return [*cells, *[None] * (len(columns.header) - len(cells))]


class _QuoteCheck:
    """Finds rows that a stray quote has merged, in a file that doesn't quote its fields.

    Such a row is valid CSV. It shows in that each of its lines is a whole row, and a swallowed line has a real label.
    """

    def __init__(self, columns: Columns, delimiter: str) -> None:
        self._columns, self._delimiter = columns, delimiter
        self._labels: set[str] = set()
        self._swallowed: dict[str | None, int] = {}  # What would be a label, and the first row that holds it.

    def note(self, number: int, cells: Sequence[Any], label: str) -> None:
        self._labels.add(label)
        if self._delimiter and self._columns.label is not None and "\n" in (row := self._joined(cells)):
            lines = [line.split(self._delimiter) for line in row.split("\n") if line]
            # Its rows may be ragged, so a label that follows the text is also looked for from the line's end.
            place, from_end = self._columns.label, self._columns.label - len(self._columns.header)
            if all(len(line) > max(1, place) for line in lines):
                cells = [cell for line in lines for cell in {line[place], line[max(from_end, -len(line))]}]
                inner = Counter(map(label_name, cells)) - Counter([label])
                for name in inner:
                    self._swallowed.setdefault(name, number)

    def _joined(self, cells: Sequence[Any]) -> str:
        return self._delimiter.join([cell or "" for cell in cells])

    def conclude(self, name: str) -> None:
        if rows := [number for label, number in self._swallowed.items() if label in self._labels]:
            raise CamoError(
                f"{name}, row {min(rows)}: a quote joins lines that look like rows of their own. If the file doesn't "
                f"quote its fields, pass {flag('literal_quotes')}. If it does, pass --no-literal-quotes (or False)."
            )
