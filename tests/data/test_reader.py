import csv
import io
import json

import datasets
import numpy as np
import openpyxl
import pandas as pd
import pytest

from camo_datasets import CamoError
from camo_datasets.data.loading import load_corpus
from camo_datasets.data.options import DataOptions
from camo_datasets.data.sampling import limit_rows

TEXTS = ["null", "NA", "007", 'she said "no"; twice, even', "two\nlines", "=1+1", "größer 🙄", " padded "]
LABELS = [0, 1, 0, 1, 0, 1, 1, 0]
COLUMNS = {"text": TEXTS, "label": LABELS}


def delimited(header=("text", "label"), spell=str, **dialect):
    file = io.StringIO()
    csv.writer(file, **{"lineterminator": "\n", **dialect}).writerows(
        [header, *zip(TEXTS, map(spell, LABELS), strict=True)]
    )
    return file.getvalue()


def read(data, **options):
    corpus = load_corpus(data, DataOptions(**options), use="test")
    return corpus.splits["test"].texts(), [corpus.classes.names[label] for label in corpus.splits["test"].labels]


def saved(tmp_path, contents, name="data.csv"):
    (tmp_path / name).write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return tmp_path / name


def workbook(tmp_path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet.rows for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
    book.save(tmp_path / "data.xlsx")
    return tmp_path / "data.xlsx"


EXPECTED = TEXTS, list(map(str, LABELS))
RECORDS = [{"text": text, "label": label} for text, label in zip(TEXTS, LABELS, strict=True)]
FILES = {
    "clean.csv": delimited(),
    "semicolons.csv": delimited(delimiter=";"),
    "tabs.csv": delimited(delimiter="\t"),
    "tabs.TSV": delimited(delimiter="\t"),
    "quoted.csv": delimited(delimiter=";", quoting=csv.QUOTE_ALL),
    "bom.csv": "\ufeff" + delimited(quoting=csv.QUOTE_ALL),
    "crlf.csv": delimited().replace("\n", "\r\n"),
    "hint.csv": "sep=;\n" + delimited(delimiter=";"),
    "empty-rows.csv": "\n,\n" + delimited().replace("NA,1\n", "NA,1\n\n,\n  \n") + ",\n\n",
    "header-again.csv": delimited().replace("NA,1\n", "NA,1\ntext,label\n"),
    "header-case.csv": delimited(header=(" Text ", "LABEL")),
    "usual-names.csv": delimited(header=("Comment Text", "verdict")),
    "one-known-name.csv": delimited(header=("Kommentar", "label")),
    "two-columns.csv": delimited(header=("text", "is_hate")),
    "trailing-separators.csv": delimited().replace(",0\n", ",0,\n").replace(",1\n", ",1,\n"),
    "floats.csv": delimited(spell=float),
    "exponents.csv": delimited(spell="{:.2E}".format),
    "decimal-commas.csv": delimited(spell="{},0".format, delimiter=";"),
    "booleans.csv": delimited(spell=lambda label: [" false", "TRUE "][label]),
    "lines.jsonl": "\n\n".join(map(json.dumps, RECORDS)),
    "array.jsonl": json.dumps(RECORDS, indent=2),
    "lines.json": "\n".join(map(json.dumps, RECORDS)),
    "records.json": "\ufeff" + json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"count": 8, "data": RECORDS}),
    "columns.json": pd.DataFrame(COLUMNS).to_json(),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_as_people_save_it_reads_as_a_clean_one(tmp_path, name):
    assert read(saved(tmp_path, FILES[name], name)) == EXPECTED


def test_every_other_source_reads_the_same(tmp_path):
    dataset = datasets.Dataset.from_dict(COLUMNS)
    dataset.to_parquet(tmp_path / "hub" / "test.parquet")
    dataset.save_to_disk(tmp_path / "saved")
    sheet = workbook(
        tmp_path, notes=[["hello"]], rows=[["Text", "Label"], [], *zip(TEXTS, map(bool, LABELS), strict=True)]
    )
    sources = [sheet, tmp_path / "hub" / "test.parquet", tmp_path / "hub", tmp_path / "saved", COLUMNS, RECORDS]
    sources += [
        dataset.with_format("numpy"),
        datasets.DatasetDict(train=dataset.take(2), test=dataset),
        dataset.to_pandas(),
    ]
    for source in sources:
        assert read(source) == EXPECTED, source


