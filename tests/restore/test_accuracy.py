"""The restorer on real text. Its glyph sightings come from the authors' even rows, so these use the odd ones.

Each floor is within a point of what is measured, so that a change for the worse fails.
"""

import json

import pytest

from benchmarks.measures import damage, recovery
from camo_datasets.data.loading import load_corpus
from camo_datasets.engine.camouflager import Camouflager
from camo_datasets.restore import Restorer


def restore(texts):
    return [result.text for result in Restorer().batch(texts)]


@pytest.mark.parametrize(
    ("file", "column", "target"),
    [
        ("reference/authors_validation.jsonl", "l1-v2", 0.98),
        ("reference/authors_validation.jsonl", "l2-v2", 0.965),
        ("reference/authors_validation.jsonl", "l3-v2", 0.91),
        ("reference/authors_validation.jsonl", "augly", 0.925),
        ("human/hatecheck.jsonl", "text", 0.935),
        ("human/noisyhate.jsonl", "text", 0.845),
    ],
)
def test_recovery(data_dir, file, column, target):
    rows = [json.loads(line) for line in (data_dir / file).read_bytes().splitlines()[1::2]]
    hidden = [row[column] for row in rows]
    assert recovery([row["original"] for row in rows], hidden, restore(hidden)) >= target


@pytest.mark.parametrize("corpus", ["offenseval", "constraint"])
def test_damage(data_dir, corpus):
    texts = load_corpus(corpus).splits["validation"].texts()
    assert damage(texts, restore(texts)) <= 0.003


@pytest.mark.parametrize(
    ("level", "target"),
    [("l1-v2", 0.99), ("l2-v2", 0.975), ("l3-v2", 0.955), ("wild", 0.89), ("augly", 0.93), ("pyleetspeak", 0.735)],
)
def test_recovery_on_the_demo_corpus(demo, level, target):
    plain = demo["train"]["text"][::3]
    hidden = [result.text for result in Camouflager(level).batch(plain)]
    assert recovery(plain, hidden, restore(hidden)) >= target


def test_damage_on_the_demo_corpus(demo):
    plain = demo["train"]["text"][:]
    assert damage(plain, restore(plain)) <= 0.001
