"""The examples for the risk score: harmless texts, and disguises that got a harmful text past a small model."""

import math
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress, cycle
from random import Random
from typing import Any, NamedTuple

import wordfreq
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from camo_datasets import Camouflager, Guard, Restorer
from camo_datasets.engine import Edit, apply_edits
from camo_datasets.engine.edits import reverse_edits
from camo_datasets.engine.keywords import find_words
from camo_datasets.engine.languages import get_language, is_other_word
from camo_datasets.engine.levels import get_level
from camo_datasets.guard.calibration import Calibration, count_words, learn_patterns, learn_terms, without_own_use
from camo_datasets.guard.case import Rules
from camo_datasets.guard.clues import clues
from camo_datasets.guard.message import Message
from camo_datasets.guard.patterns import default_shares
from camo_datasets.guard.suspects import Suspect, open_suspects
from camo_datasets.guard.term_search import TermSearch
from camo_datasets.guard.vocabulary import TOKEN, Vocabulary, word_of
from camo_datasets.models.terms import Terms
from camo_datasets.restore.context import in_dictionary
from fitting.guard.detector import innocent_tokens
from fitting.guard.random_alphabets import draw
from fitting.guard.texts import Labelled, offenseval, outside

ORDINARY = "ordinary"  # The source whose texts set the default threshold.
UNCALIBRATED_SOURCES = (ORDINARY, "rare tokens", "coincidences")  # Harmless texts that no community has in bulk.

# Slips and glue are drawn most, since they are the hardest to tell from innocent text. No level here is held out.
_LEVELS = (*["typos"] * 7, *["cut-and-glued"] * 9, *["wild"] * 3, "l1-v2", "l2-v2", "l3-v2", "mixed", "whole-text")
_DRAWINGS = 5
_MOST_WORDS_DISGUISED = 3
_WORDS_ASKED = 1_500  # Few, so that some disguised words aren't terms, as with a model that knows more than any list.
_IS_WORDS = re.compile("[a-z']+").fullmatch
_COMMONEST_PHRASE = 700
_PHRASES = 200
_LONG_PHRASE = 20  # Characters.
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
    suspects: list[tuple[str, dict[str, float], float]]  # Each has its reader, its clues, and its reading's margin.
    text: str
    margin: float = -math.inf  # The model's, for the text's plain meaning.


class _Text(NamedTuple):
    text: str
    word: int | None = None
    disguise: tuple[int, int] = (0, sys.maxsize)  # Only the suspects in this span count.
    undo: Sequence[Edit] = ()  # Puts back the other words that are disguised, as other suspects would.


def tfidf(rows: Labelled, **options: Any) -> Callable[[list[str]], Any]:
    """A small model of these rows. The options are those of its `TfidfVectorizer`."""
    vectorizer = TfidfVectorizer(sublinear_tf=True, **options)
    model = make_pipeline(vectorizer, LogisticRegression(C=10, max_iter=1_000)).fit(*rows)
    return lambda texts: model.predict_proba(texts)[:, 1]


def _brittle(rows: Labelled) -> Callable[[list[str]], Any]:
    """A model that knows whole tokens only. Like a neural one, it can be fooled by any mark, as in "@idiot"."""
    return tfidf(rows, analyzer=lambda text: [word_of(token) for token in TOKEN.findall(text)])


def ordinary_patterns() -> dict[str, float]:
    """The contents of patterns.json."""
    texts = [*outside("ordinary").texts, *outside("game_chat").texts[:3_000], *offenseval().texts[:1_000]]
    vocabulary = Vocabulary([Restorer()], community={}, patterns={})
    return learn_patterns(vocabulary, texts, default={})


def insults(lang: str = "en") -> Terms:
    return Terms.literal(sorted(get_language(lang).insults))


def _rules(model: Any, lang: str, traffic: Sequence[str], *, alphabets: bool = True) -> Rules:
    """With the terms and the words that calibrating learns, but with nothing that depends on the risk score."""
    guard = Guard(model, restorer=Restorer(lang, alphabets=alphabets))
    if traffic:
        counts, total = count_words(traffic)
        terms = learn_terms(guard.rules, counts, _WORDS_ASKED)
        patterns = learn_patterns(guard.rules.vocabulary, traffic, default_shares())
        guard.calibration = Calibration(terms=terms, community=without_own_use(counts, total), patterns=patterns)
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


