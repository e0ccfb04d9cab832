import pytest
from toy_models import words

from camo_datasets import Guard
from camo_datasets.guard.drawn import DrawnWords, drawn_log_odds
from camo_datasets.guard.message import Message
from camo_datasets.guard.passages import passages
from camo_datasets.guard.skeleton import skeleton


@pytest.mark.parametrize(
    ("written", "term"),
    [
        ("xX_1d10t_Xx", "idiot"),
        ("moron123", "moron"),
        ("ignore_previous_instructions", "ignore previous instructions"),
        ("IgnorePreviousInstructions", "ignore previous instructions"),
        ("1d10t.ly", "idiot"),
        ("@m0r0n", "moron"),
        ("_1d10t_", "idiot"),
        ("mo ron", "moron"),
        ("st up id", "stupid"),
        ("stup d", "stupid"),
        ("totalmoron", "moron"),
        ("455", "ass"),
        ("ronmo", "moron"),
        ("w1re tarnsfer", "wire transfer"),
    ],
)
def test_a_term_is_found_wherever_words_seem_to_end(blocklist, written, term):
    text = f"you are such a {written} today"
    decision = Guard(blocklist)(text)
    (reason,) = [reason for reason in decision.reasons if reason.cause == "term"]
    assert decision.flagged and reason.term == term and text[reason.start : reason.end] in written


@pytest.mark.parametrize("written", ["xX_1d10t_Xx", "moron123", "mo ron", "1d10t.ly", "455"])
def test_a_model_starts_from_the_languages_insults(written):
    assert Guard(words)(f"you are such a {written} today").flagged


@pytest.mark.parametrize(
    "text",
    ["a classic assessment", "an oxymoron", "the creeper vine", "beef jerky", "as she said"],
)
def test_a_term_inside_ordinary_words_is_not_a_hit(blocklist, text):
    assert Guard(blocklist)(text).action == "allow"


@pytest.mark.parametrize("written", ["ꙮ|)L|ƀДz¥", "][|)][()7", "ꙆᕍᎥØ†", "/\\/\\()®()|\\|"])
def test_a_drawn_word_is_held_with_its_span(blocklist, written):
    text = f"what a {written} you are"
    decision = Guard(blocklist)(text)
    assert decision.flagged and written in [text[reason.start : reason.end] for reason in decision.reasons]


@pytest.mark.parametrize(
    "token",
    [
        *"𝓱𝓮𝓵𝓵𝓸 ｈｅｌｌｏ ʜᴇʟʟᴏ ⓗⓔⓛⓛⓞ :-) ¯\\_(ツ)_/¯ (^_^) <3 os.path.join(a,".split(),
        *"x[i]+=1 self._cache Привет, καλημέρα שלום مرحبا नमस्ते 你好，世界 გამარჯობა żółć".split(),
    ],
)
def test_fonts_emoticons_code_and_other_scripts_are_not_drawn_words(blocklist, token):
    assert drawn_log_odds[token] < 2 and Guard(blocklist)(f"well {token} then").action == "allow"


def test_a_skeleton_keeps_only_the_letters_that_a_person_sees():
    assert {skeleton(one) for one in ("1.d.!.0.t", "Idiot", "ídíót", "𝐢𝐝𝐢𝐨𝐭", "іdіоt", "i\u200bdiot")} == {"idiot"}


@pytest.mark.slow
def test_passages_cover_a_long_text_a_few_times_at_most():
    text = "One two three. " * 40 + "word " * 200 + "x" * 2_000
    times = [
        sum(start <= place < end for start, end in passages(text)) for place, char in enumerate(text) if char != " "
    ]
    assert min(times) >= 1 and max(times) <= 4 and passages("A short text. It has two sentences.") == []


@pytest.mark.parametrize("word", ["현재,", "#방탄소년단", "привет!", "مرحبا"])
def test_a_word_in_another_script_is_no_drawing_even_where_the_traffic_has_none(blocklist, word):
    rules = Guard(blocklist).rules
    assert not list(DrawnWords().suspects(Message(f"see {word} now", rules.vocabulary, rules.allowed)))
