"""How likely a string of letters is as a word: "shital" is far likelier than "stpd"."""

from collections.abc import Iterable, Sequence
from typing import Any

_ORDER = 4  # Each letter is predicted from the three before it.
_BOUNDARY = 0  # The code of a word's start and end, and of any character that is not one of the letters.
_SMOOTHING = 3.0


def smoothed_costs(counts: Any, smoothing: float) -> Sequence[float]:
    """The cost of each n-gram's last symbol after the others, with Witten-Bell interpolation, as one flat table.

    Args:
        counts: An array with an axis for each place in the n-gram.
        smoothing: The weight of the shorter context, in counts, for each symbol that has followed the longer one.
    """
    import numpy as np

    size = counts.shape[-1]
    probabilities = np.full(size, 1 / size)
    for dropped in reversed(range(counts.ndim)):
        seen = counts.sum(axis=tuple(range(dropped)))
        weight = smoothing * (seen > 0).sum(axis=-1, keepdims=True).clip(min=1)
        probabilities = (seen + weight * probabilities) / (seen.sum(axis=-1, keepdims=True) + weight)
    # Python reads single numbers from a memoryview far more quickly than from an array.
    return (-np.log10(probabilities)).ravel().data


class LetterModel:
    """An interpolated n-gram model, kept as one flat table so that a letter takes one look-up.

    A state is the last few letters as a number. A word starts in state 0.
    """

    def __init__(self, words: Sequence[str], letters: Iterable[str]) -> None:
        import numpy as np

        self._codes = {letter: code for code, letter in enumerate(sorted(letters), 1)}
        self._size = size = len(self._codes) + 1
        self._states = size ** (_ORDER - 1)
        gap = " " * (_ORDER - 1)
        points = np.frombuffer(f"{gap}{gap.join(words)} ".encode("utf-16-le"), np.uint16)
        codes = np.zeros(2**16, np.int64)
        codes[[ord(letter) for letter in self._codes]] = list(self._codes.values())
        text = codes[points]
        grams = sum(text[at : len(text) - _ORDER + 1 + at] * size ** (_ORDER - 1 - at) for at in range(_ORDER))
        counts = np.bincount(grams, minlength=size**_ORDER).reshape((size,) * _ORDER)
        counts[..., _BOUNDARY, _BOUNDARY] = 0  # These are only the gaps between the words.
        self._costs = smoothed_costs(counts, _SMOOTHING)

    def follow(self, state: int, letters: str) -> tuple[float, int]:
        """The cost of these letters after a state, and the state after them. A space ends the word."""
        cost = 0.0
        for letter in letters:
            code = self._codes.get(letter, _BOUNDARY)
            gram = state * self._size + code
            cost += self._costs[gram]
            state = gram % self._states if code else 0
        return cost, state

    def cost(self, word: str) -> float:
        return self.follow(0, f"{word} ")[0]
