"""The texts to fit to: ordinary ones, generated disguises of them, and the development half of other people's."""

import json
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from random import Random
from typing import NamedTuple

from benchmarks import outside
from camo_datasets import Camouflager, map_spans
from camo_datasets.data.loading import load_corpus
from camo_datasets.engine import Edit, apply_edits
from camo_datasets.engine.languages import get_language
from fitting import tricks

_PLAIN = ("plain", "chat")
# By kind of ordinary text, its styles and its weight. Code and other languages have few texts, and no real typos.
_ORDINARY = {
    "code": (("code",), 8),
    "languages": (("foreign",), 5),
    "sms": (("chat",), 2),
    "tweets": (_PLAIN, 2),
    "web": (("plain",), 2),
}
_ZEROE_STYLES = {
    "glyphs": "visual vis_intr",
    "separated": "intrude",
    "vowelless": "disemvowel",
    "scrambled": "inner_swap full_swap",
    "phonetic": "phonetic",
    "slipped": "keyboard_typo natural_typo",
    "truncated": "truncate",
    "joined": "segmentation",
}
_ALL_THROUGH = {
    "glyphs": (tricks.look_alikes, tricks.unseen_glyphs, tricks.leet, tricks.one_font),
    "separated": (tricks.separators, tricks.spaces),
    "vowelless": (tricks.no_vowels,),
    "scrambled": (tricks.scramble,),
    "phonetic": (tricks.by_sound,),
    "slipped": (tricks.slip,),
    "truncated": (tricks.truncate,),
}
_ONE_WORD = (
    *(one for own in _ALL_THROUGH.values() for one in own),
    tricks.leet,
    tricks.slip,
    tricks.slip,
    tricks.mask,
    tricks.markup,
    tricks.letters_for_letters,
    tricks.stretch,
    tricks.spaces,
)
# NoisyHate is small, and the only one in which people chose the tricks.
_ONE_WORD_SETS = {"outside/homoglyphs": 1, "outside/hatemoji": 1, "human/hatecheck": 1, "human/noisyhate": 5}
_CARRIERS = (("", ""), ("look at the ", " here"), ("he wrote ", " and left"))
_CLOSE_CALL_WEIGHT = 15
_WORD = re.compile(r"(?<![\w@#/.'’])[A-Za-z]{2,}(?![\w'’/]|\.\w)")


class Example(NamedTuple):
    text: str
    edits: Sequence[Edit] | None  # Those that restore it. None if only its style is known.
    styles: Sequence[str]  # It is in one of these.
    weight: float = 1.0


def _disguised(plain: str, edits: Sequence[Edit], *styles: str) -> Example:
    edits = [edit for edit in edits if edit.replacement != plain[edit.start : edit.end]]
    spans = map_spans([edit[:2] for edit in edits], edits)
    back = [Edit(start, end, plain[edit.start : edit.end], "") for (start, end), edit in zip(spans, edits, strict=True)]
    return Example(apply_edits(plain, edits), back, styles if edits else _PLAIN)


def _aligned(pair: outside.Pair, styles: Sequence[str], weight: float) -> Example:
    """Other people's pairs come without edits, so they are lined up token by token, or else around what they share."""
    theirs, ours = pair.original.split(), list(re.finditer(r"\S+", pair.text))
    if len(theirs) == len(ours):
        edits = [Edit(*token.span(), word, "") for word, token in zip(theirs, ours, strict=True) if word != token[0]]
    else:
        blocks = SequenceMatcher(None, [token[0] for token in ours], theirs, autojunk=False).get_opcodes()
        changes = [(a, b, " ".join(theirs[c:d])) for kind, a, b, c, d in blocks if kind == "replace"]
        edits = [Edit(ours[a].start(), ours[b - 1].end(), words, "") for a, b, words in changes]
    return Example(pair.text, edits, styles if edits else _PLAIN, weight)


def _other_peoples() -> Iterator[Example]:
    for pair in outside.pairs("outside/zeroe", development=True):
        styles = [style for style, kinds in _ZEROE_STYLES.items() if pair.kind in (*kinds.split(), "rand2")]
        yield _aligned(pair, styles, 1.5)
    yield from (_aligned(pair, ["typos"], 1.5) for pair in outside.pairs("outside/typos", development=True))
    for name, weight in _ONE_WORD_SETS.items():
        yield from (_aligned(pair, ["one_word"], weight) for pair in outside.pairs(name, development=True))
    for level in outside.AUTHORS_LEVELS[:-1]:  # AugLy stays an unseen attack.
        yield from (_aligned(pair, ["glyphs"], 0.5) for pair in outside.pairs(level, development=True)[:130])


def _close_calls() -> Iterator[Example]:
    """Model-written cases that a small change of the weights would tip either way, and whose answers we insist on."""
    cases = json.loads(Path(__file__).with_name("cases.json").read_bytes())
    for before, after in _CARRIERS:
        for hidden, plain in cases["disguised"].items():
            edit = Edit(len(before), len(before + hidden), plain, "")
            yield Example(before + hidden + after, [edit], ["one_word"], _CLOSE_CALL_WEIGHT)
        yield from (Example(before + word + after, [], _PLAIN, _CLOSE_CALL_WEIGHT) for word in cases["innocent"])


