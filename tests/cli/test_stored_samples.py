"""Takes every sample in tests/stored through every command that accepts it."""

import shutil
import sys
from pathlib import Path

import pytest
import uvicorn
from starlette.testclient import TestClient

from camo_datasets.cli import main
from camo_datasets.results import Run

STORED = Path(__file__).parents[1] / "stored"
NOT_A_USERS_FILE = {"digests.json"}
LABELLED = ("--data", "labelled.csv", "--positive", "toxic")
QUICK_AUDIT = ("--levels", "l1-v1", "--attack", "none", "--out", "audit")
MODEL = """
from pathlib import Path

def score(texts):
    if Path("outage").exists():
        raise KeyboardInterrupt
    assert "you idiot" not in texts, "Its answer is saved."
    return [{"toxic": 0.9, "ok": 0.1} if "idiot" in text else {"toxic": 0.2, "ok": 0.8} for text in texts]
"""


class Terminal:
    """Runs commands in an empty folder, and expects each to succeed."""

    def __init__(self, request):
        self.fixture = request.getfixturevalue

    def camo(self, *arguments):
        code = main(list(map(str, arguments)))
        out, err = self.fixture("capsys").readouterr()
        assert code == 0, err
        return out + err

    def classifier(self, restorer=None):
        """The folder of a trained model, with a sample's restorer if one is given."""
        folder = shutil.copytree(self.fixture("sweep_run") / "naive" / "model", Path("classifier"))
        if restorer:
            shutil.copy(restorer / "restorer.json", folder)
        return folder

    def served(self, path, text, *arguments):
        """The answer of `camo serve` to one request."""
        answers = []

        def answer_once(server, sockets):
            with TestClient(server.config.app, base_url="http://127.0.0.1") as client:
                answers.append(client.post(path, json={"input": text}).json()["results"][0])

        self.fixture("monkeypatch").setattr(uvicorn.Server, "run", answer_once)
        self.camo("serve", *arguments, "--port", 0)
        return answers[0]


def report(terminal, sample):
    terminal.camo("report", sample, "--out", "page")
    assert "<table" in Path("page/report.html").read_text("utf-8")


def report_from_the_results_file(terminal, sample):
    report(terminal, shutil.copy(sample / "results.json", "alone.json"))


def report_beside_the_other_runs(terminal, sample):
    others = [other for other in sorted(STORED.glob("run-*")) if other.name != sample.name]
    assert "can't be compared" in terminal.camo("report", sample, *others, "--out", "page")


def push_model_with_these_scores(terminal, sample):
    # With their predictions, the scores would be checked against this model, which isn't the one that earned them.
    scores = shutil.copy(sample / "results.json", "alone.json")
    folder = terminal.classifier(restorer=STORED / "restorer-v1")
    shown = terminal.camo("push", "model", folder, "me/model", "--report", scores, "--private-words", "--dry-run")
    assert "results.json" in shown


def audit_behind_the_restorer(terminal, sample):
    terminal.camo("audit", terminal.classifier(sample), "--data", "demo", "--limit", 20, *QUICK_AUDIT)
    assert Run.load("audit").reports[0].rows == 20


def scan_behind_the_restorer(terminal, sample):
    assert "2 messages" in terminal.camo(
        "scan", "messages.csv", "--model", terminal.classifier(sample), "--positive=abusive"
    )


def serve_behind_the_restorer(terminal, sample):
    assert "idiot" in str(terminal.served("/restore", "you 1d10t", terminal.classifier(sample), "--positive=abusive"))


def push_model_with_the_restorer(terminal, sample):
    assert "restorer.json" in terminal.camo("push", "model", terminal.classifier(sample), "me/model", "--dry-run")


def audit_the_guard(terminal, sample):
    terminal.camo("audit", sample, *LABELLED, *QUICK_AUDIT)
    guarded = Run.load("audit").reports[-1]
    assert guarded.guard and guarded.caught["original"] == 1


def scan_with_the_guard(terminal, sample):
    terminal.camo("scan", "messages.csv", "--model", sample, "--out", "scan")
    assert '"evasions": 1' in Path("scan/summary.json").read_text("utf-8")


def serve_the_guard(terminal, sample):
    assert terminal.served("/guard", "you zq9xk7wv", sample)["flagged"]


def change_the_guard(terminal, sample):
    Path("slang.txt").write_text("kekw\n")
    terminal.camo("guard", sample, "--allow", "slang.txt")
    serve_the_guard(terminal, sample)


