"""Lets many searches, each written as if it had the model to itself, share the model's batches."""

from collections.abc import Callable, Generator, Sequence
from typing import Any, TypeVar

import numpy as np

Question = TypeVar("Question")
Answer = TypeVar("Answer")
Result = TypeVar("Result")
# A search yields lists of texts, is sent an answer for each text, and returns its result.
Search = Generator[list[str], Sequence[Answer], Result]


def run_together(
    searches: Sequence[Generator[list[Question], Any, Result]], score: Callable[[list[Question]], Any]
) -> list[Result]:
    """Returns each search's result. In each round, all that the searches ask is answered in one call of `score`."""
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
        answers = {}
        start = 0
        for place, own in questions.items():
            answers[place] = scores[start : start + len(own)]
            start += len(own)
    return [results[place] for place in range(len(searches))]
