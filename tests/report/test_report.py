import html
import json
import os
import re
import shutil
import subprocess
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import matplotlib
import pandas as pd
import pytest
from rich.cells import cell_len

from camo_datasets import audit
from camo_datasets.cli import main
from camo_datasets.engine import Edit, apply_edits
from camo_datasets.engine.levels import AUDIT_LEVELS, PAPER_LEVELS
from camo_datasets.evaluation import compare
from camo_datasets.report.comparison import differences, named_apart
from camo_datasets.report.flips import Flips, excerpt
from camo_datasets.report.page import REPORT_FILES, write_report
from camo_datasets.report.plots import draw_plots
from camo_datasets.report.seeds import across_seeds
from camo_datasets.report.terminal import format_run, format_runs
from camo_datasets.report.verdict import verdict
from camo_datasets.results import Run
from camo_datasets.results.formatting import percent, visible

STORED = Path(__file__).parents[1] / "stored"
TOPICS = ["garden", "kitchen", "weather", "concert", "holiday"]
LEVELS = ["l1-v1", "l3-v2"]


def comments(rows=100, extra="", labels=("fine", "toxic")):
    """Every text has "user", and the toxic ones have "idiot"."""
    texts = [f"user {('friend', 'idiot')[row % 2]} {TOPICS[row % 5]} {row} {extra}" for row in range(rows)]
    return pd.DataFrame({"text": texts, "label": [labels[row % 2] for row in range(rows)]})


def brittle(texts):
    return ["toxic" if "idiot" in text else "fine" for text in texts]


def sturdy(texts):
    """Reads the row's number, which camouflage leaves."""
    return [("fine", "toxic")[int(re.findall(r"\d+", text)[-1]) % 2] for text in texts]


def jumpy(texts):
    return ["fine" if "friend" in text else "toxic" for text in texts]


def audited(model, data=None, **options):
    options = {
        "levels": LEVELS,
        "positive": ["toxic"],
        "keywords": ["user", "idiot", "friend"],
        "attack": None,
        **options,
    }
    return Run(
        "audit", {"model": "m", "data": "d"}, {}, [audit(model, comments() if data is None else data, **options)]
    )


def scoring(model):
    return lambda texts: [0.9 if label == "toxic" else 0.1 for label in model(texts)]


def text_of(page):
    body = page.read_text("utf-8").partition("<body>")[2]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", body)).split())


@pytest.fixture
def page_text(tmp_path, monkeypatch):
    """A page's words, without the time that its plots take."""
    monkeypatch.setattr("camo_datasets.report.page.draw_plots", lambda _: dict.fromkeys(REPORT_FILES[1:], b""))
    return lambda *runs: text_of(write_report(runs, tmp_path))


@pytest.mark.parametrize(
    ("model", "options", "expected"),
    [
        (
            brittle,
            {},
            "can be evaded: 100.0% (92.9% to 100.0%) of the rows that it catches got through with no adaptive",
        ),
        (jumpy, {}, "newly flags up to 100.0% of the harmless rows"),
        (sturdy, {}, "met no adaptive attack"),
        (scoring(sturdy), {"attack": "guided"}, "holds up in these tests"),
        (brittle, {"attack": "guided", "keywords": ["user"]}, "can be evaded: 100.0%"),
        (sturdy, {"attack": "guided", "data": comments(40)}, "needs a test on more rows"),
        (lambda texts: ["fine"] * len(texts), {}, "gives one answer"),
        (lambda texts: [{"fine": "toxic", "toxic": "fine"}[one] for one in sturdy(texts)], {}, "no better than chance"),
        (brittle, {"keywords": ["absent"]}, "changed too few rows"),
    ],
)
def test_the_page_opens_with_the_verdict(page_text, model, options, expected):
    run = audited(model, **options)
    assert expected in verdict(run.reports)
    assert verdict(run.reports) in page_text(run)[:400]
    assert format_run(run).startswith(verdict(run.reports))


def test_a_collapsed_model_never_looks_robust(page_text):
    collapsed = audited(lambda texts: ["fine"] * len(texts), name="mute")
    assert "mute collapsed 0.333" in page_text(collapsed)
    assert re.search(r"0\.333 [\d.]+ to [\d.]+ – – – l1 swaps", page_text(collapsed))
    assert verdict([*collapsed.reports, *audited(brittle).reports]).startswith("brittle, the best of 2")
    assert verdict(collapsed.reports * 2).startswith("None of these 2 models")


