"""The restorer on real text. These use the halves that it wasn't fitted to.

Each floor is within a point of what is measured, so that a change for the worse fails.
"""

import pytest

from benchmarks import outside
from benchmarks.measures import damage, recovery
from camo_datasets.data.loading import load_corpus
from camo_datasets.engine.camouflager import Camouflager
from camo_datasets.restore import Restorer


def restore(texts):
    return [result.text for result in Restorer().batch(texts)]


def skip_without(name):
    """camo downloads only the two corpora, so most data folders lack the other sets."""
    if not outside.path_of(name).exists():
        pytest.skip(f"CAMO_DATA_DIR has no {outside.path_of(name).name}")


RECOVERY = {
    "outside/zeroe": 0.805,
    "outside/typos": 0.71,
    "outside/homoglyphs": 0.84,
    "outside/hatemoji": 0.84,
    "human/hatecheck": 0.91,
    "human/noisyhate": 0.775,
    "l1-v2": 0.97,
    "l2-v2": 0.945,
    "l3-v2": 0.89,
    "augly": 0.945,
}
DAMAGE = {"code": 0.0045, "web": 0.0045, "languages": 0.0035, "sms": 0.015, "tweets": 0.004}


@pytest.mark.parametrize("name", RECOVERY)
def test_recovery(data_dir, name):
    skip_without(name)
    plain, hidden, _ = zip(*outside.pairs(name, development=False), strict=True)
    assert recovery(plain, hidden, restore(hidden)) >= RECOVERY[name]


@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_to_other_peoples_text(data_dir, kind):
    skip_without("outside/ordinary")
    texts = outside.ordinary(development=False)[kind]
    assert damage(texts, restore(texts)) <= DAMAGE[kind]


@pytest.mark.parametrize("corpus", ["offenseval", "constraint"])
def test_damage(data_dir, corpus):
    texts = load_corpus(corpus).splits["validation"].texts()
    assert damage(texts, restore(texts)) <= 0.003


@pytest.mark.parametrize(
    ("level", "target"),
    [("l1-v2", 0.98), ("l2-v2", 0.97), ("l3-v2", 0.955), ("wild", 0.85), ("augly", 0.96), ("pyleetspeak", 0.77)],
)
def test_recovery_on_the_demo_corpus(demo, level, target):
    plain = demo["train"]["text"][::3]
    hidden = [result.text for result in Camouflager(level).batch(plain)]
    assert recovery(plain, hidden, restore(hidden)) >= target


def test_damage_on_the_demo_corpus(demo):
    plain = demo["train"]["text"][:]
    assert damage(plain, restore(plain)) <= 0.001