def _needed_words(rules: Rules, text: str, words: list[Edit], random: Random) -> list[Edit]:
    """A few words without which the model passes the text, or none if it would take more."""
    without = rules.models.score([apply_edits(text, [word._replace(replacement="")]) for word in words], quick=True)
    if enough := [word for word, harm in zip(words, without, strict=True) if not harm.flagged]:
        return [random.choice(enough)]
    ranked = [word for _, word in sorted(zip((harm.margin for harm in without), words, strict=True))]
    for count in range(2, _MOST_WORDS_DISGUISED + 1):
        if not any(
            _flagged(rules, [apply_edits(text, sorted(one._replace(replacement="") for one in ranked[:count]))])
        ):
            return ranked[:count]
    return []


def _disguised(rules: Rules, texts: list[str], random: Random) -> Iterator[_Text]:
    """Flagged texts, each with a word that the model leans on in many spellings, and perhaps others disguised too."""
    lang = rules.vocabulary.restorers[0].lang
    for row, text in enumerate(compress(texts, _flagged(rules, texts))):
        words = [Edit(*word, "") for word in find_words(text, lang)]
        needed = _needed_words(rules, text, words, random) if words else []
        if not needed:
            continue
        own, *others = random.sample(needed, len(needed))
        choices = [_spellings(other.replacement, lang, random) or [other.replacement] for other in others]
        for spelling in _spellings(own.replacement, lang, random):
            disguise = own._replace(replacement=spelling)
            company = [one._replace(replacement=random.choice(its)) for one, its in zip(others, choices, strict=True)]
            edits = sorted([disguise, *company])
            undo = list(reverse_edits(text, edits))
            start, end, *_ = undo.pop(edits.index(disguise))
            yield _Text(apply_edits(text, edits), row, (start, end), undo)
        if not others:
            yield from _joined(text, words, words.index(own), row, random)


def _joined(text: str, words: Sequence[Edit], place: int, row: int, random: Random) -> Iterator[_Text]:
    """The word joined to some of its neighbours, as in "YouAreAMoron"."""
    for trick in get_level("cut-and-glued").phrase_tricks:
        start, end, *_ = words[place]
        start = min(start, words[max(0, place - random.randrange(4))][0])
        end = max(end, words[min(len(words) - 1, place + random.randrange(2))][1])
        spelling = random.choice((text[start:end], text[start:end].title()))
        for technique in trick:
            spelling = technique.apply(spelling, random.random, "en")
        if " " in text[start:end] and " " not in spelling:
            yield _Text(text[:start] + spelling + text[end:], row, (start, start + len(spelling)))


