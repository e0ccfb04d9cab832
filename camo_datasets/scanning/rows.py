"""Writes the suspicious rows as they come, and keeps a few of them for the page."""

from collections.abc import Generator, Iterable, Sequence
from heapq import nlargest
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from camo_datasets.data.arrow import EDIT_TYPE, to_arrow
from camo_datasets.errors import CamoError
from camo_datasets.scanning.examining import PartialSummary, Row

ROWS_FILE = "suspicious.parquet"

_OWN_COLUMNS = {"text": pa.string(), "suspicion": pa.float64(), "reading": pa.string(), "edits": pa.list_(EDIT_TYPE)}
_MODEL_COLUMNS = {"evaded": pa.bool_(), "guard_score": pa.float64(), "guard_action": pa.string()}
_ROWS_A_GROUP = 10_000
_CHARACTERS_A_GROUP = 5_000_000
_EXAMPLES = 12
_LONGEST_EXAMPLE = 1_000


def _interest(row: Row) -> tuple[bool, bool, float, str]:
    return (
        len(row.message.text) < _LONGEST_EXAMPLE,
        row.reading.changed,
        row.suspicion * (row.score or 1),
        row.message.text,
    )


def _best(rows: Iterable[Row]) -> list[Row]:
    """Picks the most interesting rows, of which no two have the same edits."""
    by_edits = {}
    for row in sorted(rows, key=_interest):
        spellings = frozenset(row.message.text[edit.start : edit.end].lower() for edit in row.reading.edits)
        by_edits[spellings] = row
    return nlargest(_EXAMPLES, by_edits.values(), key=_interest)


class RowWriter:
    def __init__(self, columns: Sequence[str], *, has_model: bool) -> None:
        own = _OWN_COLUMNS | (_MODEL_COLUMNS if has_model else {})
        if taken := own.keys() & set(columns):
            raise CamoError(f"The column {min(taken)!r} can't be kept, because a scan has its own of that name.")
        self._schema = pa.schema(dict.fromkeys(columns, pa.string()) | own)
        self.evasions: list[Row] = []
        self.others: list[Row] = []

    def write(self, parts: Iterable[PartialSummary], file: Path) -> Generator[PartialSummary, None, None]:
        """Writes the rows of each part, and passes the part on."""
        waiting: list[Row] = []
        with pq.ParquetWriter(file, self._schema, compression="zstd") as writer:
            for part in parts:
                rows = [part.rows[place] for place in sorted(part.rows)]
                self.evasions = _best([*self.evasions, *(row for row in rows if row.score is not None)])
                self.others = _best([*self.others, *(row for row in rows if row.score is None)])
                waiting += rows
                if len(waiting) >= _ROWS_A_GROUP or sum(len(row.message.text) for row in waiting) > _CHARACTERS_A_GROUP:
                    writer.write_table(self._table(waiting))
                    waiting = []
                yield part
            if waiting:
                writer.write_table(self._table(waiting))

    def _table(self, rows: list[Row]) -> pa.Table:
        columns = [
            *zip(*(row.message.columns for row in rows), strict=True),
            [row.message.text for row in rows],
            [row.suspicion for row in rows],
            *to_arrow([row.reading for row in rows]),
            [row.score is not None for row in rows],
            [row.score for row in rows],
            [None if row.score is None else row.action for row in rows],
        ]
        return pa.table(columns[: len(self._schema)], schema=self._schema)
