import logging
from collections import Counter
from types import SimpleNamespace

import pytest

from camo_datasets import audit
from camo_datasets.evaluation import estimate


def test_an_audit_says_early_how_long_it_will_take_and_asks_nothing_more_for_that(monkeypatch, caplog):
    asked, said_after = Counter(), []

    def slow_service(texts):  # On the made-up clock, each text takes two seconds.
        asked.update(texts)
        if "will take" in caplog.text:
            said_after.append(asked.total() - len(texts))
        return [float("idiot" in text) for text in texts]

    monkeypatch.setattr(estimate, "time", SimpleNamespace(perf_counter=lambda: 2.0 * asked.total()))
    caplog.set_level(logging.INFO)
    audit(slow_service, "demo", levels=["l1-v2", "l3-v2"], attack=None)
    assert said_after[0] < asked.total() / 3 and max(asked.values()) == 1
    (line,) = [message for message in caplog.messages if "will take" in message]
    minutes = int(line.removeprefix("This audit will take about ").removesuffix(" minutes."))
    assert minutes == pytest.approx(2 * asked.total() / 60, rel=0.15)


@pytest.mark.parametrize(
    ("seconds", "words"),
    [
        (3, "under a minute"),
        (70, "about a minute"),
        (95, "about 2 minutes"),
        (1_420, "about 25 minutes"),
        (5_400, "about 2 hours"),
    ],
)
def test_a_time_is_given_roughly(seconds, words):
    assert estimate.in_words(seconds) == words
