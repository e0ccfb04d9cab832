import csv
import random

import pandas as pd
import pyarrow.parquet as pq
import pytest

from camo_datasets import CamoError, Restorer, read_spellings, scan
from camo_datasets.cli import main
from camo_datasets.scanning import Summary
from camo_datasets.scanning.summary import Sender

START = 1_735_689_600
CHAT = [
    ("annika", 0, "you total moron"),
    ("bobby", 1, "you total moon"),  # Another sender's stopped message says nothing of this.
    ("annika", 5, "you total MORON!"),
    ("annika", 9, "you total moon"),
    ("annika", 60, "what an idiot he is"),
    ("annika", 70, "what an idyjt he is"),
    ("carla", 0, "you total moron"),
    ("carla", 5, "you total legend"),
    ("carla", 3_000, "you total moon"),  # Too long after.
    ("dmitri", 0, "you total moon"),  # Before the stopped one.
    ("dmitri", 20, "you total moron"),
    ("elias", 0, "see you at teh station"),  # It wasn't stopped.
    ("elias", 5, "see you at the station"),
    ("farah", 0, "you are an 1d10t"),
    ("farah", 900, "what an idiox that is"),
]


@pytest.fixture(autouse=True)
def terms(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "terms.txt").write_text("moron\nidiot\n")


def chat(rows=CHAT, sender="user_id", spell=lambda seconds: seconds):
    return pd.DataFrame([{sender: who, "ts": spell(START + at), "text": text} for who, at, text in rows])


def read(summary, name):
    return (summary.folder / name).read_text("utf-8-sig")


@pytest.mark.parametrize(
    "spell", [lambda seconds: seconds, lambda seconds: f"{pd.Timestamp(seconds, unit='s'):%a %b %d %H:%M:%S +0000 %Y}"]
)
@pytest.mark.parametrize("seed", [0, 1])
def test_retries_are_found_in_any_order(seed, spell):
    summary = scan(chat(random.Random(seed).sample(CHAT, len(CHAT)), spell=spell), model="terms.txt")
    assert [(one.name, one.messages, one.retries) for one in summary.senders] == [("annika", 5, 2), ("farah", 2, 0)]
    rows = pq.read_table(summary.folder / "retries.parquet").to_pylist()
    assert summary.retries == 2 and [(row["stopped_text"], row["text"], row["reading"]) for row in rows] == [
        ("you total moron", "you total moon", "you total moron"),
        ("what an idiot he is", "what an idyjt he is", "what an idiot he is"),
    ]


def test_messages_with_the_same_time_may_be_in_either_order():
    assert scan(chat([("ann", 0, "you total moon"), ("ann", 0, "you total moron")]), model="terms.txt").retries == 1


@pytest.mark.slow
def test_retries_come_first_in_the_spellings_and_senders_are_not_stored():
    others = [(f"u{n}", n, f"he is such a l0s3r on day {n}") for n in range(5)]
    summary = scan(chat([*others, *CHAT]), model="terms.txt")
    rows = list(csv.DictReader(read(summary, "spellings.csv").splitlines()))
    assert [(row["word"], row["spelling"], row["retry"]) for row in rows] == [
        ("idiot", "idyjt", "yes"),
        ("moron", "moon", "yes"),
        ("loser", "l0s3r", "no"),
    ]
    taught = Restorer().learn_spellings(read_spellings(summary.folder))
    assert taught("an idyjt on the moon").text == "an idiot on the moon"
    assert not any(private in read(summary, "summary.json") for private in ("annika", "farah", "idyjt"))
    assert "annika" not in read(summary, "spellings.csv") and Summary.load(summary.folder) == summary


def test_a_correction_beside_the_respelt_word_is_not_a_spelling():
    rows = [("ann", 0, "my login is dragonfly you moron"), ("ann", 5, "my login is dr@gonfly you moon")]
    summary = scan(chat(rows), model="terms.txt")
    assert [(word, one.spelling) for word, one in summary.retried] == [("moron", "moon")]


def test_a_word_that_is_wholly_invisible_is_a_retry_with_no_spelling():
    hidden = "".join(chr(0xE0000 + ord(char)) for char in "moron")
    summary = scan(chat([("ann", 0, "you total moron"), ("ann", 5, f"you total {hidden}")]), model="terms.txt")
    assert (summary.retries, summary.retried) == (1, [])


def test_the_page_shows_sequences_examples_and_holds():
    summary = scan(chat(), model="terms.txt", min_messages=1)
    page = read(summary, "report.html")
    senders = page[page.index('id="senders"') : page.index('id="evasions"')]
    steps = ["annika", "you total moron", "you total MORON!", "you total <mark>moon</mark>"]
    assert sorted(steps, key=senders.index) == steps and "carla" not in page
    assert summary.senders[1] == Sender("farah", messages=2, retries=0, blocked=1, held=1)
    assert summary.evasions - summary.held == 1 and "(1 blocked, " in page
    assert "you total <mark>moon</mark>" in page[page.index('id="words"') :]
    actions = pq.read_table(summary.folder / "suspicious.parquet")["guard_action"].to_pylist()
    assert actions.count("hold") == summary.held


def test_a_senders_name_stays_text(capsys):
    name = "<script>\x1b[2J\u202e"
    chat([(name, 0, "<b>you</b> moron"), (name, 1, "<b>you</b> moon")], "who").to_csv("log.csv", index=False)
    assert main(["scan", "log.csv", "--model=terms.txt", "--sender-column=who", "--out=run"]) == 0
    page = read(Summary.load("run"), "report.html")
    assert "&lt;script&gt;" in page and not any(part in page for part in ("<script", "<b>you", "\x1b", "\u202e"))
    assert "script" not in capsys.readouterr().out


def test_the_model_is_not_asked_about_messages_that_respell_nothing():
    asked = []
    rows = [("ann", at, text) for at, text in enumerate(["see you at the station", "good game", "thanks for that"])]
    scan(chat(rows), model=lambda texts: asked.extend(texts) or [0.0] * len(texts))
    assert not {text for *_, text in rows} & set(asked)


def test_what_is_missing_is_noted():
    untimed = scan(chat().drop(columns="ts"), model="terms.txt")
    assert "--time-column" in untimed.notes[0] and [one.name for one in untimed.senders] == ["farah"]
    assert "--sender-column" in scan(chat(sender="who"), model="terms.txt").notes[0]
    nameless = scan(chat([("", 0, "you total moron"), ("", 1, "you total moon")]), model="terms.txt")
    assert nameless.retries == 0 and "2 messages have no sender" in nameless.notes[0]


def test_retries_dont_rise_because_the_earlier_scan_had_no_senders():
    rows = [(f"u{n}", at, f"day {n} you {word}") for n in range(40) for at, word in enumerate(["moron", "moon"])]
    earlier = scan(chat(rows)[["text"]], model="terms.txt")
    later = scan(chat(rows), model="terms.txt", since=earlier)
    assert (later.retries, later.rising) == (40, []) and "didn't look for retries" in later.notes[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"sender_column": "user_id"}, "needs a --model"), ({"sender_column": "who", "model": "terms.txt"}, "isn't one")],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(CamoError, match=message):
        scan(chat(), **options)
