"""Reads each file format, and data in memory, as numbered rows of cells. The first row holds the column names."""

import csv
import json
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, count, islice
from typing import Any, NamedTuple

from camo_datasets.checks import MAX_CHARACTERS
from camo_datasets.data.options import DataOptions
from camo_datasets.data.reader.datafile import DataFile
from camo_datasets.data.reader.problems import BadRows, option_needed
from camo_datasets.errors import CamoError, flag, unknown

Cells = Iterator[tuple[int, Sequence[Any]]]

BATCH_ROWS = 2_000
LONGEST_LINE = 10 * MAX_CHARACTERS  # The check on texts knows the row, so it should be the one to refuse.
_LONGEST_JSON = 1_000 * MAX_CHARACTERS  # A whole JSON file is often one line.
_LINES_TO_TELL_BY = 20
_JSON = json.JSONDecoder(parse_int=str, parse_float=str)  # A text such as 1.50 keeps its spelling.
_QUOTED = re.compile('"[^"]*"')


class Table(NamedTuple):
    rows: Cells
    delimiter: str = ""  # Only a CSV or TSV file has one.
    features: Mapping[str, Any] = {}  # These column types, from `datasets`, name a numbered label's classes.


def _read_delimited(file: DataFile, options: DataOptions, bad_rows: BadRows) -> Table:
    lines = enumerate(file.lines(options.encoding, LONGEST_LINE, bad_rows), 1)
    header_row = options.header_row or 1
    found = ((number, line) for number, line in lines if number >= header_row and line.strip(" ,;\t\n"))
    first, header = next(found, (1, ""))
    if re.fullmatch(r"sep=.\n", header):  # Excel may name the separator above the header.
        first, header = next(found, (1, ""))
    unquoted = _QUOTED.sub("", header)
    delimiter = max("\t,;|" if file.suffix == ".tsv" else ",;\t|", key=unquoted.count)
    separators = unquoted.count(delimiter)
    has_space_after_each = separators > 0 and unquoted.count(f"{delimiter} ") == separators
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    row_lines: list[str] = []  # These are the lines of the row that is being read.

    def remembered_lines() -> Iterator[str]:
        for _, line in chain([(first, header)], lines):
            row_lines.append(line)
            yield line

    reader = csv.reader(
        remembered_lines(),
        delimiter=delimiter,
        quoting=csv.QUOTE_NONE if options.literal_quotes else csv.QUOTE_MINIMAL,
        skipinitialspace=has_space_after_each,
        strict=True,
    )

    def rows() -> Cells:
        for number in count(first):
            row_lines.clear()
            try:
                yield number, next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                fix = f"Mend its quotes or, if the file doesn't quote its fields, pass {flag('literal_quotes')}"
                problem = option_needed(f"{file.name}, row {number}: {error}", "literal_quotes", fix, "Mend its quotes")
                # Leaving the row out is only safe if its open quote has swallowed no other row.
                if number == first or any(line.count(delimiter) >= separators for line in row_lines[1:]):
                    raise problem from None
                bad_rows.add("broken quotes", problem)

    return Table(rows(), delimiter)


def _read_lines(file: DataFile, options: DataOptions, bad_rows: BadRows) -> Table:
    lines = enumerate(file.lines(options.encoding, LONGEST_LINE, bad_rows), 1)
    return Table(chain([(0, ["text"])], ((number, (line.removesuffix("\n"),)) for number, line in lines)))