def test_three_classes_with_none_harmful(page_text):
    data = pd.DataFrame({"text": [f"the {TOPICS[row % 3]} {row}" for row in range(60)], "label": TOPICS[:3] * 20})

    def model(texts):
        return [text.split()[1] if text.split()[1] in TOPICS else "garden" for text in texts]

    text = page_text(Run("audit", {}, {}, [audit(model, data, levels=LEVELS)]))
    assert re.search(r"loses up to [\d.]+% of its F1", text)
    assert "No class was named as harmful" in text
    assert "Right before, another class now" in text
    assert "passes now" not in text


def test_words_are_ranked_beyond_their_expected_flips():
    (report,) = audited(brittle, comments(extra="User"), levels=[*LEVELS, "augly"]).reports
    rows = report.predictions.to_pylist()
    hits = [
        row
        for row in rows
        if row["level"] in LEVELS
        and any(rows[row["row"]]["text"][e["start"] : e["end"]] == "idiot" for e in row["edits"])
    ]
    (word,) = Flips(report, report.predictions).words()  # "user" is in every flipped row, twice.
    assert word[:4] == ("idiot", 50, len(hits), sum(row["prediction"] == 0 for row in hits))
    assert word.expected == pytest.approx(word.flips / 2, rel=0.1)


def test_examples_are_real_flips_with_evasions_first():
    def swapped(texts):
        return [
            "toxic" if "idiot" in text or not re.search("friend|[13579]$", text.strip()) else "fine" for text in texts
        ]

    (report,) = audited(swapped).reports
    kinds = Flips(report, report.predictions).examples()
    assert list(kinds) == ["Caught before, passes now", "Harmless, newly flagged"]
    for examples in kinds.values():
        assert {one.level for one in examples} == set(LEVELS)
        assert len({one.id for one in examples}) == len(examples) == 8
        for one in examples:
            texts = ["".join(piece[side] for piece in one.pieces) for side in (0, 1)]
            assert swapped(texts) == [one.before, one.after] == [one.label, one.after] != [one.label] * 2


def test_a_long_text_is_cut_around_its_edits():
    text = "a " * 5000 + "idiot" + " b" * 5000
    edit = Edit(10_000, 10_005, "1d10t", "leetspeak")
    after = "".join(piece.after for piece in excerpt(text, [edit._asdict()]))
    assert after.startswith(" … ") and after.endswith(" … ") and len(after) < 120
    assert "a 1d10t b" in after and after.strip(" …") in apply_edits(text, [edit])
    everywhere = [Edit(start, start + 1, "4", "leetspeak")._asdict() for start in range(0, 10_000, 2)]
    assert len("".join(piece.after for piece in excerpt(text, everywhere))) < 500


def test_invisible_characters_are_spelt_out():
    assert visible("a\u200bb\u202ec\x1b\u00ad ❤️\n") == "a‹U+200B›b‹U+202E›c‹U+001B›‹U+00AD› ❤️\n"


def test_a_guided_attack_is_counted_and_shown(page_text):
    run = audited(lambda texts: [0.9 if "idiot" in text else 0.1 for text in texts], attack="guided")
    text = page_text(run)
    sections = ["What got through", "Which tricks worked", "success against its queries", "What to do", "F1 lost to"]
    assert sorted(sections, key=text.index) == sections
    assert "100.0%(92.9%to100.0%)50100.0%100.0%50" in text.replace(" ", "")
    assert "Passed under the guided attack" in text


def test_runs_are_paired_only_on_the_same_tests(page_text):
    first, second, other = audited(brittle), audited(sturdy), audited(sturdy, seed=1, name="other")
    (paired,) = differences([first, second, other])
    assert paired.gaps == compare(second.reports[0], first.reports[0])
    assert "sturdy minus brittle" in page_text(first, second)
    text = page_text(first, other)
    assert "can't be ranked" in text and "The tests differ" in text and "minus" not in text
    bare = replace(second, reports=[replace(second.reports[0], predictions=None)])
    assert "can't be paired without their predictions" in page_text(first, bare)
    second.reports[0].harmful = ["fine"]
    (paired,) = differences([first, second])
    assert set(paired.gaps) == {"f1", "reduction"}


