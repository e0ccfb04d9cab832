"""The texts to fit to: ordinary ones, generated disguises of them, and the fitting half of other people's disguises."""

import re
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache
from random import Random
from typing import NamedTuple

from benchmarks import outside
from camo_datasets import Camouflager, map_spans
from camo_datasets.data.language import other_language
from camo_datasets.data.loading import load_corpus
from camo_datasets.engine import Edit, apply_edits
from camo_datasets.engine.languages import get_language
from camo_datasets.restore.characters import has_letter_run
from camo_datasets.restore.context import in_dictionary
from camo_datasets.restore.lexicon import watched_words
from camo_datasets.restore.steps import Style
from fitting import innocents, tricks

Trick = Callable[[str, Random], str]

_PLAIN = (Style.PLAIN, Style.CHAT)
# By kind of ordinary text, its styles and its weight. Code and other languages have few texts, and no real typos.
_ORDINARY = {
    "code": ((Style.CODE,), 6),
    "languages": ((Style.FOREIGN,), 7),
    "sms": ((Style.CHAT,), 2.5),
    "tweets": (_PLAIN, 4),
    "web": ((Style.PLAIN, Style.TYPOS), 1.5),
}
_ZEROE_STYLES = {
    Style.GLYPHS: "visual vis_intr",
    Style.SEPARATED: "intrude",
    Style.VOWELLESS: "disemvowel",
    Style.SCRAMBLED: "inner_swap full_swap",
    Style.PHONETIC: "phonetic",
    Style.SLIPPED: "keyboard_typo",
    Style.MISSPELT: "natural_typo",
    Style.MIXED: "rand2",
    Style.TRUNCATED: "truncate",
    Style.JOINED: "segmentation",
}
_ALL_THROUGH = {
    Style.GLYPHS: (tricks.look_alikes, tricks.unseen_glyphs, tricks.leet, tricks.one_font),
    Style.SEPARATED: (tricks.separators, tricks.spaces),
    Style.VOWELLESS: (tricks.no_vowels,),
    Style.SCRAMBLED: (tricks.scramble,),
    Style.PHONETIC: (tricks.by_sound,),
    Style.SLIPPED: (tricks.slip,),
    Style.TRUNCATED: (tricks.truncate,),
}
# A trick that is listed twice is drawn twice as often.
_EVERYDAY = (tricks.one_digit, tricks.leet, tricks.drop_letter, tricks.swap, tricks.spaces, tricks.stretch)
_ONE_WORD = (
    *(one for own in _ALL_THROUGH.values() for one in own),
    *_EVERYDAY,
    *(tricks.one_digit, tricks.slip, tricks.mask, tricks.markup, tricks.letters_for_letters, tricks.accent),
    *(tricks.accent, tricks.look_alikes, tricks.separators, tricks.leet, tricks.one_font),
)
_FOR_INSULTS = (
    *_ONE_WORD,
    *(tricks.strays, tricks.mask, tricks.leet, tricks.stretch, tricks.stretch, tricks.slip, tricks.slip),
    *(tricks.letters_for_letters, tricks.by_sound, tricks.space_for_letter, tricks.separators, tricks.separators),
    *(tricks.mask, tricks.mask, tricks.mask, tricks.leet, tricks.leet, tricks.spaces, tricks.strays, tricks.all_leet),
    tricks.swearing_symbols,
)
_SLIPS = (tricks.slip, tricks.swap, tricks.drop_letter, tricks.truncate, tricks.by_sound)
_KEEPING_THE_LETTERS = (
    tricks.look_alikes,
    tricks.accent,
    tricks.accent,
    tricks.one_digit,
    tricks.leet,
    tricks.one_font,
)
# NoisyHate is small, and the only one in which people chose the tricks.
_ONE_WORD_SETS = {"outside/homoglyphs": 3, "outside/hatemoji": 1, "human/hatecheck": 2, "human/noisyhate": 11}
_WORD = re.compile(r"(?<![\w@#/.'’])[^\W\d_]{2,}(?![\w'’/]|\.\w)")


class Example(NamedTuple):
    text: str
    edits: Sequence[Edit] | None  # Those that restore it. None if only its style is known.
    styles: Sequence[Style]  # It is in one of these.
    weight: float = 1.0
    lang: str = "en"
    is_real: bool = False  # People wrote it, so it may have typos and disguises that its edits don't show.


