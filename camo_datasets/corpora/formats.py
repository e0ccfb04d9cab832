"""Reads each file format, and data in memory, as numbered rows of cells. The first row holds the column names."""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import datasets
import pyarrow as pa
import pyarrow.parquet as pq

from camo_datasets.corpora.options import DataOptions, flag
from camo_datasets.errors import MAX_CHARACTERS, CamoError, unknown

Cells = Iterator[tuple[int, Sequence[Any]]]

BATCH_ROWS = 2_000
_QUOTED = re.compile('"[^"]*"')


def _lines(path: Path, encoding: str) -> Iterator[str]:
    try:
        with path.open(encoding=encoding, errors="surrogateescape") as file:
            for number, line in enumerate(file, 1):
                if (number == 1 and "\0" in line) or not (line.isascii() or is_unicode(line)):
                    raise UnicodeError(f"line {number} is not {encoding}")
                yield line.removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        fix = f"Save it as UTF-8, or name its encoding with {flag('encoding', 'cp1252')}"
        raise CamoError(f'{path.name}: {error}. {fix}. Excel\'s "Unicode text" is utf-16.') from None


def is_unicode(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


def _delimited(path: Path, options: DataOptions) -> Cells:
    lines = enumerate(_lines(path, options.encoding), 1)
    found = ((number, line) for number, line in lines if number >= (options.header_row or 1) and line.strip(" ,;\t\n"))
    number, header = next(found, (1, ""))
    if re.fullmatch(r"sep=.\n", header):  # Excel's hint.
        number, header = next(found, (1, ""))
    unquoted = _QUOTED.sub("", header)
    delimiter = max("\t,;|" if path.suffix.lower() == ".tsv" else ",;\t|", key=unquoted.count)
    # Long enough that the check on texts, which knows the row, is the one to refuse.
    csv.field_size_limit(max(csv.field_size_limit(), 10 * MAX_CHARACTERS))
    reader = csv.reader(
        chain([header], (line for _, line in lines)),
        delimiter=delimiter,
        quoting=csv.QUOTE_NONE if options.literal_quotes else csv.QUOTE_MINIMAL,
        skipinitialspace=0 < unquoted.count(delimiter) == unquoted.count(f"{delimiter} "),
        strict=True,
    )
    number -= 1
    try:
        for cells in reader:
            number += 1
            yield number, cells
    except csv.Error as error:
        fix = f"Mend its quotes or, if the file doesn't quote its fields, pass {flag('literal_quotes')}"
        raise CamoError(f"{path.name}, row {number + 1}: {error}. {fix}.") from None


def _workbook(path: Path, options: DataOptions) -> Cells:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_path(path)
        if options.sheet is not None and options.sheet not in book.sheet_names:
            raise unknown("sheet", options.sheet, book.sheet_names)
        names = book.sheet_names if options.sheet is None else [options.sheet]
        read = ((name, book.get_sheet_by_name(name, load_merged_cells=False)) for name in names)
        sheets = {name: rows for name, sheet in read if (rows := sheet.to_python(skip_empty_area=False))}
    except CalamineError as error:
        raise CamoError(f"{path.name} can't be read as a workbook: {error}") from None
    # A sheet of one row or one column beside a table is a note.
    sheets = {name: rows for name, rows in sheets.items() if len(rows) > 1 < len(rows[0])} or sheets
    if len(sheets) > 1:
        raise CamoError(f"{path.name} has the sheets {list(sheets)}. Choose one with {flag('sheet', 'NAME')}.")
    for number, row in islice(enumerate(next(iter(sheets.values()), []), 1), (options.header_row or 1) - 1, None):
        # A spreadsheet holds the comment 123 as a number.
        yield number, [str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell) for cell in row]


def _parse_json(text: str, path: Path, first_line: int = 1) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise CamoError(f"{path.name}, line {first_line + error.lineno - 1}: not JSON ({error.msg}).") from None


