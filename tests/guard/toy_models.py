"""Small models for the guard's tests."""

import math
import re

HARM = {"idiot": 4.0, "ugly": 4.0, "moron": 4.0, "ass": 4.0, "viagra": 4.0, "trashy": 1.2, "killer": 1.2}
HARMLESS = (
    "The library opens at nine on weekdays. We planted tomatoes along the south wall. Her train was ten minutes late. "
    "Please bring a coat, as the evenings are cold. The recipe needs two eggs and a little milk. "
)


def words(texts):
    return [
        1 / (1 + math.exp(2 - sum(HARM.get(word, 0) for word in re.findall(r"\w+", text.lower())))) for text in texts
    ]


def diluted(texts):
    """It reads only the start of a text, and averages over its words, as real classifiers roughly do."""
    found = [re.findall(r"\w+", text[:500].lower()) for text in texts]
    return [min(1.0, 3.5 * sum(word in ("idiot", "b1tch") for word in own) / max(1, len(own))) for own in found]


class Counting:
    def __init__(self, model=words):
        self.model, self.batches = model, []

    def __call__(self, texts):
        self.batches.append(len(texts))
        return self.model(texts)
