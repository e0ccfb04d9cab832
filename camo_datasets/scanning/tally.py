"""Adds up partial summaries. The counts of distinct messages are kept on disk, so that memory stays flat."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import closing
from datetime import UTC, datetime
from itertools import accumulate

from camo_datasets.scanning.examining import UNREADABLE, PartialSummary
from camo_datasets.scanning.summary import Spelling, Summary, Word
from camo_datasets.scanning.trends import find_rising

_MOST_SPELLINGS = 20_000
_FEWEST_UNREADABLE = 3  # Messages. A rarer token that isn't a word could be somebody's password.

_SPELLINGS = f"""
    SELECT word, spelling, count(DISTINCT message) AS messages, group_concat(DISTINCT trick) FROM sightings
    WHERE spelling != '' AND {{period}} GROUP BY word, spelling HAVING word != '' OR messages >= {_FEWEST_UNREADABLE}
    ORDER BY messages DESC, word, spelling LIMIT {_MOST_SPELLINGS + 1}"""
_WORDS = """
    SELECT word, count(DISTINCT message) AS messages, count(DISTINCT CASE WHEN evaded THEN message END) FROM sightings
    WHERE word != '' AND {period} GROUP BY word ORDER BY messages DESC, word"""
_TRICKS = """
    SELECT trick, count(DISTINCT message) AS messages FROM sightings
    WHERE trick != 'unknown' AND {period} GROUP BY trick ORDER BY messages DESC, trick"""


def _summarise(database: sqlite3.Connection, messages: int, period: str = "1") -> Summary:
    """Of the sightings for which the condition `period` holds."""
    rows = database.execute(_SPELLINGS.format(period=period)).fetchall()
    by_word = defaultdict(list)
    for word, spelling, count, tricks in rows[:_MOST_SPELLINGS]:
        by_word[word].append(Spelling(spelling, count, sorted(tricks.split(","))))
    counts = database.execute(_WORDS.format(period=period))
    words = [Word(word, count, evasions, by_word[word]) for word, count, evasions in counts if word in by_word]
    by_trick = dict(database.execute(_TRICKS.format(period=period)))
    most_unlisted = rows[-1][2] if len(rows) > _MOST_SPELLINGS else 0
    return Summary(messages, 0, 0, words, by_word[UNREADABLE], by_trick, most_unlisted)


def _middle_minute(by_minute: Counter[int | None]) -> tuple[int, int, int] | None:
    """The minute that best halves the timed messages, with how many are before it and how many from it on."""
    minutes = sorted(minute for minute in by_minute if minute is not None)
    if len(minutes) < 2:
        return None
    *before, total = accumulate(by_minute[minute] for minute in minutes)
    earlier, minute = min(zip(before, minutes[1:], strict=True), key=lambda cut: abs(2 * cut[0] - total))
    return minute, earlier, total - earlier


def merge(parts: Iterable[PartialSummary], since: Summary | None = None) -> Summary:
    """The summary of some batches, in any order.

    Args:
        parts: What `examine` found in each.
        since: An earlier summary to compare with. Without one, messages that have times are compared half with half.
    """
    by_minute, totals = Counter[int | None](), Counter[str]()
    with closing(sqlite3.connect("")) as database:  # A temporary file.
        database.execute("CREATE TABLE sightings (word, spelling, trick, message, minute, evaded)")
        for part in parts:
            database.executemany("INSERT INTO sightings VALUES (?, ?, ?, ?, ?, ?)", part.sightings)
            by_minute.update(part.messages)
            evasions = sum(row.score is not None for row in part.rows.values())
            totals.update(suspicious=part.suspicious, evasions=evasions, unanswered=part.unanswered)
        summary = _summarise(database, by_minute.total())
        summary.suspicious, summary.evasions = totals["suspicious"], totals["evasions"]
        if since:
            summary.rising = find_rising(summary, since)
            summary.compared = f"These messages are compared with the {since.messages:,} of the earlier scan."
        elif middle := _middle_minute(by_minute):
            minute, before, after = middle
            halves = (
                _summarise(database, after, f"minute >= {minute}"),
                _summarise(database, before, f"minute < {minute}"),
            )
            summary.rising, start = find_rising(*halves), datetime.fromtimestamp(60 * minute, UTC)
            summary.compared = (
                f"The {after:,} messages from {start:%Y-%m-%d %H:%M} UTC on are compared with the {before:,} before."
            )
    if totals["unanswered"]:
        summary.notes.append(f"The model gave no answer for {totals['unanswered']:,} messages, which may be evasions.")
    return summary
