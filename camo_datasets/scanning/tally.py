"""Adds up partial summaries. The counts of distinct messages are kept on disk, so that memory stays flat."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import accumulate

from camo_datasets.scanning.changes import Change
from camo_datasets.scanning.examining import UNREADABLE, PartialSummary
from camo_datasets.scanning.scratch import scratch_database
from camo_datasets.scanning.summary import RETRY, DisguisedWord, Flood, Spelling, Summary
from camo_datasets.scanning.trends import FLOOD_COPIES, MOST_FLOODS, find_rising

DEFAULT_MIN_MESSAGES = 3  # A rarer spelling could be somebody's password, and its word would give that away too.

_MOST_SPELLINGS = 20_000
_MOST_SPELLINGS_OF_A_FLOOD = 20

_TABLES = """
    CREATE TABLE sightings (word, spelling, trick, message, minute, action);
    CREATE TABLE copies (message, minute);"""
# Each query reads `counted` and `floods`, which hold the part of the traffic that is being summarised.
_VIEWS = """
    DROP VIEW IF EXISTS counted;
    DROP TABLE IF EXISTS floods;
    CREATE VIEW counted AS SELECT * FROM sightings WHERE {period} AND {condition};
    CREATE TABLE floods AS SELECT message, count(*) AS copies FROM copies
    WHERE {period} AND message IN (SELECT message FROM counted) GROUP BY message HAVING copies >= {flood_copies};"""
# What was sent in a flood isn't private.
_IS_LISTED = "messages >= :fewest OR max(message IN (SELECT message FROM floods))"
_SPELLINGS = f"""
    SELECT word, spelling, count(DISTINCT message) AS messages, group_concat(DISTINCT trick) FROM counted
    WHERE spelling != '' GROUP BY word, spelling HAVING {_IS_LISTED}
    ORDER BY messages DESC, word, spelling LIMIT :most + 1"""
_WORDS = f"""
    SELECT word, count(DISTINCT message) AS messages, count(DISTINCT CASE WHEN action != 'allow' THEN message END),
        count(DISTINCT CASE WHEN action = 'block' THEN message END) FROM counted
    WHERE word != '' GROUP BY word HAVING {_IS_LISTED} ORDER BY messages DESC, word LIMIT :most + 1"""
_TRICKS = """
    SELECT trick, count(DISTINCT message) AS messages FROM counted
    WHERE trick != 'unknown' GROUP BY trick ORDER BY messages DESC, trick"""
_FLOODS = f"""
    SELECT DISTINCT message, copies, spelling, word
    FROM counted JOIN (SELECT * FROM floods ORDER BY copies DESC, message LIMIT {MOST_FLOODS}) USING (message)
    ORDER BY copies DESC, message, spelling, word"""
_UNTOUCHED = "message NOT IN (SELECT message FROM sightings WHERE is_changed(word, spelling))"


def _summarise(
    database: sqlite3.Connection, messages: int, min_messages: int, *, period: str = "1", condition: str = "1"
) -> Summary:
    """Summarises the sightings for which two SQL conditions hold. `period` may only look at the minute."""
    database.executescript(_VIEWS.format(period=period, condition=condition, flood_copies=FLOOD_COPIES))
    limits = {"fewest": min_messages, "most": _MOST_SPELLINGS}
    spellings = database.execute(_SPELLINGS, limits).fetchall()
    by_word = defaultdict(list)
    for word, spelling, count, tricks in spellings[:_MOST_SPELLINGS]:
        by_word[word].append(Spelling(spelling, count, sorted(tricks.split(","))))
    counts = database.execute(_WORDS, limits).fetchall()
    words = [
        DisguisedWord(word, count, evasions, by_word[word], held=evasions - blocked)
        for word, count, evasions, blocked in counts[:_MOST_SPELLINGS]
    ]
    cut_off = [count for _, _, count, _ in spellings[_MOST_SPELLINGS:]]
    cut_off += [count for _, count, _, _ in counts[_MOST_SPELLINGS:]]
    return Summary(
        messages,
        suspicious=0,
        evasions=0,
        words=words,
        unreadable=by_word[UNREADABLE],
        tricks=dict(database.execute(_TRICKS)),
        most_unlisted=max([min_messages - 1, *cut_off]),
        floods=_floods(database),
    )


def _floods(database: sqlite3.Connection) -> list[Flood]:
    floods: dict[int, Flood] = {}
    for message, copies, spelling, word in database.execute(_FLOODS):
        flood = floods.setdefault(message, Flood(copies, {}))
        if spelling and len(flood.spellings) < _MOST_SPELLINGS_OF_A_FLOOD:
            flood.spellings[spelling] = word
    return list(floods.values())


def _middle_minute(by_minute: Counter[int | None]) -> tuple[int, int, int] | None:
    """Finds the minute that best halves the timed messages, with how many are before it and how many from it on."""
    minutes = sorted(minute for minute in by_minute if minute is not None)
    if len(minutes) < 2:
        return None
    *before, total = accumulate(by_minute[minute] for minute in minutes)
    earlier, minute = min(zip(before, minutes[1:], strict=True), key=lambda cut: abs(2 * cut[0] - total))
    return minute, earlier, total - earlier


def _compare_halves(
    database: sqlite3.Connection, summary: Summary, by_minute: Counter[int | None], min_messages: int
) -> None:
    if not (middle := _middle_minute(by_minute)):
        return
    minute, before, after = middle
    later = _summarise(database, after, min_messages, period=f"minute >= {minute}")
    earlier = _summarise(database, before, 1, period=f"minute < {minute}")  # None of its spellings is shown.
    start = datetime.fromtimestamp(60 * minute, UTC)
    summary.rising = find_rising(later, earlier)
    summary.compared = (
        f"The {after:,} messages from {start:%Y-%m-%d %H:%M} UTC on are compared with the {before:,} before."
    )


def _compare_scans(
    database: sqlite3.Connection, summary: Summary, earlier: Summary, change: Change, min_messages: int
) -> None:
    conditions = []
    if change.model:
        conditions.append("action = 'allow'")
    if change.retries:
        conditions.append(f"trick != '{RETRY}'")
    if change.words:
        database.create_function("is_changed", 2, change.touches, deterministic=True)
        conditions.append(_UNTOUCHED)
    comparable = summary
    if conditions:
        comparable = _summarise(database, summary.messages, min_messages, condition=" AND ".join(conditions))
    summary.rising = find_rising(comparable, earlier)
    summary.compared = f"These messages are compared with the {earlier.messages:,} of the earlier scan."
    summary.notes += change.notes()


def merge(
    parts: Iterable[PartialSummary],
    since: Summary | None = None,
    *,
    min_messages: int = DEFAULT_MIN_MESSAGES,
    change: Change | None = None,
) -> Summary:
    """Returns the summary of some batches, in any order.

    Args:
        parts: What `examine` found in each.
        since: An earlier summary to compare with. Without one, messages that have times are compared half with half.
        min_messages: List a word or a spelling from this many distinct messages up, or if it is in a flood.
        change: What the earlier scan didn't look for in the same way, which the comparison then leaves out.
    """
    by_minute = Counter[int | None]()
    totals = Counter[str]()
    with scratch_database() as database:
        database.executescript(_TABLES)
        for part in parts:
            database.executemany("INSERT INTO sightings VALUES (?, ?, ?, ?, ?, ?)", part.sightings)
            database.executemany("INSERT INTO copies VALUES (?, ?)", part.disguised.values())
            by_minute.update(part.messages)
            totals.update(row.action for row in part.rows.values())
            totals.update(suspicious=part.suspicious, unanswered=part.unanswered, retries=part.retries)
        summary = _summarise(database, by_minute.total(), min_messages)
        summary.suspicious = totals["suspicious"]
        summary.evasions = totals["block"] + totals["hold"]
        summary.held = totals["hold"]
        summary.retries = totals["retries"]
        if since:
            _compare_scans(database, summary, since, change or Change(), min_messages)
        else:
            _compare_halves(database, summary, by_minute, min_messages)
    if totals["unanswered"]:
        summary.notes.append(f"The model gave no answer for {totals['unanswered']:,} messages, which may be evasions.")
    return summary