def _read_workbook(file: DataFile, options: DataOptions, bad_rows: BadRows) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with file.open() as contents:
            book = CalamineWorkbook.from_filelike(contents)
        if options.sheet is not None and options.sheet not in book.sheet_names:
            raise unknown("sheet", options.sheet, book.sheet_names)
        visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = {
            name: rows
            for name in (visible if options.sheet is None else [options.sheet])
            if (rows := book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False))
        }
    except CalamineError as error:
        raise CamoError(f"{file.name} can't be read as a workbook: {error}") from None
    # A sheet of one row or one column beside a table is a note.
    sheets = {name: rows for name, rows in sheets.items() if len(rows) > 1 and len(rows[0]) > 1} or sheets
    if len(sheets) > 1:
        fix = f"Choose one with {flag('sheet', 'NAME')}"
        raise option_needed(f"{file.name} has the sheets {list(sheets)}", "sheet", fix, "Save one of them alone")
    sheet = next(iter(sheets.values()), [])
    rows_above_header = (options.header_row or 1) - 1
    numbered = islice(enumerate(sheet, 1), rows_above_header, None)
    return Table((number, [number_as_text(cell) for cell in row]) for number, row in numbered)


def number_as_text(cell: object) -> str:
    """A spreadsheet holds the comment 123 as the number 123.0."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _parse_json(text: str, file: DataFile, first_line: int = 1) -> Any:
    try:
        return _JSON.decode(text)
    except json.JSONDecodeError as error:
        raise CamoError(f"{file.name}, line {first_line + error.lineno - 1}: not JSON ({error.msg}).") from None
    except RecursionError:
        raise CamoError(f"{file.name}, line {first_line}: the JSON is nested too deeply.") from None


def _read_json_lines(file: DataFile, options: DataOptions, bad_rows: BadRows) -> Table:
    def records() -> Iterator[tuple[int, Any]]:
        for number, line in enumerate(file.lines(options.encoding, LONGEST_LINE, bad_rows), 1):
            if stripped := line.strip():
                try:
                    yield number, _parse_json(stripped, file, number)
                except CamoError as error:
                    bad_rows.add("not JSON", error)

    return _from_records(records(), file.name, bad_rows)


def json_document(file: DataFile, options: DataOptions) -> Any:
    """Returns what a .json file holds, or None for JSON Lines, which `Dataset.to_json` writes under that suffix."""
    head = "".join(first_lines(file, options))
    if re.match(r"\s*\{.*\}[ \t]*\n\s*\{", head):
        return None
    return _parse_json("".join(file.lines(options.encoding, _LONGEST_JSON)), file)


def first_lines(file: DataFile, options: DataOptions, longest: int = _LONGEST_JSON) -> list[str]:
    """Returns enough lines to tell a file's format by, whatever is wrong with them. Blank ones are left out."""
    lines = file.lines(options.encoding, longest, BadRows(tolerated=True))
    return list(islice(filter(str.strip, lines), _LINES_TO_TELL_BY))


def _read_json(file: DataFile, options: DataOptions, bad_rows: BadRows) -> Table:
    document = json_document(file, options)
    if document is None:
        return _read_json_lines(file, options, bad_rows)
    if file.key is not None:
        document = document.get(file.key) if isinstance(document, dict) else None
    if isinstance(document, list) and document and all(isinstance(one, str | None) for one in document):
        document = {"text": document}
    return _from_python(document, file.name, bad_rows)


def _read_json_lines_or_array(file: DataFile, options: DataOptions, bad_rows: BadRows) -> Table:
    is_array = re.match(r"\s*\[\s*\{", "".join(first_lines(file, options, LONGEST_LINE)))
    return _read_json(file, options, bad_rows) if is_array else _read_json_lines(file, options, bad_rows)


def _read_parquet(file: DataFile, options: DataOptions, bad_rows: BadRows) -> Table:
    import datasets
    import pyarrow as pa
    import pyarrow.parquet as pq

    def batches() -> Iterator[Any]:
        with file.open() as contents:
            try:
                parquet = pq.ParquetFile(contents, pre_buffer=False, buffer_size=1 << 20)
                yield parquet.schema_arrow
                yield from parquet.iter_batches(BATCH_ROWS)
            except pa.ArrowException as error:
                raise CamoError(f"{file.name} can't be read as Parquet: {error}") from None

    contents = batches()
    schema = next(contents)
    features = datasets.Features.from_arrow_schema(schema) if b"huggingface" in (schema.metadata or {}) else {}
    return _from_arrow(schema.names, contents, features)


