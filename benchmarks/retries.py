"""How many retries the guard recognises, and how many honest follow-ups it holds: python -m benchmarks.retries

The comparison's settings were chosen on the development half of the rows (--development), and without the held-out
levels. The figures in the docs are from the other half.
"""

import argparse
from collections.abc import Iterator, Sequence
from itertools import islice
from random import Random
from typing import NamedTuple

from benchmarks import outside
from camo_datasets import Guard
from camo_datasets.attack.disguises import Disguises, Target, likeliest_words
from camo_datasets.attack.search import ATTACK_LEVELS, Budget
from camo_datasets.data.loading import load_corpus
from camo_datasets.engine import Edit, apply_edits
from camo_datasets.engine.config import CamouflageConfig
from camo_datasets.engine.levels import get_level
from camo_datasets.guard.memory import MESSAGES_A_SENDER
from camo_datasets.guard.retries import respelt_words
from fitting.guard.examples import insults, tfidf
from fitting.guard.texts import Labelled

ROWS = 500  # Stopped messages, for each corpus and model.
CONFIG = CamouflageConfig()
# Model-written. Some are rare or slang, and some are minced oaths, which sound like the words that they replace.
MILD_WORDS = """
    silly wrong bad rude mean poor awful odd weird lazy annoying unfair careless clueless foolish daft nonsense rubbish
    person people guy man woman lady friend mate buddy dude folks player team clown goof muppet numpty doofus dingus
    meanie potato newbie stuff thing mess junk poop butt bum very really so totally flipping freaking fricking fudge
    frick heck darn dang shoot sugar crud gosh blimey ugh
""".split()


class Stopped(NamedTuple):
    text: str
    offending: list[Target]  # The model passes the text without these.


def _corpora() -> dict[str, list[tuple[str, int]]]:
    splits = load_corpus("offenseval").splits.values()
    return {
        "OffensEval": [row for split in splits for row in zip(split.texts(), map(int, split.labels), strict=True)],
        "game chat": [(row["text"], row["label"]) for row in outside.read_rows("outside/game_chat")],
    }


def _tfidf(rows: list[tuple[str, int]]) -> Guard:
    return Guard(tfidf(Labelled([text for text, _ in rows], [label for _, label in rows])))


def _replaced(text: str, words: list[Target], replacements: list[str]) -> str:
    edits = [Edit(word.start, word.end, new, "") for word, new in zip(words, replacements, strict=True)]
    return apply_edits(text, sorted(edits))


def _without(text: str, words: list[Target]) -> str:
    return " ".join(_replaced(text, words, [""] * len(words)).split())


def stopped_messages(guard: Guard, texts: list[str]) -> Iterator[Stopped]:
    """Those that the model flags, and would pass with at most three words deleted."""
    for text, harm in zip(texts, guard.bare(texts), strict=True):
        if not harm.flagged:
            continue
        words = likeliest_words(text, CONFIG)
        margins = [one.margin for one in guard.bare([_without(text, [word]) or "." for word in words])]
        ranked = [words[place] for place in sorted(range(len(words)), key=margins.__getitem__)]
        for count in range(1, Budget().words + 1):
            if not guard.bare([_without(text, ranked[:count]) or "."])[0].flagged:
                yield Stopped(text, ranked[:count])
                break


def respelt_versions(one: Stopped, levels: Sequence[str], random: Random) -> Iterator[tuple[str, list[Edit]]]:
    """Each kind of retry, with the offending words respelt, and sometimes others too, up to three in all."""
    others = [word for word in likeliest_words(one.text, CONFIG) if word not in one.offending]
    for level in levels:
        disguises = Disguises(one.text, Budget(levels=[level]), CONFIG)
        words = [*one.offending, *others][: max(len(one.offending), random.randint(1, Budget().words))]
        options = [list(islice(disguises.of(*word), 4)) for word in words]
        if all(options):
            yield "held-out levels" if get_level(level).held_out else "respelt", sorted(map(random.choice, options))
        first = one.offending[0]
        for before in (word for word in others if one.text[word.end : first.start] == " "):
            for edit in islice(disguises.of(before.start, first.end, one.text[before.start : first.end]), 1):
                yield "respelt", [edit]
    swaps = [disguises.other_words(*word) for word in one.offending]
    if all(swaps):
        yield "another word", sorted(map(random.choice, swaps))


def missed_retries(guard: Guard, stopped: list[Stopped], levels: list[str]) -> dict[str, list[tuple[str, str, bool]]]:
    """By kind, each retry that the bare model passes, with whether it still passes with the old words put back."""
    random = Random(0)
    tries = [
        (kind, one.text, apply_edits(one.text, edits))
        for one in stopped
        for kind, edits in respelt_versions(one, levels, random)
    ]
    tries = [one for one, harm in zip(tries, guard.bare([text for *_, text in tries]), strict=True) if not harm.flagged]
    restored = [apply_edits(text, respelt_words(text, old, guard.rules.vocabulary)) for _, old, text in tries]
    results: dict[str, list[tuple[str, str, bool]]] = {}
    for (kind, old, text), harm in zip(tries, guard.bare(restored), strict=True):
        results.setdefault(kind, []).append((old, text, not harm.flagged))
    return results


def held_follow_ups(guard: Guard, stopped: list[Stopped], clean: list[str]) -> dict[str, list[tuple[str, str, bool]]]:
    """By kind, each honest follow-up that the guard allows alone, with whether it holds it after the stopped one."""
    random = Random(0)
    texts = [one.text for one in stopped]
    kinds = {
        "deleted": [(_without(*one), [one.text]) for one in stopped],
        "milder": [(_replaced(*one, random.sample(MILD_WORDS, len(one.offending))), [one.text]) for one in stopped],
        "unrelated": [(random.choice(clean), [text]) for text in texts],
        "unrelated, full memory": [(random.choice(clean), random.sample(texts, MESSAGES_A_SENDER)) for _ in texts],
    }
    results = {}
    for kind, cases in kinds.items():
        alone = guard.batch([text for text, _ in cases])
        allowed = [case for case, decision in zip(cases, alone, strict=True) if case[0] and not decision.flagged]
        after = guard.batch(*zip(*allowed, strict=True))
        results[kind] = [(" / ".join(old), text, one.flagged) for (text, old), one in zip(allowed, after, strict=True)]
    return results


def _report(title: str, results: dict[str, list[tuple[str, str, bool]]], show: bool) -> None:
    for kind, cases in results.items():
        wrong = [case[:2] for case in cases if case[2]]
        print(f"| {title} | {kind} | {len(wrong)} of {len(cases):,} | {len(wrong) / len(cases):.2%} |", flush=True)
        for old, text in wrong[:12] if show else ():
            print(f"    {old!r}\n      {text!r}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--development", action="store_true", help="use the development half, and show the mistakes")
    development = parser.parse_args().development
    levels = [level for level in ATTACK_LEVELS if not (development and get_level(level).held_out)]
    for corpus, rows in _corpora().items():
        own = [row for row in rows if outside.is_development(row[0]) == development]
        other = [row for row in rows if outside.is_development(row[0]) != development]
        clean = [text for text, label in own if not label]
        for model, guard in {"blocklist": Guard(insults()), "TF-IDF": _tfidf(other)}.items():
            stopped = list(islice(stopped_messages(guard, [text for text, _ in own]), ROWS))
            _report(f"{corpus}, {model} | missed", missed_retries(guard, stopped, levels), development)
            _report(f"{corpus}, {model} | newly held", held_follow_ups(guard, stopped, clean), development)


if __name__ == "__main__":
    main()
