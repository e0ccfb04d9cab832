"""The explanation by which several tokens are one word that spaces have cut up, as in "stu pid"."""

from collections.abc import Iterator
from itertools import pairwise

from camo_datasets.restore.explanation import Explanation
from camo_datasets.restore.lexicon import HEAD_LETTERS
from camo_datasets.restore.tokens import Span, TokenReader
from camo_datasets.restore.weights import repeated
from camo_datasets.restore.word_index import LONGEST_WORD


def add_joins(text: str, spans: list[Span], reader: TokenReader) -> None:
    """Adds each such explanation to the first of its tokens."""
    words, heads = reader.lexicon.by_spelling, reader.lexicon.heads
    for first, (token, following) in enumerate(pairwise([span.token for span in spans])):
        pair = token.letters + following.letters
        may_join = pair in words or (not (token.is_trusted and following.is_trusted) and pair[:HEAD_LETTERS] in heads)
        if may_join and token.letters and (joins := list(_joins(text, spans[first : first + LONGEST_WORD], reader))):
            spans[first].token = reader.token([*token.explanations, *joins], token.written, token.letters)


def _joins(text: str, spans: list[Span], reader: TokenReader) -> Iterator[Explanation]:
    """Their costs are less those of the later tokens, so that they compare with the first token's own explanations."""
    lexicon, weights, first = reader.lexicon, reader.weights, spans[0].token
    joined, apart = first.letters, 0.0
    for gaps, (previous, span) in enumerate(pairwise(spans), 1):
        joined, apart = joined + span.token.letters, apart + span.token.explanations[0].cost
        is_next = span.token.letters and text[previous.end : span.start] == " "
        if not is_next or len(joined) > LONGEST_WORD or joined[:HEAD_LETTERS] not in lexicon.heads:
            return
        if word := lexicon.by_spelling.get(joined):
            cost, steps = lexicon.as_meant[word]
            are_common = all(one.token.is_trusted for one in spans[: gaps + 1])
            own = repeated(
                {"visible_insult": "insult" in steps, "stray_space": gaps, "common_words_joined": are_common}
            )
            join = Explanation(cost + weights.cost(own) - apart, steps + own, (word,), tokens=gaps + 1)
            if join.cost < first.explanations[0].cost + weights.settings["join_margin"]:
                yield from _with_glyphs(text[spans[0].start : span.end], join, reader)


def _with_glyphs(written: str, join: Explanation, reader: TokenReader) -> Iterator[Explanation]:
    """The join, with whatever else it takes to read the pieces as its word."""
    for one in reader.read[written.replace(" ", "")].explanations:
        if one.words == join.words:
            steps = tuple(step for step in one.steps if step not in join.steps) if one.text is None else ()
            cost = join.cost + reader.weights.cost(steps)
            yield one._replace(cost=cost, steps=join.steps + steps, tokens=join.tokens)
            return
