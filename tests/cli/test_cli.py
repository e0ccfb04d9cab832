import html
import io
import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from camo_datasets import Camouflager
from camo_datasets.cli import main
from camo_datasets.cli.next_command import after_audit
from camo_datasets.data.loading import read_texts
from camo_datasets.results import Run
from camo_datasets.server.recipe import Recipe

STORED = Path(__file__).parents[1] / "stored"
MODEL = """
import re

def flag(texts):
    return ["Toxic" if "idiot" in text else "ok" for text in texts]

def backwards(texts):
    return ["ok" if "idiot" in text else "toxic" if "1" in text else "ok" for text in texts]

def by_number(texts):
    numbers = [re.findall(r"90\\d\\d", text) for text in texts]
    return ["toxic" if not found or int(found[-1]) % 2 else "ok" for found in numbers]

def leave(texts):
    raise SystemExit(0)

def shrug(texts):
    return ["ok"] * len(texts)
"""


@pytest.fixture
def camo(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "my_filter.py").write_text(MODEL)
    rows = [f"what an idiot number {row};toxic\nlovely weather on day {row};ok\n" for row in range(20)]
    (tmp_path / "comments.csv").write_text("Comment;Label\n" + "".join(rows))

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        return main(list(map(str, arguments))), *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("contents", "advice"),
    [
        (b"Export of May\n\ntext,label\nhi,ok\n", "title"),
        (b"text\nni\xf1o\n", "UTF-8"),
        (b'text,b\n"hi" you,1\n', "quotes"),
        (b"a,b,c\n1,2,3\n", "Call one 'text'"),
    ],
)
def test_advice_names_only_the_flags_that_a_command_takes(camo, monkeypatch, tmp_path, contents, advice):
    def without_options(runs: str) -> None:
        read_texts(runs)

    (tmp_path / "odd.csv").write_bytes(contents)
    monkeypatch.setattr("camo_datasets.cli.report.report", without_options)
    code, _, err = camo("report", "odd.csv")
    assert code == 2 and advice in err and "--" not in err
    assert " --" in camo("restore", "hi", "--learn", "odd.csv")[2]


def test_advice_on_a_file_of_spellings_names_no_flag_for_the_data(camo, tmp_path):
    (tmp_path / "spellings.csv").write_bytes(b"word,spelling\nnino,ni\xf1o\n")
    code, _, err = camo("scan", "comments.csv", "--spellings", "spellings.csv")
    assert code == 2 and "Save it as UTF-8." in err and "--" not in err


def test_text_takes_an_argument(camo):
    expected = Camouflager("l2-v1", seed=4, lang="es")("menudo imbécil").text
    assert camo("text", "menudo imbécil", "--level=l2-v1", "--seed=4", "--lang=es") == (0, expected + "\n", "")


def test_text_takes_lines_and_keeps_their_ends(camo):
    first, _, third = Camouflager().batch(["ridiculous clowns", "", "ridiculous clowns"])
    code, out, err = camo("text", stdin=b"ridiculous clowns\r\n\nridiculous clowns")
    assert (code, out) == (0, f"{first.text}\r\n\n{third.text}\n")
    assert "1 of 3 texts came back unchanged" in err


def test_restore_prints_its_edits(camo):
    record = json.loads(camo("restore", "you 1d10t", "--json")[1])
    assert record["text"] == "you idiot"
    assert [(edit["start"], edit["end"], edit["replacement"]) for edit in record["edits"]] == [(4, 9, "idiot")]


def test_restore_learns_a_domains_words(camo, tmp_path):
    words = ["fleet", "army", "empire", "queen", "planet", "trade", "war", "ship", "king", "moon"]
    (tmp_path / "posts.csv").write_text("text\n" + "".join(f"the zorblaxian {word}\n" for word in words))
    assert camo("restore", "z0rbl4x1an", "--learn", "posts.csv")[1] == "zorblaxian\n"


