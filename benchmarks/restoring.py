"""Measure the restorer on text that it wasn't fitted to: CAMO_DATA_DIR=... python -m benchmarks.restoring

It scores the validation part. `--part test` gives the published figures, and is for when the work is done.
"""

import argparse
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from importlib.resources import files
from itertools import pairwise
from statistics import mean, quantiles

from benchmarks import outside
from benchmarks.bugs import BUGS, bugged_pairs
from benchmarks.measures import damage, recovery, words
from camo_datasets import Camouflager, Restorer
from camo_datasets.data.loading import load_corpus
from camo_datasets.engine.languages import get_language
from camo_datasets.restore import Reading

Restore = Callable[[str], str]

_PURPOSEFUL = ("outside/zeroe", "outside/homoglyphs", "outside/hatemoji", "human/hatecheck", "human/noisyhate", "l3-v2")
_BINS = (0, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 1.01)
_NEAR_CERTAIN = 0.99


@cache
def _spell_checker():
    from symspellpy import SymSpell

    checker = SymSpell()
    checker.load_dictionary(files("symspellpy") / "frequency_dictionary_en_82_765.txt", 0, 1)
    return checker


def symspell(text: str) -> str:
    from symspellpy import Verbosity

    def correct(word: re.Match[str]) -> str:
        return _spell_checker().lookup(word[0].lower(), Verbosity.TOP, include_unknown=True)[0].term

    return re.sub(r"[^\W\d_]\w{2,}", correct, text)


def decancer(text: str) -> str:
    import decancer_py

    return str(decancer_py.parse(text))


def ours(restorer: Restorer) -> Restore:
    return lambda text: restorer(text).text


def recovered(pairs: Sequence[outside.Pair], restore: Restore) -> float:
    plain = [pair.original for pair in pairs]
    hidden = [pair.text for pair in pairs]
    return recovery(plain, hidden, [restore(text) for text in hidden])


def gains_an_insult(text: str, restore: Restore) -> bool:
    return not get_language("en").insults.isdisjoint(words(restore(text)).keys() - words(text))


def one_word_disguises() -> Iterator[tuple[str, int, str]]:
    """Validation tweets with one word in the guided attack's spellings: the text, that word's place, and the word."""
    camouflagers = [Camouflager(level, word_ratio=1.0) for level in ("l1-v2", "l2-v2", "l3-v2", "wild")]
    for row, text in enumerate(load_corpus("offenseval").splits["validation"].texts()):
        if found := max(re.finditer(r"(?<!\S)[a-z]{4,}(?!\S)", text), key=lambda one: len(one[0]), default=None):
            spelling = camouflagers[row % len(camouflagers)](found[0], row).text
            if spelling != found[0]:
                yield text[: found.start()] + spelling + text[found.end() :], found.start(), found[0]


def judged_readings(pairs: Sequence[outside.Pair], restorer: Restorer) -> Iterator[tuple[Reading, bool]]:
    """Each reading that changes a word, and whether it is right. The pairs that can't be lined up are left out."""
    for plain, text, _ in pairs:
        if len(plain.split()) == len(text.split()):
            for start, end, readings in restorer.readings(text):
                first = len(text[: start + 1].split()) - 1
                truth = words(" ".join(plain.split()[first : len(text[:end].split())]))
                yield from (
                    (one, words(one.text) == truth) for one in readings if words(one.text) != words(text[start:end])
                )