def scan_since(terminal, sample):
    terminal.camo("scan", "messages.csv", "--since", sample, "--min-suspicion", 0.7, "--out", "scan")
    assert "of the earlier scan" in Path("scan/summary.json").read_text("utf-8")


def scan_with_the_spellings(terminal, sample):
    assert "1d10t" in terminal.camo("scan", "flood.csv", "--spellings", sample)


def restore_with_the_spellings(terminal, sample):
    assert terminal.camo("restore", "you @$$", "--spellings", sample) == "you ass\n"


def audit_with_the_spellings(terminal, sample):
    shown = terminal.camo("audit", "terms.txt", *LABELLED, "--spellings", sample, *QUICK_AUDIT)
    assert "Of the 2 given pairs" in shown


def sweep_with_the_spellings(terminal, sample):
    model = terminal.fixture("tiny_models")["encoder"]
    recipe = ("--model", model, "--regimes", "robust", "--epochs", 1, "--levels", "l1-v1", "--out", "sweep")
    terminal.camo("sweep", "labelled.csv", "--positive", "toxic", "--spellings", sample, *recipe)
    assert [one.name for one in Run.load("sweep").reports] == ["robust"]


def build_into(terminal, sample):
    terminal.camo("build", "demo", "--configs", "original", "--out", sample)
    assert {"demo-original", "sample-l1-v1-p100"} <= {config.name for config in (sample / "data").iterdir()}


def push_dataset(terminal, sample):
    assert "sample-l1-v1-p100" in terminal.camo("push", "dataset", sample, "me/data", "--dry-run")


def scan_the_rows(terminal, sample):
    assert "2 messages" in terminal.camo("scan", sample)


def resume_an_audit(terminal, sample):
    command = ["audit", "my_model:score", *LABELLED, *QUICK_AUDIT]
    Path("outage").touch()
    assert main(command) == 130
    Path("outage").unlink()
    (answers,) = Path("audit").glob(".answers-*.sqlite")
    shutil.copy(sample, answers)
    assert "Resuming with 3 saved answers" in terminal.camo(*command, "--saved-answers", "trust")


RUN = [report, report_from_the_results_file, report_beside_the_other_runs]
GUARD = [audit_the_guard, scan_with_the_guard, serve_the_guard, change_the_guard]
RESTORER = [
    audit_behind_the_restorer,
    scan_behind_the_restorer,
    serve_behind_the_restorer,
    push_model_with_the_restorer,
]
SCAN = [
    scan_since,
    scan_with_the_spellings,
    restore_with_the_spellings,
    audit_with_the_spellings,
    sweep_with_the_spellings,
]
COMMANDS = {
    "answers-v1.sqlite": [resume_an_audit],
    "answers-v2.sqlite": [resume_an_audit],
    "folder-v1": [build_into, push_dataset, scan_the_rows],
    "guard-v1": GUARD,
    "guard-v2": GUARD,
    "restorer-v1": RESTORER,
    "restorer-v2": RESTORER,
    "results-v1.json": [report, report_beside_the_other_runs],
    "run-v1": [*RUN, push_model_with_these_scores],
    "run-v1-attacked": [*RUN, push_model_with_these_scores],
    "run-v2": RUN,  # It is a blocklist's audit, which no model can be pushed with.
    "run-v3": RUN,
    "scan-v1": SCAN,
    "scan-v2": SCAN,
}
CASES = [
    pytest.param(sample.name, command, id=f"{sample.name}-{getattr(command, '__name__', 'unlisted')}")
    for sample in sorted(STORED.iterdir())
    if sample.name not in NOT_A_USERS_FILE
    for command in COMMANDS.get(sample.name) or [None]
]


@pytest.mark.slow
@pytest.mark.usefixtures("only_loopback", "capsys")
@pytest.mark.parametrize(("name", "command"), CASES)
def test_a_stored_sample_goes_through_a_command(name, command, request, tmp_path, monkeypatch):
    assert command, f"Add {name} to COMMANDS, with every command that accepts it."
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("my_model.py").write_text(MODEL)
    Path("terms.txt").write_text("idiot\n")
    Path("messages.csv").write_text("text\nyou 1d10t\nthanks\n")
    Path("flood.csv").write_text("text\n" + "".join(f"you 1d10t number {row}\n" for row in range(5)))
    rows = [f"what an idiot number {row},toxic\nlovely weather on day {row},ok\n" for row in range(10)]
    Path("labelled.csv").write_text("text,label\nyou idiot,toxic\nthanks,ok\n" + "".join(rows))
    copy = shutil.copytree if (STORED / name).is_dir() else shutil.copy
    command(Terminal(request), Path(copy(STORED / name, tmp_path / name)))
