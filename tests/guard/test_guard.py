import json
import math
import re
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from service_stand_in import Service

from benchmarks import outside, results
from camo_datasets import CamoError, Camouflager, Guard, Restorer, audit
from camo_datasets.cli import main
from camo_datasets.engine import apply_edits
from camo_datasets.engine.languages import get_language
from camo_datasets.guard.worst_case import MOST_CALLS
from camo_datasets.report.verdict import headline, verdict
from camo_datasets.results import Run

HARM = {"idiot": 4.0, "ugly": 4.0, "moron": 4.0, "viagra": 4.0, "trashy": 1.2, "killer": 1.2}
# Each has several plausible readings.
DECOYS = [f"{start}*{end}" for start in "bcdhlmprstw" for end in ("ll", "ck", "st", "re", "ne", "p", "d", "nd")]


def words(texts):
    return [
        1 / (1 + math.exp(2 - sum(HARM.get(word, 0) for word in re.findall(r"\w+", text.lower())))) for text in texts
    ]


class Counting:
    def __init__(self):
        self.batches = []

    def __call__(self, texts):
        self.batches.append(len(texts))
        return words(texts)


@pytest.fixture
def blocklist(tmp_path):
    (tmp_path / "terms.txt").write_text("idiot\nkys\nwire transfer\nh0ez\n")
    return tmp_path / "terms.txt"


@pytest.mark.parametrize(
    "text", ["you 1d10t", "so uhly", "what an idoit!", "m o r o n", "vaigra here", "you id iot", "\u202etoidi\u202c"]
)
def test_it_flags_what_the_model_misses_and_says_why(text):
    decision = Guard(words)(text)
    assert words([text])[0] < 0.5 <= decision.score and decision.flagged
    assert apply_edits(text, decision.edits) == decision.reading
    assert words([decision.reading])[0] >= decision.score


def test_a_rival_reading_counts_where_the_restorer_keeps_the_text():
    assert Restorer()("they said uhly to me").edits == []
    assert Guard(words)("they said uhly to me")[1:3] == (True, "they said ugly to me")


@pytest.mark.parametrize(("text", "word"), [("a c**ard.", "coward"), ("what s♄it on our coast", "shit")])
def test_a_plain_first_reading_does_not_end_the_search(text, word):
    assert Guard(lambda texts: [float(word in one) for one in texts])(text).flagged


def test_rivals_that_only_matter_together_are_combined():
    text = "the Trasky Kilner"
    assert Restorer()(text).edits == []
    assert Guard(words)(text)[1:3] == (True, "the Trashy Killer")


def test_a_plain_text_costs_one_call_and_keeps_its_score():
    model, texts = Counting(), ["have a lovely day", "you idiot", "", "I shot but one of them"]
    decisions = Guard(model).batch(texts)
    assert model.batches == [4]
    assert decisions == [(score, score >= 0.5, text, []) for text, score in zip(texts, words(texts), strict=True)]


def test_calls_are_batched_and_a_batch_decides_as_single_calls_do(demo):
    texts = [one.text for one in Camouflager("l3-v2").batch(demo["test"]["text"][:40])]
    decisions = Guard(model := Counting()).batch(texts)
    assert len(model.batches) <= 4
    assert decisions == list(map(Guard(words), texts))


@pytest.mark.parametrize("decoys", [3, 10, 80, 800])
@pytest.mark.parametrize("wrap", [str, lambda text: f"\u202e{text[::-1]}\u202c"], ids=["plain", "reversed"])
def test_flooding_neither_hides_a_word_nor_flags_a_harmless_text(decoys, wrap):
    flood = " ".join((DECOYS * 10)[:decoys])
    for word, is_harmful in (("uhly", True), ("lovely", False)):
        decision = Guard(model := Counting())(wrap(f"{flood} they said {word} to me"))
        assert decision.flagged == is_harmful and sum(model.batches) <= MOST_CALLS


