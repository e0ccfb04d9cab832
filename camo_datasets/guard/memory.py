"""Remembers each sender's recently stopped messages for a guard, which keeps no state of its own."""

import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import NamedTuple

from rapidfuzz.distance import Indel

MESSAGES_A_SENDER = 5
SECONDS = 600
LONGEST_MESSAGE = 2_000  # Characters. Of a longer one, only the start is kept.
MOST_CHARACTERS = 20_000_000  # For all senders together.

_CHARACTERS_AN_ENTRY = 200  # What an entry takes beside its text, so that short messages are bounded too.


class _Stopped(NamedTuple):
    text: str
    time: float


def _size(messages: list[_Stopped]) -> int:
    return sum(len(message.text) + _CHARACTERS_AN_ENTRY for message in messages)


def _most_redundant(messages: list[_Stopped]) -> int:
    """The place of the message that is most like an older one, so that many tries don't push out the first."""

    def likeness(place: int) -> float:
        return max(Indel.normalized_similarity(messages[place].text, older.text) for older in messages[:place])

    return max(range(1, len(messages) - 1), key=likeness)


class Memory:
    """A few stopped messages for each sender, for some minutes, in bounded memory. It isn't safe for several threads.

    Args:
        clock: Gives the time in seconds.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._characters = 0
        self._senders: OrderedDict[Hashable, list[_Stopped]] = OrderedDict()  # The longest silent first.

    def recall(self, sender: Hashable) -> list[str]:
        """What to give the guard as `previous`."""
        self._forget()
        return [message.text for message in self._recent(sender)]

    def remember(self, sender: Hashable, stopped: str) -> None:
        new = _Stopped(stopped[:LONGEST_MESSAGE], self._clock())
        messages = [new if message.text == new.text else message for message in self._recent(sender)]
        if new not in messages:
            messages.append(new)
        if len(messages) > MESSAGES_A_SENDER:
            del messages[_most_redundant(messages)]
        self._characters += _size(messages) - _size(self._senders.pop(sender, []))
        self._senders[sender] = messages
        self._forget()

    def _recent(self, sender: Hashable) -> list[_Stopped]:
        oldest = self._clock() - SECONDS
        return [message for message in self._senders.get(sender, ()) if message.time > oldest]

    def _forget(self) -> None:
        while self._senders and (self._characters > MOST_CHARACTERS or not self._recent(next(iter(self._senders)))):
            self._characters -= _size(self._senders.popitem(last=False)[1])
