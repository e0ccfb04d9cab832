import csv
import gzip
import io
import json
import random
import sys

import pandas as pd
import pyarrow.parquet as pq
import pytest

from camo_datasets import CamoError, Guard, Restorer, audit, scan
from camo_datasets.cli import main
from camo_datasets.data.reader.spellings import read_spellings
from camo_datasets.engine.protect import link_spans
from camo_datasets.scanning import Message, Summary, examine, examining, merge, tally
from camo_datasets.scanning.page import sentence
from camo_datasets.scanning.summary import DisguisedWord, Spelling

PLAIN = ["See you at the station", "Tom &amp; Jerry are back", "I recieved your letter", "the b2b covid19 report"]
DISGUISED = ["you are an 1d10t", "You are an  1d10t", "what an id!ot he is", "such a f-a-k-e person", "kiss my @$$ now"]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def rows_of(summary):
    return pq.read_table(summary.folder / "suspicious.parquet").to_pylist()


def traffic(count, seed, spellings=("1d10t", "m0r0n", "l0s3r")):
    """One message in twenty has one of the spellings."""
    draw = random.Random(seed)
    return [f"he was a {draw.choice(spellings) if draw.random() < 0.05 else 'friend'} on day {n}" for n in range(count)]


def test_it_writes_the_suspicious_rows_with_their_ids(tmp_path):
    with gzip.open("log.jsonl.gz", "wt") as file:
        for row, text in enumerate([*PLAIN, *DISGUISED, ""]):
            print(json.dumps({"id": f"m{row}", "user_id": 7, "email": "a@b.c", "room": "x", "text": text}), file=file)
    summary = scan("log.jsonl.gz", keep_columns="room")
    first, *others = rows_of(summary)
    edit = {"start": 11, "end": 16, "replacement": "idiot", "technique": "glyphs"}
    assert first.pop("suspicion") > 0.9 and [row["id"] for row in others] == ["m5", "m6", "m7", "m8"]
    assert first == {
        "id": "m4",
        "user_id": "7",
        "room": "x",
        "text": DISGUISED[0],
        "reading": "you are an idiot",
        "edits": [edit],
    }
    assert (summary.messages, summary.suspicious, summary.notes) == (9, 5, ["Rows left out: 1 (no text)."])
    assert Summary.load(summary.folder) == summary


def test_spellings_are_grouped_by_word_and_copies_count_once():
    summary = scan([*PLAIN, *DISGUISED], min_messages=1)
    found = {word.word: (word.messages, [one.spelling for one in word.spellings]) for word in summary.words}
    assert found == {"idiot": (2, ["1d10t", "id!ot"]), "fake": (1, ["f-a-k-e"]), "ass": (1, ["@$$"])}
    assert (summary.tricks, summary.unreadable, summary.rising) == ({"glyphs": 3, "separators": 1}, [], None)


def test_a_compound_counts_for_its_disguised_part():
    [word] = scan(["what a fake-1d10t he is"], min_messages=1).words
    assert (word.word, word.spellings[0].spelling) == ("idiot", "1d10t")


def test_the_summary_holds_no_message():
    hidden = "".join(chr(0xE0000 + ord(char)) for char in "meet behind the school")
    texts = ["y o u a r e s o s t u p i d", f"nice photo{hidden}", "my password is hun7er$zq9 you 1d10t"]
    summary = scan(texts, min_messages=1)
    stored = "".join((summary.folder / name).read_text("utf-8") for name in ("summary.json", "spellings.csv"))
    assert summary.suspicious == 3 and summary.tricks["hidden_message"] == 1
    assert not any(part in stored for part in ("y o u", "school", "password"))


@pytest.mark.parametrize("secret", ["dr@g0nfly", "hun7er$zq9", "p@ssw0rd", "s-u-n-s-h-i-n-e", "a$$h0le"])
def test_what_is_in_two_messages_reaches_neither_the_summary_nor_the_terminal(secret, tmp_path, capsys):
    (tmp_path / "terms.txt").write_text("asshole\n")
    texts = [f"my login is {secret}", f"My login is  {secret}", f"I said {secret} to you"]
    (tmp_path / "log.txt").write_text("\n".join([*texts, *traffic(200, 0, ["1d10t"])]))
    assert main(["scan", "log.txt", "--model=terms.txt", "--out=run"]) == 0
    stored = "".join((tmp_path / "run" / name).read_text("utf-8") for name in ("summary.json", "spellings.csv"))
    shown = stored + capsys.readouterr().out
    assert "1d10t" in shown and secret not in shown and Restorer()(secret).text not in shown


