"""Lets many searches, each written as if it had the model to itself, share the model's batches."""

from collections.abc import Callable, Generator, Sequence
from itertools import accumulate, pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Question = TypeVar("Question")
Answer = TypeVar("Answer")
Result = TypeVar("Result")
# Yields lists of texts, is sent an answer for each, and returns its result.
Search = Generator[list[str], Sequence[Answer], Result]
# The same, where the answers are an array of numbers.
Asking = Generator[list[str], NDArray[np.float64], Result]


def run_together(
    searches: Sequence[Generator[list[Question], Any, Result]], score: Callable[[list[Question]], Any]
) -> list[Result]:
    """Each search's result. In each round, the texts that they all ask about are scored in one call."""
    results: dict[int, Result] = {}
    answers: dict[int, Any] = dict.fromkeys(range(len(searches)))
    while answers:
        questions = {}
        for place, answer in answers.items():
            try:
                questions[place] = searches[place].send(answer)
            except StopIteration as finished:
                results[place] = finished.value
        asked = [text for own in questions.values() for text in own]
        scores = score(asked) if asked else np.empty(0)
        ends = pairwise(accumulate(map(len, questions.values()), initial=0))
        answers = {place: scores[start:end] for place, (start, end) in zip(questions, ends, strict=True)}
    return [results[place] for place in range(len(searches))]
