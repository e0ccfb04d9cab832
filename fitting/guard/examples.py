"""The examples for the risk score: harmless texts, and disguises that got a harmful text past a small model."""

import math
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import compress, cycle
from random import Random
from typing import Any, NamedTuple

import wordfreq
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from camo_datasets import Camouflager, Guard, Restorer
from camo_datasets.engine import apply_edits
from camo_datasets.engine.keywords import find_words
from camo_datasets.engine.languages import get_language, is_other_word
from camo_datasets.engine.levels import get_level
from camo_datasets.guard.calibration import Calibration, count_words, learn_terms, without_own_use
from camo_datasets.guard.case import Rules
from camo_datasets.guard.message import Message
from camo_datasets.guard.risk import clues, harm_clues
from camo_datasets.guard.suspects import Suspect, open_suspects
from camo_datasets.models.terms import Terms
from camo_datasets.restore.context import in_dictionary
from fitting.guard.detector import innocent_tokens
from fitting.guard.random_alphabets import draw
from fitting.guard.texts import Labelled, offenseval, outside

# Slips and glue are drawn most, since they are the hardest to tell from innocent text. No level here is held out.
_LEVELS = (*["typos"] * 7, *["cut-and-glued"] * 8, *["wild"] * 3, "l1-v2", "l2-v2", "l3-v2", "whole-text")
_DRAWINGS = 6
_WORDS_ASKED = 1_500  # Few, so that some disguised words aren't terms, as with a model that knows more than any list.
_IS_WORDS = re.compile("[a-z']+").fullmatch
_COMMONEST_PHRASE, _PHRASES = 700, 200
_GAPS = ("", "_", "-", ".", "... ", "/", "+", " - ")
_ACROSS_A_STOP = re.compile(r"\b([a-z]{3,})[.,;] ([a-z]{2,})\b").findall
_KINDS_OF_COINCIDENCE = ("across_clauses", "cuts", "digits_around", "letters_before", "letters_after")
_NO_COINCIDENCE = ("one_slip", "two_slips", "shuffled", "is_hashtag", "words_around", "is_number")
_COINCIDENCES_A_KIND = 80
_HARMLESS_LEVELS = ("l1-v2", "l2-v2", "l3-v2")


class Example(NamedTuple):
    """One text, with its suspects."""

    source: str
    word: int | None  # A number that the disguises of one word share. A harmless text has none.
    suspects: list[tuple[str, dict[str, float], tuple[float, ...]]]  # Each has its reader, its clues, and its harm's.
    text: str


class _Text(NamedTuple):
    text: str
    word: int | None = None
    disguise: tuple[int, int] = (0, sys.maxsize)  # Only the suspects in this span count.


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
        terms = learn_terms(guard.rules, counts, _WORDS_ASKED)
        guard.calibration = replace(Calibration(), terms=terms, community=without_own_use(counts, total))
    return guard.rules


def _flagged(rules: Rules, texts: list[str]) -> list[bool]:
    return [harm.flagged for harm in rules.models.score(texts, quick=True)] if texts else []


def _spellings(word: str, lang: str, random: Random) -> list[str]:
    spellings = [draw(word, random) for _ in range(_DRAWINGS)]
    for level in _LEVELS:
        spelling = word
        for technique in random.choice(get_level(level).tricks):
            spelling = technique.apply(spelling, random.random, lang)
        spellings.append(spelling)
    return [one for one in dict.fromkeys(spellings) if one != word and not is_other_word(word, one, lang)]


def _disguised(rules: Rules, texts: list[str], random: Random) -> Iterator[_Text]:
    """Flagged texts, each with a word that the model can't do without in many spellings."""
    lang = rules.vocabulary.restorers[0].lang
    for row, text in enumerate(compress(texts, _flagged(rules, texts))):
        words = list(find_words(text, lang))
        without = _flagged(rules, [text[:start] + text[end:] for start, end, _ in words])
        if needed := [word for word, is_flagged in zip(words, without, strict=True) if not is_flagged]:
            start, end, word = random.choice(needed)
            for spelling in _spellings(word, lang, random):
                yield _Text(text[:start] + spelling + text[end:], row, (start, start + len(spelling)))
            yield from _joined(text, words, words.index((start, end, word)), row, random)