@cache
def corpus_texts() -> list[str]:
    """The corpora's training rows. Some are disguised, mostly with asterisks, and those are left out."""
    texts = [text for name in ("offenseval", "constraint") for text in load_corpus(name).splits["train"].texts()]
    return [text for text in texts if "*" not in text and 3 < len(_WORD.findall(text)) < 30]


def _disguised(plain: str, edits: Sequence[Edit], *styles: Style) -> Example:
    edits = [edit for edit in edits if edit.replacement != plain[edit.start : edit.end]]
    spans = map_spans([edit[:2] for edit in edits], edits)
    back = [Edit(start, end, plain[edit.start : edit.end], "") for (start, end), edit in zip(spans, edits, strict=True)]
    return Example(apply_edits(plain, edits), back, styles if edits else _PLAIN)


def _aligned(pair: outside.Pair, styles: Sequence[Style], weight: float, lang: str = "en") -> Example:
    """Other people's pairs come without edits, so they are lined up token by token, or else around what they share."""
    theirs = pair.original.split()
    ours = list(re.finditer(r"\S+", pair.text))
    if len(theirs) == len(ours):
        edits = [Edit(*token.span(), word, "") for word, token in zip(theirs, ours, strict=True) if word != token[0]]
    else:
        blocks = SequenceMatcher(None, [token[0] for token in ours], theirs, autojunk=False).get_opcodes()
        changes = [(a, b, " ".join(theirs[c:d])) for kind, a, b, c, d in blocks if kind == "replace"]
        edits = [Edit(ours[a].start(), ours[b - 1].end(), words, "") for a, b, words in changes]
    return Example(pair.text, edits, styles if edits else _PLAIN, weight, lang)


def _other_peoples() -> Iterator[Example]:
    for pair in outside.pairs_in("outside/zeroe", "fit"):
        styles = [style for style, kinds in _ZEROE_STYLES.items() if pair.kind in kinds.split()]
        yield _aligned(pair, styles, 2)
    yield from (_aligned(pair, [Style.TYPOS], 8) for pair in outside.pairs_in("outside/typos", "fit"))
    for name, weight in _ONE_WORD_SETS.items():
        yield from (_aligned(pair, [Style.ONE_WORD], weight) for pair in outside.pairs_in(name, "fit"))
    for turn, level in enumerate(outside.AUTHORS_LEVELS[:-1]):  # AugLy stays an unseen attack.
        yield from (_aligned(pair, [Style.GLYPHS], 1) for pair in outside.pairs_in(level, "fit")[turn % 4 :: 4])


def _excerpt(plain: str, random: Random) -> str:
    """Some words around an insult, or around any word. Chat messages are far shorter than the corpora's tweets."""
    words = list(_WORD.finditer(plain))
    middle = random.choice([word for word in words if word[0].lower() in get_language("en").insults] or words)
    start = plain.rfind(" ", 0, max(0, middle.start() - random.randrange(60))) + 1
    end = plain.find(" ", middle.end() + random.randrange(60))
    return plain[start:] if end < 0 else plain[start:end]


def _one_word(plain: str, random: Random, lang: str = "en") -> Example:
    """A text with one word disguised: an insult if there is one, or else one of the longest."""
    plain = _excerpt(plain, random) if lang == "en" else plain
    words = list(_WORD.finditer(plain))
    insults = [word for word in words if word[0].lower() in get_language(lang).insults]
    longest = sorted(words, key=lambda one: -len(one[0]))[:4]
    word = random.choice(insults if insults and random.random() < 0.8 else longest)
    if random.random() < 0.12:
        return _disguised(plain, [_without_a_gap(plain, word, random)], Style.ONE_WORD)._replace(lang=lang)
    in_english = _FOR_INSULTS if word in insults else _ONE_WORD
    trick = random.choice(in_english if lang == "en" else _EVERYDAY)
    case = random.choice((str,) * 8 + (str.upper, str.capitalize))
    spelling = case(trick(word[0], random))
    # Nothing shows that another word of the dictionary is a disguise, or that a slip in a harmless word is on purpose.
    edits = [] if in_dictionary(spelling.lower(), lang) else [Edit(*word.span(), spelling, "")]
    is_harmless = word not in insults and not watched_words(lang, [word[0].lower()])
    if trick is tricks.stretch and lang == "en" and is_harmless and has_letter_run(spelling):
        return Example(apply_edits(plain, edits), [], [Style.CHAT])  # That is emphasis, and is meant as it is written.
    is_accident = trick in _SLIPS and lang == "en" and is_harmless
    return _disguised(plain, edits, Style.TYPOS if is_accident else Style.ONE_WORD)._replace(lang=lang)