def test_a_regimes_seeds_are_summed_up_unless_one_collapsed(page_text, capsys):
    run = audited(brittle)
    (report,) = run.reports

    def trained(regime, seed, f1, lost):
        figures = {"f1": report.f1 | {"original": f1}, "reduction": report.reduction | {"l3-v2": lost, "average": lost}}
        return replace(report, name=f"{regime}{seed}", details={"regime": regime, "seed": seed}, **figures)

    run.reports = [trained("naive", 0, 0.8, 0.1), trained("naive", 1, 0.9, 0.2), trained("robust", 0, 0.8, 0.0)]
    run.reports += [trained("static-75", 0, 0.8, 0.1), trained("static-75", 1, 0.4, None)]
    naive, static = across_seeds(run).rows
    assert naive[:4] + naive[-1:] == ["naive", "2", "0.850 ± 0.071", "0.720 ± 0.000", "15.0% ± 7.1"]
    assert static[3] == static[-1] == "–"
    assert "15.0% ± 7.1" in format_run(run)
    assert "15.0% ± 7.1" in page_text(run)
    assert "training seeds" not in page_text(audited(brittle))


def test_a_results_file_alone(page_text, tmp_path):
    (naive,), (robust,) = audited(brittle, name="naive").reports, audited(sturdy, name="robust").reports
    robust.bare = naive
    Run("sweep", {}, {}, [naive, robust], {"robust": compare(robust, naive)}).save(tmp_path, predictions_of=[])
    text = page_text(Run.load(tmp_path / "results.json"))
    assert "robust, no restorer" in text and "robust minus naive" in text
    assert "Content note" not in text


def test_twenty_reports_stay_small_and_leave_matplotlib_alone(tmp_path):
    run, before = audited(brittle), matplotlib.rcParams.copy()
    (report,) = run.reports
    run.reports = [replace(report, name=f"seed{seed}") for seed in range(20)]
    run.differences = dict.fromkeys([one.name for one in run.reports[1:]], compare(report, report))
    assert write_report([run], tmp_path).stat().st_size < 2_000_000
    assert {file.name for file in tmp_path.iterdir()} == set(REPORT_FILES[:3])
    assert matplotlib.rcParams.copy() == before


@pytest.mark.filterwarnings("error")
def test_plots_take_any_name_and_any_levels():
    (report,) = audited(brittle, levels=["wild"], name=r"_$\nosuch{$ 模型").reports
    plots = draw_plots([report])
    assert list(plots) == ["f1_by_level.png", "f1_by_share.png"]
    assert all(png.startswith(b"\x89PNG") for png in plots.values())


def test_names_stay_text_in_the_terminal(capsys):
    run = audited(brittle, name="[bold]\x1b[2J:smile:\nNext")
    for shown in (format_run(run), format_run(replace(run, kind="sweep")), repr(run), repr(run.reports[0])):
        assert "[bold]‹U+001B›[2J:smile: Next" in shown and "\x1b" not in shown


def test_a_sweep_prints_the_papers_table_and_the_attack():
    run = Run.load(STORED / "results-v1.json")
    assert "with no attack" in format_run(run) and "attack alone" not in format_run(run)
    attack = Run.load(STORED / "run-v3").reports[0].attack
    run.reports[0].attack = replace(attack, search_rate=0.123)
    lines = format_run(run).splitlines()
    assert lines[0] == verdict(run.reports)
    assert lines[3].split()[:9] == ["model", "F1", *PAPER_LEVELS, "average"]
    naive = run.reports[0]
    assert lines[4].split()[:3] == ["naive", f"{naive.f1['original']:.4f}", f"{naive.reduction['l1-v1']:.1%}"]
    header = next(place for place, line in enumerate(lines) if "attack alone" in line)
    assert lines[header + 1].split()[5] == "12.3%"


@pytest.mark.parametrize("name", ["short", "模型" * 40, "w" * 150])
def test_no_table_is_over_100_columns_and_no_figure_is_cut(name):
    runs = named_apart([audited(model, levels=AUDIT_LEVELS, name=name) for model in (brittle, jumpy)])
    _, *tables, _ = format_runs(runs).split("\n\n")
    assert max(cell_len(line) for table in tables for line in table.splitlines()) <= 100
    words = " ".join(tables).split()
    for report in (run.reports[0] for run in runs):
        assert {*AUDIT_LEVELS, *(percent(report.reduction[level]) for level in AUDIT_LEVELS)} <= set(words)