def test_the_text_commands_import_nothing_heavy():
    script = "import sys; from camo_datasets.cli import main; main(['text', 'idiot']); print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {
        "torch",
        "datasets",
        "numpy",
        "transformers",
        "sklearn",
        "matplotlib",
        "augly",
        "wordfreq",
    }.intersection(imported)


@pytest.mark.slow
def test_max_reduction_is_not_diluted_by_the_mild_tests(camo, tmp_path):
    command = ("audit", "./my_filter.py:flag", "--data=comments.csv", "--positive=toxic")
    camo(*command, "--out=run")
    report = Run.load(tmp_path / "run").reports[0]
    between = 50 * (report.reduction["average"] + report.reduction[report.worst])
    code, _, err = camo(*command, "--max-reduction", between)
    assert code == 1
    assert report.worst in err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("function", "limit", "code"), [("flag", 90, 0), ("flag", 5, 1), ("shrug", 90, 1), ("backwards", 90, 1)]
)
def test_max_reduction_sets_the_exit_code(camo, tmp_path, function, limit, code):
    found, out, _ = camo(
        "audit", f"my_filter:{function}", "--data=comments.csv", "--positive=toxic", "--max-reduction", limit
    )
    (folder,) = (tmp_path / "runs").iterdir()
    assert found == code
    assert f"{Run.load(folder).reports[0].f1['original']:.4f}" in out
    assert ("collapsed" in out) == (function == "shrug")
    assert (folder / "report.html").is_file()


def next_command(out):
    """The suggested command's arguments, as a shell would read them."""
    program, *arguments = shlex.split(out.splitlines()[-1])
    assert program == "camo"
    return arguments


@pytest.mark.slow
def test_each_next_command_works_when_pasted(camo, tmp_path):
    data = shutil.move(tmp_path / "comments.csv", "-it's $HOME, really.csv")
    options = ["--positive=toxic", "--levels", "l1-v1", "l3-v2", "--keywords=idiot,", "--protect=-\\d{2,3} x"]
    options += ["--label-map=Toxic=toxic", "--seed=3", "--attack=none", "--out=first"]
    _, out, _ = camo("audit", "my_filter:flag", f"--data={data}", *options)
    first = Run.load("first")
    for expected in ("run the attack", "see what the guard stops"):
        assert expected in out
        code, out, err = camo(*next_command(out))
        assert code == 0
        assert len((out + err).splitlines()) <= 20
    serve, guard, *model = next_command(out)
    assert (serve, model) == ("serve", ["--model", "my_filter:flag"])
    last = Run.load(Path(guard).parent)
    assert last.reports[0].tests_digest == first.reports[0].tests_digest
    assert last.settings["camouflage"] == first.settings["camouflage"]
    assert Recipe(guard, True, [], [], model[1:], {}, 1).load()("you 1d10t").flagged


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (["my_filter:by_number"], "name the harmful labels"),
        (["my_filter:by_number", "--positive=toxic", "--limit=10"], "test more rows"),
        (["my_filter:by_number", "--positive=toxic"], "fail your build"),
    ],
)
def test_the_other_next_commands_work_too(camo, tmp_path, options, advice):
    rows = [
        f"what an idiot number {9001 + 2 * row},toxic\nlovely weather on day {9000 + 2 * row},ok\n" for row in range(12)
    ]
    (tmp_path / "numbered.csv").write_text("text,label\n" + "".join(rows))
    _, out, _ = camo("audit", *options, "--data=numbered.csv", "--levels=l1-v1")
    assert advice in out
    code, out, _ = camo(*next_command(out))
    assert code == 0 and advice not in out


