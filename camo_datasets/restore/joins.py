"""The explanation by which several tokens are one word that spaces have cut up, as in "stu pid" and "stup d"."""

from collections.abc import Iterator
from itertools import islice, pairwise

from camo_datasets.restore.explanation import Explanation
from camo_datasets.restore.lexicon import HEAD_LETTERS, UNLISTED
from camo_datasets.restore.settings import SETTINGS
from camo_datasets.restore.steps import Step, Steps
from camo_datasets.restore.tokens import Span, TokenReader
from camo_datasets.restore.word_index import ANY, LONGEST_WORD

_MOST_PIECES = 12
_SHORTEST_WITH_A_GAP = 4  # Letters that can be seen.
_MOST_GUESSES = 2


def add_joins(text: str, spans: list[Span], reader: TokenReader) -> None:
    """Adds each such explanation to the first of its tokens."""
    least_costs = reader.lexicon.least_costs
    heads = reader.lexicon.heads
    room = _margin(reader) - reader.weights.cost([Step.STRAY_SPACE, Step.COMMON_WORDS_JOINED])
    for first, (token, following) in enumerate(pairwise([span.token for span in spans])):
        pair = token.letters + following.letters
        if token.is_trusted and following.is_trusted:
            if least_costs.get(pair, UNLISTED) > token.written.cost + following.written.cost + room:
                continue
            joins = list(_joins(text, spans[first : first + 2], reader))
        elif token.letters and following.letters and token.letters[:HEAD_LETTERS] in heads:
            joins = list(_with_a_letter_for_the_space(text, spans[first], spans[first + 1], reader))
            if pair[:HEAD_LETTERS] in heads:
                joins += _joins(text, spans[first : first + _MOST_PIECES], reader)
        else:
            continue
        if joins:
            joined = reader.token([*token.explanations, *joins], token.written, token.letters)
            spans[first].token = joined


def _margin(reader: TokenReader) -> float:
    """How much costlier than its pieces a word may be, and still be kept."""
    return reader.effort.margin + SETTINGS.style_allowance / 2


def _join(word: str, own_steps: Steps, spans: list[Span], reader: TokenReader) -> Explanation | None:
    """The explanation of some tokens as one word, if it can compete.

    The later tokens' costs are taken off, so that it compares with the first token's own explanations.
    """
    cost, word_steps = reader.lexicon.as_meant[word]
    own_steps += (Step.DISGUISED,)
    if all(span.token.is_trusted for span in spans):
        own_steps += (Step.COMMON_WORDS_JOINED,)
    if Step.INSULT in word_steps and Step.SPACE_FOR_LETTER not in own_steps:
        own_steps += (Step.VISIBLE_INSULT,)
    cost += reader.weights.cost(own_steps) - sum([span.token.explanations[0].cost for span in spans[1:]])
    if cost > spans[0].token.explanations[0].cost + _margin(reader):
        return None
    return Explanation(cost, own_steps + word_steps, (word,), tokens=len(spans))


def _joins(text: str, spans: list[Span], reader: TokenReader) -> Iterator[Explanation]:
    lexicon = reader.lexicon
    joined = spans[0].token.letters
    for gaps, (previous, span) in enumerate(pairwise(spans), 1):
        joined += span.token.letters
        # A comma before the space makes a list.
        is_next = span.token.letters and text[previous.end : span.start] == " " and text[previous.end - 1] != ","
        if not is_next or len(joined) > LONGEST_WORD or joined[:HEAD_LETTERS] not in lexicon.heads:
            return
        words = lexicon.by_spelling.get(joined)
        if words and (join := _join(words[0], (Step.STRAY_SPACE,) * gaps, spans[: gaps + 1], reader)):
            yield from _with_glyphs(text[spans[0].start : span.end], join, reader)


def _with_glyphs(written: str, join: Explanation, reader: TokenReader) -> Iterator[Explanation]:
    """The join, with whatever else it takes to read the pieces as its word."""
    word_cost, word_steps = reader.lexicon.as_meant[join.words[0]]
    for one in reader.read[written.replace(" ", "")].explanations:
        if one.words != join.words:
            continue
        if one.text is None:
            # Its own cost has the word's, and the steps that any disguise of that word takes.
            shared = tuple(step for step in (Step.DISGUISED, Step.VISIBLE_INSULT) if step in one.steps)
            added = tuple(step for step in join.steps if step not in word_steps and step not in shared)
            cost = one.cost + join.cost - word_cost - reader.weights.cost(shared)
            # A space among digits and letters is usual in a postcode or a plate.
            if Step.LEET in one.steps and sum(map(str.isdigit, written)) > 1:
                added += (Step.SPACE_AMONG_DIGITS,)
                cost += reader.weights.steps[Step.SPACE_AMONG_DIGITS]
            yield one._replace(cost=cost, steps=one.steps + added, tokens=join.tokens)
        else:
            yield one._replace(cost=join.cost + reader.marks_cost(one.text), steps=join.steps, tokens=join.tokens)
        return


def _with_a_letter_for_the_space(text: str, first: Span, second: Span, reader: TokenReader) -> Iterator[Explanation]:
    head = first.token.letters
    tail = second.token.letters
    if len(head) + len(tail) < _SHORTEST_WITH_A_GAP or not reader.lexicon.letters.issuperset(head + tail):
        return
    # Only plain letters count, and any marks after them.
    written = text[first.start : second.end]
    source = written[: len(head) + len(tail) + 1]
    trail = written[len(head) + len(tail) + 1 :]
    if source.lower() == f"{head} {tail}":
        for spelling in islice(reader.lexicon.index.matching(head + ANY + tail), _MOST_GUESSES):
            word = reader.lexicon.by_spelling[spelling][0]
            if "'" not in word and (join := _join(word, (Step.SPACE_FOR_LETTER,), [first, second], reader)):
                yield join._replace(cost=join.cost + reader.marks_cost(written), source=source, trail=trail)
