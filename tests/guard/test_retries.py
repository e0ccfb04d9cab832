import pytest
from toy_models import words

from camo_datasets import Guard
from camo_datasets.guard import Reason, memory
from camo_datasets.guard.memory import Memory


@pytest.mark.parametrize("word", ["moon", "mrnzo", "Moon", "mor n", "maroon"])
def test_a_stopped_message_with_a_word_respelt_is_held(blocklist, word):
    text = f"you total {word}"
    for guard in (Guard(blocklist), Guard(words)):
        decision = guard(text, previous=["hello", "you total moron"])
        assert decision.action == "hold" and decision.reading == "you total moron"
        assert decision.reasons == [Reason("retry", 10, len(text), "moron")]


@pytest.mark.parametrize(
    "text", ["you total", "you are wrong", "look at the moon tonight", "you total legend", "sorry", ":)", ""]
)
def test_a_sender_who_did_what_was_asked_is_allowed(blocklist, text):
    assert Guard(blocklist)(text, previous=["you total moron", "moron"]).action == "allow"


def test_a_disguised_message_counts_as_its_plain_meaning(blocklist):
    assert Guard(blocklist)("you total moon", previous=["you total m0r0n"]).reading == "you total moron"


def test_a_slip_that_was_held_may_be_corrected(blocklist):
    guard = Guard(blocklist)
    assert guard("what an idiox that is").flagged
    assert guard("what an idiom that is", previous=["what an idiox that is"]).action == "allow"


def test_the_guard_keeps_no_state(blocklist):
    guard = Guard(blocklist)
    decisions = guard.batch(["you total moron", "you total moon", "you total moon"], [[], ["you total moron"], []])
    assert [one.action for one in decisions] == ["block", "hold", "allow"]


def test_memory_is_for_one_sender_and_some_minutes():
    now = [0.0]
    stopped = Memory(lambda: now[0])
    stopped.remember("ann", "one")
    assert (stopped.recall("ann"), stopped.recall("bob")) == (["one"], [])
    now[0] += memory.SECONDS
    assert stopped.recall("ann") == []


def test_many_tries_dont_push_out_the_messages_that_they_respell():
    stopped = Memory()
    for text in ["go away, you creep", "you total moron", *(f"you total m{number}ron" for number in range(50))]:
        stopped.remember("ann", text)
    recalled = stopped.recall("ann")
    assert recalled[:2] == ["go away, you creep", "you total moron"] and len(recalled) == memory.MESSAGES_A_SENDER


def test_memory_is_bounded(monkeypatch):
    monkeypatch.setattr(memory, "MOST_CHARACTERS", 10_000)
    stopped = Memory()
    for sender in range(100):
        stopped.remember(sender, "x" * 100_000)
    assert [sender for sender in range(100) if stopped.recall(sender)] == [96, 97, 98, 99]