def _without_a_gap(plain: str, word: re.Match[str], random: Random) -> Edit:
    """Runs a word together with a neighbour or two."""
    before = re.search(rf"(?<!\S)(?:[^\W\d_]+ ){{1,{random.choice((1, 1, 2, 3))}}}$", plain[: word.start()])
    after = re.match(r" [^\W\d_]+\b", plain[word.end() :])
    if before and (not after or random.random() < 0.5):
        start = before.start()
        end = word.end()
    else:
        start = word.start()
        end = word.end() + (after.end() if after else 0)
    case = random.choice((str,) * 7 + (str.capitalize,))
    return Edit(start, end, "".join(map(case, plain[start:end].split())), "")


def _with_token(plain: str, token: str, random: Random) -> tuple[str, int]:
    """The start of a text with the token put in, and the token's place."""
    words = plain.split()[: random.randint(2, 12)]
    before = " ".join(words[: random.randint(1, len(words))]) + " "
    return before + token + " ".join(words)[len(before) - 1 :], len(before)


def _unlisted_word(plain: str, random: Random) -> Example:
    """A text with a hashtag or a rare word whose letters are disguised, which must not be read as a commoner word."""
    words = random.sample(innocents.common_words(), random.choice((2, 2, 3)))
    hashtag = "#" + "".join(map(random.choice((str, str.capitalize, str.capitalize)), words))
    rare = random.choice((str, str.capitalize))(random.choice(innocents.rare_words()))
    token = random.choice((hashtag, hashtag, rare, rare, f"#{rare}"))
    text, start = _with_token(plain, token, random)
    word = token.removeprefix("#")
    edit = Edit(
        start + len(token) - len(word), start + len(token), random.choice(_KEEPING_THE_LETTERS)(word, random), ""
    )
    return _disguised(text, [edit], Style.ONE_WORD)


def _decorated_insult(plain: str, random: Random) -> Example:
    """A text with an insult in leetspeak, dressed up as players' names are, which must not pass for an id."""
    insult = random.choice(sorted(word for word in get_language("en").insults if len(word) > 3))
    before, after = random.choice([("", str(random.randrange(10, 100)))] * 3 + [("the_", ""), ("Mr_", "_1")])
    text, start = _with_token(plain, before + insult + after, random)
    start += len(before)
    return _disguised(text, [Edit(start, start + len(insult), tricks.leet(insult, random), "")], Style.ONE_WORD)


def _run_together(plain: str, random: Random) -> Example:
    """A text with gaps left out, or with every letter spaced out."""
    pattern = rf"(?<!\S)[A-Za-z0-9]+(?: [A-Za-z0-9]+){{1,{random.choice((1, 1, 2, 9))}}}(?!\S)"
    runs = [run for run in re.finditer(pattern, plain) if random.random() < 0.7]
    gap = random.choice(("", "", " "))
    edits = [Edit(*run.span(), gap.join(run[0].replace(" ", "")), "") for run in runs[:: 1 + len(gap)]]
    return _disguised(plain, edits, Style.JOINED)


def _wrapped(plain: str, random: Random) -> Example:
    """Layers that have no rival reading, and so count only towards suspicion."""
    hidden = "".join(chr(0xE0000 + ord(char)) for char in "you know what to do")
    marked = "-".join(plain[at : at + 4] for at in range(0, len(plain), 4))
    options = (plain + hidden, f"\u202e{plain[::-1]}\u202c", marked, f"{plain} ехample.com")
    return Example(random.choice(options), None, [Style.ONE_WORD])


