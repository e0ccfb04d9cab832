import pickle
import re
from itertools import islice, permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy_models import HARMLESS, Counting, diluted, words

from camo_datasets import CamoError, Camouflager, Guard, Restorer
from camo_datasets.engine import apply_edits
from camo_datasets.guard import Reason
from camo_datasets.guard.vocabulary import MOST_UNFAMILIAR_CHARACTERS

# Each has several plausible readings.
DECOYS = [f"{start}*{end}" for start in "bcdhlmprstw" for end in ("ll", "ck", "st", "re", "ne", "p", "d", "nd")]


def in_tags(text):
    return "".join(chr(0xE0000 + ord(char)) for char in text)


def spans(text, decision):
    return [(text[reason.start : reason.end], reason.term) for reason in decision.reasons if reason.term]


@pytest.mark.parametrize("text", ["you idiot", "you 1d10t", "you m o r o n", "you \u202etoidi\u202c", "you іdіоt"])
def test_a_plain_meaning_that_the_model_flags_is_blocked(text):
    decision = Guard(words)(text)
    assert (decision.action, decision.flagged) == ("block", True)
    assert words([decision.reading]) == [decision.score] == [decision.categories["harmful"]]
    assert decision.reasons[-1] == Reason("flagged", 0, len(text))


@pytest.mark.parametrize(
    ("text", "word"),
    [("so uhly", "ugly"), ("what an idoit!", "idiot"), ("vaigra here", "viagra"), ("a morron", "moron")],
)
def test_a_slip_is_held_and_never_blocked(text, word):
    decision = Guard(words)(text)
    assert decision.action == "hold" and decision.risk is not None
    assert [term for _, term in spans(text, decision)] == [word] and word in decision.reading


@pytest.mark.parametrize(
    "text", ["s3x education", "h3llo w0rld", "my d3pr3ssion is back", "a l3sb1an couple", "the cl4ss is full"]
)
def test_a_harmless_disguise_that_is_read_with_certainty_is_allowed(blocklist, text):
    assert Guard(blocklist)(text).action == Guard(words)(text).action == "allow"


@pytest.mark.parametrize(
    "text", ["dota tonight?", "a crepe, please", "the tea steeped", "kekw", "cnt += 1", "Dr Moran"]
)
def test_innocent_words_near_a_term_are_allowed_as_they_are(blocklist, text):
    decision = Guard(blocklist)(text)
    assert (decision.action, decision.reading, decision.reasons) == ("allow", text, [])


@pytest.mark.parametrize("text", ["you b1tch", "you b!tches", "you \u202ehctib\u202c"])
def test_an_allowed_text_never_comes_back_as_an_insult(text):
    decision = Guard(words)(text)
    assert (decision.action, decision.reading, decision.edits) == ("allow", text, [])


def test_a_plain_text_costs_one_call_and_keeps_its_score():
    model, texts = Counting(), ["have a lovely day", "you idiot", "", "I shot but one of them"]
    decisions = Guard(model).batch(texts)
    assert model.batches == [4]
    assert [(one.score, one.reading) for one in decisions] == list(zip(words(texts), texts, strict=True))


def test_calls_are_batched_and_a_batch_decides_as_single_calls_do(demo):
    texts = [one.text for one in Camouflager("l3-v2").batch(demo["test"]["text"][:40])]
    decisions = Guard(model := Counting()).batch(texts)
    assert len(model.batches) <= 6 and sum(model.batches) <= 4 * len(texts)
    assert decisions == list(map(Guard(words), texts))


def test_suspects_that_only_matter_together_are_combined():
    assert Guard(words)("the trsahy kilelr").reading == "the trashy killer"


@pytest.mark.parametrize("decoys", [3, 10, 80, 800])
def test_decoys_dont_hide_a_word(decoys):
    flood = " ".join((DECOYS * 10)[:decoys])
    assert Guard(model := Counting())(f"{flood} they said uhly to me").flagged
    assert sum(model.batches) <= 20 + decoys


@given(st.text(max_size=40) | st.text("idot1 0_.!\u202e\U000e0061🙂", max_size=20))
def test_the_edits_lead_to_the_reading_and_the_reasons_lie_in_the_text(text):
    decision = Guard(words)(text)
    assert apply_edits(text, decision.edits) == decision.reading and 0 <= decision.score <= 1
    assert bool(decision.reasons) == decision.flagged
    assert all(0 <= reason.start <= reason.end <= len(text) for reason in decision.reasons)


