"""The guard's readers, and the weight of each suspect that they find."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from camo_datasets.guard.clues import clues
from camo_datasets.guard.drawn import DrawnWords
from camo_datasets.guard.message import Message
from camo_datasets.guard.risk import load_risk_model
from camo_datasets.guard.rivals import RivalReadings
from camo_datasets.guard.suspects import Reader, Suspect, open_suspects
from camo_datasets.guard.term_search import TermSearch
from camo_datasets.guard.vocabulary import Vocabulary


class Weighed(NamedTuple):
    """A suspect with its risk before the model has been asked."""

    suspect: Suspect
    evidence: float
    highest_risk: float  # Whatever the model says.
    term_harm: float  # How harmful its word is on its own, from 0 to 1.

    def risk(self, margin: float) -> float:
        """If the model gives its reading this margin."""
        return self.evidence + load_risk_model().scorer(self.suspect.cause).for_harm(margin)


class Readers:
    """The readers, the cheapest first. To add one, list it here and fit the weights again.

    Args:
        terms: The words that the model cares about, each with how harmful it is, from 0 to 1.
        vocabulary: The words that are familiar.
    """

    def __init__(self, terms: Mapping[str, float], vocabulary: Vocabulary) -> None:
        self.terms = terms
        most_harmful_first = sorted(terms, key=lambda term: (-terms[term], term))
        self.all: list[Reader] = [DrawnWords(), TermSearch(most_harmful_first, vocabulary), RivalReadings()]

    def weigh(self, message: Message, reader: Reader) -> Iterator[Weighed]:
        for suspect in open_suspects(reader, message):
            scorer = load_risk_model().scorer(suspect.cause)
            found = clues(message, suspect, self.terms)
            evidence = scorer.evidence(found)
            yield Weighed(suspect, evidence, evidence + scorer.most_for_harm, found.get("word_harm", 0.0))

    def weigh_all(self, message: Message) -> Iterator[Weighed]:
        for reader in self.all:
            yield from self.weigh(message, reader)
