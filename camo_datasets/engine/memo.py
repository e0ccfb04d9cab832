"""A cache for the engine's hot loops, where a dictionary look-up is all the time there is."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")

_ENTRY_OVERHEAD = 16  # Each entry counts as this many characters more than its key.


class Memo(dict[Any, Value], Generic[Value]):
    """`memo[key]` is `compute(key)`.

    Once its keys add up to `characters`, it drops the newer half, since common keys tend to have come early.
    """

    def __init__(self, compute: Callable[[Any], Value], characters: int = 2_000_000) -> None:
        self._compute = compute
        self._capacity = characters
        self._used = 0

    def __missing__(self, key: Any) -> Value:
        self._used += len(key) + _ENTRY_OVERHEAD
        if self._used > self._capacity:
            with suppress(KeyError):  # Another thread may be emptying it too.
                while self._used > self._capacity // 2:
                    self._used -= len(self.popitem()[0]) + _ENTRY_OVERHEAD
            self._used = min(self._used, self._capacity // 2)
        value = self._compute(key)
        self[key] = value
        return value

    def __reduce__(self) -> tuple[Any, ...]:
        return Memo, (self._compute, self._capacity)  # A copy starts empty.