def _one_word(plain: str, random: Random) -> Example:
    words = [word for word in _WORD.finditer(plain) if len(word[0]) > 2]
    insults = [word for word in words if word[0].lower() in get_language("en").insults]
    word = random.choice(
        insults if insults and random.random() < 0.8 else sorted(words, key=lambda one: -len(one[0]))[:4]
    )
    if word in insults and random.random() < 0.15:
        start = max(0, plain.rfind(" ", 0, max(0, word.start() - random.randrange(2, 12))) + 1)
        joined = random.choice(("", "", "#")) + "".join(
            random.choice((str, str, str, str.capitalize))(one) for one in plain[start : word.end()].split()
        )
        return _disguised(plain, [Edit(start, word.end(), joined, "")], "one_word")
    trick = random.choice(
        (
            *_ONE_WORD,
            *(
                tricks.strays,
                tricks.mask,
                tricks.leet,
                tricks.stretch,
                tricks.stretch,
                tricks.slip,
                tricks.letters_for_letters,
                tricks.by_sound,
            )
            * (word in insults),
        )
    )
    case = random.choice((str,) * 6 + (str.upper, str.capitalize))
    return _disguised(plain, [Edit(*word.span(), case(trick(word[0], random)), "")], "one_word")


def _run_together(plain: str, random: Random) -> Example:
    """With gaps left out, or with every letter spaced out."""
    runs = [
        run
        for run in re.finditer(rf"(?<!\S)[A-Za-z]+(?: [A-Za-z]+){{1,{random.choice((1, 2, 9))}}}(?!\S)", plain)
        if random.random() < 0.7
    ]
    gap = random.choice(("", "", " "))
    return _disguised(
        plain, [Edit(*run.span(), gap.join(run[0].replace(" ", "")), "") for run in runs[:: 1 + len(gap)]], "joined"
    )


def _wrapped(plain: str, random: Random) -> Example:
    """Layers that have no rival reading, and so count only towards suspicion."""
    hidden = "".join(chr(0xE0000 + ord(char)) for char in "you know what to do")
    marked = "-".join(plain[at : at + 4] for at in range(0, len(plain), 4))
    options = (plain + hidden, f"\u202e{plain[::-1]}\u202c", marked, f"{plain} pаypal.com", "ǝɹǝɥ ʇoᴉpᴉ uɐ ǝɹɐ noʎ")
    return Example(random.choice(options), None, ["one_word"])


def all_examples(seed: int = 0) -> list[Example]:
    random = Random(seed)
    corpora = {name: load_corpus(name).splits["train"] for name in ("demo", "offenseval", "constraint")}
    by_label = {name: list(zip(split.texts(), split.labels.tolist(), strict=True)) for name, split in corpora.items()}
    # Some of the corpora's own rows are disguised, mostly with asterisks.
    rows = [
        (text, label)
        for own in by_label.values()
        for text, label in own
        if "*" not in text and 3 < len(_WORD.findall(text)) < 30
    ]
    rows = [(text, label) for text, label in rows if any(len(word) > 2 for word in _WORD.findall(text))]
    ordinary = outside.ordinary(development=True)
    texts = [text for text, _ in rows] + [
        text for text in ordinary["web"] if len(text) < 200 and len(_WORD.findall(text)) > 4
    ] * 6
    insulting = [text for text, _ in rows if get_language("en").insults.intersection(_WORD.findall(text.lower()))]

    examples = [Example(text, [], *_ORDINARY[kind]) for kind, own in ordinary.items() for text in own]
    examples += [Example(text, [], _PLAIN, 1.5) for text in random.sample(texts, 3_000)]
    for text in random.sample(texts, 4_000):
        words = text.split()[: random.randint(3, 14)]
        words.insert(random.randint(1, len(words)), tricks.innocent_token(random))
        examples.append(Example(" ".join(words), [], ("plain", "chat", "code")))
    examples += _other_peoples()
    examples += _close_calls()
    examples += [_one_word(text, random) for text in random.sample(texts, 1_200) + random.choices(insulting, k=3_000)]
    examples += [_run_together(text, random) for text in random.sample(texts, 350)]
    examples += [_wrapped(text, random) for text in random.sample(texts, 200)]
    for style, own in _ALL_THROUGH.items():
        for text in random.sample(texts, 220 * len(own)):
            trick, share = random.choice(own), random.uniform(0.2, 0.9)
            chosen = [word for word in _WORD.finditer(text) if random.random() < share]
            examples.append(
                _disguised(text, [Edit(*word.span(), trick(word[0], random), "") for word in chosen], style)
            )
    for level in ("l1-v1", "l2-v1", "l3-v1", "l3-v2", "wild", "pyleetspeak"):
        sample = random.sample(texts, 150)
        styles = ("one_word", "slipped") if level == "wild" else ("glyphs",)
        examples += [
            _disguised(text, one.edits, *styles)
            for text, one in zip(sample, Camouflager(level, seed=seed).batch(sample), strict=True)
        ]
    return examples
