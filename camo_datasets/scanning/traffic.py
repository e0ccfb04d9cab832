"""A user's data as a stream of messages, each with its id columns and its time."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from camo_datasets.data.builtin import BUILT_IN
from camo_datasets.data.loading import load_corpus, text_sources
from camo_datasets.data.options import DataOptions
from camo_datasets.data.reader.columns import column_name
from camo_datasets.data.reader.records import Reader, read_text
from camo_datasets.data.reader.sources import is_file_list
from camo_datasets.errors import CamoError, as_list, flag
from camo_datasets.scanning.examining import Message

_ID_NAME = re.compile(r"(?i:.*[_ .-]id|uuid|uid)|.*[a-z]I[dD]").fullmatch
_TIME_NAMES = ("timestamp", "created_at", "time", "datetime", "date", "ts")
_EARLIEST_SECONDS, _LATEST_SECONDS = 1e8, 1e10  # 1973 and 2286. A larger number counts milliseconds or less.


def _minute(cell: str | None) -> int | None:
    """Since 1970. A time with no zone is taken for UTC."""
    text = (cell or "").strip().removesuffix(" UTC").replace("/", "-")
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
        if not text.isdigit() or len(text) == len("20250131"):
            return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() // 60)
    with suppress(ValueError):
        seconds = (float(text) / 1_000**power for power in range(4))
        return next((int(one // 60) for one in seconds if _EARLIEST_SECONDS <= one < _LATEST_SECONDS), None)
    return None


def _is_texts(data: Any) -> bool:
    """Whether it holds the messages themselves, as a list, a Series or a generator may."""
    if isinstance(data, Iterator):
        return True
    is_column = (isinstance(data, Sequence) and not isinstance(data, str | bytes)) or getattr(data, "ndim", None) == 1
    return is_column and not is_file_list(data) and not any(isinstance(one, dict) for one in islice(data, 1))


class Traffic:
    """It can be gone through once.

    Attributes:
        columns: The names of each message's own columns.
        left_out: The rows that aren't messages, by reason, once they have been gone through.
    """

    def __init__(self, data: Any, options: DataOptions, time_column: str | None) -> None:
        self.columns, self.left_out, self.untimed = ["id"], Counter[str](), 0
        self._is_time_given = time_column is not None
        self._time_place: int | None = None
        self._texts: Iterable[tuple[object, object]] = ()  # Each with its id.
        self._reader: Reader | None = None
        is_built_in = isinstance(data, str) and data in BUILT_IN
        if not (is_built_in or _is_texts(data)):
            self._open(text_sources(data, options), options, time_column)
        elif time_column or options.keep_columns or options.text_column is not None:
            raise CamoError("The data is only texts, so no option can name a column of it.")
        elif is_built_in:
            splits = load_corpus(data, options, use="test" if options.split else "build").splits.values()
            batches = (rows for split in splits for rows in split.batches())
            self._texts = (pair for rows in batches for pair in zip(rows.ids, rows.texts, strict=True))
        else:
            self._texts = enumerate(data)

    def _open(self, sources: list[Any], options: DataOptions, time_column: str | None) -> None:
        found = Reader(sources, options, needs_label=False).columns
        shared = set.intersection(*({column_name(cell) for cell in one.header} for one in found))
        header = [str(cell).strip() for cell in found[0].header if column_name(cell) in shared]
        time_column = time_column or next((name for name in _TIME_NAMES if name in shared), None)
        wanted = [*filter(_ID_NAME, header), *as_list(options.keep_columns), *as_list(time_column)]
        kept = {column_name(name): name for name in reversed(wanted) if column_name(name) != "id"}
        self.columns += reversed(kept.values())
        if time_column:
            self._time_place = list(map(column_name, self.columns)).index(column_name(time_column))
        texts = {str(one.header[one.text]) for one in found}  # Named now, so that the guess is only announced once.
        options = replace(
            options, keep_columns=self.columns[1:], text_column=texts.pop() if len(texts) == 1 else options.text_column
        )
        self._reader = Reader(sources, options, needs_label=False)

    def __iter__(self) -> Iterator[Message]:
        for row_id, cell in self._texts:
            try:
                text = read_text(cell)
            except CamoError as error:
                raise CamoError(f"Row {row_id}: {error}") from None
            if text is None:
                self.left_out["no text"] += 1
            else:
                yield Message(text, None, (str(row_id),))
        if self._reader:
            for record in self._reader:
                columns = (record.id, *record.kept)
                yield Message(record.text, None if self._time_place is None else self._time(columns), columns)
            self.left_out += self._reader.dropped

    def _time(self, columns: tuple[str | None, ...]) -> int | None:
        cell = columns[self._time_place or 0]
        if (minute := _minute(cell)) is None:
            if self._is_time_given and (cell or "").strip():
                forms = "as 2025-01-31 14:30, or as seconds since 1970"
                raise CamoError(
                    f"{flag('time_column')} has {str(cell)[:40]!r} in row {columns[0]}. Write times {forms}."
                )
            self.untimed += 1
        return minute
