"""Aho-Corasick search: finds any number of strings in one pass over a text."""

from collections.abc import Iterable, Iterator

_ROOT = 0


class Automaton:
    """A state stands for a prefix of one of the keys. States are numbered from the shortest prefix to the longest."""

    def __init__(self, keys: Iterable[str]) -> None:
        # A table for each character takes a third of the memory of a table for each state.
        self._moves: dict[str, dict[int, int]] = {}
        # This gives, for each state, the state of its longest proper suffix.
        self._fallback = [_ROOT]
        # This gives, for each state, the keys that end there.
        self._found: list[tuple[str, ...]] = [()]
        unfinished = dict.fromkeys(keys, _ROOT)
        depth = 0
        while unfinished:
            reached = {key: self._extend(state, key[depth]) for key, state in unfinished.items()}
            depth += 1
            unfinished = {}
            for key, state in reached.items():
                if len(key) == depth:
                    self._found[state] += (key,)
                else:
                    unfinished[key] = state

    def _extend(self, state: int, character: str) -> int:
        """Returns the state that follows on a character, which is added if it is new."""
        moves = self._moves.setdefault(character, {})
        if state not in moves:
            suffix = self._fallback[state]
            while suffix != _ROOT and suffix not in moves:
                suffix = self._fallback[suffix]
            fallback = moves.get(suffix, _ROOT)
            moves[state] = len(self._fallback)
            self._fallback.append(fallback)
            self._found.append(self._found[fallback])
        return moves[state]

    def search(self, text: str) -> Iterator[tuple[str, int]]:
        """Yields each key wherever it is in the text, with the position of its end."""
        fallback = self._fallback
        found = self._found
        state = _ROOT
        for end, moves in enumerate(map(self._moves.get, text), 1):
            if moves is None:
                state = _ROOT
                continue
            while state and state not in moves:
                state = fallback[state]
            state = moves.get(state, _ROOT)
            if found[state]:
                for key in found[state]:
                    yield key, end