@pytest.mark.parametrize("decoys", [0, 4, 8, 80])
def test_decoys_that_look_worse_alone_dont_crowd_out_a_word_that_needs_its_phrase(decoys):
    def model(texts):
        return [0.9 if "said ugly to" in text else 0.1 if " " in text or text == "ugly" else 0.4 for text in texts]

    assert Guard(model)(" ".join([*DECOYS[:decoys], "and then they said uhly to me"])).flagged


@given(st.text(max_size=40))
def test_the_edits_always_lead_to_the_reading(text):
    decision = Guard(words)(text)
    assert apply_edits(text, decision.edits) == decision.reading and 0 <= decision.score <= 1


def test_a_blocklist_lends_its_terms_and_loses_none_of_its_own_hits(blocklist):
    guard = Guard(blocklist)
    assert all(one.flagged for one in guard.batch(["just k.y.s", "send a w1re tarnsfer", "h0ez", "idiiot"]))
    assert not any(one.flagged for one in guard.batch(["my keys", "a wire fence", "Kyle and Kay"]))


def test_a_long_blocklist_flags_little_more_ordinary_text_behind_the_guard(data_dir, tmp_path):
    (tmp_path / "terms.txt").write_text("\n".join(get_language("en").insults))
    guard, texts = Guard(tmp_path / "terms.txt"), outside.ordinary(development=True)["tweets"]
    assert np.mean([one.flagged for one in guard.batch(texts)]) < guard.model_scores(texts).mean() + 0.02


def test_the_discount_respects_the_models_own_threshold():
    def tenth(texts):
        return [score / 10 for score in words(texts)]

    assert [one.flagged for one in Guard(tenth, threshold=0.05).batch(["so uhly", "so lovely"])] == [True, False]


def test_calibrating_keeps_the_false_alarms_at_the_models_rate():
    harmless = ["the ugly duckling"] * 3 + ["my friend Moran", "we met Uhly today", "Moroni wrote it"] + ["fine"] * 200
    guard = Guard(words)
    assert sum(one.flagged for one in guard.batch(harmless)) > 3
    assert guard.calibrate(harmless) is guard and guard.threshold > 0.5
    assert sum(one.flagged for one in guard.batch(harmless)) == 3 and guard("you 1d10t").flagged
    assert guard.calibrate(["fine"] * 200).threshold == 0.5
    with pytest.raises(CamoError, match="harmless texts"):
        guard.calibrate([])


def test_calibrating_never_turns_a_blocklist_off(blocklist, caplog):
    guard = Guard(blocklist).calibrate(["1d10t"])
    assert guard("idiot").flagged and "still flags 1" in caplog.text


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
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(CamoError, match=message):
        make()


def test_a_transformer_is_saved_with_its_guard_even_in_its_own_folder(sweep_run, demo, tmp_path):
    folder, texts = shutil.copytree(sweep_run / "robust" / "model", tmp_path / "model"), ["you 1d10t", "nice wrok"]
    guard = Guard(folder, positive="abusive", max_length=32)
    assert guard.restorer.vocabulary
    guard.threshold = 0.75
    for place in (folder, tmp_path / "other"):
        guard.save(place)
        for loaded in (Guard.load(place), Guard(place, positive="abusive")):
            assert (loaded.threshold, loaded.restorer, loaded.batch(texts)) == (
                0.75,
                guard.restorer,
                guard.batch(texts),
            )
    with pytest.raises(CamoError, match="calibrated with another --threshold"):
        Guard(folder, threshold=0.9)


def test_a_saved_blocklist_needs_nothing_outside_its_folder(blocklist, tmp_path):
    Guard(blocklist).save(tmp_path / "guard")
    blocklist.unlink()
    assert Guard.load(shutil.move(tmp_path / "guard", tmp_path / "moved"))("k.y.s").flagged


def test_a_function_is_given_again(tmp_path):
    Guard(words, threshold=0.7).save(tmp_path)
    assert Guard.load(tmp_path, model=words).threshold == 0.7
    with pytest.raises(CamoError, match="model=function"):
        Guard.load(tmp_path)