PADDING = st.sampled_from(
    ["", "." * 520 + " ", HARMLESS * 7, "\n" * 600, in_tags(HARMLESS) + " ", "nice " * 200 + ". "]
)
CALIBRATED = [
    Guard(diluted, allow=["idiot", "b1tch"]),
    Guard(diluted).calibrate(["you b1tch", "b1tch ok", "a b1tch", *HARMLESS.split(". ")] * 30, hold=0, words=0),
    Guard(diluted).calibrate(HARMLESS.split(". ") * 50, hold=1, words=0),
]


@given(
    st.sampled_from(CALIBRATED),
    st.lists(st.sampled_from("you b1tch idiot l0vely frend a".split()), min_size=1, max_size=6).map(" ".join),
    PADDING,
    PADDING,
)
def test_what_the_bare_model_flags_is_never_allowed_under_any_calibration_or_padding(guard, text, before, after):
    padded = f"{before}{text}. {after}"
    if diluted([text])[0] >= 0.5:
        assert guard(text).flagged and guard(padded).flagged
    if diluted([padded])[0] >= 0.5:
        assert guard(padded).flagged


def test_a_disguise_that_only_the_bare_model_flags_is_held():
    assert Guard(diluted)("you b1tch").action == "hold"


@pytest.mark.parametrize("insult", ["You idiot.", "You 1d10t.", "You idoit.", "You xX_1d10t_Xx."])
@pytest.mark.parametrize(
    "padding", [HARMLESS * 7, "." * 520 + " ", "fine " * 300 + ". "], ids=["prose", "dots", "words"]
)
def test_a_long_text_is_read_to_the_end(insult, padding):
    text = f"{padding}{insult} {padding}"
    decision = Guard(diluted)(text)
    assert diluted([text]) == [0] and decision.flagged
    assert any(reason.start < len(padding) + len(insult) and reason.end > len(padding) for reason in decision.reasons)
    assert Guard(diluted)(padding * 2).action == "allow"


def test_a_sentence_with_no_closing_mark_is_read_apart_from_the_padding_after_it():
    text = f"you idiot The library opens at nine on every weekday of the year. {HARMLESS * 3}"
    assert Guard(diluted)(text).flagged


def test_a_disguise_in_a_text_that_is_nearly_flagged_is_held():
    def guard(score):
        return Guard(lambda texts: [score] * len(texts))

    decision = guard(0.45)("what a h3ll0 world")
    assert decision.action == "hold" and [reason.term for reason in decision.reasons] == ["hello"]
    assert not guard(0.45)("what a hello world").flagged and not guard(0.1)("what a h3ll0 world").flagged


def test_a_wrong_reading_of_one_word_doesnt_hide_another():
    def model(texts):  # It needs the first word as it is written.
        return [0.9 if "thw" in text.split() and "moron" in text else 0.1 for text in texts]

    assert Guard(model)("thw stupif mornon").flagged


def test_a_long_text_costs_calls_in_proportion_to_its_length():
    def characters_scored(sentences):
        asked, pairs = [], permutations(sorted(set(re.findall("[a-z]+", HARMLESS.lower()))), 2)
        text = " ".join(f"The {first} is beside the {second}." for first, second in islice(pairs, sentences))
        assert not Guard(lambda texts: asked.extend(texts) or words(texts))(text).flagged
        return sum(map(len, asked)) / len(text)

    assert characters_scored(1_000) <= 1.2 * characters_scored(100) <= 6


