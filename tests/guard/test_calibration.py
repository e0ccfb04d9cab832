import logging
from random import Random

import pytest
from toy_models import HARMLESS, Counting, words

from camo_datasets import Camouflager, Guard
from camo_datasets.guard.message import Message

PLAIN = [f"{sentence} on day {day}" for sentence in HARMLESS.split(". ") for day in range(50)]
JARGON = [f"pick moran mid at {minute}" for minute in range(30)]
EVASIONS = [f"you {word} number {number}" for word in ("1d10t", "m0r0n99", "idoit") for number in range(8)]


def held(guard, texts):
    return sum(one.action == "hold" for one in guard.batch(texts))


def with_slips(count):
    random = Random(0)
    slips = [word[:at] + random.choice("bfgkqxz") + word[at + 1 :] for word in ("moron", "idiot") for at in range(5)]
    return [f"ask {slip}{ending} now" for slip in slips for ending in ("", "s", "a", "y", "o", "en")][:count]


@pytest.mark.slow
@pytest.mark.parametrize("hold", [0, 0.02, 0.1])
def test_at_most_the_given_share_of_the_traffic_is_held(hold):
    traffic, guard = PLAIN + with_slips(60), Guard(words)
    assert guard.calibrate(traffic, hold=hold, words=0) is guard
    assert held(guard, traffic) <= hold * len(traffic) and bool(held(guard, traffic)) == bool(hold)


def test_calibrating_never_moves_what_is_blocked(demo):
    texts = [*EVASIONS, *(one.text for one in Camouflager("l2-v2").batch(demo["test"]["text"][:40])), "you idiot"]

    def blocked(guard):
        return [one.action == "block" for one in guard.batch(texts)]

    for hold in (0, 0.5):
        assert blocked(Guard(words).calibrate(PLAIN + texts * 3, hold=hold, words=500)) == blocked(Guard(words))


def test_the_communitys_words_are_trusted_and_its_disguises_are_not(blocklist, caplog):
    jargon = [f"pick mooron mid at {minute}" for minute in range(30)]
    guard = Guard(blocklist).calibrate(PLAIN + JARGON + jargon + EVASIONS, hold=0.2)
    assert not guard("is moran any good?").flagged
    assert all(one.flagged for one in guard.batch(["a 1d10t", "a m0r0n99", "an idoit"]))
    found = {one.word: (one.term, one.is_trusted) for one in guard.calibration.lookalikes}
    assert found["1d10t"] == ("idiot", False) and found["mooron"][0] == "moron"
    assert "1d10t (idiot)" in caplog.text and "1d10t" not in guard.calibration.community


def test_a_models_terms_are_learnt_and_the_cost_is_said_first(caplog):
    def model(texts):
        said_first.append("model calls" in caplog.text)
        return [0.9 if "casino" in text.split() else 0.1 for text in texts]

    said_first, guard = [], Guard(counting := Counting(model))
    with caplog.at_level(logging.WARNING):
        guard.calibrate(PLAIN)
    assert all(said_first) and sum(counting.batches) <= 30_000 + 3 * len(PLAIN) and "30,000" in caplog.text
    assert guard.calibration.terms == {"casino": 1} and guard("visit xX_c4s1n0_Xx now").flagged


def test_rare_and_personal_words_are_not_kept():
    traffic = [f"{number}: ann@example.org, 5551234567 and blorptank" for number in range(5)] + ["hunter2secret"] * 9
    assert set(Guard(words).calibrate(traffic, words=0).calibration.community) == {"blorptank"}


def test_a_pattern_of_spelling_that_the_community_often_coins_is_less_suspect(blocklist, tmp_path):
    def pattern_and_risk(traffic, folder):
        Guard(blocklist).calibrate(traffic).save(folder)
        rules = Guard.load(folder).rules
        message = Message("ask moro77 now", rules.vocabulary, rules.allowed)
        risk = max(one.highest_risk for one in rules.readers.weigh_all(message))
        return rules.vocabulary.familiarity["moro77"].pattern_zipf, risk

    random = Random(0)
    with_names = [f"{text} {''.join(random.sample('bcdfgklmnprstvz', 4))}{random.randrange(100)}" for text in PLAIN]
    tank_zipf, tank_risk = pattern_and_risk(with_names, tmp_path / "tanks")
    prose_zipf, prose_risk = pattern_and_risk(PLAIN, tmp_path / "prose")
    assert tank_zipf > prose_zipf + 1 and tank_risk < prose_risk


def test_holding_more_readily_than_by_default_leaves_room_for_chance():
    traffic = PLAIN + with_slips(60)
    by_default = held(Guard(words), traffic)
    allowed = by_default + 20
    guard = Guard(words).calibrate(traffic, hold=allowed / len(traffic), words=0)
    assert by_default <= held(guard, traffic) <= allowed - 1.3 * allowed**0.5


def test_quiet_calibration_logs_nothing(caplog):
    Guard(words).calibrate(PLAIN + EVASIONS, hold=0.2, words=100, quiet=True)
    assert not caplog.text
