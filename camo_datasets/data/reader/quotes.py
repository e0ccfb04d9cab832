"""Finds rows that a stray quote has merged, in a file that doesn't quote its fields. Such a row is valid CSV."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from camo_datasets.data.reader.columns import Columns
from camo_datasets.data.reader.problems import option_needed
from camo_datasets.errors import CamoError, flag
from camo_datasets.labels import label_name

_MOST_LINES_OF_A_TEXT = 10  # This applies to a CSV file of one column, where any line could be a row.


def _merged(name: str, row: int) -> CamoError:
    return option_needed(
        f"{name}, row {row}: a quote joins lines that look like rows of their own",
        "literal_quotes",
        f"If the file doesn't quote its fields, pass {flag('literal_quotes')}. "
        "If it does, pass --no-literal-quotes (or False)",
        "Save it with its fields quoted, or as JSON Lines",
    )


class LabelledQuoteCheck:
    """A merged row shows in that each of its lines is a whole row, and a swallowed line has a real label."""

    def __init__(self, columns: Columns, delimiter: str) -> None:
        self._place = columns.labels[0]
        self._place_from_end = self._place - len(columns.header)
        self._delimiter = delimiter
        self._labels: set[str] = set()
        self._swallowed: dict[str | None, int] = {}  # This gives the first row that holds each would-be label.

    def note(self, number: int, cells: Sequence[Any], label: str) -> None:
        self._labels.add(label)
        row = self._delimiter.join([cell or "" for cell in cells])
        if "\n" not in row:
            return
        lines = [line.split(self._delimiter) for line in row.split("\n") if line]
        if all(len(line) > max(1, self._place) for line in lines):
            # Its rows may be ragged, so a label that follows the text is also looked for from the line's end.
            found: list[str] = []
            for line in lines:
                from_end = max(self._place_from_end, -len(line))
                found += {line[self._place], line[from_end]}
            for name in Counter(map(label_name, found)) - Counter([label]):
                self._swallowed.setdefault(name, number)

    def conclude(self, name: str) -> None:
        if rows := [number for label, number in self._swallowed.items() if label in self._labels]:
            raise _merged(name, min(rows))


class UnlabelledQuoteCheck:
    """A merged row shows in that most of its lines are whole rows, in a file where no other row needs its quotes."""

    def __init__(self, columns: Columns, delimiter: str) -> None:
        self._delimiter = delimiter
        self._separators_in_a_row = len(columns.header) - 1
        # A comma or a semicolon before a space is punctuation.
        self._separator = re.compile("\t" if delimiter == "\t" else f"{re.escape(delimiter)}(?! )")
        self._first_merged: int | None = None
        self._is_quoted = False

    def note(self, number: int, cells: Sequence[Any], label: str) -> None:
        if self._is_quoted:
            return
        row = self._delimiter.join([cell or "" for cell in cells])
        if "\n" not in row:
            self._is_quoted = row.count(self._delimiter) >= len(cells)
        elif self._looks_like_rows([line for line in row.split("\n") if line]):
            self._first_merged = self._first_merged or number
        else:
            self._is_quoted = True

    def _looks_like_rows(self, lines: list[str]) -> bool:
        if not self._separators_in_a_row and self._delimiter != "\t":
            return len(lines) > _MOST_LINES_OF_A_TEXT
        whole = sum(len(self._separator.findall(line)) >= self._separators_in_a_row for line in lines)
        return whole > len(lines) / 2

    def conclude(self, name: str) -> None:
        if self._first_merged and not self._is_quoted:
            raise _merged(name, self._first_merged)


def quote_check(columns: Columns, delimiter: str) -> LabelledQuoteCheck | UnlabelledQuoteCheck:
    """Give it each row with `note`, and then `conclude` raises if rows were merged."""
    return LabelledQuoteCheck(columns, delimiter) if columns.labels else UnlabelledQuoteCheck(columns, delimiter)
