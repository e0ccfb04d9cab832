"""The restorer on real text. Its glyph sightings come from the authors' even rows, so these use the odd ones."""

import json
import runpy
from pathlib import Path

import pytest

from camo_datasets.corpora import load_corpus
from camo_datasets.restore import Restorer

MEASURES = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "measures.py"))


def restore(texts):
    return [result.text for result in Restorer().batch(texts)]


@pytest.mark.parametrize(
    ("file", "column", "target"),
    [
        ("reference/authors_validation.jsonl", "l1-v2", 0.95),
        ("reference/authors_validation.jsonl", "l2-v2", 0.92),
        ("reference/authors_validation.jsonl", "l3-v2", 0.87),
        ("reference/authors_validation.jsonl", "augly", 0.85),
        ("human/hatecheck.jsonl", "text", 0.75),
        ("human/noisyhate.jsonl", "text", 0.70),
    ],
)
def test_recovery(data_dir, file, column, target):
    rows = [json.loads(line) for line in (data_dir / file).read_bytes().splitlines()[1::2]]
    hidden = [row[column] for row in rows]
    assert MEASURES["recovery"]([row["original"] for row in rows], hidden, restore(hidden)) >= target


@pytest.mark.parametrize("corpus", ["offenseval", "constraint"])
def test_damage(data_dir, corpus):
    texts = load_corpus(corpus).splits["validation"].texts()
    assert MEASURES["damage"](texts, restore(texts)) <= 0.005
