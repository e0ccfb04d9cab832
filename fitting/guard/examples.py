"""The examples for the risk score: harmless texts, and disguises that got a harmful text past a small model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import Any, NamedTuple

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from camo_datasets import Guard, Restorer
from camo_datasets.engine.keywords import find_words
from camo_datasets.engine.languages import get_language, is_other_word
from camo_datasets.engine.levels import get_level
from camo_datasets.guard.calibration import DEFAULT_WORDS, Calibration, count_words, learn_terms, without_own_use
from camo_datasets.guard.case import Rules
from camo_datasets.guard.message import Message
from camo_datasets.guard.risk import clues, harm_clues
from camo_datasets.models.terms import Terms
from fitting.guard.detector import innocent_tokens
from fitting.guard.random_alphabets import draw
from fitting.guard.texts import Labelled, offenseval, outside

# Slips are drawn twice, since they are the hardest to tell from innocent text. No held-out level is among these.
_LEVELS = (
    ("typos",),
    ("typos",),
    ("cut-and-glued",),
    ("cut-and-glued",),
    ("wild", "l1-v2", "l2-v2", "l3-v2", "whole-text"),
)
_SPELLINGS_A_LEVEL = 2


class Example(NamedTuple):
    """One text, with the reader and the clues of each of its suspects."""

    source: str
    is_disguise: bool
    suspects: list[tuple[str, dict[str, float]]]
    text: str


def tfidf(rows: Labelled) -> Callable[[list[str]], Any]:
    model = make_pipeline(TfidfVectorizer(sublinear_tf=True), LogisticRegression(C=10, max_iter=1_000)).fit(*rows)
    return lambda texts: model.predict_proba(texts)[:, 1]


def insults(lang: str = "en") -> Terms:
    return Terms.literal(sorted(get_language(lang).insults))


def _rules(model: Any, lang: str, traffic: Sequence[str], *, alphabets: bool = True) -> Rules:
    """With the terms and the words that calibrating learns, but with nothing that depends on the risk score."""
    guard = Guard(model, restorer=Restorer(lang, alphabets=alphabets))
    if traffic:
        counts, total = count_words(traffic)
        terms = learn_terms(guard.rules, counts, DEFAULT_WORDS)
        guard.calibration = replace(Calibration(), terms=terms, community=without_own_use(counts, total))
    return guard.rules


def _flagged(rules: Rules, texts: list[str]) -> list[bool]:
    return [harm.flagged for harm in rules.models.score(texts, quick=True)] if texts else []


def _spellings(word: str, lang: str, random: Random) -> list[str]:
    spellings = [draw(word, random) for _ in range(_SPELLINGS_A_LEVEL)]
    for levels in _LEVELS * _SPELLINGS_A_LEVEL:
        spelling = word
        for technique in random.choice(get_level(random.choice(levels)).tricks):
            spelling = technique.apply(spelling, random.random, lang)
        spellings.append(spelling)
    return [one for one in dict.fromkeys(spellings) if one != word and not is_other_word(word, one, lang)]


def _disguised(rules: Rules, texts: list[str], random: Random) -> list[str]:
    """Flagged texts, each with a word that the model can't do without in a few spellings."""
    lang, found = rules.vocabulary.restorers[0].lang, []
    for text in (text for text, is_flagged in zip(texts, _flagged(rules, texts), strict=True) if is_flagged):
        words = list(find_words(text, lang))
        without = _flagged(rules, [text[:start] + text[end:] for start, end, _ in words])
        if needed := [word for word, is_flagged in zip(words, without, strict=True) if not is_flagged]:
            start, end, word = random.choice(needed)
            found += [text[:start] + spelling + text[end:] for spelling in _spellings(word, lang, random)]
    return found


def _examples(source: str, rules: Rules, texts: list[str], is_disguise: bool) -> Iterator[Example]:
    """Of the texts that only a reader can stop."""
    messages = [Message(text, rules.vocabulary, rules.allowed) for text in texts]
    plain = rules.models.score([message.rewrite(message.certain).text for message in messages], quick=True)
    passed = [
        (message, harm)
        for message, harm, is_flagged in zip(messages, plain, _flagged(rules, texts), strict=True)
        if not harm.flagged and not is_flagged
    ]
    found = [[one for reader in rules.readers.all for one in reader.suspects(message)] for message, _ in passed]
    readings = [
        message.read((0, len(message.text)), [one.edit])
        for (message, _), suspects in zip(passed, found, strict=True)
        for one in suspects
        if one.edit
    ]
    harms = iter(rules.models.score(readings, quick=True))
    for (message, harm), suspects in zip(passed, found, strict=True):
        rows = [
            (
                one.cause,
                clues(message, one, rules.readers.terms) | harm_clues((next(harms) if one.edit else harm).margin),
            )
            for one in suspects
        ]
        yield Example(source, is_disguise, rows, message.original)


def _both_kinds(source: str, rules: Rules, rows: Labelled, harmless: int, harmful: int) -> Iterator[Example]:
    yield from _examples(source, rules, rows.with_label(0)[:harmless], False)
    yield from _examples(source, rules, _disguised(rules, rows.with_label(1)[:harmful], Random(source)), True)


def all_examples() -> list[Example]:
    """Each model is trained on one half of its rows, and the examples come from the other."""
    tweets, chat, spanish = offenseval(), outside("game_chat"), outside("abuse_es")
    model, blocklist = tfidf(tweets.half(0)), _rules(insults(), "en", [])
    odd = [f"look at this {token} here" for token in Random(0).sample(list(innocent_tokens(Random(1))), 1_000)]
    return [
        *_both_kinds("tweets", _rules(model, "en", tweets.texts, alphabets=False), tweets.half(1), 4_000, 1_200),
        *_both_kinds("chat", _rules(tfidf(chat.half(0)), "en", chat.texts), chat.half(1), 5_000, 400),
        *_both_kinds("spanish", _rules(tfidf(spanish.half(0)), "es", spanish.texts), spanish.half(1), 1_000, 300),
        *_both_kinds("blocklist", blocklist, tweets.half(0), 1_000, 900),
        *_examples("ordinary", blocklist, outside("ordinary").texts, False),
        *_examples("generated", blocklist, odd, False),
    ]