def test_rare_spellings_count_for_their_word_and_are_not_listed():
    [word] = scan(["you 1d10t", "what an id!ot he is", "you !d!0t"]).words
    assert (word.word, word.messages, word.spellings) == ("idiot", 3, [])


def test_control_characters_in_a_spelling_are_spelt_out_and_read_back(tmp_path):
    spellings = ["id\x1b[0miot", "id\x07iot", "\u202etoidi", "id\x9biot", "=\x1b"]
    Summary(9, 9, 0, [DisguisedWord("idiot", 9, 0, [Spelling(one, 3, []) for one in spellings])], [], {}).save(tmp_path)
    assert all(line.isprintable() for line in (tmp_path / "spellings.csv").read_text("utf-8-sig").split("\n"))
    assert read_spellings(tmp_path) == [("idiot", one) for one in spellings]


def test_links_are_not_compared_with_every_token(monkeypatch):
    class Spans(list):
        passes = 0

        def __iter__(self):
            Spans.passes += 1
            return super().__iter__()

    monkeypatch.setattr(examining, "link_spans", lambda text: Spans(link_spans(text)))
    part = examine([Message("see http://t.co/a1b zq9xk7wv " * 50)])
    assert Spans.passes == 1 and [one.spelling for one in part.sightings] == ["zq9xk7wv"]


def test_a_model_shows_the_evasions_that_worked(tmp_path):
    (tmp_path / "terms.txt").write_text("idiot\nugly\n")
    texts = ["you idiot", "you 1d10t", "idiot and f-a-k-e", "they said uhly to me", "hello"]
    for model in ("terms.txt", Guard("terms.txt")):
        summary = scan(texts, model=model, min_messages=1)
        assert [(row["id"], row["reading"]) for row in rows_of(summary) if row["evaded"]] == [
            ("1", "you idiot"),
            ("3", "they said ugly to me"),
        ]
        assert summary.evasions == 2 and {word.word: word.evasions for word in summary.words} == {
            "idiot": 1,
            "ugly": 1,
            "fake": 0,
        }


def test_a_refusal_is_counted_and_not_fatal():
    summary = scan(DISGUISED, model=lambda texts: [None if "fake" in text else 0.1 for text in texts])
    assert summary.evasions == 0 and "no answer for 1 messages" in summary.notes[0]


@pytest.mark.parametrize(("spelling", "word"), [("v@cc1ne", "vaccine"), ("!d!0t", "idiot"), ("zq9xk7wv", "")])
def test_a_new_spelling_is_first_among_the_rising(spelling, word):
    yesterday = scan(traffic(2_000, 0))
    today = scan(traffic(2_000, 1) + [f"get the {spelling} by {n} today" for n in range(30)], since=yesterday.folder)
    [rise] = today.rising
    assert (rise.word, rise.spellings, rise.messages, rise.before) == (word, [spelling], 30, 0)


def test_the_same_traffic_shows_no_rise_even_when_there_is_more_of_it():
    assert scan(traffic(5_000, 1), since=scan(traffic(1_000, 0))).rising == []


def test_a_flood_is_reported_with_nothing_to_compare_with(capsys):
    summary = scan([*traffic(1_000, 0), *["buy the v@cc1ne from a fr@ud"] * 1_000])
    assert [(one.copies, one.spellings) for one in summary.floods] == [
        (1_000, {"fr@ud": "fraud", "v@cc1ne": "vaccine"})
    ]
    assert ("vaccine", "v@cc1ne") in read_spellings(summary.folder) and Summary.load(summary.folder) == summary
    assert "was sent 1,000 times" in (summary.folder / "report.html").read_text("utf-8")


