"""Measure the restorer's recovery, damage and speed: CAMO_DATA_DIR=... python -m benchmarks.restoring

The shipped glyph sightings come from the even rows of the authors' validation file, so every recovery figure is for odd
rows. `--write-sightings` learns them again.
"""

import argparse
import json
import os
import resource
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from importlib.resources import files
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from datasets import load_dataset

from benchmarks.measures import damage, recovery, words
from camo_datasets import Camouflager, Restorer
from camo_datasets.restore.lexicon import load_lexicon

LEVELS = ("l1-v1", "l1-v2", "l2-v1", "l2-v2", "l3-v1", "l3-v2")
# Half of these are not in the restorer's own list of insults.
INSULTS = (
    "idiot",
    "stupid",
    "bitch",
    "moron",
    "liar",
    "scum",
    "dunce",
    "nitwit",
    "imposter",
    "parasite",
    "vile",
    "slob",
)


def read_rows(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def restore(restorer: Restorer, texts: Sequence[str]) -> list[str]:
    return [result.text for result in restorer.batch(texts)]


def camouflage(texts: Sequence[str], level: str, **options: Any) -> list[str]:
    return [result.text for result in Camouflager(level, seed=0, **options).batch(texts)]


def recovery_sets(data: Path, authors: list[dict[str, Any]]) -> dict[str, tuple[list[str], list[str]]]:
    plain = [row["original"] for row in authors]
    sets = {f"authors' {level}": (plain, [row[level] for row in authors]) for level in (*LEVELS, "augly")}
    for name in ("hatecheck", "noisyhate"):
        rows = read_rows(data / "human" / f"{name}.jsonl")[1::2]
        sets[name] = ([row["original"] for row in rows], [row["text"] for row in rows])
    for level in ("pyleetspeak", "l1-v2", "l2-v2", "l3-v2", "wild"):
        sets[level if level == "pyleetspeak" else f"our {level}"] = (plain, camouflage(plain, level))
    insulting = [f"I think that you are such a {word} today" for word in INSULTS] * 50
    for level in ("l3-v2", "wild"):
        sets[f"one insult, our {level}"] = (insulting, camouflage(insulting, level, keywords=INSULTS))
    return sets


def false_insults(plain: Sequence[str], restored: Sequence[str]) -> float:
    """The share of texts in which restoring wrote a word from its list of insults that the author had not."""
    listed = load_lexicon("en", ()).abuse
    return sum(not listed.isdisjoint(words(b).keys() - words(a)) for a, b in zip(plain, restored, strict=True)) / len(
        plain
    )


def time_fresh(texts: list[str]) -> tuple[float, float, float]:
    """In a new process: seconds to be ready, texts a second with empty caches, and peak megabytes."""
    start = time.process_time()
    restorer = Restorer()
    restorer("réady 1d10t")
    ready = time.process_time()
    restorer.batch(texts)
    speed = len(texts) / (time.process_time() - ready)
    # ru_maxrss would count the parent's peak too.
    status = Path("/proc/self/status")
    if status.exists():
        return ready - start, speed, int(status.read_text().split("VmHWM:")[1].split()[0]) / 1024
    return ready - start, speed, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024**2


def write_sightings(authors: list[dict[str, Any]]) -> None:
    pairs = [(row["original"], row[level]) for row in authors for level in LEVELS]
    sightings = Restorer().learn_glyphs(pairs).sightings
    rows = ",\n".join(json.dumps(row, ensure_ascii=False) for row in sightings if row[2] > 2)
    Path(str(files("camo_datasets.restore") / "sightings.json")).write_text(f"[\n{rows}\n]\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write-sightings", action="store_true")
    arguments = parser.parse_args()
    if "CAMO_DATA_DIR" not in os.environ:
        parser.error("set CAMO_DATA_DIR to the folder that holds offenseval/, constraint/, reference/ and human/")
    data = Path(os.environ["CAMO_DATA_DIR"])
    authors = read_rows(data / "reference" / "authors_validation.jsonl")
    if arguments.write_sightings:
        return write_sightings(authors[::2])

    corpora = {name: load_dataset("camo", f"{name}-original") for name in ("offenseval", "constraint")}
    held_out = {name: list(corpus["validation"]["text"]) for name, corpus in corpora.items()}
    default, withheld = Restorer(), Restorer(alphabets=False)
    learnt = {name: default.learn(corpus["train"]["text"]) for name, corpus in corpora.items()}

    print("| | default | after `learn` | alphabets withheld |\n|---|---|---|---|")
    for name, (plain, hidden) in recovery_sets(data, authors[1::2]).items():
        shares = [recovery(plain, hidden, restore(r, hidden)) for r in (default, learnt["offenseval"], withheld)]
        print(f"| recovery, {name} |", " | ".join(f"{share:.1%}" for share in shares), "|")
    for name, plain in held_out.items():
        shares = [damage(plain, restore(r, plain)) for r in (default, learnt[name], withheld)]
        print(f"| damage, {name} |", " | ".join(f"{share:.2%}" for share in shares), "|")
    harmless = [row for row in authors[1::2] if row["label"] == 0]
    plain, hidden = [row["original"] for row in harmless], [row["l3-v2"] for row in harmless]
    shares = [false_insults(plain, restore(r, hidden)) for r in (default, learnt["offenseval"], withheld)]
    print("| harmless l3-v2 texts that gain an insult |", " | ".join(f"{share:.1%}" for share in shares), "|")

    print("\n| text (median of 3 runs) | ready, s | texts a second | peak MB |\n|---|---|---|---|")
    timed = {f"plain {name}": texts for name, texts in held_out.items()}
    timed["authors' l3-v2"] = [row["l3-v2"] for row in authors[1::2]]
    timed["our l3-v2"] = camouflage(held_out["offenseval"], "l3-v2")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for name, texts in timed.items():
            ready, speed, peak = (sorted(runs)[1] for runs in zip(*pool.map(time_fresh, [texts] * 3), strict=True))
            print(f"| {name} | {ready:.1f} | {speed:,.0f} | {peak:.0f} |")


if __name__ == "__main__":
    main()
