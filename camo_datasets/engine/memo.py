"""A cache for the engine's hot loops, where a dictionary look-up is all the time there is."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")

_ENTRY_OVERHEAD = 16


class Memo(dict[Any, Value], Generic[Value]):
    """`memo[key]` is `compute(key)`. It starts afresh once its keys add up to `characters`, which bounds memory."""

    def __init__(self, compute: Callable[[Any], Value], characters: int = 2_000_000) -> None:
        self._compute = compute
        self._capacity = characters
        self._used = 0

    def __missing__(self, key: Any) -> Value:
        self._used += len(key) + _ENTRY_OVERHEAD
        if self._used > self._capacity:
            self.clear()
            self._used = len(key)
        value = self[key] = self._compute(key)
        return value

    def __reduce__(self) -> tuple[Any, ...]:
        return Memo, (self._compute, self._capacity)  # A copy starts empty.