def _doubt(part: outside.Part, ordinary: list[str]) -> None:
    restorer = Restorer()
    listed = []
    for text, start, word in one_word_disguises():
        readings = [
            one for doubt in restorer.readings(text) if doubt.start <= start < doubt.end for one in doubt.readings
        ]
        listed.append(any(word in words(one.text) for one in readings))
    print(f"\nThe true word is among the readings: {sum(listed) / len(listed):.1%} of {len(listed):,}")
    pairs = [pair for name in (*_PURPOSEFUL, "outside/typos") for pair in outside.pairs_in(name, part)]
    judged = [(one.probability, is_right) for one, is_right in judged_readings(pairs, restorer)]
    print("\n| readings' probability | count | mean | right |\n|---|--:|--:|--:|")
    for low, high in pairwise(_BINS):
        stated, right = zip(*[one for one in judged if low <= one[0] < high], strict=True)
        print(f"| {low:.0%} to {min(high, 1):.0%} | {len(right):,} | {mean(stated):.1%} | {mean(right):.1%} |")
    blocklist = get_language("en").insults
    strict = Restorer(prefer=sorted(blocklist))

    def is_blocked(reading: Reading) -> bool:
        return reading.probability >= _NEAR_CERTAIN and not blocklist.isdisjoint(words(reading.text))

    right = [is_right for one, is_right in judged_readings(pairs, strict) if is_blocked(one)]
    print(f"\nWith a blocklist, {sum(right):,} of {len(right):,} near-certain readings of its terms are right.")
    print(f"In {len(ordinary):,} ordinary texts, it is near certain of these:")
    for text in ordinary:
        for start, end, (likeliest, *_) in strict.readings(text):
            if is_blocked(likeliest) and blocklist.isdisjoint(words(text[start:end])):
                print(f"- {text[start:end]!r} is {likeliest.text!r}")


def _suspicion(part: outside.Part, ordinary: dict[str, list[str]]) -> None:
    sets = {
        name: [pair.text for pair in outside.pairs_in(name, part) if pair.text != pair.original]
        for name in (*_PURPOSEFUL, "outside/typos")
    }
    hatecheck = outside.pairs_in("human/hatecheck", part)
    sets["HateCheck's leet and spacing"] = [pair.text for pair in hatecheck if pair.kind in ("leet", "space_add")]
    rare = quantiles(Restorer().suspicion([text for texts in ordinary.values() for text in texts]), n=100)[-1]
    print(f"\n| texts | suspicion over 0.5 | over {rare:.2f}, as 1% of ordinary text is |\n|---|--:|--:|")
    for name, texts in (sets | ordinary).items():
        found = Restorer().suspicion(texts)
        print(f"| {name} |", " | ".join(f"{mean(one > cut for one in found):.1%}" for cut in (0.5, rare)), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=("validation", "test"), default="validation")
    part = parser.parse_args().part
    tools = (ours(Restorer()), symspell, decancer)
    ordinary = outside.ordinary_in(part)
    print("| | camo | SymSpell | decancer |\n|---|--:|--:|--:|")
    for name in (*outside.PAIRED, "l1-v2", "l2-v2", "l3-v2", "augly"):
        pairs = outside.pairs_in(name, part)
        print(f"| recovery, {name} |", " | ".join(f"{recovered(pairs, tool):.1%}" for tool in tools), "|")
    for kind in BUGS:
        pairs = bugged_pairs(kind)
        print(
            f"| recovery, generated bug: {kind} |", " | ".join(f"{recovered(pairs, tool):.1%}" for tool in tools), "|"
        )
    withheld = recovered(outside.pairs_in("l3-v2", part), ours(Restorer(alphabets=False)))
    print(f"| recovery, l3-v2 with alphabets withheld | {withheld:.1%} | | |")
    for kind, texts in ordinary.items():
        print(f"| damage, {kind} |", " | ".join(f"{damage(texts, [*map(tool, texts)]):.2%}" for tool in tools), "|")
    texts = [text for own in ordinary.values() for text in own]
    insults = [str(sum(gains_an_insult(text, tool) for text in texts)) for tool in tools]
    print(f"| of {len(texts):,} ordinary texts, those that gain an insult |", " | ".join(insults), "|")
    _doubt(part, texts + outside.texts_in("outside/game_chat", part))
    _suspicion(part, ordinary)
    print()
    for lang, name in outside.OTHER_LANGUAGES.items():
        pairs = outside.pairs_in(name, part)
        print(f"Recovery in {lang}: {recovered(pairs, ours(Restorer(lang))):.1%} on {len(pairs)} rows")
    comments = outside.texts_in("outside/abuse_es", part)
    print(f"Damage to Spanish comments: {damage(comments, [*map(ours(Restorer('es')), comments)]):.2%}")


if __name__ == "__main__":
    main()