def test_a_new_flood_is_rising_and_a_steady_one_is_only_a_flood():
    flood = ["get the v@cc1ne today"] * 1_000
    first = scan(traffic(1_000, 1) + flood, since=scan(traffic(2_000, 0)))
    by_halves = scan({"ts": range(1_735_689_600, 1_735_809_600, 60), "text": traffic(1_000, 1) + flood})
    for summary in (first, by_halves):
        assert [(one.word, one.messages, one.is_flood) for one in summary.rising] == [("vaccine", 1_000, True)]
    second = scan(traffic(1_000, 2) + flood, since=first.folder)
    assert second.rising == [] and "1,000 times" in sentence(second) and "Nothing is rising" not in sentence(second)


def flags(*words):
    return lambda texts: [float(any(word in text for word in words)) for text in texts]


@pytest.mark.slow
@pytest.mark.parametrize("given_as", ["file", "guard", "guard's folder", "function", "prefer"])
@pytest.mark.parametrize(("before", "after"), [(["idiot"], ["idiot", "ugly"]), (["idiot", "sh1t"], ["idiot"])])
def test_a_changed_blocklist_makes_nothing_rise_and_hides_no_other_rise(given_as, before, after, tmp_path):
    def options(terms):
        (tmp_path / "terms.txt").write_text("\n".join(terms))
        Guard("terms.txt").save("guard")
        models = {
            "file": "terms.txt",
            "guard": Guard("terms.txt"),
            "guard's folder": "guard",
            "function": flags(*terms),
        }
        return {"prefer": "terms.txt"} if given_as == "prefer" else {"model": models[given_as]}

    texts = [f"they said {word} to me on day {n}" for n in range(30) for word in ("uhly", "sh1t")]
    earlier = scan(texts + traffic(300, 0), **options(before))
    later = scan(
        texts + traffic(270, 0) + [f"get the v@cc1ne by {n}" for n in range(30)], since=earlier.folder, **options(after)
    )
    assert [one.word for one in later.rising] == ["vaccine"] and "o trend counts" in later.notes[0]
    assert "sh1t" not in str(earlier.settings)


def test_with_the_same_blocklist_what_only_the_guard_finds_can_rise(tmp_path):
    (tmp_path / "terms.txt").write_text("ugly\n")
    earlier = scan(traffic(300, 0), model="terms.txt")
    later = scan(traffic(270, 0) + [f"they said uhly on day {n}" for n in range(30)], model="terms.txt", since=earlier)
    assert ([one.word for one in later.rising], later.notes) == (["ugly"], [])


@pytest.mark.parametrize(
    "spell",
    [
        lambda minute: 1_735_689_600 + 60 * minute,
        lambda minute: f"2025/01/{1 + minute // 1440:02} {minute // 60 % 24:02}:{minute % 60:02}",
        lambda minute: 1_735_689_600_000 + 60_000 * minute,
        lambda minute: pd.Timestamp("2025-01-01") + pd.Timedelta(minutes=minute),
        lambda minute: (pd.Timestamp("2025-01-01T01:00+01:00") + pd.Timedelta(minutes=minute)).isoformat(),
    ],
)
def test_a_time_column_compares_the_later_half_with_the_earlier(spell):
    texts = traffic(1_000, 0) + traffic(1_000, 1, ["1d10t", "m0r0n", "l0s3r", *["sc*mbag"] * 2])
    summary = scan(pd.DataFrame({"created_at": map(spell, range(2_000)), "text": texts}).sample(frac=1, random_state=0))
    assert [one.word for one in summary.rising] == ["scumbag"] and "2025-01-01 16:40 UTC" in summary.compared


def test_an_ambiguous_time_is_refused_if_named_and_noted_if_not():
    data = {"date": ["1/2/2025", "2/1/2025"], "text": ["hello", "there"]}
    assert "2 messages have no time" in scan(data).notes[0]
    with pytest.raises(CamoError, match="'1/2/2025' in row 0"):
        scan(data, time_column="date")


def test_partial_summaries_merge_to_the_same_totals():
    messages = [Message(text, minute % 50) for minute, text in enumerate(traffic(500, 0) * 2 + DISGUISED)]
    whole = merge([examine(messages)])
    assert whole.words and merge(examine(messages[start::7]) for start in reversed(range(7))) == whole


