"""The one reader of users' data: checks each row, counts those that it leaves out, and spells each label one way."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import count
from numbers import Real
from typing import Any, NamedTuple

from camo_datasets.checks import LONE_SURROGATE, check_text
from camo_datasets.data.options import DataOptions
from camo_datasets.data.reader.columns import Columns, find_columns, has_header, is_blank, skip_to_header
from camo_datasets.data.reader.datafile import DataFile, is_unicode
from camo_datasets.data.reader.formats import LONGEST_LINE, first_lines, number_as_text, read_table
from camo_datasets.data.reader.problems import BadRows
from camo_datasets.data.reader.quotes import quote_check
from camo_datasets.errors import CamoError, flag
from camo_datasets.labels import label_name

BROKEN_CHARACTER = "a broken character"  # This is one reason why a text may be mended.

_FRACTION = re.compile(r"[+-]?\d*[.,]\d+(?:e[+-]?\d+)?")
# A cell may hold only invisible characters, or what a spreadsheet leaves of a text that it took for a formula.
_NO_TEXT = re.compile(
    r"[\s\0\u200b-\u200f\u2060\ufeff]*+(?:#NAME\?|#N/A|#(?:VALUE|REF|DIV/0|NUM|NULL|SPILL|CALC|ERROR)!|Err:5\d\d)?\s*"
)

_cached_label_name = lru_cache(maxsize=4096, typed=True)(label_name)


class Record(NamedTuple):
    id: str
    text: str
    label: str
    kept: tuple[str | None, ...]  # If there are several label columns, their labels follow the kept columns.


def _name_of(source: Any) -> str:
    return source.name if isinstance(source, DataFile) else "The data"


def _as_lines_if_headless(source: Any, options: DataOptions) -> Any:
    """A .txt file that has no sign of being a table has a text on each line."""
    if not (isinstance(source, DataFile) and source.suffix == ".txt"):
        return source
    if options.text_column is not None or options.header_row:
        return source
    lines = first_lines(source, options, LONGEST_LINE)
    is_table = has_header(lines) or all("\t" in line.strip() for line in lines)
    return source if is_table else replace(source, is_lines=True)


class Reader:
    """The records of some tables, one after another. Each pass reads them anew, so no large file is held in memory.

    Args:
        sources: Whatever `read_table` reads. Each has its own header.
        options: What the user has said about the data.
        needs_label: If false, every record's label is "". If None, that is so only where there is no column of them.
        tolerant: Mend or leave out a row that can't be read, and count it, instead of stopping.
    """

    def __init__(
        self, sources: Sequence[Any], options: DataOptions, *, needs_label: bool | None = True, tolerant: bool = False
    ) -> None:
        if needs_label is False or options.unlabelled:
            sources = [_as_lines_if_headless(source, options) for source in sources]
        self.name = _name_of(sources[0])
        self.dropped: Counter[str] = Counter()  # These two count the rows of the latest pass, by reason.
        self.mended: Counter[str] = Counter()
        self.bad_rows = BadRows(tolerant)
        self._sources = sources
        self._options = options
        self.columns = [
            find_columns(
                read_table(source, options, BadRows(tolerant)), _name_of(source), options, needs_label=needs_label
            )
            for source in sources
        ]
        self.declared_classes = self.columns[0].declared_classes
        self.is_labelled = bool(self.columns[0].labels)
        if any(bool(columns.labels) != self.is_labelled for columns in self.columns):
            raise CamoError(f"Only some of the files have labels. To read none, pass {flag('unlabelled')}.")

    def __iter__(self) -> Iterator[Record]:
        self.dropped = Counter()
        self.mended = Counter()
        self.bad_rows = BadRows(self.bad_rows.tolerated)
        positions = count()
        for source, columns in zip(self._sources, self.columns, strict=True):
            yield from self._records(source, columns, positions)

    def _records(self, source: Any, columns: Columns, positions: Iterator[int]) -> Iterator[Record]:
        table = read_table(source, self._options, self.bad_rows)
        name = _name_of(source)
        header = columns.header
        if skip_to_header(table, name) != header:
            raise data_changed(name)
        is_quoting_unknown = table.delimiter and self._options.literal_quotes is None
        quotes = quote_check(columns, table.delimiter) if is_quoting_unknown else None
        width = _usable_width(columns) if table.delimiter else len(header)
        is_lines = isinstance(source, DataFile) and source.is_lines  # A blank one counts, so that ids are line numbers.
        for number, cells in table.rows:
            try:
                if not is_lines and all(map(is_blank, cells)):
                    self.dropped["empty"] += 1
                    continue
                if cells == header:
                    self.dropped["repeated header"] += 1
                    continue
                if len(cells) != width:
                    cells = _fit(cells, columns, width)
                cell = cells[columns.text]
                text = read_or_mend_text(cell, self.mended) if self.bad_rows.tolerated else read_text(cell)
                if text is None:
                    self.dropped["no text"] += 1
                    next(positions)
                    continue
                label, marks = self._read_label(cells, columns) if columns.labels else ("", ())
                if label is None:
                    self.dropped["no label"] += 1
                    continue
            except CamoError as error:
                problem = CamoError(f"{name}, row {number}: {error}")
                if table.delimiter and any("\n" in (cell or "") for cell in cells):
                    raise problem from None  # A stray quote may have merged many rows into this one.
                self.bad_rows.add("malformed", problem)
                next(positions)
                continue
            if quotes:
                quotes.note(number, cells, label)
            row_id = next(positions) if columns.id is None else cells[columns.id]
            kept = tuple([None if cells[place] is None else str(cells[place]) for place in columns.kept])
            yield Record(str(row_id), text, label, kept + marks)
        if quotes:
            quotes.conclude(name)

    def _read_label(self, cells: Sequence[Any], columns: Columns) -> tuple[str | None, tuple[str | None, ...]]:
        """Reads the row's label and, if it comes from several columns, what each of them says."""
        threshold = self._options.label_threshold
        marks: tuple[str | None, ...] = ()
        if len(columns.labels) > 1:
            marks = tuple(_read_yes_or_no(cells[place], threshold) for place in columns.labels)
            label = _any_yes(marks)
        elif threshold is None:
            label = read_label(cells[columns.labels[0]], columns.declared_classes)
        else:
            label = _read_yes_or_no(cells[columns.labels[0]], threshold)
        if label is None and not self._options.drop_unlabelled:
            raise CamoError(f"the label is missing. Label it, or leave out such rows with {flag('drop_unlabelled')}.")
        return label, marks


