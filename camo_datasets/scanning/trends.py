"""Which words and spellings are commoner than they were, beyond chance."""

from collections import defaultdict
from dataclasses import replace

from scipy.special import bdtrc

from camo_datasets.scanning.examining import UNREADABLE
from camo_datasets.scanning.summary import Rise, Summary

_FALSE_ALARM_RATE = 0.05  # For the whole list, by Bonferroni's correction.
_FEWEST_MESSAGES = 3
_ALL_SPELLINGS = ""


def _counts(summary: Summary) -> dict[tuple[str, str], int]:
    counts = {(word.word, one.spelling): one.messages for word in summary.words for one in word.spellings}
    counts |= {(word.word, _ALL_SPELLINGS): word.messages for word in summary.words}
    return counts | {(UNREADABLE, one.spelling): one.messages for one in summary.unreadable}


def find_rising(now: Summary, earlier: Summary) -> list[Rise]:
    """If nothing has changed, each message with a word falls in either period in proportion to their sizes."""
    if not (now.messages and earlier.messages):
        return []
    counts, before = _counts(now), _counts(earlier)
    # A spelling is the same one even if the restorer has since learnt its word.
    by_spelling: defaultdict[str, int] = defaultdict(int)
    for (_, spelling), count in before.items():
        by_spelling[spelling] += count
    tested = {key: count for key, count in counts.items() if count >= _FEWEST_MESSAGES}
    rises: defaultdict[tuple[str, str], list[Rise]] = defaultdict(list)
    for (word, spelling), count in tested.items():
        was = by_spelling[spelling] if spelling else before.get((word, spelling), 0)
        at_most = was or earlier.most_unlisted
        p_value = len(tested) * float(
            bdtrc(count - 1, count + at_most, now.messages / (now.messages + earlier.messages))
        )
        if p_value < _FALSE_ALARM_RATE:
            expected = was * now.messages / earlier.messages
            rise = Rise(word, [spelling] if spelling else [], count, was, expected, p_value)
            rises[word, "" if word else spelling].append(rise)
    return sorted(map(_as_one, rises.values()), key=lambda one: (one.p_value, -one.messages, one.word, one.spellings))


def _as_one(rises: list[Rise]) -> Rise:
    """The figures of a word's surest rise, with all of its spellings that rose."""
    rises = sorted(rises, key=lambda one: (one.p_value, one.spellings))
    return replace(rises[0], spellings=[spelling for one in rises for spelling in one.spellings])