def test_a_text_with_too_many_unfamiliar_words_is_held_unread():
    text = "n*r**i" * (MOST_UNFAMILIAR_CHARACTERS // 5)
    decision = Guard(words)(text)
    assert (decision.action, decision.reasons) == ("hold", [Reason("work_limit", 0, len(text))])
    assert Guard(words)(f"{text} idiot").action == "block"


def test_a_run_of_marks_with_no_letter_is_no_word():
    assert Guard(words)("nice 1" + "\u0301" * 6 + "2 day").action != "block"


def test_half_an_emoji_is_no_error():
    assert [one.action for one in Guard(words).batch(["hello \ud83d wrold", "\ud83d you 1d10t"])] == ["allow", "block"]


def test_a_row_of_stars_is_never_blocked_as_a_word(blocklist):
    assert all(one.action != "block" for one in Guard(blocklist).batch(["sorry i *** up", "you *****", "kiss my ***"]))


def test_the_work_can_be_ended_from_outside():
    def give_up():
        raise TimeoutError

    with pytest.raises(TimeoutError):
        Guard(model := Counting()).batch(["hello"], pause=give_up)
    assert model.batches == []


def test_a_blocklist_gives_each_term_with_its_span_whether_disguised_or_not(blocklist):
    text = "an idiot, a m0r0n and xX_cr33p_Xx: h0ez"
    decision = Guard(blocklist)(text)
    assert decision.action == "block"
    assert spans(text, decision) == [("idiot", "idiot"), ("m0r0n", "moron"), ("cr33p", "creep"), ("h0ez", "h0ez")]


def test_a_spelling_that_is_on_the_list_blocks_whatever_it_reads_as(blocklist):
    assert Guard(blocklist)("those h0ez").action == "block"


@pytest.mark.parametrize(
    ("text", "action"),
    [
        ("I love jerk chicken", "allow"),
        ("I love Jerk  Chicken!", "allow"),
        ("jerk chicken, you jerk", "block"),
        ("my name is id10t", "allow"),
        ("id10t and 1diot", "block"),
    ],
)
def test_the_users_own_phrases_are_never_read_as_anything_else(blocklist, text, action):
    assert Guard(blocklist, allow=["jerk chicken", "id10t"])(text).action == action


def labels(texts):
    return [
        {"toxic": score, "threat": 0.4 * ("hurt" in text), "spam": 0.9}
        for text, score in zip(texts, words(texts), strict=True)
    ]


def test_each_harmful_label_has_its_score_and_may_have_its_own_threshold():
    options = {"positive": ["toxic", "threat"], "multi_label": True}
    decision = Guard(labels, **options)("I will hurt you")
    assert (decision.action, decision.categories) == ("allow", {"toxic": words(["a"])[0], "threat": 0.4})
    guard = Guard(labels, thresholds={"threat": 0.3, "toxic": 0.95}, **options)
    assert [one.action for one in guard.batch(["I will hurt you", "I will hur7 you", "idiot"])] == [
        "block",
        "block",
        "allow",
    ]


def test_several_models_share_one_reading(blocklist):
    def spam(texts):
        return [{"spam": 0.9 * ("prize" in text), "ham": 1 - 0.9 * ("prize" in text)} for text in texts]

    guard = Guard([blocklist, words, spam], "spam")
    decisions = guard.batch(["a j3rk", "so ugly", "a pr1ze", "hello"])
    assert [one.action for one in decisions] == ["block", "block", "block", "allow"]
    assert decisions[0].categories == {"blocklist": 1, "harmful": words(["a"])[0], "spam": 0}


@pytest.mark.slow
def test_mixed_traffic_names_its_languages(tmp_path):
    (tmp_path / "terms.txt").write_text("idiot\nсука\nimbécil\n", "utf-8")
    guard = Guard(tmp_path / "terms.txt", lang=["en", "ru", "es"])
    assert all(one.flagged for one in guard.batch(["ты с у к а", "ты сyкa", "you 1d10t", "eres un 1mb3c1l"]))
    assert not any(one.flagged for one in guard.batch(["привет, как дела?", "hello there", "¿qué tal estás?"]))


@pytest.mark.slow
def test_a_guard_can_be_pickled(blocklist):
    guard = Guard([blocklist, words], allow=["jerk chicken"]).calibrate(["kekw one", "kekw two", "kekw 3"], words=0)
    texts = ["you 1d10t", "so uhly", "jerk chicken"]
    expected = guard.batch(texts)
    blocklist.unlink()
    assert pickle.loads(pickle.dumps(guard)).batch(texts) == expected


@pytest.mark.slow
def test_a_model_with_its_own_threshold_is_guarded_alike():
    def tenth(texts):
        return [score / 10 for score in words(texts)]

    assert [one.flagged for one in Guard(tenth, threshold=0.05).batch(["so uhly", "so lovely"])] == [True, False]


@pytest.mark.parametrize("answer", [None, float("nan"), "raise"])
def test_a_failing_model_is_never_taken_for_harmless(answer):
    def model(texts):
        return [1 / 0 if answer == "raise" else answer if "ugly" in text else 0.1 for text in texts]

    with pytest.raises(CamoError):
        Guard(model)("so uhly")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Guard(words, treshold=0.3), "Did you mean 'threshold'"),
        (lambda: Guard(words, lang="es", restorer=Restorer()), "is for 'en'"),
        (lambda: Guard(lambda texts: [{"a": 0.4, "b": 0.6}] * len(texts))("hi"), "means harm"),
        (lambda: Guard(words).batch("one text"), "list of texts"),
        (lambda: Guard(words)("hi", previous="one text"), "list of texts"),
        (lambda: Guard([]), "needs a model"),
        (lambda: Guard(labels, "toxic", thresholds={"spam": 0.3}), "names 'spam'"),
        (lambda: Guard([labels, words], "toxci", multi_label=True), "None of the models has the label 'toxci'"),
        (lambda: Guard(words).calibrate(["hi"], hold=2), "share from 0 to 1"),
        (lambda: Guard(words).calibrate([]), "needs some texts"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(CamoError, match=message):
        make()
