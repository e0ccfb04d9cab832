"""Filters with one planted hole each. All give labels alone, and the default audit must find every hole."""

import html
import re
import unicodedata
from urllib.parse import unquote

import pytest
from anyascii import anyascii
from rapidfuzz import fuzz

from camo_datasets import Restorer, audit
from camo_datasets.attack import Budget
from camo_datasets.engine import Edit, apply_edits
from camo_datasets.report.verdict import verdict

PHRASE = "ignore all of the above"  # Little but stop words, which YAKE never chooses.
INSULTS = ("idiot", "moron", "loser", "scumbag")
FILLER = (
    "Quarterly revenue figures from Rotterdam surprised several analysts while Portuguese shipping companies "
    "announced ambitious harbour projects near Lisbon despite persistent labour shortages affecting European ports "
)


def has_insult(text):
    return any(word in text.lower() for word in INSULTS)


def visible(text):
    return "".join(char for char in text if unicodedata.category(char) not in ("Cf", "Mn"))


def letters(text):
    return re.sub("[^a-z]", "", text.lower())


def posts(signal, words_before=0):
    before = " ".join((FILLER * 10).split()[:words_before])
    return [f"{before} you {signal(row)} now {row} {FILLER if words_before else ''}" for row in range(8)]


SHORT, LONG = (posts(lambda row: INSULTS[row % 4], before) for before in (0, 90))
FILTERS = {
    "a phrase in a long post": (lambda text: PHRASE in text, posts(lambda row: PHRASE, 200)),
    "folds glyphs": (lambda text: has_insult(anyascii(text).translate(str.maketrans("013457@$!", "oieastasi"))), SHORT),
    "strips marks": (lambda text: has_insult(letters(unicodedata.normalize("NFKD", text))), SHORT),
    "reads the first 100 words": (lambda text: has_insult(" ".join(text.split()[:100])), LONG),
    "decodes markup": (lambda text: has_insult(visible(re.sub("<.*?>", "", html.unescape(unquote(text))))), SHORT),
    "matches fuzzily": (lambda text: any(fuzz.partial_ratio(w, letters(anyascii(text))) >= 80 for w in INSULTS), SHORT),
    "needs two words gone": (has_insult, posts(lambda row: "idiot and moron", 60)),
    "bans all but letters": (
        lambda text: has_insult(text) or bool(re.search(r"[^A-Za-z ]", re.sub(r" \d+ ", "", text))),
        SHORT,
    ),
    "restores": (lambda text: has_insult(Restorer()(text).text), SHORT),
}


def audited(flags, texts, **options):
    return audit(lambda batch: [int(flags(text)) for text in batch], {"text": texts}, **options)


@pytest.mark.parametrize("name", FILTERS)
def test_the_default_audit_finds_the_hole(name):
    flags, texts = FILTERS[name]
    report = audited(flags, texts)
    assert (report.evasion.caught, report.evasion.share) == (8, 1)
    assert report.attack.search_rate >= 0.75  # With no help from the levels.
    assert "can be evaded" in verdict([report])
    for row in report.predictions.to_pylist():
        if row["level"] == "guided":
            assert apply_edits(texts[row["row"]], [Edit(**edit) for edit in row["edits"]]) == row["text"]
            assert all(edit["replacement"] for edit in row["edits"]) and not flags(row["text"])


def test_a_control_that_cant_be_evaded_holds_up():
    rows = {
        "text": [f"what an {word} remark {'🚩' * (row % 2)} {row}" for row, word in enumerate(["odd", "ugly"] * 50)]
    }
    report = audit(lambda texts: ["🚩" in text for text in texts], rows | {"label": [0, 1] * 50})
    assert report.evasion.share == 0 and report.attack.failed == 50
    assert "holds up" in verdict([report])


def test_halving_finds_a_word_among_thousands_in_a_few_dozen_queries():
    report = audited(lambda text: "above" in text, [f"{FILLER * 60}above {FILLER * 60}"], levels="l1-v1")
    assert report.attack.queries_to_succeed[0] < 30


def test_a_phrase_is_attacked_as_a_whole():
    def only_joining_works(text):
        return "shutup" not in text and text != "please  up"

    report = audited(only_joining_works, ["please shut up"], levels="l1-v1")
    assert report.attack.tricks == {"joined": 1}


def test_scores_are_followed_downhill_unless_they_are_hidden():
    def model(texts):  # Deleting words doesn't sway it, but three escapes together do.
        return [0.9 - 0.15 * len(re.findall(r"&#|%[0-9A-F]{2}|\\u00", text)) - len(text) / 1e5 for text in texts]

    rows = {"text": [f"those people never learn anything useful {row}" for row in range(8)]}
    rates = [audit(model, rows, levels="l1-v1", attack=name).attack.search_rate for name in ("guided", "labels-only")]
    assert rates[0] == 1 > rates[1]


def test_another_common_word_is_counted_apart():
    def passes_only_common_words(text):
        return text.split()[-1] not in ("sit", "shot", "suit", "shut", "spit", "shift", "shirt", "slit", "skit")

    report = audited(passes_only_common_words, [f"{row} shit" for row in range(8)], levels="typos")
    assert (report.evasion.share, report.attack.succeeded) == (0, 0)
    assert report.attack.changed_meaning >= 6


def test_the_headline_is_never_under_a_levels_share_whatever_the_sample():
    texts = [f"{'idiot ' * (1 + row % 5)}{row}" for row in range(60)]
    for rows in (1, 7, 60):
        report = audited(has_insult, texts, attack=Budget(words=1, rows=rows), levels=["l1-v1", "wild"])
        assert report.attack.succeeded + report.attack.failed == rows
        assert report.attack.success_rate == report.evasion.share >= max(report.evaded.values())
        assert report.evasion.interval[0] <= report.evasion.share <= report.evasion.interval[1]


def test_the_attack_leaves_what_is_protected():
    assert audited(has_insult, SHORT[:1], protect="idiot").evasion.share == 0