def _records(records: Iterator[tuple[int, Any]], name: str) -> Cells:
    head = list(islice(records, BATCH_ROWS))
    columns = list(dict.fromkeys(key for _, record in head if isinstance(record, dict) for key in record))
    yield 0, columns
    for number, record in chain(head, records):
        if not isinstance(record, dict):
            raise CamoError(f"{name}, row {number}: expected an object with a text and a label.")
        yield number, list(map(record.get, columns))


def _json_lines(path: Path, options: DataOptions) -> Cells:
    lines = enumerate(_lines(path, options.encoding), 1)
    return _records(((n, _parse_json(line.strip(), path, n)) for n, line in lines if line.strip()), path.name)


def _json(path: Path, options: DataOptions) -> Cells:
    text = "".join(_lines(path, options.encoding))
    if re.match(r"\s*\{.*\}[ \t]*\n\s*\{", text):  # `Dataset.to_json` writes JSON Lines under this suffix.
        return _json_lines(path, options)
    return _from_python(_parse_json(text, path), path.name)


def _from_python(data: Any, name: str) -> Cells:
    """A list of records, bare or under one key, or a mapping of columns."""
    if isinstance(data, dict):
        lists = [value for value in data.values() if isinstance(value, list) and value and isinstance(value[0], dict)]
        if len(lists) == 1:
            return _from_python(lists[0], name)
        columns = [list(column.values()) if isinstance(column, dict) else column for column in data.values()]
        if all(hasattr(column, "__len__") and not isinstance(column, str) for column in columns):
            if len(set(map(len, columns))) > 1:
                raise CamoError(f"{name} has columns of different lengths.")
            return chain([(0, list(data))], enumerate(zip(*columns, strict=True), 1))
    if not isinstance(data, list):
        raise CamoError(f"{name} must hold a list of records, or a list for each column.")
    return _records(enumerate(data, 1), name)


def _from_arrow(columns: list[str], batches: Iterator[pa.Table | pa.RecordBatch]) -> Cells:
    rows = (row for batch in batches for row in zip(*(column.to_pylist() for column in batch.columns), strict=True))
    return chain([(0, columns)], enumerate(rows, 1))


def _open_parquet(path: Path) -> pq.ParquetFile:
    try:
        return pq.ParquetFile(path, pre_buffer=False, buffer_size=1 << 20)
    except pa.ArrowException as error:
        raise CamoError(f"{path.name} can't be read as Parquet: {error}") from None


def _parquet(path: Path, options: DataOptions) -> Cells:
    file = _open_parquet(path)
    return _from_arrow(file.schema_arrow.names, file.iter_batches(BATCH_ROWS))


READERS = {
    **dict.fromkeys((".csv", ".tsv", ".txt"), _delimited),
    **dict.fromkeys((".jsonl", ".ndjson"), _json_lines),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), _workbook),
    ".json": _json,
    ".parquet": _parquet,
}


def read_cells(source: Any, options: DataOptions) -> Cells:
    if isinstance(source, Path):
        if not source.is_file():
            raise CamoError(f"There is no file {source}.")
        if source.suffix.lower() not in READERS:
            raise CamoError(f"{source.name} must end in one of {', '.join(READERS)}.")
        return READERS[source.suffix.lower()](source, options)
    if isinstance(source, datasets.Dataset):
        return _from_arrow(source.column_names, source.with_format("arrow").iter(BATCH_ROWS))
    if hasattr(source, "itertuples"):
        cells = source.astype(object).where(source.notna(), None)
        return chain([(0, list(source.columns))], enumerate(cells.itertuples(index=False), 1))
    if isinstance(source, list | dict):
        return _from_python(source, "The data")
    raise CamoError(f"Data must be a file, a Hub id, a Dataset or a DataFrame, not {type(source).__name__}.")


def declared_features(source: Any) -> dict[str, Any]:
    """The column types that `datasets` keeps with its data, which name the classes of a numbered label."""
    if isinstance(source, Path) and source.suffix.lower() == ".parquet":
        schema = _open_parquet(source).schema_arrow
        return datasets.Features.from_arrow_schema(schema) if b"huggingface" in (schema.metadata or {}) else {}
    return source.features if isinstance(source, datasets.Dataset) else {}