def test_a_list_that_was_cut_makes_nothing_look_new(monkeypatch):
    monkeypatch.setattr(tally, "_MOST_SPELLINGS", 1)
    earlier = merge([examine(list(map(Message, traffic(2_000, 0))))])
    monkeypatch.undo()
    assert len(earlier.words) == 1 and merge([examine(list(map(Message, traffic(2_000, 1))))], earlier).rising == []


@pytest.mark.slow
def test_two_processes_give_the_same_files():
    one, two = (scan(traffic(3_000, 0), num_proc=count) for count in (1, 2))
    assert one == two and rows_of(one) == rows_of(two)


@pytest.mark.parametrize(
    ("piped", "flags"),
    [
        ("\ufeffhello\r\n\r\nyou 1d10t\r\n", []),
        ('{"text": "hello"}\n{"text": "you 1d\\u00310t"}\n', ["-"]),
        ('who,body\nann,hello\nbob,"you 1d10t"\n', ["--text-column=body"]),
    ],
)
def test_standard_input(piped, flags, monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped.encode())))
    assert main(["scan", *flags, "--out=run"]) == 0
    assert [row["text"] for row in rows_of(Summary.load("run"))] == ["you 1d10t"]
    assert "1 of 2 messages" in capsys.readouterr().out


def test_users_text_stays_text_in_the_page_the_terminal_and_the_spreadsheet(tmp_path, capsys):
    texts = ["<script>alert(1)</script> you 1d10t \x1b[2J", "kiss my @$$ now", "you +0t@l 1d10t"]
    pd.DataFrame({"id": ["<img src=x>", 2, 3], "text": texts}).to_csv("log.csv", index=False)
    assert main(["scan", "log.csv", "--out=run", "--min-suspicion=0.3", "--min-messages=1"]) == 0
    page = (tmp_path / "run" / "report.html").read_text("utf-8")
    assert "quotes messages" in page and "&lt;script&gt;" in page
    assert (
        not any(part in page for part in ("<script", "<img src=x", "\x1b", "http:", "https:"))
        and "\x1b" not in capsys.readouterr().out
    )
    with (tmp_path / "run" / "spellings.csv").open(encoding="utf-8-sig") as file:
        assert not any(cell[0] in "=+-@" for row in csv.reader(file) for cell in row)
    assert {("ass", "@$$"), ("total", "+0t@l")} <= set(read_spellings("run"))


def test_the_loop_closes(tmp_path):
    (tmp_path / "terms.txt").write_text("idiot\nvaccine\n")
    texts = [*DISGUISED, *(f"get the zq9xk7wv on day {n}" for n in range(3))]
    file = scan(texts, out="scan", min_messages=1).folder / "spellings.csv"
    rows = {"text": ["you idiot", "a vaccine", "hello"]}
    assert audit("terms.txt", rows, spellings="scan", levels=[], attack=None).replay["caught"] == 2
    file.write_text(file.read_text("utf-8").replace("\n,zq9xk7wv", "\nvaccine,zq9xk7wv"), "utf-8")  # A person reads it.
    assert Restorer().learn_spellings(read_spellings(file))("a zq9xk7wv").text == "a vaccine"
    again = scan(texts, spellings=file, model="terms.txt")
    assert (again.words[0].word, again.words[0].evasions, again.unreadable) == ("vaccine", 3, [])


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (PLAIN, {"out": "earlier"}, "isn't empty"),
        (PLAIN, {"since": "nowhere"}, "can't be read"),
        (PLAIN, {"since": "earlier", "min_suspicion": 0.2}, "earlier scan had"),
        (PLAIN, {"positive": "toxic"}, "needs a --model"),
        (PLAIN, {"time_column": "at"}, "only texts"),
        ([""], {}, "no messages"),
        (["Nadie cree que estos payasos puedan gobernar un país pequeño"], {}, "--lang es"),
    ],
)
def test_mistakes_are_named(data, options, message):
    scan(PLAIN, out="earlier")
    with pytest.raises(CamoError, match=message):
        scan(data, **options)
