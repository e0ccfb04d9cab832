"""Finds who evades most. Every message is logged on disk and sorted there, so the file needn't be in order."""

import pickle
import sqlite3
from collections.abc import Generator, Sequence
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from camo_datasets.engine.edits import apply_edits
from camo_datasets.guard import Guard
from camo_datasets.scanning.examining import UNREADABLE, Message, PartialSummary
from camo_datasets.scanning.retries import Post, Retry, find_retries
from camo_datasets.scanning.summary import RETRY, Sender, Spelling

RETRIES_FILE = "retries.parquet"

_LISTED_FOR_RETRIES = 40
_LISTED_FOR_BLOCKS = 20
_SEQUENCES_A_SENDER = 3
_MOST_SPELLINGS = 20_000
_RETRIES_A_GROUP = 1_000
_SCHEMA = pa.schema(dict.fromkeys(["sender", "id", "text", "reading", "stopped_id", "stopped_text"], pa.string()))

_TABLES = """
    CREATE TABLE posts (sender, seconds, id, text, action);
    CREATE TABLE retries (sender, retry);
    CREATE INDEX by_sender ON retries (sender);
    CREATE TABLE retried (word, spelling, message);"""
_POSTS = "SELECT sender, seconds, id, text FROM posts WHERE seconds IS NOT NULL ORDER BY sender, seconds, rowid"
_SENDERS = """
    SELECT sender, count(*) AS messages, (SELECT count(*) FROM retries WHERE sender = posts.sender) AS retries,
        sum(action = 'block') AS blocked, sum(action = 'hold')
    FROM posts GROUP BY sender"""
# Of two senders with as many retries, the one who writes less is less likely to have them by chance.
_MOST_RETRIES = f"{_SENDERS} HAVING retries ORDER BY retries DESC, messages, sender LIMIT {_LISTED_FOR_RETRIES}"
# A hold is only a doubt, so nobody is listed for holds alone.
_MOST_BLOCKS = f"{_SENDERS} HAVING blocked ORDER BY blocked DESC, messages, sender LIMIT {_LISTED_FOR_BLOCKS}"
_SEQUENCES = f"SELECT retry FROM retries WHERE sender = ? ORDER BY rowid LIMIT {_SEQUENCES_A_SENDER}"
_SPELLINGS = f"""
    SELECT word, spelling, count(DISTINCT message) AS messages FROM retried
    GROUP BY word, spelling ORDER BY messages DESC, word, spelling LIMIT {_MOST_SPELLINGS}"""


class SenderLog:
    """Give it every batch, then go through `find_retries`, and then ask for its lists."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.executescript(_TABLES)

    def add(self, messages: Sequence[Message], part: PartialSummary) -> None:
        """Logs a batch, with what the guard would do to its evasions."""
        posts = []
        for place, message in enumerate(messages):
            if message.sender is not None:
                action = part.rows[place].action if place in part.rows else "allow"
                posts.append((message.sender, message.seconds, message.columns[0], message.text, action))
        self._database.executemany("INSERT INTO posts VALUES (?, ?, ?, ?, ?)", posts)

    def find_retries(self, guard: Guard | None, file: Path) -> Generator[PartialSummary, None, None]:
        """Writes the retries in the file, and yields their spellings to be counted. With no guard it does nothing."""
        if guard is None:
            return
        found = find_retries(map(Post._make, self._database.execute(_POSTS)), guard)
        with pq.ParquetWriter(file, _SCHEMA, compression="zstd") as writer:
            while retries := list(islice(found, _RETRIES_A_GROUP)):
                writer.write_table(pa.Table.from_pylist(list(map(_as_row, retries)), _SCHEMA))
                yield self._keep(retries, guard)

    def _keep(self, retries: list[Retry], guard: Guard) -> PartialSummary:
        part = PartialSummary(retries=len(retries))
        restorer = guard.rules.vocabulary.restorers[0]  # This one knows the blocklists' words.
        for retry in retries:
            message = Message(retry.passed.text, int(retry.passed.seconds // 60))
            part.add_spellings(message, retry.edits, restorer, "hold")
            self._database.execute("INSERT INTO retries VALUES (?, ?)", (retry.passed.sender, pickle.dumps(retry)))
        known = [
            (one.word, one.spelling, one.message) for one in part.sightings if one.word != UNREADABLE and one.spelling
        ]
        self._database.executemany("INSERT INTO retried VALUES (?, ?, ?)", known)
        return part

    def worst_senders(self) -> list[Sender]:
        """Lists the senders with most retries, and then those with most disguises that the guard would block."""
        rows = [*self._database.execute(_MOST_RETRIES), *self._database.execute(_MOST_BLOCKS)]
        return [Sender(*row) for row in dict.fromkeys(rows)]

    def sequences(self, sender: str) -> list[Retry]:
        """Returns a sender's first few retries."""
        return [pickle.loads(retry) for (retry,) in self._database.execute(_SEQUENCES, [sender])]

    def spellings(self) -> list[tuple[str, Spelling]]:
        """Even the rare ones are listed. Each respells a known word that the model flags, so it is no password."""
        rows = self._database.execute(_SPELLINGS)
        return [(word, Spelling(spelling, messages, [RETRY])) for word, spelling, messages in rows]


def _as_row(retry: Retry) -> dict[str, str]:
    passed = retry.passed
    first = retry.stopped[0]
    return {
        "sender": passed.sender,
        "id": passed.id,
        "text": passed.text,
        "reading": apply_edits(passed.text, retry.edits),
        "stopped_id": first.id,
        "stopped_text": first.text,
    }
