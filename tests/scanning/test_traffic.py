"""Traffic as it really comes: its times, its bad rows, and its formats."""

import gzip
import io
import json
import sys
from datetime import UTC, datetime
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from camo_datasets import CamoError, scan
from camo_datasets.cli import main
from camo_datasets.data.options import DataOptions
from camo_datasets.scanning import Summary
from camo_datasets.scanning.traffic import Traffic

MINUTE = int(datetime(2025, 1, 31, 14, 30, tzinfo=UTC).timestamp() // 60)
GOOD = b'{"text": "hello"}\n{"text": "you 1d10t"}\n'


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(data, time_column=None, day_first=None, **options):
    """The messages and the notes."""
    traffic = Traffic(data, DataOptions(**options), time_column, day_first)
    return list(traffic), " ".join(traffic.notes(compares_times=True))


def texts_in(name, contents, **options):
    Path(name).write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    messages, notes = read(name, **options)
    return [one.text for one in messages], notes


@pytest.mark.parametrize(
    "time",
    [
        "Fri Jan 31 14:30:00 +0000 2025",
        "2025-01-31 06:30:00.000 -0800",
        "Fri, 31 Jan 2025 14:30:00 GMT",
        "Fri, 31 Jan 2025 09:30:00 EST",
        "31 Jan 2025 15:30 CET",
        "Fri Jan 31 2025 06:30:00 GMT-0800 (Pacific Standard Time)",
        "2025-01-31 06:30:00 -0800 PST",
        "2025-01-31 14:30:00 UTC",
        "2025-01-31T14:30:00.123456789Z",
        "January 31, 2025 2:30 PM",
        "1/31/2025 2:30 PM",
        "31/01/2025 14:30",
        "31.01.2025 14:30",
        "20250131143000",
        "202501311430",
        "45688.60416666",
        "1738333800",
        "1738333800.000200",
        "1738333800000.0",
        "1.7383338e+12",
        "1738333800000000000",
    ],
)
def test_a_time_is_read_in_the_forms_that_exports_have(time):
    [message], notes = read({"created_at": [time], "full_text": ["hello"]})
    assert (message.minute, notes) == (MINUTE, "")


@pytest.mark.parametrize(
    "time", ["14:30", "Jan 31 14:30", "0", "12", "1e999", "0001-01-01T00:00:00Z", "1 Jan 2025 9:00 XYZ", ""]
)
def test_what_is_no_time_is_counted_even_in_a_named_column(time):
    messages, notes = read({"at": [time, "2025-01-31 14:30"], "text": ["hello", "there"]}, time_column="at")
    assert [one.minute for one in messages] == [None, MINUTE] and "1 messages have no time" in notes


@pytest.mark.parametrize("name", ["created_utc", "createdAt", "timestamp_ms", "Sent At"])
def test_a_usual_column_of_times_is_found(name):
    assert read({name: [60 * MINUTE], "body": ["hello"], "score": [3]})[0][0].minute == MINUTE


def test_an_unusual_column_of_times_is_pointed_out():
    assert "--time-column when" in read({"when": ["2025-01-31"], "text": ["hello"], "user_id": [60 * MINUTE]})[1]


@pytest.mark.parametrize(
    ("other", "day_first", "month"), [("13/02/2025", None, 2), ("01/13/2025", None, 1), ("", True, 2), ("", False, 1)]
)
def test_the_order_of_day_and_month_is_the_whole_columns(other, day_first, month):
    messages, _ = read({"date": ["01/02/2025", other], "text": ["hello", "there"]}, day_first=day_first)
    assert datetime.fromtimestamp(60 * messages[0].minute, UTC).month == month


@pytest.mark.parametrize(
    ("row", "text", "note"),
    [
        (b'{"text": "cut \\ud83d"}\n', "cut \ufffd", "1 (a broken character)"),
        (b'{"text": "cut \xf0\x9f"}\n', "cut \ufffd\ufffd", "1 (a broken character)"),
        (b'{"text": ["you ", {"type": "bold", "text": "m0r0n"}]}\n', "you m0r0n", "1 (a text in parts)"),
        (b'{"text": "cut of\n', None, "1 (not JSON)"),
        (b"null\n", None, "1 (not an object)"),
        (b'{"text": {"a": 1}}\n', None, "1 (malformed)"),
        (b'{"text": "' + b"x" * 1_000_001 + b'"}\n', None, "1 (malformed)"),
        (b"x" * 20_000_005 + b"\n", None, "1 (too long)"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_row_is_mended_or_left_out_and_counted(row, text, note):
    good, mended = ["hello", "you 1d10t"], [text] if text else []
    for contents, expected in ((row + GOOD, mended + good), (GOOD + row.rstrip(), good + mended)):
        texts, notes = texts_in("log.jsonl", contents)
        assert texts == expected and note in notes


def test_bad_values_in_memory_and_in_ids_do_not_stop_a_scan():
    assert scan(["you 1d10t \ud83d", b"bytes", "hello"]).messages == 2
    assert scan([{"id": "\ud83d", "text": "you 1d10t"}]).suspicious == 1


@pytest.mark.parametrize("last", ["3", '3,"cut of', '3,"cut\nof', "3,one,too many", '3,"stray" quote'])
def test_a_bad_last_row_of_a_csv_file_is_counted(last):
    texts, notes = texts_in("log.csv", f"id,text\n1,hello\n2,there\n{last}")
    assert texts == ["hello", "there"] and "Rows left out: 1 " in notes and "row 4" in notes


def test_a_compressed_log_that_is_cut_off_is_read_as_far_as_it_goes():
    whole = gzip.compress("".join(f'{{"text": "message {n}"}}\n' for n in range(5_000)).encode())
    texts, notes = texts_in("log.jsonl.gz", whole[:-20])
    assert len(texts) > 4_000 and "1 (cut off)" in notes


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("log.jsonl", "hello\nthere\n", "line 1: not JSON"),
        ("log.jsonl", '{"text": {"a": 1}}\n', "1 of the 1 rows can't be read"),
        ("log.csv", "id,text\n" + "1,hello\n2,well, no\n" * 30, "30 of the 60 rows can't be read"),
        ("log.csv", ("text\n" + "niño\n" * 9).encode("cp1252"), "--encoding cp1252"),
        ("log.tsv", 'id\ttext\n1\t"open\n2\tmore\n3\tand more\n', "--literal-quotes"),
        ("log.txt", "ann\thello\nbob\tthere\n", "no obvious text column"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_file_that_is_being_read_in_the_wrong_way_is_refused(name, contents, message):
    with pytest.raises(CamoError, match=message):
        texts_in(name, contents)


@pytest.mark.parametrize(
    ("name", "header", "row"),
    [
        ("log.tsv", "id\ttext", "{n}\t{text}"),
        ("log.tsv", "text\tuser", "{text}\tann"),
        ("log.tsv", "id\ttext\troom", "{n}\t{text}\tlobby"),
        ("log.tsv", "text", "{text}"),
        ("log.csv", "id,text", "{n},{text}"),
        ("log.csv", "text", "{text}"),
    ],
)
def test_a_stray_quote_does_not_merge_rows_that_have_no_labels(name, header, row):
    texts = ["hi", '"you idiot', *["nice"] * 20, 'it is 15"', "bye"]
    contents = "\n".join([header, *(row.format(n=n, text=text) for n, text in enumerate(texts))])
    with pytest.raises(CamoError, match=r"row 3: a quote joins.*--literal-quotes"):
        texts_in(name, contents)
    assert texts_in(name, contents, literal_quotes=True)[0] == texts


@pytest.mark.parametrize("texts", [["Hello\nbye, now"], ["price\n1,000", "well, no"], ["one\ntwo"]])
def test_a_quoted_text_may_have_several_lines(texts):
    assert texts_in("log.csv", "id,text\n" + "".join(f'1,"{text}"\n' for text in texts)) == (texts, "")


def test_a_text_file_has_a_message_on_each_line_unless_it_has_a_header():
    lines = ['well, "no', "thanks, post", "text", "a;b|c"]
    assert texts_in("log.txt", "\r\n".join(lines)) == (lines, "")
    assert texts_in("log.txt", "user\ttext\nann\thello\n")[0] == ["hello"]


@pytest.mark.parametrize(
    "piped",
    [
        json.dumps([{"text": "hello"}, {"text": "you 1d10t"}]),
        json.dumps([{"text": "hello"}, {"text": "you 1d10t"}], indent=2),
        json.dumps({"messages": [{"text": "hello"}, {"text": "you 1d10t"}]}),
        json.dumps({"messages": [{"text": "hello"}, {"text": "you 1d10t"}]}, indent=2),
        json.dumps(["hello", "you 1d10t"]),
        f'cut off"}}\n{GOOD.decode()}',
        "[12:30] hello\nyou 1d10t\n",
        "{hugs} hello\nyou 1d10t\n",
        "ann\thello\nyou 1d10t\n",
        "user,text\nann,hello\nbob,you 1d10t\n",
    ],
)
def test_standard_input_is_read_as_what_it_holds(piped, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped.encode())))
    assert main(["scan", "--out=run"]) == 0
    assert pq.read_table("run/suspicious.parquet").select(["id", "text"]).to_pylist() == [
        {"id": "1", "text": "you 1d10t"}
    ]
    assert (Summary.load("run").messages, Summary.load("run").settings["data"]) == (2, "standard-input")


@pytest.mark.parametrize("first", ["```json", "// exported today"])
def test_json_under_another_line_is_not_taken_for_messages(first, monkeypatch, capsys):
    piped = f"{first}\n{json.dumps([{'text': 'hello'}], indent=2)}"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped.encode())))
    assert main(["scan"]) == 2 and "line 1: not JSON" in capsys.readouterr().err
