"""A user's data as a stream of messages, each with its id columns, its time and its sender."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from camo_datasets.checks import as_list
from camo_datasets.data.builtin import BUILT_IN
from camo_datasets.data.corpus import describe_dropped
from camo_datasets.data.loading import load_corpus, text_sources
from camo_datasets.data.options import DataOptions
from camo_datasets.data.reader.columns import column_name
from camo_datasets.data.reader.problems import BadRows
from camo_datasets.data.reader.records import BROKEN_CHARACTER, Reader, read_or_mend_text, whole_characters
from camo_datasets.data.reader.sources import is_file_list
from camo_datasets.errors import CamoError, flag
from camo_datasets.scanning.examining import Message
from camo_datasets.scanning.times import TimeColumn, is_time

_ID_NAME = re.compile(r"(?i:.*[_ .-]id|uuid|uid)|.*[a-z]I[dD]").fullmatch
# These have no case or separators, so that createdAt is created_at. The first that the data has is taken.
_TIME_NAMES = (
    "timestamp createdat createdutc timestampms time datetime date ts created "
    "createtime createdtime creationdate postedat publishedat sentat"
).split()
_SENDER_NAMES = (
    "senderid authorid fromid userid playerid accountid "
    "sender author from user username sendername authorname screenname player nick nickname speaker"
).split()
_NOBODY = ("", "[deleted]", "nan")  # Many senders share these names.
# With more bad rows than both of these, the data isn't dirty: it is being read in the wrong way.
_FEW_BAD_ROWS = 20
_LARGEST_BAD_SHARE = 0.25


def _usual_column(header: Sequence[str], usual_names: Sequence[str]) -> str | None:
    by_name = {re.sub(r"[\W_]", "", name.casefold()): name for name in header}
    return next((by_name[name] for name in usual_names if name in by_name), None)


def _is_texts(data: Any) -> bool:
    """Whether it holds the messages themselves, as a list, a Series or a generator may."""
    if isinstance(data, Iterator):
        return True
    is_column = (isinstance(data, Sequence) and not isinstance(data, str | bytes)) or getattr(data, "ndim", None) == 1
    return is_column and not is_file_list(data) and not any(isinstance(one, dict) for one in islice(data, 1))


class Traffic:
    """It can be gone through once. A row that can't be read is mended or left out, and `notes` counts those.

    Args:
        data: Whatever `scan` takes.
        options: What the user has said about the data.
        time_column: The column of times, if the user has named it.
        day_first: Whether 01/02/2025 has its day first, if the user has said.
        sender_column: The column of senders, if the user has named it.
        needs_senders: Whether to read the senders. If no column is named, one with a usual name is taken.

    Attributes:
        columns: The names of each message's own columns.
        sender_column: The one that the senders are read from, if any.
    """

    def __init__(
        self,
        data: Any,
        options: DataOptions,
        time_column: str | None,
        day_first: bool | None = None,
        *,
        sender_column: str | None = None,
        needs_senders: bool = False,
    ) -> None:
        self.columns = ["id"]
        self.sender_column = sender_column
        self._needs_senders = needs_senders
        self._sender_place: int | None = None
        self._senderless = 0
        self._left_out = Counter[str]()
        self._mended = Counter[str]()
        self._bad_rows = BadRows(tolerated=True)
        self._texts: Iterable[tuple[object, object]] = ()  # Each is an id and a text.
        self._reader: Reader | None = None
        self._times: TimeColumn | None = None
        self._time_place = 0
        self._unused_times: list[str] = []  # These columns seem to hold times, if none has a usual name.
        is_built_in = isinstance(data, str) and data in BUILT_IN
        if not (is_built_in or _is_texts(data)):
            self._open(text_sources(data, options), options, time_column, day_first)
        elif time_column or sender_column or options.keep_columns or options.text_column is not None:
            raise CamoError("The data is only texts, so no option can name a column of it.")
        elif is_built_in:
            splits = load_corpus(data, options, use="test" if options.split else "build").splits.values()
            batches = (rows for split in splits for rows in split.batches())
            self._texts = (pair for rows in batches for pair in zip(rows.ids, rows.texts, strict=True))
        else:
            self._texts = enumerate(data)

    def _open(self, sources: list[Any], options: DataOptions, given_time: str | None, day_first: bool | None) -> None:
        found = Reader(sources, options, needs_label=False, tolerant=True).columns
        names = [Counter(map(column_name, one.header)) for one in found]
        header = [str(cell).strip() for cell in found[0].header if all(own[column_name(cell)] for own in names)]
        texts = {str(one.header[one.text]) for one in found}
        if len(texts) == 1 and len(header) > 1:  # It is named now, so that the guess is only announced once.
            options = replace(options, text_column=texts.pop())

        def reader_of(columns: list[str]) -> Reader:
            return Reader(sources, replace(options, keep_columns=columns), needs_label=False, tolerant=True)

        time_column = given_time or _usual_column(header, _TIME_NAMES)
        if self.sender_column and column_name(self.sender_column) not in ("id", *map(column_name, header)):
            raise CamoError(f"{flag('sender_column', self.sender_column)} isn't one of the columns {header[:30]}.")
        if self._needs_senders:
            self.sender_column = self.sender_column or _usual_column(header, _SENDER_NAMES)
        wanted = [*filter(_ID_NAME, header), *as_list(options.keep_columns), *as_list(time_column)]
        wanted += as_list(self.sender_column)
        kept = {column_name(name): name for name in reversed(wanted) if column_name(name) != "id"}
        self.columns += reversed(kept.values())
        self._reader = reader_of(self.columns[1:])
        if self.sender_column:
            self._sender_place = self._place_of(self.sender_column)
        if time_column:
            self._time_place = self._place_of(time_column)
            self._times = TimeColumn(
                time_column,
                all_cells=lambda: (record.kept[0] for record in reader_of([time_column])),
                day_first=day_first,
                was_named=given_time is not None,
            )
        elif len(header) > 1:
            unique = [name for name in header if all(own[column_name(name)] == 1 for own in names)]
            others = [name for name in unique if name != options.text_column and not _ID_NAME(f"_{name}")]
            for record in islice(reader_of(others), 1):
                self._unused_times = [name for name, cell in zip(others, record.kept, strict=True) if is_time(cell)]

    def _place_of(self, column: str) -> int:
        return list(map(column_name, self.columns)).index(column_name(column))

    @property
    def has_times(self) -> bool:
        return self._times is not None

    def __iter__(self) -> Iterator[Message]:
        count = 0
        messages = self._from_table(self._reader) if self._reader else self._from_texts()
        for message in messages:
            count += 1
            yield message
        bad = self._bad_rows.left_out.total()
        most_bad = max(_FEW_BAD_ROWS, _LARGEST_BAD_SHARE * (bad + count))
        if self._bad_rows.first and (not count or bad > most_bad):
            raise CamoError(f"{bad:,} of the {bad + count:,} rows can't be read. {self._bad_rows.first}")

    def _from_texts(self) -> Iterator[Message]:
        for row_id, cell in self._texts:
            try:
                text = read_or_mend_text(cell, self._mended)
            except CamoError as error:
                self._bad_rows.add("malformed", CamoError(f"Row {row_id}: {error}"))
                continue
            if text is None:
                self._left_out["no text"] += 1
            else:
                yield Message(text, None, (str(row_id),))

    def _from_table(self, reader: Reader) -> Iterator[Message]:
        for record in reader:
            columns: tuple[str | None, ...] = (record.id, *record.kept)
            if not "".join(filter(None, columns)).isascii():
                columns = tuple(cell and whole_characters(cell) for cell in columns)
            seconds = self._times.seconds(columns[self._time_place], record.id) if self._times else None
            minute = None if seconds is None else int(seconds // 60)
            sender = None if self._sender_place is None else self._sender(columns[self._sender_place])
            yield Message(record.text, minute, columns, sender, seconds)
        self._left_out = reader.dropped
        self._mended = reader.mended
        self._bad_rows = reader.bad_rows
        if self._times:
            self._times.check_some_were_read()

    def _sender(self, cell: str | None) -> str | None:
        name = (cell or "").strip()
        if name in _NOBODY:
            self._senderless += 1
            return None
        return name

    def notes(self, *, compares_times: bool) -> Iterator[str]:
        """Yields what whoever reads the scan should know of its data, once that has been gone through."""
        if left_out := self._left_out + self._bad_rows.left_out:
            yield describe_dropped(left_out)
        if self._bad_rows.first:
            yield f"The first row that couldn't be read: {self._bad_rows.first}"
        if self._mended:
            reasons = ", ".join(f"{count:,} ({reason})" for reason, count in self._mended.items())
            yield f"Rows mended and scanned: {reasons}."
        if self._mended[BROKEN_CHARACTER]:
            yield f"A broken character is half an emoji, or shows that a file needs {flag('encoding', 'cp1252')}."
        if self._senderless:
            yield f"{self._senderless:,} messages have no sender in {self.sender_column!r}, so they count for nobody."
        if self.sender_column and not self._times:
            yield f"No retries were looked for, as that needs the messages' times. Pass {flag('time_column', 'NAME')}."
        if self._needs_senders and self._times and not self.sender_column:
            yield f"No retries were looked for, as that needs their senders. Pass {flag('sender_column', 'NAME')}."
        if self._times and (compares_times or self.sender_column):
            yield from self._times.notes()
        if compares_times and self._unused_times:
            fix = flag("time_column", self._unused_times[0])
            yield f"No trend was looked for. The columns {self._unused_times} seem to hold times: pass {fix}."
