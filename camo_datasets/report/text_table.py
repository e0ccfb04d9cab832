"""Draws a table as plain text that fits a terminal."""

import io
from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from camo_datasets.results.formatting import one_line

WIDTH = 100
_WIDEST_COLUMN = 40  # A longer name goes on in the next line, so that nothing is cut off.
_GAP = 2


class Column(NamedTuple):
    header: str
    cells: Sequence[str]

    @property
    def texts(self) -> list[str]:
        """The header and the cells, as they are printed."""
        return [one_line(text) for text in (self.header, *self.cells)]

    @property
    def width(self) -> int:
        return min(_WIDEST_COLUMN, max(map(cell_len, self.texts)))


def draw_table(names: Column, columns: Sequence[Column]) -> list[str]:
    """Returns a table's lines. Columns that don't fit in `WIDTH` go in a further table, which repeats the names."""
    lines = []
    fitting = [names]
    for column in columns:
        used = sum(one.width + _GAP for one in fitting)
        if used + column.width > WIDTH:
            lines += [*_draw(fitting), ""]
            fitting = [names]
        fitting.append(column)
    return lines + _draw(fitting)


def _draw(columns: Sequence[Column]) -> list[str]:
    table = Table.grid(padding=(0, _GAP))
    for place in range(len(columns)):
        table.add_column(justify="right" if place else "left", max_width=_WIDEST_COLUMN, overflow="fold")
    for row in zip(*(column.texts for column in columns), strict=True):
        table.add_row(*map(Text, row))  # As `Text`, a user's name is never read as markup.
    drawn = io.StringIO()
    Console(file=drawn, width=WIDTH, color_system=None, force_jupyter=False, legacy_windows=False).print(table)
    return [line.rstrip() for line in drawn.getvalue().splitlines()]