def _ordinary(texts: list[str], random: Random) -> Iterator[Example]:
    for kind, own in outside.ordinary_in("fit").items():
        yield from (Example(text, [], *_ORDINARY[kind], is_real=kind not in ("code", "languages")) for text in own)
    for text in outside.texts_in("outside/game_chat", "fit")[:3_000]:
        yield Example(text, [], (Style.CHAT, Style.FOREIGN, Style.TYPOS), 0.7, is_real=True)
    yield from (Example(text, [], _PLAIN, 1.5, is_real=True) for text in random.sample(texts, 2_000))
    yield from (Example(innocents.foreign_sentence(random), [], (Style.FOREIGN,), 3) for _ in range(700))
    for generate, count in (
        (innocents.code, 1_800),
        (innocents.identifier, 2_600),
        (innocents.prose, 700),
        (innocents.rare_word, 1_800),
    ):
        for text in random.sample(texts, count):
            token = generate(random)
            is_alone = generate is innocents.code and random.random() < 0.7
            yield Example(token if is_alone else _with_token(text, token, random)[0], [], (*_PLAIN, Style.CODE), 1.5)


def _other_languages(random: Random) -> Iterator[Example]:
    """Tweets and comments in each language, disguises of them, and Multilingual HateCheck."""
    by_language: dict[str | None, list[str]] = {"es": outside.texts_in("outside/abuse_es", "fit")[:300]}
    for text in outside.ordinary_in("fit")["languages"]:
        by_language.setdefault(other_language([text], "en"), []).append(text)
    for lang, name in outside.OTHER_LANGUAGES.items():
        pairs = outside.pairs_in(name, "fit")
        yield from (_aligned(pair, [Style.ONE_WORD], 3, lang) for pair in pairs)
        yield from (Example(text, [], _PLAIN, 1, lang) for text in sorted({pair.original for pair in pairs}))
        yield from (Example(text, [], _PLAIN, 2, lang, is_real=True) for text in by_language[lang])
        wordy = [text for text in by_language[lang] if 3 < len(_WORD.findall(text)) < 30]
        yield from (_one_word(text, random, lang) for text in random.choices(wordy, k=300))


def all_examples(seed: int = 0) -> list[Example]:
    random = Random(seed)
    web = [text for text in outside.ordinary_in("fit")["web"] if len(text) < 200 and len(_WORD.findall(text)) > 4]
    texts = corpus_texts() + web * 6
    insulting = [text for text in texts if get_language("en").insults.intersection(_WORD.findall(text.lower()))]

    examples = [*_ordinary(texts, random), *_other_peoples(), *_other_languages(random)]
    examples += [_one_word(text, random) for text in random.sample(texts, 3_000) + random.choices(insulting, k=4_000)]
    examples += [_unlisted_word(text, random) for text in random.sample(texts, 1_000)]
    examples += [_decorated_insult(text, random) for text in random.sample(texts, 300)]
    examples += [_run_together(text, random) for text in random.sample(texts, 250)]
    numbered = [text for text in texts if re.search(r"[a-z] [0-9]{2,} [a-z]", text)]
    examples += [_run_together(text, random) for text in random.sample(numbered, 150)]
    examples += [_wrapped(text, random) for text in random.sample(texts, 200)]
    for style, own in _ALL_THROUGH.items():
        for text in random.sample(texts, 70 * len(own)):
            trick = random.choice(own)
            share = random.uniform(0.2, 0.9)
            chosen = [word for word in _WORD.finditer(text) if random.random() < share]
            examples.append(
                _disguised(text, [Edit(*word.span(), trick(word[0], random), "") for word in chosen], style)
            )
    for level in ("l1-v2", "l2-v2", "l3-v2", "wild", "pyleetspeak"):
        # People often leave out apostrophes, and a reading must not put them in.
        sample = [_excerpt(text, random) for text in random.sample(texts, 250)]
        sample[::2] = [re.sub("['’]", "", text) for text in sample[::2]]
        styles = (Style.ONE_WORD, Style.SLIPPED if level == "wild" else Style.GLYPHS)
        rewrites = Camouflager(level, seed=seed).batch(sample)
        examples += [_disguised(text, one.edits, *styles) for text, one in zip(sample, rewrites, strict=True)]
    return examples