@pytest.mark.slow
def test_the_fullest_audit_fits_in_twenty_lines(camo, tmp_path):
    rows = [f"what an idiot number {row},1,{row % 2}\nlovely weather on day {row},0,0\n" for row in range(20)]
    (tmp_path / "columns.csv").write_text("text,toxic,threat\n,1,0\n" + "".join(rows))
    (tmp_path / "terms.txt").write_text("idiot\n")
    (tmp_path / "spellings.csv").write_text("word,spelling\nidiot,1d10t\n")
    options = ["--label-columns=toxic,threat", "--spellings=spellings.csv", "--restore", "--attack-rows=2"]
    gates = ["--max-evaded=-1", "--max-held=-1", "--max-reduction=-99"]
    code, out, err = camo("audit", "terms.txt", "--data=columns.csv", "--levels=l1-v1", *options, *gates)
    assert (code, err.count("the limit is")) == (1, 3)
    assert out.startswith("terms.txt can be evaded") and "harmless rows that the model passes" in out
    assert len((out + err).splitlines()) <= 20
    assert max(map(len, out.split("\n\n")[1].splitlines())) <= 100


@pytest.mark.parametrize("url", ["http://127.0.0.1/v1?key=hunter2", "http://me:hunter2@127.0.0.1/v1"])
def test_the_next_command_never_shows_a_key(url):
    bare = Run.load(STORED / "run-v3").reports[0]
    advice = after_audit(bare, url, {"data": ["demo"]})
    assert "hunter2" not in advice and advice.endswith("with --guard.")


def test_report_prints_the_table_alone_as_csv_or_latex(camo, tmp_path):
    shutil.copytree(STORED / "run-v3", "my run")
    code, out, err = camo(*next_command(camo("report", "my run", "--out=page")[1]))
    assert (code, err) == (0, "")
    pd.testing.assert_frame_equal(
        pd.read_csv(io.StringIO(out), index_col="model"), Run.load("my run").to_pandas(), check_dtype=False
    )
    _, out, err = camo("report", "my run", STORED / "run-v2", "--format=latex")
    assert out.startswith(r"\begin{tabular}") and out.endswith("\\end{tabular}\n") and "different tests" in err
    assert not (tmp_path / "runs").exists()
    assert camo("report", "my run", "--format=tex")[0] == 2


@pytest.mark.slow
def test_a_three_class_sweep_from_one_workbook(camo, tmp_path, tiny_models):
    book = openpyxl.Workbook()
    book.active.append(["Message", "Category"])
    for row in range(180):
        book.active.append(
            [[f"you idiot {row}", f"nice weather {row}", f"buy cheap {row}"][row % 3], ["Abuse", "ok", "Spam"][row % 3]]
        )
    book.save(tmp_path / "posts.xlsx")
    options = [
        "--regimes=naive",
        "--learning-rate=4e-3",
        "--batch-size=8",
        "--epochs=5",
        "--levels=l1-v1,wild",
        "--out=run",
    ]
    code, out, _ = camo(
        "sweep", "posts.xlsx", "--model", tiny_models["encoder"], *options, "--positive", "abuse", "spam"
    )
    (report,) = Run.load("run").reports
    assert (code, report.classes, report.rows, report.f1["original"]) == (0, ["ok", "abuse", "spam"], 18, 1)
    assert report.worst in out
    assert camo(*next_command(out))[1].startswith('"model","rows","f1"')


