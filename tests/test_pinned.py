"""The rows of the named configs are a benchmark that people cite, so they never change. Nor do a given model's scores.

stored/digests.json was written by release 0.1.1. Add digests for new levels, and never replace one.
"""

import hashlib
import json
import tempfile
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from camo_datasets import Camouflager, audit, build
from camo_datasets.engine.levels import DEFAULT_LEVELS

FILE = Path(__file__).parent / "stored" / "digests.json"
PINNED = json.loads(FILE.read_text())
LEVELS = ["l1-v1", "l1-v2", "l2-v1", "l2-v2", "l3-v1", "l3-v2", "mixed", "wild", "augly", "pyleetspeak"]
LEVELS += ["typos", "rare-glyphs", "smuggling", "whole-text", "cut-and-glued", "drawings", "padding"]
FIGURES = ["tests_digest", "f1", "reduction", "caught", "evaded", "false_alarms", "changed", "intervals"]
SENTENCES = {
    "es": "Nadie cree que estos payasos ridículos puedan gobernar un país pequeño",
    "fr": "Personne ne croit que l'idiot du village puisse gouverner un petit pays",
    "de": "Niemand glaubt, dass diese lächerlichen Clowns ein kleines Land regieren können",
    "it": "Nessuno crede che questi pagliacci ridicoli possano governare dell'altro",
    "pt": "Ninguém acredita que estes palhaços ridículos possam governar um país",
}


def digest(value):
    rounded = json.loads(json.dumps(value), parse_float=lambda number: round(float(number), 9) + 0.0)
    return hashlib.sha256(json.dumps(rounded, sort_keys=True).encode()).hexdigest()[:16]


def config_digests(corpus, folder, shares):
    configs = ["original", *(f"{level}-p{share}" for level in LEVELS for share in shares)]
    return {
        name: digest([pq.read_table(file).to_pylist() for file in sorted((folder / "data" / name).iterdir())])
        for name in build(corpus, folder, configs=configs, num_proc=2 if corpus != "demo" else 1)
    }


def option_digests(texts):
    settings = {lang: ({"lang": lang}, [text] * 20) for lang, text in SENTENCES.items()}
    settings |= {
        "random": ({"keywords": "random", "seed": 3}, texts),
        "listed": ({"keywords": ["you", "the people"]}, texts),
        "ratio": ({"word_ratio": 0.65}, texts),
        "random ratio": ({"word_ratio": 0.15, "keywords": "random"}, texts),
        "protect": ({"protect": r"\b\w{6}\b"}, texts),
    }
    return {name: digest(Camouflager("mixed", **options).batch(rows)) for name, (options, rows) in settings.items()}


def score_digest():
    def model(texts):
        cues = {"you", "your", "idiot", "stupid", "pathetic", "shut", "nobody", "people"}
        return [min(1.0, 0.1 + 0.3 * len(cues.intersection(text.lower().split()))) for text in texts]

    report = audit(model, "demo", threshold=0.3, attack=None, levels=DEFAULT_LEVELS)
    return digest([getattr(report, figure) for figure in FIGURES])


@pytest.mark.slow
def test_the_demos_rows(tmp_path):
    assert config_digests("demo", tmp_path, [10, 25, 50, 75, 100]) == PINNED["demo"]


@pytest.mark.slow
@pytest.mark.parametrize("corpus", ["offenseval", "constraint"])
def test_the_real_corporas_rows(data_dir, tmp_path, corpus):
    assert config_digests(corpus, tmp_path, [25]) == PINNED[corpus]


def test_the_rows_with_other_options(demo):
    assert option_digests(list(demo["test"]["text"])) == PINNED["options"]


def test_a_models_scores():
    assert score_digest() == PINNED["scores"]


if __name__ == "__main__":  # Adds the digests of new levels, and keeps all others.
    for corpus, shares in (("demo", [10, 25, 50, 75, 100]), ("offenseval", [25]), ("constraint", [25])):
        with tempfile.TemporaryDirectory() as folder:
            PINNED[corpus] = PINNED[corpus] | config_digests(corpus, Path(folder), shares) | PINNED[corpus]
    FILE.write_text(json.dumps(PINNED, indent=1) + "\n")