def data_changed(name: str) -> CamoError:
    return CamoError(f"The data changed while it was being read ({name}). Work on a copy that nothing writes to.")


def whole_characters(text: str) -> str:
    """Returns the text with U+FFFD in place of each undecodable byte or half of an emoji."""
    return text if text.isascii() or is_unicode(text) else LONE_SURROGATE.sub("\ufffd", text)


def read_or_mend_text(cell: Any, mended: Counter[str]) -> str | None:
    """Reads a cell of traffic as a text, if it can be made one. Leaving it out would give an evader a way to hide."""
    try:
        return read_text(cell)
    except CamoError:
        return read_text(_mend_text(cell, mended))


def _mend_text(cell: Any, mended: Counter[str]) -> Any:
    if isinstance(cell, list):  # Telegram exports a text with formatting as its parts.
        parts = [part.get("text") if isinstance(part, dict) else part for part in cell]
        if all(isinstance(part, str) for part in parts):
            mended["a text in parts"] += 1
            cell = "".join(map(str, parts))
    if isinstance(cell, str) and (whole := whole_characters(cell)) != cell:
        mended[BROKEN_CHARACTER] += 1
        return whole
    return cell


def read_text(cell: Any) -> str | None:
    if not isinstance(cell, str):
        if is_blank(cell):
            return None
        if isinstance(cell, Real) and not isinstance(cell, bool):
            return number_as_text(cell)
    text = check_text(cell)
    if not (text.isascii() or is_unicode(text)):
        raise CamoError("the text has half of a surrogate pair. Mend or remove it.")
    return None if _NO_TEXT.fullmatch(text) else text


def read_label(cell: Any, declared_classes: Sequence[str]) -> str | None:
    """Reads the class in a label's cell, or None if it has none."""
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


def _any_yes(marks: Sequence[str | None]) -> str | None:
    """One yes makes a row harmful. Without one, a missing mark leaves the row unlabelled."""
    if "1" in marks:
        return "1"
    return None if None in marks else "0"


def _usable_width(columns: Columns) -> int:
    """Returns the header's width, less any nameless last columns after the text, which may have run into them."""
    runs_on = all(map(is_blank, columns.header[columns.text + 1 :]))
    return columns.text + 1 if runs_on else len(columns.header)


def _fit(cells: Sequence[Any], columns: Columns, width: int) -> Sequence[Any]:
    """Pads or cuts a row to the header's width, if that can't lose any of the text."""
    # After an ignored last column, even an empty surplus cell may have been pushed there by a separator in the text.
    may_end_in_separators = width - 1 in (columns.text, *columns.labels)
    is_long = len(cells) > width and not (may_end_in_separators and all(map(is_blank, cells[width:])))
    if is_long or len(cells) <= columns.text:
        fix = "A text that holds the separator or a line break must be in quotes"
        raise CamoError(f"{len(cells)} cells under {width} column names. {fix}.")
    missing = len(columns.header) - len(cells)
    return [*cells, *[None] * missing]
