"""Keeps an example message for each word, since the words that the page lists are only known at the end."""

import sqlite3
from collections.abc import Iterable, Iterator

from camo_datasets.scanning.examining import PartialSummary, Quote


class Quotes:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.execute("CREATE TABLE quotes (word PRIMARY KEY, before, spelling, after)")

    def collect(self, parts: Iterable[PartialSummary]) -> Iterator[PartialSummary]:
        """Keeps each word's first example, and passes each part on."""
        for part in parts:
            rows = [(word, *quote) for word, quote in part.quotes.items()]
            self._database.executemany("INSERT OR IGNORE INTO quotes VALUES (?, ?, ?, ?)", rows)
            yield part

    def __getitem__(self, word: str) -> Quote:
        _, *pieces = self._database.execute("SELECT * FROM quotes WHERE word = ?", [word]).fetchone()
        return Quote(*pieces)