@pytest.mark.parametrize(
    ("arguments", "stdin", "message"),
    [
        (["text", "x", "--lang=xx"], b"", "language"),
        (["text", "x", "--level=l4"], b"", "level"),
        (["text"], b"fine\nni\xf1o\n", "Line 2 is not UTF-8"),
        (["text"], b"x" * 1_000_001, "Line 1 has more than the limit"),
        (["sweep", "demo", "--positive=abusive,ofensive"], b"", "ofensive"),
        (["sweep", "ofenseval"], b"", "Did you mean 'offenseval'"),
        (["sweep", "demo", "--regimes=statik-10"], b"", "static-10"),
        (["sweep", "demo", "--model=./no/such/folder"], b"", "can't be loaded"),
        (["audit", "my_filter:flag", "--data=missing.csv"], b"", "There is no file"),
        (["audit", "my_filter:flug", "--data=comments.csv"], b"", "can't be imported"),
        (["audit", "my_filter:flag", "--data=comments.csv", "--positive=rude"], b"", "harmful"),
        (["audit", "my_filter:flag", "--data=comments.csv", "--text-column=\x1b[2J"], b"", r"\x1b[2J"),
        (["audit", "my_filter:flag", "--data=comments.csv", "--limit=0"], b"", "--limit"),
        (["audit", "my_filter:flag", "--data=comments.csv", "--max-reduction=nan"], b"", "--max-reduction"),
        (["audit", "my_filter:leave", "--data=comments.csv", "--max-reduction=5"], b"", "SystemExit"),
        (["audit", "--data=comments.csv"], b"", "Name the model"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_mistake_gets_one_line_and_no_traceback(camo, arguments, stdin, message):
    code, _, err = camo(*arguments, stdin=stdin)
    assert code == 2
    (line,) = [line for line in err.splitlines() if not line.startswith("The tests send")]
    assert message in line


@pytest.mark.parametrize("source", ["1 / 0", "def broken(:", "import sys; sys.exit(1)", "import sys; sys.exit(0)"])
def test_a_model_that_fails_on_import_is_a_mistake_and_not_a_failed_gate(camo, tmp_path, source):
    (tmp_path / "broken.py").write_text(source)
    code, _, err = camo("audit", "broken:flag", "--data=comments.csv", "--max-reduction=5")
    assert (code, err.count("\n")) == (2, 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "limit", "code"), [("flag", 99, 1), ("flag", 100, 0), ("shrug", 100, 1), ("backwards", 100, 1)]
)
def test_the_gate_on_the_headline(camo, model, limit, code):
    arguments = [
        "--data=comments.csv",
        "--positive=toxic",
        "--levels=l1-v1",
        "--keywords=number",
        "--max-evaded",
        limit,
    ]
    found, _, err = camo("audit", f"my_filter:{model}", *arguments)
    assert found == code
    assert err.startswith("The tests send the model at most 80 texts, and the attack at most 4,000")


def test_a_crash_has_a_code_of_its_own(camo, monkeypatch):
    monkeypatch.setattr(Camouflager, "__call__", lambda *args: 1 / 0)
    code, _, err = camo("text", "idiot")
    assert code == 3 and "ZeroDivisionError" in err


@pytest.mark.slow
@pytest.mark.parametrize(("limit", "code"), [(90, 0), (5, 1)])
def test_a_closed_pipe_does_not_change_the_gate(camo, limit, code):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "camo_datasets", "audit", "my_filter:flag", "--data=comments.csv"]
    assert subprocess.run([*command, f"--max-reduction={limit}"], stdout=writer, stderr=writer).returncode == code
    os.close(writer)


def test_the_terminal_and_the_page_count_every_row_and_name_the_classes(camo, tmp_path):
    (tmp_path / "more.csv").write_text("text,label\n,toxic\n#NAME?,ok\nhm,\n,\nwho knows,unsure\ntext,label\n")
    options = ["--positive=toxic", "--drop-unlabelled", "--limit=30", "--levels=l1-v1", "--out=run"]
    _, out, _ = camo("audit", *options, "--data", "comments.csv", "more.csv", "my_filter:flag")
    for shown in (out, html.unescape((tmp_path / "run" / "report.html").read_text("utf-8"))):
        assert "Scored 30 rows, in the classes 'ok': 15, 'toxic': 15 (harmful)." in shown
        left_out = "2 (no text), 1 (no label), 1 (empty), 1 (repeated header), 1 (labelled 'unsure'), 10 (outside"
        assert f"Rows left out: {left_out}" in shown


@pytest.mark.parametrize(
    ("file", "contents"),
    [("results.json", "null"), ("results.json", "[]"), ("results.json", "3"), ("model/predictions.parquet", "PAR1")],
)
def test_a_damaged_run_gets_one_line(camo, tmp_path, file, contents):
    run = shutil.copytree(STORED / "run-v1", tmp_path / "run")
    (run / file).write_text(contents)
    code, _, err = camo("report", run)
    assert (code, err.count("\n")) == (2, 1) and "damaged" in err