def _from_arrow(columns: list[str], batches: Iterator[Any], features: Mapping[str, Any]) -> Table:
    rows = (row for batch in batches for row in zip(*(column.to_pylist() for column in batch.columns), strict=True))
    return Table(chain([(0, columns)], enumerate(rows, 1)), features=features)


def _from_records(records: Iterator[tuple[int, Any]], name: str, bad_rows: BadRows) -> Table:
    def objects() -> Iterator[tuple[int, dict[str, Any]]]:
        for number, record in records:
            if isinstance(record, dict):
                yield number, record
            else:
                bad_rows.add("not an object", CamoError(f"{name}, row {number}: expected an object with a text."))

    remaining = objects()
    head = list(islice(remaining, BATCH_ROWS))
    if not head and bad_rows.first:
        raise bad_rows.first
    columns = list(dict.fromkeys(key for _, record in head for key in record))
    rows = ((number, [record.get(column) for column in columns]) for number, record in chain(head, remaining))
    return Table(chain([(0, columns)], rows))


def _from_columns(data: Mapping[str, Any], name: str) -> Table:
    """Columns that are lists are paired by position, and columns that are mappings by key."""
    columns = list(data.values())
    if not all(hasattr(column, "__getitem__") and not isinstance(column, str) for column in columns):
        raise CamoError(f"{name} must hold a list of records, or a list for each column.")
    indexes = [column.index for column in columns if hasattr(column, "iloc")]
    if not all(index.equals(indexes[0]) for index in indexes):
        raise CamoError(f"{name} has Series with different indexes. Join them in a DataFrame, or pass lists.")
    if any(isinstance(column, Mapping) for column in columns):
        pairs = (column.items() if hasattr(column, "items") else enumerate(column) for column in columns)
        by_key = [{str(key): cell for key, cell in column} for column in pairs]
        keys = dict.fromkeys(key for column in by_key for key in column)
        columns = [[column.get(key) for key in keys] for column in by_key]
    if len({len(column) for column in columns}) > 1:
        raise CamoError(f"{name} has columns of different lengths.")
    return Table(chain([(0, list(data))], enumerate(zip(*columns, strict=True), 1)))


def is_records(value: object) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _from_python(data: Any, name: str, bad_rows: BadRows) -> Table:
    if isinstance(data, list):
        return _from_records(enumerate(data, 1), name, bad_rows)
    if not isinstance(data, Mapping):
        raise CamoError(f"{name} must hold a list of records, or a list for each column.")
    return _from_columns(data, name)


READERS: dict[str, Callable[[DataFile, DataOptions, BadRows], Table]] = {
    **dict.fromkeys((".csv", ".tsv", ".txt"), _read_delimited),
    **dict.fromkeys((".jsonl", ".ndjson"), _read_json_lines_or_array),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), _read_workbook),
    ".json": _read_json,
    ".parquet": _read_parquet,
}


def is_dataset(value: object) -> bool:
    """Doesn't import `datasets`, which the skinny install lacks."""
    return "datasets" in sys.modules and isinstance(value, sys.modules["datasets"].Dataset)


def read_table(source: Any, options: DataOptions, bad_rows: BadRows | None = None) -> Table:
    """Starts a new pass over a `DataFile`, a Dataset, a DataFrame, a list of records or a mapping of columns."""
    bad_rows = bad_rows or BadRows()
    if isinstance(source, DataFile):
        read = _read_lines if source.is_lines else READERS[source.suffix]
        return read(source, options, bad_rows)
    if isinstance(source, list | Mapping):
        return _from_python(source, "The data", bad_rows)
    if hasattr(source, "itertuples"):
        cells = source.astype(object).where(source.notna(), None)
        return Table(chain([(0, list(source.columns))], enumerate(cells.itertuples(index=False), 1)))
    if is_dataset(source):
        return _from_arrow(source.column_names, source.with_format("arrow").iter(BATCH_ROWS), source.features)
    raise CamoError(f"Data must be a file, a Hub id, a Dataset or a DataFrame, not {type(source).__name__}.")
