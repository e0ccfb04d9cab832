"""What the guard stops and what it costs: python -m benchmarks.defence MODELS [NAME ...]

MODELS is the folder in which benchmarks/study.sh has trained naive MiniLM on both corpora. The figures are merged into
docs/figures.json, so several runs may go side by side. No row that is reported on was used to fit or to calibrate
the guard.
"""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from benchmarks.figures import record
from benchmarks.outside import read_rows
from camo_datasets import Camouflager, Guard, Restorer, audit
from camo_datasets.attack import Budget
from camo_datasets.data.loading import load_corpus
from camo_datasets.engine.levels import PAPER_LEVELS
from camo_datasets.evaluation.defences import MOST_CALIBRATION_ROWS, make_guard
from camo_datasets.evaluation.scoring import CachedModel
from camo_datasets.guard.members import load_member
from camo_datasets.models.options import ModelOptions
from fitting.guard.examples import insults, tfidf
from fitting.guard.texts import offenseval, outside

Figures = Iterator[tuple[str, dict[str, Any]]]


def guard_for(model: Any, positive: list[str], traffic: list[str], restorer: Restorer | None = None) -> Guard:
    """As `camo audit --guard` makes one. Several audits of it share the model's answers."""
    cached = CachedModel(load_member(model, positive, ModelOptions()).adapter)
    cached(traffic[:100])
    return make_guard(model, cached, ModelOptions(), restorer or Restorer(), traffic[:MOST_CALIBRATION_ROWS])


def texts_of(corpus: str, split: str) -> list[str]:
    return load_corpus(corpus).splits[split].texts()


def calls_for(guard: Guard, texts: list[str]) -> float:
    before = guard.rules.models.calls
    for text in texts:  # In a batch, texts that share a reading would share its call.
        guard(text)
    return (guard.rules.models.calls - before) / len(texts)


def audited(guard: Guard, data: Any, attack: Budget | None, levels: Any = ("l3-v2",)) -> dict[str, Any]:
    report = audit(guard, data, attack=attack, levels=levels)
    bare = report.bare
    assert bare and report.guard
    figures = asdict(report.guard) | {"f1": report.f1["original"], "bare_f1": bare.f1["original"]}
    figures["newly_stopped"] = {level: figures["newly_stopped"].get(level) for level in ("original", "l3-v2")}
    if "average" in report.reduction:
        figures |= {"reduction": report.reduction["average"], "bare_reduction": bare.reduction["average"]}
    if report.attack and bare.attack:
        figures |= {"rows": report.attack.rows, "rate": report.attack.search_rate, "bare_rate": bare.attack.search_rate}
        figures["other_word"] = report.attack.changed_meaning
    return figures


def minilm_guard(models: Path, restorer: Restorer | None = None) -> Guard:
    return guard_for(models / "minilm-offenseval/naive/model", ["OFF"], texts_of("offenseval", "train"), restorer)


def minilm(models: Path) -> Figures:
    guard = minilm_guard(models)
    plain = texts_of("offenseval", "test")
    figures = audited(guard, "offenseval", Budget(), PAPER_LEVELS)
    disguised = [one.text for one in Camouflager("l3-v2").batch(plain)]
    yield "minilm", figures | {"calls": calls_for(guard, plain), "disguised_calls": calls_for(guard, disguised)}


def cut_and_glued(models: Path) -> Figures:
    yield "cut-and-glued", audited(minilm_guard(models), "offenseval", Budget(levels=["cut-and-glued"]))


def more_queries(models: Path) -> Figures:
    yield "1000-queries", audited(minilm_guard(models), "offenseval", Budget(queries=1_000, rows=40))


def withheld(models: Path) -> Figures:
    yield "withheld", audited(minilm_guard(models, Restorer(alphabets=False)), "offenseval", Budget())


def toxic_bert(models: Path) -> Figures:
    guard = guard_for("unitary/toxic-bert", ["toxic"], texts_of("offenseval", "train"))
    yield "toxic-bert", audited(guard, "offenseval", Budget(rows=30))


def blocklist(models: Path) -> Figures:
    yield "blocklist", audited(guard_for(insults(), [], texts_of("offenseval", "train")), "offenseval", Budget())
    yield "uncalibrated", audited(Guard(insults()), "offenseval", Budget())


def spanish(models: Path) -> Figures:
    """The model is trained on the development half, and the guard is calibrated on that half too."""
    train, test = outside("abuse_es"), outside("abuse_es", development=False)
    guard = guard_for(tfidf(train), [], train.texts, Restorer("es"))
    yield "spanish", audited(guard, {"text": test.texts, "label": test.labels}, Budget(rows=100))


def fake_news(models: Path) -> Figures:
    guard = guard_for(models / "minilm-constraint/naive/model", ["fake"], texts_of("constraint", "train"))
    yield "fake-news", audited(guard, "constraint", None)


def newly_stopped(guard: Guard, harmless: list[str]) -> list[str]:
    """The guard's action for each harmless text that the bare model passes."""
    passed = [text for text, harm in zip(harmless, guard.bare(harmless), strict=True) if not harm.flagged]
    return [decision.action for decision in guard.batch(passed)]


def cost_of(actions: list[str]) -> dict[str, Any]:
    shares = {"held": actions.count("hold") / len(actions), "blocked": actions.count("block") / len(actions)}
    return {"newly_stopped": {"original": {"rows": len(actions), **shares}}}


def plain_cost(guard: Guard, harmless: list[str]) -> dict[str, Any]:
    return cost_of(newly_stopped(guard, harmless))


def like_traffic(models: Path) -> Figures:
    """OffensEval's test rows are unlike its training rows. Here each half of them calibrates for the other."""
    rows = offenseval("test")
    for name, model, positive in (
        ("minilm-alike", models / "minilm-offenseval/naive/model", ["OFF"]),
        ("blocklist-alike", insults(), []),
    ):
        actions = []
        for half in (0, 1):
            guard = guard_for(model, positive, rows.half(half).texts)
            actions += newly_stopped(guard, rows.half(1 - half).with_label(0))
        yield name, cost_of(actions)


def other_text(models: Path) -> Figures:
    traffic, harmless = outside("game_chat").texts, outside("game_chat", development=False).with_label(0)
    yield "chat", plain_cost(guard_for(models / "minilm-offenseval/naive/model", ["OFF"], traffic), harmless)
    yield "chat-blocklist", plain_cost(guard_for(insults(), [], traffic), harmless)
    yield "ordinary", plain_cost(Guard(insults()), outside("ordinary", development=False).texts)
    guard, cases = Guard(Path(os.environ["CAMO_DATA_DIR"], "guard_cases_blocklist.txt")), read_rows("guard_cases")
    actions = {
        kind: [guard(case["text"]).action for case in cases if case["harmful"] == kind] for kind in (True, False)
    }
    yield "cases", {"harmful": Counter(actions[True]), "harmless": Counter(actions[False])}


RUNS: dict[str, Callable[[Path], Figures]] = {
    run.__name__: run
    for run in (
        minilm,
        cut_and_glued,
        more_queries,
        withheld,
        toxic_bert,
        blocklist,
        spanish,
        fake_news,
        like_traffic,
        other_text,
    )
}


if __name__ == "__main__":
    for run in sys.argv[2:] or RUNS:
        for name, figures in RUNS[run](Path(sys.argv[1])):
            print(name, figures, flush=True)
            record("defence", name, figures)
