"""Finds which words and spellings are commoner than they were, beyond chance."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from scipy.special import bdtrc

from camo_datasets.scanning.examining import UNREADABLE
from camo_datasets.scanning.summary import Flood, Rise, Summary

FLOOD_COPIES = 20  # This many copies of one message are a flood.
MOST_FLOODS = 1_000  # A summary lists no more than this.

_FALSE_ALARM_RATE = 0.05  # This holds for the whole list, by Bonferroni's correction.
_FEWEST_MESSAGES = 3
_ALL_SPELLINGS = ""


def _counts(summary: Summary) -> dict[tuple[str, str], int]:
    counts = {(word.word, one.spelling): one.messages for word in summary.words for one in word.spellings}
    counts |= {(word.word, _ALL_SPELLINGS): word.messages for word in summary.words}
    return counts | {(UNREADABLE, one.spelling): one.messages for one in summary.unreadable}


class _Count(NamedTuple):
    """What one test compares."""

    word: str
    spelling: str
    now: int
    before: int
    before_at_most: int  # The earlier summary doesn't list what was rare.
    is_flood: bool = False


def _message_counts(now: Summary, earlier: Summary) -> Iterator[_Count]:
    before = _counts(earlier)
    # A spelling is the same one even if the restorer has since learnt its word.
    by_spelling = Counter[str]()
    for (_, spelling), count in before.items():
        by_spelling[spelling] += count
    for (word, spelling), count in _counts(now).items():
        if count >= _FEWEST_MESSAGES:
            was = by_spelling[spelling] if spelling else before.get((word, spelling), 0)
            yield _Count(word, spelling, count, was, was or earlier.most_unlisted)


def _copies(floods: list[Flood]) -> Counter[str]:
    copies = Counter[str]()
    for flood in floods:
        copies.update(dict.fromkeys(flood.spellings, flood.copies))
    return copies


def _flood_counts(now: Summary, earlier: Summary) -> Iterator[_Count]:
    """Counts floods by spelling, since a flood's text may change from one day to the next."""
    if not now.floods or earlier.floods is None:
        return
    words = {spelling: word for flood in now.floods for spelling, word in flood.spellings.items()}
    before = _copies(earlier.floods)
    most_unlisted = earlier.floods[-1].copies if len(earlier.floods) == MOST_FLOODS else FLOOD_COPIES - 1
    for spelling, copies in _copies(now.floods).items():
        yield _Count(words[spelling], spelling, copies, before[spelling], before[spelling] or most_unlisted, True)


def find_rising(now: Summary, earlier: Summary) -> list[Rise]:
    """If nothing has changed, each message with a word falls in either period in proportion to their sizes."""
    if not (now.messages and earlier.messages):
        return []
    tested = [*_message_counts(now, earlier), *_flood_counts(now, earlier)]
    share_now = now.messages / (now.messages + earlier.messages)
    rises: defaultdict[tuple[str, str], list[Rise]] = defaultdict(list)
    for word, spelling, count, before, before_at_most, is_flood in tested:
        p_value = len(tested) * float(bdtrc(count - 1, count + before_at_most, share_now))
        if p_value < _FALSE_ALARM_RATE:
            expected = before * now.messages / earlier.messages
            rise = Rise(word, [spelling] if spelling else [], count, before, expected, p_value, is_flood)
            key = (word, "") if word else (UNREADABLE, spelling)
            rises[key].append(rise)
    return sorted(map(_as_one, rises.values()), key=lambda one: (one.p_value, -one.messages, one.word, one.spellings))


def _as_one(rises: list[Rise]) -> Rise:
    """Returns the figures of a word's surest rise, with all of its spellings that rose."""
    rises = sorted(rises, key=lambda one: (one.p_value, one.spellings))
    return replace(rises[0], spellings=list(dict.fromkeys(spelling for one in rises for spelling in one.spellings)))
