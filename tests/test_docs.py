"""The docs' tables are what the stored figures give, and their links lead somewhere."""

import json
import re
import shutil
from pathlib import Path

import pytest

from benchmarks import figures, results
from camo_datasets.results import Run

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_within_the_repository_leads_somewhere(page):
    without_code = re.sub(r"`[^`\n]*`", "", prose(page))
    links = re.findall(r"\]\((?!https?://)([^)\s]+)\)", without_code)
    assert [link for link in links if not leads_somewhere(page, link)] == []


@pytest.mark.parametrize("page", results.PAGES, ids=lambda page: page.name)
def test_the_published_tables_are_what_the_stored_figures_give(page):
    text = page.read_text("utf-8")
    emptied = re.sub(r"(-->\n)(\|.*\n)+", r"\1", text)
    assert emptied != text
    assert results.redraw(emptied) == text


def test_a_sweeps_figures_join_the_others(tmp_path, monkeypatch):
    before = json.loads(figures.FILE.read_bytes())
    monkeypatch.setattr(figures, "FILE", Path(shutil.copy(figures.FILE, tmp_path)))
    run = Run.load(ROOT / "tests/stored/results-v1.json")
    figures.record("study", "new", figures.of_sweep(run))
    after = json.loads(figures.FILE.read_bytes())
    robust = after["study"].pop("new")["regimes"]["robust"]
    assert after == before
    gain = run.reports[2].f1["original"] - run.reports[0].f1["original"]
    assert robust["gain"]["original"][0] == pytest.approx(gain, abs=1e-6)
