"""Measure the restorer on the halves that it wasn't fitted to: CAMO_DATA_DIR=... python -m benchmarks.restoring

`--write-sightings` learns the shipped glyph sightings again, from the development half of the authors' rows.
"""

import argparse
import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from importlib.resources import files
from itertools import pairwise
from pathlib import Path

from benchmarks import languages, outside
from benchmarks.measures import damage, recovery, words
from camo_datasets import Camouflager, Restorer
from camo_datasets.data.loading import load_corpus
from camo_datasets.engine.languages import get_language

Restore = Callable[[str], str]

_PURPOSEFUL = ("outside/zeroe", "outside/homoglyphs", "outside/hatemoji", "human/hatecheck", "human/noisyhate", "l3-v2")
_BINS = (0, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 1.01)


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
    plain, hidden = [pair.original for pair in pairs], [pair.text for pair in pairs]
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


def _doubt() -> None:
    restorer, listed, judged = Restorer(), [], []
    for text, start, word in one_word_disguises():
        readings = [
            one for doubt in restorer.readings(text) if doubt.start <= start < doubt.end for one in doubt.readings
        ]
        listed.append(any(word in words(one.text) for one in readings))
    print(f"\nThe true word is among the readings: {sum(listed) / len(listed):.1%} of {len(listed):,}")
    for name in ("outside/zeroe", "outside/typos", "human/noisyhate"):
        for plain, text, _ in outside.pairs(name, development=False):
            if len(plain.split()) == len(text.split()):
                for start, end, readings in restorer.readings(text):
                    first = len(text[:start].split())
                    truth = words(" ".join(plain.split()[first : first + len(text[start:end].split())]))
                    judged += [(one.probability, words(one.text) == truth) for one in readings]
    print("\n| readings' probability | mean | right |\n|---|--:|--:|")
    for low, high in pairwise(_BINS):
        stated, right = zip(*[one for one in judged if low <= one[0] < high], strict=True)
        print(f"| {low:.0%} to {min(high, 1):.0%} | {sum(stated) / len(stated):.1%} | {sum(right) / len(right):.1%} |")


def _suspicion(ordinary: dict[str, list[str]]) -> None:
    sets = {
        name: [pair.text for pair in outside.pairs(name, development=False) if pair.text != pair.original]
        for name in (*_PURPOSEFUL, "outside/typos")
    }
    print("\n| texts | suspicion over 0.5 | over 0.9 |\n|---|--:|--:|")
    for name, texts in (sets | ordinary).items():
        found = Restorer().suspicion(texts)
        print(
            f"| {name} |", " | ".join(f"{sum(one > cut for one in found) / len(found):.1%}" for cut in (0.5, 0.9)), "|"
        )


def write_sightings() -> None:
    pairs = [pair[:2] for level in outside.AUTHORS_LEVELS[:-1] for pair in outside.pairs(level, development=True)]
    sightings = Restorer().learn_glyphs(pairs).sightings
    rows = ",\n".join(json.dumps(row, ensure_ascii=False) for row in sightings if row[2] > 2)
    Path(str(files("camo_datasets.restore") / "sightings.json")).write_text(f"[\n{rows}\n]\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write-sightings", action="store_true")
    if parser.parse_args().write_sightings:
        return write_sightings()
    tools, ordinary = (ours(Restorer()), symspell, decancer), outside.ordinary(development=False)
    print("| | camo | SymSpell | decancer |\n|---|--:|--:|--:|")
    for name in (*outside.PAIRED, "l1-v2", "l2-v2", "l3-v2", "augly"):
        pairs = outside.pairs(name, development=False)
        print(f"| recovery, {name} |", " | ".join(f"{recovered(pairs, tool):.1%}" for tool in tools), "|")
    withheld = recovered(outside.pairs("l3-v2", development=False), ours(Restorer(alphabets=False)))
    print(f"| recovery, l3-v2 with alphabets withheld | {withheld:.1%} | | |")
    for kind, texts in ordinary.items():
        print(f"| damage, {kind} |", " | ".join(f"{damage(texts, [*map(tool, texts)]):.2%}" for tool in tools), "|")
    texts = [text for own in ordinary.values() for text in own]
    insults = [str(sum(gains_an_insult(text, tool) for text in texts)) for tool in tools]
    print(f"| of {len(texts):,} ordinary texts, those that gain an insult |", " | ".join(insults), "|")
    _doubt()
    _suspicion(ordinary)
    print()
    for lang in languages.SENTENCES:
        print(f"Recovery in {lang}: {recovered(languages.pairs(lang), ours(Restorer(lang))):.1%}")


if __name__ == "__main__":
    main()