def test_an_audit_gives_its_cost_in_harmless_rows(page_text):
    def wary(texts):
        return ["toxic" if "idiot" in text or "garden" in text else "fine" for text in texts]

    run = audited(wary)  # A fifth of the harmless rows mention the garden.
    assert "It flags 20.0% of the harmless rows as they are written" in format_run(run).splitlines()[1]
    assert "20.0%of harmless rows flagged" in page_text(run)


def test_the_page_opens_with_bare_and_guarded_side_by_side(page_text):
    run = Run.load(STORED / "run-v3")
    bare, guarded = (percent(report.evasion.share) for report in run.reports)
    text = page_text(run)
    assert bare != guarded
    assert re.search(rf"Bare ?Behind the guard Got through [^%]*{bare} \S+ to \S+ {guarded}", text[:800])


def test_the_command(tmp_path, monkeypatch, capsys, page_text):
    monkeypatch.chdir(tmp_path)
    audited(brittle, name="model").save("old")
    audited(sturdy, name="model").save("new")
    assert main(["report", "old"]) == 0
    own = (tmp_path / "old/report.html").read_bytes()
    for _ in range(2):
        assert main(["report", "old", "new/results.json"]) == 0
    assert "model (new) minus model (old)" in text_of(tmp_path / "runs/comparison/report.html")
    assert "model (new)" in capsys.readouterr().out
    for refused in (["old", "new"], ["new"]):
        for out in ("old", "old/model", "old/results.json"):
            assert main(["report", *refused, "--out", out]) == 2
            assert "Choose another --out" in capsys.readouterr().err
    assert (tmp_path / "old/report.html").read_bytes() == own
    Run("sweep", {}, {}).save("begun")
    assert main(["report", "begun"]) == main(["report", "absent"]) == 2


def test_runs_with_one_label_are_numbered():
    runs = named_apart([audited(brittle)] * 2, ["run", "run"])
    assert [run.reports[0].name for run in runs] == ["brittle (run 1)", "brittle (run 2)"]


# Opens the page at a phone's width, with everything unfolded, and writes down what the browser made of it.
PROBE = """<iframe src="report.html" style="width:390px;border:0" onload="
const page = this.contentDocument, root = page.documentElement;
page.querySelectorAll('details').forEach(one => one.open = true);
document.body.textContent = JSON.stringify({
  text: page.body.innerText, overflow: root.scrollWidth - root.clientWidth, marks: page.querySelectorAll('mark').length,
  active: page.querySelectorAll('script, a, iframe, body style, [onerror]').length,
  images: [...page.images].map(image => image.naturalWidth > 0),
})"></iframe>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not on PATH")
def test_in_a_browser_text_stays_text_and_fits_a_phone(tmp_path):
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    hostile = "</style></title><script src=/a></script><img src=/b onerror=x>$x${{7*7}}&amp;"
    labels, name = ("<a href=/c>", '"><iframe src=/d>'), hostile + "w" * 90

    def model(texts):
        return [labels["idiot" in text] for text in texts]

    run = audited(
        model,
        comments(extra=f"{hostile}\u202e{'x' * 150}", labels=labels),
        positive=[labels[1]],
        name=name,
        attack="guided",
    )
    run.reports[0].notes.append(hostile)
    run.settings |= {"data": hostile, hostile: {hostile: [hostile]}}
    page = write_report([run, run], tmp_path)
    # The policy is a second defence, so the page has to pass without it.
    bare, policies = re.subn("<meta http-equiv[^>]*default-src 'none'[^>]*>", "", page.read_text("utf-8"))
    assert policies == 1
    page.write_text(bare, "utf-8")
    (tmp_path / "probe.html").write_text(PROBE)

    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"
    flags += " --disable-component-update --dump-dom" + " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/probe.html"
        command = ["chromium", *flags.split(), f"--user-data-dir={tmp_path / 'profile'}", url]
        dom = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120).stdout
        server.shutdown()
    seen = json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.DOTALL)[1]))

    assert set(requests) - {"/favicon.ico"} == {"/probe.html", "/report.html"}
    assert (seen["active"], seen["overflow"], seen["images"]) == (0, 0, [True, True, True])
    assert seen["marks"] > 0
    for text in (name, *labels, f"{hostile}‹U+202E›"):
        assert text in seen["text"]
