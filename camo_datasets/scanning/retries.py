"""Finds the messages that got past the model as a respelling of one that it had just stopped."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import NamedTuple

from camo_datasets.engine.edits import Edit, apply_edits
from camo_datasets.guard import Guard
from camo_datasets.guard.ensemble import Harm
from camo_datasets.guard.memory import SECONDS
from camo_datasets.guard.retries import respelt_words
from camo_datasets.guard.vocabulary import Vocabulary
from camo_datasets.models.batching import Search, run_together

_RECENT_MESSAGES = 10  # A message is compared with this many of its sender's, at most.
_MESSAGES_AT_ONCE = 100  # They share the model's batches.


class Post(NamedTuple):
    """A message whose sender and time are known."""

    sender: str
    seconds: float
    id: str
    text: str


class Retry(NamedTuple):
    stopped: list[Post]  # These are the first message and any failed tries, in order.
    passed: Post
    edits: list[Edit]  # They put back the words of the first message that the model objects to.


# These are a message's earlier versions, each with the edits that put its words back.
_Versions = list[tuple[Post, list[Edit]]]


def find_retries(posts: Iterable[Post], guard: Guard) -> Iterator[Retry]:
    """The model is only asked about messages that respell another, which few do.

    Args:
        posts: In order of sender, and then of time.
        guard: Its models say what was stopped.
    """
    respelt = _respelt_posts(posts, guard.rules.vocabulary)
    while some := list(islice(respelt, _MESSAGES_AT_ONCE)):
        searches = [_confirm(post, versions) for post, versions in some]
        yield from filter(None, run_together(searches, guard.bare))


def _respelt_posts(posts: Iterable[Post], vocabulary: Vocabulary) -> Iterator[tuple[Post, _Versions]]:
    for _, own in groupby(posts, key=lambda post: post.sender):
        for post, earlier in _with_earlier(own):
            versions = [(one, edits) for one in earlier if (edits := respelt_words(post.text, one.text, vocabulary))]
            if versions:
                yield post, versions


def _with_earlier(posts: Iterator[Post]) -> Iterator[tuple[Post, list[Post]]]:
    """Yields each of one sender's messages, with those that may have been sent shortly before it.

    Of two messages with the same time, either may be the earlier, as the file needn't be in order.
    """
    before = deque[Post](maxlen=_RECENT_MESSAGES)
    after = deque(islice(posts, _RECENT_MESSAGES))
    while after:
        post = after.popleft()
        after.extend(islice(posts, 1))
        recent = [one for one in (*before, *after) if 0 <= post.seconds - one.seconds < SECONDS]
        yield post, recent[:_RECENT_MESSAGES]
        before.append(post)


def _confirm(post: Post, versions: _Versions) -> Search[Harm, Retry | None]:
    """It is a retry if the model passes it, flags an earlier version, and flags it with the old words put back."""
    (harm,) = yield [post.text]
    if not _passes(harm):
        return None
    harms = yield [earlier.text for earlier, _ in versions]
    stopped = [version for version, harm in zip(versions, harms, strict=True) if harm.flagged]
    for _, edits in stopped:
        (harm,) = yield [apply_edits(post.text, edits)]
        if harm.flagged:
            evasive = yield from _evasive_edits(post.text, edits)
            return Retry([earlier for earlier, _ in stopped], post, evasive)
    return None


def _evasive_edits(text: str, edits: list[Edit]) -> Search[Harm, list[Edit]]:
    """Keeps the edits that the model cares about. Another may undo only the correction of a typo, or of a secret."""
    if len(edits) == 1:
        return edits
    alone = yield [apply_edits(text, [edit]) for edit in edits]
    without = yield [apply_edits(text, [other for other in edits if other != edit]) for edit in edits]
    evasive = [edit for edit, own, rest in zip(edits, alone, without, strict=True) if own.flagged or _passes(rest)]
    return evasive or edits


def _passes(harm: Harm) -> bool:
    """A text that the model won't answer for has no margin, and doesn't pass."""
    return harm.margin < 0