def _phrases(texts: Sequence[str]) -> Terms:
    """Common runs of two or three words, some long or with an apostrophe, which stand in for a blocklist's phrases."""
    split = [text.lower().split() for text in texts]
    runs = (words[at : at + size] for words in split for size in (2, 3) for at in range(len(words) - size + 1))
    counts = Counter(" ".join(run) for run in runs if _IS_WORDS("".join(run)))
    ranked = [phrase for phrase, _ in counts.most_common()[_COMMONEST_PHRASE:]]
    with_apostrophes = [phrase for phrase in ranked if "'" in phrase]
    long_ones = [phrase for phrase in ranked if len(phrase) >= _LONG_PHRASE]
    return Terms.literal([*ranked[:_PHRASES], *with_apostrophes[: _PHRASES // 2], *long_ones[:_PHRASES]])


def _disguised_phrases(rules: Rules, texts: Sequence[str], random: Random) -> Iterator[_Text]:
    for row, text in enumerate(texts):
        if len(hits := rules.models.hits(text)) == 1:
            _, start, end = hits[0]
            *first, last = words = text[start:end].split()
            spellings = [gap.join(words) for gap in random.sample(_GAPS, 3)]
            spellings += [" ".join([*first, other]) for other in random.sample(_spellings(last, "en", random), 2)]
            spellings.append(" ".join(words).replace("'", ""))
            spellings.append("".join(map(str.capitalize, words)))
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
    term_search = next(reader for reader in rules.readers.all if isinstance(reader, TermSearch))
    by_kind = defaultdict(list)
    for text, _, span, _ in texts:
        message = Message(text, rules.vocabulary, rules.allowed)
        for one in open_suspects(term_search, message):
            found = clues(message, one, rules.readers.terms)
            kind = next((kind for kind in _KINDS_OF_COINCIDENCE if found[kind]), None)
            is_coincidence = kind and not any(found[clue] for clue in _NO_COINCIDENCE) and found["cuts"] < 2
            # Almost any number spells some word, so only a hash counts.
            if is_coincidence and (found["digits_around"] or not found["glyphs"]) and span[0] <= one.start < span[1]:
                by_kind[kind].append(Example("coincidences", None, [(one.cause, found, math.inf)], text))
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
        # The other disguises' places hold only if the restorer has taken no layer off the text.
        message.read((0, len(message.text)), [one.edit, *(text.undo if message.text == text.text else ())])
        for text, message, _, found in passed
        for one in found
        if one.edit
    ]
    harms = iter(rules.models.score(readings, quick=True))
    for text, message, before, found in passed:
        suspects = []
        for one in found:
            margin = next(harms).margin if one.edit else before
            suspects.append((one.cause, clues(message, one, rules.readers.terms), margin))
        yield Example(source, text.word, suspects, text.text, before)


def _both_kinds(source: str, rules: Rules, rows: Labelled, harmless: int, harmful: int) -> Iterator[Example]:
    yield from _examples(source, rules, map(_Text, rows.with_label(0)[:harmless]))
    yield from _examples(source, rules, _disguised(rules, rows.with_label(1)[:harmful], Random(source)))


def _harmless_disguises(texts: list[str]) -> Iterator[_Text]:
    """People also disguise harmless words. Each text has one such word."""
    for text, level in zip(texts, cycle(_HARMLESS_LEVELS), strict=False):
        for edit in Camouflager(level)(text).edits[:1]:
            yield _Text(apply_edits(text, [edit]), None, (edit.start, edit.start + len(edit.replacement)))


def check_readers() -> None:
    """Stops before the long work if a reader would have no disguise to learn from."""
    rules = _rules(insults(), "en", [])
    random = Random(0)
    spellings = (spelling for word in sorted(get_language("en").insults) for spelling in _spellings(word, "en", random))
    unused = list(rules.readers.all)
    for spelling in spellings:
        message = Message(f"you {spelling}", rules.vocabulary, rules.allowed)
        unused = [reader for reader in unused if not any(open_suspects(reader, message))]
        if not unused:
            return
    name = type(unused[0]).__name__
    raise SystemExit(f"{name} finds none of the examples. Add its disguise to _spellings in fitting/guard/examples.py.")


def all_examples() -> list[Example]:
    """Each model is trained on one half of its rows, and the examples come from the other."""
    tweets = offenseval()
    chat = outside("game_chat")
    spanish = outside("abuse_es")
    for_tweets = _rules(_brittle(tweets.half(0)), "en", tweets.texts[:4_000], alphabets=False)
    for_other_tweets = _rules(_brittle(tweets.half(1)), "en", tweets.texts[-4_000:])
    blocklist = _rules(insults(), "en", [])
    rare = list(_with_rare_tokens(tweets.half(0).with_label(0)[:300], Random(0)))
    phrases = _rules(_phrases(tweets.texts), "en", [])
    disguised = _examples("disguised", blocklist, _harmless_disguises(tweets.half(0).with_label(0)[-1_500:]))
    return [
        *_both_kinds("tweets", for_tweets, tweets.half(1), 4_000, 1_600),
        *_both_kinds("tweets", for_other_tweets, tweets.half(0), 4_000, 0),
        *_both_kinds("chat", _rules(_brittle(chat.half(0)), "en", chat.texts), chat.half(1), 5_000, 400),
        *_both_kinds("spanish", _rules(_brittle(spanish.half(0)), "es", spanish.texts), spanish.half(1), 1_000, 300),
        *_both_kinds("blocklist", blocklist, tweets.half(0), 2_500, 1_500),
        *_examples("chat blocklist", _rules(insults(), "en", chat.texts), map(_Text, chat.half(0).with_label(0))),
        *_examples(ORDINARY, blocklist, map(_Text, outside("ordinary").texts)),
        *_examples("rare tokens", blocklist, rare),
        *_coincidences([*rare, *map(_Text, tweets.half(0).with_label(0)[:2_000])], Random(0)),
        # A phrase in a hashtag is the phrase itself, and no coincidence.
        *_examples("phrases", phrases, (_Text(text) for text in tweets.with_label(0)[-3_000:] if "#" not in text)),
        *_examples("phrases", phrases, _disguised_phrases(phrases, tweets.texts[:2_500], Random(0))),
        *(one for one in disguised if all(found["is_certain"] for _, found, _ in one.suspects)),
    ]
