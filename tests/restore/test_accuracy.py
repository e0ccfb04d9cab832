"""The restorer on real text. These use the validation parts, which it wasn't fitted to.

Each floor is close to what is measured, so that a change for the worse fails.
"""

import pytest

from benchmarks import outside
from benchmarks.measures import damage, recovery
from benchmarks.restoring import judged_readings
from camo_datasets.data.loading import load_corpus
from camo_datasets.engine.camouflager import Camouflager
from camo_datasets.engine.languages import get_language
from camo_datasets.restore import Restorer


def restore(texts):
    return [result.text for result in Restorer().batch(texts)]


def skip_without(name):
    """camo downloads only the two corpora, so most data folders lack the other sets."""
    if not outside.path_of(name).exists():
        pytest.skip(f"CAMO_DATA_DIR has no {outside.path_of(name).name}")


RECOVERY = {
    "outside/zeroe": 0.84,
    "outside/typos": 0.71,
    "outside/homoglyphs": 0.88,
    "outside/hatemoji": 0.99,
    "human/hatecheck": 0.975,
    "human/noisyhate": 0.845,
    "l1-v2": 0.985,
    "l2-v2": 0.975,
    "l3-v2": 0.92,
    "augly": 0.955,
}
OTHER_LANGUAGES = {"es": 0.86, "fr": 0.82, "de": 0.885, "it": 0.99, "pt": 0.81}
DAMAGE = {"code": 0.001, "web": 0.0045, "languages": 0.0025, "sms": 0.015, "tweets": 0.007}


@pytest.mark.slow
@pytest.mark.parametrize("name", RECOVERY)
def test_recovery(data_dir, name):
    skip_without(name)
    plain, hidden, _ = zip(*outside.pairs_in(name, "validation"), strict=True)
    assert recovery(plain, hidden, restore(hidden)) >= RECOVERY[name]


def test_recovery_of_alphabets_that_it_has_not_seen(data_dir):
    skip_without("l3-v2")
    plain, hidden, _ = zip(*outside.pairs_in("l3-v2", "validation"), strict=True)
    assert recovery(plain, hidden, Restorer(alphabets=False).transform(hidden)) >= 0.6


@pytest.mark.slow
@pytest.mark.parametrize("lang", OTHER_LANGUAGES)
def test_recovery_in_other_languages(data_dir, lang):
    name = outside.OTHER_LANGUAGES[lang]
    skip_without(name)
    plain, hidden, _ = zip(*outside.pairs_in(name, "validation"), strict=True)
    assert recovery(plain, hidden, Restorer(lang).transform(hidden)) >= OTHER_LANGUAGES[lang]


@pytest.mark.slow
def test_near_certain_readings_are_right_as_often_as_they_claim(data_dir):
    names = ("outside/zeroe", "outside/homoglyphs", "human/hatecheck", "human/noisyhate")
    for name in names:
        skip_without(name)
    pairs = [pair for name in names for pair in outside.pairs_in(name, "validation")]
    strict = Restorer(prefer=sorted(get_language("en").insults))
    verdicts = [is_right for reading, is_right in judged_readings(pairs, strict) if reading.probability >= 0.99]
    assert len(verdicts) > 300 and sum(verdicts) >= 0.99 * len(verdicts)


@pytest.mark.slow
@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_to_other_peoples_text(data_dir, kind):
    skip_without("outside/ordinary")
    texts = outside.ordinary_in("validation")[kind]
    assert damage(texts, restore(texts)) <= DAMAGE[kind]


@pytest.mark.slow
@pytest.mark.parametrize("corpus", ["offenseval", "constraint"])
def test_damage(data_dir, corpus):
    texts = load_corpus(corpus).splits["validation"].texts()
    assert damage(texts, restore(texts)) <= 0.003


@pytest.mark.slow
@pytest.mark.parametrize(
    ("level", "target"),
    [("l1-v2", 0.99), ("l2-v2", 0.975), ("l3-v2", 0.955), ("wild", 0.89), ("augly", 0.96), ("pyleetspeak", 0.77)],
)
def test_recovery_on_the_demo_corpus(demo, level, target):
    plain = demo["train"]["text"][::3]
    hidden = [result.text for result in Camouflager(level).batch(plain)]
    assert recovery(plain, hidden, restore(hidden)) >= target


def test_damage_on_the_demo_corpus(demo):
    plain = demo["train"]["text"][:]
    assert damage(plain, restore(plain)) <= 0.001
