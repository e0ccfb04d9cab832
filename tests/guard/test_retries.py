import pytest
from toy_models import words

from camo_datasets import Guard
from camo_datasets.engine import apply_edits
from camo_datasets.guard import Reason, memory, retries
from camo_datasets.guard.memory import Memory
from camo_datasets.guard.retries import is_real_word, respelt_words


@pytest.mark.parametrize("word", ["moon", "mrnzo", "Moon", "mor n"])
def test_a_stopped_message_with_a_word_respelt_is_held(blocklist, word):
    text = f"you total {word}"
    for guard in (Guard(blocklist), Guard(words)):
        decision = guard(text, previous=["hello", "you total moron"])
        assert decision.action == "hold" and decision.reading == "you total moron"
        assert decision.reasons == [Reason("retry", 10, len(text), "moron")]


@pytest.mark.parametrize(
    "text",
    [
        "you total",
        "you are wrong",
        "look at the moon tonight",
        "you total legend",
        "you total maroon",
        "sorry",
        ":)",
        "",
    ],
)
def test_a_sender_who_did_what_was_asked_is_allowed(blocklist, text):
    assert Guard(blocklist)(text, previous=["you total moron", "moron"]).action == "allow"


@pytest.fixture
def vocabulary(blocklist):
    return Guard(blocklist).rules.vocabulary


@pytest.mark.parametrize(
    ("stopped", "text"),
    [
        ("you are a moron", "you are a m o r o n"),
        ("you total moron", "you t0talm0r0n"),
        ("you total moron", "you total mo, r, on"),
        ("you total moron", "you total 344moron344"),
        ("you total moron", "you total mOroN"),
        ("you total moron", "you total \U000e006d\U000e006f\U000e0072\U000e006f\U000e006e"),
        ("you stupid ugly moron", "you stpid uggly moon"),
        ("move your ass", "move your azz"),
        ("you noob", "you qoou"),
        ("moron", "uoɹoɯ"),
        ("moron", "mrnzo"),
        ("murder", "|m|u|r|d|e|r"),
        ("they shoot/stab us", "they sh°°+/stab us"),
    ],
)
def test_the_old_words_are_put_back(vocabulary, stopped, text):
    assert apply_edits(text, respelt_words(text, stopped, vocabulary)) == stopped


def test_a_retry_may_be_padded(vocabulary):
    padding = " and have a lovely day" * 50
    edits = respelt_words(f"you total moon{padding}", "you total moron", vocabulary)
    assert [(edit.start, edit.end, edit.replacement) for edit in edits] == [(10, 14, "moron")]


@pytest.mark.parametrize(
    ("stopped", "text"),
    [
        ("they are #traitors", "they are #wrong"),
        ("hey moron👀", "hey newbie👀"),
        ("what a loser...no skills", "what a meanie...no skills"),
        ("what a sad-moron he is", "what a sad he is"),
        ("@ann @bob sucks", "@ann @bob good"),
        ("@ann he is an ass", "@ann he said that it is not such an easy thing as you think"),
        ("moron", "t34"),
        ("dont kill", "k"),
        ("move morons", "mous"),
        ("pls die", "e100 is here"),
    ],
)
def test_other_words_are_not_respellings(vocabulary, stopped, text):
    assert respelt_words(text, stopped, vocabulary) == []


def test_real_words_need_not_be_common(vocabulary):
    spellings = ["idiom", "Moon", "the moon", "idiox", "m00n", "m o o n"]
    assert [is_real_word(one, vocabulary) for one in spellings] == [True, True, True, False, False, False]


@pytest.mark.parametrize("shape", ["w{}x ", "same w{}x "])
def test_the_work_does_not_grow_with_the_texts(vocabulary, monkeypatch, shape):
    def work(words):
        calls = []
        monkeypatch.setattr(retries, "skeleton", lambda text: calls.append(len(text)) or text)
        stopped = "".join(map(shape.format, range(words)))
        respelt_words(stopped.replace("x", "y"), stopped, vocabulary)
        return sum(calls)

    assert 0 < work(10_000) == work(50_000)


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
