"""The records that pass between the restorer's parts.

A token's characters are first read as letters, which gives a literal. An explanation then says which words those
letters stand for, and by which steps. A reading is the text that an explanation spells.
"""

from typing import NamedTuple

from camo_datasets.restore.steps import Steps


class Literal(NamedTuple):
    """A token's characters read as letters, whether or not those are a word."""

    cost: float  # Of the steps, and of the marks around the letters.
    letters: str
    steps: Steps
    lead: str  # The punctuation before the letters.
    source: str  # The characters that stand for them.
    trail: str


class Explanation(NamedTuple):
    """The writer meant `words`, and took `steps`. A token that means itself has an explanation too."""

    cost: float  # Of the words, the marks and the steps together.
    steps: Steps
    words: tuple[str, ...]
    lead: str = ""  # The punctuation before the words.
    source: str = ""  # The characters that stand for them, which give their case.
    trail: str = ""
    text: str | None = None  # The whole token's reading, if it is already spelt out.
    tokens: int = 1  # More than one if spaces have cut a word up.