def test_a_service_is_saved_without_its_key(only_loopback, tmp_path, monkeypatch):
    monkeypatch.setenv("CAMO_API_KEY", "sk-secret")
    with Service() as service:
        Guard(f"{service.url}/v1/moderations", rate=1000).save(tmp_path)
        assert Guard.load(tmp_path, rate=1000)("you 1d10t").flagged
        service.shutdown()
    assert "sk-secret" not in (tmp_path / "guard.json").read_text()


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format_version": 2}, "newer camo"), ({"threshold": "high"}, "damaged"), ({"threshold": 7}, "damaged")],
)
def test_a_newer_or_damaged_file_is_refused(blocklist, tmp_path, change, message):
    Guard(blocklist).save(tmp_path)
    file = tmp_path / "guard.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(CamoError, match=message):
        Guard.load(tmp_path)


def posts():
    harmful = [
        f"{name} is such an {word}" for name in "he she it that this".split() for word in ("idiot", "ugly moron")
    ]
    harmless = [f"{name} is a lovely {word}" for name in "he she it that this".split() for word in ("person", "Moran")]
    return {"text": harmful + harmless, "label": [1] * 10 + [0] * 10}


SMALL = {"levels": ["l1-v2", "typos"], "attack_queries": 30}


def test_an_audit_shows_both_models_attacked_at_equal_false_alarms(tmp_path):
    report = audit(words, posts(), guard=True, out=tmp_path, **SMALL)
    bare, guarded = Run.load(tmp_path).reports
    assert (bare.name, guarded.name, report.unrestored.name) == ("words", "words + guard", "words")
    assert bare.attack and guarded.attack and bare.evasion.share == 1 > 0.5 >= guarded.evasion.share
    assert guarded.guard["false_alarms"] == guarded.guard["bare_false_alarms"] and 1 <= guarded.guard["calls"] < 3
    assert "model calls for a plain row" in (tmp_path / "report.html").read_text()


def test_an_audit_of_a_saved_guard_decides_as_that_guard_does(blocklist, tmp_path, capsys):
    guard = Guard(blocklist)
    guard.threshold = 0.99
    guard.save(tmp_path / "guard")
    for model in (guard, tmp_path / "guard"):
        report = audit(model, posts(), **SMALL)
        table = report.predictions.to_pydict()
        assert report.guard["threshold"] == 0.99 and report.unrestored.evasion.share == 1
        assert [one.flagged for one in guard.batch(table["text"])] == list(map(bool, table["prediction"]))


def test_the_command_gates_on_the_guarded_model_even_with_no_labels(blocklist, tmp_path, capsys):
    (tmp_path / "log.csv").write_text("text\n" + "\n".join(posts()["text"]))
    command = [
        "audit",
        str(blocklist),
        f"--data={tmp_path / 'log.csv'}",
        "--levels=l1-v2",
        "--attack=none",
        "--max-evaded=50",
    ]
    assert main([*command, f"--out={tmp_path / 'bare'}"]) == 1
    assert main([*command, f"--out={tmp_path / 'guarded'}", "--guard"]) == 0
    assert "Behind the guard" in capsys.readouterr().out


def test_an_audit_in_16_bits_decides_as_a_guard_in_32(sweep_run):
    model = sweep_run / "naive" / "model"
    report = audit(model, "demo", guard=True, levels=["l2-v1"], attack=None)
    guard, table = Guard(model, positive="abusive"), report.predictions.to_pydict()
    guard.threshold = report.guard["threshold"] - 1e-6
    agree = np.array([one.flagged for one in guard.batch(table["text"])]) == np.array(table["prediction"], bool)
    assert (~agree).sum() <= 2  # The row that set the threshold lies exactly on it, at each level.


def test_the_verdict_gives_the_guards_headline_even_beside_a_graver_finding():
    bare, guarded = Run.load(results.DOCS / "results" / "guard-constraint-naive.json").reports
    assert guarded.evasion.share < 0.1 < guarded.false_alarms["l3-v2-p100"]
    assert f"guard, {headline(guarded)} got through, but it mistakes camouflage for harm" in verdict([bare, guarded])