def test_a_hub_id_is_loaded_with_its_config(monkeypatch):
    asked = []
    loaded = datasets.DatasetDict(train=datasets.Dataset.from_dict(COLUMNS))
    monkeypatch.setattr(datasets, "load_dataset", lambda *names: asked.append(names) or loaded)
    assert read("someone/comments:english") == EXPECTED
    assert asked == [("someone/comments", "english")]


@pytest.mark.parametrize(
    ("contents", "message", "fix"),
    [
        (delimited().encode("utf-16"), "line 1 is not utf-8.*--encoding utf-16", {"encoding": "utf-16"}),
        (delimited().encode("utf-32"), "--encoding utf-32", {"encoding": "utf-32"}),
        ("Export of May\n\n" + delimited(delimiter=";"), "--header-row 3", {"header_row": 3}),
        (delimited(header=("a", "b")), r"no obvious text column.*\['a', 'b'\].*--text-column", {"text_column": "A"}),
        (delimited() + "unrated,\n", "row 10: the label is missing.*--drop-unlabelled", {"drop_unlabelled": True}),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(tmp_path, contents, message, fix):
    with pytest.raises(CamoError, match=message):
        read(saved(tmp_path, contents))
    assert read(tmp_path / "data.csv", **fix) == EXPECTED


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("text,label\nfine,0\nniño,1\n".encode("cp1252"), "line 3 is not utf-8"),
        ("text,label\nfine,0\nalso fine,0.0\n", "Every row has the label '0'"),
        ("text,label\nfine,0\nwell, well,1\n", "row 3: 3 cells under 2"),
        ('text,label\nfine,0\n"open,1\nmore,0\n', "row 3.*--literal-quotes"),
        ("text,label\nfine,0.25\n", "row 2: the label 0.25 is a score"),
        ("comment,body,label\na,b,0\n", "no obvious text column"),
        ("text,Text,label\na,b,0\n", "2 columns called 'text'"),
        ("text,label\n" + "x" * 1_000_001 + ",1\n", "row 2: The text has 1,000,001 characters"),
        ("label,text,notes\nok,nice,\ntoxic,well, you idiot,\n", "row 3: 4 cells under 3"),
        ("label,text,,\nok,nice,,\ntoxic,well, you idiot,\n", "row 3: 4 cells under 2"),
        ('text,label\n"you idiot,toxic\nnice, yes,ok\nit is 15",ok\nhi,ok\n', "a quote joins"),
        ('text,label,notes\n"you idiot,toxic,n\nnice,ok\nit is 15",ok,n\nhi,ok,n\n', "a quote joins"),
        ("text,label\n".encode("utf-16-le"), "--encoding utf-16-le"),
        ("label,text\nok,nice\ntoxic,you\nidiot\n", "row 4: 1 cells under 2"),
        ("ts,message\n" + "".join(f"{row},hello\n" for row in range(400)), "no obvious label column"),
        ("ts,label\n" + "".join(f"{row},{row % 2}\n" for row in range(400)), "no obvious text column"),
        ("text,label\n" + "x" * 10_000_001, "line 2 has more than the limit"),
        ("text,label\nfine,0\nidiot,#DIV/0!\n", "row 3: the label is missing"),
        ("text,label\n", "no rows"),
        ("", "is empty"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_broken_file_names_the_cause(tmp_path, contents, message):
    with pytest.raises(CamoError, match=message):
        read(saved(tmp_path, contents))


@pytest.mark.parametrize(("text", "message"), [(b"bytes", "row 2.*must be a string"), ("\ud83d", "row 2")])
def test_a_bad_value_names_its_row(text, message):
    with pytest.raises(CamoError, match=message):
        read({"text": ["fine", text], "label": [0, 1]})


def test_several_sheets_need_a_choice(tmp_path):
    book = workbook(
        tmp_path, old=[["text", "label"], ["hi", "ok"]], rows=[["text", "label"], [12, "ok"], ["idiot", " Toxic"]]
    )
    with pytest.raises(CamoError, match="--sheet"):
        read(book)
    assert read(book, sheet="rows") == (["12", "idiot"], ["ok", "toxic"])


@pytest.fixture
def with_twins():
    texts = [f"comment number {row}" for row in range(300)]
    labels = ["hate" if row < 30 else "rude" if row < 100 else "ok" for row in range(300)]
    return {"text": [*texts, *(text.upper() + " " for text in texts), "k"], "label": [*labels, *labels, "ok"]}


def test_a_single_file_is_split_by_class_with_no_text_on_two_sides(with_twins):
    corpus = load_corpus(with_twins, use="train")
    texts = {name: [text.lower().strip() for text in split.texts()] for name, split in corpus.splits.items()}
    assert sum(len(set(split)) for split in texts.values()) == len(set().union(*texts.values()))
    assert len(texts["train"]) == len(set(texts["train"]))
    assert np.bincount(corpus.splits["test"].labels).tolist() == [6, 40, 14]  # A tenth, with their twins.
    assert sum(corpus.dropped.values()) == 601 - sum(map(len, texts.values())) == 241
    assert load_corpus(with_twins, use="train").splits["test"].texts() == corpus.splits["test"].texts()
    assert load_corpus(with_twins, use="train", seed=1).splits["test"].texts() != corpus.splits["test"].texts()


def test_an_audit_keeps_every_row(with_twins):
    assert read(with_twins)[0] == with_twins["text"]


def test_training_rows_that_are_in_the_given_test_split_are_dropped(with_twins):
    frame = pd.DataFrame(with_twins)
    corpus = load_corpus({"train": frame[:300], "test": frame[300:600:10]}, use="train")
    assert corpus.dropped == {"also in another split": 30}
    assert {name: len(split) for name, split in corpus.splits.items()} == {"train": 243, "validation": 27, "test": 30}


def test_a_limit_is_seeded_and_stratified(with_twins):
    corpus = load_corpus(with_twins, use="test")
    first, again, other = (limit_rows(corpus, {"test": 60}, seed).splits["test"] for seed in (0, 0, 1))
    assert np.bincount(first.labels).tolist() == [6, 40, 14]
    assert first.texts() == again.texts() != other.texts()
    assert np.bincount(limit_rows(corpus, {"test": 3}, 0).splits["test"].labels).tolist() == [1, 1, 1]


def test_a_folder_of_split_files_goes_through_the_same_reader(tmp_path):
    saved(tmp_path, delimited(), "train.csv")
    saved(tmp_path, delimited(delimiter=";"), "test.csv")
    assert read(tmp_path) == EXPECTED


def test_splits_must_agree_on_their_labels(demo):
    test = pd.DataFrame({"text": ["one", "two"], "label": ["Abusive", "HARMLESS"]})
    train = demo["train"].cast_column("label", datasets.ClassLabel(names=["Harmless", "ABUSIVE"]))
    assert load_corpus({"train": train, "test": test}).splits["test"].labels.tolist() == [1, 0]
    with pytest.raises(CamoError, match="which train lacks"):
        load_corpus({"train": train, "test": test.assign(label=[1, 0])})


def test_a_guess_among_several_columns_is_said(caplog):
    read({"body": TEXTS, "title": TEXTS, "label": LABELS})
    assert "taking 'body' as the text column" in caplog.text


@pytest.mark.parametrize("name", ["data.tsv", "data.csv"])
@pytest.mark.parametrize("step", [1, -1])
def test_a_stray_quote_does_not_merge_rows(tmp_path, name, step):
    rows = [("text", "label"), ('"you idiot', "toxic"), ("nice", "ok"), ('it is 15"', "ok")]
    separator = "\t" if name.endswith("tsv") else ","
    file = saved(
        tmp_path,
        "".join(separator.join(row[::step]) + "\n" for row in rows) + separator.join(("hi", "ok")[::step]),
        name,
    )
    with pytest.raises(CamoError, match=r"row 2: a quote.*--literal-quotes"):
        read(file)
    assert read(file, literal_quotes=True)[0] == ['"you idiot', "nice", 'it is 15"', "hi"]


def test_a_quoted_text_may_look_like_rows(tmp_path):
    assert read(saved(tmp_path, 'text,label\n"Hello, friend\nbye",ok\nidiot,toxic\n'))[0][0] == "Hello, friend\nbye"
    file = saved(tmp_path, 'text,label\n"well,toxic\nbye",ok\nidiot,toxic\n')
    assert read(file, literal_quotes=False)[0] == ["well,toxic\nbye", "idiot"]


def test_rows_with_no_text_are_left_out_and_counted(tmp_path):
    rows = [["text", "label"], ["fine", 0], ["", 1], [" \u200b", 1], ["#NAME?", 1], ["#VALUE!", 0], ["idiot", 1]]
    book = workbook(tmp_path, rows=[*rows, ["formula", 1]])
    edited = openpyxl.load_workbook(book)
    edited["rows"]["A8"] = "=) you idiot"
    edited.save(book)
    frame = pd.DataFrame([*rows[1:], [np.nan, 1]], columns=rows[0])
    for source in (book, frame, saved(tmp_path, frame.to_csv(index=False))):
        corpus = load_corpus(source, use="test")
        assert (corpus.splits["test"].texts(), corpus.dropped) == (["fine", "idiot"], {"no text": 5})


def test_columns_that_are_mappings_are_paired_by_key(tmp_path):
    columns = {"text": {0: "fine", 1: "idiot"}, "label": {1: "toxic", 0: "ok"}}
    for source in (columns, saved(tmp_path, json.dumps(columns), "data.json")):
        assert read(source) == (["fine", "idiot"], ["ok", "toxic"])
    with pytest.raises(CamoError, match="different indexes"):
        read({name: pd.Series(column) for name, column in columns.items()})


@pytest.mark.parametrize("stray", ["-1", "unsure", "ask Legal"])
def test_a_placeholder_is_dropped_only_when_asked(tmp_path, stray):
    file = saved(tmp_path, delimited() + f"who knows,{stray}\n")
    assert read(file, drop_unlabelled=True) == EXPECTED
    dropped = load_corpus(file, DataOptions(drop_unlabelled=True), use="test")
    assert (dropped.dropped, dropped.classes.harmful) == ({f"labelled {stray.lower()!r}": 1}, ("1",))
    assert "--drop-unlabelled" in load_corpus(file, use="test").notes[0]
    assert len(read(file, drop_unlabelled=True, positive=stray)[0]) == 9


def test_minus_one_and_one_are_two_classes():
    assert read({"text": ["a", "b"], "label": [-1, 1]}, drop_unlabelled=True)[1] == ["-1", "1"]


@pytest.mark.parametrize("name", ["data.json", "data.jsonl"])
def test_a_number_in_json_is_a_text_as_it_is_spelt(tmp_path, name):
    records = ['{"text": 1.50, "label": 0}', '{"text": 1488, "label": 1.0}', '{"text": "hi", "label": 0}']
    contents = "\n".join(records) if name.endswith("l") else f"[{','.join(records)}]"
    assert read(saved(tmp_path, contents, name)) == (["1.50", "1488", "hi"], ["0", "1", "0"])


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_by_name(tmp_path, state):
    file = workbook(
        tmp_path, lists=[["text", "label"], ["a", 0], ["b", 1]], rows=[["text", "label"], *zip(*EXPECTED, strict=True)]
    )
    book = openpyxl.load_workbook(file)
    book["lists"].sheet_state = state
    book.save(file)
    assert read(file) == EXPECTED
    assert read(file, sheet="lists")[0] == ["a", "b"]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("NA,1\n", "added,0\nNA,1\n"),
        lambda text: text + "added,0\n",
        lambda text: text.replace("NA,1\n", "NA,0\n"),
        lambda text: text.replace(" padded ,0\n", ""),
        lambda text: text.replace("text,label", "label,text"),
    ],
)
def test_a_file_that_changes_between_passes_is_refused(tmp_path, change):
    corpus = load_corpus(saved(tmp_path, delimited()), use="test")
    saved(tmp_path, change(delimited()))
    with pytest.raises(CamoError, match="The data changed"):
        corpus.splits["test"].texts()
    saved(tmp_path, delimited())
    assert corpus.splits["test"].texts() == TEXTS
