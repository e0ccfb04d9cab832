"""One way in which a token may have come to be written."""

from typing import NamedTuple

from camo_datasets.restore.weights import Steps


class Explanation(NamedTuple):
    """The writer meant `words`, and took `steps`. A token that means itself has an explanation too."""

    cost: float  # Of the words and the steps together.
    steps: Steps
    words: tuple[str, ...]
    lead: str = ""  # The punctuation before the words.
    source: str = ""  # The characters that stand for them, which give their case.
    trail: str = ""
    text: str | None = None  # The whole token's reading, if it is already spelt out.
    tokens: int = 1  # More than one if spaces have cut a word up.