def _joined(text: str, words: Sequence[tuple[int, int, str]], place: int, row: int, random: Random) -> Iterator[_Text]:
    """The word joined to some of its neighbours, as in "YouAreAMoron"."""
    for trick in get_level("cut-and-glued").phrase_tricks:
        start, end, _ = words[place]
        start = min(start, words[max(0, place - random.randrange(4))][0])
        end = max(end, words[min(len(words) - 1, place + random.randrange(2))][1])
        spelling = text[start:end]
        for technique in trick:
            spelling = technique.apply(spelling, random.random, "en")
        if " " in text[start:end] and " " not in spelling:
            yield _Text(text[:start] + spelling + text[end:], row, (start, start + len(spelling)))


def _phrases(texts: Sequence[str]) -> Terms:
    """Common runs of two or three words, some with an apostrophe, which stand in for a blocklist's phrases."""
    split = [text.lower().split() for text in texts]
    runs = (words[at : at + size] for words in split for size in (2, 3) for at in range(len(words) - size + 1))
    counts = Counter(" ".join(run) for run in runs if _IS_WORDS("".join(run)))
    ranked = [phrase for phrase, _ in counts.most_common()[_COMMONEST_PHRASE:]]
    return Terms.literal([*ranked[:_PHRASES], *[phrase for phrase in ranked if "'" in phrase][: _PHRASES // 2]])


def _disguised_phrases(rules: Rules, texts: Sequence[str], random: Random) -> Iterator[_Text]:
    for row, text in enumerate(texts):
        if len(hits := rules.models.hits(text)) == 1:
            _, start, end = hits[0]
            *first, last = words = text[start:end].split()
            spellings = [gap.join(words) for gap in random.sample(_GAPS, 3)]
            spellings += [" ".join([*first, other]) for other in random.sample(_spellings(last, "en", random), 2)]
            spellings.append(" ".join(words).replace("'", ""))
            yield from (_Text(text[:start] + one + text[end:], row, (start, start + len(one))) for one in spellings)


def _with_rare_tokens(texts: Sequence[str], random: Random) -> Iterator[_Text]:
    """Texts with an innocent token that may hold a term by chance: a rare word, a hash, an emoticon, and so on."""
    rare = [word for word in wordfreq.top_n_list("en", 300_000)[40_000:] if in_dictionary(word, "en")]
    hashes = [f"{random.getrandbits(random.choice((28, 80, 160))):x}" for _ in range(1_000)]
    tokens = [*random.sample(rare, 2_000), *hashes, *random.sample(list(innocent_tokens(random)), 1_500)]
    for text, token in zip(cycle(texts), tokens, strict=False):
        start = random.choice([0, *(space.end() for space in re.finditer(" ", text))])
        yield _Text(f"{text[:start]}{token} {text[start:]}", None, (start, start + len(token)))


def _coincidences(texts: Sequence[_Text], random: Random) -> Iterator[Example]:
    """Harmless texts in which some word appears by chance, inside another or across two, as if it were a listed term.

    With one blocklist these are too rare to learn from.
    """
    pairs = {" ".join(pair) for one in texts for pair in _ACROSS_A_STOP(one.text.lower())}
    words = [word for word in wordfreq.top_n_list("en", 20_000)[500:] if word.isalpha() and len(word) > 3]
    rules = _rules(Terms.literal([*words, *sorted(pairs)]), "en", [])
    _, term_search, _ = rules.readers.all
    by_kind = defaultdict(list)
    for text, _, span in texts:
        message = Message(text, rules.vocabulary, rules.allowed)
        for one in open_suspects(term_search, message):
            found = clues(message, one, rules.readers.terms)
            kind = next((kind for kind in _KINDS_OF_COINCIDENCE if found[kind]), None)
            is_coincidence = kind and not any(found[clue] for clue in _NO_COINCIDENCE) and found["cuts"] < 2
            # Almost any number spells some word, so only a hash counts.
            if is_coincidence and (found["digits_around"] or not found["glyphs"]) and span[0] <= one.start < span[1]:
                by_kind[kind].append(Example("coincidences", None, [(one.cause, found, harm_clues(math.inf))], text))
    for found_of_kind in by_kind.values():
        yield from random.sample(found_of_kind, min(_COINCIDENCES_A_KIND, len(found_of_kind)))


def _suspects(rules: Rules, message: Message, span: tuple[int, int]) -> list[Suspect]:
    found = (one for reader in rules.readers.all for one in open_suspects(reader, message))
    spans = ((one, *message.in_original([(one.start, one.end)])[0]) for one in found)
    return [one for one, start, end in spans if start < span[1] and span[0] < end]


def _examples(source: str, rules: Rules, texts: Iterable[_Text]) -> Iterator[Example]:
    """Of the texts that only a reader can stop."""
    texts = list(texts)
    texts = [
        one for one, flagged in zip(texts, _flagged(rules, [one.text for one in texts]), strict=True) if not flagged
    ]
    messages = [Message(one.text, rules.vocabulary, rules.allowed) for one in texts]
    plain = rules.models.score([message.rewrite(message.certain).text for message in messages], quick=True)
    passed = [
        (one, message, harm.margin, _suspects(rules, message, one.disguise))
        for one, message, harm in zip(texts, messages, plain, strict=True)
        if not harm.flagged
    ]
    readings = [
        message.read((0, len(message.text)), [one.edit]) for _, message, _, found in passed for one in found if one.edit
    ]
    harms = iter(rules.models.score(readings, quick=True))
    for text, message, before, found in passed:
        suspects = []
        for one in found:
            margin = next(harms).margin if one.edit else before
            suspects.append((one.cause, clues(message, one, rules.readers.terms), harm_clues(margin)))
        yield Example(source, text.word, suspects, text.text)


def _both_kinds(source: str, rules: Rules, rows: Labelled, harmless: int, harmful: int) -> Iterator[Example]:
    yield from _examples(source, rules, map(_Text, rows.with_label(0)[:harmless]))
    yield from _examples(source, rules, _disguised(rules, rows.with_label(1)[:harmful], Random(source)))


def _harmless_disguises(texts: list[str]) -> Iterator[_Text]:
    """People also disguise harmless words. Each text has one such word."""
    for text, level in zip(texts, cycle(_HARMLESS_LEVELS), strict=False):
        for edit in Camouflager(level)(text).edits[:1]:
            yield _Text(apply_edits(text, [edit]), None, (edit.start, edit.start + len(edit.replacement)))


def all_examples() -> list[Example]:
    """Each model is trained on one half of its rows, and the examples come from the other."""
    tweets, chat, spanish = offenseval(), outside("game_chat"), outside("abuse_es")
    for_tweets = _rules(tfidf(tweets.half(0)), "en", tweets.texts[:4_000], alphabets=False)
    blocklist = _rules(insults(), "en", [])
    rare = list(_with_rare_tokens(tweets.half(0).with_label(0)[:300], Random(0)))
    phrases = _rules(_phrases(tweets.texts), "en", [])
    disguised = _examples("disguised", blocklist, _harmless_disguises(tweets.half(0).with_label(0)[-1_500:]))
    return [
        *_both_kinds("tweets", for_tweets, tweets.half(1), 4_000, 2_000),
        *_both_kinds("chat", _rules(tfidf(chat.half(0)), "en", chat.texts), chat.half(1), 5_000, 0),
        *_both_kinds("spanish", _rules(tfidf(spanish.half(0)), "es", spanish.texts), spanish.half(1), 1_000, 300),
        *_both_kinds("blocklist", blocklist, tweets.half(0), 2_500, 2_000),
        *_examples("chat blocklist", _rules(insults(), "en", chat.texts), map(_Text, chat.half(0).with_label(0))),
        *_examples("ordinary", blocklist, map(_Text, outside("ordinary").texts)),
        *_examples("rare tokens", blocklist, rare),
        *_coincidences([*rare, *map(_Text, tweets.half(0).with_label(0)[:2_000])], Random(0)),
        *_examples("phrases", phrases, map(_Text, tweets.with_label(0)[-3_000:])),
        *_examples("phrases", phrases, _disguised_phrases(phrases, tweets.texts[:2_500], Random(0))),
        *(one for one in disguised if all(found["is_certain"] for _, found, _ in one.suspects)),
    ]
